#include "passes/advice/trial.h"

#include "infer/graph/diagnostics.h"

#include <string.h>

const dx_type **dxi_copy_input_types(dxi_advisor *advisor)
{
    const dxi_value_list *inputs = &advisor->unassumed->top.inputs;
    const dx_type **types = DXI_NEW(&advisor->scratch, const dx_type *, inputs->count);
    for (size_t i = 0; types && i < inputs->count; i++)
        types[i] = inputs->items[i]->type;
    return types;
}

void dxi_set_input_size(dx_ctx *ctx, const dx_type **type, size_t axis, const dx_expr *size)
{
    if (!dxi_ok(ctx))
        return;
    dx_shape shape = dxi_shape_of((*type)->dims);
    shape.dims[axis] = size;
    *type = dx_tensor_type(ctx, (*type)->dtype, &shape);
}

/* A requirement that is missing may only have gone unnoticed. */
static bool is_conclusive(const dx_graph *graph)
{
    for (size_t i = 0; i < graph->diagnostics.count; i++)
        if (strcmp(graph->diagnostics.items[i].code, "too-much-work") == 0 ||
            strcmp(graph->diagnostics.items[i].code, "formula-too-large") == 0)
            return false;
    return !dxi_has_error_since(graph, 0);
}

/* The user did not ask for this graph, so a limit that it meets is not their failure. */
static dx_graph *unless_failed(dx_ctx *ctx, dx_graph *graph)
{
    if (graph && dxi_ok(ctx) && is_conclusive(graph))
        return graph;
    if (ctx->status != DX_ERR_NOMEM)
        dx_ctx_clear(ctx);
    dx_graph_free(graph);
    return NULL;
}

dx_graph *dxi_infer_draft(const dxi_advisor *advisor, const dx_type *const *types)
{
    dx_ctx *ctx = advisor->ctx;
    return dxi_ok(ctx) ? unless_failed(ctx, advisor->infer_retyped(advisor->payload, types)) : NULL;
}

dx_graph *dxi_try_input_types(const dxi_advisor *advisor, const dx_type *const *types)
{
    dx_graph *graph = dxi_infer_draft(advisor, types);
    if (!graph)
        return NULL;
    dx_graph_finish(graph);
    return unless_failed(advisor->ctx, graph);
}
