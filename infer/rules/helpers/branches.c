#include "infer/rules/helpers/branches.h"

#include "infer/driver/join.h"
#include "infer/graph/subgraph.h"

/* `results` are those of the branch that is taken. */
static void check_other_branch(dx_site *site, const dxi_body *const *bodies, const dx_type *const *arguments,
                               size_t taken, dx_types results)
{
    const dx_type *const *other = dxi_check_dtypes(site, bodies[!taken], arguments);
    if (other)
        dxi_require_same_dtypes(site, taken ? other : results.items, taken ? results.items : other,
                                results.count);
}

/* The facts decide. */

/* Its facts are those of the graph around it, so its scope stays open. */
static const dx_type **take_branch(dx_site *site, const dxi_body *body, const dx_type *const *arguments)
{
    const dx_expr *always = dx_boolean(site->ctx, true);
    dxi_run run;
    if (dxi_run_body(site, body, arguments, NULL, &run))
        run.subgraph->condition = always;
    if (run.fails)
        dxi_avoid_run(site, always, &run);
    return run.results;
}

/* A runtime infers both branches as it loads a model, and refuses it if either fails. */
static bool would_fail(dx_site *site, const dxi_body *body, const dx_type *const *arguments)
{
    const size_t failed_runs = site->graph->failed_runs;
    const bool opaque = site->opaque;
    dxi_run run;
    if (dxi_run_body(site, body, arguments, NULL, &run))
        dxi_discard_run(site, &run);
    site->opaque = opaque;
    return site->graph->failed_runs != failed_runs;
}

static void skip_branch(dx_site *site, const dxi_body *body, const dx_type *const *arguments)
{
    if (!dx_site_ok(site) || !body->is_always_built)
        return;
    const bool fails = dxi_distrusts_runtime(site) && would_fail(site, body, arguments);
    dx_subgraph *subgraph = dx_site_ok(site) ? dxi_build_uninferred_body(site->node, body) : NULL;
    if (subgraph) {
        subgraph->condition = dx_boolean(site->ctx, false);
        subgraph->fails = fails;
    }
}

static const dx_type **take_one(dx_site *site, const dxi_body *const *bodies, const dx_type *const *arguments,
                                size_t taken, size_t count)
{
    const dx_type **types = NULL;
    for (size_t i = 0; i < 2; i++) {
        if (i == taken)
            types = take_branch(site, bodies[i], arguments);
        else
            skip_branch(site, bodies[i], arguments);
    }
    check_other_branch(site, bodies, arguments, taken, (dx_types){types, count});
    return types;
}

/* Either may be taken. */

static const dx_type **try_both(dx_site *site, const dx_expr *condition, const dxi_body *const *bodies,
                                const dx_type *const *arguments, size_t count)
{
    const dx_expr *taken[] = {condition, condition ? dxi_otherwise(site, condition) : NULL};
    dxi_run runs[2];
    for (size_t i = 0; i < 2; i++) {
        if (dxi_run_body(site, bodies[i], arguments, taken[i], &runs[i]))
            runs[i].subgraph->condition = taken[i];
        dxi_keep_run(site, &runs[i]);
    }
    const dx_type **types = dxi_join_runs(site, condition, runs, count);
    /* A shape fault leaves the values after it with no dtypes. */
    if (runs[0].fails || runs[1].fails)
        check_other_branch(site, bodies, arguments, runs[0].fails, (dx_types){types, count});
    return types;
}

dx_types dxi_choose_between(dx_site *site, const dx_expr *condition, const dxi_body *const bodies[2],
                            const dx_type *const *arguments, size_t count)
{
    const dx_answer answer = condition ? dx_site_decide(site, condition) : DX_MAYBE;
    if (!dx_site_ok(site))
        return (dx_types){0};
    const dx_type **types = answer == DX_MAYBE ? try_both(site, condition, bodies, arguments, count)
                                               : take_one(site, bodies, arguments, answer == DX_NO, count);
    return dx_site_ok(site) ? (dx_types){types, count} : (dx_types){0};
}

dx_types dx_infer_branches(dx_site *site, const dx_expr *condition, const char *if_true, const char *if_false,
                           const dx_type *const *arguments, size_t count)
{
    const dxi_body *bodies[] = {dxi_body_taking(site, if_true, count),
                                dxi_body_taking(site, if_false, count)};
    if (!bodies[0] || !bodies[1] || !dxi_accept(site->ctx, arguments || !count))
        return (dx_types){0};
    if (bodies[0]->result_count != bodies[1]->result_count)
        dx_reject(site, "`%s` and `%s` must have the same number of outputs", if_true, if_false);
    return dxi_choose_between(site, condition, bodies, arguments, bodies[0]->result_count);
}
