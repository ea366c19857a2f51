#include "infer/finish/projection.h"

#include "dimexpr/symbols.h"
#include "infer/finish/periodic.h"

enum { MOST_SYMBOLS = 1024 };

typedef struct projector {
    dxi_valid_sizes *valid;
    dx_ctx *ctx;
    dxi_arena *arena;
    const dxi_constraint_list *constraints;
    dxi_constraint_list found;
    dxi_sample sample;
    enum { NOT_SOUGHT, FOUND, NOT_FOUND } sample_state;
} projector;

/* The constraints on one symbol. The two lists are in step. */
typedef struct restrictions {
    const dx_expr *symbol;
    dxi_constraint_list sources;
    dxi_expr_list conditions; /* With the other symbols fixed. */
    bool are_all_bounds;
} restrictions;

/* Returns the condition with the sample's values for the other symbols, or NULL. */
static const dx_expr *restricted_to(projector *p, const dx_expr *condition, const dx_expr *symbol)
{
    if (dx_expr_symbols(p->ctx, condition).count == 1)
        return condition;
    if (p->sample_state == NOT_SOUGHT)
        p->sample_state = dxi_find_sample(p->valid, 0, &p->sample) ? FOUND : NOT_FOUND;
    return p->sample_state == FOUND ? dxi_at_sample(p->valid, &p->sample, condition, symbol) : NULL;
}

static restrictions restrictions_on(projector *p, const dx_expr *symbol)
{
    restrictions on = {symbol, .are_all_bounds = true};
    for (size_t i = 0; i < p->constraints->count; i++) {
        const dx_expr *condition = p->constraints->items[i].requirement.condition;
        const dx_expr *restricted =
            dxi_has_symbol(p->ctx, condition, symbol) ? restricted_to(p, condition, symbol) : NULL;
        if (!restricted)
            continue;
        DXI_PUSH(p->arena, on.conditions, restricted);
        DXI_PUSH(p->arena, on.sources, p->constraints->items[i]);
        on.are_all_bounds &= dxi_is_bound(condition);
    }
    return on;
}

static bool excludes(dx_ctx *ctx, const dx_expr *condition, const dx_expr *symbol, int64_t excluded)
{
    const dx_expr *value = dx_integer(ctx, excluded);
    const dx_kind verdict = dx_expr_kind(dx_evaluate(ctx, condition, &symbol, &value, 1));
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return verdict != DX_TRUE;
}

/* Returns the index of the constraint at which a run with that value stops, or their count. Later ones were
 * derived under it, so what they say of the value means nothing. */
static size_t first_to_exclude(dx_ctx *ctx, const restrictions *on, int64_t value)
{
    size_t index = 0;
    while (index < on->conditions.count && !excludes(ctx, on->conditions.items[index], on->symbol, value))
        index++;
    return index;
}

/* Returns the constraint that is the first to fail at one of the guess's witnesses, or NULL. The nearer
 * witness of a bound may fail for its remainder alone, so one that excludes both is preferred. */
static const dxi_constraint *cause_of(dx_ctx *ctx, const restrictions *on, const dxi_guess *guess)
{
    const size_t count = on->conditions.count, nearer = first_to_exclude(ctx, on, guess->excluded);
    if (nearer == count)
        return NULL;
    if (excludes(ctx, on->conditions.items[nearer], on->symbol, guess->also_excluded))
        return &on->sources.items[nearer];
    const size_t farther = first_to_exclude(ctx, on, guess->also_excluded);
    const bool excludes_both =
        farther < count && excludes(ctx, on->conditions.items[farther], on->symbol, guess->excluded);
    return &on->sources.items[excludes_both ? farther : nearer];
}

/* Returns the guess if it is proved. Many requirements hold only of tensors that are not empty, so
 * failing that it tries the guess for where the other sizes of `cause` are not 0. Else NULL. */
static const dx_expr *confirmed(const projector *p, const dx_expr *symbol, const dx_expr *guess,
                                const dx_expr *cause)
{
    dx_ctx *ctx = p->ctx;
    if (dxi_holds_where_valid(p->valid, guess))
        return guess;
    const dx_exprs symbols = dx_expr_symbols(ctx, cause);
    dxi_expr_list disjuncts = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_expr *is_empty = dx_eq(ctx, symbols.items[i], dx_integer(ctx, 0));
        if (symbols.items[i] != symbol && dx_facts_decide(p->valid->facts, is_empty) != DX_NO)
            DXI_PUSH(p->arena, disjuncts, is_empty);
    }
    if (!disjuncts.count || !DXI_PUSH(p->arena, disjuncts, guess))
        return NULL;
    const dx_expr *weaker = dx_make(ctx, DX_OR, disjuncts.items, disjuncts.count);
    return dxi_holds_where_valid(p->valid, weaker) ? weaker : NULL;
}

static void project_onto(projector *p, const dx_expr *symbol)
{
    const restrictions on = restrictions_on(p, symbol);
    if (on.are_all_bounds || !dxi_ok(p->ctx))
        return;
    const dxi_guesses guesses =
        dxi_guess_solutions(p->ctx, symbol, (dx_exprs){on.conditions.items, on.conditions.count});
    for (size_t i = 0; i < guesses.count; i++) {
        const dxi_constraint *cause = cause_of(p->ctx, &on, &guesses.items[i]);
        if (!cause)
            continue;
        dxi_constraint projection = *cause;
        projection.is_projection = true;
        projection.requirement.condition =
            confirmed(p, symbol, guesses.items[i].condition, cause->requirement.condition);
        if (projection.requirement.condition)
            DXI_PUSH(p->arena, p->found, projection);
    }
}

/* Solutions are sought from 0 upward. */
static bool is_natural(const dxi_valid_sizes *valid, const dx_expr *symbol)
{
    return !(symbol->flags & DXI_ANY_SIGN) || dx_facts_bounds(valid->facts, symbol).min >= 0;
}

dxi_constraint_list dxi_project_constraints(dxi_valid_sizes *valid, const dxi_constraint_list *constraints)
{
    projector p = {valid, valid->graph->ctx, &valid->graph->scratch, constraints};
    for (size_t i = 0; i < valid->symbols.count && i < MOST_SYMBOLS && !dxi_is_overspent(valid->graph); i++) {
        const dx_expr *symbol = valid->symbols.items[i];
        if (!(valid->described && dxi_map_get(valid->described, symbol)) && is_natural(valid, symbol))
            project_onto(&p, symbol);
    }
    return p.found;
}
