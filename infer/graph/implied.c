#include "infer/graph/implied.h"

#include "infer/graph/bounds.h"
#include "infer/graph/premises.h"

enum { MOST_VISITS = 256, LARGEST_BOUND = 64 };

typedef struct relaxer {
    dxi_bounder bounder;
    dx_graph *graph;
    size_t visits;
} relaxer;

/* Returns a formula in the input sizes that is at least `number`, or at most, or NULL if none is found. */
static const dx_expr *bound_of(dxi_bounder *bounder, const dx_expr *number, bool upper);

static const dx_expr *constant_bound(const relaxer *r, const dx_expr *number, bool upper)
{
    const dx_range range = dx_facts_bounds(r->graph->facts, number);
    const int64_t end = upper ? range.max : range.min;
    return end == INT64_MAX || end == INT64_MIN ? NULL : dx_integer(r->graph->ctx, end);
}

static const dx_expr *bound_of_symbol(relaxer *r, const dx_expr *symbol, bool upper)
{
    const dxi_origin *origin = dxi_origin_of(r->graph, symbol);
    const dx_expr *given = !origin ? NULL : upper ? origin->max : origin->min;
    return given && given->flags & DXI_SYMBOLIC ? bound_of(&r->bounder, given, upper) : NULL;
}

static const dx_expr *bound_of(dxi_bounder *bounder, const dx_expr *number, bool upper)
{
    relaxer *r = (relaxer *)bounder;
    if (!dxi_ok(r->graph->ctx) || dxi_concerns_users(r->graph, number))
        return dxi_ok(r->graph->ctx) && !(number->flags & DXI_PARTIAL) ? number : NULL;
    const dx_expr *bound = NULL;
    if (++r->visits <= MOST_VISITS)
        bound = number->kind == DX_SYMBOL ? bound_of_symbol(r, number, upper)
                                          : dxi_bound_by_operands(bounder, number, upper);
    return bound && bound->size <= LARGEST_BOUND ? bound : constant_bound(r, number, upper);
}

/* Returns a condition that follows from `a >= b`, or from `a > b`. */
static const dx_expr *may_exceed(relaxer *r, const dx_expr *a, const dx_expr *b, bool strictly)
{
    dx_ctx *ctx = r->graph->ctx;
    const dx_expr *most = bound_of(&r->bounder, dx_sub(ctx, a, b), true);
    return most ? (strictly ? dx_gt : dx_ge)(ctx, most, dx_integer(ctx, 0)) : dx_boolean(ctx, true);
}

static const dx_expr *relax(relaxer *r, const dx_expr *condition)
{
    dx_ctx *ctx = r->graph->ctx;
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
    const dx_expr *relaxed = relax(&(relaxer){{ctx, graph->facts, bound_of}, graph}, condition);
    return dxi_forgive(ctx, DX_ERR_DOMAIN) ? dx_boolean(ctx, true) : relaxed;
}
