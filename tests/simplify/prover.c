#include "tests/simplify/facts_fixture.h"
#include "tests/support/claim_oracle.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(prover, .init = open_ctx, .fini = close_ctx);

typedef struct claim {
    const char *given, *claim;
} claim;

static void expect_proved(const claim *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(dx_facts_prove(given(cases[i].given), parsed(cases[i].claim), NULL), DX_PROVED,
                     "%s given %s", cases[i].claim, cases[i].given);
}

Test(prover, linear_claims)
{
    static const claim cases[] = {
        {"a < b; b < c", "a + 2 <= c"},
        {"", "3*x + 5*y != 7"},
        {"x % 2 == 0; y % 2 == 0", "x + y != 2*z + 1"},
        {"i < len", "(start + i) // 48 < (start + len + 47) // 48"},
        {"", "n // 1000 + (n + 500) // 1000 == n // 500"},
        {"", "n // 3 + (n + 2) // 6 + (n + 4) // 6 == n // 2 + (n + 3) // 6"},
        {"", "n // 6 + (n + 1) // 6 + (n + 2) // 6 + (n + 3) // 6 + (n + 4) // 6 + (n + 5) // 6 <= n"},
        {"h <= w", "((h - 5) // 3 + 2) // 2 <= ((w - 5) // 3 + 2) // 2"},
    };
    expect_proved(cases, DX_COUNT(cases));
}

Test(prover, claims_that_need_cases)
{
    static const claim cases[] = {
        {"", "min(k, n) + max(n - k, 0) == n"},
        {"lo <= hi", "min(max(x, lo), hi) == max(min(x, hi), lo)"},
        {"a == 2 or a == 5", "a != 3"},
        {"a >= 1; b >= 1", "broadcast(a, b, a) == max(a, b)"},
        {"", "(a - b if a > b else b - a) <= a + b"},
        {"", "m == 0 or n % m < m"},
    };
    expect_proved(cases, DX_COUNT(cases));
}

Test(prover, products)
{
    static const claim cases[] = {
        {"a <= d; b <= e; c <= f", "a*b*c <= d*e*f"}, {"i < n; j < h; k < w", "(i*h + j)*w + k < n*h*w"},
        {"a >= c; b >= d", "a*b + c*d >= a*d + b*c"}, {"a + b <= 64", "a*b <= 1024"},
        {"", "a*a + b*b + c*c >= a*b + b*c + a*c"},   {"a >= 2; b >= 2", "a*b != 7"},
        {"", "max(a*c*b, a*c*d) == a*c*max(b, d)"},   {"a // 4 <= c; b <= d", "(a // 4)*b <= c*d"},
    };
    expect_proved(cases, DX_COUNT(cases));
}

Test(prover, symbolic_divisors)
{
    static const claim cases[] = {
        {"", "a // c + b // c <= (a + b) // c"},
        {"", "a*b // c >= a*(b // c)"},
        {"a % b == 0; b % c == 0", "a % c == 0"},
        {"a >= b", "a % b <= a // 2"},
        {"", "-(-n // -(-n // k)) <= k"},
        {"h % kv == 0", "h // (h // kv) == kv"},
        {"h <= w", "(h - k) // s <= (w - k) // s"},
        {"i < h; j < w", "(i // m)*-(-w // m) + j // m < -(-h // m)*-(-w // m)"},
    };
    expect_proved(cases, DX_COUNT(cases));
}

Test(prover, digits_with_symbolic_bases)
{
    static const claim cases[] = {
        {"", "d*(i // (h*d) % t) + t*d*(i // d % h) + i % d >= 0"},
        {"", "d*(i // (h*d) % t) + t*d*(i // d % h) + i % d < h*t*d"},
        {"i < h*t*d", "d*(i // (h*d)) + t*d*(i // d % h) + i % d < h*t*d"},
        {"i < h*w; j < n*m", "(i // w)*n + j // m + h*n*(i % w) + h*n*w*(j % m) < h*w*n*m"},
        {"j < w", "(i*w + j) % (h*w) == w*(i % h) + j"},
        {"i < h*w", "(h*(i % w) + i // w) // h + w*((h*(i % w) + i // w) % h) == i"},
        {"n >= 64; n % 32 <= 3", "(n - 4*(n // 8)) // (4*(n // 32)) == 4"},
        {"h % 32 <= 3; w % 32 <= 3", "(h // 4 - h // 8)*(w // 4 - w // 8) == 16*(h // 32)*(w // 32)"},
    };
    expect_proved(cases, DX_COUNT(cases));
}

