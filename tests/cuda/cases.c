#include "tests/cuda/cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void count_check(tally *checks, bool passed, const char *what)
{
    checks->passed += passed;
    checks->failed += !passed;
    if (!passed)
        fprintf(stderr, "FAILED: %s\n", what);
}

int finish_checks(const tally *checks)
{
    printf("%d passed, %d failed\n", checks->passed, checks->failed);
    return checks->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

dx_status run_directly(const dx_plan *plan, const DLTensor *input, const DLTensor *output,
                       const dx_run_options *options, const char **why)
{
    return dx_plan_run(plan, input, 1, output, 1, options, why);
}

static DLTensor copy_to_device(const held_tensor *held)
{
    DLTensor tensor = held->tensor;
    tensor.device = (DLDevice){kDLCUDA, 0};
    check_cuda(cudaMalloc(&tensor.data, held->bytes));
    check_cuda(cudaMemcpy(tensor.data, held->tensor.data, held->bytes, cudaMemcpyHostToDevice));
    return tensor;
}

static bool run_on_device(const dx_plan *plan, const held_tensor *input, const held_tensor *output,
                          device_run *run)
{
    const DLTensor from = copy_to_device(input);
    const DLTensor to = copy_to_device(output);
    dx_run_options options = {.size = sizeof options};
    const char *why = NULL;
    dx_status status = measure_workspace(plan, &from, &options.workspace_size, &why);
    check_cuda(cudaMalloc(&options.workspace, options.workspace_size));
    if (status == DX_OK)
        status = run(plan, &from, &to, &options, &why);
    if (status != DX_OK)
        fprintf(stderr, "the run was refused: %s\n", why);
    check_cuda(cudaMemcpy(output->tensor.data, to.data, output->bytes, cudaMemcpyDeviceToHost));
    check_cuda(cudaFree(options.workspace));
    check_cuda(cudaFree(from.data));
    check_cuda(cudaFree(to.data));
    return status == DX_OK;
}

bool case_passes_on_device(const kernel_case *c, device_run *run)
{
    enum { INPUT, FIRST, SECOND, CPU, TENSORS };
    held_tensor held[TENSORS] = {make_case_input(c), make_case_output(c), make_case_output(c),
                                 make_case_output(c)};
    dx_plan *plan = plan_case(c, &held[INPUT].tensor);
    const bool passed = plan && run_on_cpu(plan, &held[INPUT].tensor, &held[CPU].tensor, DX_ISA_BEST, 1) &&
                        run_on_device(plan, &held[INPUT], &held[FIRST], run) &&
                        run_on_device(plan, &held[INPUT], &held[SECOND], run) &&
                        output_is_right(c, &held[INPUT], &held[FIRST], &held[CPU]) &&
                        memcmp(held[FIRST].tensor.data, held[SECOND].tensor.data, held[FIRST].bytes) == 0;
    if (!passed)
        print_kernel_case(c);
    dx_plan_free(plan);
    for (int i = 0; i < TENSORS; i++)
        free_held_tensor(&held[i]);
    return passed;
}

static const kernel_case reduction_layouts[] = {
    {.rank = 2, {900, 32}, 1, {1}}, /* A thread for each row, and more blocks than the emulator's grid. */
    {.rank = 2, {3100, 8}, 1, {1}}, /* Several rows to a thread, and again more blocks. */
    {.rank = 2, {70, 4}, 1, {1}},   /* The same for the widest elements. */
    {.rank = 2, {70, 3}, 1, {1}},   /* Rows shorter than a pack. */
    {.rank = 2, {37, 61}, 1, {1}},  /* Several ragged rows to a warp. */
    {.rank = 2, {9, 1024}, 1, {1}}, /* A warp for each row. */
    {.rank = 2, {2, 9001}, 1, {1}}, /* A block for each row. */
    {.rank = 1, {50003}},           /* Parts of one row. */
    {.rank = 3, {6, 3, 328}, 2, {0, 2}}, /* Rows in several stretches. */
    {.rank = 2, {3, 3200}, 1, {0}},      /* Several short columns to a thread. */
    {.rank = 2, {530, 24}, 1, {0}},      /* Teams and parts of columns. */
    {.rank = 2, {300, 19}, 1, {0}},      /* Columns that no pack fits. */
    {.rank = 2, {3001, 3}, 1, {0}},      /* Few columns, in parts. */
    {.rank = 2, {700, 15}, 1, {0}},
    {.rank = 3, {23, 70, 5}, 1, {1}},           /* Few columns of each of several matrices. */
    {.rank = 3, {90, 5, 49}, 2, {0, 2}},        /* Ragged stretches. */
    {.rank = 3, {150, 37, 3}, 2, {0, 2}},       /* Stretches too short to fill a sector. */
    {.rank = 5, {9, 2, 7, 3, 5}, 3, {0, 2, 4}}, /* Stretches along two more axes. */
    {.rank = 2, {5, 0}, 1, {1}},                /* Nothing to reduce. */
};

/* The last axis holds the two halves. */
static const kernel_case complex_layouts[] = {
    {.rank = 2, {20001, 2}, 1, {0}},
    {.rank = 3, {37, 300, 2}, 1, {1}},
    {.rank = 3, {300, 37, 2}, 1, {0}},
    {.rank = 3, {1100, 3, 2}, 1, {1}},
};

static const kernel_case broadcast_layouts[] = {
    {.rank = 2, {1, 256}, 2, {70, 256}},          {.rank = 2, {300, 1}, 2, {300, 16}},
    {.rank = 2, {1, 33}, 2, {130, 33}},           {.rank = 2, {700, 1}, 2, {700, 3}},
    {.rank = 4, {3, 1, 1, 32}, 4, {3, 4, 5, 32}},
};

static void check_case(tally *checks, const kernel_case *c)
{
    count_check(checks, case_passes_on_device(c, run_directly), c->op);
}

static void check_float_layout(tally *checks, kernel_case c)
{
    static const char *const ops[] = {"var", "sum", "std", "mean"};
    for (int variant = 0; variant < 4 * FLOAT_FORMATS; variant++) {
        const number_format *format = &number_formats[variant / 4];
        c.op = ops[variant % 4];
        c.dtype = format->dtype;
        c.input_skew = variant % 4 < 2 ? 0 : format->dlpack.bits / 8;
        c.style = variant % 4 == 0 ? FAR_FROM_ZERO : OUTLIER_FIRST;
        check_case(checks, &c);
    }
}

/* The operators take turns, so that each dtype meets all of them over the layouts. */
static void check_integer_layout(tally *checks, kernel_case c, size_t turn)
{
    static const char *const ops[] = {"any", "sum", "max", "all", "prod", "min"};
    static const dx_dtype dtypes[] = {DX_BOOL,  DX_INT8,   DX_UINT8, DX_INT16, DX_UINT16,
                                      DX_INT32, DX_UINT32, DX_INT64, DX_UINT64};
    const bool is_empty = c.sizes[c.rank - 1] == 0; /* Which max and min refuse. */
    for (size_t variant = 0; variant < 2 * DX_COUNT(dtypes); variant++) {
        c.op = ops[(turn + variant) % (is_empty ? 2 : DX_COUNT(ops))];
        c.dtype = dtypes[variant / 2];
        c.input_skew = variant % 2 ? format_of(c.dtype)->dlpack.bits / 8 : 0;
        c.style = case_is(&c, "any") || case_is(&c, "all") ? SPARSE : ANY_BITS;
        c.seed = variant;
        check_case(checks, &c);
    }
}

/* Each seed gives most elements another size, and a few elements differ, so that ranges must merge. */
static void check_extreme_values(tally *checks, kernel_case c)
{
    c.style = EXTREME;
    c.dtype = DX_FLOAT64;
    for (c.seed = 0; c.seed < 8; c.seed++) {
        c.input_skew = c.seed % 4 == 2 ? 8 : 0;
        c.op = "std";
        c.takes_mean = false;
        check_case(checks, &c);
        c.op = c.seed < 6 ? "var_mean" : "prod";
        c.takes_mean = c.seed < 3;
        check_case(checks, &c);
    }
}

static DLTensor as_complex(DLTensor halves)
{
    halves.ndim--;
    halves.dtype = (DLDataType){kDLComplex, 2 * halves.dtype.bits, 1};
    halves.strides = NULL;
    return halves;
}

/* The reference sums the halves as reals. */
static void check_complex_layout(tally *checks, kernel_case c, dx_dtype half)
{
    c.op = "sum";
    c.dtype = half;
    held_tensor input = make_case_input(&c), output = make_case_output(&c);
    held_tensor from = input, to = output;
    from.tensor = as_complex(input.tensor);
    to.tensor = as_complex(output.tensor);
    dx_plan *plan = plan_case(&c, &from.tensor);
    count_check(checks,
                plan && run_on_device(plan, &from, &to, run_directly) &&
                    output_is_right(&c, &input, &output, NULL),
                "a complex sum");
    dx_plan_free(plan);
    free_held_tensor(&input);
    free_held_tensor(&output);
}

static void check_std_of_opposites(tally *checks, double size)
{
    double x[] = {size, -size}, y = 0;
    const held_tensor input = {{x, {kDLCPU}, 1, {kDLFloat, 64, 1}, (int64_t[]){2}}, sizeof x};
    const held_tensor output = {{&y, {kDLCPU}, 0, {kDLFloat, 64, 1}}, sizeof y};
    dx_plan *plan = plan_case(&(kernel_case){.op = "std"}, &input.tensor);
    count_check(checks, run_on_device(plan, &input, &output, run_directly) && y == size,
                "a std whose variance no double holds");
    dx_plan_free(plan);
}

static void check_broadcast_layout(tally *checks, kernel_case c)
{
    c.op = "broadcast_to";
    c.style = ANY_BITS;
    for (c.odd_bytes = 1; c.odd_bytes <= 16; c.odd_bytes *= 2) {
        for (int skews = 0; skews < 3; skews++) {
            c.input_skew = skews == 1 ? c.odd_bytes % 16 : 0;
            c.output_skew = skews == 2 ? c.odd_bytes % 16 : 0;
            check_case(checks, &c);
        }
    }
}

void check_shared_cases(tally *checks, int random_count)
{
    for (size_t i = 0; i < DX_COUNT(reduction_layouts); i++) {
        check_float_layout(checks, reduction_layouts[i]);
        check_integer_layout(checks, reduction_layouts[i], i);
        check_extreme_values(checks, reduction_layouts[i]);
    }
    for (size_t i = 0; i < DX_COUNT(complex_layouts); i++) {
        check_complex_layout(checks, complex_layouts[i], DX_FLOAT32);
        check_complex_layout(checks, complex_layouts[i], DX_FLOAT64);
    }
    check_std_of_opposites(checks, 1e300);
    check_std_of_opposites(checks, 1e-200);
    for (size_t i = 0; i < DX_COUNT(broadcast_layouts); i++)
        check_broadcast_layout(checks, broadcast_layouts[i]);
    choices random = choices_from_seed(8);
    for (int i = 0; i < random_count; i++) {
        const kernel_case c = draw_kernel_case(&random, i % 16 ? 2000 : 40000);
        check_case(checks, &c);
    }
}
