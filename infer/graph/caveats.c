#include "infer/graph/caveats.h"

#include "infer/graph/premises.h"
#include "simplify/queries.h"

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

dx_facts *dxi_facts_for_any_data(dx_graph *graph)
{
    dx_facts *facts = dx_facts_new(graph->ctx);
    for (size_t i = 0; i < graph->premises.count && dxi_ok(graph->ctx); i++) {
        if (dxi_holds_for_any_data(graph, &graph->premises.items[i]))
            dx_facts_assume(facts, graph->premises.items[i].condition);
        dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    }
    return facts;
}

bool dxi_settles(const dx_graph *graph, dx_facts *facts, const dx_expr *condition)
{
    if (!dxi_ok(graph->ctx) || !dx_expr_has_fresh_symbol(condition))
        return false;
    /* A proof says nothing of where its claim is undefined. */
    const dx_expr *defined = dxi_where_both_defined(graph->ctx, condition, dx_boolean(graph->ctx, true));
    const bool holds =
        dx_facts_decide(facts, defined) == DX_YES && dx_facts_decide(facts, condition) == DX_YES;
    return !dxi_forgive(graph->ctx, DX_ERR_DOMAIN) && holds;
}

size_t dx_graph_caveat_count(const dx_graph *graph)
{
    return graph ? graph->caveats.count : 0;
}

const dx_caveat *dx_graph_caveat(const dx_graph *graph, size_t index)
{
    return index < dx_graph_caveat_count(graph) ? &graph->caveats.items[index] : NULL;
}

bool dxi_always_runs(const dx_node *node)
{
    for (; node && node->parent->owner; node = node->parent->owner)
        if (dx_expr_kind(node->parent->condition) != DX_TRUE || node->parent->iteration)
            return false;
    return true;
}
