/* What a graph goes by: the runtime that it follows, and what it does not trust. */
#include "dimexpr/suggest.h"
#include "infer/graph/graph_internal.h"

#include <string.h>

/* From DX_RUNTIME_ONNXRUNTIME on. */
static const char *const runtime_names[] = {"onnxruntime"};

dx_status dx_runtime_named(dx_ctx *ctx, const char *name, dx_runtime *runtime)
{
    if (!dxi_accept(ctx, name && runtime))
        return dx_ctx_status(ctx);
    for (size_t i = 0; i < DX_COUNT(runtime_names); i++) {
        if (strcmp(name, runtime_names[i]) == 0) {
            *runtime = (dx_runtime)(DX_RUNTIME_ONNXRUNTIME + i);
            return DX_OK;
        }
    }
    dxi_fail_unknown_name(ctx, "runtime", name, runtime_names, DX_COUNT(runtime_names));
    return dx_ctx_status(ctx);
}

dx_status dx_graph_set_runtime(dx_graph *graph, dx_runtime runtime)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (!dxi_ok(ctx))
        return dx_ctx_status(ctx);
    if ((size_t)runtime > DX_COUNT(runtime_names))
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "there is no runtime with the number %d", (int)runtime);
    if (graph->top.nodes.count || graph->running || dxi_is_nested(graph))
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the runtime must be set before the first node");
    graph->runtime = runtime;
    return DX_OK;
}

void dxi_graph_distrust(dx_graph *graph, unsigned flags)
{
    if (graph)
        graph->distrusts |= flags;
}

void dx_graph_set_cautious(dx_graph *graph)
{
    dxi_graph_distrust(graph, DXI_DISTRUST_DEFAULTS | DXI_DISTRUST_REQUIREMENTS | DXI_DISTRUST_RUNTIME);
}

bool dxi_graph_is_unconditional(const dx_graph *graph)
{
    if (!graph || graph->is_conditional)
        return false;
    for (size_t i = 1; i < graph->subgraphs.count; i++)
        if (graph->subgraphs.items[i]->body)
            return false;
    return true;
}

bool dxi_subgraph_would_fail(const dx_subgraph *subgraph)
{
    return subgraph && subgraph->fails;
}

bool dxi_node_is_fragile(const dx_node *node)
{
    for (const dx_node *inner = node; inner && inner->parent; inner = inner->parent->owner)
        if (inner->parent->fails)
            return true;
    return node && node->is_fragile;
}

bool dxi_node_may_fail(const dx_node *node)
{
    return node && (node->has_requirement || node->is_unchecked);
}
