#include "infer/rules/helpers/branches.h"

#include "infer/graph/subgraph.h"

/* Joining types. */

typedef struct choice {
    dx_site *site;
    const dx_expr *condition; /* NULL if contents decide. */
} choice;

/* Returns `a if condition else b`, without the condition if it can be done. */
static const dx_expr *choose_by_sizes(dx_site *site, const dx_expr *condition, const dx_expr *a,
                                      const dx_expr *b)
{
    dx_ctx *ctx = site->ctx;
    const dx_expr *either = dx_select(ctx, condition, a, b);
    if (dx_expr_kind(either) != DX_SELECT)
        return either;
    const dx_expr *simpler[] = {a, b, dx_min(ctx, a, b), dx_max(ctx, a, b)};
    for (size_t i = 0; i < DX_COUNT(simpler); i++)
        if (dx_site_ok(site) && !(simpler[i]->flags & DXI_PARTIAL) &&
            dxi_holds(site, dx_eq(ctx, either, simpler[i])))
            return simpler[i];
    return either;
}

static const dx_expr *choose(void *state, const dx_expr *a, const dx_expr *b, bool is_size)
{
    const choice *by = state;
    dx_ctx *ctx = by->site->ctx;
    if (a == b)
        return a;
    if (by->condition)
        return choose_by_sizes(by->site, by->condition, a, b);
    if (!is_size || (a->flags | b->flags) & DXI_PARTIAL)
        return NULL;
    return dx_fresh_size(by->site, dx_min(ctx, a, b), dx_max(ctx, a, b));
}

static const dx_type **join_types(choice by, const dxi_run *runs, size_t count)
{
    dx_site *site = by.site;
    const dx_type **types = DXI_SITE_NEW(site, const dx_type *, count + 1);
    for (size_t i = 0; i < count && dx_site_ok(site); i++) {
        const dx_type *a = runs[0].results[i], *b = runs[1].results[i];
        if (a->dtype && b->dtype && a->dtype != b->dtype)
            dxi_reject_as(site, "dtype-mismatch", "the branches give output %zu different dtypes: %s and %s",
                          i, dx_dtype_name(a->dtype), dx_dtype_name(b->dtype));
        types[i] = dxi_merge_types(site->ctx, a, b, choose, &by);
    }
    return types;
}

/* Requirements. */

static void require_all(dx_site *site, const dx_expr *taken, const dxi_run *run)
{
    for (size_t i = 0; i < run->requirements.count; i++)
        dxi_require_where(site, taken, run->requirements.items[i]);
}

static void require_of_both(dx_site *site, const dxi_run *runs)
{
    dxi_map in_second = {.arena = dxi_site_arena(site)};
    for (size_t i = 0; i < runs[1].requirements.count; i++)
        dxi_map_put(&in_second, runs[1].requirements.items[i].condition, runs);
    for (size_t i = 0; i < runs[0].requirements.count; i++) {
        const dx_requirement requirement = runs[0].requirements.items[i];
        if (dxi_map_get(&in_second, requirement.condition))
            dxi_require_for(site, requirement.node, requirement.condition, requirement.reason);
    }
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
        dxi_avoid_body(site, always, &run);
    return run.results;
}

static void skip_branch(dx_site *site, const dxi_body *body)
{
    dx_subgraph *subgraph =
        dx_site_ok(site) && body->is_always_built ? dxi_build_uninferred_body(site->node, body) : NULL;
    if (subgraph)
        subgraph->condition = dx_boolean(site->ctx, false);
}

static const dx_type **take_one(dx_site *site, const dxi_body *const *bodies, const dx_type *const *arguments,
                                size_t taken)
{
    const dx_type **types = NULL;
    for (size_t i = 0; i < 2; i++) {
        if (i == taken)
            types = take_branch(site, bodies[i], arguments);
        else
            skip_branch(site, bodies[i]);
    }
    return types;
}

/* Either may be taken. */

static const dx_type **join_branches(dx_site *site, const dx_expr *const *taken, const dxi_run *runs,
                                     size_t count)
{
    const choice by = {site, taken[0] && dxi_concerns_users(site->graph, taken[0]) ? taken[0] : NULL};
    require_of_both(site, runs);
    for (size_t i = 0; i < 2 && by.condition; i++)
        require_all(site, taken[i], &runs[i]);
    return join_types(by, runs, count);
}

static const dx_type **avoid_failing_branch(dx_site *site, const dx_expr *const *taken, const dxi_run *runs)
{
    const size_t failing = runs[1].fails, other = !failing;
    const dx_expr *always = dx_boolean(site->ctx, true);
    dxi_avoid_body(site, runs[other].fails ? always : taken[failing], &runs[failing]);
    require_all(site, always, &runs[other]);
    return runs[other].results;
}

static const dx_type **try_both(dx_site *site, const dx_expr *condition, const dxi_body *const *bodies,
                                const dx_type *const *arguments, size_t count)
{
    const dx_expr *taken[] = {condition, condition ? dx_not(site->ctx, condition) : NULL};
    dxi_run runs[2];
    for (size_t i = 0; i < 2; i++) {
        if (dxi_run_body(site, bodies[i], arguments, taken[i], &runs[i]))
            runs[i].subgraph->condition = taken[i];
        dxi_keep_run(site, &runs[i]);
    }
    if (!dx_site_ok(site))
        return NULL;
    return runs[0].fails || runs[1].fails ? avoid_failing_branch(site, taken, runs)
                                          : join_branches(site, taken, runs, count);
}

dx_types dxi_choose_between(dx_site *site, const dx_expr *condition, const dxi_body *const bodies[2],
                            const dx_type *const *arguments, size_t count)
{
    const dx_answer answer = condition ? dx_site_decide(site, condition) : DX_MAYBE;
    if (!dx_site_ok(site))
        return (dx_types){0};
    const dx_type **types = answer == DX_MAYBE ? try_both(site, condition, bodies, arguments, count)
                                               : take_one(site, bodies, arguments, answer == DX_NO);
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
