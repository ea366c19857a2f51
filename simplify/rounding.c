/* Each rounding is applied to a number in normal form, and dropped where it changes nothing. */
#include "simplify/rounding.h"

#include "simplify/factor.h"

static dxi_int odd_part(dx_ctx *ctx, dxi_int a)
{
    return dxi_int_floordiv(ctx, a, dxi_int_pow(ctx, dxi_small(2), dxi_int_trailing_zeros(a)));
}

/* Of either sign. */
static bool is_power_of_two(dx_ctx *ctx, dxi_int a)
{
    return dxi_int_is(odd_part(ctx, dxi_int_abs(ctx, a)), 1);
}

static bool is_constant_power_of_two(dx_ctx *ctx, const dx_expr *whole)
{
    return whole->kind == DX_INTEGER && is_power_of_two(ctx, whole->integer);
}

static bool is_negated(dx_ctx *ctx, const dx_expr *number)
{
    return dxi_leading_sign(dxi_fraction_parts(ctx, number).numerator) < 0;
}

/* Returns the whole number, which is not 0, with the powers of two that its terms share divided out. */
static const dx_expr *without_powers_of_two(dx_ctx *ctx, const dx_expr *whole)
{
    dxi_int content;
    const dx_expr *primitive = dxi_primitive_part(ctx, whole, &content);
    return dxi_scale(ctx, primitive, odd_part(ctx, content));
}

static bool is_within(dxi_bounder *bounder, const dx_expr *whole, int64_t limit)
{
    dx_range range = dxi_bound(bounder, whole);
    return range.min >= -limit && range.max <= limit;
}

/* Returns the x of x // d, or of (x + d - 1) // d, which is the ceiling of x/d. The divisor is constant. */
static const dx_expr *exact_dividend(dx_ctx *ctx, const dx_expr *quotient)
{
    const dx_expr *dividend = quotient->operands[0];
    dxi_int excess = dxi_int_sub(ctx, quotient->operands[1]->integer, dxi_small(1));
    bool rounds_up = dxi_int_compare(dxi_poly_constant(dxi_poly_of(ctx, dividend)), excess) == 0;
    return rounds_up ? dxi_offset(ctx, dividend, dxi_int_neg(ctx, excess)) : dividend;
}

/* Says whether the structure shows every value of the number to be a float of that kind. The whole part of
 * a float is one, and so is a float times a power of two. */
static bool is_float(dx_ctx *ctx, dx_kind kind, const dx_expr *number, dxi_map *seen)
{
    if (!(number->flags & DXI_SYMBOLIC))
        return dxi_apply_rounding(ctx, kind, number) == number;
    if (dxi_map_get(seen, number))
        return true;
    dxi_map_put(seen, number, number);
    dxi_fraction parts = dxi_fraction_parts(ctx, number);
    dxi_poly poly = dxi_poly_of(ctx, parts.numerator);
    if (poly.count != 1 || poly.items[0].degree != 1 || !is_power_of_two(ctx, poly.items[0].coefficient) ||
        !is_constant_power_of_two(ctx, parts.denominator))
        return false;
    const dx_expr *atom = poly.items[0].atoms[0];
    if (dxi_is_float_kind(atom->kind))
        return dxi_precision_of(atom->kind) <= dxi_precision_of(kind);
    if (atom->kind == DX_FLOORDIV)
        return is_constant_power_of_two(ctx, atom->operands[1]) &&
               is_float(ctx, kind, exact_dividend(ctx, atom), seen);
    if (atom->kind == DX_SYMBOL || atom->kind == DX_ISQRT)
        return false;
    for (size_t i = atom->kind == DX_SELECT ? 1 : 0; i < atom->count; i++)
        if (!is_float(ctx, kind, atom->operands[i], seen))
            return false;
    return true;
}

/* Returns the leading coefficient if it is a power of two that divides all others, else 0. */
static dxi_int leading_power_of_two(dx_ctx *ctx, const dx_expr *polynomial)
{
    dxi_int content, leading = dxi_poly_of(ctx, polynomial).items[0].coefficient;
    dxi_primitive_part(ctx, polynomial, &content);
    return dxi_int_compare(content, leading) == 0 && is_power_of_two(ctx, content) ? content : dxi_small(0);
}

