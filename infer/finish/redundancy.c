#include "infer/finish/redundancy.h"

#include "infer/finish/periodic.h"

static const dx_expr *without_disjunct(dx_ctx *ctx, const dx_expr *disjunction, size_t index)
{
    const dx_expr *rest = dx_boolean(ctx, false);
    for (size_t i = 0; i < disjunction->count; i++)
        if (i != index)
            rest = dx_or(ctx, rest, disjunction->operands[i]);
    return rest;
}

/* Drops the disjuncts that imply the rest under the facts. */
static const dx_expr *without_subsumed_disjuncts(const dxi_valid_sizes *valid, const dx_expr *condition)
{
    dx_ctx *ctx = valid->graph->ctx;
    for (size_t index = 0; condition && condition->kind == DX_OR && index < condition->count;) {
        const dx_expr *rest = without_disjunct(ctx, condition, index);
        const dx_expr *implies_rest = dx_or(ctx, dx_not(ctx, condition->operands[index]), rest);
        /* A proof says nothing of where `rest` is undefined, and the disjunct may be there to guard it. */
        if (implies_rest && !dxi_is_overspent(valid->graph) && !(rest->flags & DXI_PARTIAL) &&
            rest->size < condition->size && dxi_holds_where_valid(valid, implies_rest))
            condition = rest;
        else
            index++;
    }
    return condition;
}

static void drop_or_shorten(const dxi_valid_sizes *valid, dxi_constraint *constraint)
{
    const dx_expr *condition = constraint->requirement.condition;
    if (dxi_holds_where_valid(valid, condition)) {
        constraint->requirement.condition = NULL;
        return;
    }
    if (constraint->is_projection || dxi_is_bound(condition))
        return;
    const dx_expr *simpler = without_subsumed_disjuncts(valid, dx_facts_simplify(valid->facts, condition));
    dxi_forgive(valid->graph->ctx, DX_ERR_DOMAIN);
    if (simpler && simpler->size < condition->size && simpler->kind != DX_FALSE)
        constraint->requirement.condition = simpler;
}

void dxi_assume_for_redundancy(const dxi_valid_sizes *valid, const dxi_constraint *constraints, size_t count)
{
    for (size_t i = count; i-- && !dxi_is_overspent(valid->graph);) {
        const dx_expr *condition = constraints[i].requirement.condition;
        if (condition && !(condition->flags & DXI_PARTIAL))
            dx_facts_assume(valid->facts, condition);
    }
}

static void remove_under(dxi_valid_sizes *valid, dxi_constraint *constraints, size_t count,
                         const dxi_constraint *others, size_t other_count)
{
    if (dx_facts_push(valid->facts) != DX_OK)
        return;
    dxi_assume_for_redundancy(valid, others, other_count);
    dxi_remove_redundant(valid, constraints, count);
    dx_facts_pop(valid->facts);
}

/* Divide and conquer: each half is treated under the other, which makes n log n assumptions and not n*n. */
void dxi_remove_redundant(dxi_valid_sizes *valid, dxi_constraint *constraints, size_t count)
{
    if (count == 0 || dxi_is_overspent(valid->graph))
        return;
    if (count == 1) {
        drop_or_shorten(valid, constraints);
        return;
    }
    const size_t half = count / 2;
    remove_under(valid, constraints, half, constraints + half, count - half);
    remove_under(valid, constraints + half, count - half, constraints, half);
}

static bool is_tighter(const dx_expr *bound, const dx_expr *other)
{
    const int order = dxi_order(bound->operands[1], other->operands[1]);
    return bound->kind == DX_GE ? order > 0 : order < 0;
}

void dxi_remove_looser_bounds(dxi_arena *arena, dxi_constraint_list *constraints)
{
    dxi_map lower = {.arena = arena}, upper = {.arena = arena}; /* From a symbol to the one that is kept. */
    size_t count = 0;
    for (size_t i = 0; i < constraints->count; i++) {
        const dxi_constraint next = constraints->items[i];
        const dx_expr *bound = next.requirement.condition;
        const bool is_one_sided = dxi_is_bound(bound) && (bound->kind == DX_GE || bound->kind == DX_LE);
        dxi_map *side = bound->kind == DX_GE ? &lower : &upper;
        dxi_constraint *kept = is_one_sided ? dxi_map_get(side, bound->operands[0]) : NULL;
        if (!kept) {
            if (is_one_sided)
                dxi_map_put(side, bound->operands[0], &constraints->items[count]);
            constraints->items[count++] = next;
        } else if (is_tighter(bound, kept->requirement.condition)) {
            *kept = next;
        }
    }
    constraints->count = count;
}
