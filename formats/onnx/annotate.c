/* Writes a model back with inferred types. Each message that changes keeps the fields that do not. */
#include "formats/onnx/encode_type.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/layout.h"

typedef struct annotator {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    dxi_arena lasting, scratch;
    dxi_map types;     /* From a definition of the main graph to its inferred type. */
    dxi_map described; /* The definitions that have their ValueInfoProto. */
    dxi_layout layout;
} annotator;

/* Dims. */

/* Returns whether the file's dim says more than a symbol that inference made up: it is the author's name
 * for a size of an output, or a number that no new input shape has made stale. */
static bool says_more(const annotator *a, dxi_span dim, bool is_output)
{
    const dxi_fields field = dxi_find_oneof(a->ctx, dim, DIM_KINDS);
    if (field.number == DIM_PARAM)
        return is_output && field.payload.size > 0;
    return field.number == DIM_VALUE && (int64_t)field.integer >= 0 && a->model->replaced_inputs.count == 0;
}

static dxi_span choose_dim(const annotator *a, dxi_arena *arena, const dx_expr *dim, dxi_span old,
                           bool is_output)
{
    if (!dim || (dx_expr_has_fresh_symbol(dim) && says_more(a, old, is_output)))
        return old;
    return dxi_encode_dim(arena, dim, old);
}

static dxi_span encode_inner_dim(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    return choose_dim(encoder->state, encoder->arena, dim, old, false);
}

static dxi_span encode_output_dim(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    return choose_dim(encoder->state, encoder->arena, dim, old, true);
}

/* The graph. */

static void add_value_info(annotator *a, uint32_t number, const dxi_definition *definition, dxi_span old)
{
    dxi_mark mark = dxi_arena_mark(&a->scratch);
    const dxi_type_encoder encoder = {&a->scratch,
                                      number == GRAPH_OUTPUT ? encode_output_dim : encode_inner_dim, a};
    dxi_lay_field(
        &a->layout, number,
        dxi_encode_value_info(&encoder, definition->name->text, dxi_map_get(&a->types, definition), old));
    dxi_map_put(&a->described, definition, definition);
    dxi_arena_rewind(&a->scratch, mark);
}

static void keep_or_rewrite(annotator *a, const dxi_fields *field)
{
    const dxi_definition *definition = NULL;
    if (field->number == GRAPH_INPUT || field->number == GRAPH_OUTPUT || field->number == GRAPH_VALUE_INFO) {
        const dxi_name *name = dxi_intern_name(a->model, dxi_find_field(a->ctx, field->payload, VALUE_NAME));
        definition = name ? name->definition : NULL;
    }
    if (definition && dxi_map_get(&a->types, definition))
        add_value_info(a, field->number, definition, field->payload);
    else
        dxi_lay_bytes(&a->layout, field->whole);
}

/* A rank that inference found for an input, with sizes made up for it, is not a change. */
static bool is_changed_input(dxi_onnx_model *model, const dxi_definition *input, const dx_type *type)
{
    if (dxi_map_get(&model->replaced_inputs, input))
        return true;
    dx_exprs declared = dx_type_dims(dxi_input_as_declared(model, input));
    for (size_t axis = 0; axis < declared.count && axis < dx_type_dims(type).count; axis++)
        if (declared.items[axis] != dx_type_dims(type).items[axis])
            return true;
    return false;
}

static void collect_types(annotator *a, const dx_graph *graph)
{
    for (size_t i = 0; i < dx_graph_value_count(graph) && dxi_ok(a->ctx); i++) {
        const dx_value *value = dx_graph_value(graph, i);
        const dxi_name *name = dxi_find_name(a->model, dx_value_name(value));
        const dxi_definition *definition = name ? name->definition : NULL;
        const dx_type *type = dx_value_type_to_declare(value);
        if (!definition || definition->constant || !dxi_can_encode_type(type))
            continue;
        if (definition->producer || is_changed_input(a->model, definition, type))
            dxi_map_put(&a->types, definition, type);
    }
}

static void lay_out_graph(annotator *a)
{
    dxi_onnx_model *model = a->model;
    for (dxi_fields field = dxi_fields_of(a->ctx, model->graph.message); dxi_next_field(&field);) {
        keep_or_rewrite(a, &field);
        dxi_release_pages(model, field.whole.bytes + field.whole.size);
    }
    for (size_t i = 0; i < model->graph.nodes.count; i++) {
        const dxi_onnx_node *node = model->graph.nodes.items[i];
        for (size_t k = 0; k < node->output_count; k++) {
            const dxi_definition *output = &node->outputs[k];
            if (dxi_map_get(&a->types, output) && !dxi_map_get(&a->described, output))
                add_value_info(a, GRAPH_VALUE_INFO, output, (dxi_span){0});
        }
    }
}

static void lay_out_model(annotator *a)
{
    for (dxi_fields field = dxi_fields_of(a->ctx, a->model->file); dxi_next_field(&field);) {
        if (field.payload.bytes == a->model->graph.message.bytes) {
            const dxi_open_field graph = dxi_begin_field(&a->layout, MODEL_GRAPH);
            lay_out_graph(a);
            dxi_end_field(&a->layout, graph);
        } else {
            dxi_lay_bytes(&a->layout, field.whole);
        }
    }
}

void dxi_annotate_onnx(dxi_onnx_model *model, const dx_graph *graph, dx_model_sink *sink, void *payload)
{
    dx_ctx *ctx = model->ctx;
    annotator a = {.model = model, .ctx = ctx, .lasting = {.ctx = ctx}, .scratch = {.ctx = ctx}};
    a.types.arena = a.described.arena = &a.lasting;
    a.layout = (dxi_layout){.model = model, .arena = &a.lasting};
    collect_types(&a, graph);
    lay_out_model(&a);
    dxi_send_layout(&a.layout, sink, payload);
    dxi_arena_free(&a.lasting);
    dxi_arena_free(&a.scratch);
}
