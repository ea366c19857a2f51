/* Inference at one point checks what inference for all sizes had to leave open, such as a node whose axes
 * follow a size. So where anything is open, a point is given only once it has passed that too. */
#include "infer/graph/diagnostics.h"
#include "passes/sizes/solver.h"

bool dxi_has_open_caveat(dxi_solver *s)
{
    const dx_graph *graph = dx_report_graph(s->report);
    for (size_t i = 0; i < graph->caveats.count; i++)
        if (graph->caveats.items[i].kind != DX_CAVEAT_TRUSTED &&
            !dxi_caveat_on_sizes(s, &graph->caveats.items[i]))
            return true;
    return false;
}

/* Returns a graph that the caller frees, or NULL. */
static dx_graph *infer_at(dxi_solver *s, const int64_t *point)
{
    dx_graph *graph = dxi_start_bound_graph(s->report);
    for (size_t i = 0; graph && i < s->symbols.count; i++)
        dx_graph_assume(graph, dx_eq(s->ctx, s->symbols.items[i], dx_integer(s->ctx, point[i])));
    if (graph && dxi_build_for_report(s->report, graph))
        dx_graph_finish(graph);
    return graph;
}

bool dxi_confirm_point(dxi_solver *s, const int64_t *point)
{
    if (!s->confirms_points || !dxi_ok(s->ctx))
        return dxi_ok(s->ctx);
    dx_graph *graph = infer_at(s, point);
    const dx_diagnostic *error =
        graph && dxi_ok(s->ctx) ? dxi_first_error(graph->diagnostics.items, graph->diagnostics.count) : NULL;
    const bool passes = !error;
    if (error && !s->first_rejection)
        s->first_rejection = dxi_format(
            &s->scratch, "%s meets the requirements, but `dimexpr check --bind` finds an error: %s",
            dxi_point_text(s, point), error->message);
    s->rejections += !passes;
    dx_graph_free(graph);
    /* The user did not ask for this graph, so a limit that it meets is not their failure. */
    dxi_forgive(s->ctx, DX_ERR_LIMIT);
    return passes && dxi_ok(s->ctx);
}
