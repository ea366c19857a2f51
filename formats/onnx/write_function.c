/* The functions that a rewritten graph still calls. The sizes that one declares were traced at the old
 * inputs, so they go if an input is replaced. Otherwise it is copied as it is. */
#include "formats/onnx/fields.h"
#include "formats/onnx/writer.h"

static void clear_graph(dxi_writer *w, const dxi_onnx_graph *scope);

static void clear_attributes(dxi_writer *w, uint32_t number, dxi_onnx_attributes attributes)
{
    for (size_t i = 0; i < attributes.count; i++) {
        const dxi_onnx_attribute *attribute = &attributes.items[i];
        const bool is_graph = attribute->kind == DXI_ONNX_GRAPH;
        const dxi_open_field field = dxi_begin_field(&w->layout, number);
        dxi_lay_other_fields(&w->layout, attribute->message, is_graph ? 1U << ATTRIBUTE_GRAPH : 0);
        if (is_graph)
            clear_graph(w, attribute->graph);
        dxi_end_field(&w->layout, field);
    }
}

static void clear_nodes(dxi_writer *w, uint32_t number, const dxi_onnx_graph *scope)
{
    for (size_t i = 0; i < scope->nodes.count; i++) {
        const dxi_open_field field = dxi_begin_field(&w->layout, number);
        dxi_lay_other_fields(&w->layout, scope->nodes.items[i]->message, 1U << NODE_ATTRIBUTE);
        clear_attributes(w, NODE_ATTRIBUTE, scope->nodes.items[i]->attributes);
        dxi_end_field(&w->layout, field);
    }
}

static void clear_graph(dxi_writer *w, const dxi_onnx_graph *scope)
{
    const dxi_open_field graph = dxi_begin_field(&w->layout, ATTRIBUTE_GRAPH);
    clear_nodes(w, GRAPH_NODE, scope);
    for (dxi_fields field = dxi_fields_of(w->ctx, scope->message); dxi_next_field(&field);) {
        const dxi_mark mark = dxi_arena_mark(&w->scratch);
        const dxi_role role = field.number == GRAPH_INPUT ? DXI_ARGUMENT : DXI_RESULT;
        if (field.number == GRAPH_INPUT || field.number == GRAPH_OUTPUT)
            dxi_lay_field(&w->layout, field.number,
                          dxi_redeclare(&w->redeclarer, NULL, role, scope, field.payload));
        else if (field.number != GRAPH_NODE && field.number != GRAPH_VALUE_INFO)
            dxi_lay_bytes(&w->layout, field.whole);
        dxi_release_pages(w->model, field.whole.bytes + field.whole.size);
        dxi_arena_rewind(&w->scratch, mark);
    }
    dxi_end_field(&w->layout, graph);
}

void dxi_write_function(dxi_writer *w, const dxi_function *function)
{
    if (!w->redeclarer.is_replaced) {
        dxi_lay_field(&w->layout, MODEL_FUNCTION, function->body.message);
        return;
    }
    const dxi_open_field field = dxi_begin_field(&w->layout, MODEL_FUNCTION);
    dxi_lay_other_fields(&w->layout, function->body.message,
                         1U << FUNCTION_NODE | 1U << FUNCTION_DEFAULT | 1U << FUNCTION_VALUE_INFO);
    clear_nodes(w, FUNCTION_NODE, &function->body);
    clear_attributes(w, FUNCTION_DEFAULT, function->defaults);
    dxi_end_field(&w->layout, field);
}
