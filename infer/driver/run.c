#include "infer/driver/run.h"

#include "infer/graph/caveats.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"

dxi_run dxi_begin_run(dx_site *site, const dx_expr *given)
{
    dxi_run run = {dxi_open_scope(site->graph)};
    if (given && given->kind != DX_TRUE)
        dxi_assume_premise(site->graph, (dxi_premise){DXI_GIVEN, given});
    run.first_own_premise = site->graph->premises.count;
    return run;
}

void dxi_end_run(dx_site *site, dxi_run *run)
{
    const dx_graph *graph = site->graph;
    run->diagnostics_end = graph->diagnostics.count;
    run->fails = dxi_has_error_since(graph, run->scope.diagnostics);
    for (size_t i = run->first_own_premise; i < graph->premises.count; i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        if (premise->kind == DXI_REQUIRED)
            DXI_PUSH(dxi_site_arena(site), run->requirements,
                     (dx_requirement){premise->condition, premise->node, premise->reason});
        else
            DXI_PUSH(dxi_site_arena(site), run->bounds, premise->condition);
    }
}

const dx_expr *dxi_otherwise(dx_site *site, const dx_expr *condition)
{
    dx_ctx *ctx = site->ctx;
    const dx_expr *const *sides = dx_expr_kind(condition) == DX_EQ ? condition->operands : NULL;
    if (sides && sides[0]->kind == DX_SYMBOL && dx_expr_is_signed_symbol(sides[0]) &&
        (dxi_is_integer(sides[1], 0) || dxi_is_integer(sides[1], 1))) {
        const dx_range range = dx_facts_bounds(site->graph->facts, sides[0]);
        if (range.min == 0 && range.max == 1)
            return dx_eq(ctx, sides[0], dx_integer(ctx, dxi_is_integer(sides[1], 0)));
    }
    return dx_not(ctx, condition);
}

void dxi_require_where(dx_site *site, const dx_expr *taken, dx_requirement requirement)
{
    dx_ctx *ctx = site->ctx;
    const dx_expr *condition = requirement.condition;
    if (!taken) {
        site->node->has_requirement = true;
        dxi_add_caveat(site->graph,
                       (dx_caveat){DX_CAVEAT_DATA, condition, requirement.node, requirement.reason});
        return;
    }
    if (dx_site_decide(site, taken) != DX_YES)
        condition = dx_or(ctx, dxi_otherwise(site, taken), condition);
    dxi_require_for(site, requirement.node, condition, requirement.reason);
}

void dxi_require_all_where(dx_site *site, const dx_expr *taken, const dxi_run *run)
{
    for (size_t i = 0; i < run->requirements.count; i++)
        dxi_require_where(site, taken, run->requirements.items[i]);
}

void dxi_adopt_run(dx_site *site, const dxi_run *run)
{
    for (size_t i = 0; i < run->bounds.count && dx_site_ok(site); i++)
        dxi_assume_premise(site->graph, (dxi_premise){DXI_GIVEN, run->bounds.items[i]});
    dxi_require_all_where(site, dx_boolean(site->ctx, true), run);
}

dx_diagnostic dxi_withdraw_errors(dx_graph *graph, const dxi_run *run)
{
    dx_diagnostic first = {0};
    size_t kept = run->scope.diagnostics;
    for (size_t i = kept; i < graph->diagnostics.count; i++) {
        const dx_diagnostic diagnostic = graph->diagnostics.items[i];
        if (i >= run->diagnostics_end || diagnostic.severity != DX_SEVERITY_ERROR)
            graph->diagnostics.items[kept++] = diagnostic;
        else if (!first.message)
            first = diagnostic;
    }
    graph->diagnostics.count = kept;
    return first;
}

/* A runtime checks dtypes when it loads a model, in bodies that never run too. */
static bool has_wrong_dtype(const dx_graph *graph, const dxi_run *run)
{
    for (size_t i = run->scope.diagnostics; i < run->diagnostics_end; i++)
        if (dxi_is_dtype_error(&graph->diagnostics.items[i]))
            return true;
    return false;
}

void dxi_avoid_run(dx_site *site, const dx_expr *taken, const dxi_run *run)
{
    dx_graph *graph = site->graph;
    if (!dx_site_ok(site))
        return;
    if (has_wrong_dtype(graph, run) || (taken && dx_site_decide(site, taken) == DX_YES)) {
        site->rejected = true;
        dx_site_stop(site);
        return;
    }
    dx_diagnostic error = dxi_withdraw_errors(graph, run);
    const bool data_decides = !taken || !dxi_concerns_users(graph, taken);
    if (taken)
        dxi_require_for(site, error.node, dxi_otherwise(site, taken), error.message);
    if (!data_decides || !run->subgraph || !dx_site_ok(site))
        return;
    error.severity = DX_SEVERITY_WARNING;
    error.code = "failing-body";
    error.note = "the node stands in a branch or a loop body, and fails on any data that reaches it";
    DXI_PUSH(&graph->lists, graph->diagnostics, error);
}
