/* Finishing a graph. Each node was inferred under the facts that came before it; now all are known. First
 * the requirements are simplified, and then the types under them. Both steps guess by evaluation, which is
 * cheap, and keep only what the prover confirms. */
#include "infer/finish/caveats.h"
#include "infer/finish/data.h"
#include "infer/finish/requirements.h"
#include "infer/finish/spelling.h"
#include "infer/graph/premises.h"

/* A bound or remainder that finishing worked out may be more than a quick question would find again. */
static void learn_requirements(dx_graph *graph)
{
    for (size_t i = 0; i < graph->requirements.count && !dxi_is_overspent(graph); i++) {
        const dx_requirement known = graph->requirements.items[i];
        if (dx_expr_symbols(graph->ctx, known.condition).count == 1 &&
            !(known.condition->flags & DXI_PARTIAL) &&
            dx_facts_decide(graph->facts, known.condition) != DX_YES)
            dxi_assume_premise(graph, (dxi_premise){DXI_REQUIRED, known.condition, known.node, known.reason});
    }
}

dx_status dx_graph_finish(dx_graph *graph)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (dxi_ok(ctx) && (graph->trials.count || dxi_is_nested(graph)))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "a graph cannot be finished in a trial or a body");
    if (!dxi_ok(ctx))
        return dx_ctx_status(ctx);
    /* Finishing has a budget of its own. Past it, formulas are right but less simple. */
    const dxi_budget of_nodes = graph->budget;
    graph->budget = (dxi_budget){0};
    dxi_start_spending(graph);
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const dxi_constraint_list on_data = dxi_simplify_data_requirements(graph);
    dxi_valid_sizes valid = {graph, dx_facts_new(ctx), .is_listed = {.arena = &graph->scratch}};
    if (valid.facts)
        dxi_simplify_requirements(&valid);
    if (dxi_ok(ctx))
        dxi_respell_types(&valid);
    learn_requirements(graph);
    if (dxi_ok(ctx))
        dxi_simplify_caveats(&valid, on_data);
    graph->budget = of_nodes;
    dx_facts_free(valid.facts);
    dxi_arena_rewind(&graph->scratch, mark);
    return dx_ctx_status(ctx);
}
