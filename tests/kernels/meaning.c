/* The edges of each operator's meaning, with results worked out by hand. */
#include "tests/support/kernels/cases.h"

#include <criterion/criterion.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct example {
    const char *op;
    dx_dtype dtype;
    int count; /* -1 for a 0-d tensor. */
    long double elements[4];
    long double want;
    double correction;
    dx_dtype out_dtype;
} example;

static const example examples[] = {
    {"variance", DX_FLOAT32, 4, {40000, 40001, 40002, 40003}, 1.25},
    {"variance", DX_FLOAT32, 3, {3e38, 3e38, 3e38}, 0},
    {"variance", DX_FLOAT64, 3, {1e308, 1e308, 1e308}, 0},
    {"variance", DX_FLOAT64, 2, {1e200, -1e200}, INFINITY},
    {"variance", DX_FLOAT32, 2, {1, INFINITY}, NAN},
    {"variance", DX_FLOAT32, -1, {7}, 0},
    {"var", DX_FLOAT32, -1, {7}, NAN, 1},
    {"var", DX_FLOAT64, 3, {1, 2, 3}, 1, 1},
    {"var", DX_FLOAT64, 3, {1, 2, 3}, 0.8, 0.5},
    {"var", DX_FLOAT64, 3, {1, 2, 3}, 0.5, -1},
    {"var", DX_FLOAT64, 3, {1, 2, 3}, INFINITY, 3},
    {"var", DX_FLOAT64, 3, {1, 2, 3}, INFINITY, 4},
    {"var", DX_FLOAT64, 3, {2, 2, 2}, NAN, 4},
    {"var", DX_FLOAT32, 0, {0}, NAN, -1},
    {"var", DX_INT8, 2, {-128, 127}, 16256.25, 0, DX_FLOAT32},
    {"std", DX_FLOAT16, 2, {60000, -60000}, 60000},
    {"std", DX_FLOAT32, 0, {0}, NAN},
    {"std", DX_FLOAT64, 2, {1e300, -1e300}, 1e300},
    {"std", DX_FLOAT64, 2, {DBL_MAX, -DBL_MAX}, DBL_MAX},
    {"std", DX_FLOAT64, 2, {1e-200, -1e-200}, 1e-200},
    {"std", DX_FLOAT64, 2, {DBL_TRUE_MIN, -DBL_TRUE_MIN}, DBL_TRUE_MIN},
    {"std", DX_FLOAT64, 2, {-0.0, 0}, 0},
    {"variance", DX_FLOAT64, 2, {1e-200, -1e-200}, 0},
    {"variance", DX_FLOAT64, 2, {DBL_MAX, -DBL_MAX}, INFINITY},
    {"variance", DX_FLOAT64, 4, {0x1p511, -0x1p511, 0x1p511, -0x1p511}, 0x1p1022},
    {"mean", DX_FLOAT32, 0, {0}, NAN},
    {"mean", DX_FLOAT32, 2, {3e38F, 3e38F}, 3e38F},
    {"sum", DX_FLOAT32, 0, {0}, 0},
    {"sum", DX_BFLOAT16, 3, {256, 1, 1}, 258},
    {"sum", DX_FLOAT16, 2, {65504, 16}, INFINITY},
    {"sum", DX_FLOAT16, 2, {65504, 15}, 65504},
    {"sum", DX_INT8, 2, {127, 1}, -128},
    {"sum", DX_INT8, 2, {127, 1}, 128, 0, DX_INT32},
    {"sum", DX_BOOL, 3, {1, 0, 1}, 2},
    {"sum", DX_INT32, 2, {1, -1}, 1, 0, DX_BOOL},
    {"sum", DX_FLOAT32, 4, {0.9, 0.9, -1.9, NAN}, -1, 0, DX_INT32},
    {"sum", DX_FLOAT64, 2, {1 + 0x1p-30, -1}, 0, 0, DX_FLOAT32},
    {"sum", DX_INT64, 1, {0x1p60L + 0x1p36L + 1}, 0x1p60L + 0x1p37L, 0, DX_FLOAT32},
    {"prod", DX_FLOAT32, 0, {0}, 1},
    {"prod", DX_FLOAT64, 3, {1e300, 1e300, 0}, 0},
    {"prod", DX_FLOAT64, 3, {1e-300, -1e-300, INFINITY}, -INFINITY},
    {"prod", DX_FLOAT64, 2, {0, INFINITY}, NAN},
    {"prod", DX_FLOAT64, 2, {-1e-300, 1e-300}, -0.0},
    {"prod", DX_FLOAT64, 4, {0x1p1000, 0x1p1000, DBL_TRUE_MIN, 0x3p-926}, 3},
    {"prod", DX_FLOAT64, 2, {0x1p-1000, 0x3p-75}, 2 * DBL_TRUE_MIN},
    {"prod", DX_INT64, 3, {-3, 5, 7}, -105},
    {"max", DX_FLOAT32, 2, {2, NAN}, NAN},
    {"max", DX_FLOAT32, 2, {NAN, 2}, NAN},
    {"min", DX_FLOAT64, 3, {1, NAN, 0}, NAN},
    {"max", DX_UINT64, 2, {0x1p63L, 5}, 0x1p63L},
    {"min", DX_INT64, 2, {-0x1p63L, 5}, -0x1p63L},
    {"all", DX_FLOAT32, 0, {0}, 1},
    {"any", DX_FLOAT32, 0, {0}, 0},
    {"all", DX_FLOAT32, 2, {NAN, 0.25}, 1},
    {"any", DX_FLOAT16, 2, {-0.0, 0}, 0},
    {"all", DX_INT32, 2, {256, -1}, 1},
};

