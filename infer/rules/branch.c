/* If. */
#include "infer/rules/helpers/body.h"

static void set_outputs(dx_site *site, const dx_type *const *types)
{
    for (size_t i = 0; i < dx_output_count(site) && dx_site_ok(site); i++)
        dx_set_output_type(site, i, types[i]);
}

static void take_one_branch(dx_site *site, const dxi_body *const *branches, size_t taken)
{
    for (size_t i = 0; i < 2; i++) {
        if (i == taken)
            set_outputs(site, dxi_take_branch(site, branches[i], NULL).results);
        else
            dxi_skip_branch(site, branches[i]);
    }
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
    const bool sizes_decide = taken[0] && dxi_concerns_users(site->graph, taken[0]);
    require_of_both(site, runs);
    for (size_t i = 0; i < 2 && sizes_decide; i++)
        dxi_require_all_where(site, taken[i], &runs[i]);
    for (size_t i = 0; i < dx_output_count(site) && dx_site_ok(site); i++) {
        const dx_type *a = runs[0].results[i], *b = runs[1].results[i];
        if (a->dtype && b->dtype && a->dtype != b->dtype)
            dxi_reject_as(site, "dtype-mismatch", "the branches give output %zu different dtypes: %s and %s",
                          i, dx_dtype_name(a->dtype), dx_dtype_name(b->dtype));
        dx_set_output_type(site, i, dx_select_type(site, sizes_decide ? taken[0] : NULL, a, b));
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
        take_one_branch(site, branches, answer == DX_NO);
        return;
    }
    const dx_expr *taken[] = {condition, condition ? dx_not(ctx, condition) : NULL};
    dxi_run runs[2];
    for (size_t i = 0; i < 2; i++)
        runs[i] = dxi_try_branch(site, branches[i], NULL, taken[i]);
    if (!dx_site_ok(site))
        return;
    if (!runs[0].fails && !runs[1].fails) {
        join_branches(site, taken, runs);
        return;
    }
    const size_t failing = runs[1].fails, other = !failing;
    const dx_expr *always = dx_boolean(ctx, true);
    dxi_avoid_body(site, runs[other].fails ? always : taken[failing], &runs[failing]);
    dxi_require_all_where(site, always, &runs[other]);
    set_outputs(site, runs[other].results);
}

static const dxi_op_def rows[] = {
    {"If", 1, "bool -> value...", infer_if},
};

DXI_DEFINE_FAMILY(branch, rows);
