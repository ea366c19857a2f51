#include "dimexpr/options.h"
#include "infer/graph/simplify_type.h"
#include "passes/unfreeze/unfreezing.h"

#include <string.h>

static void *new_array(dx_ctx *ctx, size_t count, size_t size)
{
    return dxi_alloc_zeroed(&ctx->arena, count + 1, size);
}

static bool infer_old_graph(dxi_unfreezing *job)
{
    dx_report *report = job->rewrite.report;
    dx_ctx *ctx = report->ctx;
    dx_graph *old = job->old = dxi_start_bound_graph(report);
    if (!old || !dxi_build_for_report(report, old) || dx_graph_finish(old) != DX_OK)
        return false;
    job->declared = (const dx_type **)new_array(ctx, old->top.inputs.count, sizeof(dx_type *));
    job->inputs = new_array(ctx, old->top.inputs.count, sizeof(dxi_place));
    job->outputs = new_array(ctx, old->top.outputs.count, sizeof(dxi_place));
    for (size_t i = 0; i < old->top.inputs.count && dxi_ok(ctx); i++) {
        dx_value *input = old->top.inputs.items[i];
        job->declared[i] = dxi_type_at_bound_sizes(report, input->type);
        const dx_type *simplified = dxi_simplify_type(old, input->type);
        input->type = simplified ? simplified : input->type;
    }
    return dxi_ok(ctx);
}

static bool is_live(const dxi_unfreezer *u, const dx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (dxi_tensor_of(u, &node->outputs[i])->value && dxi_tensor_of(u, &node->outputs[i])->value->is_live)
            return true;
    return false;
}

/* Returns the pruned draft, or NULL on failure and after a refusal. */
static dxi_draft_body *make_draft(dxi_unfreezing *job, dxi_rewriter *r)
{
    dxi_unfreezer u = {r->ctx,
                       r,
                       job->traced,
                       job->batch,
                       DXI_NEW_ZEROED(r->arena, dxi_tensor, job->old->value_ids + 1),
                       dxi_find_varying(job->old, job->inputs, r->arena),
                       {job->old, job->traced, {.arena = r->arena}}};
    dxi_draft_body *draft = dxi_ok(r->ctx) ? dxi_walk_body(&u, &job->old->top, job->inputs) : NULL;
    if (draft)
        dxi_place_outputs(job, &u);
    dxi_finish_body(&u, draft, job->outputs);
    job->refusal = u.refusal;
    if (!draft || !dxi_may_go_on(&u))
        return NULL;
    dxi_prune_draft(draft, r->arena);
    for (size_t i = 0; i < u.repairs.count; i++)
        if (is_live(&u, u.repairs.items[i].node))
            (void)DXI_PUSH(&r->ctx->arena, job->repairs, u.repairs.items[i]);
    for (size_t i = 0; i < job->old->premises.count; i++) {
        const dxi_premise *premise = &job->old->premises.items[i];
        if (premise->kind == DXI_REQUIRED && premise->node && !is_live(&u, premise->node))
            (void)DXI_PUSH(&r->ctx->arena, job->dropped, *premise);
    }
    return draft;
}

static void build(dxi_unfreezing *job, dxi_draft_body *draft, const dxi_rewriter *r)
{
    dx_graph *graph = dx_graph_new(r->ctx);
    if (dx_graph_set_runtime(graph, job->old->runtime) != DX_OK)
        return;
    dxi_graph_distrust(graph, job->old->distrusts);
    for (size_t i = 0; i < draft->inputs.count; i++)
        draft->inputs.items[i]->type = dxi_new_input_type(job, i);
    dxi_name_draft(draft, r->arena);
    if (dxi_ok(r->ctx))
        dxi_build_draft(draft, r->roles->version, graph);
    if (dx_graph_finish(graph) == DX_OK)
        job->refusal = dxi_verify_unfrozen(job, draft, graph);
    if (dxi_ok(r->ctx) && !job->refusal)
        job->rewrite.graph = graph;
}

static void unfreeze(dxi_unfreezing *job)
{
    if (!infer_old_graph(job) || !dxi_place_inputs(job))
        return;
    dxi_arena arena = {.ctx = job->old->ctx};
    const dxi_roles roles = dxi_plain_roles(job->old, &arena);
    dxi_rewriter r = dxi_new_rewriter(&roles, &(dxi_map){.arena = &arena}, &arena);
    dxi_draft_body *draft = dxi_ok(arena.ctx) ? make_draft(job, &r) : NULL;
    if (draft)
        build(job, draft, &r);
    dxi_free_rewriter(&r);
    dxi_arena_free(&arena);
    if (job->rewrite.graph)
        dxi_summarise_rewrite(&job->rewrite, job->rewrite.graph);
}

/* Options. */

/* A file has a size's name as bare text, where anything but an identifier may be read as a formula. */
static const dx_expr *batch_named(dx_ctx *ctx, const char *name)
{
    const dx_expr *batch = dx_symbol(ctx, name);
    const char *printed = dx_print(ctx, batch);
    if (printed && strcmp(printed, name) != 0)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the batch needs a name such as batch or n, not %s", printed);
    return batch;
}

static dx_unfreeze_options read_options(dx_ctx *ctx, const dx_unfreeze_options *given)
{
    dx_unfreeze_options options;
    dxi_read_options(ctx, given, &options, sizeof options);
    for (size_t i = 0; i < options.axis_count && dxi_ok(ctx); i++)
        dxi_accept(ctx, options.axes && options.axes[i].name);
    return options;
}

/* The new graph must run wherever its inputs allow, and they can state only sizes. */
static void refuse_narrowing(const dx_report *report)
{
    bool is_on_sizes =
        report->assumptions.count + report->late_texts.count + report->late_bindings.count == 0;
    for (size_t i = 0; i < report->bound_sizes.count; i++)
        is_on_sizes &= !dx_expr_is_signed_symbol(report->bound_sizes.items[i]);
    if (!is_on_sizes)
        dx_ctx_fail(report->ctx, DX_ERR_ARGUMENT,
                    "a model can be unfrozen at bound input sizes, but not at values or under assumptions");
}

dx_rewrite *dx_unfreeze(dx_report *report, const dx_unfreeze_options *options)
{
    if (!report)
        return NULL;
    dx_ctx *ctx = report->ctx;
    dxi_unfreezing job = {{report, .write = dxi_write_unfreezing}, read_options(ctx, options)};
    /* It is made first, so that no size of inference's takes the name. */
    job.batch = job.options.name ? batch_named(ctx, job.options.name) : NULL;
    refuse_narrowing(report);
    if (dxi_run_for_rewrite(report) == DX_OK)
        unfreeze(&job);
    job.options = (dx_unfreeze_options){0};
    return dxi_ok(ctx) ? dxi_copy(&ctx->arena, &job, 1, sizeof job) : NULL;
}