Test(meaning, examples)
{
    for (size_t i = 0; i < DX_COUNT(examples); i++) {
        const example *e = &examples[i];
        const kernel_case c = {e->op,
                               e->dtype,
                               e->count >= 0,
                               {e->count},
                               .out_dtype = e->out_dtype,
                               .correction = e->correction};
        held_tensor input = make_case_input(&c);
        held_tensor output = make_case_output(&c);
        for (int64_t j = 0; j < input.count; j++)
            write_number(e->dtype, (char *)input.tensor.data + j * input.tensor.dtype.bits / 8,
                         e->elements[j]);
        dx_plan *plan = plan_case(&c, &input.tensor);
        cr_assert(run_on_cpu(plan, &input.tensor, &output.tensor, DX_ISA_BEST, 1), "example %zu", i);
        const long double got = read_number(case_output_dtype(&c), output.tensor.data);
        cr_expect(isnan(e->want) ? isnan(got) : got == e->want && !signbit(got) == !signbit(e->want),
                  "example %zu: %s gave %.20Lg", i, e->op, got);
        dx_plan_free(plan);
        free_held_tensor(&input);
        free_held_tensor(&output);
    }
}

Test(meaning, a_million_equal_rows_have_no_spread)
{
    enum { ROWS = 1000000 };
    float(*x)[2] = malloc(sizeof *x * ROWS);
    cr_assert_not_null(x);
    for (int row = 0; row < ROWS; row++) {
        x[row][0] = 100;
        x[row][1] = -100;
    }
    float y[] = {1, 1};
    dx_ctx *ctx = dx_ctx_new();
    const DLTensor input = {x, {kDLCPU}, 2, {kDLFloat, 32, 1}, (int64_t[]){ROWS, 2}};
    const DLTensor output = {y, {kDLCPU}, 1, {kDLFloat, 32, 1}, (int64_t[]){2}};
    cr_expect_eq(dx_reduce(ctx, &input, &(dx_reduction){sizeof(dx_reduction), "std", (int64_t[]){0}, 1},
                           &output, NULL),
                 DX_OK);
    cr_expect(y[0] == 0 && y[1] == 0);
    dx_ctx_free(ctx);
    free(x);
}

/* Reduces a compact matrix. Var_mean fills `y` with both its results, one after the other. */
static void reduce_axis(const char *op, DLDataType type, void *x, int64_t *shape, int64_t axis, void *y)
{
    dx_ctx *ctx = dx_ctx_new();
    const DLTensor input = {x, {kDLCPU}, 2, type, shape};
    int64_t *kept = &shape[1 - axis];
    const DLTensor outputs[] = {{y, {kDLCPU}, 1, type, kept},
                                {y, {kDLCPU}, 1, type, kept, NULL, (uint64_t)*kept * type.bits / 8}};
    const dx_reduction reduction = {sizeof reduction, op, &axis, 1};
    if (strcmp(op, "var_mean") == 0) {
        dx_plan *plan = dx_plan_reduce(ctx, &input, &reduction);
        cr_assert_eq(dx_plan_run(plan, &input, 1, outputs, 2, NULL, NULL), DX_OK);
        dx_plan_free(plan);
        cr_assert_eq(dx_reduce(ctx, &input, &reduction, outputs, NULL), DX_ERR_ARGUMENT);
    } else {
        cr_assert_eq(dx_reduce(ctx, &input, &reduction, outputs, NULL), DX_OK, "%s", dx_ctx_message(ctx));
    }
    dx_ctx_free(ctx);
}