Test(prover, bounds_near_the_end_of_int64)
{
    static const claim tight[] = {
        {"a <= 2**20; b <= 2**21; c <= 2**22", "a*b*c <= 2**63"},
        {"n <= 2**62", "n*n*n + n <= 2**186 + 2**62"},
        {"n < 2**62", "2*n + 1 <= 2**63 - 1"},
        {"n < 2**63", "(n + 7) // 8 <= 2**60"},
        {"a < 2**63; b < 2**63", "a + b <= 2**64 - 2"},
        {"a < 2**61; b < 2**60", "4*max(a, b) <= 2**63 - 4"},
    };
    expect_proved(tight, DX_COUNT(tight));
    for (size_t i = 0; i < DX_COUNT(tight); i++) {
        const dx_expr *strict = dx_make(ctx, DX_LT, dx_expr_operands(parsed(tight[i].claim)).items, 2);
        cr_expect_eq(dx_facts_prove(given(tight[i].given), strict, NULL), DX_REFUTED, "%s", tight[i].claim);
    }
    static const claim products[] = {
        {"i < n; j < h; k < w; n*h*w <= 2**63", "(i*h + j)*w + k < 2**63"},
        {"h*t*d <= 2**63", "d*(i // (h*d) % t) + t*d*(i // d % h) + i % d < 2**63"},
        {"a*b < 2**63; b >= 1", "a < 2**63"},
    };
    expect_proved(products, DX_COUNT(products));
    cr_expect_neq(dx_facts_prove(given("a*b < 2**63"), parsed("a < 2**63"), NULL), DX_PROVED);
}

/* Each is false at 0 or 1, or just past a bound, where a careless rule would not look. */
Test(prover, counterexamples_are_small_and_whole)
{
    static const struct {
        const char *given, *claim, *want;
    } cases[] = {
        {"", "broadcast(S0, S0 - 1) == S0 - 1", "S0=2 "},
        {"", "broadcast(S0, S0 + S1) == S0 + S1", "S0=0 S1=1 "},
        {"", "broadcast(a, b) == max(a, b)", "a=0 b=1 "},
        {"", "broadcast(S0 - 1, S0 - 2) == S0 - 1", "S0=2 "},
        {"S0 >= 1; S1 >= 1; S2 >= 1", "broadcast(S0, S1)*S2 > 1", "S0=1 S1=1 S2=1 "},
        {"", "S0 + 1 > 1", "S0=0 "},
        {"", "5*S0 > 1", "S0=0 "},
        {"S0*S1 == S0*S2; S1 <= S2", "S1 == S2", "S0=0 S1=0 S2=1 "},
        {"", "n // n == 0", "n=1 "},
        {"", "-7 // 2 == -3", ""},
        {"", "min(n, 20000) == n", "n=20001 "},
        {"h % 32 == 0; h > 1000", "h % 64 == 0", "h=1056 "},
        {"a <= 50; b <= 50", "a*b < 2500", "a=50 b=50 "},
        {"total == past + seq; x > y; y >= 3", "total > past", "past=0 seq=0 total=0 x=4 y=3 "},
        {"", "n < 2**70", "n=1180591620717411303424 "},
        {"", "(a + b + 1)**500 >= z", "a=0 b=0 z=2 "},
        {"", "n == 2**70", "n=0 "},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_point point = {0};
        cr_expect_eq(dx_facts_prove(given(cases[i].given), parsed(cases[i].claim), &point), DX_REFUTED, "%s",
                     cases[i].claim);
        char got[256] = "";
        for (size_t j = 0; j < point.symbols.count; j++)
            snprintf(got + strlen(got), sizeof got - strlen(got), "%s=%s ",
                     dx_print(ctx, point.symbols.items[j]), dx_print(ctx, point.values.items[j]));
        cr_expect_str_eq(got, cases[i].want, "%s: got %s", cases[i].claim, got);
    }
}

