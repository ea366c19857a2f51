/* Simultaneous substitution. Only parts of the original are ever searched, never a replacement. */
#include "simplify/factor.h"

#include <stdlib.h>

typedef struct substitution {
    dx_ctx *ctx;
    dxi_map replacements;   /* From a key to its replacement, both in normal form. */
    dxi_expr_list compound; /* The keys that are not symbols, largest first. */
    uint64_t symbol_mask;   /* Of all keys. */
    dxi_map done, hiding;
} substitution;

static const dx_expr *visit(void *state, const dx_expr *expr);

static bool is_polynomial_kind(dx_kind kind)
{
    return kind == DX_ADD || kind == DX_MUL || kind == DX_NEGATIVE;
}

static bool is_compound_key(substitution *s, const dx_expr *expr)
{
    const dx_expr *normal = dxi_visit_if_defined(s->ctx, expr, dxi_visit_normal, s->ctx);
    return normal && normal->kind != DX_SYMBOL && dxi_map_get(&s->replacements, normal);
}

/* Says whether a key stands where normalising could dissolve it, as n // 2 does in n // 2 // 2.
 * A whole number in a sum or product is safe: it is found again term by term. */
static bool hides_key(substitution *s, const dx_expr *expr)
{
    if (!(expr->symbol_mask & s->symbol_mask))
        return false;
    const dx_expr *known = dxi_map_get(&s->hiding, expr);
    if (known)
        return known->kind == DX_TRUE;
    bool hides = false;
    for (size_t i = 0; i < expr->count && !hides; i++) {
        const dx_expr *operand = expr->operands[i];
        bool is_safe = is_polynomial_kind(expr->kind) && !(operand->flags & DXI_RATIONAL);
        hides = (!is_safe && is_compound_key(s, operand)) || hides_key(s, operand);
    }
    dxi_step(s->ctx, expr->count);
    dxi_map_put(&s->hiding, expr, dxi_boolean(s->ctx, hides));
    return hides;
}

static const dx_expr *visit_term(substitution *s, dxi_term term)
{
    dxi_expr_list factors = {0};
    dxi_push(s->ctx, &factors, dxi_integer(s->ctx, term.coefficient));
    for (size_t i = 0; i < term.degree; i++)
        dxi_push(s->ctx, &factors, visit(s, term.atoms[i]));
    return dxi_apply(s->ctx, DX_MUL, factors.items, factors.count);
}

static const dx_expr *visit_polynomial(substitution *s, const dx_expr *whole)
{
    dx_ctx *ctx = s->ctx;
    dxi_expr_list terms = {0};
    for (size_t i = 0; i < s->compound.count; i++) {
        const dx_expr *key = s->compound.items[i];
        if (!is_polynomial_kind(key->kind) || (key->flags & DXI_RATIONAL))
            continue;
        dxi_step(ctx, 1);
        dxi_division division = dxi_take_multiples(ctx, whole, key);
        if (division.rest != whole) {
            const dx_expr *factors[] = {visit(s, division.quotient), dxi_map_get(&s->replacements, key)};
            dxi_push(s->ctx, &terms, dxi_apply(ctx, DX_MUL, factors, 2));
            whole = division.rest;
        }
    }
    dxi_poly rest = dxi_poly_of(ctx, whole);
    for (size_t i = 0; i < rest.count; i++)
        dxi_push(s->ctx, &terms, visit_term(s, rest.items[i]));
    return dxi_apply(ctx, DX_ADD, terms.items, terms.count);
}

/* Removes the key's operands from the sorted list if they are all there. */
static bool take_operands(dxi_expr_list *list, const dx_expr *key)
{
    size_t matched = 0, kept = 0;
    for (size_t i = 0; i < list->count && matched < key->count; i++)
        matched += list->items[i] == key->operands[matched];
    if (matched < key->count)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (i - kept == key->count || list->items[i] != key->operands[i - kept])
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return true;
}

/* Matches part of a max, min or broadcast. Returns NULL if no key does. */
static const dx_expr *visit_choice(substitution *s, const dx_expr *normal)
{
    dx_ctx *ctx = s->ctx;
    dxi_expr_list rest = {dxi_copy(&ctx->scratch, normal->operands, normal->count, sizeof(const dx_expr *)),
                          normal->count};
    dxi_expr_list operands = {0};
    for (size_t i = 0; i < s->compound.count; i++) {
        const dx_expr *key = s->compound.items[i];
        dxi_step(ctx, rest.count);
        if (key->kind == normal->kind && take_operands(&rest, key))
            dxi_push(s->ctx, &operands, dxi_map_get(&s->replacements, key));
    }
    if (operands.count == 0)
        return NULL;
    for (size_t i = 0; i < rest.count; i++)
        dxi_push(s->ctx, &operands, visit(s, rest.items[i]));
    return dxi_apply(ctx, normal->kind, operands.items, operands.count);
}

