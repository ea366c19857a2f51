#include "infer/rules/helpers/body.h"

#include "infer/graph/diagnostics.h"
#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"
#include "infer/graph/subgraph.h"

const dxi_body *dxi_body_taking(dx_site *site, const char *name, size_t arguments)
{
    const dxi_body *body = dxi_attr_body(site, name);
    if (body && body->argument_count != arguments)
        dx_reject(site, "`%s` must have %zu inputs, not %zu", name, arguments, body->argument_count);
    return dx_site_ok(site) ? body : NULL;
}

const dxi_body *dxi_body_of(dx_site *site, const char *name, size_t arguments, size_t extra_results)
{
    const dxi_body *body = dxi_body_taking(site, name, arguments);
    if (body && body->result_count < extra_results + dx_output_count(site))
        dx_reject(site, "`%s` must have %zu outputs, not %zu", name, extra_results + dx_output_count(site),
                  body->result_count);
    return dx_site_ok(site) ? body : NULL;
}

/* Runs. */

static const dx_type **result_types(dx_site *site, const dx_subgraph *subgraph)
{
    const dx_type **types =
        subgraph ? DXI_SITE_NEW(site, const dx_type *, subgraph->outputs.count + 1) : NULL;
    for (size_t i = 0; types && i < subgraph->outputs.count; i++) {
        const dx_value *result = subgraph->outputs.items[i];
        types[i] = result ? dxi_simplify_type(site->graph, result->type) : dx_unknown_type(site->ctx);
        site->opaque |= dx_value_is_opaque(result);
    }
    return dx_site_ok(site) ? types : NULL;
}

bool dxi_run_body(dx_site *site, const dxi_body *body, const dx_type *const *arguments, const dx_expr *given,
                  dxi_run *run)
{
    dx_graph *graph = site->graph;
    *run = (dxi_run){dxi_open_scope(graph)};
    if (given && given->kind != DX_TRUE)
        dxi_assume_premise(graph, (dxi_premise){DXI_GIVEN, given});
    run->subgraph = dxi_build_body(site->node, body, arguments);
    run->results = result_types(site, run->subgraph);
    if (!run->results) /* The rule may recover from the failure, and the body may have half-made nodes. */
        dxi_discard_run(site, run);
    run->diagnostics_end = graph->diagnostics.count;
    run->fails = dxi_has_error_since(graph, run->scope.diagnostics);
    for (size_t i = run->scope.premises; i < graph->premises.count; i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        if (premise->kind == DXI_REQUIRED)
            DXI_PUSH(dxi_site_arena(site), run->requirements,
                     (dx_requirement){premise->condition, premise->node, premise->reason});
    }
    return dx_site_ok(site);
}

static dxi_local_facts *copy_facts_since(dx_graph *graph, const dxi_scope *scope)
{
    dxi_local_facts facts = {.premise_count = graph->premises.count - scope->premises,
                             .requirement_count = graph->requirements.count - scope->requirements};
    facts.premises = dxi_copy(&graph->arena, graph->premises.items + scope->premises, facts.premise_count,
                              sizeof(dxi_premise));
    if (facts.requirement_count)
        facts.requirements = dxi_copy(&graph->arena, graph->requirements.items + scope->requirements,
                                      facts.requirement_count, sizeof(dx_requirement));
    return dxi_ok(graph->ctx) ? dxi_copy(&graph->arena, &facts, 1, sizeof facts) : NULL;
}

void dxi_keep_run(dx_site *site, const dxi_run *run)
{
    /* A later node's requirement can simplify an earlier node's type, so finishing needs them again. */
    if (dx_site_ok(site) && run->requirements.count)
        run->subgraph->facts = copy_facts_since(site->graph, &run->scope);
    dxi_close_scope(site->graph, &run->scope);
}

void dxi_discard_run(dx_site *site, const dxi_run *run)
{
    dxi_drop_scope(site->graph, &run->scope);
}

/* What a body means for the graph around it. */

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
    DXI_PUSH(&graph->lists, graph->diagnostics, error);
}
