#include "infer/graph/staircase.h"

#include "dimexpr/exponential_search.h"

/* The steps are measured from here, well past any exceptions at small sizes. */
enum { START = 4096, WIDEST_STEP = 1 << 17 };

/* A wrong guess is cheaper to catch by evaluation than by a failed proof. */
enum { CHECK_STRIDE = 13, CHECKED_SPAN = 8 * CHECK_STRIDE };

static const dx_expr *value_at(dx_ctx *ctx, const dx_expr *formula, int64_t at)
{
    const dx_expr *value = dx_integer(ctx, at);
    return dx_evaluate(ctx, formula, dx_expr_symbols(ctx, formula).items, &value, 1);
}

typedef struct stair {
    dx_ctx *ctx;
    const dx_expr *formula, *level;
} stair;

static bool is_on_stair(void *state, int64_t at)
{
    const stair *s = state;
    return value_at(s->ctx, s->formula, at) == s->level;
}

/* Returns the first place past `from` at which a monotonic formula has another value, or 0. */
static int64_t next_step(dx_ctx *ctx, const dx_expr *formula, int64_t from)
{
    stair current = {ctx, formula, value_at(ctx, formula, from)};
    const int64_t last = dxi_last_passing(is_on_stair, &current, from, from + WIDEST_STEP);
    return last < from + WIDEST_STEP ? last + 1 : 0;
}

/* Returns `a*((n + c) // d) + e` that agrees with the formula at a few values, or NULL. */
static const dx_expr *guess_staircase(dx_ctx *ctx, const dx_expr *formula)
{
    const int64_t first = next_step(ctx, formula, START);
    const int64_t second = first ? next_step(ctx, formula, first) : 0;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    const dx_expr *guess = NULL;
    if (second && symbols.count) {
        const dx_expr *level = value_at(ctx, formula, first);
        const dx_expr *rise = dx_sub(ctx, value_at(ctx, formula, second), level);
        const dx_expr *beyond = dx_sub(ctx, symbols.items[0], dx_integer(ctx, first));
        guess =
            dx_add(ctx, level, dx_mul(ctx, rise, dx_floordiv(ctx, beyond, dx_integer(ctx, second - first))));
    }
    for (int64_t at = START; guess && at < START + CHECKED_SPAN; at += CHECK_STRIDE)
        if (value_at(ctx, guess, at) != value_at(ctx, formula, at))
            guess = NULL;
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? NULL : guess;
}

static size_t count_quotients(const dx_expr *formula)
{
    size_t count = formula->kind == DX_FLOORDIV || formula->kind == DX_MOD;
    for (size_t i = 0; i < formula->count; i++)
        count += count_quotients(formula->operands[i]);
    return count;
}

const dx_expr *dxi_as_one_quotient(dx_graph *graph, const dx_expr *formula)
{
    dx_ctx *ctx = graph->ctx;
    if (!formula || formula->size > ctx->limits[DX_LIMIT_FORMULA_SIZE] ||
        formula->flags & (DXI_RATIONAL | DXI_ROUNDED) || count_quotients(formula) < 2 ||
        dx_expr_symbols(ctx, formula).count != 1)
        return formula;
    const dx_expr *guess = dxi_map_get(&ctx->staircases, formula);
    if (!guess) {
        guess = guess_staircase(ctx, formula);
        if (!guess || guess->size >= formula->size)
            guess = formula;
        if (dxi_ok(ctx))
            dxi_map_put(&ctx->staircases, formula, guess);
    }
    if (guess == formula || dx_facts_decide(graph->facts, dx_eq(ctx, formula, guess)) != DX_YES)
        return formula;
    return dx_facts_simplify(graph->facts, guess);
}
