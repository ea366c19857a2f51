/* Where the batch is in the inputs and the outputs. What is not plain must be said by the user. */
#include "dimexpr/suggest.h"
#include "dimexpr/symbols.h"
#include "infer/type/shapes_internal.h"
#include "passes/unfreeze/unfreezing.h"

#include <string.h>

#define REFUSE(job, help_text, ...)                          \
    ((job)->refusal = dxi_new_refusal((job)->old->ctx, NULL, \
                                      dxi_format(&(job)->old->ctx->arena, __VA_ARGS__), help_text))

/* The user's word. */

static void check_names(const dxi_unfreezing *job)
{
    dxi_arena scratch = {.ctx = job->old->ctx};
    const dxi_value_list *const lists[] = {&job->old->top.inputs, &job->old->top.outputs};
    DXI_LIST(const char *) names = {0};
    for (size_t list = 0; list < DX_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            (void)DXI_PUSH(&scratch, names, lists[list]->items[i]->name);
    for (size_t i = 0; i < job->options.axis_count && dxi_ok(scratch.ctx); i++) {
        size_t found = 0;
        while (found < names.count && strcmp(names.items[found], job->options.axes[i].name) != 0)
            found++;
        if (found == names.count)
            dxi_fail_unknown_name(scratch.ctx, "input or output", job->options.axes[i].name, names.items,
                                  names.count);
    }
    dxi_arena_free(&scratch);
}

/* Returns whether the user has named the value. If so, stores the axis, or SIZE_MAX for none. */
static bool find_given_axis(const dxi_unfreezing *job, const dx_value *value, size_t *axis)
{
    for (size_t i = job->options.axis_count; i--;) {
        const dx_batch_axis *given = &job->options.axes[i];
        if (strcmp(given->name, value->name) != 0)
            continue;
        *axis = SIZE_MAX;
        if (given->axis != DX_NO_BATCH_AXIS &&
            !dxi_axis_from_front(given->axis, value->type->dims.count, axis))
            dx_ctx_fail(job->old->ctx, DX_ERR_ARGUMENT, "`%s` is %s, so it has no axis %d", value->name,
                        dx_type_print(job->old->ctx, value->type), given->axis);
        return dxi_ok(job->old->ctx);
    }
    return false;
}

static const char *ask_for_axis(const dxi_unfreezing *job, const dx_value *value)
{
    return dxi_format(
        &job->old->ctx->arena,
        "say which axis holds the batch with --axis %s=AXIS, or that none does with --axis %s=none",
        value->name, value->name);
}

/* Inputs. */

static size_t batch_axis_of(dxi_unfreezing *job, const dx_value *input)
{
    size_t axis = SIZE_MAX;
    if (find_given_axis(job, input, &axis) || input->has_default)
        return axis;
    if (!input->type->dims.items)
        REFUSE(job,
               dxi_format(&job->old->ctx->arena,
                          "give it a shape with --input, or share it with --axis %s=none", input->name),
               "the input `%s` is not a tensor of known rank", input->name);
    return input->type->dims.count > 0 ? 0 : SIZE_MAX;
}

static void take_traced_size(dxi_unfreezing *job, const dx_value *input, size_t axis, const dx_value **first)
{
    dx_ctx *ctx = job->old->ctx;
    const dx_expr *size = input->type->dims.items[axis];
    int64_t number = 0;
    if (*first && size != job->traced)
        REFUSE(job, ask_for_axis(job, input), "the batch is %s in `%s`, but axis %zu of `%s` is %s",
               dx_print(ctx, job->traced), (*first)->name, axis, input->name, dx_print(ctx, size));
    else if (dx_expr_name(size))
        REFUSE(job,
               dxi_format(&ctx->arena,
                          "if it is the batch, and the model is right at one size only, give that size, as "
                          "in --bind %s=1; otherwise %s",
                          dx_print(ctx, size), ask_for_axis(job, input)),
               "axis %zu of `%s` is dynamic already: it is %s", axis, input->name, dx_print(ctx, size));
    else if (!dx_expr_int64(size, &number) || number == 0)
        REFUSE(job, ask_for_axis(job, input), "axis %zu of `%s` is %s, which is no batch", axis, input->name,
               dx_print(ctx, size));
    job->traced = size;
    *first = *first ? *first : input;
}

/* A name that the model gave its batch stays, since runtimes can be told to fix a size by its name. */
static void name_batch(dxi_unfreezing *job)
{
    dx_ctx *ctx = job->old->ctx;
    const dx_graph *general = job->rewrite.report->general;
    for (size_t i = 0; i < job->old->top.inputs.count && !job->batch; i++) {
        const dx_exprs dims = dx_type_dims(dx_value_type(dx_graph_input(general, i)));
        if (job->inputs[i].inner && dx_expr_name(dims.items[job->inputs[i].axis]))
            job->batch = dims.items[job->inputs[i].axis];
    }
    if (!job->batch)
        job->batch = dx_symbol(ctx, "batch");
    bool is_taken = job->batch && job->batch->flags & (DXI_ANY_SIGN | DXI_GENERATED);
    for (size_t i = 0; i < job->old->top.inputs.count; i++)
        for (size_t axis = 0; axis < job->declared[i]->dims.count; axis++)
            is_taken |= !(job->inputs[i].inner && job->inputs[i].axis == axis) &&
                        dxi_has_symbol(ctx, job->declared[i]->dims.items[axis], job->batch);
    if (is_taken)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                    "the model has another use for the name %s; give the batch another with --name",
                    dx_print(ctx, job->batch));
}