/* float(2**k*x) is 2**k*float(x). It is used where x is left with no constant factor, so that 160*n and the
 * constants of a model stay as they were written. */
static const dx_expr *pull_out_power_of_two(dx_ctx *ctx, dx_kind kind, const dx_expr *number)
{
    dxi_fraction parts = dxi_fraction_parts(ctx, number);
    dxi_rational power = {leading_power_of_two(ctx, parts.numerator),
                          leading_power_of_two(ctx, parts.denominator)};
    if (dxi_int_sign(power.numerator) == 0 || dxi_int_sign(power.denominator) == 0 ||
        dxi_int_compare(power.numerator, power.denominator) == 0)
        return NULL;
    const dx_expr *factor = dxi_constant_of_value(ctx, power);
    const dx_expr *rest = dxi_apply2(ctx, DX_MUL, number, dxi_apply1(ctx, DX_RECIPROCAL, factor));
    return dxi_apply2(ctx, DX_MUL, factor, dxi_apply_rounding(ctx, kind, rest));
}

static const dx_expr *to_float(dx_ctx *ctx, dx_kind kind, const dx_expr *number)
{
    if (is_negated(ctx, number))
        return dxi_apply1(ctx, DX_NEGATIVE, to_float(ctx, kind, dxi_apply1(ctx, DX_NEGATIVE, number)));
    if (number->flags & DXI_ROUNDED && is_float(ctx, kind, number, &(dxi_map){.arena = &ctx->scratch}))
        return number;
    const dx_expr *scaled = pull_out_power_of_two(ctx, kind, number);
    return scaled ? scaled
                  : dxi_drop_exact_rounding(&(dxi_bounder){.ctx = ctx}, dxi_node1(ctx, kind, number));
}

/* floor(x + n) is floor(x) + n for a whole n. Returns the terms of the numerator that can leave so. */
static const dx_expr *whole_summand(dx_ctx *ctx, dxi_fraction real)
{
    dxi_poly summand = {0}, terms = dxi_poly_of(ctx, real.numerator);
    for (size_t i = 0; i < terms.count && real.denominator->kind == DX_INTEGER; i++) {
        dxi_term term = terms.items[i];
        bool is_whole = dxi_int_sign(dxi_int_mod(ctx, term.coefficient, real.denominator->integer)) == 0;
        for (size_t j = 0; j < term.degree; j++)
            is_whole = is_whole && !(term.atoms[j]->flags & DXI_RATIONAL);
        term.coefficient = dxi_int_floordiv(ctx, term.coefficient, real.denominator->integer);
        if (is_whole)
            dxi_poly_push(ctx, &summand, term);
    }
    return dxi_poly_expr(ctx, &summand);
}

/* `kind` is DX_FLOOR or DX_CEIL. */
static const dx_expr *whole_part(dx_ctx *ctx, dx_kind kind, const dx_expr *number)
{
    if (!(number->flags & DXI_RATIONAL))
        return number;
    dxi_fraction parts = dxi_fraction_parts(ctx, number);
    if (!dxi_is_real(number))
        return kind == DX_FLOOR
                   ? dxi_floordiv(ctx, parts.numerator, parts.denominator)
                   : dxi_neg(ctx, dxi_floordiv(ctx, dxi_neg(ctx, parts.numerator), parts.denominator));
    const dx_expr *summand = whole_summand(ctx, parts);
    if (!dxi_is_integer(summand, 0))
        return dxi_add(ctx, summand,
                       whole_part(ctx, kind, dxi_apply2(ctx, DX_ADD, number, dxi_neg(ctx, summand))));
    if (is_negated(ctx, number))
        return dxi_neg(ctx, whole_part(ctx, kind == DX_FLOOR ? DX_CEIL : DX_FLOOR,
                                       dxi_apply1(ctx, DX_NEGATIVE, number)));
    const dx_expr *atom = dxi_node1(ctx, kind, number);
    dx_range range = dxi_range(ctx, atom);
    return range.min == range.max ? dxi_constant(ctx, range.min)
                                  : dxi_drop_exact_rounding(&(dxi_bounder){.ctx = ctx}, atom);
}

