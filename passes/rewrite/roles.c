#include "passes/rewrite/roles.h"

#include "infer/graph/premises.h"

#include <string.h>

bool dxi_is_standard(const dx_node *node)
{
    return node->has_builtin_rule && !strchr(node->op, '.');
}

bool dxi_is_pure(const dx_node *node)
{
    static const char *const random[] = {"Bernoulli", "Dropout", "Multinomial"};
    if (!dxi_is_standard(node) || node->has_body || strncmp(node->op, "Random", strlen("Random")) == 0)
        return false;
    for (size_t i = 0; i < DX_COUNT(random); i++)
        if (strcmp(node->op, random[i]) == 0)
            return false;
    return true;
}

bool dxi_computes_formulas(const dx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].omitted && !dx_type_contents(node->outputs[i].type).items)
            return false;
    return dxi_is_pure(node);
}

bool dxi_is_verbatim(const dx_subgraph *subgraph)
{
    return !subgraph->is_inferred || subgraph->fails || (subgraph->owner && !subgraph->body);
}

/* Inlining. */

static const dx_subgraph *call_of(const dx_node *node)
{
    return node->last_subgraph && !node->last_subgraph->body ? node->last_subgraph : NULL;
}

/* Subgraphs are listed in preorder, so those inside one follow it. */
static size_t end_of(const dx_graph *graph, const dx_subgraph *subgraph)
{
    size_t end = subgraph->index + 1;
    while (end < graph->subgraphs.count &&
           graph->subgraphs.items[end]->owner->parent->index >= subgraph->index)
        end++;
    return end;
}

/* A function that is given a graph may read values that are not among its inputs, whose names may change. */
static bool reads_past_inputs(const dx_subgraph *call, const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const dx_value *value = node->inputs[i];
        bool is_own = !value || value->parent->index >= call->index;
        for (size_t k = 0; k < call->owner->input_count && !is_own; k++)
            is_own = call->owner->inputs[k] == value;
        if (!is_own)
            return true;
    }
    return false;
}

/* All calls share one definition, so only inlining can take the work on shapes out of one. */
static bool is_worth_inlining(const dxi_roles *roles, const dx_subgraph *call)
{
    bool gains = false;
    for (size_t i = call->index, end = end_of(roles->graph, call); i < end; i++) {
        const dx_subgraph *subgraph = roles->graph->subgraphs.items[i];
        /* A branch that is never taken may not even load at the sizes that rule it out. */
        gains |= !subgraph->is_inferred && dxi_is_builtin(subgraph->owner, "If");
        for (size_t k = 0; k < subgraph->nodes.count; k++) {
            const dx_node *node = subgraph->nodes.items[k];
            if (reads_past_inputs(call, node))
                return true;
            if (dxi_is_standard(node) && node->version != roles->version)
                return false;
            gains |= dxi_is_builtin(node, "Shape") || dxi_is_builtin(node, "Size");
        }
    }
    for (size_t i = 0; i < call->outputs.count; i++)
        gains &= call->outputs.items[i] != NULL;
    return gains;
}

static bool takes_the_place_of_its_node(const dxi_roles *roles, const dx_subgraph *subgraph)
{
    const dx_node *owner = subgraph->owner;
    if (!subgraph->is_inferred || subgraph->fails || owner->has_requirement || owner->is_unchecked ||
        dxi_is_pinned(roles, owner))
        return false;
    return call_of(owner) ? is_worth_inlining(roles, subgraph)
                          : dxi_is_builtin(owner, "If") && dx_expr_kind(subgraph->condition) == DX_TRUE;
}

static bool is_inlined(const dxi_roles *roles, const dx_subgraph *subgraph)
{
    return subgraph->owner && dxi_map_get(&roles->inlined, subgraph->owner) == subgraph;
}

static bool ends_at_top_level(const dxi_roles *roles, const dx_subgraph *subgraph)
{
    while (is_inlined(roles, subgraph))
        subgraph = subgraph->owner->parent;
    return !subgraph->owner;
}

/* Nodes in functions may be of other versions, so they count only if there are no others. */
int64_t dxi_version_of(const dx_graph *graph)
{
    int64_t version = INT64_MAX;
    for (size_t i = graph->subgraphs.count; i--;)
        for (size_t k = 0; k < graph->subgraphs.items[i]->nodes.count; k++)
            if (dxi_is_standard(graph->subgraphs.items[i]->nodes.items[k]))
                version = graph->subgraphs.items[i]->nodes.items[k]->version;
    return version;
}

static void find_inlined(dxi_roles *roles)
{
    for (size_t i = 1; i < roles->graph->subgraphs.count;) {
        const dx_subgraph *subgraph = roles->graph->subgraphs.items[i];
        const bool inlines = takes_the_place_of_its_node(roles, subgraph);
        if (inlines)
            dxi_map_put(&roles->inlined, subgraph->owner, subgraph);
        i = !inlines && dxi_is_verbatim(subgraph) ? end_of(roles->graph, subgraph) : i + 1;
    }
}