Test(meaning, a_zero_outweighs_a_product_that_would_overflow)
{
    double x[1000], y = NAN;
    for (int zero = 0; zero < 1000; zero += 37) {
        for (int i = 0; i < 1000; i++)
            x[i] = abs(i - zero);
        reduce_axis("prod", format_of(DX_FLOAT64)->dlpack, x, (int64_t[]){1, 1000}, 1, &y);
        cr_expect_eq(y, 0);
    }
}

Test(meaning, var_mean_gives_both)
{
    double x[][3] = {{1, 2, 6}, {INFINITY, 1, 2}, {0x3p1022, 0x3p1022, 0x3p1022}}, y[2][3];
    reduce_axis("var_mean", format_of(DX_FLOAT64)->dlpack, x, (int64_t[]){3, 3}, 1, y);
    cr_expect(fabs(y[0][0] - 14.0 / 3) < 1e-15 && y[1][0] == 3);
    cr_expect(isnan(y[0][1]) && y[1][1] == INFINITY);
    cr_expect(y[0][2] == 0 && y[1][2] == 0x3p1022);
    reduce_axis("var_mean", format_of(DX_FLOAT64)->dlpack, x, (int64_t[]){1, 0}, 1, y);
    cr_expect(isnan(y[0][0]) && isnan(y[0][1]));
}

Test(meaning, the_mean_of_var_mean_is_rounded_once_for_whole_numbers)
{
    double x[] = {84, 67, -24, -89, -50, 19, -6}, y[2];
    reduce_axis("var_mean", format_of(DX_FLOAT64)->dlpack, x, (int64_t[]){1, DX_COUNT(x)}, 1, y);
    cr_expect_eq(y[1], 1.0 / 7);
}

/* Equal terms round the same way each time. The last rows do not fill a joined one. */
Test(meaning, rows_left_over_do_not_round_one_by_one)
{
    enum { ROWS = 8191 };
    static double x[ROWS][2];
    double y[2];
    for (int row = 0; row < ROWS; row++)
        x[row][0] = x[row][1] = 1.0 / 3;
    reduce_axis("sum", format_of(DX_FLOAT64)->dlpack, x, (int64_t[]){ROWS, 2}, 0, y);
    const long double want = (long double)x[0][0] * ROWS;
    cr_expect(fabsl(y[0] - want) <= 4 * unit_in_last_place(DX_FLOAT64, want));
}

/* Both sizes are large enough for parts, whose room the plan must count by halves. */
Test(meaning, complex_sums)
{
    enum { LONG = 70001, SHORT = 3 };
    static float x[LONG * SHORT][2], y[LONG][2];
    for (int i = 0; i < LONG * SHORT; i++) {
        x[i][0] = (float)(i % 7);
        x[i][1] = (float)-(i % 5);
    }
    for (int layout = 0; layout < 4; layout++) {
        int64_t shape[] = {layout / 2 ? LONG : SHORT, layout / 2 ? SHORT : LONG};
        const int axis = layout % 2;
        reduce_axis("sum", (DLDataType){kDLComplex, 64, 1}, x, shape, axis, y);
        for (int64_t i = 0; i < shape[0] * shape[1]; i++) {
            y[axis ? i / shape[1] : i % shape[1]][0] -= x[i][0];
            y[axis ? i / shape[1] : i % shape[1]][1] -= x[i][1];
        }
        for (int64_t i = 0; i < shape[1 - axis]; i++)
            cr_assert(y[i][0] == 0 && y[i][1] == 0, "layout %d, output %ld", layout, i);
    }
}

/* The loops order floats by their bits, where the NaNs of one sign lie at the far end. */
Test(meaning, every_nan_wins_wherever_it_stands)
{
    enum { SIDE = 70 };
    static char x[SIDE * SIDE * 8], y[SIDE * 8];
    for (int variant = 0; variant < 16 * FLOAT_FORMATS; variant++) {
        const number_format *format = &number_formats[variant / 16];
        const size_t bytes = format->dlpack.bits / 8;
        const uint64_t sign = (uint64_t)1 << (8 * bytes - 1);
        const uint64_t infinity = sign - ((uint64_t)1 << (format->digits - 1));
        const uint64_t nan = (variant & 1 ? infinity + 1 : sign - 1) | (variant & 2 ? sign : 0);
        for (size_t i = 0; i < (size_t)SIDE * SIDE; i++) {
            const uint64_t bits = i / SIDE == i % SIDE ? nan : infinity | (i % 3 ? sign : 0);
            memcpy(x + i * bytes, &bits, bytes);
        }
        reduce_axis(variant & 4 ? "max" : "min", format->dlpack, x, (int64_t[]){SIDE, SIDE}, variant >> 3 & 1,
                    y);
        for (size_t i = 0; i < SIDE; i++)
            cr_assert(isnan(read_number(format->dtype, y + i * bytes)), "variant %d, output %zu", variant, i);
    }
}

