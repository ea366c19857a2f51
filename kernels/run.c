/* Runs a plan: computes its sizes and offsets, checks every tensor, and only then hands
 * jobs to a back end. */
#include "kernels/describe.h"
#include "kernels/dtype.h"
#include "kernels/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Addresses from `begin` up to `end`. */
typedef struct span {
    uintptr_t begin, end;
} span;

typedef struct run {
    const dx_plan *plan;
    const DLTensor *inputs, *outputs;
    const char *why;
    const dxi_planned_tensor *misfit; /* Whose dtype or shape was refused, if that is why. */
    bool is_refused_by_program;
    const dxi_backend *backend;
    DLDevice device;
    int64_t partials_offset, workspace_size;
    int64_t counts[DXI_MAX_TENSORS]; /* Elements of each tensor. */
    const int64_t *shapes[DXI_MAX_TENSORS];
    int64_t widest;
    int64_t *slots;
} run;

/* At most DXI_MAX_SLOTS. Most plans need few, and a run takes no more of the stack than that. */
static size_t slot_room(const dx_plan *plan)
{
    return plan && dx_program_slot_count(plan->program) ? dx_program_slot_count(plan->program) : 1;
}

static dx_status refuse(run *r, dx_status status, const char *why)
{
    r->why = why;
    return status;
}

static dx_status refuse_misfit(run *r, const dxi_planned_tensor *tensor)
{
    r->misfit = tensor;
    return refuse(r, DX_ERR_SHAPE, tensor->mismatch);
}

static dx_status refuse_size(run *r)
{
    return refuse(r, DX_ERR_DOMAIN, "a tensor's size in bytes is beyond int64");
}

static DLDataType dtype_of(const run *r, const dxi_planned_tensor *tensor)
{
    return tensor->dtype.bits ? tensor->dtype : r->inputs[tensor->origin].dtype;
}

static int64_t element_bytes(const run *r, const dxi_planned_tensor *tensor)
{
    const DLDataType dtype = dtype_of(r, tensor);
    return (int64_t)dtype.bits * dtype.lanes / 8;
}

/* Returns the caller's tensor, or NULL for one in the workspace. */
static const DLTensor *given_for(const run *r, int index)
{
    const dxi_planned_tensor *tensor = &r->plan->tensors[index];
    if (dxi_in_workspace(tensor))
        return NULL;
    return tensor->output == DXI_NO_INDEX ? &r->inputs[index] : &r->outputs[tensor->output];
}

static dx_status check_device(run *r, DLDevice device)
{
    if (!dxi_on_host(device) && device.device_type != kDLCUDA && device.device_type != kDLCUDAManaged)
        return refuse(r, DX_ERR_DEVICE, "a tensor is on neither the CPU nor a CUDA device");
    /* Managed memory names no device, so it goes with any. */
    if (device.device_type == kDLCUDA && r->device.device_type == kDLCUDAManaged)
        r->device = device;
    if (dxi_on_host(device) != dxi_on_host(r->device) ||
        (device.device_type == kDLCUDA && device.device_id != r->device.device_id))
        return refuse(r, DX_ERR_DEVICE, "the tensors are not all on one device");
    return DX_OK;
}

/* Checks all but the sizes and the data. */
static dx_status check_kind(run *r, const dxi_planned_tensor *tensor, const DLTensor *given)
{
    if (given->ndim != tensor->rank || !dxi_same_dlpack(given->dtype, dtype_of(r, tensor)))
        return refuse_misfit(r, tensor);
    if (given->ndim > 0 && !given->shape)
        return refuse(r, DX_ERR_ARGUMENT, "a tensor's shape is NULL");
    if (given->dtype.bits * given->dtype.lanes % 8 != 0 || element_bytes(r, tensor) == 0)
        return refuse(r, DX_ERR_SHAPE, "an element must be a whole number of bytes");
    return check_device(r, given->device);
}

static dx_status compute_sizes(run *r)
{
    const dx_plan *plan = r->plan;
    r->widest = 0;
    r->device = r->inputs[0].device;
    for (int i = 0; i < plan->input_count; i++) {
        const dx_status status = check_kind(r, &plan->tensors[i], &r->inputs[i]);
        if (status != DX_OK)
            return status;
        r->shapes[i] = r->inputs[i].shape;
        if (!plan->tensors[i].dtype.bits && element_bytes(r, &plan->tensors[i]) > r->widest)
            r->widest = element_bytes(r, &plan->tensors[i]);
    }
    r->shapes[plan->input_count] = &r->widest;
    r->backend = dxi_on_host(r->device) ? dxi_cpu_backend() : dxi_cuda_backend();
    if (!r->backend)
        return refuse(r, DX_ERR_DEVICE, "this build of dimexpr has no CUDA kernels");
    const dx_status status = dx_program_run(plan->program, r->shapes, r->slots, &r->why);
    r->is_refused_by_program = status != DX_OK;
    return status;
}

