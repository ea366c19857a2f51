/* Makes a case's tensors, and runs it. */
#include "tests/support/kernels/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool case_is(const kernel_case *c, const char *op)
{
    return strcmp(c->op, op) == 0;
}

static void *allocate(size_t bytes)
{
    void *block = malloc(bytes ? bytes : 1);
    if (!block)
        abort();
    return memset(block, UNWRITTEN, bytes);
}

static int64_t *copy_of(const int64_t *items, int count)
{
    return memcpy(allocate(sizeof *items * (size_t)count), items, sizeof *items * (size_t)count);
}

static DLDataType dlpack_type(const kernel_case *c, dx_dtype dtype)
{
    return dtype ? format_of(dtype)->dlpack : (DLDataType){kDLOpaqueHandle, 8, (uint16_t)c->odd_bytes};
}

static held_tensor hold(DLDataType dtype, const int64_t *sizes, const int64_t *strides, int rank, int skew)
{
    const int64_t bytes = (int64_t)dtype.bits / 8 * dtype.lanes;
    held_tensor held = {
        {NULL, {kDLCPU}, rank, dtype, copy_of(sizes, rank), strides ? copy_of(strides, rank) : NULL},
        .count = 1};
    int64_t before = 0;
    int64_t reach = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t extent = (sizes[axis] - 1) * (strides ? strides[axis] : held.count);
        before -= extent < 0 ? extent : 0;
        reach += llabs(extent);
        held.count *= sizes[axis];
    }
    held.tensor.byte_offset = (uint64_t)(skew + (held.count ? before * bytes : 0));
    held.bytes = (size_t)(skew + (held.count ? reach * bytes : 0));
    held.tensor.data = allocate(held.bytes);
    return held;
}

static const long double specials[] = {NAN, INFINITY, -INFINITY, -0.0L, 0, 0x1p-20L, -0x1p-130L, 70000};

static long double draw_noise(choices *random)
{
    return (long double)choose(random, 1 << 30) * 0x1p-29L - 1;
}

/* Near 1 in size, since most other products are 0 or overflow. */
static long double draw_factor(const kernel_case *c, choices *random)
{
    const long double noise = draw_noise(random);
    if (c->style == WITH_SPECIALS && one_in(random, 200))
        return specials[choose(random, 5)];
    if (c->style == EXTREME)
        return ldexpl(noise, (int)(draw_noise(random) * (1 - format_of(c->dtype)->least_exponent)) + 1);
    return copysignl(format_of(c->dtype)->digits ? 1 + noise * noise / 64 : 1 + 2 * (noise > 0.98L), noise);
}

/* The seed picks one size for most elements, near a limit of the dtype or of its squares. */
static long double draw_extreme(const kernel_case *c, choices *random)
{
    static const double shares[] = {1, -1, -1.03, 0.39, -0.39, 0.5, -0.5, -0.7};
    const double share = shares[(one_in(random, 3000) ? choose(random, 8) : c->seed) % DX_COUNT(shares)];
    /* A sum, unlike a variance, may overflow on the way. */
    const int headroom = case_is(c, "sum") || case_is(c, "mean") ? 24 : -2;
    return ldexpl(draw_noise(random), (int)(share * -format_of(c->dtype)->least_exponent) - headroom);
}

static long double draw_value(const kernel_case *c, choices *random, bool first)
{
    const long double noise = draw_noise(random);
    switch (c->style) {
    case FAR_FROM_ZERO:
        return (format_of(c->dtype)->dlpack.bits > 16 ? 3e6L : 100) + 3 * noise;
    case OUTLIER_FIRST:
        return first ? 30000 : noise;
    case CONSTANT:
        return (long double)(c->seed % 3) * 1.1L;
    case WITH_SPECIALS:
        return one_in(random, 200) ? CHOOSE_FROM(random, specials) : 100 * noise;
    case EXTREME:
        return draw_extreme(c, random);
    case SPARSE:
        return one_in(random, (size_t)4 << c->seed % 10) == case_is(c, "all") ? copysignl(0, noise)
                                                                              : copysignl(2, noise) + noise;
    default:
        return 100 * noise;
    }
}

held_tensor make_case_input(const kernel_case *c)
{
    held_tensor held =
        hold(dlpack_type(c, c->dtype), c->sizes, c->strided ? c->strides : NULL, c->rank, c->input_skew);
    unsigned char *memory = held.tensor.data;
    choices random = choices_from_seed(c->seed);
    const bool factors = case_is(c, "prod");
    if (c->style == ANY_BITS && !factors) {
        for (size_t at = 0; at < held.bytes; at++)
            memory[at] = (unsigned char)choose(&random, 256);
        return held;
    }
    for (size_t at = (size_t)c->input_skew; at < held.bytes; at += held.tensor.dtype.bits / 8)
        write_number(c->dtype, memory + at,
                     factors ? draw_factor(c, &random)
                             : draw_value(c, &random, at == held.tensor.byte_offset));
    return held;
}

