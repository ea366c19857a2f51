/* Operations on fractions, each restated on whole numbers, so that no atom holds a fraction unless it rounds.
 * The parts are polynomials, so a denominator's sign may be unknown, and not every common factor is found. */
#include "simplify/factor.h"
#include "simplify/interval.h"

/* Two fractions as numerators over one denominator. */
typedef struct aligned {
    const dx_expr *numerators[2], *denominator;
} aligned;

dxi_fraction dxi_fraction_parts(dx_ctx *ctx, const dx_expr *number)
{
    if (dxi_has_denominator(number))
        return (dxi_fraction){number->operands[0], number->operands[1]->operands[0]};
    return (dxi_fraction){number, dxi_constant(ctx, 1)};
}

const dx_expr *dxi_quotient(dx_ctx *ctx, const dx_expr *numerator, const dx_expr *denominator)
{
    if (dxi_is_integer(denominator, 0))
        dxi_raise(ctx, DX_ERR_DOMAIN, "division by zero");
    const dx_expr *exact = dxi_divide_exactly(ctx, numerator, denominator);
    if (exact)
        return exact;
    dxi_cancel(ctx, &numerator, &denominator);
    if (dxi_leading_sign(denominator) < 0) {
        numerator = dxi_neg(ctx, numerator);
        denominator = dxi_neg(ctx, denominator);
    }
    if (dxi_is_integer(denominator, 1))
        return numerator;
    return dxi_node2(ctx, DX_MUL, numerator, dxi_node1(ctx, DX_RECIPROCAL, denominator));
}

static aligned align(dx_ctx *ctx, dxi_fraction a, dxi_fraction b)
{
    const dx_expr *a_only = a.denominator, *b_only = b.denominator;
    dxi_cancel(ctx, &a_only, &b_only);
    return (aligned){{dxi_mul(ctx, a.numerator, b_only), dxi_mul(ctx, b.numerator, a_only)},
                     dxi_mul(ctx, a.denominator, b_only)};
}

/* Numerators compare as their fractions do only over a positive denominator; a square is one. */
static aligned align_in_order(dx_ctx *ctx, dxi_fraction a, dxi_fraction b)
{
    aligned both = align(ctx, a, b);
    const dx_expr *d = both.denominator;
    if (dxi_range(ctx, d).min >= 0)
        return both;
    return (aligned){{dxi_mul(ctx, both.numerators[0], d), dxi_mul(ctx, both.numerators[1], d)},
                     dxi_mul(ctx, d, d)};
}

static const dx_expr *select_fraction(dx_ctx *ctx, const dx_expr *condition, dxi_fraction a, dxi_fraction b)
{
    return dxi_quotient(ctx, dxi_select(ctx, condition, a.numerator, b.numerator),
                        dxi_select(ctx, condition, a.denominator, b.denominator));
}

static const dx_expr *combine(dx_ctx *ctx, dx_kind kind, dxi_fraction a, dxi_fraction b)
{
    if (kind == DX_MUL)
        return dxi_quotient(ctx, dxi_mul(ctx, a.numerator, b.numerator),
                            dxi_mul(ctx, a.denominator, b.denominator));
    if (kind == DX_BROADCAST)
        return select_fraction(ctx, dxi_compare(ctx, DX_EQ, a.numerator, a.denominator), b, a);
    bool ordered = kind == DX_MAX || kind == DX_MIN || (kind >= DX_LT && kind <= DX_GE);
    aligned both = ordered ? align_in_order(ctx, a, b) : align(ctx, a, b);
    const dx_expr *result = kind == DX_ADD ? dxi_join_halves(ctx, dxi_sum(ctx, both.numerators, 2))
                                           : dxi_apply(ctx, kind, both.numerators, 2);
    return kind == DX_FLOORDIV || dxi_is_comparison(kind) ? result
                                                          : dxi_quotient(ctx, result, both.denominator);
}

/* Goes through the operands in sorted order, so that the way they were written leaves no trace. */
static const dx_expr *combine_list(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    const dx_expr **sorted = dxi_copy(&ctx->scratch, operands, count, sizeof(const dx_expr *));
    dxi_sort(sorted, count);
    const dx_expr *result = sorted[0];
    for (size_t i = 1; i < count; i++)
        result = combine(ctx, kind, dxi_fraction_parts(ctx, result), dxi_fraction_parts(ctx, sorted[i]));
    return result;
}

const dx_expr *dxi_apply_to_fractions(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    if (dxi_is_list_kind(kind))
        return combine_list(ctx, kind, operands, count);
    if (kind == DX_SELECT)
        return select_fraction(ctx, operands[0], dxi_fraction_parts(ctx, operands[1]),
                               dxi_fraction_parts(ctx, operands[2]));
    dxi_fraction a = dxi_fraction_parts(ctx, operands[0]);
    if (kind == DX_NEGATIVE)
        return dxi_quotient(ctx, dxi_neg(ctx, a.numerator), a.denominator);
    if (kind == DX_RECIPROCAL)
        return dxi_quotient(ctx, a.denominator, a.numerator);
    return combine(ctx, kind, a, dxi_fraction_parts(ctx, operands[1]));
}