/* Returns x if the whole number is seen to be x*x, else NULL. */
static const dx_expr *exact_root(dx_ctx *ctx, const dx_expr *whole)
{
    dxi_factors all = dxi_factor(ctx, whole);
    if (dxi_int_sign(all.coefficient) < 0 || all.factors.count % 2 != 0)
        return NULL;
    const dx_expr *root = dxi_integer(ctx, dxi_int_sqrt(ctx, all.coefficient));
    for (size_t i = 0; i < all.factors.count; i += 2)
        root = dxi_mul(ctx, root, all.factors.items[i]);
    return dxi_mul(ctx, root, root) == whole ? root : NULL;
}

static const dx_expr *integer_root(dx_ctx *ctx, const dx_expr *whole)
{
    if (dxi_range(ctx, whole).max < 0)
        dxi_raise(ctx, DX_ERR_DOMAIN, "square root of a negative number");
    if (whole->kind == DX_INTEGER)
        return dxi_integer(ctx, dxi_int_sqrt(ctx, whole->integer));
    const dx_expr *root = exact_root(ctx, whole);
    if (root)
        return dxi_apply2(ctx, DX_MAX, root, dxi_neg(ctx, root));
    const dx_expr *atom = dxi_node1(ctx, DX_ISQRT, whole);
    dx_range range = dxi_range(ctx, atom);
    return range.min == range.max ? dxi_constant(ctx, range.min) : atom;
}

const dx_expr *dxi_apply_rounding(dx_ctx *ctx, dx_kind kind, const dx_expr *number)
{
    if (kind == DX_ISQRT)
        return integer_root(ctx, whole_part(ctx, DX_FLOOR, number));
    if (!(number->flags & DXI_SYMBOLIC))
        return dxi_constant_of_value(ctx, dxi_round(ctx, kind, dxi_value_of_constant(ctx, number)));
    return dxi_is_float_kind(kind) ? to_float(ctx, kind, number) : whole_part(ctx, kind, number);
}

static int64_t largest_exact_integer(dx_kind kind)
{
    return INT64_C(1) << dxi_precision_of(kind);
}

/* A whole number of few enough digits is a float, and stays one when scaled by a power of two. */
static dxi_exactness exactness_of_float(dx_ctx *ctx, const dx_expr *atom)
{
    const dx_expr *number = atom->operands[0];
    dxi_fraction parts = dxi_fraction_parts(ctx, number);
    if (dxi_is_real(number) || !is_constant_power_of_two(ctx, parts.denominator))
        return (dxi_exactness){0};
    return (dxi_exactness){without_powers_of_two(ctx, parts.numerator), number,
                           largest_exact_integer(atom->kind)};
}

/* If p fits the significand, then p/q is whole or lies at least 1/q from any whole number, which is more than
 * rounding moves it. So its floor and ceiling stay, and those of (p/q + a)/b for whole a and b too. */
static dxi_exactness exactness_of_whole_part(dx_ctx *ctx, const dx_expr *atom)
{
    dxi_affine form = dxi_affine_form(ctx, atom->operands[0]);
    if (!form.atom || !dxi_is_float_kind(form.atom->kind) || dxi_is_real(form.atom->operands[0]) ||
        !is_power_of_two(ctx, form.times))
        return (dxi_exactness){0};
    const dx_expr *quotient = dxi_apply2(ctx, DX_MUL, form.atom->operands[0], dxi_integer(ctx, form.times));
    const dx_expr *unrounded = dxi_apply2(ctx, DX_MUL, dxi_apply2(ctx, DX_ADD, quotient, form.rest),
                                          dxi_apply1(ctx, DX_RECIPROCAL, form.denominator));
    return (dxi_exactness){dxi_fraction_parts(ctx, quotient).numerator,
                           whole_part(ctx, atom->kind, unrounded), largest_exact_integer(form.atom->kind)};
}

dxi_exactness dxi_exactness_of_atom(dx_ctx *ctx, const dx_expr *atom)
{
    if (dxi_is_float_kind(atom->kind))
        return exactness_of_float(ctx, atom);
    return atom->kind == DX_FLOOR || atom->kind == DX_CEIL ? exactness_of_whole_part(ctx, atom)
                                                           : (dxi_exactness){0};
}

const dx_expr *dxi_drop_exact_rounding(dxi_bounder *bounder, const dx_expr *atom)
{
    dxi_exactness rule = dxi_exactness_of_atom(bounder->ctx, atom);
    return rule.whole && is_within(bounder, rule.whole, rule.limit) ? rule.exact : atom;
}
