#include "passes/report/pin.h"

#include "infer/graph/implied.h"
#include "infer/graph/premises.h"

static bool is_in_loop(const dx_subgraph *subgraph)
{
    while (subgraph && subgraph->owner && !subgraph->iteration)
        subgraph = subgraph->owner->parent;
    return subgraph && subgraph->iteration;
}

void dxi_refuse_varying_sizes(const dx_report *report)
{
    for (size_t i = 0; i < report->general_sizes.count && dxi_ok(report->ctx); i++) {
        const dx_runtime_size *size = &report->general_sizes.items[i];
        const dx_subgraph *place = size->value ? size->value->parent : dx_node_parent(size->node);
        if (dxi_map_get(&report->bound_value_of, size->symbol) && is_in_loop(place))
            dx_ctx_fail(report->ctx, DX_ERR_ARGUMENT,
                        "%s may differ between the iterations of a loop, so it cannot be bound; assume what "
                        "holds of it in all of them",
                        dx_expr_name(size->symbol));
    }
}

static void fail_out_of_bounds(const dx_report *report, const dx_expr *size, const dx_expr *needed)
{
    dx_ctx *ctx = report->ctx;
    dx_ctx_fail(ctx, DX_ERR_CONTRADICTION, "%s cannot be %s, since %s", dx_print(ctx, size),
                dx_print(ctx, dxi_map_get(&report->bound_value_of, size)), dx_print(ctx, needed));
}

static void assume_within(const dx_report *report, dx_graph *graph, const dx_expr *size, const dx_expr *bound)
{
    const dx_expr *at_value = dxi_at_bound_sizes(report, bound);
    const dx_expr *implied = at_value ? dxi_implied_of_inputs(report->general, at_value) : NULL;
    if (implied && dx_graph_assume(graph, implied) == DX_ERR_CONTRADICTION)
        fail_out_of_bounds(report, size, bound);
}

void dxi_assume_room_for_runtime_sizes(const dx_report *report, dx_graph *graph)
{
    dx_ctx *ctx = report->ctx;
    for (size_t i = 0; i < report->bound_sizes.count && dxi_ok(ctx); i++) {
        const dx_expr *size = report->bound_sizes.items[i];
        const dxi_origin *origin = dxi_origin_of(report->general, size);
        /* The bounds of a size in a body hold only where that runs. */
        if (!origin || (origin->maker && origin->maker->parent->owner))
            continue;
        if (origin->min)
            assume_within(report, graph, size, dx_ge(ctx, size, origin->min));
        if (origin->max)
            assume_within(report, graph, size, dx_le(ctx, size, origin->max));
    }
}

typedef struct pinner {
    const dx_report *report;
    dx_graph *graph;
} pinner;

static const dx_expr *pin(void *state, const dx_expr *general, const dx_expr *own, bool is_size)
{
    (void)is_size;
    const pinner *p = state;
    dx_ctx *ctx = p->graph->ctx;
    const dx_expr *settled =
        dx_expr_has_fresh_symbol(general) ? dxi_at_bound_sizes(p->report, general) : NULL;
    if (!settled || dx_expr_has_fresh_symbol(settled))
        return own;
    p->graph->is_conditional = true;
    if (dxi_assume_premise(p->graph, (dxi_premise){DXI_GIVEN, dx_eq(ctx, own, settled)}) ==
        DX_ERR_CONTRADICTION)
        dx_ctx_fail(ctx, DX_ERR_CONTRADICTION, "%s cannot be %s at these sizes", dx_print(ctx, general),
                    dx_print(ctx, settled));
    return own;
}

void dxi_pin_runtime_sizes(const dx_report *report, dx_graph *graph, const dxi_counterparts *symbols)
{
    for (size_t i = 0; i < report->bound_sizes.count; i++) {
        const dx_expr *size = report->bound_sizes.items[i], *own = dxi_map_get(&symbols->own_of, size);
        if (own)
            pin(&(pinner){report, graph}, size, own, true);
    }
    const dxi_value_list *general = &report->general->top.values, *own = &graph->top.values;
    dxi_map done = {.arena = &report->ctx->arena};
    for (size_t i = 0; report->late_bindings.count > 0 && i < general->count && i < own->count; i++) {
        const dx_type *type = dxi_map_get(&report->draft_types, general->items[i]);
        if (type && type->generated && dxi_map_add(&done, type))
            dxi_merge_types(report->ctx, type, own->items[i]->type, pin, &(pinner){report, graph});
    }
}
