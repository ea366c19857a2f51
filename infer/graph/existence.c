#include "infer/graph/existence.h"

#include "infer/graph/budget.h"
#include "infer/graph/premises.h"

enum { MOST_REQUIREMENTS = 64, MOST_SETS = 256 };

/* Facts with a scope for each requirement that they hold, the oldest outermost. */
typedef struct store {
    dx_facts *facts;
    uint64_t members;
} store;

/* Interned. */
struct dxi_existence {
    dx_graph *graph;
    uint64_t members;   /* A bit for each of the graph's `existence_requirements`. */
    store own;          /* Empty until it is needed. Other sets may take it over. */
    dxi_map simplified; /* From a formula or a type to its plainer form. */
};

static dxi_existence *set_of(const dx_node *node)
{
    return node->graph->existences.items[node->existence - 1];
}

static uint64_t members_of(const dx_node *node)
{
    return node && node->existence ? set_of(node)->members : 0;
}

/* Once there are too many sets, the node keeps the one that it has. */
static void add_members(dx_node *node, uint64_t members)
{
    dx_graph *graph = node->graph;
    members |= members_of(node);
    for (size_t number = graph->existences.count; number > 0 && members != members_of(node); number--)
        if (graph->existences.items[number - 1]->members == members)
            node->existence = (uint16_t)number;
    if (members == members_of(node) || graph->existences.count == MOST_SETS)
        return;
    const dxi_existence draft = {graph, members, .simplified = {.arena = &graph->lists}};
    dxi_existence *set = dxi_copy(&graph->lists, &draft, 1, sizeof draft);
    if (set && DXI_PUSH(&graph->lists, graph->existences, set))
        node->existence = (uint16_t)graph->existences.count;
}

void dxi_inherit_existence(dx_node *node)
{
    uint64_t members = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const dx_node *producer = dx_value_producer(node->inputs[i]);
        if (members_of(producer) > members_of(node))
            node->existence = producer->existence;
        members |= members_of(producer);
    }
    add_members(node, members);
}

/* Returns the members that two sets share before the first in which they differ. */
static uint64_t common_prefix(uint64_t a, uint64_t b)
{
    const uint64_t differences = a ^ b;
    return a & ((differences & -differences) - 1);
}

/* Counts the requirements that need not be assumed again, less those that the store would lose. */
static int gain_from(const store *candidate, uint64_t members)
{
    const uint64_t kept = common_prefix(candidate->members, members);
    return __builtin_popcountll(kept) - __builtin_popcountll(candidate->members & ~kept);
}

/* Most sets extend an earlier one. With a store for each, the work would grow with the square of a model's
 * depth. */
static store *nearest_store(dxi_existence *set)
{
    const dx_graph *graph = set->graph;
    store *nearest = &set->own;
    int best_gain = 0;
    for (size_t i = graph->existences.count; i-- > 0 && nearest->members != set->members;) {
        store *candidate = &graph->existences.items[i]->own;
        const int gain = candidate->members ? gain_from(candidate, set->members) : 0;
        if (gain > best_gain) {
            best_gain = gain;
            nearest = candidate;
        }
    }
    return nearest;
}

static void switch_members(dx_graph *graph, store *of, uint64_t members)
{
    const uint64_t kept = common_prefix(of->members, members);
    for (uint64_t dropped = of->members & ~kept; dropped; dropped &= dropped - 1)
        dx_facts_pop(of->facts);
    of->members = kept;
    for (uint64_t added = members & ~kept; added && dx_facts_push(of->facts) == DX_OK; added &= added - 1) {
        const int index = __builtin_ctzll(added);
        of->members |= UINT64_C(1) << index;
        dx_facts_assume(of->facts, graph->existence_requirements.items[index]);
        dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    }
}

/* They are good until the next call. */
static dx_facts *facts_of(dxi_existence *set)
{
    store *nearest = nearest_store(set);
    if (!nearest->facts)
        nearest->facts = dx_facts_new(set->graph->ctx);
    switch_members(set->graph, nearest, set->members);
    return nearest->facts;
}

bool dxi_existence_implies(const dx_node *node, const dx_expr *condition)
{
    if (!node->existence || !dxi_ok(node->graph->ctx) || dxi_is_overspent(node->graph))
        return false;
    const dx_answer answer = dx_facts_decide(facts_of(set_of(node)), condition);
    return !dxi_forgive(node->graph->ctx, DX_ERR_DOMAIN) && answer == DX_YES;
}

void dxi_add_to_existence(dx_node *node, const dx_expr *requirement)
{
    dx_graph *graph = node->graph;
    dxi_expr_list *known = &graph->existence_requirements;
    size_t index = 0;
    while (index < known->count && known->items[index] != requirement)
        index++;
    if (index == known->count && index < MOST_REQUIREMENTS && dxi_over_inputs(graph, requirement) &&
        !dxi_existence_implies(node, requirement))
        DXI_PUSH(&graph->lists, *known, requirement);
    if (index < known->count)
        add_members(node, UINT64_C(1) << index);
}

static const dx_expr *plainer_formula(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    dxi_existence *set = state;
    if (!formula->count)
        return formula;
    const dx_expr *plainer = dxi_map_get(&set->simplified, formula);
    if (plainer)
        return plainer;
    plainer = dx_facts_simplify(facts_of(set), formula);
    dxi_forgive(set->graph->ctx, DX_ERR_DOMAIN);
    if (!plainer || !(plainer->flags & DXI_SYMBOLIC) || plainer->size > formula->size)
        plainer = formula;
    dxi_map_put(&set->simplified, formula, plainer);
    return plainer;
}

const dx_type *dxi_simplify_by_existence(const dx_node *node, const dx_type *type)
{
    if (!node->existence || !type || !type->symbolic || dxi_is_overspent(node->graph))
        return type;
    dxi_existence *set = set_of(node);
    const dx_type *plainer = dxi_map_get(&set->simplified, type);
    if (!plainer)
        plainer = dxi_map_type_formulas(node->graph->ctx, type, plainer_formula, set);
    return plainer && dxi_map_put(&set->simplified, type, plainer) ? plainer : NULL;
}

void dxi_free_existences(dx_graph *graph)
{
    for (size_t i = 0; i < graph->existences.count; i++)
        dx_facts_free(graph->existences.items[i]->own.facts);
}
