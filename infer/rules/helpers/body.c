#include "infer/rules/helpers/body.h"

#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"
#include "infer/graph/subgraph.h"
#include "infer/graph/uses.h"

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

static bool end_body(dx_site *site, dxi_run *run)
{
    run->results = result_types(site, run->subgraph);
    if (!run->results) /* The rule may recover from the failure, and the body may have half-made nodes. */
        dxi_discard_run(site, run);
    dxi_end_run(site, run);
    if (run->results)
        run->subgraph->fails = run->fails;
    site->graph->failed_runs += run->fails;
    return dx_site_ok(site);
}

bool dxi_run_body(dx_site *site, const dxi_body *body, const dx_type *const *arguments, const dx_expr *given,
                  dxi_run *run)
{
    *run = dxi_begin_run(site, given);
    run->subgraph = dxi_build_body(site->node, body, arguments);
    return end_body(site, run);
}

static dxi_local_facts *copy_facts_since(dx_graph *graph, const dxi_scope *scope)
{
    dxi_local_facts facts = {.first_premise = scope->premises,
                             .premise_count = graph->premises.count - scope->premises,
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

/* Dtypes. */

/* The errors keep their nodes, which the graph no longer lists. */
static void reject_with_errors_of(dx_site *site, const dxi_run *run)
{
    dx_graph *graph = site->graph;
    dxi_close_scope(graph, &run->scope);
    graph->caveats.count = run->scope.caveats;
    graph->origins.count = run->scope.origins;
    dxi_take_back_uses(graph, run->scope.recent_uses);
    dxi_take_back_subgraphs(graph, run->scope.subgraphs);
    site->rejected = true;
    dx_site_stop(site);
}

const dx_type **dxi_check_dtypes(dx_site *site, const dxi_body *body, const dx_type *const *arguments)
{
    /* A cautious graph has its own record of the bodies that a runtime refuses. */
    if (!dx_site_ok(site) || !body->is_always_built || dxi_distrusts_runtime(site) ||
        site->node->parent->checks_dtypes)
        return NULL;
    const bool opaque = site->opaque;
    dxi_run run = dxi_begin_run(site, NULL);
    run.subgraph = dxi_build_body_for_dtypes(site->node, body, arguments);
    if (!end_body(site, &run))
        return NULL;
    site->opaque = opaque;
    if (run.fails)
        reject_with_errors_of(site, &run);
    else
        dxi_discard_run(site, &run);
    return dx_site_ok(site) ? run.results : NULL;
}

/* Conditions. */

const dx_expr *dxi_truth(dx_ctx *ctx, const dx_type *flag)
{
    const dx_exprs contents = dx_type_contents(flag);
    if (contents.count != 1)
        return NULL;
    const dx_expr *value = contents.items[0];
    return value->kind == DX_SYMBOL && flag->dtype == DX_BOOL ? dx_eq(ctx, value, DXI_INT(1))
                                                              : dx_ne(ctx, value, DXI_INT(0));
}