bool case_reduces_axis(const kernel_case *c, int axis)
{
    bool listed = c->count == 0;
    for (int i = 0; i < c->count; i++)
        listed |= c->argument[i] == axis || c->argument[i] == axis - c->rank;
    return listed;
}

dx_dtype case_output_dtype(const kernel_case *c)
{
    if (case_is(c, "all") || case_is(c, "any"))
        return DX_BOOL;
    if (c->out_dtype)
        return c->out_dtype;
    return c->dtype == DX_BOOL && (case_is(c, "sum") || case_is(c, "prod")) ? DX_INT64 : c->dtype;
}

held_tensor make_case_output(const kernel_case *c)
{
    int64_t sizes[CASE_RANK] = {0};
    int rank = 0;
    if (case_is(c, "broadcast_to")) {
        for (; rank < c->count; rank++)
            sizes[rank] = c->argument[rank] == -1 ? c->sizes[rank + c->rank - c->count] : c->argument[rank];
    } else {
        for (int axis = 0; axis < c->rank; axis++) {
            if (!case_reduces_axis(c, axis) || c->keepdim)
                sizes[rank++] = case_reduces_axis(c, axis) ? 1 : c->sizes[axis];
        }
    }
    return hold(dlpack_type(c, case_output_dtype(c)), sizes, NULL, rank, c->output_skew);
}

void free_held_tensor(held_tensor *held)
{
    free(held->tensor.data);
    free(held->tensor.shape);
    free(held->tensor.strides);
}

static dx_plan *plan_one_result_of_var_mean(dx_ctx *ctx, const kernel_case *c)
{
    dx_graph *graph = dx_graph_new(ctx);
    dx_shape shape = {0};
    for (int axis = 0; axis < c->rank; axis++)
        dx_shape_append(ctx, &shape, dx_integer(ctx, c->sizes[axis]));
    const dx_value *input = dx_graph_add_input(graph, "input", dx_tensor_type(ctx, c->dtype, &shape));
    dx_node *node = dx_node_new(graph, c->op, &input, 1);
    dx_node_set_ints(node, "axes", c->argument, (size_t)c->count);
    dx_node_set_int(node, "keepdim", c->keepdim);
    dx_node_set_float(node, "correction", c->correction);
    dx_node_set_int(node, "out_dtype", case_output_dtype(c));
    if (dx_node_infer(node, NULL, 2) == DX_OK)
        dx_graph_add_output(graph, dx_node_output(node, c->takes_mean));
    return dx_plan_new(graph);
}

dx_plan *plan_case(const kernel_case *c, const DLTensor *input)
{
    const dx_reduction reduction = {sizeof reduction, c->op,        c->argument, (size_t)c->count,
                                    c->correction,    c->out_dtype, c->keepdim};
    dx_ctx *ctx = dx_ctx_new();
    dx_plan *plan = case_is(c, "broadcast_to")
                        ? dx_plan_broadcast_to(ctx, input, c->argument, (size_t)c->count)
                    : case_is(c, "var_mean") ? plan_one_result_of_var_mean(ctx, c)
                                             : dx_plan_reduce(ctx, input, &reduction);
    if (!plan)
        fprintf(stderr, "no plan: %s\n", dx_ctx_message(ctx));
    dx_ctx_free(ctx);
    return plan;
}

dx_status measure_workspace(const dx_plan *plan, const DLTensor *input, size_t *size, const char **why)
{
    int64_t sizes[DX_MAX_RANK];
    return dx_plan_measure(plan, input, 1, &(DLTensor){.ndim = DX_MAX_RANK, .shape = sizes}, 1, size, why);
}

bool run_on_cpu(const dx_plan *plan, const DLTensor *input, const DLTensor *output, dx_isa isa, int threads)
{
    dx_run_options options = {.size = sizeof options, .threads = threads, .isa = isa};
    const char *why = NULL;
    dx_status status = measure_workspace(plan, input, &options.workspace_size, &why);
    options.workspace = allocate(options.workspace_size);
    if (status == DX_OK)
        status = dx_plan_run(plan, input, 1, output, 1, &options, &why);
    if (status != DX_OK)
        fprintf(stderr, "the run was refused: %s\n", why);
    free(options.workspace);
    return status == DX_OK;
}

bool case_passes_on_cpu(const kernel_case *c, dx_isa isa, int threads)
{
    held_tensor input = make_case_input(c);
    held_tensor output = make_case_output(c);
    dx_plan *plan = plan_case(c, &input.tensor);
    const bool passed = plan && run_on_cpu(plan, &input.tensor, &output.tensor, isa, threads) &&
                        output_is_right(c, &input, &output, NULL);
    if (!passed)
        print_kernel_case(c);
    dx_plan_free(plan);
    free_held_tensor(&input);
    free_held_tensor(&output);
    return passed;
}
