#include "infer/finish/requirements.h"

#include "dimexpr/symbols.h"
#include "infer/finish/batches.h"
#include "infer/finish/periodic.h"
#include "infer/finish/projection.h"
#include "infer/finish/redundancy.h"
#include "infer/finish/separate.h"
#include "infer/finish/spelling.h"
#include "infer/graph/premises.h"

#include <stdlib.h>
#include <string.h>

enum {
    MANY_REQUIREMENTS = 128,
    MOST_REQUIREMENTS = 1024, /* Of one batch. Past it they are listed as they were stated. */
    MOST_PATTERNS = 16,
    NODES_OF_A_LAYER = 32 /* A batch earns back as much of the budget as these do. */
};

static void add_conjuncts(dxi_arena *arena, dxi_constraint_list *list, dxi_constraint whole)
{
    const dx_expr *condition = whole.requirement.condition;
    if (!condition || condition->kind == DX_TRUE)
        return;
    if (condition->kind != DX_AND) {
        DXI_PUSH(arena, *list, whole);
        return;
    }
    for (size_t i = 0; i < condition->count; i++) {
        whole.requirement.condition = condition->operands[i];
        add_conjuncts(arena, list, whole);
    }
}

/* Orders. */

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_order(const void *left, const void *right)
{
    const dxi_constraint *a = left, *b = right;
    return a->order != b->order ? compare_sizes(a->order, b->order)
                                : dxi_order(a->requirement.condition, b->requirement.condition);
}

/* Of two that say the same, the one to drop comes first: not a projection, then longer, then later. */
static int by_removal_priority(const void *left, const void *right)
{
    const dxi_constraint *a = left, *b = right;
    if (a->is_projection != b->is_projection)
        return a->is_projection ? 1 : -1;
    const int shorter = compare_sizes(b->requirement.condition->size, a->requirement.condition->size);
    return shorter ? shorter : by_order(b, a);
}

/* Ranks what is said of one symbol: its least value, its greatest, the rest. */
static size_t place_within_symbol(const dx_expr *condition)
{
    return dxi_is_bound(condition) ? condition->kind == DX_LE || condition->kind == DX_LT : 2;
}

/* Symbol by symbol, in the order of their names, and then the requirements that relate several. */
static int for_reading(const void *left, const void *right)
{
    const dxi_constraint *a = left, *b = right;
    if (!a->symbol || !b->symbol)
        return a->symbol == b->symbol ? by_order(a, b) : a->symbol ? -1 : 1;
    if (a->symbol != b->symbol)
        return strcmp(a->symbol->name, b->symbol->name);
    const int place = compare_sizes(place_within_symbol(a->requirement.condition),
                                    place_within_symbol(b->requirement.condition));
    return place ? place : by_order(a, b);
}

static void sort(dxi_constraint_list list, int (*compare)(const void *, const void *))
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare);
}

/* Simplifying. */

static void assume_and_list(dxi_valid_sizes *valid, dxi_constraint_list *list, dxi_constraint constraint)
{
    dxi_restrict_sizes(valid, constraint.requirement.condition);
    add_conjuncts(&valid->graph->scratch, list, constraint);
}

static void assume_separated(dxi_valid_sizes *valid, dxi_constraint_list *list, dxi_constraint equation)
{
    dxi_expr_list parts = {0};
    if (!dxi_separate_symbols(valid, equation.requirement.condition, &parts)) {
        assume_and_list(valid, list, equation);
        return;
    }
    for (size_t i = 0; i < parts.count; i++) {
        equation.requirement.condition = parts.items[i];
        assume_and_list(valid, list, equation);
    }
}

/* Makes the constraints facts, and returns them with their variables separated. Equations between products
 * come last, since separating them takes the bounds that the others give. */
static dxi_constraint_list assume_constraints(dxi_valid_sizes *valid, dxi_constraint_list stated)
{
    dxi_constraint_list list = {0};
    for (size_t i = 0; i < stated.count; i++)
        if (!dxi_equates_products(stated.items[i].requirement.condition))
            assume_and_list(valid, &list, stated.items[i]);
    for (size_t i = 0; i < stated.count; i++)
        if (dxi_equates_products(stated.items[i].requirement.condition))
            assume_separated(valid, &list, stated.items[i]);
    sort(list, by_order);
    return list;
}

