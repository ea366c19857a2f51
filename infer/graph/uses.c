#include "infer/graph/uses.h"

static bool is_visible(const dx_graph *graph, const dx_value *value)
{
    if (!value->parent || value->parent->graph != graph || !value->parent->is_open)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT,
                    "the value `%s` is of another graph, or of a body that has ended", value->name);
    return dxi_ok(graph->ctx);
}

/* Only a trial or a run of a body is ever taken back. */
static bool remember_for_rollback(dx_graph *graph, dx_value *value)
{
    if (graph->trials.count || dxi_is_nested(graph))
        return DXI_PUSH(&graph->lists, graph->recent_uses, (dxi_recent_use){value, value->last_use});
    graph->recent_uses.count = 0;
    return true;
}

/* Returns the value's new last use, to be filled in, or NULL on failure. */
static dx_use *append_use(dx_graph *graph, dx_value *value)
{
    dx_use *use = is_visible(graph, value) ? DXI_NEW(&graph->arena, dx_use, 1) : NULL;
    if (!use || !remember_for_rollback(graph, value))
        return NULL;
    if (value->last_use)
        value->last_use->next = use;
    else
        value->first_use = use;
    value->last_use = use;
    return use;
}

bool dxi_use_as_input(dx_graph *graph, const dx_value *value, const dx_node *node, size_t index)
{
    dx_use *use = value ? append_use(graph, (dx_value *)value) : NULL;
    if (use)
        *use = (dx_use){.node = node, .index = (uint32_t)index};
    return use || !value;
}

bool dxi_use_as_output(dx_graph *graph, const dx_value *value, size_t index)
{
    dx_use *use = value ? append_use(graph, (dx_value *)value) : NULL;
    if (use)
        *use = (dx_use){.subgraph = graph->open, .index = (uint32_t)index, .is_output = true};
    return use || !value;
}

void dxi_take_back_uses(dx_graph *graph, size_t count)
{
    while (graph->recent_uses.count > count) {
        const dxi_recent_use undone = graph->recent_uses.items[--graph->recent_uses.count];
        undone.value->last_use = undone.previous;
        if (undone.previous)
            undone.previous->next = NULL;
        else
            undone.value->first_use = NULL;
    }
}

/* Reading. */

const dx_use *dx_value_first_use(const dx_value *value)
{
    return value ? value->first_use : NULL;
}

const dx_use *dx_use_next(const dx_use *use)
{
    return use ? use->next : NULL;
}

const dx_node *dx_use_node(const dx_use *use)
{
    return use && !use->is_output ? use->node : NULL;
}

const dx_subgraph *dx_use_parent(const dx_use *use)
{
    return use && use->is_output ? use->subgraph : dx_node_parent(dx_use_node(use));
}

size_t dx_use_index(const dx_use *use)
{
    return use ? use->index : 0;
}
