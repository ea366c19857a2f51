/* The normal form of a // b. Each step removes a floor, a term or a common factor, or turns a
 * negative leading coefficient positive, so the recursion ends. */
#include "simplify/factor.h"
#include "simplify/interval.h"
#include "simplify/operation_cache.h"

enum { MOST_TERMS_TO_JOIN = 64, MOST_JOINS = 8 };

/* A defined quotient has no divisor of 0, so ">= 0" is enough. */
static bool is_positive_divisor(dx_ctx *ctx, const dx_expr *divisor)
{
    return dxi_range(ctx, divisor).min >= 0;
}

const dx_expr *dxi_mirrored_dividend(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dxi_sub(ctx, dxi_offset(ctx, b, dxi_small(-1)), a);
}

const dx_expr *dxi_dividend_of_term(dx_ctx *ctx, dxi_term term)
{
    if (!dxi_term_is(term, DX_FLOORDIV))
        return NULL;
    const dx_expr *x = term.atoms[0]->operands[0], *d = term.atoms[0]->operands[1];
    if (dxi_int_is(term.coefficient, -1) && is_positive_divisor(ctx, d))
        return dxi_mirrored_dividend(ctx, x, d);
    return dxi_int_is(term.coefficient, 1) ? x : NULL;
}

/* For b > 0, (x // y + rest) // b is (x + y*rest) // (y*b). Returns NULL if no term is such a floor. */
static const dx_expr *merge_nested(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    dxi_poly poly = dxi_poly_of(ctx, a);
    for (size_t i = 0; i < poly.count; i++) {
        const dx_expr *x = dxi_dividend_of_term(ctx, poly.items[i]);
        if (!x)
            continue;
        const dx_expr *y = poly.items[i].atoms[0]->operands[1];
        dxi_poly rest = dxi_poly_without(ctx, poly, i);
        const dx_expr *dividend = dxi_add(ctx, x, dxi_mul(ctx, y, dxi_poly_expr(ctx, &rest)));
        return dxi_floordiv(ctx, dividend, dxi_mul(ctx, y, b));
    }
    return NULL;
}

/* (a + q*b) // b is q + a // b. */
static const dx_expr *split_off_multiples(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    dxi_division division = dxi_take_multiples(ctx, a, b);
    return division.rest == a ? NULL : dxi_add(ctx, division.quotient, dxi_floordiv(ctx, division.rest, b));
}

/* For g > 0, (g*x + c) // (g*y) is (x + c // g) // y. Common symbolic factors cancel as they are. */
static const dx_expr *cancel_common_factors(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (b->kind != DX_INTEGER)
        return dxi_is_integer(dxi_cancel(ctx, &a, &b), 1) ? NULL : dxi_floordiv(ctx, a, b);
    dxi_poly poly = dxi_poly_of(ctx, a);
    dxi_int common = dxi_int_gcd(ctx, dxi_poly_content(ctx, poly), b->integer);
    if (dxi_int_is(common, 1))
        return NULL;
    return dxi_floordiv(ctx, dxi_poly_divided(ctx, poly, common),
                        dxi_integer(ctx, dxi_int_floordiv(ctx, b->integer, common)));
}

/* For b > 0, a // b is -((-a - 1) // b) - 1. */
static const dx_expr *turn_positive(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *minus_one = dxi_constant(ctx, -1);
    return dxi_sub(ctx, minus_one, dxi_floordiv(ctx, dxi_sub(ctx, minus_one, a), b));
}

static const dx_expr *reduce(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    dx_range range = dxi_range_floordiv(dxi_range(ctx, a), dxi_range(ctx, b));
    if (range.min == range.max)
        return dxi_constant(ctx, range.min);
    bool positive = is_positive_divisor(ctx, b);
    const dx_expr *result = dxi_divide_exactly(ctx, a, b);
    if (!result)
        result = cancel_common_factors(ctx, a, b);
    if (!result)
        result = split_off_multiples(ctx, a, b);
    if (!result && positive)
        result = merge_nested(ctx, a, b);
    if (!result && positive && dxi_leading_sign(a) < 0)
        result = turn_positive(ctx, a, b);
    return result ? result : dxi_node2(ctx, DX_FLOORDIV, a, b);
}

static const dx_expr *divide(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    if (kind == DX_MOD)
        return dxi_sub(ctx, a, dxi_mul(ctx, b, dxi_floordiv(ctx, a, b)));
    return dxi_leading_sign(b) < 0 ? reduce(ctx, dxi_neg(ctx, a), dxi_neg(ctx, b)) : reduce(ctx, a, b);
}

const dx_expr *dxi_floordiv(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (dxi_is_integer(b, 0))
        dxi_raise(ctx, DX_ERR_DOMAIN, "division by zero");
    if (a->kind == DX_INTEGER && b->kind == DX_INTEGER)
        return dxi_integer(ctx, dxi_int_floordiv(ctx, a->integer, b->integer));
    return dxi_cached_apply(ctx, divide, DX_FLOORDIV, a, b);
}

const dx_expr *dxi_mod(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dxi_cached_apply(ctx, divide, DX_MOD, a, b);
}

/* Returns (x + 1) // 2 for the atom x // 2 and the reverse, with their sum in `*both`; else NULL. */
static const dx_expr *other_half(dx_ctx *ctx, dxi_term term, const dx_expr **both)
{
    if (!dxi_term_is(term, DX_FLOORDIV) || !dxi_is_integer(term.atoms[0]->operands[1], 2))
        return NULL;
    const dx_expr *dividend = term.atoms[0]->operands[0];
    bool rounds_up = dxi_int_is(dxi_poly_constant(dxi_poly_of(ctx, dividend)), 1);
    const dx_expr *other = dxi_offset(ctx, dividend, dxi_small(rounds_up ? -1 : 1));
    *both = rounds_up ? other : dividend;
    return dxi_node2(ctx, DX_FLOORDIV, other, term.atoms[0]->operands[1]);
}

/* A sum never keeps both halves, so adding multiples of the identity gives it no new forms. It trades
 * one half for the other if that leaves fewer terms. */
static const dx_expr *join_one_half(dx_ctx *ctx, const dx_expr *sum)
{
    dxi_poly poly = dxi_poly_of(ctx, sum);
    const dx_expr *best = sum;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < poly.count; i++) {
        const dx_expr *both, *other = other_half(ctx, poly.items[i], &both);
        if (!other)
            continue;
        dxi_poly joined = dxi_poly_without(ctx, poly, i);
        dxi_poly_add(ctx, &joined, dxi_sub(ctx, both, other), dxi_constant_term(poly.items[i].coefficient));
        const dx_expr *candidate = dxi_poly_expr(ctx, &joined);
        bool has_both = dxi_poly_find(poly, (dxi_term){.atoms = &other, .degree = 1}) != NULL;
        if (joined.count < fewest && (has_both || joined.count < poly.count)) {
            best = candidate;
            fewest = joined.count;
        }
    }
    return best;
}

const dx_expr *dxi_join_halves(dx_ctx *ctx, const dx_expr *whole)
{
    for (int round = 0; round < MOST_JOINS && whole->kind == DX_ADD && whole->count <= MOST_TERMS_TO_JOIN;
         round++) {
        const dx_expr *joined = join_one_half(ctx, whole);
        if (joined == whole)
            break;
        whole = joined;
    }
    return whole;
}
