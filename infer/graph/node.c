/* Making a node, and reading it. */
#include "infer/graph/node.h"

#include "infer/graph/diagnostics.h"

#include <string.h>

const void *dxi_copy_list(dx_graph *graph, const void *items, size_t count, size_t size)
{
    static const int64_t empty; /* A list must have an address even when it is empty. */
    if (!dxi_accept(graph->ctx, items || !count))
        return NULL;
    if (count > UINT32_MAX) {
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a node cannot have a list of %zu items", count);
        return NULL;
    }
    return count ? dxi_copy(&graph->arena, items, count, size) : &empty;
}

dx_node *dxi_new_node(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count)
{
    const void *kept = dxi_copy_list(graph, inputs, count, sizeof(dx_value *));
    dx_node *node = kept ? DXI_NEW(&graph->arena, dx_node, 1) : NULL;
    if (node)
        *node = (dx_node){.graph = graph,
                          .name = "",
                          .op = op,
                          .version = INT64_MAX,
                          .inputs = (const dx_value **)kept,
                          .input_count = (uint32_t)count,
                          .open_trials = (uint32_t)graph->trials.count};
    return node;
}

/* Setting. */

bool dxi_can_set(dx_node *node, bool given)
{
    if (!node || !dxi_accept(node->graph->ctx, given))
        return false;
    /* In a later trial, a rollback would take back the memory of a node that lives on. */
    if (node->inferred || node->open_trials < node->graph->trials.count)
        dx_ctx_fail(node->graph->ctx, DX_ERR_ARGUMENT,
                    "a node cannot change once it is inferred or a trial starts");
    return dxi_ok(node->graph->ctx);
}

void dx_node_set_name(dx_node *node, const char *name)
{
    if (dxi_can_set(node, true))
        node->name = dxi_graph_text(node->graph, name);
}

void dx_node_set_origin(dx_node *node, const char *written_op, const char *location)
{
    if (!dxi_can_set(node, true))
        return;
    node->written_op = written_op ? dxi_graph_text(node->graph, written_op) : NULL;
    node->location = location ? dxi_graph_text(node->graph, location) : NULL;
}

void dx_node_set_version(dx_node *node, int64_t version)
{
    if (dxi_can_set(node, true))
        node->version = version;
}

/* Reading. */

const char *dx_node_name(const dx_node *node)
{
    return node ? node->name : NULL;
}

const char *dx_node_op(const dx_node *node)
{
    return node ? node->op : NULL;
}

const char *dx_node_written_op(const dx_node *node)
{
    return node && node->written_op ? node->written_op : dx_node_op(node);
}

const char *dx_node_location(const dx_node *node)
{
    return node ? node->location : NULL;
}

int64_t dx_node_version(const dx_node *node)
{
    return node ? node->version : 0;
}

bool dx_node_has_builtin_rule(const dx_node *node)
{
    return node && node->has_builtin_rule;
}

bool dxi_is_builtin(const dx_node *node, const char *op)
{
    return dx_node_has_builtin_rule(node) && strcmp(node->op, op) == 0;
}

const dx_subgraph *dx_node_parent(const dx_node *node)
{
    return node ? node->parent : NULL;
}

size_t dx_node_input_count(const dx_node *node)
{
    return node ? node->input_count : 0;
}

const dx_value *dx_node_input(const dx_node *node, size_t index)
{
    return index < dx_node_input_count(node) ? node->inputs[index] : NULL;
}

size_t dx_node_output_count(const dx_node *node)
{
    return node ? node->output_count : 0;
}

const dx_value *dx_node_output(const dx_node *node, size_t index)
{
    return index < dx_node_output_count(node) ? &node->outputs[index] : NULL;
}

void dx_node_set_source(dx_node *node, const void *source)
{
    if (node)
        node->source = source;
}

const void *dx_node_source(const dx_node *node)
{
    return node ? node->source : NULL;
}