/* The fields in which narrow integers are summed must be emptied before they overflow. */
Test(meaning, sums_of_the_greatest_narrow_integers)
{
    static const dx_dtype dtypes[] = {DX_BOOL, DX_UINT8, DX_INT8, DX_UINT16, DX_INT32};
    for (size_t i = 0; i < 2 * DX_COUNT(dtypes); i++) {
        /* The rows repeat, so that 70,000 of them take no memory. */
        const kernel_case c = {"sum",
                               dtypes[i / 2],
                               2,
                               {70001, 33},
                               1,
                               {0},
                               .strided = true,
                               .strides = {0, 1},
                               .out_dtype = DX_INT64};
        const kernel_case row = {"sum",
                                 dtypes[i / 2],
                                 2,
                                 {1200001, 64},
                                 1,
                                 {0},
                                 .strided = true,
                                 .strides = {1, 0},
                                 .out_dtype = DX_INT64};
        const kernel_case *chosen = i % 2 ? &row : &c;
        held_tensor input = make_case_input(chosen), output = make_case_output(chosen);
        memset(input.tensor.data, chosen->dtype == DX_INT8 ? 0x7f : 0xff, input.bytes);
        dx_plan *plan = plan_case(chosen, &input.tensor);
        const int64_t want = (int64_t)read_number(chosen->dtype, input.tensor.data) * chosen->sizes[0];
        for (dx_isa isa = DX_ISA_PORTABLE; isa <= DX_ISA_AVX512 && dx_isa_available(isa); isa++) {
            cr_assert(run_on_cpu(plan, &input.tensor, &output.tensor, isa, 1));
            for (int64_t lane = 0; lane < output.count; lane++)
                cr_assert_eq(((int64_t *)output.tensor.data)[lane], want, "case %zu, isa %d", i, isa);
        }
        dx_plan_free(plan);
        free_held_tensor(&input);
        free_held_tensor(&output);
    }
}

/* A maximum over one element decodes and encodes it. */
Test(meaning, every_short_float_survives)
{
    enum { COUNT = 1 << 16 };
    static uint16_t x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = (uint16_t)i;
    static const dx_dtype dtypes[] = {DX_FLOAT16, DX_BFLOAT16};
    for (size_t d = 0; d < DX_COUNT(dtypes); d++) {
        dx_ctx *ctx = dx_ctx_new();
        const DLTensor input = {x, {kDLCPU}, 2, format_of(dtypes[d])->dlpack, (int64_t[]){COUNT, 1}};
        const DLTensor output = {y, {kDLCPU}, 1, input.dtype, input.shape};
        cr_assert_eq(dx_reduce(ctx, &input, &(dx_reduction){sizeof(dx_reduction), "max", (int64_t[]){1}, 1},
                               &output, NULL),
                     DX_OK);
        int wrong = 0;
        for (int i = 0; i < COUNT; i++)
            wrong +=
                isnan(read_number(dtypes[d], &x[i])) ? !isnan(read_number(dtypes[d], &y[i])) : x[i] != y[i];
        cr_expect_eq(wrong, 0);
        dx_ctx_free(ctx);
    }
}

#ifndef SANITIZED
/* Only the pages that are touched take memory. */
Test(meaning, offsets_beyond_32_bits)
{
    const int64_t gap = ((int64_t)1 << 32) + 3;
    int8_t *x = mmap(NULL, (size_t)(2 * gap + 1), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    cr_assert_neq(x, MAP_FAILED);
    x[0] = 1;
    x[gap] = 10;
    x[2 * gap] = 100;
    int8_t y[2][3] = {0};
    dx_ctx *ctx = dx_ctx_new();
    const DLTensor input = {x, {kDLCPU}, 1, {kDLInt, 8, 1}, (int64_t[]){3}, (int64_t[]){gap}};
    dx_broadcast_to(ctx, &input, &(DLTensor){y, {kDLCPU}, 2, input.dtype, (int64_t[]){2, 3}}, NULL);
    dx_reduce(ctx, &input, &(dx_reduction){sizeof(dx_reduction), "sum"},
              &(DLTensor){y, {kDLCPU}, 0, input.dtype}, NULL);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
    cr_expect(y[0][0] == 111 && y[1][0] == 1 && y[1][1] == 10 && y[1][2] == 100);
    dx_ctx_free(ctx);
    munmap(x, (size_t)(2 * gap + 1));
}
#endif
