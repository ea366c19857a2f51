/* The edges of each operator's meaning, with results worked out by hand. */
#include "tests/support/kernels/cases.h"

#include <criterion/criterion.h>

#include <math.h>
#include <stdlib.h>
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
        cr_expect(isnan(e->want) ? isnan(got) : got == e->want, "example %zu: %s gave %.20Lg", i, e->op, got);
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