/* Returns false if the tensor's bytes are beyond int64. */
static bool count_elements(const run *r, const dxi_planned_tensor *tensor, int64_t *count)
{
    bool overflows = false;
    *count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        const int64_t size = r->slots[tensor->slots[axis]];
        overflows |= __builtin_mul_overflow(*count, size, count);
        if (size == 0)
            return true;
    }
    int64_t bytes;
    return !overflows && !__builtin_mul_overflow(*count, element_bytes(r, tensor), &bytes);
}

/* Returns how many real numbers or integers a reduction gives. */
static int64_t result_count(const run *r, int index)
{
    return r->counts[index] * (r->plan->tensors[index].reduction.is_complex ? 2 : 1);
}

static int64_t max_parts(const run *r, int index)
{
    const dxi_planned_tensor *tensor = &r->plan->tensors[index];
    if (!tensor->reduction.axes || r->counts[tensor->source] == 0)
        return 1;
    return r->backend->max_parts(result_count(r, index), r->counts[tensor->source] / r->counts[index]);
}

/* The workspace holds the tensors between operators, where the program has placed them, then one operator's
 * partial results. */
static dx_status measure_workspace(run *r)
{
    const int64_t used = r->plan->arena_slot == DXI_NO_INDEX ? 0 : r->slots[r->plan->arena_slot];
    int64_t partials = 0;
    for (int i = 0; i < r->plan->tensor_count; i++) {
        const dxi_planned_tensor *tensor = &r->plan->tensors[i];
        if (!count_elements(r, tensor, &r->counts[i]))
            return refuse_size(r);
        const int64_t parts = max_parts(r, i);
        if (parts > 1 && parts * result_count(r, i) > partials)
            partials = parts * result_count(r, i);
    }
    r->partials_offset = used;
    return __builtin_add_overflow(used, partials * (int64_t)sizeof(dxi_partial), &r->workspace_size)
               ? refuse_size(r)
               : DX_OK;
}

/* Does all that needs only the inputs' shapes. */
static dx_status begin_run(run *r, const dx_plan *plan, const DLTensor *inputs, size_t input_count,
                           const DLTensor *outputs, size_t output_count)
{
    r->plan = plan;
    r->inputs = inputs;
    r->outputs = outputs;
    r->misfit = NULL;
    r->is_refused_by_program = false;
    if (!plan || !inputs || !outputs)
        return refuse(r, DX_ERR_ARGUMENT, "an argument is NULL");
    if (input_count != (size_t)plan->input_count || output_count != (size_t)plan->output_count)
        return refuse(r, DX_ERR_ARGUMENT, "the plan has a different number of inputs or outputs");
    const dx_status status = compute_sizes(r);
    return status == DX_OK ? measure_workspace(r) : status;
}

static dx_status describe_outputs(run *r, DLTensor *outputs)
{
    for (int i = 0; i < r->plan->tensor_count; i++) {
        const dxi_planned_tensor *tensor = &r->plan->tensors[i];
        if (tensor->output == DXI_NO_INDEX)
            continue;
        DLTensor *output = &outputs[tensor->output];
        if (tensor->rank > 0 && (!output->shape || output->ndim < tensor->rank))
            return refuse(r, DX_ERR_ARGUMENT, "an output's shape has no room for its sizes");
        output->device = r->device;
        output->dtype = dtype_of(r, tensor);
        output->ndim = tensor->rank;
        for (int axis = 0; axis < tensor->rank; axis++)
            output->shape[axis] = r->slots[tensor->slots[axis]];
    }
    return DX_OK;
}

static dx_status end_run(const run *r, dx_status status, const char **why)
{
    if (status != DX_OK && why)
        *why = r->why;
    return status;
}

dx_status dx_plan_measure(const dx_plan *plan, const DLTensor *inputs, size_t input_count, DLTensor *outputs,
                          size_t output_count, size_t *workspace_size, const char **why)
{
    run r;
    int64_t slots[slot_room(plan)];
    r.slots = slots;
    dx_status status = begin_run(&r, plan, inputs, input_count, outputs, output_count);
    if (status == DX_OK)
        status = workspace_size ? describe_outputs(&r, outputs)
                                : refuse(&r, DX_ERR_ARGUMENT, "an argument is NULL");
    if (status == DX_OK)
        *workspace_size = (size_t)r.workspace_size;
    return end_run(&r, status, why);
}

