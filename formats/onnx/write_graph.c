/* The main graph and the bodies of a rewritten graph: their constants, inputs, outputs and declarations. */
#include "formats/onnx/encode_tensor.h"
#include "formats/onnx/encode_type.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/writer.h"

#include <string.h>

static dxi_span payload_of(const dxi_writer *w, dxi_span field)
{
    return dxi_reread_field(w->ctx, field).payload;
}

/* Constants. */

static void copy_tensor(dxi_writer *w, uint32_t number, dxi_span tensor, const char *name)
{
    const dxi_open_field field = dxi_begin_field(&w->layout, number);
    dxi_lay_text(&w->layout, TENSOR_NAME, name);
    dxi_lay_other_fields(&w->layout, tensor, 1U << TENSOR_NAME);
    dxi_end_field(&w->layout, field);
}

void dxi_copy_initializer(dxi_writer *w, const dxi_definition *constant, const char *name)
{
    const dxi_fields old = dxi_reread_field(w->ctx, constant->field);
    dxi_need_initializer(&w->needs, constant);
    if (strcmp(name, constant->name->text) == 0) {
        dxi_lay_bytes(&w->layout, old.whole);
    } else if (old.number == GRAPH_INITIALIZER) {
        copy_tensor(w, GRAPH_INITIALIZER, old.payload, name);
    } else {
        const dxi_open_field sparse = dxi_begin_field(&w->layout, GRAPH_SPARSE_INITIALIZER);
        copy_tensor(w, SPARSE_VALUES, dxi_find_field(w->ctx, old.payload, SPARSE_VALUES), name);
        dxi_lay_other_fields(&w->layout, old.payload, 1U << SPARSE_VALUES);
        dxi_end_field(&w->layout, sparse);
    }
}

static void write_constant(dxi_writer *w, const dx_value *value)
{
    const dxi_definition *source = dx_value_source(value);
    if (source && source->constant)
        dxi_copy_initializer(w, source, dx_value_name(value));
    else
        dxi_lay_field(&w->layout, GRAPH_INITIALIZER,
                      dxi_encode_tensor(&w->scratch, dx_value_name(value), dx_value_type(value)));
}

static dxi_span encode_every_dim(const dxi_type_encoder *encoder, const dx_expr *dim, dxi_span old)
{
    return dxi_encode_dim(encoder->arena, dim, old);
}

static void list_constant_as_input(dxi_writer *w, const dx_value *value)
{
    const dxi_type_encoder encoder = {.arena = &w->scratch, .encode_dim = encode_every_dim};
    if (dxi_can_encode_type(dx_value_type(value)))
        dxi_lay_field(
            &w->layout, GRAPH_INPUT,
            dxi_encode_value_info(&encoder, dx_value_name(value), dx_value_type(value), (dxi_span){0}));
}

/* Inputs and outputs. */

/* The model lists inputs that have a default last, and the file may have them anywhere. */
static void write_model_inputs(dxi_writer *w)
{
    dxi_onnx_model *model = w->model;
    dxi_map slots = {.arena = &w->lasting};
    for (size_t i = 0; i < model->inputs.count; i++)
        dxi_map_put(&slots, model->inputs.items[i]->name, &model->inputs.items[i]);
    for (dxi_fields field = dxi_fields_of(w->ctx, model->graph.message); dxi_next_field(&field);) {
        dxi_release_pages(model, field.whole.bytes + field.whole.size);
        const dxi_name *name = field.number == GRAPH_INPUT
                                   ? dxi_intern_name(model, dxi_find_field(w->ctx, field.payload, VALUE_NAME))
                                   : NULL;
        dxi_definition *const *slot = name ? dxi_map_get(&slots, name) : NULL;
        if (!slot)
            continue;
        const size_t index = (size_t)(slot - model->inputs.items);
        dxi_lay_field(&w->layout, GRAPH_INPUT, dxi_redeclare_input(&w->redeclarer, index, field.payload));
    }
    for (size_t i = 0; i < model->inputs.count; i++) {
        const dxi_definition *input = model->inputs.items[i];
        if (input->constant && !dxi_default_is_ruled_out(&w->redeclarer, i))
            dxi_copy_initializer(w, input, input->name->text);
    }
}

