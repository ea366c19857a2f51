/* Interval arithmetic (Moore, Interval Analysis, 1966). Its dependency problem, which makes n - n // 2
 * unbounded below, is eased by writing out a floor or an extremum so that like terms cancel first. */
#include "simplify/interval.h"

#include "simplify/rounding.h"

/* Relaxing an extremum forks, so both its width and the depth are small. */
enum { RELAXATION_DEPTH = 3, WIDEST_RELAXED_EXTREMUM = 4, MOST_RELAXED_TERMS = 32 };

/* Holds any product of two finite bounds, an infinity beyond those, and the sum of two infinities. */
typedef __int128 wide;
#define INFINITE (((wide)1 << 126) - 1)

static wide widen(int64_t bound)
{
    return bound == INT64_MAX ? INFINITE : bound == INT64_MIN ? -INFINITE : bound;
}

static bool is_infinite(wide bound)
{
    return bound == INFINITE || bound == -INFINITE;
}

static wide least(wide a, wide b)
{
    return a < b ? a : b;
}

static wide most(wide a, wide b)
{
    return a > b ? a : b;
}

static dx_range narrow(wide min, wide max)
{
    return (dx_range){(int64_t)most(least(min, INT64_MAX - 1), INT64_MIN),
                      (int64_t)least(most(max, INT64_MIN + 1), INT64_MAX)};
}

static dx_range range_of_int(dxi_int value)
{
    return narrow(value.small, value.small);
}

static dx_range hull(dx_range a, dx_range b)
{
    return (dx_range){(int64_t)least(a.min, b.min), (int64_t)most(a.max, b.max)};
}

dx_range dxi_range_add(dx_range a, dx_range b)
{
    return narrow(widen(a.min) + widen(b.min), widen(a.max) + widen(b.max));
}

static wide bound_mul(wide a, wide b)
{
    if (a == 0 || b == 0)
        return 0;
    if (is_infinite(a) || is_infinite(b))
        return (a < 0) == (b < 0) ? INFINITE : -INFINITE;
    return a * b;
}

/* `b` is positive. */
static wide bound_floordiv(wide a, wide b)
{
    if (is_infinite(a))
        return a;
    return is_infinite(b) ? -(a < 0) : dxi_floordiv64((int64_t)a, (int64_t)b);
}

/* For an operation that is monotone in each operand, the extremes are at the corners. */
static dx_range over_corners(wide (*operation)(wide, wide), dx_range a, dx_range b)
{
    wide low_low = operation(widen(a.min), widen(b.min)), low_high = operation(widen(a.min), widen(b.max));
    wide high_low = operation(widen(a.max), widen(b.min)), high_high = operation(widen(a.max), widen(b.max));
    return narrow(least(least(low_low, low_high), least(high_low, high_high)),
                  most(most(low_low, low_high), most(high_low, high_high)));
}

dx_range dxi_range_mul(dx_range a, dx_range b)
{
    if (a.min >= 0 && b.min >= 0 && a.min <= a.max && b.min <= b.max)
        return narrow(bound_mul(widen(a.min), widen(b.min)), bound_mul(widen(a.max), widen(b.max)));
    return over_corners(bound_mul, a, b);
}

static dx_range negated(dx_range a)
{
    return narrow(-widen(a.max), -widen(a.min));
}

static dx_range over_positive_divisors(dx_range a, dx_range b)
{
    return over_corners(bound_floordiv, a, (dx_range){b.min > 1 ? b.min : 1, b.max});
}

dx_range dxi_range_floordiv(dx_range a, dx_range b)
{
    if (b.min >= 0)
        return b.max > 0 ? over_positive_divisors(a, b) : DXI_UNBOUNDED;
    dx_range over_negative = over_positive_divisors(negated(a), negated(b));
    return b.max > 0 ? hull(over_negative, over_positive_divisors(a, b)) : over_negative;
}

dx_range dxi_range_meet(dx_range a, dx_range b)
{
    return (dx_range){(int64_t)most(a.min, b.min), (int64_t)least(a.max, b.max)};
}

/* Two true bounds miss each other only for a formula that is defined nowhere. Either then serves,
 * and the arithmetic above never sees an empty range. */
static dx_range tighten(dx_range a, dx_range b)
{
    dx_range both = dxi_range_meet(a, b);
    return both.min <= both.max ? both : a;
}

static dx_range range_extremum(bool is_max, dx_range a, dx_range b)
{
    wide (*pick)(wide, wide) = is_max ? most : least;
    return (dx_range){(int64_t)pick(a.min, b.min), (int64_t)pick(a.max, b.max)};
}