/* Returns the constraints and their projections. The facts are left as they were. */
static dxi_constraint_list with_projections(dxi_valid_sizes *valid, dxi_constraint_list stated)
{
    if (dx_facts_push(valid->facts) != DX_OK)
        return (dxi_constraint_list){0};
    const dxi_constraint_list separated = assume_constraints(valid, stated);
    dxi_constraint_list all = dxi_project_constraints(valid, &separated);
    dx_facts_pop(valid->facts);
    for (size_t i = 0; i < separated.count; i++)
        DXI_PUSH(&valid->graph->scratch, all, separated.items[i]);
    return all;
}

static dxi_constraint_list simplified(dxi_valid_sizes *valid, dxi_constraint_list stated)
{
    if (stated.count > MOST_REQUIREMENTS || dxi_is_overspent(valid->graph))
        return stated;
    const dxi_constraint_list all = with_projections(valid, stated);
    dxi_constraint_list kept = {0};
    if (!dxi_ok(valid->graph->ctx))
        return kept;
    sort(all, by_removal_priority);
    dxi_remove_redundant(valid, all.items, all.count);
    for (size_t i = 0; i < all.count; i++)
        add_conjuncts(&valid->graph->scratch, &kept, all.items[i]);
    return kept;
}

/* Batches. */

static void append_all(dxi_arena *arena, dxi_constraint_list *list, dxi_constraint_list more)
{
    for (size_t i = 0; i < more.count; i++)
        DXI_PUSH(arena, *list, more.items[i]);
}

static bool are_the_same(dxi_constraint_list a, dxi_constraint_list b)
{
    sort(a, by_order);
    sort(b, by_order);
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].requirement.condition != b.items[i].requirement.condition)
            return false;
    return a.count == b.count;
}

/* The patterns of batches that could not be simplified. The next layer's will be no different. */
typedef struct patterns {
    uint64_t items[MOST_PATTERNS];
    size_t count;
} patterns;

static dxi_constraint_list simplified_later_batch(const dxi_valid_sizes *valid, dxi_constraint_list batch,
                                                  const dxi_map *hubs, patterns *fruitless)
{
    const uint64_t pattern = dxi_batch_pattern(batch);
    for (size_t i = 0; i < fruitless->count; i++)
        if (fruitless->items[i] == pattern)
            return batch;
    dxi_valid_sizes own = dxi_share_facts(valid, hubs);
    const dxi_constraint_list result = simplified(&own, batch);
    dxi_stop_spending(valid->graph, NODES_OF_A_LAYER);
    dxi_start_spending(valid->graph);
    if (fruitless->count < MOST_PATTERNS && are_the_same(batch, result))
        fruitless->items[fruitless->count++] = pattern;
    return result;
}

/* Later batches are simplified under what the first has left of the constraints on hubs. */
static void append_later_batches(dxi_valid_sizes *valid, const dxi_batches *batches,
                                 dxi_constraint_list *kept)
{
    dx_graph *graph = valid->graph;
    if (dx_facts_push(valid->facts) != DX_OK)
        return;
    for (size_t i = 0; i < kept->count; i++)
        if (dxi_symbols_are_in(graph->ctx, kept->items[i].requirement.condition, &batches->hubs))
            dxi_assume_for_redundancy(valid, &kept->items[i], 1);
    patterns fruitless = {0};
    for (size_t i = 1; i < batches->lists.count; i++)
        append_all(&graph->scratch, kept,
                   simplified_later_batch(valid, batches->lists.items[i], &batches->hubs, &fruitless));
    dx_facts_pop(valid->facts);
}

static dxi_constraint_list simplified_in_batches(dxi_valid_sizes *valid, dxi_constraint_list stated)
{
    const dxi_batches batches = dxi_split_into_batches(valid->graph, stated);
    if (!dxi_ok(valid->graph->ctx))
        return stated;
    dxi_constraint_list kept = simplified(valid, batches.lists.items[0]);
    if (batches.lists.count > 1)
        append_later_batches(valid, &batches, &kept);
    append_all(&valid->graph->scratch, &kept, batches.too_wide);
    return kept;
}

/* Returns the one input value in a condition whose sign is open and is asked about, or NULL. */
static const dx_expr *value_of_either_sign(const dxi_valid_sizes *valid, const dx_expr *condition)
{
    enum { SHORT_ENOUGH = 24 };
    const dx_exprs symbols =
        condition->size > SHORT_ENOUGH ? dx_expr_symbols(valid->graph->ctx, condition) : (dx_exprs){0};
    const dx_expr *found = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        if (!dxi_is_input_value(symbols.items[i]) || dx_facts_bounds(valid->facts, symbols.items[i]).min >= 0)
            continue;
        if (found)
            return NULL;
        found = symbols.items[i];
    }
    return found;
}