/* Checks the outputs' sizes or the inputs' strides, and finds the addresses that the tensor covers. */
static dx_status check_layout(run *r, int index, const DLTensor *given, span *covered)
{
    const dxi_planned_tensor *tensor = &r->plan->tensors[index];
    const int64_t bytes = element_bytes(r, tensor);
    int64_t compact = 1;
    int64_t reach = bytes;
    uintptr_t begin = (uintptr_t)given->data + given->byte_offset;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        const int64_t size = given->shape[axis];
        if (size != r->slots[tensor->slots[axis]])
            return refuse_misfit(r, tensor);
        if (size == 1 || r->counts[index] == 0)
            continue;
        const int64_t stride = given->strides ? given->strides[axis] : compact;
        if (stride != compact && tensor->output != DXI_NO_INDEX)
            return refuse(r, DX_ERR_ARGUMENT, "an output must be compact and row-major");
        int64_t extent;
        if (__builtin_mul_overflow(stride, (size - 1) * bytes, &extent) || extent == INT64_MIN ||
            __builtin_add_overflow(reach, llabs(extent), &reach))
            return refuse_size(r);
        begin += extent < 0 ? (uintptr_t)extent : 0;
        compact *= size;
    }
    *covered = r->counts[index] ? (span){begin, begin + (uintptr_t)reach} : (span){0, 0};
    if (r->counts[index] && !given->data)
        return refuse(r, DX_ERR_ARGUMENT, "a tensor's data is NULL");
    if (tensor->alignment && (covered->begin & (uintptr_t)(tensor->alignment - 1)))
        return refuse(r, DX_ERR_ARGUMENT, "a reduction's tensors must be aligned to their element size");
    return DX_OK;
}

static bool overlap(span a, span b)
{
    return a.begin < b.end && b.begin < a.end;
}

static dx_status check_memory(run *r, const dx_run_options *options)
{
    const dx_plan *plan = r->plan;
    const uintptr_t start = r->workspace_size ? (uintptr_t)options->workspace : 0;
    const span workspace = {start, start + (uintptr_t)r->workspace_size};
    span spans[DXI_MAX_TENSORS];
    for (int i = 0; i < plan->tensor_count; i++) {
        spans[i] = (span){0, 0};
        if (dxi_in_workspace(&plan->tensors[i]))
            continue;
        const DLTensor *given = given_for(r, i);
        dx_status status = i < plan->input_count ? DX_OK : check_kind(r, &plan->tensors[i], given);
        if (status == DX_OK)
            status = check_layout(r, i, given, &spans[i]);
        if (status != DX_OK)
            return status;
        if (overlap(spans[i], workspace))
            return refuse(r, DX_ERR_ARGUMENT, "the workspace overlaps a tensor");
        for (int other = 0; i >= plan->input_count && other < i; other++) {
            if (overlap(spans[i], spans[other]))
                return refuse(r, DX_ERR_ARGUMENT, "an output overlaps an input or another output");
        }
    }
    if (r->workspace_size && (!start || options->workspace_size < (size_t)r->workspace_size))
        return refuse(r, DX_ERR_ARGUMENT, "the workspace is smaller than dx_plan_measure() asks for");
    if (start % DXI_PACK_BYTES != 0)
        return refuse(r, DX_ERR_ARGUMENT, "the workspace must be aligned to 16 bytes");
    return DX_OK;
}

static char *data_of(const run *r, int index, char *workspace)
{
    const DLTensor *given = given_for(r, index);
    if (!r->counts[index])
        return NULL;
    return given ? (char *)given->data + given->byte_offset
                 : workspace + r->slots[r->plan->tensors[index].offset_slot];
}

static void make_view(const run *r, int index, char *workspace, dxi_view *view)
{
    const dxi_planned_tensor *tensor = &r->plan->tensors[index];
    const DLTensor *given = given_for(r, index);
    view->rank = tensor->rank;
    view->element_bytes = element_bytes(r, tensor);
    view->count = r->counts[index];
    view->data = data_of(r, index, workspace);
    int64_t compact = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        const int64_t size = r->slots[tensor->slots[axis]];
        view->sizes[axis] = size;
        view->strides[axis] = 0;
        if (view->count && size > 1) {
            view->strides[axis] =
                (given && given->strides ? given->strides[axis] : compact) * view->element_bytes;
            compact *= size;
        }
    }
}

