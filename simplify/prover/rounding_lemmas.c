/* The standard model of floating-point arithmetic: rounding multiplies by 1 + e with |e| <= 2**-precision.
 * It also keeps order. */
#include "simplify/prover/rounding_lemmas.h"

#include "simplify/rounding.h"

/* The solver has 64 bits, and gives up when they overflow. So coefficients are rounded outwards to multiples
 * of 1/SCALE, and a lemma is left out if it would hold a constant factor above LARGEST_FACTOR. */
enum { SCALE = 1 << 20, LARGEST_FACTOR = 1 << 12, LARGEST_ATOM = 64 };

typedef struct deriver {
    dx_ctx *ctx;
    dx_facts *facts;
    dxi_lemmas lemmas;
} deriver;

static void add_lemma(deriver *d, const dx_expr *unless, const dx_expr *times, const dx_expr *rest)
{
    if (unless->kind != DX_TRUE)
        DXI_PUSH(&d->ctx->scratch, d->lemmas, (dxi_lemma){unless, times, rest});
}

/* Adds `atom >= number` for sign 1, and `atom <= number` for -1. The denominator is positive. */
static void add_bound(deriver *d, const dx_expr *unless, int sign, const dx_expr *number)
{
    dxi_fraction parts = dxi_fraction_parts(d->ctx, number);
    const dx_expr *times = dxi_scale(d->ctx, parts.denominator, dxi_small(sign));
    add_lemma(d, unless, times, dxi_scale(d->ctx, parts.numerator, dxi_small(-sign)));
}

/* Returns 1 if the number is never negative, -1 if it is never positive, and else 0. */
static int sign_of(deriver *d, const dx_expr *number)
{
    dxi_real_range range = dxi_bound_number(dxi_bounder_of(d->facts), number);
    return range.min >= 0 ? 1 : range.max <= 0 ? -1 : 0;
}

static bool has_small_factors(const dx_expr *formula)
{
    if (formula->kind == DX_INTEGER)
        return formula->integer.small >= -LARGEST_FACTOR && formula->integer.small <= LARGEST_FACTOR;
    for (size_t i = 0; i < formula->count && !dxi_is_rounding(formula->kind); i++)
        if ((formula->kind != DX_ADD || formula->operands[i]->kind != DX_INTEGER) &&
            !has_small_factors(formula->operands[i]))
            return false;
    return true;
}

static void add_exactness(deriver *d, const dx_expr *atom)
{
    dx_ctx *ctx = d->ctx;
    dxi_exactness rule = dxi_exactness_of_atom(ctx, atom);
    if (!rule.whole || (rule.whole->kind != DX_INTEGER && !has_small_factors(rule.whole)) ||
        !has_small_factors(rule.exact))
        return;
    const dx_expr *above = dxi_compare(ctx, DX_GT, rule.whole, dxi_constant(ctx, rule.limit));
    const dx_expr *outside =
        dxi_apply2(ctx, DX_OR, above, dxi_compare(ctx, DX_LT, rule.whole, dxi_constant(ctx, -rule.limit)));
    add_bound(d, outside, 1, rule.exact);
    add_bound(d, outside, -1, rule.exact);
}

/* Returns x*(1 + direction*2**-24), which serves for float64 too. */
static const dx_expr *with_error(dx_ctx *ctx, const dx_expr *x, int direction)
{
    const int64_t one = INT64_C(1) << dxi_precision_of(DX_TO_FLOAT32);
    return dxi_apply2(ctx, DX_MUL, x,
                      dxi_constant_of_value(ctx, (dxi_rational){dxi_small(one + direction), dxi_small(one)}));
}

static void add_relative_error(deriver *d, const dx_expr *atom)
{
    dx_ctx *ctx = d->ctx;
    const dx_expr *x = atom->operands[0];
    for (int sign = 1; sign >= -1; sign -= 2) {
        const dx_expr *other_sign = dxi_compare(ctx, sign > 0 ? DX_LT : DX_GE, x, dxi_constant(ctx, 0));
        add_bound(d, other_sign, sign, with_error(ctx, x, -1));
        add_bound(d, other_sign, -sign, with_error(ctx, x, 1));
    }
}

