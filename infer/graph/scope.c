#include "infer/graph/scope.h"

#include "infer/graph/subgraph.h"
#include "infer/graph/uses.h"

/* Refinements. */

/* Returns whether the value may change, because the end of the scope will restore it. */
static bool save(dx_graph *graph, dx_value *value)
{
    return DXI_PUSH(&graph->lists, graph->refinements,
                    (dxi_refinement){value, value->type, value->nonzero_count});
}

void dxi_refine(dx_graph *graph, const dx_value *value, const dx_type *type)
{
    dx_value *refined = (dx_value *)value;
    if (!type || !save(graph, refined))
        return;
    if (value->opaque && !value->type->dims.items)
        refined->as_declared = value->type;
    refined->type = type;
}

void dxi_set_nonzero_count(dx_graph *graph, const dx_value *value, const dx_expr *count)
{
    if (count && save(graph, (dx_value *)value))
        ((dx_value *)value)->nonzero_count = count;
}

/* Scopes. */

dxi_scope dxi_open_scope(dx_graph *graph)
{
    const dxi_scope scope = {.arena = dxi_arena_mark(&graph->arena),
                             .last_cause = graph->last_cause,
                             .values = graph->open->values.count,
                             .inputs = graph->open->inputs.count,
                             .outputs = graph->open->outputs.count,
                             .nodes = graph->open->nodes.count,
                             .value_ids = graph->value_ids,
                             .subgraphs = graph->subgraphs.count,
                             .recent_uses = graph->recent_uses.count,
                             .origins = graph->origins.count,
                             .premises = graph->premises.count,
                             .requirements = graph->requirements.count,
                             .caveats = graph->caveats.count,
                             .diagnostics = graph->diagnostics.count,
                             .refinements = graph->refinements.count,
                             .fact_scopes = graph->fact_scopes};
    if (dx_facts_push(graph->facts) == DX_OK)
        graph->fact_scopes++;
    return scope;
}

void dxi_close_scope(dx_graph *graph, const dxi_scope *scope)
{
    for (; graph->fact_scopes > scope->fact_scopes; graph->fact_scopes--)
        dx_facts_pop(graph->facts);
    graph->epoch = dxi_new_epoch(graph->ctx);
    graph->premises.count = scope->premises;
    graph->requirements.count = scope->requirements;
    while (graph->refinements.count > scope->refinements) {
        const dxi_refinement undone = graph->refinements.items[--graph->refinements.count];
        /* A value of the body itself is seen only under its facts. */
        if (undone.value->id >= scope->value_ids)
            continue;
        undone.value->type = undone.type;
        undone.value->nonzero_count = undone.nonzero_count;
    }
}

void dxi_drop_scope(dx_graph *graph, const dxi_scope *scope)
{
    dxi_close_scope(graph, scope);
    for (; graph->last_cause != scope->last_cause; graph->last_cause = graph->last_cause->previous)
        graph->last_cause->stands = false;
    graph->open->values.count = scope->values;
    graph->open->inputs.count = scope->inputs;
    graph->open->outputs.count = scope->outputs;
    graph->open->nodes.count = scope->nodes;
    graph->caveats.count = scope->caveats;
    graph->diagnostics.count = scope->diagnostics;
    graph->origins.count = scope->origins;
    dxi_take_back_uses(graph, scope->recent_uses);
    dxi_take_back_subgraphs(graph, scope->subgraphs);
    dxi_arena_rewind(&graph->arena, scope->arena);
}

/* Trials. */

dx_status dx_graph_try(dx_graph *graph)
{
    if (!dxi_ok(dx_graph_ctx(graph)))
        return dx_ctx_status(dx_graph_ctx(graph));
    const dxi_scope scope = dxi_open_scope(graph);
    if (!dxi_ok(graph->ctx) || !DXI_PUSH(&graph->lists, graph->trials, scope))
        dxi_drop_scope(graph, &scope);
    return dx_ctx_status(graph->ctx);
}

void dx_graph_commit(dx_graph *graph)
{
    /* The scope of its facts stays open, and ends with that of an outer trial. */
    if (graph && graph->trials.count > graph->outer_trials)
        graph->trials.count--;
}

void dx_graph_rollback(dx_graph *graph)
{
    if (graph && graph->trials.count > graph->outer_trials)
        dxi_drop_scope(graph, &graph->trials.items[--graph->trials.count]);
}
