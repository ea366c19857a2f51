/* Optimising a graph. The first draft drops or changes the nodes that enforce requirements as freely as any
 * other, since most requirements have many. Those whose requirements it has lost then stay in the next draft.
 */
#include "passes/rewrite/rewrite_internal.h"
#include "passes/rewrite/rewriter.h"
#include "passes/rewrite/verify.h"

enum { MOST_CHOOSY_ROUNDS = 4 };

static bool protect_all(dxi_roles *roles)
{
    bool has_protected = false;
    for (size_t i = 0; i < roles->graph->premises.count; i++)
        if (roles->graph->premises.items[i].node)
            has_protected |= dxi_protect(roles, roles->graph->premises.items[i].node);
    return has_protected;
}

/* Returns whether another round could do better. */
static bool try_once(dx_rewrite *rewrite, dxi_roles *roles, const dxi_map *spellings, size_t round)
{
    dx_ctx *ctx = rewrite->report->ctx;
    dxi_arena arena = {.ctx = ctx};
    dxi_draft_body *draft = dxi_rewrite_graph(roles, spellings, &arena);
    dx_graph *graph = draft ? dxi_start_bound_graph(rewrite->report) : NULL;
    bool has_protected = false;
    if (graph) {
        for (size_t i = 0; i < draft->inputs.count; i++)
            draft->inputs.items[i]->type =
                dxi_type_at_bound_sizes(rewrite->report, draft->inputs.items[i]->type);
        dxi_prune_draft(draft, &arena);
        dxi_name_draft(draft, &arena);
        dxi_build_draft(draft, roles->version, graph);
    }
    if (graph && dxi_ok(ctx))
        rewrite->mismatch = dxi_find_mismatch(roles, draft, graph, &has_protected);
    dxi_arena_free(&arena);
    if (!rewrite->mismatch && dx_graph_finish(graph) == DX_OK) {
        rewrite->graph = graph;
        return false;
    }
    dx_graph_free(graph);
    if (!has_protected || round >= MOST_CHOOSY_ROUNDS)
        has_protected |= protect_all(roles);
    dxi_update_roles(roles);
    return has_protected && dxi_ok(ctx);
}

static bool is_frozen(dx_report *report, const dx_graph *graph)
{
    bool is_bound = false;
    for (size_t i = 0; i < graph->top.inputs.count; i++) {
        const dx_exprs given = graph->top.inputs.items[i]->type->dims;
        const dx_exprs now = dx_type_dims(dxi_type_at_bound_sizes(report, graph->top.inputs.items[i]->type));
        for (size_t axis = 0; axis < now.count && axis < given.count; axis++) {
            if (now.items[axis]->kind != DX_INTEGER)
                return false;
            is_bound |= now.items[axis] != given.items[axis];
        }
    }
    return is_bound;
}

static void optimize(dx_rewrite *rewrite)
{
    dx_report *report = rewrite->report;
    /* It is not finished, so each type rests only on the nodes before it. The new graph shares its
     * attributes. */
    dx_graph *old = dxi_start_bound_graph(report);
    if (!old || !dxi_build_for_report(report, old))
        return;
    dxi_arena arena = {.ctx = report->ctx};
    dxi_roles roles = dxi_find_roles(old, is_frozen(report, old), &arena);
    const dxi_map spellings = dxi_find_spellings(old, dx_report_graph(report), &arena);
    for (size_t round = 1; dxi_ok(report->ctx) && try_once(rewrite, &roles, &spellings, round);)
        round++;
    dxi_arena_free(&arena);
    if (rewrite->graph)
        dxi_summarise_rewrite(rewrite, dx_report_graph(report));
}

dx_status dxi_run_for_rewrite(dx_report *report)
{
    if (dx_report_set_runtime(report, DX_RUNTIME_ONNXRUNTIME) == DX_OK)
        report->distrusts = DXI_DISTRUST_DEFAULTS | DXI_DISTRUST_DECLARED_SIZES | DXI_DISTRUST_ITEM_SIZES |
                            DXI_DISTRUST_SMALL_VALUES;
    return dx_report_run(report);
}

dx_rewrite *dx_optimize(dx_report *report)
{
    if (!report)
        return NULL;
    dx_ctx *ctx = report->ctx;
    if (report->late_texts.count > 0)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                    "a model can be optimised under assumptions on its inputs only, not under `%s`",
                    report->late_texts.items[0]);
    const dx_status verdict = dxi_run_for_rewrite(report);
    for (size_t i = 0; i < report->bound_sizes.count; i++)
        if (dx_expr_has_fresh_symbol(report->bound_sizes.items[i]))
            dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                        "%s is known only at run time, so a model cannot be frozen at it",
                        dx_expr_name(report->bound_sizes.items[i]));
    dx_rewrite *rewrite =
        dxi_ok(ctx) ? dxi_copy(&ctx->arena, &(dx_rewrite){report, dxi_write_optimized}, 1, sizeof(dx_rewrite))
                    : NULL;
    if (rewrite && verdict == DX_OK)
        optimize(rewrite);
    return dxi_ok(ctx) ? rewrite : NULL;
}

dx_graph *dx_rewrite_graph(const dx_rewrite *rewrite)
{
    return rewrite ? rewrite->graph : NULL;
}