static dx_range bound_term(dxi_bounder *bounder, dxi_term term)
{
    dx_range product = range_of_int(term.coefficient);
    dxi_step(bounder->ctx, term.degree);
    for (size_t i = 0; i < term.degree; i++) {
        dx_range factor = dxi_bound(bounder, term.atoms[i]);
        if (i + 1 < term.degree && term.atoms[i + 1] == term.atoms[i]) {
            factor = tighten(dxi_range_mul(factor, factor), (dx_range){0, INT64_MAX});
            i++;
        }
        product = product.min == 1 && product.max == 1 ? factor : dxi_range_mul(product, factor);
    }
    return product;
}

static dx_range bound_poly(dxi_bounder *bounder, dxi_poly poly, int depth);

/* rest + k*B*(A // B) is rest + k*A - k*r with 0 <= r < B, in which A can cancel against the rest.
 * B is one term; the whole is scaled by its coefficient, so that k is whole. */
static dx_range relax_floor(dxi_bounder *bounder, dxi_poly poly, size_t index, const dx_expr *floor,
                            int depth)
{
    dx_ctx *ctx = bounder->ctx;
    dxi_term divisor = dxi_poly_of(ctx, floor->operands[1]).items[0], multiplier;
    dx_range divisors = dxi_bound(bounder, floor->operands[1]);
    dxi_term divisor_and_floor = dxi_term_mul(ctx, divisor, dxi_atom_term(&floor));
    if (divisors.min < 0 || divisors.max < 1 ||
        !dxi_term_without(ctx, poly.items[index], divisor_and_floor, &multiplier))
        return DXI_UNBOUNDED;
    dxi_poly scaled = dxi_poly_without(ctx, poly, index);
    for (size_t i = 0; i < scaled.count; i++)
        scaled.items[i].coefficient = dxi_int_mul(ctx, scaled.items[i].coefficient, divisor.coefficient);
    dxi_poly_add(ctx, &scaled, floor->operands[0], multiplier);
    dxi_poly_collect(ctx, &scaled);
    dx_range minus_remainder = narrow(1 - widen(divisors.max), 0);
    dx_range sum = dxi_range_add(bound_poly(bounder, scaled, depth - 1),
                                 dxi_range_mul(bound_term(bounder, multiplier), minus_remainder));
    dx_range scale = range_of_int(divisor.coefficient);
    return (dx_range){negated(dxi_range_floordiv(negated(sum), scale)).min,
                      dxi_range_floordiv(sum, scale).max};
}

/* rest + c*max(a, b) is the greater of rest + c*a and rest + c*b, or the lesser if c < 0. */
static dx_range relax_extremum(dxi_bounder *bounder, dxi_poly poly, size_t index, int depth)
{
    dx_ctx *ctx = bounder->ctx;
    dxi_term term = poly.items[index];
    const dx_expr *extremum = term.atoms[0];
    bool is_max = (extremum->kind == DX_MAX) == (dxi_int_sign(term.coefficient) > 0);
    dx_range result = DXI_UNBOUNDED;
    for (size_t i = 0; i < extremum->count; i++) {
        dxi_poly branch = dxi_poly_without(ctx, poly, index);
        dxi_poly_add(ctx, &branch, extremum->operands[i], dxi_constant_term(term.coefficient));
        dxi_poly_collect(ctx, &branch);
        dx_range range = bound_poly(bounder, branch, depth - 1);
        result = i == 0 ? range : range_extremum(is_max, result, range);
    }
    return result;
}

static bool can_relax(dxi_term term, const dx_expr *atom)
{
    if (atom->kind == DX_FLOORDIV)
        return atom->operands[1]->kind != DX_ADD;
    return (atom->kind == DX_MAX || atom->kind == DX_MIN) && term.degree == 1 &&
           atom->count <= WIDEST_RELAXED_EXTREMUM;
}

/* Relaxing pays only if something can cancel. */
static bool shares_a_symbol(dx_ctx *ctx, dxi_poly poly, size_t index, const dx_expr *atom)
{
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; i != index && j < poly.items[i].degree; j++)
            if (dxi_share_a_symbol(ctx, atom, poly.items[i].atoms[j]))
                return true;
    return false;
}

/* Relaxes the largest atom that allows it, since the smaller ones may be parts of that one. */
static dx_range relax(dxi_bounder *bounder, dxi_poly poly, int depth)
{
    const dx_expr *largest = NULL;
    size_t index = 0;
    for (size_t i = 0; i < poly.count; i++) {
        for (size_t j = 0; j < poly.items[i].degree; j++) {
            const dx_expr *atom = poly.items[i].atoms[j];
            if (can_relax(poly.items[i], atom) && (!largest || atom->size > largest->size) &&
                shares_a_symbol(bounder->ctx, poly, i, atom)) {
                largest = atom;
                index = i;
            }
        }
    }
    if (!largest)
        return DXI_UNBOUNDED;
    return largest->kind == DX_FLOORDIV ? relax_floor(bounder, poly, index, largest, depth)
                                        : relax_extremum(bounder, poly, index, depth);
}

