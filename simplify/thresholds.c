/* A rounding never falls as its operand rises, so a bound on its result is exactly a bound on its operand.
 * This follows such bounds inwards, through constant factors and terms. */
#include "simplify/rounding.h"

/* `x > value` or `x >= value`, or the opposite of that. */
typedef struct threshold {
    const dx_expr *value; /* A constant. */
    bool is_strict, is_negated;
} threshold;

static const dx_expr *solve(dx_ctx *ctx, const dx_expr *number, threshold bound);

static const dx_expr *spacing_at(dx_ctx *ctx, dx_kind kind, const dx_expr *constant)
{
    return dxi_constant_of_value(ctx, dxi_float_spacing(ctx, kind, dxi_value_of_constant(ctx, constant)));
}

/* Returns a + b/divisor. */
static const dx_expr *plus_part(dx_ctx *ctx, const dx_expr *a, const dx_expr *b, int64_t divisor)
{
    const dx_expr *fraction = dxi_apply1(ctx, DX_RECIPROCAL, dxi_constant(ctx, divisor));
    return dxi_apply2(ctx, DX_ADD, a, dxi_apply2(ctx, DX_MUL, b, fraction));
}

/* The floats on the two sides of the bound are neighbours, and rounding changes sides midway between them. */
static threshold before_float(dx_ctx *ctx, dx_kind kind, threshold bound)
{
    if (dxi_is_integer(bound.value, 0))
        return bound;
    const int64_t side = bound.is_strict ? 1 : -1;
    const dx_expr *spacing = spacing_at(ctx, kind, bound.value);
    const dx_expr *units = dxi_apply2(ctx, DX_MUL, bound.value, dxi_apply1(ctx, DX_RECIPROCAL, spacing));
    const dx_expr *nearest =
        dxi_apply2(ctx, DX_MUL, dxi_apply1(ctx, bound.is_strict ? DX_FLOOR : DX_CEIL, units), spacing);
    /* The spacing changes at a power of two, so it is measured just beside the float. */
    const dx_expr *gap = spacing_at(ctx, kind, plus_part(ctx, nearest, spacing, 4 * side));
    const dx_expr *midpoint = plus_part(ctx, nearest, gap, 2 * side);
    const bool rounds_to_nearest = dxi_apply1(ctx, kind, midpoint) == nearest;
    return (threshold){midpoint, rounds_to_nearest == bound.is_strict, bound.is_negated};
}

/* floor(x) >= k is x >= k, and ceil(x) >= k is x > k - 1. */
static threshold before_whole_part(dx_ctx *ctx, dx_kind kind, threshold bound)
{
    const dx_expr *least = dxi_apply1(ctx, bound.is_strict ? DX_FLOOR : DX_CEIL, bound.value);
    const dx_expr *value = dxi_offset(ctx, least, dxi_small((int)bound.is_strict - (kind == DX_CEIL)));
    return (threshold){value, kind == DX_CEIL, bound.is_negated};
}

static const dx_expr *compare(dx_ctx *ctx, const dx_expr *number, threshold bound)
{
    static const dx_kind kinds[2][2] = {{DX_GE, DX_GT}, {DX_LT, DX_LE}};
    return dxi_apply2(ctx, kinds[bound.is_negated][bound.is_strict], number, bound.value);
}

/* A threshold beside a float has many digits. They cancel only if one term is compared with a constant. */
static bool is_plain(dx_ctx *ctx, const dx_expr *condition)
{
    if (!dxi_is_comparison(condition->kind))
        return condition->count == 0 || !(condition->flags & DXI_ROUNDED);
    dxi_poly poly = dxi_poly_of(ctx, condition->operands[0]);
    for (size_t i = 0; i < poly.count; i++)
        if (poly.items[i].degree > 0 && !dxi_int_is(dxi_int_abs(ctx, poly.items[i].coefficient), 1))
            return false;
    return true;
}

static const dx_expr *solve_atom(dx_ctx *ctx, const dx_expr *atom, threshold bound)
{
    if (!dxi_is_float_kind(atom->kind))
        return solve(ctx, atom->operands[0], before_whole_part(ctx, atom->kind, bound));
    /* A float has the sign of its operand. */
    if (dxi_is_integer(bound.value, 0))
        return compare(ctx, atom->operands[0], bound);
    return solve(ctx, atom->operands[0], before_float(ctx, atom->kind, bound));
}

static const dx_expr *solve(dx_ctx *ctx, const dx_expr *number, threshold bound)
{
    if (!dxi_is_real(number)) {
        const dx_expr *condition = compare(ctx, number, bound);
        return is_plain(ctx, condition) ? condition : NULL;
    }
    dxi_affine form = dxi_affine_form(ctx, number);
    if (!form.atom || !dxi_is_float_kind(form.atom->kind) || form.rest->kind != DX_INTEGER ||
        form.denominator->kind != DX_INTEGER)
        return NULL;
    const dx_expr *multiple = dxi_apply2(ctx, DX_ADD, dxi_apply2(ctx, DX_MUL, bound.value, form.denominator),
                                         dxi_neg(ctx, form.rest));
    const bool turns = dxi_int_sign(form.times) < 0;
    return solve_atom(ctx, form.atom,
                      (threshold){dxi_apply2(ctx, DX_MUL, multiple,
                                             dxi_apply1(ctx, DX_RECIPROCAL, dxi_integer(ctx, form.times))),
                                  bound.is_strict != turns, bound.is_negated != turns});
}

const dx_expr *dxi_solve_rounding(dx_ctx *ctx, const dx_expr *atom, dxi_int bound)
{
    if (dxi_has_exact_neighbours(atom->kind, bound))
        return dxi_compare(ctx, DX_GE, atom->operands[0], dxi_integer(ctx, bound));
    if (atom->kind != DX_ISQRT)
        return solve_atom(ctx, atom, (threshold){dxi_integer(ctx, bound)});
    if (dxi_int_sign(bound) <= 0)
        return dxi_boolean(ctx, true);
    return dxi_compare(ctx, DX_GE, atom->operands[0], dxi_integer(ctx, dxi_int_mul(ctx, bound, bound)));
}
