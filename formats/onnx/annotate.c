/* Writes a model back with inferred types. Each message that changes keeps the fields that do not. Every
 * value of the main graph is declared. In bodies and functions, only what the file declares is brought up to
 * date. */
#include "formats/onnx/dim_names.h"
#include "formats/onnx/encode_type.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/layout.h"

typedef struct annotator {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    dxi_arena lasting, scratch;
    dxi_declarations declarations;
    dxi_dim_names names;
    dxi_map described; /* The definitions that have their ValueInfoProto. */
    dxi_map scopes;    /* From where the message of each body and function starts to its dxi_onnx_graph. */
    dxi_map holders;   /* The set of where those of the nodes with bodies start. */
    dxi_map encodings; /* From a dx_type to its latest `encoding`. */
    dxi_layout layout;
} annotator;

/* Dims. */

static dxi_dim_names *names_of(const dxi_type_encoder *encoder)
{
    return (dxi_dim_names *)encoder->state;
}

static dxi_span encode_main_dim(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    return dxi_encode_dim(encoder->arena, dxi_spell_dim(names_of(encoder), dim), old);
}

static dxi_span encode_output_dim(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    const dxi_fields label = dxi_find_oneof(encoder->arena->ctx, old, DIM_KINDS);
    return label.number == DIM_PARAM && dxi_keeps_label(names_of(encoder), dim, label.payload)
               ? old
               : encode_main_dim(encoder, dim, old);
}

/* A runtime carries the names in a body or a function out of it, where they meet those of other iterations
 * and calls. */
static dxi_span encode_inner_dim(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    return encode_main_dim(encoder, dxi_is_over_inputs(names_of(encoder), dim) ? dim : NULL, old);
}

/* Declarations. */

/* Returns the type with the kind and the dtype that only the file knows. It has no shape of the file's. */
static const dx_type *completed(dx_ctx *ctx, const dx_type *type, const dx_type *declared)
{
    switch (dx_type_kind_of(declared)) {
    case DX_TYPE_TENSOR:
        return dx_partial_tensor_type(ctx, dx_type_dtype(declared), dx_type_dims(type));
    case DX_TYPE_LIST:
        return dx_uniform_list_type(ctx, completed(ctx, dx_type_element(type), dx_type_element(declared)),
                                    NULL);
    case DX_TYPE_OPTIONAL:
        return dx_optional_type(ctx, completed(ctx, dx_type_element(type), dx_type_element(declared)), NULL);
    default:
        return type;
    }
}

/* The field of a ValueInfoProto that holds a type, and what it depends on besides that type. */
typedef struct encoding {
    dxi_type_encoder encoder;
    dxi_span old, field;
} encoding;

/* A large model has few distinct types, so each is encoded once. */
static dxi_span type_field(annotator *a, const dxi_type_encoder *encoder, const dx_type *type, dxi_span old)
{
    const encoding *latest = dxi_map_get(&a->encodings, type);
    if (latest && latest->encoder.encode_dim == encoder->encode_dim && dxi_same_bytes(latest->old, old))
        return latest->field;
    dxi_buffer field = {.arena = &a->lasting};
    dxi_put_field(&field, VALUE_TYPE, dxi_encode_type(encoder, type, old));
    latest = dxi_copy(&a->lasting, &(encoding){*encoder, old, dxi_span_of(&field)}, 1, sizeof *latest);
    return latest && dxi_map_put(&a->encodings, type, latest) ? latest->field : (dxi_span){0};
}

static void lay_named_type(annotator *a, uint32_t number, const dxi_name *name, dxi_span type, dxi_span old)
{
    const dxi_header before_name = dxi_encode_header(VALUE_NAME, PB_WT_STRING, name->length);
    dxi_buffer others = {.arena = &a->scratch};
    const dxi_span parts[] = {{before_name.bytes, before_name.size},
                              {(const uint8_t *)name->text, name->length},
                              type,
                              dxi_finish_message(&others, old, 1U << VALUE_NAME | 1U << VALUE_TYPE)};
    dxi_lay_joined_field(&a->layout, number, parts, DX_COUNT(parts));
}