static dx_range bound_poly(dxi_bounder *bounder, dxi_poly poly, int depth)
{
    dx_range sum = {0, 0};
    for (size_t i = 0; i < poly.count; i++)
        sum = dxi_range_add(sum, bound_term(bounder, poly.items[i]));
    if (depth == 0 || poly.count < 2 || poly.count > MOST_RELAXED_TERMS)
        return sum;
    return tighten(sum, relax(bounder, poly, depth));
}

/* The result is one of the operands, and equals any that is not 1. */
static dx_range bound_broadcast(dxi_bounder *bounder, const dx_expr *broadcast)
{
    dx_range any = dxi_bound(bounder, broadcast->operands[0]), all = DXI_UNBOUNDED;
    for (size_t i = 0; i < broadcast->count; i++) {
        dx_range operand = dxi_bound(bounder, broadcast->operands[i]);
        any = hull(any, operand);
        if (operand.min > 1 || operand.max < 1)
            all = tighten(all, operand);
    }
    return tighten(any, all);
}

static dx_range bound_extremum(dxi_bounder *bounder, const dx_expr *extremum)
{
    dx_range result = dxi_bound(bounder, extremum->operands[0]);
    for (size_t i = 1; i < extremum->count; i++)
        result = range_extremum(extremum->kind == DX_MAX, result, dxi_bound(bounder, extremum->operands[i]));
    return result;
}

static dx_range bound_remainder(dx_range dividend, dx_range divisor)
{
    dx_range range = narrow(least(widen(divisor.min) + 1, 0), most(widen(divisor.max) - 1, 0));
    return dividend.min >= 0 && divisor.min >= 0 ? tighten(range, (dx_range){0, dividend.max}) : range;
}

static dx_range bound_structure(dxi_bounder *bounder, const dx_expr *whole)
{
    const dx_expr *const *operands = whole->operands;
    if (dxi_is_rounding(whole->kind))
        return dxi_bound_rounding(bounder, whole);
    switch (whole->kind) {
    case DX_SYMBOL:
        return (dx_range){whole->flags & DXI_ANY_SIGN ? INT64_MIN : 0, INT64_MAX};
    case DX_FLOORDIV:
        return dxi_range_floordiv(dxi_bound(bounder, operands[0]), dxi_bound(bounder, operands[1]));
    case DX_MOD:
        return bound_remainder(dxi_bound(bounder, operands[0]), dxi_bound(bounder, operands[1]));
    case DX_MAX:
    case DX_MIN:
        return bound_extremum(bounder, whole);
    case DX_BROADCAST:
        return bound_broadcast(bounder, whole);
    case DX_SELECT:
        return hull(dxi_bound(bounder, operands[1]), dxi_bound(bounder, operands[2]));
    default:
        return bound_poly(bounder, dxi_poly_of(bounder->ctx, whole), RELAXATION_DEPTH);
    }
}

dx_range dxi_bound(dxi_bounder *bounder, const dx_expr *whole)
{
    if (whole->kind == DX_INTEGER)
        return range_of_int(whole->integer);
    const dx_range *remembered = bounder->known ? dxi_map_get(&bounder->memo, whole) : whole->memo.range;
    if (remembered)
        return *remembered;
    dxi_step(bounder->ctx, 1 + whole->count);
    dx_range range = bound_structure(bounder, whole);
    if (bounder->known) {
        range = tighten(range, bounder->known(bounder->state, whole));
        dxi_map_put(&bounder->memo, whole, dxi_copy(bounder->memo.arena, &range, 1, sizeof range));
    } else {
        dxi_memo_of(whole)->range = dxi_copy(&bounder->ctx->arena, &range, 1, sizeof range);
    }
    return range;
}

dx_range dxi_range(dx_ctx *ctx, const dx_expr *whole)
{
    return dxi_bound(&(dxi_bounder){.ctx = ctx}, whole);
}

dx_range dxi_range_of_difference(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    dxi_poly difference = dxi_poly_of(ctx, a);
    dxi_poly_add(ctx, &difference, b, dxi_constant_term(dxi_small(-1)));
    dxi_poly_collect(ctx, &difference);
    return bound_poly(&(dxi_bounder){.ctx = ctx}, difference, RELAXATION_DEPTH);
}
