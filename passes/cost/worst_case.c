#include "passes/cost/worst_case.h"

#include "dimexpr/symbols.h"
#include "infer/graph/premises.h"
#include "simplify/queries.h"

/* Bounds of bounds can form a chain as long as the graph. */
enum { DEEPEST_CHAIN = 512 };

static const dx_expr *bound_of(dxi_bounder *bounder, const dx_expr *number, bool upper);

dxi_worst_case dxi_new_worst_case(const dxi_domain *domain, bool keeps_iterations, dxi_arena *arena)
{
    const dx_graph *graph = domain->graph;
    const dxi_map empty = {.arena = arena};
    dxi_worst_case worst = {
        {graph->ctx, graph->facts, bound_of}, domain, keeps_iterations, empty, {empty, empty}};
    for (size_t i = 0; i < graph->subgraphs.count; i++)
        if (graph->subgraphs.items[i]->iteration)
            dxi_map_put(&worst.loops, graph->subgraphs.items[i]->iteration, graph->subgraphs.items[i]);
    return worst;
}

bool dxi_varies_by_iteration(const dxi_worst_case *worst, const dx_expr *formula)
{
    return worst->loops.count > 0 && dxi_has_any_symbol(worst->bounder.ctx, formula, &worst->loops);
}

static bool depends_on_data(const dxi_worst_case *worst, const dx_expr *formula)
{
    const dx_exprs symbols =
        dx_expr_has_fresh_symbol(formula) ? dx_expr_symbols(worst->bounder.ctx, formula) : (dx_exprs){0};
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_concerns_users(worst->domain->graph, symbols.items[i]) &&
            !dxi_bound_value(worst->domain, symbols.items[i]))
            return true;
    return false;
}

bool dxi_is_known_ahead(const dxi_worst_case *worst, const dx_expr *formula)
{
    return !depends_on_data(worst, formula) &&
           (worst->keeps_iterations || !dxi_varies_by_iteration(worst, formula));
}

/* Symbols. */

/* One that only a dtype sets, as in a Loop with the largest count, tells nothing. */
static bool is_useful(const dx_expr *bound)
{
    return bound && (bound->kind != DX_INTEGER ||
                     (bound->integer.small > INT32_MIN && bound->integer.small < INT32_MAX));
}

static const dx_expr *tighter(dxi_worst_case *worst, const dx_expr *a, const dx_expr *b, bool upper)
{
    if (!is_useful(b) || !dxi_is_known_ahead(worst, b))
        return a || !is_useful(b) ? a : b;
    if (!a || !dxi_is_known_ahead(worst, a))
        return b;
    return (upper ? dx_min : dx_max)(worst->bounder.ctx, a, b);
}

static const dx_expr *constant_bound(dx_facts *facts, const dx_expr *number, bool upper)
{
    const dx_range range = dx_facts_bounds(facts, number);
    return dx_integer(dx_facts_ctx(facts), upper ? range.max : range.min);
}

/* Returns `e` if the condition is `symbol <= e` in some spelling, and otherwise NULL. */
static const dx_expr *assumed_maximum(const dxi_worst_case *worst, const dx_expr *condition,
                                      const dx_expr *symbol)
{
    dx_ctx *ctx = worst->bounder.ctx;
    const dx_kind kind = condition->kind;
    if (!dxi_is_comparison(kind) || kind == DX_NE || !dxi_has_symbol(ctx, condition, symbol))
        return NULL;
    const dx_expr *const *sides = condition->operands;
    const bool is_reversed =
        kind == DX_EQ ? dxi_has_symbol(ctx, sides[1], symbol) : kind == DX_GT || kind == DX_GE;
    const dx_expr *room = dx_sub(ctx, sides[!is_reversed], sides[is_reversed]);
    if (!room || room->flags & (DXI_RATIONAL | DXI_PARTIAL))
        return NULL;
    const dx_expr *most =
        dx_sub(ctx, dx_add(ctx, symbol, room), dx_integer(ctx, kind == DX_LT || kind == DX_GT));
    return most && dxi_is_known_ahead(worst, most) ? most : NULL;
}

static const dx_expr *bound_of_symbol(dxi_worst_case *worst, const dx_expr *symbol, bool upper)
{
    dx_ctx *ctx = worst->bounder.ctx;
    const dxi_domain *domain = worst->domain;
    const dx_subgraph *loop = dxi_map_get(&worst->loops, symbol);
    if (loop && (!upper || !loop->trips))
        return upper ? NULL : dx_integer(ctx, 0);
    if (loop)
        return dx_sub(ctx, bound_of(&worst->bounder, loop->trips, true), dx_integer(ctx, 1));
    const dxi_origin *origin = dxi_origin_of(domain->graph, symbol);
    const dx_expr *given = !origin ? NULL : upper ? origin->max : origin->min;
    const dx_expr *bound =
        tighter(worst, NULL, given ? bound_of(&worst->bounder, given, upper) : NULL, upper);
    for (size_t i = 0; upper && i < domain->conditions.count; i++)
        bound = tighter(worst, bound, assumed_maximum(worst, domain->conditions.items[i], symbol), upper);
    bound = tighter(worst, bound, constant_bound(domain->facts, symbol, upper), upper);
    bound = tighter(worst, bound, constant_bound(domain->graph->facts, symbol, upper), upper);
    return bound ? dx_facts_simplify(domain->facts, bound) : NULL;
}

/* Formulas. */

