#include "infer/graph/caveats.h"

void dxi_add_caveat(dx_graph *graph, dx_caveat caveat)
{
    if (dxi_ok(graph->ctx))
        DXI_PUSH(&graph->lists, graph->caveats, caveat);
}

void dxi_mark_unchecked(dx_node *node, const char *reason)
{
    node->is_unchecked = true;
    dxi_add_caveat(node->graph, (dx_caveat){DX_CAVEAT_UNCHECKED, NULL, node, reason});
}

size_t dx_graph_caveat_count(const dx_graph *graph)
{
    return graph ? graph->caveats.count : 0;
}

const dx_caveat *dx_graph_caveat(const dx_graph *graph, size_t index)
{
    return index < dx_graph_caveat_count(graph) ? &graph->caveats.items[index] : NULL;
}