Test(prover, undefined_points_are_outside_the_domain)
{
    static const claim cases[] = {
        {"", "n // n + n > 1"},
        {"", "broadcast(a, 8) + a != 10"},
        {"0 // m == 0", "m >= 1"},
        {"m == 0", "n // m == 7"},
    };
    expect_proved(cases, DX_COUNT(cases));
    /* A branch that is not taken does not narrow it. */
    cr_expect_eq(dx_facts_prove(given(""), parsed("(m // m if m > 0 else 0) == 1"), NULL), DX_REFUTED);
    cr_expect_eq(dx_facts_prove(given("m == 0 or n // m >= 1"), parsed("m >= 1"), NULL), DX_REFUTED);
    cr_expect_eq(dx_facts_prove(given(""), parsed("n // 0 == 1"), NULL), DX_UNKNOWN);
    expect_failure(DX_ERR_DOMAIN, "division by zero");
}

Test(prover, a_limit_means_unknown)
{
    static const char *const hard = "a // c + b // c <= (a + b) // c";
    dx_ctx_set_limit(ctx, DX_LIMIT_PROOF_STEPS, 10);
    cr_expect_eq(dx_facts_prove(given(""), parsed(hard), NULL), DX_UNKNOWN);
    cr_expect_eq(dx_facts_decide(given(""), parsed(hard)), DX_MAYBE);
    dx_ctx_set_limit(ctx, DX_LIMIT_PROOF_STEPS, 100000);
    const dx_expr *read = parsed(hard);
    dx_ctx_set_limit(ctx, DX_LIMIT_STEPS, 5);
    cr_expect_eq(dx_facts_prove(dx_facts_new(ctx), read, NULL), DX_UNKNOWN);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

Test(prover, what_is_too_hard_ends_in_unknown)
{
    dx_facts *facts = given("a >= 1; b >= 1");
    cr_expect_eq(dx_facts_prove(facts, parsed("a**3 + b**3 != c**3"), NULL), DX_UNKNOWN);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

Test(prover, a_claim_on_thousands_of_symbols_gets_a_verdict)
{
    enum { WIDTH = 3000 };
    const dx_expr *terms[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        terms[i] = dx_floordiv(ctx, dx_fresh_symbol(ctx, "a", false), dx_integer(ctx, i + 2));
    dx_point point;
    cr_assert_eq(dx_facts_prove(given(""), dx_ge(ctx, dx_sum(ctx, terms, WIDTH), parsed("z")), &point),
                 DX_REFUTED);
    cr_expect_eq(point.symbols.count, WIDTH + 1);
}

/* DIMEXPR_TEST_CLAIMS sets how many, for a long run. */
Test(prover, verdicts_agree_with_enumeration)
{
    const char *setting = getenv("DIMEXPR_TEST_CLAIMS");
    size_t wanted = setting ? strtoull(setting, NULL, 10) : 5000;
    claim_tally tally = {0};
    for (uint64_t seed = 0; tally.claims < wanted; seed++) {
        choices from = choices_from_seed(seed);
        const char *wrong = (seed % 4 == 3 ? check_random_indices : check_random_claims)(&from, &tally);
        cr_assert_null(wrong, "seed %llu: %s", (unsigned long long)seed, wrong);
    }
    if (setting)
        printf("%zu claims: %zu proved, %zu refuted, %zu unknown; %zu contradictions\n", tally.claims,
               tally.verdicts[DX_PROVED], tally.verdicts[DX_REFUTED], tally.verdicts[DX_UNKNOWN],
               tally.contradictions);
    cr_expect_gt(tally.verdicts[DX_PROVED], wanted / 5);
    cr_expect_lt(tally.verdicts[DX_UNKNOWN], wanted / 20);
}
