/* Innermost rewriting, from the leaves up (Baader and Nipkow, Term Rewriting and All That, 1998). Sound
 * because each step is an identity wherever the facts hold and the node is defined, so stopping early is
 * sound too. */
#include "simplify/questions/reduce.h"

#include "simplify/factor.h"
#include "simplify/facts/congruence.h"
#include "simplify/facts/equations.h"

/* Rewrites of one node, each of which may enable the next. */
enum { MOST_ROUNDS = 8 };

const dx_expr *dxi_visit_reduced(void *facts, const dx_expr *normal)
{
    return dxi_reduce(facts, normal);
}

const dx_expr *dxi_visit_shortened(void *facts, const dx_expr *operand)
{
    const dx_expr *reduced = dxi_reduce(facts, operand);
    return dx_expr_is_condition(reduced) ? dxi_shorten(facts, reduced) : reduced;
}

static const dx_expr *reduce_operands(dx_facts *facts, const dx_expr *expr)
{
    bool is_lazy = expr->kind == DX_SELECT || expr->kind == DX_AND || expr->kind == DX_OR;
    size_t unchanged = 0;
    while (!is_lazy && unchanged < expr->count &&
           dxi_reduce(facts, expr->operands[unchanged]) == expr->operands[unchanged])
        unchanged++;
    if (unchanged == expr->count)
        return expr;
    return dxi_rebuild(facts->ctx, expr, expr->kind == DX_SELECT ? dxi_visit_shortened : dxi_visit_reduced,
                       facts);
}

/* Returns the whole without the factors that are known to be positive, so with the same sign. */
static const dx_expr *without_positive_factors(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    dxi_factors all = dxi_factor(ctx, whole);
    size_t kept = 0;
    for (size_t i = 0; i < all.factors.count; i++)
        if (dxi_interval(facts, all.factors.items[i]).min < 1)
            all.factors.items[kept++] = all.factors.items[i];
    if (kept == all.factors.count)
        return whole;
    return dxi_scale(ctx, dxi_product(ctx, all.factors.items, kept), all.coefficient);
}

static const dx_expr *cancel_positive_factors(dx_facts *facts, const dx_expr *comparison)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *side = comparison->operands[0], *zero = comparison->operands[1];
    dxi_poly poly = dxi_poly_of(ctx, side);
    bool is_strict = comparison->kind == DX_GE && dxi_int_is(dxi_poly_constant(poly), -1);
    if (poly.items[0].degree < 2 || (!is_strict && dxi_int_sign(dxi_poly_constant(poly)) != 0))
        return comparison;
    side = is_strict ? dxi_offset(ctx, side, dxi_small(1)) : side;
    const dx_expr *rest = without_positive_factors(facts, side);
    return rest == side ? comparison : dxi_compare(ctx, is_strict ? DX_GT : comparison->kind, rest, zero);
}

static const dx_expr *rewrite_comparison(dx_facts *facts, const dx_expr *comparison)
{
    dx_range range = dxi_interval(facts, comparison->operands[0]);
    if (range.max < 0 || (range.min > 0 && comparison->kind != DX_GE))
        return dxi_boolean(facts->ctx, comparison->kind == DX_NE);
    if (range.min >= 0 && (comparison->kind == DX_GE || range.max == 0))
        return dxi_boolean(facts->ctx, comparison->kind != DX_NE);
    const dx_expr *better = cancel_positive_factors(facts, comparison);
    if (better == comparison)
        better = dxi_restate_unit_quotients(facts, comparison);
    return better == comparison ? dxi_apply_congruences_to_comparison(facts, comparison) : better;
}

static const dx_expr *reduce_fraction(dx_facts *facts, dxi_fraction fraction)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *numerator = dxi_reduce(facts, fraction.numerator);
    const dx_expr *denominator = dxi_reduce(facts, fraction.denominator);
    const dx_expr *inexact =
        dxi_compare(ctx, DX_NE, dxi_mod(ctx, numerator, denominator), dxi_constant(ctx, 0));
    if (dxi_never(facts, dxi_reduce(facts, inexact)))
        return dxi_floordiv(ctx, numerator, denominator);
    return dxi_apply(ctx, DX_MUL,
                     (const dx_expr *[]){numerator, dxi_apply(ctx, DX_RECIPROCAL, &denominator, 1)}, 2);
}

/* Takes a node with reduced operands. */
static const dx_expr *rewrite(dx_facts *facts, const dx_expr *expr)
{
    if (dx_expr_is_condition(expr))
        return dxi_is_comparison(expr->kind) ? rewrite_comparison(facts, expr) : expr;
    bool is_atom = expr->kind != DX_ADD && expr->kind != DX_MUL;
    const dx_expr *better = is_atom ? dxi_resolve(facts, expr) : dxi_apply_congruences(facts, expr);
    if (better == expr)
        better = dxi_apply_equation(facts, expr);
    if (better == expr)
        better = dxi_align_quotients(facts, expr);
    return better == expr ? dxi_linearize_sum(facts, expr) : better;
}

static const dx_expr *reduce_anew(dx_facts *facts, const dx_expr *expr)
{
    for (int round = 0; round < MOST_ROUNDS && expr->flags & DXI_SYMBOLIC; round++) {
        if (expr->kind == DX_SYMBOL) {
            const dx_expr *replacement = dxi_known_of(facts, expr)->replacement;
            return replacement ? dxi_reduce(facts, replacement) : expr;
        }
        bool is_fraction = expr->flags & DXI_RATIONAL;
        const dx_expr *next = dxi_is_real(expr) ? dxi_reduce_real(facts, expr)
                              : is_fraction     ? reduce_fraction(facts, dxi_fraction_parts(facts->ctx, expr))
                                                : reduce_operands(facts, expr);
        if (next == expr && !is_fraction)
            next = rewrite(facts, expr);
        if (next == expr) {
            dxi_results_of(facts, expr)->reduced = expr;
            break;
        }
        const dxi_results *earlier = dxi_cached(facts, next);
        if (earlier && earlier->reduced)
            return earlier->reduced;
        expr = next;
    }
    return expr;
}

const dx_expr *dxi_reduce(dx_facts *facts, const dx_expr *normal)
{
    if (!(normal->flags & DXI_SYMBOLIC))
        return normal;
    dxi_results *results = dxi_results_of(facts, normal);
    /* Rewrites can lead back to a formula that is still being reduced. It then stands for itself. */
    if (results->reduced || results->opened_in == facts->call)
        return results->reduced ? results->reduced : normal;
    /* Replacements nest as formulas do. Past that depth the rest is left as it is. */
    if (facts->depth > 2 * facts->ctx->limits[DX_LIMIT_NESTING])
        return normal;
    size_t depth = facts->depth++;
    dxi_step(facts->ctx, 1);
    results->opened_in = facts->call;
    results->reduced = reduce_anew(facts, normal);
    facts->depth = depth;
    return results->reduced;
}
