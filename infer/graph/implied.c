#include "infer/graph/implied.h"

#include "infer/graph/premises.h"

enum { MOST_VISITS = 256, LARGEST_BOUND = 64 };

typedef struct relaxer {
    dx_graph *graph;
    dx_ctx *ctx;
    size_t visits;
} relaxer;

/* Returns a formula in the input sizes that is at least `number`, or at most, or NULL if none is found. */
static const dx_expr *bound_of(relaxer *r, const dx_expr *number, bool upper);

static const dx_expr *constant_bound(const relaxer *r, const dx_expr *number, bool upper)
{
    const dx_range range = dx_facts_bounds(r->graph->facts, number);
    const int64_t end = upper ? range.max : range.min;
    return end == INT64_MAX || end == INT64_MIN ? NULL : dx_integer(r->ctx, end);
}

static const dx_expr *bound_of_symbol(relaxer *r, const dx_expr *symbol, bool upper)
{
    const dxi_origin *origin = dxi_origin_of(r->graph, symbol);
    const dx_expr *given = !origin ? NULL : upper ? origin->max : origin->min;
    return given && given->flags & DXI_SYMBOLIC ? bound_of(r, given, upper) : NULL;
}

static const dx_expr *bound_of_sum(relaxer *r, const dx_expr *sum, bool upper)
{
    const dx_expr *total = dx_integer(r->ctx, 0);
    for (size_t i = 0; i < sum->count && total; i++) {
        const dx_expr *term = bound_of(r, sum->operands[i], upper);
        total = term ? dx_add(r->ctx, total, term) : NULL;
    }
    return total;
}

/* A product rises with each factor if none is negative, which a constant one may make up for. */
static const dx_expr *bound_of_product(relaxer *r, const dx_expr *product, bool upper)
{
    dx_ctx *ctx = r->ctx;
    for (size_t i = 0; i < product->count; i++)
        upper ^= product->operands[i]->kind == DX_INTEGER && product->operands[i]->integer.small < 0;
    const dx_expr *total = dx_integer(ctx, 1);
    for (size_t i = 0; i < product->count && total; i++) {
        const dx_expr *factor = product->operands[i];
        if (factor->kind != DX_INTEGER) {
            factor = dx_facts_bounds(r->graph->facts, factor).min >= 0 ? bound_of(r, factor, upper) : NULL;
            if (factor && !upper)
                factor = dx_max(ctx, factor, dx_integer(ctx, 0));
        }
        total = factor ? dx_mul(ctx, total, factor) : NULL;
    }
    return total;
}

/* The operands from `first` on hold the value. With `any_will_do`, each of them bounds it. */
static const dx_expr *bound_among(relaxer *r, const dx_expr *choice, size_t first, bool upper,
                                  bool any_will_do)
{
    const dx_expr *result = NULL;
    for (size_t i = first; i < choice->count; i++) {
        const dx_expr *next = bound_of(r, choice->operands[i], upper);
        if (!next && !any_will_do)
            return NULL;
        if (next)
            result = result ? (upper == any_will_do ? dx_min : dx_max)(r->ctx, result, next) : next;
    }
    return result;
}

static const dx_expr *symbolic_bound(relaxer *r, const dx_expr *number, bool upper)
{
    dx_ctx *ctx = r->ctx;
    const dx_expr *inner = NULL;
    switch (number->kind) {
    case DX_SYMBOL:
        return bound_of_symbol(r, number, upper);
    case DX_NEGATIVE:
        inner = bound_of(r, number->operands[0], !upper);
        return inner ? dx_neg(ctx, inner) : NULL;
    case DX_ADD:
        return bound_of_sum(r, number, upper);
    case DX_MUL:
        return bound_of_product(r, number, upper);
    case DX_FLOORDIV:
        if (number->operands[1]->kind == DX_INTEGER && number->operands[1]->integer.small > 0)
            inner = bound_of(r, number->operands[0], upper);
        return inner ? dx_floordiv(ctx, inner, number->operands[1]) : NULL;
    case DX_MAX:
    case DX_MIN:
        return bound_among(r, number, 0, upper, upper == (number->kind == DX_MIN));
    case DX_BROADCAST:
    case DX_SELECT:
        return bound_among(r, number, number->kind == DX_SELECT, upper, false);
    default:
        return NULL;
    }
}

static const dx_expr *bound_of(relaxer *r, const dx_expr *number, bool upper)
{
    if (!dxi_ok(r->ctx) || dxi_concerns_users(r->graph, number))
        return dxi_ok(r->ctx) && !(number->flags & DXI_PARTIAL) ? number : NULL;
    const dx_expr *bound = ++r->visits <= MOST_VISITS ? symbolic_bound(r, number, upper) : NULL;
    return bound && bound->size <= LARGEST_BOUND ? bound : constant_bound(r, number, upper);
}

/* Returns a condition that follows from `a >= b`, or from `a > b`. */
static const dx_expr *may_exceed(relaxer *r, const dx_expr *a, const dx_expr *b, bool strictly)
{
    dx_ctx *ctx = r->ctx;
    const dx_expr *most = bound_of(r, dx_sub(ctx, a, b), true);
    return most ? (strictly ? dx_gt : dx_ge)(ctx, most, dx_integer(ctx, 0)) : dx_boolean(ctx, true);
}

static const dx_expr *relax(relaxer *r, const dx_expr *condition)
{
    dx_ctx *ctx = r->ctx;
    if (dxi_concerns_users(r->graph, condition))
        return condition->flags & DXI_PARTIAL ? dx_boolean(ctx, true) : condition;
    const dx_expr *const *sides = condition->operands;
    const dx_kind kind = condition->kind;
    if (kind == DX_AND || kind == DX_OR) {
        const dx_expr *joined = relax(r, sides[0]);
        for (size_t i = 1; i < condition->count; i++)
            joined = (kind == DX_AND ? dx_and : dx_or)(ctx, joined, relax(r, sides[i]));
        return joined;
    }
    const bool is_less = kind == DX_LT || kind == DX_LE,
               is_strict = kind != DX_EQ && kind != DX_LE && kind != DX_GE;
    const dx_expr *one_way = may_exceed(r, sides[is_less], sides[!is_less], is_strict);
    if (kind != DX_EQ && kind != DX_NE)
        return one_way;
    return (kind == DX_EQ ? dx_and : dx_or)(ctx, one_way, may_exceed(r, sides[1], sides[0], is_strict));
}

const dx_expr *dxi_implied_of_inputs(dx_graph *graph, const dx_expr *condition)
{
    dx_ctx *ctx = graph->ctx;
    if (condition->size > ctx->limits[DX_LIMIT_FORMULA_SIZE])
        return dx_boolean(ctx, true);
    const dx_expr *relaxed = relax(&(relaxer){graph, ctx}, condition);
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? dx_boolean(ctx, true) : relaxed;
}
