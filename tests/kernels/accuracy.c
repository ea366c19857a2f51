/* Variance against exact rationals, on data that defeats the textbook formulas. */
#include "tests/support/kernels/cases.h"

#include <criterion/criterion.h>

#include <gmp.h>
#include <math.h>
#include <stdlib.h>

typedef enum pattern {
    NOISE,
    LARGE_MEAN,
    HUGE_MEAN,
    OUTLIER,
    TREND,
    STEP,
    ALTERNATING,
    ONE_BIT,
    PATTERNS
} pattern;

static double value_at(pattern kind, int64_t index, choices *random)
{
    const double noise = (double)choose(random, (uint64_t)1 << 53) * 0x1p-52 - 1;
    switch (kind) {
    case LARGE_MEAN:
        return 1e6 + noise;
    case HUGE_MEAN:
        return 1e13 + noise;
    case OUTLIER:
        return index == 0 ? 1e7 + noise : noise;
    case TREND:
        return 1e6 + 1e-4 * (double)index + 1e-3 * noise;
    case STEP: /* Equal terms, whose rounding errors add up. */
        return index < 8 ? 0.3 : 1.1;
    case ALTERNATING:
        return index % 2 ? 0.1 : 0.7;
    case ONE_BIT:
        return index == 0 ? 1 + 0x1p-23 : 1;
    default:
        return noise;
    }
}

/* Every value here is a whole multiple of 2^-SCALE. */
enum { SCALE = 80 };

static long double exact_variance(dx_dtype dtype, const char *data, int64_t stride, int64_t count)
{
    mpz_t x, sum, squares;
    mpq_t variance, head;
    mpz_inits(x, sum, squares, NULL);
    mpq_inits(variance, head, NULL);
    for (int64_t i = 0; i < count; i++) {
        mpz_set_d(x, ldexp((double)read_number(dtype, data + i * stride), SCALE));
        mpz_add(sum, sum, x);
        mpz_addmul(squares, x, x);
    }
    mpz_mul_si(mpq_numref(variance), squares, count);
    mpz_submul(mpq_numref(variance), sum, sum);
    mpz_set_si(mpq_denref(variance), count * count);
    mpq_canonicalize(variance);
    mpq_div_2exp(variance, variance, (mp_bitcnt_t)2 * SCALE);
    const double high = mpq_get_d(variance);
    mpq_set_d(head, high);
    mpq_sub(variance, variance, head);
    const long double value = (long double)high + mpq_get_d(variance);
    mpz_clears(x, sum, squares, NULL);
    mpq_clears(variance, head, NULL);
    return value;
}

/* `lanes` interleaved copies of `count` values, each lane reduced over `repeats` passes, which leave its
 * variance as it is. One lane runs along a row. More are read as joined rows, or with repeats are staged or
 * run across columns. */
static void check_accuracy(dx_dtype dtype, pattern kind, int64_t repeats, int64_t count, int64_t lanes)
{
    const kernel_case c = {
        "variance", dtype, 3, {repeats, count, lanes}, 2, {0, 1}, .strided = true, .strides = {0, lanes, 1}};
    const int64_t bytes = format_of(dtype)->dlpack.bits / 8;
    char *data = malloc((size_t)(count * lanes * bytes));
    cr_assert_not_null(data);
    choices random = choices_from_seed(kind);
    for (int64_t i = 0; i < count; i++) {
        const double value = value_at(kind, i, &random);
        for (int64_t lane = 0; lane < lanes; lane++)
            write_number(dtype, data + (i * lanes + lane) * bytes, value);
    }
    const long double want = exact_variance(dtype, data, lanes * bytes, count);
    const long double allowed = dtype == DX_FLOAT64 ? 1e-13L * want : unit_in_last_place(dtype, want);
    const DLTensor input = {
        data, {kDLCPU}, 3, format_of(dtype)->dlpack, (int64_t *)c.sizes, (int64_t *)c.strides};
    held_tensor output = make_case_output(&c);
    dx_plan *plan = plan_case(&c, &input);
    for (dx_isa isa = DX_ISA_PORTABLE; isa <= DX_ISA_AVX512 && dx_isa_available(isa); isa++) {
        cr_assert(run_on_cpu(plan, &input, &output.tensor, isa, 1));
        for (int64_t lane = 0; lane < lanes; lane++) {
            const long double got = read_number(dtype, (char *)output.tensor.data + lane * bytes);
            if (!(got >= 0 && fabsl(got - want) <= allowed))
                cr_assert_fail("%s, pattern %d, %ld x %ld x %ld, isa %d: %.20Lg is not %.20Lg",
                               dx_dtype_name(dtype), kind, repeats, count, lanes, isa, got, want);
        }
    }
    dx_plan_free(plan);
    free_held_tensor(&output);
    free(data);
}

Test(accuracy, every_pattern_and_loop)
{
    static const int64_t counts[] = {2, 9, 64, 65, 511, 1537, 20011};
    static const int64_t lanes[] = {1, 2, 17};
    for (pattern kind = 0; kind < PATTERNS; kind++) {
        for (size_t i = 0; i < DX_COUNT(counts) * DX_COUNT(lanes); i++) {
            const int64_t count = counts[i / DX_COUNT(lanes)], width = lanes[i % DX_COUNT(lanes)];
            for (int64_t repeats = 1; repeats <= 1 + (width > 1); repeats++) {
                check_accuracy(DX_FLOAT32, kind, repeats, count, width);
                check_accuracy(DX_FLOAT64, kind, repeats, count, width);
            }
        }
    }
}

#ifndef SANITIZED
Test(accuracy, parts_of_a_long_row)
{
    for (pattern kind = 0; kind < PATTERNS; kind++) {
        check_accuracy(DX_FLOAT32, kind, 1, 1000003, 1);
        check_accuracy(DX_FLOAT64, kind, 1, 1000003, 1);
    }
}

Test(accuracy, a_hundred_million_elements)
{
    static const pattern kinds[] = {LARGE_MEAN, OUTLIER, ALTERNATING};
    for (size_t i = 0; i < DX_COUNT(kinds); i++) {
        check_accuracy(DX_FLOAT32, kinds[i], 1000, 100003, 1);
        check_accuracy(DX_FLOAT64, kinds[i], 1000, 100003, 1);
    }
    check_accuracy(DX_FLOAT64, ALTERNATING, 6000, 1001, 17);
}

Test(accuracy, more_than_two_to_the_31_elements)
{
    check_accuracy(DX_FLOAT32, LARGE_MEAN, (1 << 19) + 1, 4096, 1);
}
#endif
