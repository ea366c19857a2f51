/* Plans of one operator, built through the same graph and rules as any other. */
#include "kernels/dtype.h"
#include "kernels/plan.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_EXPLANATION = 1024 };

static bool usable(dx_ctx *ctx, bool given)
{
    if (!given)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "an argument is NULL");
    return given && dx_ctx_status(ctx) == DX_OK;
}

/* Starts a node whose input has the dtype and rank of `like`, and a symbol for each size. */
static dx_node *start_node(dx_graph *graph, const char *op, const DLTensor *like)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    if (like->ndim < 0)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "a tensor's rank is negative");
    dx_shape shape = {0};
    for (int axis = 0; axis < like->ndim && dx_ctx_status(ctx) == DX_OK; axis++) {
        char name[24];
        snprintf(name, sizeof name, "size%d", axis);
        dx_shape_append(ctx, &shape, dx_symbol(ctx, name));
    }
    const dx_type *type = dx_tensor_type(ctx, dxi_from_dlpack(like->dtype), &shape);
    const dx_value *input = dx_graph_add_input(graph, "input", type);
    return dx_node_new(graph, op, &input, 1);
}

static dx_plan *finish_plan(dx_graph *graph, dx_node *node)
{
    const size_t count = node ? dxi_result_count(dx_node_op(node)) : 0;
    const bool is_inferred = dx_node_infer(node, NULL, count) == DX_OK;
    for (size_t i = 0; is_inferred && i < count; i++)
        dx_graph_add_output(graph, dx_node_output(node, i));
    dx_plan *plan = dx_plan_new(graph);
    dx_graph_free(graph);
    return plan;
}

dx_plan *dx_plan_reduce(dx_ctx *ctx, const DLTensor *like, const dx_reduction *reduction)
{
    dx_reduction known = {0};
    if (reduction && !dxi_read_sized(reduction, &known, sizeof known))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "set the reduction's size to sizeof(dx_reduction)");
    if (!usable(ctx, like && known.op && (known.axes || !known.axis_count)))
        return NULL;
    if (known.correction != 0 && strcmp(known.op, "var") != 0 && strcmp(known.op, "std") != 0 &&
        strcmp(known.op, "var_mean") != 0)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "only var, std and var_mean take a correction");
    dx_graph *graph = dx_graph_new(ctx);
    dx_node *node = start_node(graph, known.op, like);
    dx_node_set_int(node, "keepdim", known.keepdim);
    if (known.axis_count)
        dx_node_set_ints(node, "axes", known.axes, known.axis_count);
    if (known.correction != 0)
        dx_node_set_float(node, "correction", known.correction);
    if (known.out_dtype != DX_DTYPE_UNKNOWN)
        dx_node_set_int(node, "out_dtype", known.out_dtype);
    return finish_plan(graph, node);
}

dx_plan *dx_plan_broadcast_to(dx_ctx *ctx, const DLTensor *like, const int64_t *shape, size_t rank)
{
    if (!usable(ctx, like && (shape || !rank)))
        return NULL;
    dx_graph *graph = dx_graph_new(ctx);
    dx_node *node = start_node(graph, "broadcast_to", like);
    dx_node_set_ints(node, "shape", shape, rank);
    return finish_plan(graph, node);
}

/* Returns memory from the plan's allocator, which promises less than a workspace's alignment. */
static char *lend_workspace(dx_ctx *ctx, const dx_plan *plan, size_t size, dx_run_options *options)
{
    char *block = plan->allocator(plan->payload, NULL, size + DXI_PACK_BYTES);
    if (!block) {
        dx_ctx_fail(ctx, DX_ERR_NOMEM, "out of memory for a workspace");
        return NULL;
    }
    options->workspace = block + (0 - (uintptr_t)block) % DXI_PACK_BYTES;
    options->workspace_size = size;
    return block;
}

/* Frees the plan, which is NULL if the context has failed. */
static dx_status run_once(dx_ctx *ctx, dx_plan *plan, const DLTensor *input, const DLTensor *output,
                          const dx_run_options *given)
{
    if (!plan)
        return dx_ctx_status(ctx);
    dx_run_options options = {.size = sizeof options};
    if (given && !dxi_read_sized(given, &options, sizeof options))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "set the options' size to sizeof(dx_run_options)");
    options.size = sizeof options;
    if (plan->output_count > 1)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the operator has two outputs: run the plan of dx_plan_reduce()");

    int64_t sizes[DX_MAX_RANK];
    DLTensor measured = {.ndim = DX_MAX_RANK, .shape = sizes};
    size_t needed = 0;
    const char *why = NULL;
    dx_status status = dx_plan_measure(plan, input, 1, &measured, 1, &needed, &why);
    const bool is_measured = status == DX_OK;
    const bool lends = needed && !options.workspace && dxi_on_host(input->device);
    char *lent = lends ? lend_workspace(ctx, plan, needed, &options) : NULL;
    if (status == DX_OK && dx_ctx_status(ctx) == DX_OK)
        status = dx_plan_run(plan, input, 1, output, 1, &options, &why);
    if (status != DX_OK) {
        char text[LONGEST_EXPLANATION];
        const bool is_explained =
            dx_plan_explain(plan, input, 1, is_measured ? output : NULL, 1, &options, text, sizeof text) > 0;
        dx_ctx_fail(ctx, status, "%s", is_explained ? text : why);
    }
    if (lent)
        plan->allocator(plan->payload, lent, 0);
    dx_plan_free(plan);
    return dx_ctx_status(ctx);
}

dx_status dx_reduce(dx_ctx *ctx, const DLTensor *input, const dx_reduction *reduction, const DLTensor *output,
                    const dx_run_options *options)
{
    return run_once(ctx, dx_plan_reduce(ctx, input, reduction), input, output, options);
}

dx_status dx_broadcast_to(dx_ctx *ctx, const DLTensor *input, const DLTensor *output,
                          const dx_run_options *options)
{
    if (!usable(ctx, output != NULL))
        return dx_ctx_status(ctx);
    if (output->ndim < 0)
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "a tensor's rank is negative");
    return run_once(ctx, dx_plan_broadcast_to(ctx, input, output->shape, (size_t)output->ndim), input, output,
                    options);
}
