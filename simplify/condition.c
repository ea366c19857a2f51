/* The normal form of conditions. */
#include "dimexpr/operators.h"
#include "simplify/operation_cache.h"
#include "simplify/rounding.h"

enum { LARGEST_SELECT_TO_LIFT = 64 };

static const dx_expr *relation(dx_ctx *ctx, dx_kind kind, const dx_expr *whole);

/* Returns the index of the only term that is a multiple of an atom of that kind, else poly.count. */
static size_t only_term_of_kind(dxi_poly poly, dx_kind kind)
{
    size_t found = poly.count, count = 0;
    for (size_t i = 0; i < poly.count; i++) {
        if (dxi_term_is(poly.items[i], kind)) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : poly.count;
}

/* For d > 0: x // d + rest >= 0 is x + d*rest >= 0, and rest - x // d >= 0 is d*rest + d - 1 - x >= 0.
 * Returns NULL unless the sum has just one such floor. */
static const dx_expr *solve_floor(dx_ctx *ctx, dxi_poly poly)
{
    size_t index = only_term_of_kind(poly, DX_FLOORDIV);
    if (index == poly.count)
        return NULL;
    dxi_term term = poly.items[index];
    const dx_expr *x = term.atoms[0]->operands[0], *d = term.atoms[0]->operands[1];
    if (d->kind != DX_INTEGER || !dxi_int_is(dxi_int_abs(ctx, term.coefficient), 1))
        return NULL;
    dxi_poly rest = dxi_poly_without(ctx, poly, index);
    const dx_expr *scaled = dxi_scale(ctx, dxi_poly_expr(ctx, &rest), d->integer);
    if (dxi_int_sign(term.coefficient) > 0)
        return relation(ctx, DX_GE, dxi_add(ctx, scaled, x));
    return dxi_compare(ctx, DX_GT, dxi_add(ctx, scaled, d), x);
}

/* Restates `atom >= bound` on the atom's operand, or returns NULL. */
static const dx_expr *solve_at_least(dx_ctx *ctx, const dx_expr *atom, dxi_int bound)
{
    if (atom->kind == DX_FLOORDIV)
        return solve_floor(ctx, dxi_poly_of(ctx, dxi_offset(ctx, atom, dxi_int_neg(ctx, bound))));
    return dxi_is_rounding(atom->kind) ? dxi_solve_rounding(ctx, atom, bound) : NULL;
}

/* Solves a comparison of one atom that rounds with a constant. An equation becomes two bounds, if those are
 * free of rounding. Returns NULL otherwise. */
static const dx_expr *solve_rounding(dx_ctx *ctx, dx_kind kind, dxi_poly poly)
{
    dxi_int constant = dxi_poly_constant(poly);
    dxi_term term = poly.items[0];
    if (term.degree != 1 || poly.count != (dxi_int_sign(constant) != 0 ? 2 : 1))
        return NULL;
    const bool is_lower_bound = dxi_int_sign(term.coefficient) > 0;
    dxi_int value = is_lower_bound ? dxi_int_neg(ctx, constant) : constant;
    if (kind != DX_GE && dxi_has_exact_neighbours(term.atoms[0]->kind, value))
        return dxi_compare(ctx, kind, term.atoms[0]->operands[0], dxi_integer(ctx, value));
    if (kind == DX_GE && is_lower_bound)
        return solve_at_least(ctx, term.atoms[0], value);
    const dx_expr *above = solve_at_least(ctx, term.atoms[0], dxi_int_add(ctx, value, dxi_small(1)));
    if (!above || kind == DX_GE)
        return above ? dxi_not(ctx, above) : NULL;
    const dx_expr *reached = solve_at_least(ctx, term.atoms[0], value);
    if (!reached || (reached->flags | above->flags) & DXI_ROUNDED)
        return NULL;
    const dx_expr *equal = dxi_junction(ctx, DX_AND, (const dx_expr *[]){reached, dxi_not(ctx, above)}, 2);
    return kind == DX_EQ ? equal : dxi_not(ctx, equal);
}

static const dx_expr *relation_in_branch(dx_ctx *ctx, dx_kind kind, dxi_poly poly, size_t index,
                                         size_t branch)
{
    dxi_term term = poly.items[index];
    dxi_poly chosen = dxi_poly_without(ctx, poly, index);
    dxi_poly_add(ctx, &chosen, term.atoms[0]->operands[branch], dxi_constant_term(term.coefficient));
    return relation(ctx, kind, dxi_poly_expr(ctx, &chosen));
}

static bool is_decided(const dx_expr *condition)
{
    return condition->kind == DX_TRUE || condition->kind == DX_FALSE;
}

/* Where `guard` holds the answer is `decided`, and elsewhere it is `other`. */
static const dx_expr *decided_where(dx_ctx *ctx, const dx_expr *guard, const dx_expr *decided,
                                    const dx_expr *other)
{
    if (decided->kind == DX_TRUE)
        return dxi_junction(ctx, DX_OR, (const dx_expr *[]){guard, other}, 2);
    return dxi_junction(ctx, DX_AND, (const dx_expr *[]){dxi_not(ctx, guard), other}, 2);
}

/* Turns (1 if c else 0) != 0 back into c. Returns NULL unless a branch decides the relation. */
static const dx_expr *lift_select(dx_ctx *ctx, dx_kind kind, dxi_poly poly)
{
    size_t index = only_term_of_kind(poly, DX_SELECT);
    if (index == poly.count || poly.items[index].atoms[0]->size > LARGEST_SELECT_TO_LIFT)
        return NULL;
    const dx_expr *condition = poly.items[index].atoms[0]->operands[0];
    const dx_expr *if_so = relation_in_branch(ctx, kind, poly, index, 1);
    const dx_expr *if_not = relation_in_branch(ctx, kind, poly, index, 2);
    if (is_decided(if_so))
        return decided_where(ctx, condition, if_so, if_not);
    return is_decided(if_not) ? decided_where(ctx, dxi_not(ctx, condition), if_not, if_so) : NULL;
}

/* Decides by bounds. At the edge of its range a relation has two forms, and this picks one: n == 0 for
 * n <= 0, and n >= 1 for n != 0. Returns NULL if bounds add nothing. */
static const dx_expr *relation_by_bounds(dx_ctx *ctx, dx_kind kind, const dx_expr *whole)
{
    dx_range range = dxi_range(ctx, whole);
    if (kind == DX_GE && (range.min >= 0 || range.max < 0))
        return dxi_boolean(ctx, range.min >= 0);
    if (kind == DX_GE)
        return range.max == 0 ? relation(ctx, DX_EQ, whole) : NULL;
    if (range.min > 0 || range.max < 0 || range.min == range.max)
        return dxi_boolean(ctx, (range.min == 0) == (kind == DX_EQ));
    if (kind == DX_NE && (range.min == 0 || range.max == 0))
        return dxi_compare(ctx, range.min == 0 ? DX_GT : DX_LT, whole, dxi_constant(ctx, 0));
    return NULL;
}

/* `whole kind 0`, where the kind is DX_EQ, DX_NE or DX_GE. */
static const dx_expr *relation(dx_ctx *ctx, dx_kind kind, const dx_expr *whole)
{
    if (whole->kind == DX_INTEGER)
        return dxi_boolean(ctx, dxi_comparison_holds(kind, dxi_int_sign(whole->integer)));
    dxi_poly poly = dxi_poly_of(ctx, whole);
    dxi_int content = dxi_poly_content(ctx, poly);
    if (kind != DX_GE && dxi_int_sign(dxi_int_mod(ctx, dxi_poly_constant(poly), content)) != 0)
        return dxi_boolean(ctx, kind == DX_NE);
    if (kind != DX_GE && dxi_leading_sign(whole) < 0)
        content = dxi_int_neg(ctx, content);
    if (!dxi_int_is(content, 1))
        return relation(ctx, kind, dxi_poly_divided(ctx, poly, content));
    const dx_expr *result = kind == DX_GE ? solve_floor(ctx, poly) : NULL;
    if (!result && whole->flags & DXI_ROUNDED)
        result = solve_rounding(ctx, kind, poly);
    if (!result)
        result = lift_select(ctx, kind, poly);
    if (!result)
        result = relation_by_bounds(ctx, kind, whole);
    return result ? result : dxi_node2(ctx, kind, whole, dxi_constant(ctx, 0));
}

static const dx_expr *compare(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *difference = kind == DX_LT || kind == DX_LE ? dxi_sub(ctx, b, a) : dxi_sub(ctx, a, b);
    if (kind == DX_LT || kind == DX_GT)
        difference = dxi_offset(ctx, difference, dxi_small(-1));
    return relation(ctx, kind == DX_EQ || kind == DX_NE ? kind : DX_GE, dxi_join_halves(ctx, difference));
}

const dx_expr *dxi_compare(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    return dxi_cached_apply(ctx, compare, kind, a, b);
}

const dx_expr *dxi_not(dx_ctx *ctx, const dx_expr *condition)
{
    return dxi_normal(ctx, dxi_opposite(ctx, condition));
}

/* The operands of an `and` or an `or`. One that may be undefined can rely on those before it, as in
 * `m == 0 or n % m == 0`, so such operands keep their order, after all the others. */
typedef struct junction {
    dxi_expr_list total, partial;
    dxi_map seen;
} junction;

/* Returns false if the operand decides the whole junction. */
static bool join_operand(dx_ctx *ctx, dx_kind kind, junction *parts, const dx_expr *operand)
{
    if (is_decided(operand))
        return (operand->kind == DX_TRUE) == (kind == DX_AND);
    if (dxi_map_get(&parts->seen, operand))
        return true;
    if (parts->seen.count > 0 && dxi_is_comparison(operand->kind) &&
        dxi_map_get(&parts->seen, dxi_not(ctx, operand)))
        return false;
    dxi_map_put(&parts->seen, operand, operand);
    dxi_expr_list *list = operand->flags & DXI_PARTIAL ? &parts->partial : &parts->total;
    return DXI_PUSH(&ctx->scratch, *list, operand);
}

const dx_expr *dxi_junction(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    const dx_kind neutral = kind == DX_AND ? DX_TRUE : DX_FALSE;
    if (count == 2 && operands[0]->kind == neutral && dxi_is_comparison(operands[1]->kind))
        return operands[1];
    junction parts = {.seen = {.arena = &ctx->scratch}};
    for (size_t i = 0; i < count; i++) {
        dx_exprs flat = dxi_parts(&operands[i], kind);
        dxi_step(ctx, flat.count);
        for (size_t j = 0; j < flat.count; j++)
            if (!join_operand(ctx, kind, &parts, flat.items[j]))
                return dxi_boolean(ctx, kind == DX_OR);
    }
    dxi_expr_list all = parts.total;
    dxi_sort(all.items, all.count);
    for (size_t i = 0; i < parts.partial.count; i++)
        DXI_PUSH(&ctx->scratch, all, parts.partial.items[i]);
    return all.count ? dxi_node(ctx, kind, all.items, all.count) : dxi_boolean(ctx, kind == DX_AND);
}
