#include "infer/driver/conflict.h"

#include "infer/driver/registry.h"
#include "infer/graph/budget.h"
#include "infer/graph/diagnostics.h"

/* Returns the latest premise of that kind among `conditions`, or NULL. */
static const dxi_premise *latest_among(const dx_graph *graph, dx_exprs conditions, dxi_premise_kind kind)
{
    /* The last of them is the one that was refused. */
    for (size_t i = conditions.count > 1 ? graph->premises.count : 0; i--;)
        for (size_t k = 0; k < conditions.count; k++)
            if (graph->premises.items[i].kind == kind &&
                graph->premises.items[i].condition == conditions.items[k])
                return &graph->premises.items[i];
    return NULL;
}

typedef struct conflict {
    const dx_expr *condition;
    const dxi_premise *opponent; /* A requirement or, failing that, an assumption. NULL if there is none. */
} conflict;

/* Returns the first of the premises' conditions that the facts rule out. */
static conflict find_conflict(dx_graph *graph, const dxi_premise *premises, size_t count)
{
    conflict found = {0};
    if (dx_facts_push(graph->facts) != DX_OK)
        return found;
    for (size_t i = 0; i < count && !found.condition; i++) {
        if (premises[i].kind != DXI_REQUIRED ||
            dx_facts_assume(graph->facts, premises[i].condition) != DX_ERR_CONTRADICTION)
            continue;
        const dx_exprs causes = dx_facts_conflict(graph->facts);
        found = (conflict){premises[i].condition, latest_among(graph, causes, DXI_REQUIRED)};
        if (!found.opponent)
            found.opponent = latest_among(graph, causes, DXI_ASSUMED);
    }
    dx_facts_pop(graph->facts);
    return found;
}

/* Once one node requires n == 3, a later one that needs n == 4 sees only that 3 is not 4. So the nodes
 * that lead to it are inferred again in a graph that learns nothing from requirements. */

typedef struct replay {
    dx_graph *graph;
    const dx_value **twins; /* By the id of the original. */
} replay;

static bool can_replay(const dx_node *node)
{
    return node->has_builtin_rule && !node->has_body && !node->definition->has_custom_row;
}

static const dx_value *twin_of(const replay *r, const dx_value *value)
{
    if (value && !r->twins[value->id])
        r->twins[value->id] = dx_graph_add_constant(r->graph, NULL, value->type);
    return value ? r->twins[value->id] : NULL;
}

static const dx_node *replay_node(const replay *r, const dx_node *node)
{
    dx_node *twin = dx_node_new(r->graph, node->op, node->inputs, node->input_count);
    const char **names = DXI_NEW_ZEROED(&r->graph->lists, const char *, node->output_count + 1);
    if (!twin || !names)
        return NULL;
    for (size_t i = 0; i < node->output_count; i++)
        names[i] = node->outputs[i].omitted ? "" : NULL;
    twin->attrs = node->attrs;
    twin->version = node->version;
    for (size_t i = 0; i < node->input_count; i++)
        twin->inputs[i] = twin_of(r, node->inputs[i]);
    return dx_node_infer(twin, names, node->output_count) == DX_OK ? twin : NULL;
}

static void mark_producers(const dx_node *node, bool *needed)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->producer)
            needed[node->inputs[i]->producer->index] = true;
}

static void replay_ancestors(const replay *r, const dx_node *failing)
{
    dx_node *const *nodes = failing->graph->top.nodes.items;
    const size_t count = failing->graph->top.nodes.count;
    bool *needed = DXI_NEW_ZEROED(&r->graph->lists, bool, count + 1);
    if (!needed)
        return;
    mark_producers(failing, needed);
    for (size_t i = count; i--;)
        if (needed[i] && can_replay(nodes[i]))
            mark_producers(nodes[i], needed);
    for (size_t i = 0; i < count; i++) {
        const dx_node *twin = needed[i] && can_replay(nodes[i]) ? replay_node(r, nodes[i]) : NULL;
        for (size_t output = 0; twin && output < twin->output_count; output++)
            r->twins[nodes[i]->outputs[output].id] = &twin->outputs[output];
    }
}

static conflict find_hidden_conflict(dx_graph *graph, const dx_node *failing)
{
    enum { MOST_REPLAYS = 8 }; /* Each may cost as much as the graph so far. */
    conflict found = {0};
    if (!graph->premises.count || graph->is_replay || graph->replays == MOST_REPLAYS ||
        failing->parent->owner || !can_replay(failing) || dxi_is_overspent(graph))
        return found;
    graph->replays++;
    replay r = {dx_graph_new(graph->ctx)};
    r.twins =
        r.graph ? DXI_NEW_ZEROED(&r.graph->lists, const dx_value *, (size_t)graph->value_ids + 1) : NULL;
    if (r.twins) {
        r.graph->is_replay = true;
        r.graph->runtime = graph->runtime;
        replay_ancestors(&r, failing);
        const size_t first = r.graph->premises.count;
        if (replay_node(&r, failing) && r.graph->premises.count > first)
            found = find_conflict(graph, &r.graph->premises.items[first], r.graph->premises.count - first);
    }
    dx_graph_free(r.graph);
    return found;
}

dx_diagnostic dxi_explain_unmet(dx_graph *graph, dx_requirement unmet)
{
    dx_ctx *ctx = graph->ctx;
    unmet.node = dxi_listed_node(unmet.node);
    dx_diagnostic error = {DX_SEVERITY_ERROR, "shape-mismatch", unmet.reason, unmet.node, unmet.condition};
    conflict found = find_conflict(graph, &(dxi_premise){DXI_REQUIRED, unmet.condition}, 1);
    if (!found.opponent)
        found = find_hidden_conflict(graph, unmet.node);
    if (!found.opponent)
        return error;
    error.condition = found.condition;
    const char *ours = dx_print(ctx, found.condition), *theirs = dx_print(ctx, found.opponent->condition);
    if (found.opponent->kind == DXI_ASSUMED) {
        error.note = dxi_graph_format(graph, "requires %s, but %s is assumed", ours, theirs);
    } else if (dxi_listed_node(found.opponent->node) == unmet.node) {
        error.note = dxi_graph_format(graph, "requires both %s and %s", theirs, ours);
    } else {
        error.code = "conflicting-requirements";
        error.other_node = found.opponent->node;
        error.note = dxi_graph_format(graph, "requires %s, but an earlier node requires %s", ours, theirs);
    }
    return error;
}
