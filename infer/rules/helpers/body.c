#include "infer/rules/helpers/body.h"

#include "infer/graph/diagnostics.h"

const dxi_body *dxi_body_of(dx_site *site, const char *name, size_t arguments, size_t extra_results)
{
    const dxi_body *body = dxi_attr_body(site, name);
    if (body && body->argument_count != arguments)
        dx_reject(site, "`%s` must have %zu inputs, not %zu", name, arguments, body->argument_count);
    if (body && body->result_count < extra_results + dx_output_count(site))
        dx_reject(site, "`%s` must have %zu outputs, not %zu", name, extra_results + dx_output_count(site),
                  body->result_count);
    return dx_site_ok(site) ? body : NULL;
}

bool dxi_run_body(dx_site *site, const dxi_body *body, const dx_type *const *arguments, const dx_expr *given,
                  dxi_run *run)
{
    dx_graph *graph = site->graph;
    *run = (dxi_run){dxi_open_scope(graph)};
    if (given)
        dxi_assume(site, given);
    run->results = dxi_call_body(site, body, arguments);
    run->diagnostics_end = graph->diagnostics.count;
    for (size_t i = run->scope.diagnostics; i < run->diagnostics_end; i++)
        run->fails |= graph->diagnostics.items[i].severity == DX_SEVERITY_ERROR;
    for (size_t i = run->scope.premises; i < graph->premises.count; i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        if (premise->kind == DXI_REQUIRED)
            DXI_PUSH(dxi_site_arena(site), run->requirements,
                     (dx_requirement){premise->condition, premise->node, premise->reason});
    }
    return dx_site_ok(site);
}

const dx_expr *dxi_truth(dx_ctx *ctx, const dx_type *flag)
{
    const dx_exprs contents = dx_type_contents(flag);
    return contents.count == 1 ? dx_ne(ctx, contents.items[0], DXI_INT(0)) : NULL;
}

void dxi_require_where(dx_site *site, const dx_expr *taken, dx_requirement requirement)
{
    if (!taken)
        return;
    dx_ctx *ctx = site->ctx;
    const dx_expr *condition = requirement.condition;
    if (!dxi_holds(site, taken))
        condition = dx_or(ctx, dx_not(ctx, taken), condition);
    dxi_require_for(site, requirement.node, condition, requirement.reason);
}

/* Takes the run's errors out of the graph, and returns the first. */
static dx_diagnostic withdraw_errors(dx_graph *graph, const dxi_run *run)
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

void dxi_avoid_body(dx_site *site, const dx_expr *taken, const dxi_run *run)
{
    dx_graph *graph = site->graph;
    if (!dx_site_ok(site))
        return;
    if (taken && dxi_holds(site, taken)) {
        site->rejected = true;
        dxi_stop(site);
        return;
    }
    dx_diagnostic error = withdraw_errors(graph, run);
    if (taken && dxi_concerns_users(graph, taken)) {
        dxi_require_for(site, error.node, dx_not(site->ctx, taken), error.message);
        return;
    }
    error.severity = DX_SEVERITY_WARNING;
    error.code = "failing-body";
    error.note = "the node stands in a branch or a loop body, and fails on any data that reaches it";
    dxi_graph_report(graph, error);
}
