/* Operations on numbers that hold a float which need not be whole. Such a float is an atom to polynomial
 * arithmetic. Whatever orders or divides numbers goes through floor and ceil, which are whole again. */
#include "simplify/rounding.h"

enum { MOST_OPERANDS_TO_PAIR = 8 };

bool dxi_any_real(const dx_expr *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (dxi_is_real(operands[i]))
            return true;
    return false;
}

dxi_rational dxi_value_of_constant(dx_ctx *ctx, const dx_expr *constant)
{
    dxi_fraction parts = dxi_fraction_parts(ctx, constant);
    return (dxi_rational){parts.numerator->integer, parts.denominator->integer};
}

const dx_expr *dxi_constant_of_value(dx_ctx *ctx, dxi_rational value)
{
    const dx_expr *numerator = dxi_integer(ctx, value.numerator);
    return dxi_quotient(ctx, numerator, dxi_integer(ctx, value.denominator));
}

dxi_affine dxi_affine_form(dx_ctx *ctx, const dx_expr *real)
{
    dxi_fraction parts = dxi_fraction_parts(ctx, real);
    dxi_poly poly = dxi_poly_of(ctx, parts.numerator);
    for (size_t i = 0; i < poly.count && !(parts.denominator->flags & DXI_RATIONAL); i++) {
        dxi_term term = poly.items[i];
        if (term.degree != 1 || !(term.atoms[0]->flags & DXI_RATIONAL))
            continue;
        dxi_poly others = dxi_poly_without(ctx, poly, i);
        const dx_expr *rest = dxi_poly_expr(ctx, &others);
        if (rest->flags & DXI_RATIONAL)
            break;
        return (dxi_affine){term.atoms[0], term.coefficient, rest, parts.denominator};
    }
    return (dxi_affine){0};
}

static const dx_expr *difference(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dxi_apply2(ctx, DX_ADD, a, dxi_apply1(ctx, DX_NEGATIVE, b));
}

/* x >= 0 is floor(x) >= 0, and x <= 0 is ceil(x) <= 0. */
static const dx_expr *compare_with_zero(dx_ctx *ctx, dx_kind kind, const dx_expr *x)
{
    if (kind == DX_EQ || kind == DX_NE) {
        const dx_expr *sides[2] = {compare_with_zero(ctx, kind == DX_EQ ? DX_GE : DX_LT, x)};
        sides[1] = compare_with_zero(ctx, kind == DX_EQ ? DX_LE : DX_GT, x);
        return dxi_junction(ctx, kind == DX_EQ ? DX_AND : DX_OR, sides, 2);
    }
    const dx_expr *whole = dxi_apply_rounding(ctx, kind == DX_GE || kind == DX_LT ? DX_FLOOR : DX_CEIL, x);
    return dxi_compare(ctx, kind, whole, dxi_constant(ctx, 0));
}

static bool is_dominated(dx_ctx *ctx, dx_kind kind, dxi_expr_list list, size_t index)
{
    for (size_t i = 0; i < list.count && list.count <= MOST_OPERANDS_TO_PAIR; i++) {
        if (i == index || !list.items[i])
            continue;
        dxi_real_range lead =
            dxi_bound_number(&(dxi_bounder){.ctx = ctx}, difference(ctx, list.items[i], list.items[index]));
        if (kind == DX_MAX ? lead.min >= 0 : lead.max <= 0)
            return true;
    }
    return false;
}

static const dx_expr *extremum(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    dxi_expr_list list = {0}, kept = {0};
    for (size_t i = 0; i < count; i++) {
        dx_exprs parts = dxi_parts(&operands[i], kind);
        for (size_t j = 0; j < parts.count; j++)
            dxi_push(ctx, &list, parts.items[j]);
    }
    if (!list.items)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "max and min need an operand");
    list.count = dxi_sort_distinct(list.items, list.count);
    for (size_t i = 0; i < list.count; i++) {
        if (is_dominated(ctx, kind, list, i))
            list.items[i] = NULL;
        else
            dxi_push(ctx, &kept, list.items[i]);
    }
    return (dxi_any_real(kept.items, kept.count) ? dxi_node : dxi_apply)(ctx, kind, kept.items, kept.count);
}

/* Wherever it is defined, a broadcast is its first operand that is not 1. */
static const dx_expr *broadcast(dx_ctx *ctx, const dx_expr *const *operands, size_t count)
{
    const dx_expr **sorted = dxi_copy(&ctx->scratch, operands, count, sizeof(const dx_expr *));
    dxi_sort(sorted, count);
    const dx_expr *result = sorted[0];
    for (size_t i = 1; i < count; i++) {
        const dx_expr *is_one = dxi_apply2(ctx, DX_EQ, sorted[i], dxi_constant(ctx, 1));
        result = dxi_apply(ctx, DX_SELECT, (const dx_expr *[]){is_one, result, sorted[i]}, 3);
    }
    return result;
}

static const dx_expr *floordiv(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dxi_apply_rounding(ctx, DX_FLOOR, dxi_apply2(ctx, DX_MUL, a, dxi_apply1(ctx, DX_RECIPROCAL, b)));
}

const dx_expr *dxi_apply_to_reals(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    switch (kind) {
    case DX_NEGATIVE:
    case DX_RECIPROCAL:
    case DX_ADD:
    case DX_MUL:
        return dxi_apply_to_fractions(ctx, kind, operands, count);
    case DX_MAX:
    case DX_MIN:
        return extremum(ctx, kind, operands, count);
    case DX_BROADCAST:
        return broadcast(ctx, operands, count);
    case DX_FLOORDIV:
        return floordiv(ctx, operands[0], operands[1]);
    case DX_MOD:
        return difference(ctx, operands[0],
                          dxi_apply2(ctx, DX_MUL, operands[1], floordiv(ctx, operands[0], operands[1])));
    case DX_SELECT:
        return dxi_select(ctx, operands[0], operands[1], operands[2]);
    default:
        return compare_with_zero(ctx, kind, difference(ctx, operands[0], operands[1]));
    }
}
