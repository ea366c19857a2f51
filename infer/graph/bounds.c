#include "infer/graph/bounds.h"

#include "simplify/queries.h"

static const dx_expr *bound_of_sum(dxi_bounder *b, const dx_expr *sum, bool upper)
{
    const dx_expr *total = dx_integer(b->ctx, 0);
    for (size_t i = 0; i < sum->count && total; i++) {
        const dx_expr *term = b->bound_of(b, sum->operands[i], upper);
        total = term ? dx_add(b->ctx, total, term) : NULL;
    }
    return total;
}

/* A product rises with each factor if none is negative, which a constant one may make up for. */
static const dx_expr *bound_of_product(dxi_bounder *b, const dx_expr *product, bool upper)
{
    dx_ctx *ctx = b->ctx;
    for (size_t i = 0; i < product->count; i++)
        upper ^= product->operands[i]->kind == DX_INTEGER && product->operands[i]->integer.small < 0;
    const dx_expr *total = dx_integer(ctx, 1);
    for (size_t i = 0; i < product->count && total; i++) {
        const dx_expr *factor = product->operands[i];
        if (factor->kind != DX_INTEGER) {
            factor = dxi_facts_nonnegative(b->facts, factor) ? b->bound_of(b, factor, upper) : NULL;
            if (factor && !upper)
                factor = dx_max(ctx, factor, dx_integer(ctx, 0));
        }
        total = factor ? dx_mul(ctx, total, factor) : NULL;
    }
    return total;
}

/* The operands from `first` on hold the value. With `any_will_do`, each of them bounds it. */
static const dx_expr *bound_among(dxi_bounder *b, const dx_expr *choice, size_t first, bool upper,
                                  bool any_will_do)
{
    const dx_expr *result = NULL;
    for (size_t i = first; i < choice->count; i++) {
        const dx_expr *next = b->bound_of(b, choice->operands[i], upper);
        if (!next && !any_will_do)
            return NULL;
        if (next)
            result = result ? (upper == any_will_do ? dx_min : dx_max)(b->ctx, result, next) : next;
    }
    return result;
}

const dx_expr *dxi_bound_by_operands(dxi_bounder *b, const dx_expr *number, bool upper)
{
    dx_ctx *ctx = b->ctx;
    const dx_expr *inner = NULL;
    switch (number->kind) {
    case DX_NEGATIVE:
        inner = b->bound_of(b, number->operands[0], !upper);
        return inner ? dx_neg(ctx, inner) : NULL;
    case DX_ADD:
        return bound_of_sum(b, number, upper);
    case DX_MUL:
        return bound_of_product(b, number, upper);
    case DX_FLOORDIV:
        if (number->operands[1]->kind == DX_INTEGER && number->operands[1]->integer.small > 0)
            inner = b->bound_of(b, number->operands[0], upper);
        return inner ? dx_floordiv(ctx, inner, number->operands[1]) : NULL;
    case DX_MAX:
    case DX_MIN:
        return bound_among(b, number, 0, upper, upper == (number->kind == DX_MIN));
    case DX_BROADCAST:
    case DX_SELECT:
        return bound_among(b, number, number->kind == DX_SELECT, upper, false);
    default:
        return NULL;
    }
}
