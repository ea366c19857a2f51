#include "infer/driver/join.h"

#include "infer/graph/premises.h"

/* Formulas. */

const dx_expr *dxi_choose_formula(dx_site *site, const dx_expr *condition, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = site->ctx;
    const dx_expr *either = dx_select(ctx, condition, a, b);
    if (dx_expr_kind(either) != DX_SELECT)
        return either;
    const dx_expr *simpler[] = {a, b, dx_min(ctx, a, b), dx_max(ctx, a, b)};
    for (size_t i = 0; i < DX_COUNT(simpler); i++)
        if (dx_site_ok(site) && !(simpler[i]->flags & DXI_PARTIAL) &&
            dx_site_decide(site, dx_eq(ctx, either, simpler[i])) == DX_YES)
            return simpler[i];
    return either;
}

typedef struct choice {
    dx_site *site;
    const dx_expr *condition; /* NULL if contents decide, until cases need one. */
    bool in_formulas;         /* Whether sizes spell out the condition. If not, they are fresh symbols. */
    dxi_map symbols;          /* From each pair of sizes to its symbol. */
} choice;

/* An element is worth a symbol if it may be a size, as what Shape gives is. */
static bool may_be_sizes(dx_site *site, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = site->ctx;
    const unsigned flags = a->flags | b->flags;
    return flags & DXI_SYMBOLIC && !(flags & DXI_RATIONAL) &&
           dx_site_decide(site, dx_ge(ctx, dx_min(ctx, a, b), dx_integer(ctx, 0))) == DX_YES;
}

static const dx_expr *symbol_for_either(choice *by, const dx_expr *a, const dx_expr *b, bool is_size)
{
    dx_ctx *ctx = by->site->ctx;
    const dx_expr *pair = dx_make(ctx, DX_EQ, (const dx_expr *[]){a, b}, 2);
    const dx_expr *symbol = pair ? dxi_map_get(&by->symbols, pair) : NULL;
    const bool is_partial = (a->flags | b->flags) & DXI_PARTIAL;
    if (symbol || !pair || (!is_size && (is_partial || !may_be_sizes(by->site, a, b))))
        return symbol;
    symbol = is_partial ? dx_fresh_size(by->site, NULL, NULL)
                        : dx_fresh_size(by->site, dx_min(ctx, a, b), dx_max(ctx, a, b));
    return symbol && dxi_map_put(&by->symbols, pair, symbol) ? symbol : NULL;
}

static const dx_expr *choose(void *state, const dx_expr *a, const dx_expr *b, bool is_size)
{
    choice *by = state;
    if (a == b)
        return a;
    return by->in_formulas ? dxi_choose_formula(by->site, by->condition, a, b)
                           : symbol_for_either(by, a, b, is_size);
}

/* Types. */

/* Returns whether one shape for both would lose a rank, or the elements of what Shape gives. */
static bool need_cases(const dx_type *a, const dx_type *b)
{
    enum { DEEPEST_CASES = 4 };
    if (a->kind != DX_TYPE_TENSOR || b->kind != DX_TYPE_TENSOR || a->depth >= DEEPEST_CASES ||
        b->depth >= DEEPEST_CASES)
        return false;
    if (a->condition || b->condition || !a->dims.items != !b->dims.items || a->dims.count != b->dims.count)
        return true;
    return a->contents.items && b->contents.items && a->contents.count != b->contents.count;
}

static const dx_type *choose_type(choice *by, const dx_type *a, const dx_type *b)
{
    dx_ctx *ctx = by->site->ctx;
    if (a == b)
        return a;
    /* Lists of constants that the data picks between are not worth a symbol and twice the work. */
    const bool has_one_rank = a->dims.items && b->dims.items && a->dims.count == b->dims.count;
    if (!need_cases(a, b) || (has_one_rank && !by->in_formulas))
        return dxi_merge_types(ctx, a, b, choose, by);
    if (!by->condition) {
        const dx_expr *one = dx_integer(ctx, 1);
        const dx_expr *flag =
            dxi_fresh_within(by->site->graph, by->site->node, dx_integer(ctx, 0), one, false);
        by->condition = dx_eq(ctx, flag, one);
    }
    return dxi_cases_type(ctx, by->condition, a, b);
}

void dxi_require_same_dtypes(dx_site *site, const dx_type *const *a, const dx_type *const *b, size_t count)
{
    for (size_t i = 0; i < count && dx_site_ok(site); i++) {
        const dx_dtype first = a[i]->dtype, second = b[i]->dtype;
        if (first && second && first != second)
            dxi_reject_as(site, "dtype-mismatch", "the branches give output %zu different dtypes: %s and %s",
                          i, dx_dtype_name(first), dx_dtype_name(second));
    }
}

static const dx_type **join_types(choice by, const dxi_run *runs, size_t count)
{
    dx_site *site = by.site;
    const dx_type **types = DXI_SITE_NEW(site, const dx_type *, count + 1);
    dxi_require_same_dtypes(site, runs[0].results, runs[1].results, count);
    for (size_t i = 0; i < count && dx_site_ok(site); i++)
        types[i] = choose_type(&by, runs[0].results[i], runs[1].results[i]);
    return types;
}

/* Requirements. */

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

/* Returns what the run asks of the input sizes beyond the facts so far. */
static const dx_expr *demands_of(dx_site *site, const dxi_run *run)
{
    const dx_expr *all = dx_boolean(site->ctx, true);
    for (size_t i = 0; i < run->requirements.count; i++) {
        const dx_expr *condition = run->requirements.items[i].condition;
        if (dxi_concerns_users(site->graph, condition) && dx_site_decide(site, condition) != DX_YES)
            all = dx_and(site->ctx, all, condition);
    }
    return all;
}

static void require_of_either(dx_site *site, const dxi_run *runs)
{
    if (!runs[0].requirements.count || !runs[1].requirements.count)
        return;
    const dx_expr *first = demands_of(site, &runs[0]);
    dx_require(site, dx_or(site->ctx, first, demands_of(site, &runs[1])),
               "the node fails whichever way the data decides");
}

/* Joining. */

static const dx_type **avoid_failing_run(dx_site *site, const dx_expr *const *taken, const dxi_run *runs)
{
    const size_t failing = runs[1].fails, other = !failing;
    /* Both cases of one node have failed, and the second is the more general. */
    if (runs[other].fails && !runs[other].subgraph) {
        dxi_withdraw_errors(site->graph, &runs[other]);
        site->rejected = true;
        dx_site_stop(site);
    }
    dxi_avoid_run(site, runs[other].fails ? dx_boolean(site->ctx, true) : taken[failing], &runs[failing]);
    dxi_adopt_run(site, &runs[other]);
    return runs[other].results;
}

const dx_type **dxi_join_runs(dx_site *site, const dx_expr *condition, const dxi_run runs[2], size_t count)
{
    const dx_expr *taken[] = {condition, condition ? dxi_otherwise(site, condition) : NULL};
    if (!dx_site_ok(site))
        return NULL;
    if (runs[0].fails || runs[1].fails)
        return avoid_failing_run(site, taken, runs);
    const bool sizes_decide = condition && dxi_concerns_users(site->graph, condition);
    require_of_both(site, runs);
    if (!sizes_decide)
        require_of_either(site, runs);
    for (size_t i = 0; i < 2; i++)
        dxi_require_all_where(site, taken[i], &runs[i]);
    const bool in_formulas = sizes_decide || (condition && !runs[0].subgraph);
    return join_types((choice){site, condition, in_formulas, {.arena = dxi_site_arena(site)}}, runs, count);
}
