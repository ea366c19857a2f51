/* float32, float64 and isqrt. The processor's own floats are the oracle. */
#include "tests/simplify/facts_fixture.h"
#include "tests/support/choices.h"

#include <dimexpr/program.h>

#include <math.h>

TestSuite(rounding, .init = open_ctx, .fini = close_ctx);

Test(rounding, simplifies)
{
    static const struct {
        const char *given, *input, *want;
    } cases[] = {
        {"", "float32(7/10)", "11744051/16777216"},
        {"", "float32(16777217) + float32(16777219)", "33554436"},
        {"", "float32(-1/3) + float32(1/3)", "0"},
        {"", "float32(1/10**60) > 0", "True"},
        {"", "isqrt(10**40 - 1/2)", "99999999999999999999"},
        {"", "float32 + isqrt*float64", "float64*isqrt + float32"},
        {"", "floor(float32(11744051*w/16777216))", "floor(float32(float32(7/10)*w))"},
        {"", "ceil(float64(n/float32(1/10)))", "ceil(float64(n/float32(1/10)))"},
        {"", "float32(n + float32(1/10))", "float32(n + float32(1/10))"},
        {"", "float32(2*n) - float32(-n/2)", "5*float32(n)/2"},
        {"", "float32(160*n)", "float32(160*n)"},
        {"", "float64(float32(8*float32(n/3)))", "8*float32(n/3)"},
        {"", "float32(float64(n/3))", "float32(float64(n/3))"},
        {"", "float32(floor(float32(n/3)))", "floor(float32(n/3))"},
        {"", "float32(min(n, 512))", "min(n, 512)"},
        {"", "floor(m - float32(n/3))", "m - ceil(float32(n/3))"},
        {"", "max(float32(n/3), 0)", "float32(n/3)"},
        {"", "isqrt(4*n*n)", "2*n"},
        {"", "isqrt(n/2)", "isqrt(n // 2)"},
        {"", "floor(float32(float32(7/10)*h)) == 7", "h >= 10 and h <= 11"},
        {"", "float32(n) > 2**24", "n >= 16777218"},
        {"", "float32(n - 4) != 0", "n != 4"},
        {"", "isqrt(n) < 4", "n <= 15"},
        {"n <= 2**24", "float32(n)", "n"},
        {"n <= 2**24 + 1", "float32(n)", "float32(n)"},
        {"n <= 100000", "ceil(float32(float32(160*n)/441))", "(160*n + 440) // 441"},
        {"n <= 4096", "floor(float32(37*float32(float32(n + float32(1/10))/37)))", "n"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        const char *got = shown(dx_facts_simplify(given(cases[i].given), parsed(cases[i].input)));
        cr_expect_str_eq(got, cases[i].want, "%s given %s: got %s", cases[i].input, cases[i].given, got);
    }
}

Test(rounding, a_negative_number_has_no_root)
{
    cr_expect_null(dx_isqrt(ctx, parsed("-n - 1")));
    cr_expect_eq(dx_ctx_status(ctx), DX_ERR_DOMAIN);
}

Test(rounding, proves_and_refutes)
{
    static const struct {
        const char *given, *claim;
        dx_verdict want;
    } cases[] = {
        {"", "w // 2 <= floor(float32(float32(7/10)*w)) <= w", DX_PROVED},
        {"w <= h", "floor(float32(float32(7/10)*w)) <= floor(float32(float32(7/10)*h))", DX_PROVED},
        {"w <= 4000", "floor(float32(float32(7/10)*w)) == 7*w // 10", DX_PROVED},
        {"", "floor(float32(float32(7/10)*w)) == 7*w // 10", DX_REFUTED},
        {"a <= b", "float32(a/3) <= float32(b/3)", DX_PROVED},
        {"", "float32(6*n) == 2*float32(3*n)", DX_PROVED},
        {"n < m; m < 100", "float32(n) == n", DX_PROVED},
        {"", "float32(n) == n", DX_REFUTED},
        {"", "float64(n) == n", DX_REFUTED},
        {"", "float32(n) <= float32(n + 1)", DX_PROVED},
        {"", "float32(n) < float32(n + 1)", DX_REFUTED},
        {"", "63 <= floor(float32(n*float32(64/n))) <= 64", DX_PROVED},
        {"n <= 100", "floor(float32(n*float32(64/n))) == 64", DX_REFUTED},
        {"", "ceil(float32(float32(160*n)/441)) == (160*n + 440) // 441", DX_REFUTED},
        {"", "isqrt(n)**2 <= n < (isqrt(n) + 1)**2", DX_PROVED},
        {"", "isqrt(n*n + n) == n", DX_PROVED},
        {"", "isqrt(a*b) <= max(a, b)", DX_PROVED},
        {"", "isqrt(n)**2 == n", DX_REFUTED},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_eq(dx_facts_prove(given(cases[i].given), parsed(cases[i].claim), NULL), cases[i].want,
                     "%s given %s", cases[i].claim, cases[i].given);
}

static int64_t scaled_by_float(int64_t n)
{
    return (int64_t)(0.7F * (float)n);
}

static int64_t scaled_by_double(int64_t n)
{
    return (int64_t)(0.1 * (double)n);
}

static int64_t resampled(int64_t n)
{
    return (int64_t)ceilf((float)(160 * n) / 441);
}

static int64_t there_and_back(int64_t n)
{
    return (int64_t)floorf(-1 / (float)(n + 1) * 64 * (float)(n + 1));
}

static int64_t root(int64_t n)
{
    return (int64_t)sqrt((double)n);
}

static const struct {
    const char *formula;
    int64_t (*compute)(int64_t);
} computations[] = {
    {"floor(float32(float32(7/10)*float32(n)))", scaled_by_float},
    {"floor(float64(float64(1/10)*n))", scaled_by_double},
    {"ceil(float32(float32(160*n)/441))", resampled},
    {"floor(float32(float32(-1/float32(n + 1))*64*float32(n + 1)))", there_and_back},
    {"isqrt(n)", root},
};

static int64_t random_size(choices *from)
{
    int64_t size = 0;
    for (uint64_t bytes = 1 + choose(from, 5); bytes > 0; bytes--)
        size = 256 * size + (int64_t)choose(from, 256);
    return size;
}

Test(rounding, evaluation_and_programs_agree_with_the_processor)
{
    enum { MOST_SLOTS = 128 };
    choices from = choices_from_seed(1);
    const dx_expr *n = parsed("n");
    for (size_t i = 0; i < DX_COUNT(computations); i++) {
        const dx_expr *formula = parsed(computations[i].formula), *simple = dx_simplify(ctx, formula);
        dx_program_builder *builder = dx_program_builder_new(ctx);
        dx_program_add_input(builder, "x", &n, 1);
        const size_t slot = dx_program_add_result(builder, simple);
        dx_program *program = dx_program_compile(builder);
        cr_assert(program && dx_program_slot_count(program) <= MOST_SLOTS);
        for (int round = 0; round < 1000; round++) {
            int64_t size = random_size(&from), want = computations[i].compute(size), slots[MOST_SLOTS];
            const dx_expr *value = dx_integer(ctx, size);
            cr_assert(dx_evaluate(ctx, formula, &n, &value, 1) == dx_integer(ctx, want) &&
                          dx_program_run(program, (const int64_t *[]){&size}, slots, NULL) == DX_OK &&
                          slots[slot] == want,
                      "%s at %lld", computations[i].formula, (long long)size);
        }
        dx_program_free(program);
    }
}

/* The first three rise with n, so each value has a threshold. */
Test(rounding, a_bound_on_the_result_is_solved_exactly)
{
    choices from = choices_from_seed(2);
    for (int round = 0; round < 600; round++) {
        const size_t i = (size_t)round % 3;
        const int64_t size = round % 2 ? random_size(&from) : INT64_C(1) << choose(&from, 40);
        const int64_t bound = computations[i].compute(size) + 1 - (round % 4 == 0 && size > 16);
        const dx_expr *solved = dx_ge(ctx, parsed(computations[i].formula), dx_integer(ctx, bound));
        int64_t least = 0;
        cr_assert(dx_expr_kind(solved) == DX_GE && dx_expr_operands(solved).items[0] == parsed("n") &&
                      dx_expr_int64(dx_expr_operands(solved).items[1], &least) &&
                      computations[i].compute(least) >= bound && computations[i].compute(least - 1) < bound,
                  "%s >= %lld: %s", computations[i].formula, (long long)bound, shown(solved));
    }
}

Test(rounding, a_program_fails_rather_than_overflow)
{
    static const char *const formulas[] = {"floor(float64(n**5/3)) // n**4", "float32(n*n)", "isqrt(5 - n)",
                                           "float32(1/n)"};
    const dx_expr *n = parsed("n");
    const int64_t size = INT64_C(1) << 40;
    for (size_t i = 0; i < DX_COUNT(formulas); i++) {
        dx_program_builder *builder = dx_program_builder_new(ctx);
        dx_program_add_input(builder, "x", &n, 1);
        dx_program_add_result(builder, parsed(formulas[i]));
        dx_program *program = dx_program_compile(builder);
        int64_t slots[128];
        cr_assert_leq(dx_program_slot_count(program), DX_COUNT(slots));
        cr_expect_eq(dx_program_run(program, (const int64_t *[]){&size}, slots, NULL), DX_ERR_DOMAIN, "%s",
                     formulas[i]);
        dx_program_free(program);
    }
}
