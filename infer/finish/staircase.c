/* Chains of padding and striding can leave a long formula for a size that rises in even steps. */
#include "infer/finish/finish.h"

/* The steps are measured from here, well past any exceptions at small sizes. */
enum { START = 4096, WIDEST_STEP = 1 << 16 };

static const dx_expr *value_at(dx_ctx *ctx, const dx_expr *formula, int64_t at)
{
    const dx_expr *value = dx_integer(ctx, at);
    return dx_evaluate(ctx, formula, dx_expr_symbols(ctx, formula).items, &value, 1);
}

/* Returns the first place past `from` at which a monotonic formula has another value, or 0. */
static int64_t next_step(dx_ctx *ctx, const dx_expr *formula, int64_t from)
{
    const dx_expr *level = value_at(ctx, formula, from);
    int64_t same = 0, other = 1;
    for (; value_at(ctx, formula, from + other) == level; other *= 2) {
        if (other > WIDEST_STEP)
            return 0;
        same = other;
    }
    while (other - same > 1) {
        const int64_t middle = (same + other) / 2;
        *(value_at(ctx, formula, from + middle) == level ? &same : &other) = middle;
    }
    return from + other;
}

const dx_expr *dxi_guess_staircase(dx_ctx *ctx, const dx_expr *formula)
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
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return guess;
}