static dx_status compute_tensor(const run *r, int index, const dxi_target *target)
{
    const dxi_planned_tensor *tensor = &r->plan->tensors[index];
    char *workspace = target->options.workspace;
    dxi_view input;
    dxi_view output;
    make_view(r, tensor->source, workspace, &input);
    make_view(r, index, workspace, &output);
    if (!tensor->reduction.axes) {
        dxi_broadcast_job job;
        dxi_arrange_broadcast(&input, &output, &job);
        return r->backend->broadcast(&job, target);
    }
    dxi_reduce_job job;
    job.recipe = dxi_recipe_for(&tensor->reduction, input.count / output.count);
    job.outputs =
        (dxi_outputs){output.data, tensor->reduction.gives_mean ? data_of(r, index + 1, workspace) : NULL};
    dxi_arrange_reduce(&input, tensor->reduction.axes, &output, &job);
    job.max_parts = max_parts(r, index);
    job.partials = job.max_parts > 1 ? (dxi_partial *)(workspace + r->partials_offset) : NULL;
    return r->backend->reduce(&job, target);
}

bool dxi_read_sized(const void *given, void *known, size_t known_size)
{
    const size_t size = *(const size_t *)given;
    for (size_t i = known_size; i < size; i++) {
        if (((const char *)given)[i])
            return false;
    }
    memset(known, 0, known_size);
    memcpy(known, given, size < known_size ? size : known_size);
    return size >= sizeof size;
}

static dx_status read_options(run *r, const dx_run_options *given, dx_run_options *options)
{
    if (given && !dxi_read_sized(given, options, sizeof *options))
        return refuse(r, DX_ERR_ARGUMENT, "set the options' size to sizeof(dx_run_options)");
    if (options->threads < 0)
        return refuse(r, DX_ERR_ARGUMENT, "the number of threads is negative");
    return DX_OK;
}

dx_status dx_plan_run(const dx_plan *plan, const DLTensor *inputs, size_t input_count,
                      const DLTensor *outputs, size_t output_count, const dx_run_options *options,
                      const char **why)
{
    run r;
    int64_t slots[slot_room(plan)];
    r.slots = slots;
    dxi_target target = {.why = &r.why};
    dx_status status = read_options(&r, options, &target.options);
    if (status == DX_OK)
        status = begin_run(&r, plan, inputs, input_count, outputs, output_count);
    if (status == DX_OK)
        status = check_memory(&r, &target.options);
    for (int i = (int)input_count; status == DX_OK && i < plan->tensor_count; i++) {
        target.device = r.device;
        if (r.counts[i] > 0 && !plan->tensors[i].is_second_result)
            status = compute_tensor(&r, i, &target);
    }
    return end_run(&r, status, why);
}

/* Explaining. */

static size_t explain_misfit(const run *r, char *text, size_t size)
{
    const dxi_planned_tensor *tensor = r->misfit;
    const DLTensor *given = given_for(r, (int)(tensor - r->plan->tensors));
    const dxi_tensor_text actual = dxi_describe_tensor(given->dtype, given->shape, given->ndim);
    if (tensor->output == DXI_NO_INDEX)
        return (size_t)snprintf(text, size, "%s: it is %s", r->why, actual.text);
    int64_t sizes[DX_MAX_RANK];
    for (int axis = 0; axis < tensor->rank; axis++)
        sizes[axis] = r->slots[tensor->slots[axis]];
    const dxi_tensor_text wanted = dxi_describe_tensor(dtype_of(r, tensor), sizes, tensor->rank);
    return (size_t)snprintf(text, size, "%s: it is %s, and the inputs give %s", r->why, actual.text,
                            wanted.text);
}

size_t dx_plan_explain(const dx_plan *plan, const DLTensor *inputs, size_t input_count,
                       const DLTensor *outputs, size_t output_count, const dx_run_options *options,
                       char *text, size_t size)
{
    run r;
    int64_t slots[slot_room(plan)];
    r.slots = slots;
    dx_run_options known = {0};
    /* With no outputs, the inputs stand in for them and are not read as such. */
    dx_status status = begin_run(&r, plan, inputs, input_count, outputs ? outputs : inputs,
                                 outputs || !plan ? output_count : (size_t)plan->output_count);
    if (status == DX_OK && outputs)
        status = read_options(&r, options, &known);
    if (status == DX_OK && outputs)
        status = check_memory(&r, &known);
    size = text ? size : 0;
    if (r.is_refused_by_program)
        return dx_program_explain(plan->program, r.shapes, r.slots, text, size);
    return r.misfit ? explain_misfit(&r, text, size)
                    : (size_t)snprintf(text, size, "%s", status == DX_OK ? "" : r.why);
}
