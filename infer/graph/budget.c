#include "infer/graph/budget.h"

#include "infer/graph/diagnostics.h"

enum { NODES_TO_PAY_OFF_THE_LIMIT = 10000 };

static size_t debt_of(const dx_graph *graph)
{
    const dxi_budget *budget = &graph->budget;
    return budget->debt + (budget->is_running ? graph->ctx->past_steps - budget->since : 0);
}

void dxi_start_spending(dx_graph *graph)
{
    if (dxi_is_nested(graph))
        return;
    graph->budget.since = graph->ctx->past_steps;
    graph->budget.is_running = true;
}

void dxi_stop_spending(dx_graph *graph, size_t nodes)
{
    const bool is_nested = dxi_is_nested(graph);
    if (is_nested && !graph->open->is_built_once)
        return;
    const size_t debt = debt_of(graph);
    const size_t paid = nodes * (graph->ctx->limits[DX_LIMIT_GRAPH_STEPS] / NODES_TO_PAY_OFF_THE_LIMIT);
    graph->budget =
        (dxi_budget){debt > paid ? debt - paid : 0, graph->ctx->past_steps, .is_running = is_nested};
}

bool dxi_is_overspent(const dx_graph *graph)
{
    return debt_of(graph) > graph->ctx->limits[DX_LIMIT_GRAPH_STEPS];
}

void dxi_warn_if_overspent(dx_graph *graph, const dx_node *node)
{
    if (!dxi_is_nested(graph) && dxi_is_overspent(graph) && dxi_is_new_cause(graph, &graph->budget))
        dx_graph_add_diagnostic(graph, DX_SEVERITY_WARNING, "too-much-work", node,
                                "the work on formulas is past the graph-steps limit of %zu, so from here on "
                                "shapes, requirements and errors may be missing",
                                graph->ctx->limits[DX_LIMIT_GRAPH_STEPS]);
}
