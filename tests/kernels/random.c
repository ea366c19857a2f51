/* Random and large cases against the reference, on each instruction set. */
#include "tests/support/kernels/cases.h"

#include <criterion/criterion.h>

#include <string.h>

/* LLVM's OpenMP runtime loses a few blocks of its own when a team grows. No kernel allocates. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
DX_API const char *__lsan_default_suppressions(void)
{
    return "leak:libomp.so";
}

/* Large enough to be split into parts, run on threads, or written around the cache. */
static const kernel_case large_cases[] = {
    {"var", DX_FLOAT32, 1, {300001}, .input_skew = 4, .style = OUTLIER_FIRST},
    {"var", DX_FLOAT64, 2, {600, 1030}, 1, {0}, .style = FAR_FROM_ZERO},
    {"std", DX_FLOAT32, 3, {9, 5, 7001}, 2, {0, 2}},
    {"var", DX_FLOAT32, 2, {5000, 60}, 1, {0}},
    {"std", DX_FLOAT64, 1, {300001}, .style = EXTREME, .seed = 1},
    {"std", DX_FLOAT64, 2, {9000, 40}, 1, {0}, .style = EXTREME, .seed = 4},
    {"var_mean", DX_FLOAT64, 2, {100003, 3}, 1, {0}, .style = EXTREME, .seed = 3, .takes_mean = true},
    {"sum", DX_FLOAT64, 3, {3, 50001, 2}, 1, {1}},
    {"any", DX_INT8, 2, {100003, 3}, 1, {0}, .style = SPARSE}, /* Decided by the first elements. */
    {"prod", DX_FLOAT64, 1, {300001}},
    {"any", DX_FLOAT16, 2, {70001, 20}, 1, {0}, .style = SPARSE, .seed = 9},
    {"all", DX_BOOL, 2, {3, 400001}, 1, {1}, .style = SPARSE, .seed = 9},
    {"mean", DX_FLOAT64, 2, {100003, 3}, 1, {0}},
    {"min", DX_UINT64, 2, {3, 100003}, 1, {1}, .style = ANY_BITS},
    {"sum", DX_INT16, 2, {1100, 300}, 1, {0}, .out_dtype = DX_INT64, .style = ANY_BITS},
    {"broadcast_to", DX_FLOAT64, 2, {1, 1026}, 2, {2050, 1026}, .style = ANY_BITS},
    {"broadcast_to", DX_FLOAT64, 2, {2050, 1}, 2, {2050, 1026}, .style = ANY_BITS},
    {"broadcast_to", DX_INT16, 3, {70, 1, 1001}, 3, {70, 9, 1001}, .output_skew = 2, .style = ANY_BITS},
};

/* Layouts that have loops of their own, and which a draw seldom meets. */
static const kernel_case layouts[] = {
    {.rank = 2, {301, 2}, 1, {1}}, /* Short rows. */
    {.rank = 2, {301, 3}, 1, {1}},
    {.rank = 2, {301, 4}, 1, {1}},
    {.rank = 2, {2111, 3}, 1, {0}}, /* Joined rows, and some left over. */
    {.rank = 3, {3, 70, 20}, 1, {1}},
    {.rank = 3, {7, 133, 2}, 1, {1}}, /* Pairs. */
    {.rank = 5, {2, 2, 3, 19, 2}, 2, {1, 3}},
    {.rank = 4, {2, 2, 300, 3}, 2, {0, 2}}, /* Interleaved lanes along rows. */
    {.rank = 2, {15, 590}, 1, {0}},         /* Bands, and rows left over. */
    {.rank = 2, {5, 1111}, 1, {1}},         /* Rows that any and all may leave early. */
};

static void check_layout(kernel_case c, dx_isa isa, choices *random)
{
    static const char *const ops[] = {"sum", "mean", "prod", "max", "min", "any", "all", "std"};
    for (size_t i = 0; i < NUMBER_FORMATS * DX_COUNT(ops); i++) {
        const number_format *format = &number_formats[i / DX_COUNT(ops)];
        c.op = ops[i % DX_COUNT(ops)];
        c.dtype = format->dtype;
        c.out_dtype =
            !format->digits && (case_is(&c, "mean") || case_is(&c, "std")) ? DX_FLOAT64 : DX_DTYPE_UNKNOWN;
        c.style = case_is(&c, "any") || case_is(&c, "all") ? SPARSE
                  : format->digits                         ? (value_style)choose(random, ANY_BITS)
                                                           : ANY_BITS;
        c.seed = choose(random, 256);
        cr_assert(case_passes_on_cpu(&c, isa, 1));
    }
}

static void check_cases(dx_isa isa)
{
    choices random = choices_from_seed(isa);
    for (int i = 0; i < 1000; i++) {
        const kernel_case c = draw_kernel_case(&random, i % 16 ? 1500 : 40000);
        cr_assert(case_passes_on_cpu(&c, isa, 1), "case %d", i);
    }
    for (size_t i = 0; i < DX_COUNT(layouts); i++)
        check_layout(layouts[i], isa, &random);
    for (size_t i = 0; i < DX_COUNT(large_cases); i++)
        cr_assert(case_passes_on_cpu(&large_cases[i], isa, 2), "large case %zu", i);
}

Test(random, portable)
{
    check_cases(DX_ISA_PORTABLE);
}

Test(random, avx2)
{
    if (!dx_isa_available(DX_ISA_AVX2))
        cr_skip_test("this CPU has no AVX2");
    check_cases(DX_ISA_AVX2);
}

Test(random, avx512)
{
    if (!dx_isa_available(DX_ISA_AVX512))
        cr_skip_test("this CPU has no AVX-512");
    check_cases(DX_ISA_AVX512);
}

Test(random, threads_do_not_change_a_bit)
{
    for (size_t i = 0; i < DX_COUNT(large_cases); i++) {
        const kernel_case *c = &large_cases[i];
        held_tensor input = make_case_input(c);
        held_tensor alone = make_case_output(c);
        dx_plan *plan = plan_case(c, &input.tensor);
        cr_assert(run_on_cpu(plan, &input.tensor, &alone.tensor, DX_ISA_BEST, 1));
        for (int threads = 2; threads <= 5; threads += 3) {
            held_tensor shared = make_case_output(c);
            cr_assert(run_on_cpu(plan, &input.tensor, &shared.tensor, DX_ISA_BEST, threads));
            cr_expect(memcmp(alone.tensor.data, shared.tensor.data, alone.bytes) == 0,
                      "case %zu on %d threads", i, threads);
            free_held_tensor(&shared);
        }
        dx_plan_free(plan);
        free_held_tensor(&input);
        free_held_tensor(&alone);
    }
}
