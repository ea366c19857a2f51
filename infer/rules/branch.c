/* If. */
#include "infer/rules/helpers/body.h"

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

static void set_outputs(dx_site *site, const dx_type *const *types)
{
    for (size_t i = 0; i < dx_output_count(site) && dx_site_ok(site); i++)
        dx_set_output_type(site, i, types[i]);
}

/* The one branch that can be taken is part of the graph around it. */
static void take_branch(dx_site *site, const dxi_body *branch)
{
    dxi_run run;
    dxi_run_body(site, branch, NULL, NULL, &run);
    if (run.fails)
        dxi_avoid_body(site, dx_boolean(site->ctx, true), &run);
    set_outputs(site, run.results);
}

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

static void join_branches(dx_site *site, const dx_expr *const *taken, const dxi_run *runs)
{
    choice by = {site, taken[0] && dxi_concerns_users(site->graph, taken[0]) ? taken[0] : NULL};
    require_of_both(site, runs);
    for (size_t i = 0; i < 2 && by.condition; i++)
        require_all(site, taken[i], &runs[i]);
    for (size_t i = 0; i < dx_output_count(site) && dx_site_ok(site); i++) {
        const dx_type *a = runs[0].results[i], *b = runs[1].results[i];
        if (a->dtype && b->dtype && a->dtype != b->dtype)
            dxi_reject_as(site, "dtype-mismatch", "the branches give output %zu different dtypes: %s and %s",
                          i, dx_dtype_name(a->dtype), dx_dtype_name(b->dtype));
        dx_set_output_type(site, i, dxi_merge_types(site->ctx, a, b, choose, &by));
    }
}

static void infer_if(dx_ctx *ctx, dx_site *site)
{
    const dxi_body *branches[] = {dxi_body_of(site, "then_branch", 0, 0),
                                  dxi_body_of(site, "else_branch", 0, 0)};
    dxi_require_scalar(ctx, site, 0, "cond");
    const dx_expr *condition = dxi_truth(ctx, dx_input_type(site, 0));
    const dx_answer answer = condition ? dx_site_decide(site, condition) : DX_MAYBE;
    if (!dx_site_ok(site))
        return;
    if (answer != DX_MAYBE) {
        take_branch(site, branches[answer == DX_NO]);
        return;
    }
    const dx_expr *taken[] = {condition, condition ? dx_not(ctx, condition) : NULL};
    dxi_run runs[2];
    for (size_t i = 0; i < 2; i++) {
        dxi_run_body(site, branches[i], NULL, taken[i], &runs[i]);
        dxi_close_scope(site->graph, &runs[i].scope);
    }
    if (!dx_site_ok(site))
        return;
    if (!runs[0].fails && !runs[1].fails) {
        join_branches(site, taken, runs);
        return;
    }
    const size_t failing = runs[1].fails, other = !failing;
    const dx_expr *always = dx_boolean(ctx, true);
    dxi_avoid_body(site, runs[other].fails ? always : taken[failing], &runs[failing]);
    require_all(site, always, &runs[other]);
    set_outputs(site, runs[other].results);
}

static const dxi_op_def rows[] = {
    {"If", 1, "bool -> value...", infer_if},
};

DXI_DEFINE_FAMILY(branch, rows);