/* Returns false if there is no way to write the type. */
static bool lay_value_info(annotator *a, const dxi_onnx_graph *scope, uint32_t number, const dxi_name *name,
                           const dx_type *type, dxi_span old)
{
    const bool is_main = scope == &a->model->graph;
    const dxi_span old_type = dxi_find_field(a->ctx, old, VALUE_TYPE);
    /* A function may be called with several dtypes, of which it declares none. */
    if (!is_main && old_type.size == 0)
        return false;
    if (!dxi_can_encode_type(type))
        type = completed(a->ctx, type, dxi_declared_type(a->model, old_type, false));
    if (!dxi_can_encode_type(type))
        return false;
    const dxi_mark mark = dxi_arena_mark(&a->scratch);
    const dxi_type_encoder encoder = {&a->scratch,
                                      !is_main                 ? encode_inner_dim
                                      : number == GRAPH_OUTPUT ? encode_output_dim
                                                               : encode_main_dim,
                                      &a->names};
    lay_named_type(a, number, name, type_field(a, &encoder, type, old_type), old);
    dxi_arena_rewind(&a->scratch, mark);
    return true;
}

static void list_definitions(dxi_map *by_name, const dxi_definition *definitions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dxi_map_put(by_name, definitions[i].name, &definitions[i]);
}

/* Returns a table from each name that a body or a function defines to its definition. */
static dxi_map definitions_in(annotator *a, const dxi_onnx_graph *scope)
{
    dxi_map by_name = {.arena = &a->lasting};
    list_definitions(&by_name, scope->inputs.items, scope->inputs.count);
    list_definitions(&by_name, scope->constants.items, scope->constants.count);
    for (size_t i = 0; i < scope->nodes.count; i++)
        list_definitions(&by_name, scope->nodes.items[i]->outputs, scope->nodes.items[i]->output_count);
    return by_name;
}

/* `by_name` is NULL for the main graph, whose names know their definitions. */
static void lay_declaration(annotator *a, const dxi_onnx_graph *scope, const dxi_map *by_name,
                            const dxi_fields *field)
{
    const dxi_name *name = dxi_intern_name(a->model, dxi_find_field(a->ctx, field->payload, VALUE_NAME));
    if (!name)
        return;
    const dxi_definition *definition = by_name ? dxi_map_get(by_name, name) : name->definition;
    const dx_type *type = definition ? dxi_map_get(&a->declarations.types, definition) : NULL;
    /* A value of an outer scope is declared there. */
    if (!definition && by_name)
        type = dx_unknown_type(a->ctx);
    if (!type || !lay_value_info(a, scope, field->number, name, type, field->payload))
        dxi_lay_bytes(&a->layout, field->whole);
    else if (definition)
        dxi_map_put(&a->described, definition, definition);
}

static void lay_missing_declarations(annotator *a)
{
    const dxi_onnx_graph *graph = &a->model->graph;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const dxi_onnx_node *node = graph->nodes.items[i];
        for (size_t k = 0; k < node->output_count; k++) {
            const dxi_definition *output = &node->outputs[k];
            const dx_type *type = dxi_map_get(&a->declarations.types, output);
            if (type && !dxi_map_get(&a->described, output))
                lay_value_info(a, graph, GRAPH_VALUE_INFO, output->name, type, (dxi_span){0});
        }
    }
}

/* Scopes. */

static bool list_bodies(annotator *a, dxi_onnx_attributes attributes)
{
    bool has_any = false;
    for (size_t i = 0; i < attributes.count; i++) {
        const dxi_onnx_attribute *attribute = &attributes.items[i];
        if (attribute->kind == DXI_ONNX_GRAPH && attribute->graph->message.size > 0) {
            dxi_map_put(&a->scopes, attribute->graph->message.bytes, attribute->graph);
            has_any = dxi_map_put(&a->holders, attribute->message.bytes, attribute);
        }
    }
    return has_any;
}