static void declare(dxi_writer *w, const dx_value *value, dxi_role role, const dxi_onnx_graph *scope,
                    dxi_span old_field)
{
    static const uint32_t numbers[] = {
        [DXI_INNER_VALUE] = GRAPH_VALUE_INFO, [DXI_ARGUMENT] = GRAPH_INPUT, [DXI_RESULT] = GRAPH_OUTPUT};
    const dxi_mark mark = dxi_arena_mark(&w->scratch);
    const dxi_span info = dxi_redeclare(&w->redeclarer, value, role, scope, payload_of(w, old_field));
    if (info.bytes)
        dxi_lay_field(&w->layout, numbers[role], info);
    dxi_arena_rewind(&w->scratch, mark);
}

static bool has_interface_of(const dx_subgraph *subgraph, const dxi_onnx_graph *scope)
{
    for (size_t i = 0; i < scope->outputs.count; i++)
        if (!dx_subgraph_output(subgraph, i))
            return false;
    return dx_subgraph_output_count(subgraph) == scope->outputs.count &&
           (!dx_subgraph_owner(subgraph) || dx_subgraph_input_count(subgraph) == scope->inputs.count);
}

/* Values. */

static bool is_result(const dx_value *value)
{
    for (const dx_use *use = dx_value_first_use(value); use; use = dx_use_next(use))
        if (!dx_use_node(use) && dx_use_parent(use) == dx_value_parent(value))
            return true;
    return false;
}

static void declare_inner_value(dxi_writer *w, const dx_value *value)
{
    const dxi_definition *source = dx_value_source(value);
    if (!*dx_value_name(value) || is_result(value))
        return;
    if (source && source->producer)
        declare(w, value, DXI_INNER_VALUE, source->scope, source->field);
    else
        declare(w, value, DXI_INNER_VALUE, NULL, (dxi_span){0});
}

static void write_value(dxi_writer *w, const dx_value *value)
{
    const dxi_mark mark = dxi_arena_mark(&w->scratch);
    if (dx_value_producer(value)) {
        declare_inner_value(w, value);
    } else if (dx_value_is_constant(value)) {
        write_constant(w, value);
        if (w->model->ir_version < FIRST_IR_WITH_DEFAULTS)
            list_constant_as_input(w, value);
    }
    dxi_arena_rewind(&w->scratch, mark);
}

void dxi_write_graph(dxi_writer *w, const dx_subgraph *subgraph, const dxi_onnx_graph *scope)
{
    enum {
        WRITTEN_ANEW = 1 << GRAPH_NODE | 1 << GRAPH_INITIALIZER | 1 << GRAPH_SPARSE_INITIALIZER |
                       1 << GRAPH_INPUT | 1 << GRAPH_OUTPUT | 1 << GRAPH_VALUE_INFO | 1 << GRAPH_QUANTIZATION
    };
    if (!has_interface_of(subgraph, scope)) {
        dx_ctx_fail(w->ctx, DX_ERR_ARGUMENT,
                    "the graph does not have the arguments and results of this model");
        return;
    }
    for (size_t i = 0; i < dx_subgraph_node_count(subgraph) && dxi_ok(w->ctx); i++)
        dxi_write_node(w, dx_subgraph_node(subgraph, i));
    dxi_lay_other_fields(&w->layout, scope->message, WRITTEN_ANEW);
    if (!dx_subgraph_owner(subgraph))
        write_model_inputs(w);
    else
        for (size_t i = 0; i < scope->inputs.count; i++)
            declare(w, dx_subgraph_input(subgraph, i), DXI_ARGUMENT, scope, scope->inputs.items[i].field);
    for (size_t i = 0; i < scope->outputs.count; i++)
        declare(w, dx_subgraph_output(subgraph, i), DXI_RESULT, scope, scope->outputs.items[i].field);
    for (size_t i = 0; i < dx_subgraph_value_count(subgraph) && dxi_ok(w->ctx); i++)
        write_value(w, dx_subgraph_value(subgraph, i));
    if (scope->has_quantization)
        dxi_write_quantization(w, subgraph, scope);
}
