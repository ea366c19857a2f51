#include "infer/site.h"

dx_status dx_graph_finish(dx_graph *graph)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (dxi_ok(ctx) && (graph->trials.count || graph->parent))
        dxi_fail(ctx, DX_ERR_ARGUMENT, "a graph cannot be finished in a trial or a body");
    for (size_t i = 0; dxi_ok(ctx) && i < graph->values.count; i++) {
        dx_value *value = graph->values.items[i];
        const dx_type *type = value->is_input ? NULL : dxi_settle(graph, value->type);
        dxi_forgive(ctx, DX_ERR_DOMAIN);
        if (type)
            value->type = type;
    }
    return dx_ctx_status(ctx);
}