bool dxi_place_inputs(dxi_unfreezing *job)
{
    dx_ctx *ctx = job->old->ctx;
    const dx_value *first = NULL;
    check_names(job);
    for (size_t i = 0; i < job->old->top.inputs.count && dxi_ok(ctx) && !job->refusal; i++) {
        const size_t axis = batch_axis_of(job, job->old->top.inputs.items[i]);
        if (axis == SIZE_MAX)
            continue;
        job->inputs[i] = (dxi_place){axis, dx_integer(ctx, 1)};
        take_traced_size(job, job->old->top.inputs.items[i], axis, &first);
    }
    if (!first && !job->refusal)
        REFUSE(job, NULL, "no input has an axis for a batch");
    if (dxi_ok(ctx) && !job->refusal)
        name_batch(job);
    return dxi_ok(ctx) && !job->refusal;
}

const dx_type *dxi_new_input_type(const dxi_unfreezing *job, size_t index)
{
    const dx_type *declared = job->declared[index];
    if (!job->inputs[index].inner)
        return declared;
    dx_shape shape = dxi_shape_of(declared->dims);
    shape.dims[job->inputs[index].axis] = job->batch;
    return dx_tensor_type(job->old->ctx, declared->dtype, &shape);
}

/* Outputs. */

static dxi_place leading_place(const dxi_unfreezer *u, const dx_value *output, size_t axis)
{
    const dx_expr *inner = dxi_whole_quotient(u->ctx, output->type->dims.items[axis], u->traced);
    return (dxi_place){axis, inner ? inner : u->traced};
}

/* At a traced batch of 1, an output with no axis for the batch gets the samples' results one after another.
 */
static dxi_place natural_place(const dxi_unfreezer *u, const dx_value *output)
{
    const dx_exprs dims = output->type->dims;
    const dxi_place own = dxi_tensor_of(u, output)->place;
    if (!dxi_is_traced_at_one(u) || dims.items[own.axis] == u->traced)
        return own;
    const dxi_place neighbour = dxi_place_in_view(u->ctx, dims, own, dims, u->traced);
    return neighbour.inner && dims.items[neighbour.axis] == u->traced ? neighbour
                                                                      : leading_place(u, output, 0);
}

static dxi_place place_of_output(dxi_unfreezing *job, const dxi_unfreezer *u, const dx_value *output)
{
    const dxi_place own = dxi_tensor_of(u, output)->place;
    size_t axis = SIZE_MAX;
    if (!find_given_axis(job, output, &axis)) {
        if (!own.inner && !output->is_input)
            REFUSE(job, ask_for_axis(job, output),
                   "the output `%s` depends on no sample, so it may or may not be meant for each",
                   output->name);
        return own.inner ? natural_place(u, output) : own;
    }
    if (own.inner && (axis == SIZE_MAX || (!dxi_is_traced_at_one(u) && axis != own.axis)))
        REFUSE(job, NULL, "the output `%s` has the batch on axis %zu", output->name, own.axis);
    if (axis == SIZE_MAX || (own.inner && !dxi_is_traced_at_one(u)))
        return own;
    return leading_place(u, output, axis);
}

void dxi_place_outputs(dxi_unfreezing *job, dxi_unfreezer *u)
{
    for (size_t i = 0; i < job->old->top.outputs.count && dxi_ok(u->ctx) && !job->refusal; i++)
        job->outputs[i] = place_of_output(job, u, job->old->top.outputs.items[i]);
    u->refusal = job->refusal;
}