/* Interval arithmetic is loose for such as the length of a chunk, which is largest in the first iteration. */
static const dx_expr *at_extreme_iteration(dxi_worst_case *worst, const dx_expr *number,
                                           const dx_subgraph *loop)
{
    dx_ctx *ctx = worst->bounder.ctx;
    dx_facts *facts = worst->domain->facts;
    const dx_expr *ends[] = {dx_integer(ctx, 0), dx_sub(ctx, loop->trips, dx_integer(ctx, 1))}, *found = NULL;
    if (dx_facts_push(facts) != DX_OK)
        return NULL;
    dx_facts_assume(facts, dx_lt(ctx, loop->iteration, loop->trips));
    for (size_t i = 0; i < DX_COUNT(ends) && !found; i++) {
        const dx_expr *extreme = dx_substitute(ctx, number, &loop->iteration, &ends[i], 1);
        found = extreme && dxi_facts_imply(facts, dx_le(ctx, number, extreme)) ? extreme : NULL;
    }
    dx_facts_pop(facts);
    return found;
}

static const dx_expr *without_an_iteration(dxi_worst_case *worst, const dx_expr *number)
{
    const dx_exprs symbols = dx_expr_symbols(worst->bounder.ctx, number);
    for (size_t i = 0; i < symbols.count && !(number->flags & DXI_PARTIAL); i++) {
        const dx_subgraph *loop = dxi_map_get(&worst->loops, symbols.items[i]);
        if (loop && loop->trips)
            return at_extreme_iteration(worst, number, loop);
    }
    return NULL;
}

/* If one factor alone may be negative, the product is at most that with the factor's positive part. */
static const dx_expr *upper_bound_of_product(dxi_bounder *b, const dx_expr *product)
{
    const dx_expr *total = dx_integer(b->ctx, 1);
    size_t signed_factors = 0;
    for (size_t i = 0; i < product->count; i++) {
        const dx_expr *most = bound_of(b, product->operands[i], true);
        signed_factors += dx_facts_bounds(b->facts, product->operands[i]).min < 0;
        total = dx_mul(b->ctx, total, dx_max(b->ctx, most, dx_integer(b->ctx, 0)));
    }
    return signed_factors <= 1 ? total : NULL;
}

static const dx_expr *bound_of_operator(dxi_worst_case *worst, const dx_expr *number, bool upper)
{
    dxi_bounder *b = &worst->bounder;
    const dx_expr *const *parts = number->operands;
    if (number->kind == DX_SELECT && dxi_is_known_ahead(worst, parts[0]))
        return dx_select(b->ctx, parts[0], bound_of(b, parts[1], upper), bound_of(b, parts[2], upper));
    if (number->kind == DX_FLOORDIV && dxi_is_known_ahead(worst, parts[1]) &&
        dx_facts_bounds(b->facts, parts[1]).min >= 0)
        return dx_floordiv(b->ctx, bound_of(b, parts[0], upper), parts[1]);
    if (dxi_is_rounding(number->kind) && (upper || number->kind != DX_ISQRT))
        return dx_simplify(
            b->ctx, dx_make(b->ctx, number->kind, (const dx_expr *[]){bound_of(b, parts[0], upper)}, 1));
    const dx_expr *bound = dxi_bound_by_operands(b, number, upper);
    return !bound && upper && number->kind == DX_MUL ? upper_bound_of_product(b, number) : bound;
}

static const dx_expr *find_bound(dxi_worst_case *worst, const dx_expr *number, bool upper)
{
    if (number->kind == DX_SYMBOL)
        return bound_of_symbol(worst, number, upper);
    const dx_expr *extreme = upper && !worst->keeps_iterations ? without_an_iteration(worst, number) : NULL;
    if (extreme)
        return bound_of(&worst->bounder, extreme, upper);
    const dx_expr *bound = bound_of_operator(worst, number, upper);
    if (bound && bound->size > worst->bounder.ctx->limits[DX_LIMIT_FORMULA_SIZE] + number->size)
        bound = NULL;
    if (bound && dxi_is_known_ahead(worst, bound))
        return bound;
    return dxi_ok(worst->bounder.ctx)
               ? tighter(worst, bound, constant_bound(worst->bounder.facts, number, upper), upper)
               : NULL;
}

/* Any number is a bound of itself, so this returns NULL only on failure. */
static const dx_expr *bound_of(dxi_bounder *bounder, const dx_expr *number, bool upper)
{
    dxi_worst_case *worst = (dxi_worst_case *)bounder;
    if (!dxi_ok(bounder->ctx) || dxi_is_known_ahead(worst, number) || worst->depth == DEEPEST_CHAIN)
        return dxi_ok(bounder->ctx) ? number : NULL;
    const dx_expr *bound = dxi_map_get(&worst->bounds[upper], number);
    if (bound)
        return bound;
    worst->depth++;
    bound = find_bound(worst, number, upper);
    worst->depth--;
    dxi_forgive(bounder->ctx, DX_ERR_DOMAIN);
    bound = bound ? bound : number;
    return dxi_ok(bounder->ctx) && dxi_map_put(&worst->bounds[upper], number, bound) ? bound : NULL;
}

const dx_expr *dxi_at_most(dxi_worst_case *worst, const dx_expr *number)
{
    dx_ctx *ctx = worst->bounder.ctx;
    const dx_expr *most = number ? bound_of(&worst->bounder, number, true) : NULL, *zero = dx_integer(ctx, 0);
    /* A symbol that stays may differ between iterations, and then stands for the largest of its values. */
    worst->has_rounded_up |= most && worst->loops.count > 0 && depends_on_data(worst, most);
    if (!most || most == number)
        return most;
    worst->has_rounded_up = true;
    if (most->flags & DXI_RATIONAL)
        most = dx_floordiv(ctx, most, dx_integer(ctx, 1));
    /* At sizes for which no data lets the node run, a bound may be anything. */
    return dxi_facts_imply(worst->domain->facts, dx_ge(ctx, most, zero)) ? most : dx_max(ctx, most, zero);
}
