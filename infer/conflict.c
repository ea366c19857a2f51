/* Finding out why a requirement cannot hold. */
#include "infer/site.h"

/* Returns the latest premise of that kind among `conditions`, or NULL. */
static const dxi_premise *latest_among(const dx_graph *graph, dx_exprs conditions, dxi_premise_kind kind)
{
    for (size_t i = graph->premises.count; i--;)
        for (size_t k = 0; k < conditions.count; k++)
            if (graph->premises.items[i].kind == kind &&
                graph->premises.items[i].condition == conditions.items[k])
                return &graph->premises.items[i];
    return NULL;
}

/* Returns the requirement or, failing that, the assumption that rules the condition out; else NULL. */
static const dxi_premise *find_opponent(dx_graph *graph, const dx_expr *condition)
{
    const dxi_premise *opponent = NULL;
    if (dx_facts_push(graph->facts) != DX_OK)
        return NULL;
    if (dx_facts_assume(graph->facts, condition) == DX_ERR_CONTRADICTION) {
        const dx_exprs conflict = dx_facts_conflict(graph->facts);
        opponent = latest_among(graph, conflict, DXI_REQUIRED);
        if (!opponent)
            opponent = latest_among(graph, conflict, DXI_ASSUMED);
    }
    dx_facts_pop(graph->facts);
    return opponent;
}

dx_diagnostic dxi_explain_unmet(dx_graph *graph, dx_requirement unmet)
{
    dx_ctx *ctx = graph->ctx;
    dx_diagnostic error = {DX_ERROR, "shape-mismatch", unmet.reason, unmet.node, unmet.condition};
    const dxi_premise *opponent = find_opponent(graph, unmet.condition);
    if (!opponent)
        return error;
    const char *ours = dx_print(ctx, unmet.condition), *theirs = dx_print(ctx, opponent->condition);
    if (opponent->kind == DXI_ASSUMED) {
        error.note = dxi_graph_format(graph, "requires %s, but %s is assumed", ours, theirs);
    } else if (opponent->node == unmet.node) {
        error.note = dxi_graph_format(graph, "requires both %s and %s", theirs, ours);
    } else {
        error.code = "conflicting-requirements";
        error.other_node = opponent->node;
        error.note = dxi_graph_format(graph, "requires %s, but an earlier node requires %s", ours, theirs);
    }
    return error;
}