static const dx_expr *enclose(deriver *d, const dx_expr *number, int direction);

static const dx_expr *enclose_term(deriver *d, const dx_expr *term, int direction)
{
    dx_ctx *ctx = d->ctx;
    dx_exprs factors = dxi_parts(&term, DX_MUL);
    const dx_expr *real = NULL, *cofactor = dxi_constant(ctx, 1);
    for (size_t i = 0; i < factors.count; i++) {
        if (!real && dxi_is_float_kind(factors.items[i]->kind) && factors.items[i]->flags & DXI_RATIONAL)
            real = factors.items[i];
        else
            cofactor = dxi_mul(ctx, cofactor, factors.items[i]);
    }
    if (!real || cofactor->flags & DXI_RATIONAL)
        return real || term->flags & DXI_RATIONAL ? NULL : term;
    const int side = direction * sign_of(d, cofactor), sign = sign_of(d, real);
    const dx_expr *operand = side != 0 && sign != 0 ? enclose(d, real->operands[0], side) : NULL;
    return operand ? dxi_apply2(ctx, DX_MUL, cofactor, with_error(ctx, operand, side * sign)) : NULL;
}

/* Returns a fraction that is at least the number for direction 1, and at most it for -1; or NULL. */
static const dx_expr *enclose(deriver *d, const dx_expr *number, int direction)
{
    dx_ctx *ctx = d->ctx;
    if (!dxi_is_real(number))
        return number;
    dxi_fraction parts = dxi_fraction_parts(ctx, number);
    if (parts.denominator->flags & DXI_RATIONAL || sign_of(d, parts.denominator) <= 0)
        return NULL;
    dx_exprs terms = dxi_parts(&parts.numerator, DX_ADD);
    const dx_expr *sum = dxi_constant(ctx, 0);
    for (size_t i = 0; i < terms.count; i++) {
        const dx_expr *term = enclose_term(d, terms.items[i], direction);
        if (!term)
            return NULL;
        sum = dxi_apply2(ctx, DX_ADD, sum, term);
    }
    return dxi_apply2(ctx, DX_MUL, sum, dxi_apply1(ctx, DX_RECIPROCAL, parts.denominator));
}

/* Adds `side*(atom - fraction) >= 0`, or `> -1` if the atom `rounds_away` from that side. */
static void add_coarse_bound(deriver *d, int side, const dx_expr *fraction, bool rounds_away)
{
    dx_ctx *ctx = d->ctx;
    dxi_fraction parts = dxi_fraction_parts(ctx, fraction);
    dxi_int content;
    const dx_expr *divisor = dxi_primitive_part(ctx, parts.denominator, &content);
    if (sign_of(d, divisor) <= 0)
        return;
    dxi_poly rest = dxi_poly_of(ctx, parts.numerator);
    for (size_t i = 0; i < rest.count; i++) {
        dxi_term *term = &rest.items[i];
        for (size_t j = 0; j < term->degree; j++)
            if (sign_of(d, term->atoms[j]) <= 0)
                return;
        dxi_int scaled = dxi_int_mul(ctx, term->coefficient, dxi_small((int64_t)side * SCALE));
        term->coefficient = dxi_int_neg(ctx, dxi_int_floordiv(ctx, scaled, content));
    }
    const dx_expr *unit = dxi_scale(ctx, divisor, dxi_small(SCALE));
    if (rounds_away)
        dxi_poly_add(ctx, &rest, dxi_offset(ctx, unit, dxi_small(-1)), DXI_ONE);
    const dx_expr *times = dxi_scale(ctx, unit, dxi_small(side)), *sum = dxi_poly_expr(ctx, &rest);
    add_lemma(d, dxi_boolean(ctx, false), times, sum);
}

static void add_enclosure(deriver *d, const dx_expr *atom)
{
    for (int side = 1; side >= -1; side -= 2) {
        const dx_expr *fraction = enclose(d, atom->operands[0], -side);
        if (fraction)
            add_coarse_bound(d, side, fraction, (atom->kind == DX_FLOOR) == (side > 0));
    }
}

