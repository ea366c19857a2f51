/* The nodes of a rewritten graph, and their attributes. */
#include "formats/onnx/fields.h"
#include "formats/onnx/writer.h"

#include <string.h>

/* New nodes. */

static void encode_attribute(dxi_writer *w, const dx_node *node, const char *name)
{
    const dx_attr_kind kind = dx_node_attr_kind(node, name);
    if (kind != DX_ATTR_INT && kind != DX_ATTR_INTS)
        dx_ctx_fail(w->ctx, DX_ERR_ARGUMENT, "the attribute %s of a new node holds no integers",
                    dxi_quoted(w->ctx, name));
    const dxi_mark mark = dxi_arena_mark(&w->scratch);
    dxi_buffer out = {.arena = &w->scratch};
    dxi_put_text(&out, ATTRIBUTE_NAME, name);
    const dx_ints values = dx_node_ints(node, name);
    for (size_t i = 0; i < values.count; i++)
        dxi_put_integer(&out, kind == DX_ATTR_INT ? ATTRIBUTE_INT : ATTRIBUTE_INTS,
                        (uint64_t)values.items[i]);
    dxi_put_integer(&out, ATTRIBUTE_KIND, kind == DX_ATTR_INT ? DXI_ONNX_INT : DXI_ONNX_INTS);
    dxi_lay_field(&w->layout, NODE_ATTRIBUTE, dxi_span_of(&out));
    dxi_arena_rewind(&w->scratch, mark);
}

static void encode_operator(dxi_writer *w, const dx_node *node)
{
    dxi_need_opset(&w->needs, w->model->empty_name, dx_node_version(node));
    dxi_lay_text(&w->layout, NODE_OP, dx_node_op(node));
    for (size_t i = 0; i < dx_node_attr_count(node); i++)
        encode_attribute(w, node, dx_node_attr_name(node, i));
}

/* Bodies. */

static const dx_subgraph *subgraph_named(const dx_node *node, const char *name)
{
    for (size_t i = 0; i < dx_node_subgraph_count(node); i++)
        if (strcmp(dx_subgraph_name(dx_node_subgraph(node, i)), name) == 0)
            return dx_node_subgraph(node, i);
    return NULL;
}

/* Returns the body of a node that was built from `scope`, or NULL. */
static const dx_subgraph *body_built_from(const dx_node *node, const dxi_onnx_graph *scope)
{
    const dxi_instance *source = dx_node_source(node);
    for (size_t i = 0; source && !source->node->op->function && i < source->node->attributes.count; i++) {
        const dxi_onnx_attribute *attribute = &source->node->attributes.items[i];
        const dxi_instance *caller = source->caller;
        const dxi_onnx_attribute *value = dxi_follow_reference(attribute, &caller);
        if (value && value->kind == DXI_ONNX_GRAPH && value->graph == scope)
            return subgraph_named(node, attribute->name->text);
    }
    return NULL;
}

/* A graph that is passed to a function is built only where the function uses it, at any depth. */
static const dx_subgraph *find_body(const dx_node *node, const dxi_onnx_graph *scope)
{
    const dx_subgraph *found = body_built_from(node, scope);
    for (size_t i = 0; !found && i < dx_node_subgraph_count(node); i++) {
        const dx_subgraph *inside = dx_node_subgraph(node, i);
        for (size_t k = 0; !found && k < dx_subgraph_node_count(inside); k++)
            found = find_body(dx_subgraph_node(inside, k), scope);
    }
    return found;
}

static void write_body(dxi_writer *w, const dx_node *node, const char *name, const dxi_onnx_attribute *value)
{
    const bool is_call = ((const dxi_instance *)dx_node_source(node))->node->op->function != NULL;
    const dx_subgraph *body = is_call ? find_body(node, value->graph) : subgraph_named(node, name);
    if (!body && !is_call)
        dx_ctx_fail(w->ctx, DX_ERR_ARGUMENT, "the graph lacks the body %s of a node",
                    dxi_quoted(w->ctx, name));
    if (!body) /* The function never uses it, and the values that it reads may be gone. */
        return;
    const dxi_open_field attribute = dxi_begin_field(&w->layout, NODE_ATTRIBUTE);
    dxi_lay_text(&w->layout, ATTRIBUTE_NAME, name);
    const dxi_open_field graph = dxi_begin_field(&w->layout, ATTRIBUTE_GRAPH);
    const bool ignored_types = w->redeclarer.ignores_types;
    w->redeclarer.ignores_types = ignored_types || is_call;
    dxi_write_graph(w, body, value->graph);
    w->redeclarer.ignores_types = ignored_types;
    dxi_end_field(&w->layout, graph);
    dxi_lay_other_fields(&w->layout, value->message, 1U << ATTRIBUTE_NAME | 1U << ATTRIBUTE_GRAPH);
    dxi_end_field(&w->layout, attribute);
}

/* Nodes of the file. */

static void copy_attribute(dxi_writer *w, const dx_node *node, const dxi_onnx_attribute *attribute)
{
    const dxi_instance *source = dx_node_source(node), *caller = source->caller;
    const dxi_onnx_attribute *value = dxi_follow_reference(attribute, &caller);
    const char *name = attribute->name->text;
    if (!value)
        return;
    if (value->kind == DXI_ONNX_GRAPHS) {
        dx_ctx_fail(w->ctx, DX_ERR_FORMAT, "%s has a list of graphs, and what those read is not known",
                    dxi_describe_node(w->ctx, source->node));
    } else if (value->kind == DXI_ONNX_GRAPH) {
        write_body(w, node, name, value);
    } else if (value->name == attribute->name) {
        dxi_need_attribute(&w->needs, value);
        dxi_lay_field(&w->layout, NODE_ATTRIBUTE, value->message);
    } else {
        dxi_need_attribute(&w->needs, value);
        const dxi_open_field renamed = dxi_begin_field(&w->layout, NODE_ATTRIBUTE);
        dxi_lay_text(&w->layout, ATTRIBUTE_NAME, name);
        dxi_lay_other_fields(&w->layout, value->message, 1U << ATTRIBUTE_NAME);
        dxi_end_field(&w->layout, renamed);
    }
}

static void copy_operator(dxi_writer *w, const dx_node *node, const dxi_instance *source)
{
    const dxi_onnx_node *old = source->node;
    if (source->caller)
        dxi_need_opset(&w->needs, old->op->domain, old->version);
    dxi_need_function(&w->needs, old->op->function);
    dxi_lay_other_fields(&w->layout, old->message,
                         1U << NODE_INPUT | 1U << NODE_OUTPUT | 1U << NODE_NAME | 1U << NODE_ATTRIBUTE);
    for (size_t i = 0; i < old->attributes.count; i++)
        copy_attribute(w, node, &old->attributes.items[i]);
}

void dxi_write_node(dxi_writer *w, const dx_node *node)
{
    const dxi_open_field field = dxi_begin_field(&w->layout, GRAPH_NODE);
    for (size_t i = 0; i < dx_node_input_count(node); i++) {
        const dx_value *input = dx_node_input(node, i);
        dxi_lay_text(&w->layout, NODE_INPUT, input ? dx_value_name(input) : "");
    }
    for (size_t i = 0; i < dx_node_output_count(node); i++)
        dxi_lay_text(&w->layout, NODE_OUTPUT, dx_value_name(dx_node_output(node, i)));
    if (*dx_node_name(node))
        dxi_lay_text(&w->layout, NODE_NAME, dx_node_name(node));
    if (dx_node_source(node))
        copy_operator(w, node, dx_node_source(node));
    else
        encode_operator(w, node);
    dxi_end_field(&w->layout, field);
}