/* Returns `not given or condition`, with the condition simplified where `given` holds. */
static const dx_expr *only_where(const dxi_valid_sizes *valid, const dx_expr *given, const dx_expr *condition)
{
    dx_ctx *ctx = valid->graph->ctx;
    if (dx_facts_push(valid->facts) != DX_OK)
        return NULL;
    const bool is_possible = dx_facts_assume(valid->facts, given) == DX_OK;
    condition = is_possible ? dx_facts_simplify(valid->facts, condition) : dx_boolean(ctx, true);
    dx_facts_pop(valid->facts);
    return dx_or(ctx, dx_not(ctx, given), condition);
}

/* An index may count from the end, which makes a long formula of what is short for the usual sign. */
static const dx_expr *split_by_sign(const dxi_valid_sizes *valid, const dx_expr *condition)
{
    dx_ctx *ctx = valid->graph->ctx;
    const dx_expr *value = condition->flags & DXI_PARTIAL || dxi_is_overspent(valid->graph)
                               ? NULL
                               : value_of_either_sign(valid, condition);
    if (!value)
        return condition;
    const dx_expr *is_natural = dx_ge(ctx, value, dx_integer(ctx, 0));
    const dx_expr *halves[] = {only_where(valid, is_natural, condition),
                               only_where(valid, dx_not(ctx, is_natural), condition)};
    return halves[0] && halves[1] && halves[0]->size <= condition->size / 2 ? dx_make(ctx, DX_AND, halves, 2)
                                                                            : condition;
}

/* Returns the requirements that concern users, and makes the assumptions facts. */
static dxi_constraint_list read_premises(dxi_valid_sizes *valid)
{
    dx_graph *graph = valid->graph;
    dxi_constraint_list stated = {0};
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dxi_premise premise = graph->premises.items[i];
        if (premise.kind == DXI_ASSUMED ||
            (premise.kind == DXI_GIVEN && dxi_over_inputs(graph, premise.condition)))
            dxi_restrict_sizes(valid, premise.condition);
        else if (premise.kind == DXI_REQUIRED && dxi_concerns_users(graph, premise.condition))
            add_conjuncts(
                &graph->scratch, &stated,
                (dxi_constraint){{split_by_sign(valid, premise.condition), premise.node, premise.reason}, i});
    }
    return stated;
}

static void prepare_for_reading(dx_graph *graph, dxi_constraint_list constraints)
{
    for (size_t i = 0; i < constraints.count; i++) {
        dxi_constraint *constraint = &constraints.items[i];
        if (!constraint->is_projection)
            constraint->requirement.condition = dxi_shortened(graph->ctx, constraint->requirement.condition);
        const dx_exprs symbols = dx_expr_symbols(graph->ctx, constraint->requirement.condition);
        constraint->symbol = symbols.count == 1 ? symbols.items[0] : NULL;
    }
    if (dxi_ok(graph->ctx))
        sort(constraints, for_reading);
}

static void publish(dx_graph *graph, dxi_constraint_list constraints)
{
    prepare_for_reading(graph, constraints);
    if (!dxi_ok(graph->ctx))
        return;
    graph->requirements.count = 0;
    for (size_t i = 0; i < constraints.count; i++)
        DXI_PUSH(&graph->lists, graph->requirements, constraints.items[i].requirement);
}

static dxi_constraint_list simplified_if_few(dxi_valid_sizes *valid, dxi_constraint_list constraints)
{
    if (constraints.count > MANY_REQUIREMENTS)
        dxi_remove_looser_bounds(&valid->graph->scratch, &constraints);
    return constraints.count ? simplified_in_batches(valid, constraints) : constraints;
}

dxi_constraint_list dxi_simplest_constraints(dxi_valid_sizes *valid, dxi_constraint_list stated)
{
    dxi_constraint_list parts = {0};
    for (size_t i = 0; i < stated.count; i++)
        add_conjuncts(&valid->graph->scratch, &parts, stated.items[i]);
    parts = simplified_if_few(valid, parts);
    prepare_for_reading(valid->graph, parts);
    return parts;
}

void dxi_simplify_requirements(dxi_valid_sizes *valid)
{
    const dxi_constraint_list constraints = simplified_if_few(valid, read_premises(valid));
    for (size_t i = 0; i < constraints.count; i++)
        dxi_list_symbols(valid, constraints.items[i].requirement.condition);
    for (size_t i = 0; i < constraints.count && dxi_can_be_sampled(valid); i++)
        dxi_restrict_sizes(valid, constraints.items[i].requirement.condition);
    publish(valid->graph, constraints);
}