/* Returns a condition that holds wherever a < b, for two numbers that are rounded alike; else True. */
static const dx_expr *may_be_less(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (a->kind == b->kind && dxi_is_rounding(a->kind))
        return may_be_less(ctx, a->operands[0], b->operands[0]);
    if (!dxi_is_real(a) && !dxi_is_real(b)) {
        const dx_expr *less = dxi_apply2(ctx, DX_LT, a, b);
        return less->count == 0 || has_small_factors(less) ? less : dxi_boolean(ctx, true);
    }
    dxi_affine x = dxi_affine_form(ctx, a), y = dxi_affine_form(ctx, b);
    if (!x.atom || !y.atom || x.atom->kind != y.atom->kind || !dxi_is_float_kind(x.atom->kind) ||
        dxi_int_compare(x.times, y.times) != 0 || x.rest != y.rest || x.denominator != y.denominator ||
        x.denominator->kind != DX_INTEGER)
        return dxi_boolean(ctx, true);
    return dxi_int_sign(x.times) > 0 ? may_be_less(ctx, x.atom, y.atom) : may_be_less(ctx, y.atom, x.atom);
}

/* The whole part of float(x) - float(y) does not have the opposite sign of x - y. */
static void add_sign_of_difference(deriver *d, const dx_expr *atom)
{
    dx_ctx *ctx = d->ctx;
    dxi_fraction parts = dxi_fraction_parts(ctx, atom->operands[0]);
    dxi_poly poly = dxi_poly_of(ctx, parts.numerator);
    if (poly.count != 2 || poly.items[0].degree != 1 || poly.items[1].degree != 1 ||
        parts.denominator->kind != DX_INTEGER ||
        dxi_int_sign(dxi_int_add(ctx, poly.items[0].coefficient, poly.items[1].coefficient)) != 0)
        return;
    /* The leading coefficient is positive, as the normal form moves a sign outside. */
    const dx_expr *added = poly.items[0].atoms[0], *taken = poly.items[1].atoms[0],
                  *zero = dxi_constant(ctx, 0);
    if (added->kind != taken->kind || !dxi_is_float_kind(added->kind))
        return;
    add_bound(d, may_be_less(ctx, added, taken), 1, zero);
    add_bound(d, may_be_less(ctx, taken, added), -1, zero);
}

/* Returns the power of two by which the operands of two floats differ, and so the floats too; else 1. */
static const dx_expr *binary_ratio(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *ratio = dxi_quotient(ctx, a->operands[0], b->operands[0]);
    if (ratio->flags & DXI_SYMBOLIC)
        return dxi_constant(ctx, 1);
    dxi_rational value = dxi_value_of_constant(ctx, ratio);
    dxi_int both = dxi_int_mul(ctx, value.numerator, value.denominator);
    return dxi_int_bits(both) == dxi_int_trailing_zeros(both) + 1 ? ratio : dxi_constant(ctx, 1);
}

static void add_order(deriver *d, const dx_expr *atom, const dx_expr *other)
{
    dx_ctx *ctx = d->ctx;
    const dx_expr *ratio =
        dxi_is_float_kind(atom->kind) ? binary_ratio(ctx, atom, other) : dxi_constant(ctx, 1);
    const bool is_multiple = !dxi_is_integer(ratio, 1);
    const dx_expr *bound = dxi_apply2(ctx, DX_MUL, ratio, other), *never = dxi_boolean(ctx, false);
    add_bound(d, is_multiple ? never : may_be_less(ctx, atom, other), 1, bound);
    add_bound(d, is_multiple ? never : may_be_less(ctx, other, atom), -1, bound);
}

dxi_lemmas dxi_rounding_lemmas(dx_facts *facts, const dx_expr *atom, dx_exprs others)
{
    deriver d = {facts->ctx, facts};
    if (atom->size > LARGEST_ATOM)
        return d.lemmas;
    add_exactness(&d, atom);
    if (dxi_is_float_kind(atom->kind)) {
        add_relative_error(&d, atom);
    } else {
        add_enclosure(&d, atom);
        add_sign_of_difference(&d, atom);
    }
    for (size_t i = 0; i < others.count; i++)
        if (others.items[i]->kind == atom->kind && !(others.items[i]->flags & DXI_PARTIAL))
            add_order(&d, atom, others.items[i]);
    return d.lemmas;
}
