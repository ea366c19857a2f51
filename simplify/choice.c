/* The normal forms of the kinds whose value is one of their operands: max, min, broadcast, select. */
#include "simplify/interval.h"

enum { MOST_OPERANDS_TO_PAIR = 16 };

/* Returns the index of the one term through which `poly` is itself an extremum of that kind, as
 * 2*max(a, b) + c is a max; else poly.count. */
static size_t inner_extremum(dxi_poly poly, dx_kind kind)
{
    size_t found = poly.count;
    for (size_t i = 0; i < poly.count; i++) {
        bool positive = dxi_int_sign(poly.items[i].coefficient) > 0;
        if (!dxi_term_is(poly.items[i], positive == (kind == DX_MAX) ? DX_MAX : DX_MIN))
            continue;
        if (found < poly.count)
            return poly.count;
        found = i;
    }
    return found;
}

static void gather_candidates(dx_ctx *ctx, dx_kind kind, const dx_expr *operand, dxi_expr_list *candidates)
{
    dxi_poly poly = dxi_poly_of(ctx, operand);
    size_t index = inner_extremum(poly, kind);
    if (index == poly.count) {
        DXI_PUSH(&ctx->scratch, *candidates, operand);
        return;
    }
    dxi_term inner = poly.items[index];
    for (size_t i = 0; i < inner.atoms[0]->count; i++) {
        dxi_poly candidate = dxi_poly_without(ctx, poly, index);
        dxi_poly_add(ctx, &candidate, inner.atoms[0]->operands[i], dxi_constant_term(inner.coefficient));
        const dx_expr *flat = dxi_poly_expr(ctx, &candidate);
        DXI_PUSH(&ctx->scratch, *candidates, flat);
    }
}

static bool dominates(dx_ctx *ctx, dx_kind kind, const dx_expr *winner, const dx_expr *loser)
{
    dx_range lead = dxi_range_of_difference(ctx, winner, loser);
    return kind == DX_MAX ? lead.min >= 0 : lead.max <= 0;
}

/* In a long list an operand is tried only against the last few, where the constants are. */
static bool is_dominated(dx_ctx *ctx, dx_kind kind, dxi_expr_list list, size_t index)
{
    size_t tried = 0;
    for (size_t i = list.count; i-- > 0 && tried < MOST_OPERANDS_TO_PAIR;) {
        if (i == index || !list.items[i])
            continue;
        if (dominates(ctx, kind, list.items[i], list.items[index]))
            return true;
        tried++;
    }
    return false;
}

/* Keeps one of the constants, which a sorted list has at its end, in ascending order. */
static void fold_constants(dx_kind kind, dxi_expr_list *list)
{
    const dx_expr *largest = list->items[list->count - 1];
    while (list->count > 1 && list->items[list->count - 2]->kind == DX_INTEGER)
        list->count--;
    if (kind == DX_MAX)
        list->items[list->count - 1] = largest;
}

const dx_expr *dxi_extremum(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    dxi_expr_list list = {0};
    for (size_t i = 0; i < count; i++)
        gather_candidates(ctx, kind, operands[i], &list);
    if (list.count == 0)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "max and min need an operand");
    list.count = dxi_sort_distinct(list.items, list.count);
    fold_constants(kind, &list);
    for (size_t i = 0; i < list.count; i++)
        if (is_dominated(ctx, kind, list, i))
            list.items[i] = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i])
            list.items[kept++] = list.items[i];
    return dxi_node(ctx, kind, list.items, kept);
}

static dxi_expr_list broadcast_operands(dx_ctx *ctx, const dx_expr *const *operands, size_t count)
{
    dxi_expr_list list = {0};
    for (size_t i = 0; i < count; i++) {
        dx_exprs parts = dxi_parts(&operands[i], DX_BROADCAST);
        for (size_t j = 0; j < parts.count; j++)
            if (!dxi_is_integer(parts.items[j], 1))
                DXI_PUSH(&ctx->scratch, list, parts.items[j]);
    }
    list.count = dxi_sort_distinct(list.items, list.count);
    return list;
}

/* Wherever a broadcast is defined, it equals each operand that is not 1. */
const dx_expr *dxi_broadcast(dx_ctx *ctx, const dx_expr *const *operands, size_t count)
{
    dxi_expr_list list = broadcast_operands(ctx, operands, count);
    const dx_expr *one = dxi_constant(ctx, 1);
    if (!list.items)
        return one;
    const dx_expr *last = list.items[list.count - 1];
    if (list.count > 1 && list.items[list.count - 2]->kind == DX_INTEGER)
        dxi_raise(ctx, DX_ERR_DOMAIN, "cannot broadcast %s with %s",
                  dxi_print(ctx, list.items[list.count - 2]), dxi_print(ctx, last));
    if (list.count == 1 || last->kind == DX_INTEGER)
        return last;
    for (size_t i = 0; i < list.count; i++)
        if (dxi_compare(ctx, DX_EQ, list.items[i], one)->kind == DX_FALSE)
            return list.items[i];
    return dxi_node(ctx, DX_BROADCAST, list.items, list.count);
}

/* Of a condition and its opposite, a select holds the one that this prefers. */
static bool is_preferred(const dx_expr *condition, const dx_expr *opposite)
{
    if (condition->kind == DX_GE && opposite->kind == DX_GE)
        return dxi_leading_sign(condition->operands[0]) > 0;
    return dxi_order(condition, opposite) < 0;
}

/* Knows `a if a >= b else b` for a max, and `a if a == b else b` for b. Returns NULL otherwise. Both
 * branches become unconditional, so they must be defined everywhere. */
static const dx_expr *select_by_branches(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a,
                                         const dx_expr *b)
{
    if (((a->flags | b->flags) & (DXI_PARTIAL | DXI_RATIONAL)) || !dxi_is_comparison(condition->kind))
        return NULL;
    const dx_expr *both[] = {a, b};
    if (condition == dxi_compare(ctx, DX_EQ, a, b))
        return b;
    if (condition == dxi_compare(ctx, DX_GE, a, b) || condition == dxi_compare(ctx, DX_GT, a, b))
        return dxi_extremum(ctx, DX_MAX, both, 2);
    if (condition == dxi_compare(ctx, DX_LE, a, b) || condition == dxi_compare(ctx, DX_LT, a, b))
        return dxi_extremum(ctx, DX_MIN, both, 2);
    return NULL;
}

static const dx_expr *oriented_select(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a,
                                      const dx_expr *b)
{
    if (a->kind == DX_SELECT && a->operands[0] == condition)
        a = a->operands[1];
    if (b->kind == DX_SELECT && b->operands[0] == condition)
        b = b->operands[2];
    if (a == b || condition->kind == DX_TRUE)
        return a;
    if (condition->kind == DX_FALSE)
        return b;
    const dx_expr *known = select_by_branches(ctx, condition, a, b);
    return known ? known : dxi_node(ctx, DX_SELECT, (const dx_expr *[]){condition, a, b}, 3);
}

const dx_expr *dxi_select(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *opposite = dxi_not(ctx, condition);
    return is_preferred(condition, opposite) ? oriented_select(ctx, condition, a, b)
                                             : oriented_select(ctx, opposite, b, a);
}
