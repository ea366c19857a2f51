#include "passes/cost/sum.h"

#include "dimexpr/expr_internal.h"
#include "dimexpr/symbols.h"

enum { HIGHEST_DEGREE = 4, MOST_WRITTEN_OUT = 1024 };

void dxi_add_term(dxi_sum *sum, const dx_expr *term)
{
    dxi_arena *arena = sum->repeats.arena;
    int64_t *repeats = term ? dxi_map_get(&sum->repeats, term) : NULL;
    if (term && !repeats && (repeats = DXI_NEW_ZEROED(arena, int64_t, 1)) &&
        dxi_map_put(&sum->repeats, term, repeats))
        (void)DXI_PUSH(arena, sum->terms, term);
    if (repeats)
        ++*repeats;
}

const dx_expr *dxi_sum_formula(const dxi_sum *sum)
{
    dx_ctx *ctx = sum->repeats.arena->ctx;
    const dx_expr **terms = DXI_NEW(sum->repeats.arena, const dx_expr *, sum->terms.count + 1);
    for (size_t i = 0; terms && i < sum->terms.count; i++) {
        const int64_t *repeats = dxi_map_get(&sum->repeats, sum->terms.items[i]);
        terms[i] = dx_mul(ctx, dx_integer(ctx, *repeats), sum->terms.items[i]);
    }
    return terms ? dx_sum(ctx, terms, sum->terms.count) : NULL;
}

static const dx_expr *at(dx_ctx *ctx, const dx_expr *term, const dx_expr *index, const dx_expr *value)
{
    return dx_substitute(ctx, term, &index, &value, 1);
}

/* Newton's series: the k-th forward difference at 0, times `count` choose k + 1. */
static const dx_expr *sum_of_polynomial(dx_ctx *ctx, const dx_expr *term, const dx_expr *index,
                                        const dx_expr *count)
{
    const dx_expr *zero = dx_integer(ctx, 0), *next = dx_add(ctx, index, dx_integer(ctx, 1));
    const dx_expr *total = zero, *falling = dx_integer(ctx, 1);
    for (int64_t k = 0, factorial = 1; k <= HIGHEST_DEGREE && dxi_ok(ctx); k++, factorial *= k + 1) {
        falling = dx_mul(ctx, falling, dx_sub(ctx, count, dx_integer(ctx, k)));
        const dx_expr *choices = dx_floordiv(ctx, falling, dx_integer(ctx, factorial));
        total = dx_add(ctx, total, dx_mul(ctx, choices, at(ctx, term, index, zero)));
        if (!dxi_has_symbol(ctx, term, index))
            return total;
        term = dx_sub(ctx, at(ctx, term, index, next), term);
        if (!term || term->size > ctx->limits[DX_LIMIT_FORMULA_SIZE])
            break;
    }
    return NULL;
}

const dx_expr *dxi_sum_over(dx_ctx *ctx, const dx_expr *term, const dx_expr *index, const dx_expr *count)
{
    const dx_expr *total = sum_of_polynomial(ctx, term, index, count);
    int64_t terms = 0;
    if (!total && dx_expr_int64(count, &terms) && terms <= MOST_WRITTEN_OUT) {
        total = dx_integer(ctx, 0);
        for (int64_t i = 0; i < terms && total; i++) {
            total = dx_add(ctx, total, at(ctx, term, index, dx_integer(ctx, i)));
            total = total && total->size <= ctx->limits[DX_LIMIT_FORMULA_SIZE] ? total : NULL;
        }
    }
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? NULL : total;
}