/* Visits the operands that hide a key as they are written, and the others together. */
static const dx_expr *visit_around_hidden(substitution *s, const dx_expr *expr)
{
    dxi_expr_list operands = {0}, others = {0};
    for (size_t i = 0; i < expr->count; i++) {
        const dx_expr *operand = expr->operands[i];
        if (hides_key(s, operand) || ((operand->flags & DXI_RATIONAL) && is_compound_key(s, operand)))
            dxi_push(s->ctx, &operands, visit(s, operand));
        else
            dxi_push(s->ctx, &others, operand);
    }
    if (others.count > 0)
        dxi_push(s->ctx, &operands, visit(s, dxi_node(s->ctx, expr->kind, others.items, others.count)));
    return dxi_apply(s->ctx, expr->kind, operands.items, operands.count);
}

/* Returns NULL if the node is to be rebuilt from its operands. */
static const dx_expr *match_compound(substitution *s, const dx_expr *expr)
{
    const dx_expr *normal = dxi_normal(s->ctx, expr), *replacement = dxi_map_get(&s->replacements, normal);
    if (replacement)
        return replacement;
    if (normal->kind == DX_MAX || normal->kind == DX_MIN || normal->kind == DX_BROADCAST)
        replacement = visit_choice(s, normal);
    if (replacement || !is_polynomial_kind(expr->kind))
        return replacement;
    if (hides_key(s, expr))
        return visit_around_hidden(s, expr);
    return normal->flags & DXI_RATIONAL ? NULL : visit_polynomial(s, normal);
}

static const dx_expr *visit(void *state, const dx_expr *expr)
{
    substitution *s = state;
    if (!(expr->symbol_mask & s->symbol_mask))
        return dxi_normal(s->ctx, expr);
    const dx_expr *result = dxi_map_get(expr->kind == DX_SYMBOL ? &s->replacements : &s->done, expr);
    if (result || expr->kind == DX_SYMBOL)
        return result ? result : expr;
    if (s->compound.count > 0)
        result = match_compound(s, expr);
    if (!result)
        result = dxi_rebuild(s->ctx, expr, visit, s);
    dxi_map_put(&s->done, expr, result);
    return result;
}

static void add_key(substitution *s, const dx_expr *from, const dx_expr *to)
{
    dx_ctx *ctx = s->ctx;
    const dx_expr *key = dxi_normal(ctx, from), *replacement = dxi_normal(ctx, to);
    const dx_expr *earlier = dxi_map_get(&s->replacements, key);
    if (!(key->flags & DXI_SYMBOLIC))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "cannot substitute for %s, which is a constant",
                  dxi_print(ctx, from));
    if (dx_expr_is_condition(key) != dx_expr_is_condition(replacement))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "cannot substitute %s for %s: only one is a condition",
                  dxi_print(ctx, to), dxi_print(ctx, from));
    if (earlier && earlier != replacement)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "%s has two replacements", dxi_print(ctx, from));
    dxi_map_put(&s->replacements, key, replacement);
    s->symbol_mask |= key->symbol_mask;
    if (key->kind != DX_SYMBOL && !earlier)
        dxi_push(s->ctx, &s->compound, key);
}

static int larger_first(const void *left, const void *right)
{
    const dx_expr *a = *(const dx_expr *const *)left, *b = *(const dx_expr *const *)right;
    return a->size != b->size ? (a->size > b->size ? -1 : 1) : dxi_order(a, b);
}

const dx_expr *dxi_substitute(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *from,
                              const dx_expr *const *to, size_t count)
{
    dxi_map empty = {.arena = &ctx->scratch};
    substitution s = {.ctx = ctx, .replacements = empty, .done = empty, .hiding = empty};
    dxi_step(ctx, count);
    for (size_t i = 0; i < count; i++)
        add_key(&s, from[i], to[i]);
    if (s.compound.count > 1)
        qsort(s.compound.items, s.compound.count, sizeof(const dx_expr *), larger_first);
    return visit(&s, expr);
}
