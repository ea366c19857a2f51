#include "tests/fixture.h"
#include "tests/support/formula_oracle.h"

#include <dimexpr/simplify.h>

#include <stdio.h>

TestSuite(canonical, .init = open_ctx, .fini = close_ctx);

typedef struct rewrite {
    const char *input, *want;
} rewrite;

static void expect_rewrites(const rewrite *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *got = shown(dx_simplify(ctx, parsed(cases[i].input)));
        cr_expect_str_eq(got, cases[i].want, "%s: got %s, not %s", cases[i].input, got, cases[i].want);
    }
}

Test(canonical, sums_and_products)
{
    static const rewrite cases[] = {
        {"seq + past + 0", "past + seq"},
        {"S0 + S0", "2*S0"},
        {"(a + b)*(a - b)", "a**2 - b**2"},
        {"3 - n + n*1 - 8", "-5"},
        {"-n + 5", "5 - n"},
        {"-b*a - 2*c - 1", "-a*b - 2*c - 1"},
        {"(2*S0 + 2)/2", "S0 + 1"},
        {"n/2 + n/3", "5*n/6"},
        {"(a*a - b*b)/(a + b)", "a - b"},
        {"8*S1/6", "4*S1/3"},
        {"2**62*n*4", "18446744073709551616*n"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(canonical, quotients_and_remainders)
{
    static const rewrite cases[] = {
        {"(4*n + 3) // 4", "n"},
        {"2*(n // 2)", "2*(n // 2)"},
        {"(6*n + 4*m + 9) // 4", "m + n + n // 2 + 2"},
        {"((((h - 1) // 2 + 1 - 1) // 2 + 1 - 1) // 2 + 1)", "(h + 7) // 8"},
        {"-(-n // 7)", "(n + 6) // 7"},
        {"ceiling(n/7)", "(n + 6) // 7"},
        {"floor(h/2 - 1/2) + 1", "(h + 1) // 2"},
        {"n // m // d", "n // (d*m)"},
        {"(q*m + r) // m", "q + r // m"},
        {"(n + m - 1) // m + (-n // m)", "0"},
        {"(b*past + b*seq)*64 // (32*b)", "2*past + 2*seq"},
        {"(h + 1)*(w + 2)*a // ((h + 1)*b)", "(a*w + 2*a) // b"},
        {"n - 8*(n // 8)", "n % 8"},
        {"(n + 11) % 8", "(n + 3) % 8"},
        {"(8 - n % 8) % 8", "-n % 8"},
        {"n % 8 % 4", "n % 4"},
        {"n // 4 % 2", "(n // 4) % 2"},
        {"n // 2 + (n + 1) // 2", "n"},
        {"h + (h + 1) // 2 - h // 2", "2*((h + 1) // 2)"},
        {"n - n // 2", "(n + 1) // 2"},
        {"n % 4 // 8", "0"},
        {"(q*m + r) % m", "r % m"},
        {"n // m*m + n % m", "n"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(canonical, choices)
{
    static const rewrite cases[] = {
        {"max(n, 0)", "n"},
        {"max(3, b, max(a, 5), b)", "max(a, b, 5)"},
        {"min(n, n + 1, n // 2)", "n // 2"},
        {"max(a, min(a, b))", "a"},
        {"max(max(n - 1, 0) - 1, 0)", "max(n - 2, 0)"},
        {"min(n % 8, 7)", "n % 8"},
        {"broadcast(b, 1, broadcast(a, b))", "broadcast(a, b)"},
        {"broadcast(a, 8)", "8"},
        {"broadcast(a, 2*b)", "2*b"},
        {"a if a > b else b", "max(a, b)"},
        {"b if n <= 3 else a", "a if n >= 4 else b"},
        {"1 if n == -1 else n", "n"},
        {"1 // 0 if n > 3 else 2", "2"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(canonical, conditions)
{
    static const rewrite cases[] = {
        {"2*(h // 2) == h", "h % 2 == 0"},
        {"1024 - past >= seq", "past + seq <= 1024"},
        {"(n - 80) // 320 > 0", "n >= 400"},
        {"2*a < 2*b + 1", "b >= a"},
        {"2*n + 1 == 2*m", "False"},
        {"n // 2 + m == n - (n + 1) // 2 + 3", "m == 3"},
        {"n // 2 + m == 3 - (n + 1) // 2", "m + n == 3"},
        {"n != 0", "n >= 1"},
        {"n/2 < 3", "n <= 5"},
        {"(1 if n > m else 0) != 0", "n > m"},
        {"n > 3 and n <= 3", "False"},
        {"n % m == 0 and True and m >= 1", "m >= 1 and n % m == 0"},
        {"m == 0 or n % m == 0", "m == 0 or n % m == 0"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

/* Paddle's DimExpr gets each of these wrong, or leaves it to the order of the operands. */
Test(canonical, known_traps)
{
    static const rewrite cases[] = {
        {"Mul(Div(S0, 2), 2)", "2*(S0 // 2)"},
        {"Mul(Mul(S0, 1 / (2)), 2)", "S0"},
        {"Mul(1 / (2), Max(S0, S1))", "max(S0, S1)/2"},
        {"Broadcast(S0, Add(S0, -1))", "broadcast(S0, S0 - 1)"},
        {"Broadcast(S0, Add(S0, S1))", "broadcast(S0, S0 + S1)"},
        {"Broadcast(0, 1)", "0"},
        {"Broadcast(2, 3)", "cannot broadcast 2 with 3"},
        {"Broadcast(Add(S0, -1), Add(S0, -2))", "broadcast(S0 - 2, S0 - 1)"},
        {"Broadcast(Mul(Broadcast(S0, S1), S2), S3)", "broadcast(S3, S2*broadcast(S0, S1))"},
        {"Broadcast(Add(S0, 1), S3)", "broadcast(S3, S0 + 1)"},
        {"S0*S1 == S0*S2", "S0*S1 == S0*S2"},
        {"Div(7, 2)", "3"},
        {"-7 // 2", "-4"},
        {"Div(S0, 0)", "division by zero"},
        {"1 / (S0 - S0)", "division by zero"},
        {"9223372036854775807 + 1", "9223372036854775808"},
        {"2 < 3", "True"},
        {"Max(S1, S0) - Max(S0, S1)", "0"},
        {"Div(S1, 2) + Div(S0, 3)", "S0 // 3 + S1 // 2"},
        {"Div(S0, 3) + Div(S1, 2)", "S0 // 3 + S1 // 2"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(canonical, constructors_agree_with_the_parser)
{
    const dx_expr *a = parsed("a"), *b = parsed("b + 1"), *both[] = {a, b};
    const struct {
        const dx_expr *built;
        const char *text;
    } cases[] = {
        {dx_sub(ctx, dx_neg(ctx, a), b), "-a - (b + 1)"},
        {dx_div(ctx, a, b), "a/(b + 1)"},
        {dx_ceildiv(ctx, a, b), "-(-a // (b + 1))"},
        {dx_sum(ctx, both, 1), "a"},
        {dx_product(ctx, both, 2), "a*(b + 1)"},
        {dx_product(ctx, NULL, 0), "1"},
        {dx_select(ctx, dx_not(ctx, dx_lt(ctx, a, b)), a, parsed("7")), "a if a >= b + 1 else 7"},
        {dx_divides(ctx, b, a), "a % (b + 1) == 0"},
        {dx_broadcastable(ctx, a, b), "a == b + 1 or a == 1 or b == 0"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_str_eq(shown(cases[i].built), shown(dx_simplify(ctx, parsed(cases[i].text))));
    dx_add(ctx, a, dx_eq(ctx, a, b));
    expect_failure(DX_ERR_ARGUMENT, "expected a number");
}

Test(canonical, a_product_of_sixty_sums_stays_a_product)
{
    const dx_expr *sums[60];
    for (size_t i = 0; i < DX_COUNT(sums); i++) {
        char text[32];
        snprintf(text, sizeof text, "a%zu + b%zu + 1", i, i);
        sums[i] = parsed(text);
    }
    const dx_expr *product = dx_product(ctx, sums, DX_COUNT(sums));
    cr_expect_eq(dx_expr_operands(product).count, DX_COUNT(sums));
    cr_expect_eq(dx_floordiv(ctx, product, sums[0]), dx_product(ctx, sums + 1, DX_COUNT(sums) - 1));
}

Test(canonical, a_high_power_of_a_remainder_is_cheap_to_spell)
{
    dx_ctx_set_limit(ctx, DX_LIMIT_STEPS, 500000);
    const dx_expr *simple = dx_simplify(ctx, parsed("(b*(a % 2))**30"));
    cr_assert_not_null(simple, "%s", dx_ctx_message(ctx));
    const dx_expr *symbols[] = {parsed("a"), parsed("b")}, *values[] = {parsed("7"), parsed("2")};
    cr_expect_eq(dx_evaluate(ctx, simple, symbols, values, 2), dx_integer(ctx, 1 << 30));
}

Test(canonical, work_follows_distinct_nodes)
{
    const dx_expr *n = parsed("n"), *doubled = n;
    for (int i = 0; i < 200; i++)
        doubled = dx_make(ctx, DX_ADD, (const dx_expr *[]){doubled, doubled}, 2);
    cr_expect_eq(dx_substitute(ctx, doubled, &n, (const dx_expr *[]){parsed("1")}, 1), parsed("2**200"));
}

Test(canonical, random_formulas_keep_their_value)
{
    for (uint64_t seed = 0; seed < 4000; seed++) {
        choices from = choices_from_seed(seed);
        const char *wrong = check_random_formula(&from);
        cr_assert_null(wrong, "seed %d: %s", (int)seed, wrong);
    }
}