static void lay_scope(annotator *a, const dxi_onnx_graph *scope);

/* Lays a field out as it is, but for the scopes in it. */
static void lay_part(annotator *a, const dxi_fields *field)
{
    const dxi_onnx_graph *scope = field->payload.size ? dxi_map_get(&a->scopes, field->payload.bytes) : NULL;
    const bool holds_scope = field->payload.size && dxi_map_get(&a->holders, field->payload.bytes);
    if (!holds_scope && !(scope && dxi_map_get(&a->declarations.scopes, scope))) {
        dxi_lay_bytes(&a->layout, field->whole);
        return;
    }
    const dxi_open_field open = dxi_begin_field(&a->layout, field->number);
    if (scope)
        lay_scope(a, scope);
    for (dxi_fields inner = dxi_fields_of(a->ctx, field->payload); !scope && dxi_next_field(&inner);)
        lay_part(a, &inner);
    dxi_end_field(&a->layout, open);
}

static void lay_scope(annotator *a, const dxi_onnx_graph *scope)
{
    const bool is_main = scope == &a->model->graph;
    const bool is_function = scope->function && scope == &scope->function->body;
    const uint32_t declarations = is_function
                                      ? 1U << FUNCTION_VALUE_INFO
                                      : 1U << GRAPH_INPUT | 1U << GRAPH_OUTPUT | 1U << GRAPH_VALUE_INFO;
    const dxi_map by_name = is_main ? (dxi_map){0} : definitions_in(a, scope);
    if (is_function)
        list_bodies(a, scope->function->defaults);
    for (size_t i = 0; i < scope->nodes.count; i++)
        if (list_bodies(a, scope->nodes.items[i]->attributes))
            dxi_map_put(&a->holders, scope->nodes.items[i]->message.bytes, scope);
    for (dxi_fields field = dxi_fields_of(a->ctx, scope->message); dxi_next_field(&field);) {
        if (dxi_is_among(&field, declarations))
            lay_declaration(a, scope, is_main ? NULL : &by_name, &field);
        else
            lay_part(a, &field);
        dxi_release_pages(a->model, field.whole.bytes + field.whole.size);
    }
    if (is_main)
        lay_missing_declarations(a);
}

static void lay_model(annotator *a)
{
    const dxi_onnx_model *model = a->model;
    dxi_map_put(&a->scopes, model->graph.message.bytes, &model->graph);
    for (size_t i = 0; i < model->functions.count; i++)
        if (model->functions.items[i]->body.message.size > 0)
            dxi_map_put(&a->scopes, model->functions.items[i]->body.message.bytes,
                        &model->functions.items[i]->body);
    for (dxi_fields field = dxi_fields_of(a->ctx, model->file); dxi_next_field(&field);)
        lay_part(a, &field);
}

void dxi_annotate_onnx(dxi_onnx_model *model, dx_graph *graph, dx_model_sink *sink, void *payload)
{
    dx_ctx *ctx = model->ctx;
    annotator a = {.model = model, .ctx = ctx, .lasting = {.ctx = ctx}, .scratch = {.ctx = ctx}};
    a.described = a.scopes = a.holders = a.encodings = (dxi_map){.arena = &a.lasting};
    a.layout = (dxi_layout){.model = model, .arena = &a.lasting};
    a.declarations = dxi_declarations_for(model, graph, &a.lasting);
    a.names = dxi_new_dim_names(model, &a.declarations, &a.lasting);
    lay_model(&a);
    dxi_send_layout(&a.layout, sink, payload);
    dxi_arena_free(&a.lasting);
    dxi_arena_free(&a.scratch);
}