/* Requirements. */

/* A map cannot lose a key, so a node that is no longer expendable maps to the map. */
static bool is_expendable(const dxi_roles *roles, const dx_node *node)
{
    return dxi_map_get(&roles->expendable, node) == node;
}

bool dxi_protect(dxi_roles *roles, const dx_node *node)
{
    return is_expendable(roles, node) && dxi_map_put(&roles->expendable, node, roles->graph);
}

static void find_expendable(dxi_roles *roles)
{
    dx_graph *graph = (dx_graph *)roles->graph;
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dx_node *node = graph->premises.items[i].node;
        if (!node || !dxi_is_pure(node) || !ends_at_top_level(roles, node->parent))
            continue;
        if (!dxi_map_get(&roles->expendable, node))
            dxi_map_put(&roles->expendable, node, node);
        if (!dxi_concerns_users(graph, graph->premises.items[i].condition))
            dxi_protect(roles, node);
    }
}

/* What is needed, from the outputs back. */

static void need(const dxi_roles *roles, const dx_value *value)
{
    if (value)
        roles->is_needed[value->id] = true;
}

/* Elements that are read off the data have no formula in anything else, so they take their node's inputs. */
static bool needs_inputs(const dx_node *node)
{
    if (!dxi_computes_formulas(node))
        return true;
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i].type->generated && !dxi_is_builtin(node, "Shape") &&
            !dxi_is_builtin(node, "Size"))
            return true;
    return false;
}

static bool find_needs(dxi_roles *roles, const dx_subgraph *subgraph, bool is_verbatim);

static bool find_needs_of_inlined(dxi_roles *roles, const dx_node *node, const dx_subgraph *inlined)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (roles->is_needed[node->outputs[i].id])
            need(roles, inlined->outputs.items[i]);
    return find_needs(roles, inlined, false);
}

/* Returns whether the node, or one in its place, must stay. */
static bool find_needs_of(dxi_roles *roles, const dx_node *node, bool is_verbatim)
{
    const dx_subgraph *inlined = dxi_map_get(&roles->inlined, node);
    if (inlined)
        return find_needs_of_inlined(roles, node, inlined);
    bool stays = is_verbatim || node->is_unchecked || dxi_map_get(&roles->staying, node) ||
                 (node->has_requirement && !is_expendable(roles, node)) ||
                 (!node->has_builtin_rule && !call_of(node));
    for (const dx_subgraph *subgraph = node->last_subgraph; subgraph; subgraph = subgraph->previous) {
        for (size_t i = 0; i < subgraph->outputs.count; i++)
            need(roles, subgraph->outputs.items[i]);
        stays |= find_needs(roles, subgraph, is_verbatim || dxi_is_verbatim(subgraph));
    }
    bool is_needed = false;
    for (size_t i = 0; i < node->output_count; i++)
        is_needed |= roles->is_needed[node->outputs[i].id];
    for (size_t i = 0; i < node->input_count && (stays || (is_needed && needs_inputs(node))); i++)
        need(roles, node->inputs[i]);
    if (stays)
        dxi_map_put(&roles->staying, node, node);
    return stays;
}

static bool find_needs(dxi_roles *roles, const dx_subgraph *subgraph, bool is_verbatim)
{
    bool stays = false;
    for (size_t i = subgraph->nodes.count; i--;)
        stays |= find_needs_of(roles, subgraph->nodes.items[i], is_verbatim);
    return stays;
}

void dxi_update_roles(dxi_roles *roles)
{
    const dx_subgraph *top = &roles->graph->top;
    if (!dxi_ok(roles->graph->ctx))
        return;
    for (size_t i = 0; i < top->outputs.count; i++)
        need(roles, top->outputs.items[i]);
    find_needs(roles, top, false);
}

static dxi_roles no_roles(const dx_graph *graph, bool is_frozen, dxi_arena *arena)
{
    const dxi_map empty = {.arena = arena};
    return (dxi_roles){graph,     dxi_version_of(graph),
                       is_frozen, empty,
                       empty,     empty,
                       empty,     DXI_NEW_ZEROED(arena, bool, graph->value_ids + 1)};
}

dxi_roles dxi_plain_roles(const dx_graph *graph, dxi_arena *arena)
{
    const dxi_roles roles = no_roles(graph, false, arena);
    for (size_t id = 0; roles.is_needed && id < graph->value_ids; id++)
        roles.is_needed[id] = true;
    return roles;
}

dxi_roles dxi_find_roles(const dx_graph *graph, bool is_frozen, dxi_arena *arena)
{
    dxi_roles roles = no_roles(graph, is_frozen, arena);
    find_inlined(&roles);
    dxi_find_pins(&roles);
    dxi_guard_ranges(&roles);
    if (roles.pinned.count > 0) {
        roles.inlined = (dxi_map){.arena = arena};
        find_inlined(&roles);
    }
    find_expendable(&roles);
    dxi_update_roles(&roles);
    return roles;
}
