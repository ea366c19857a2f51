#include "infer/graph/existence.h"

#include "infer/graph/budget.h"
#include "infer/graph/premises.h"

enum { MOST_REQUIREMENTS = 64, MOST_SETS = 256 };

/* Interned. */
struct dxi_existence {
    dx_graph *graph;
    uint64_t members;   /* A bit for each of the graph's `existence_requirements`. */
    dx_facts *facts;    /* NULL until they are asked. */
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

static dx_facts *facts_of(dxi_existence *set)
{
    dx_graph *graph = set->graph;
    if (set->facts)
        return set->facts;
    set->facts = dx_facts_new(graph->ctx);
    for (size_t i = 0; i < graph->existence_requirements.count; i++) {
        if (set->members >> i & 1)
            dx_facts_assume(set->facts, graph->existence_requirements.items[i]);
        dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    }
    return set->facts;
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
        dx_facts_free(graph->existences.items[i]->facts);
}
