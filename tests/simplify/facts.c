#include "tests/simplify/facts_fixture.h"

TestSuite(facts, .init = open_ctx, .fini = close_ctx);

typedef struct rewrite {
    const char *given, *input, *want;
} rewrite;

static const char *simplified(dx_facts *facts, const char *text)
{
    return shown(dx_facts_simplify(facts, parsed(text)));
}

static void expect_rewrites(const rewrite *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        dx_facts *facts = given(cases[i].given);
        const char *got = simplified(facts, cases[i].input);
        cr_expect_str_eq(got, cases[i].want, "%s given %s: got %s", cases[i].input, cases[i].given, got);
        cr_expect_str_eq(simplified(facts, cases[i].want), cases[i].want);
    }
}

Test(facts, remainders_make_divisions_exact)
{
    static const rewrite cases[] = {
        {"h % 32 == 0", "32*(h // 32)", "h"},
        {"h % 32 == 0", "(h + 31) // 32", "h // 32"},
        {"h % 32 == 0", "2*(h // 32)", "h // 16"},
        {"h % 32 == 0", "64*(h // 64)", "64*(h // 64)"},
        {"h % 32 == 0", "h // 7 + (h + 1) // 2", "h // 2 + h // 7"},
        {"h % 32 == 0; w % 32 == 0", "16*(h // 4)*(w // 4)", "h*w"},
        {"h % 32 == 0; w % 32 == 0", "4*(h // 32)*(w // 32)", "(h // 16)*(w // 16)"},
        {"h % 32 == 0; w % 32 == 0", "(b*h*w*c) // (b*(h // 4)*(w // 4))", "16*c"},
        {"h % 2 == 1", "2*(h // 2) + 1", "h"},
        {"h % 2 == 0", "h / 2", "h // 2"},
        {"n % 2 == 0; n % 3 == 0", "n % 6", "0"},
        {"n % 2 == 1; n % 3 == 2", "n % 6", "5"},
        {"(3*n + 1) % 4 == 0", "n % 4", "1"},
        {"2*(h // 4) == h // 2; 2*(h // 2) == h", "4*(h // 4)", "h"},
        {"h // 4 % 7 == 0", "7*((h // 4 + 6) // 7)", "h // 4"},
        {"b*s % 32 == 0", "32*((b*s + 31) // 32)", "b*s"},
        {"c % g == 0", "b*g*(c // g)", "b*c"},
        {"c % g == 0", "(b*c + g - 1) // g", "b*(c // g)"},
        {"b >= 2; c % (2*b - 2) == 0", "(2*b - 2)*(c // (2*b - 2))", "c"},
        {"(min(b, 4) + 1) % 2 == 0", "(min(b, 4) + 1) // 2", "b // 2 + 1"},
        {"h % m == 0; w % m == 0", "h*w % (m*m)", "0"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, low_digits_leave_a_quotient)
{
    static const rewrite cases[] = {
        {"j < w", "(i*w + j) // (h*w)", "i // h"},
        {"j < w", "(i*w + w - 1 - j) // (h*w)", "i // h"},
        {"j <= w", "(i*w + j) // (h*w)", "(i*w + j) // (h*w)"},
        {"j <= w", "(i*(w + 1) + j) // (h*(w + 1))", "i // h"},
        {"c <= 18", "(19*a + 38*b + c) // 57", "(a + 2*b) // 3"},
        {"a <= 3", "(3*a + 3) // 4", "a"},
        {"a <= 4", "(3*a + 3) // 4", "(3*a + 3) // 4"},
        {"", "i // d % t", "(i // d) % t"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, a_condition_on_one_symbol_becomes_its_range)
{
    static const rewrite cases[] = {
        {"", "n*n <= 100", "n <= 10"},
        {"", "n*n == 49", "n == 7"},
        {"", "n**3 < 2**63", "n <= 2097151"},
        {"", "n // 2 + n // 3 >= 10", "n >= 12"},
        {"", "(n + 31) // 32 == 7", "n >= 193 and n <= 224"},
        {"", "(n - 3)*(n - 7) <= 0", "n >= 3 and n <= 7"},
        {"", "n == 1 or n == 2 or n == 3", "n >= 1 and n <= 3"},
        {"", "n == 1 or n == 3", "n == 3 or n == 1"},
        {"n % 8 == 0", "n // 5 == 3", "n == 16"},
        {"n*n + n < 2**63", "min(n, 3037000499)", "n"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, a_branch_knows_its_condition)
{
    static const rewrite cases[] = {
        {"", "(a if n < 6 else b) if n < 5 else c", "c if n >= 5 else a"},
        {"", "a if m > 2 else a if n > 2 else b", "b if m <= 2 and n <= 2 else a"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, the_cheapest_spelling)
{
    static const rewrite cases[] = {
        {"", "(a + 1)*(b + 1)*(c + 1)*(d + 1)", "(a + 1)*(b + 1)*(c + 1)*(d + 1)"},
        {"", "a*b + a + b + 1", "(a + 1)*(b + 1)"},
        {"", "n*c*h*w + j*h*w + k*w + m", "w*(h*(c*n + j) + k) + m"},
        {"", "(a + 2) // 4 - 1", "(a - 2) // 4"},
        {"", "a // -2 // 3", "-a // 6"},
        {"", "i % (h*d) // d", "(i // d) % h"},
        {"j < w", "(i*w + j) % (h*w)", "j + w*(i % h)"},
        {"i < h*t*d", "d*(i // (h*d) % t) + t*d*(i // d % h) + i % d",
         "d*(t*((i // d) % h) + i // (d*h)) + i % d"},
        {"", "a if a > 1 else a // 0 + 2*b - b", "a"},
        {"", "b + a", "a + b"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        const char *got = shown(dx_facts_cheapest(given(cases[i].given), parsed(cases[i].input)));
        cr_expect_str_eq(got, cases[i].want, "%s given %s: got %s", cases[i].input, cases[i].given, got);
    }
}

Test(facts, a_remainder_keeps_its_range)
{
    dx_range range = dx_facts_bounds(given("t <= 8; d <= 4"), parsed("d*(i // d % t) + j % (d + 1)"));
    cr_expect(range.min == 0 && range.max == 32);
}

Test(facts, a_broadcast_is_a_multiple_of_its_operands)
{
    static const rewrite cases[] = {
        {"True", "8*n*broadcast(a, b) % a", "0"},
        {"True", "n*broadcast(a, b) // a", "n*(broadcast(a, b) // a)"},
        {"True", "(n + 1)*broadcast(a, b) // (2*a)", NULL},
        {"True", "n*broadcast(a, b)*broadcast(a, n) // (a*b)", NULL},
        {"True", "a*n*(broadcast(a, b) // a)", "n*broadcast(a, b)"},
        {"True", "broadcast(a, b) // a == 1", "a == broadcast(a, b)"},
        {"True", "n*(broadcast(a, b) // a) != 1", NULL},
        {"True", "(n - 2)*(broadcast(a - 2, b - 2) // (a - 2)) == 1", NULL},
        {"True", "broadcast(a, a*b*n)", "a*b*n"},
        {"True", "broadcast(min(a - 2, b), min(a - 2, b)*min(n - 2, b))", NULL},
    };
    const dx_expr *symbols[] = {parsed("a"), parsed("b"), parsed("n")};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        if (cases[i].want)
            expect_rewrites(&cases[i], 1);
        const dx_expr *input = parsed(cases[i].input), *got = dx_facts_simplify(given("True"), input);
        for (int point = 0; point < 125; point++) {
            const dx_expr *values[] = {dx_integer(ctx, point % 5), dx_integer(ctx, point / 5 % 5),
                                       dx_integer(ctx, point / 25)};
            const dx_expr *want = dx_evaluate(ctx, input, symbols, values, 3);
            dx_ctx_clear(ctx);
            if (want)
                cr_assert_eq(dx_evaluate(ctx, got, symbols, values, 3), want, "%s at %d", shown(got), point);
        }
    }
}

Test(facts, a_wide_broadcast_is_taken_apart_only_for_a_proof)
{
#define WIDE "broadcast(a, b, c, d, e, f)"
    static const rewrite cases[] = {{"c >= 2", WIDE, "c"}, {WIDE " <= 8", "min(" WIDE ", 9)", WIDE}};
    expect_rewrites(cases, DX_COUNT(cases));
    cr_expect_eq(dx_facts_prove(given("True"), parsed("f == 1 or f == " WIDE), NULL), DX_PROVED);
    cr_expect_eq(dx_facts_prove(given(WIDE " <= 8"), parsed("d <= 8"), NULL), DX_PROVED);
    cr_expect_eq(dx_facts_prove(given(WIDE " <= 8"), parsed("d <= 7"), NULL), DX_REFUTED);
    cr_expect_eq(dx_facts_assume(given(WIDE " <= 8"), parsed("d == 9")), DX_ERR_CONTRADICTION);
}

Test(facts, a_proof_leads_on_through_a_hub)
{
    dx_facts *facts = given("a < n; b < n; c < n; d < n; e < n; f < n; g < n; h < n; n < m; h > 9");
    cr_expect_eq(dx_facts_prove(facts, parsed("m > 11"), NULL), DX_PROVED);
    cr_expect_eq(dx_facts_prove(facts, parsed("m > 12"), NULL), DX_REFUTED);
    cr_expect_eq(dx_facts_decide(facts, parsed("h < n + 1")), DX_YES);
}

Test(facts, a_chosen_name_outlasts_one_made_of_an_axis)
{
    static const rewrite cases[] = {{"x_0 == batch", "x_0", "batch"}, {"x_0 == mask_0", "mask_0", "x_0"}};
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, a_long_run_of_rewrites_is_followed_to_its_end)
{
    static const rewrite cases[] = {{"n*n == n", "n**100", "n"}};
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, a_result_that_the_steps_limit_cut_short_stays_as_it_is)
{
    size_t cut_short = 0;
    for (size_t steps = 1000; steps < 1000000; steps += steps / 2) {
        dx_ctx *own = dx_ctx_new();
        dx_facts *known = dx_facts_new(own);
        dx_facts_assume(known, dx_parse(own, "n*n == n"));
        const dx_expr *product = dx_parse(own, "n**50*(n**50 + 1) - n**50"),
                      *power = dx_simplify(own, product);
        dx_ctx_set_limit(own, DX_LIMIT_STEPS, steps);
        const dx_expr *once = dx_facts_simplify(known, product);
        cr_assert_not_null(once, "%s", dx_ctx_message(own));
        cr_expect_eq(dx_facts_simplify(known, once), once, "with %zu steps", steps);
        cut_short += once == power;
        dx_ctx_free(own);
    }
    cr_expect_gt(cut_short, 0);
}

Test(facts, ranges_and_relations_resolve_atoms)
{
    static const rewrite cases[] = {
        {"seq <= 512", "min(seq, 512)", "seq"},
        {"seq <= 513", "min(seq, 512)", "min(seq, 512)"},
        {"past + seq <= 512", "min(seq, 512)", "seq"},
        {"b*n != 0", "max(1, n)", "n"},
        {"a >= 2", "broadcast(a, b)", "a"},
        {"a >= 1", "broadcast(a, b)", "broadcast(a, b)"},
        {"seq == min(seq, 512) or seq == 1 or min(seq, 512) == 1", "broadcast(seq, min(seq, 512))", "seq"},
        {"n < 8", "n // 8", "0"},
        {"i < m", "i % m", "i"},
        {"j < m", "(m*i + j) // m", "i"},
        {"y < 32", "(32*x + y) // 64", "x // 2"},
        {"y <= 32", "(32*x + y) // 64", "(32*x + y) // 64"},
        {"n >= 1", "m if n == 0 else n", "n"},
        {"", "n if n >= 1 else 0", "n"},
        {"", "n // 2 + (n + 1) // 2", "n"},
        {"", "min(n, 5) + max(5 - n, 0) + m // 3", "m // 3 + 5"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, equations_replace_symbols)
{
    static const rewrite cases[] = {
        {"batch == b", "batch", "b"},
        {"S10 == S2", "S10", "S2"},
        {"total == past + seq", "max(total - past, 0)", "seq"},
        {"a + b == 10", "2*a + 2*b + c", "c + 20"},
        {"a + 2*b == 0", "a + 3*b", "0"},
        {"a + b == c + d", "d", "d"},
        {"a <= b; b <= a", "b", "a"},
        {"n >= 3; n <= 4; n != 3", "n", "4"},
        {"n // 8 == 2; n % 8 == 0", "n", "16"},
        {"a == b or a == 1 or b == 1; a >= 2; b >= 2", "b", "a"},
        {"a*b == a*c", "c", "c"}, /* a may be 0. */
        {"a >= 1; a*b == a*c", "c", "b"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, conditions_lose_what_is_decided)
{
    static const rewrite cases[] = {
        {"", "seq == min(seq, 512) or seq == 1 or min(seq, 512) == 1", "seq <= 512"},
        {"", "max(n - 3, 0) >= 1", "n >= 4"},
        {"m <= 1", "n >= 1 and n >= 4 and m < 3", "n >= 4"},
        {"a >= 2", "a == b or a == 1 or b == 1", "a == b or b == 1"},
        {"b >= 1", "b*n >= 1", "n >= 1"},
        {"h % 8 == 0", "2*(h // 16) == h // 8", "h % 16 == 0"},
        {"h % 8 == 0; w % 8 == 0", "h // 8 == w // 8", "h == w"},
        {"", "m == 0 or n % m == 0", "m == 0 or n % m == 0"},
        {"a < b", "a < b + 1", "True"},
    };
    expect_rewrites(cases, DX_COUNT(cases));
}

Test(facts, generated_symbols_give_way_to_named_ones)
{
    const dx_expr *older = dx_fresh_symbol(ctx, "u", false), *newer = dx_fresh_symbol(ctx, "u", false);
    dx_facts *facts = given("u1 == u0");
    cr_expect_eq(dx_facts_simplify(facts, newer), older);
    assume_all(facts, "a_long_name == 2*u1");
    cr_expect_str_eq(simplified(facts, "u1"), "a_long_name // 2");
    cr_expect_str_eq(simplified(facts, "2*u0"), "a_long_name");
}

Test(facts, merged_symbols_share_their_ranges_and_others_keep_theirs)
{
    dx_facts *facts = given("S0 >= 1; S0 <= 8; S1 >= 4; S2 <= 6; S2 == S1");
    dx_range kept = dx_facts_bounds(facts, parsed("S0")), merged = dx_facts_bounds(facts, parsed("S2"));
    cr_expect(kept.min == 1 && kept.max == 8);
    cr_expect(merged.min == 4 && merged.max == 6);
    cr_expect_eq(dx_facts_decide(facts, parsed("S1 == S2")), DX_YES);
}

Test(facts, bounds)
{
    static const struct {
        const char *given, *input;
        dx_range want;
    } cases[] = {
        {"", "n", {0, INT64_MAX}},
        {"", "a - b", {INT64_MIN, INT64_MAX}},
        {"n <= 100", "(n + 7) // 8", {0, 13}},
        {"n % 8 == 0; n >= 1; n <= 100", "n", {8, 96}},
        {"past + seq <= 512; seq >= 1", "past", {0, 511}},
        {"a < b", "b - a", {1, INT64_MAX}},
        {"n % 4 == 1", "n % 8", {1, 5}},
        {"n <= 7", "n / 2", {0, 4}},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_range got = dx_facts_bounds(given(cases[i].given), parsed(cases[i].input));
        cr_expect(got.min == cases[i].want.min && got.max == cases[i].want.max,
                  "%s given %s: got %lld to %lld", cases[i].input, cases[i].given, (long long)got.min,
                  (long long)got.max);
    }
}

Test(facts, compare)
{
    static const struct {
        const char *given, *a, *b;
        dx_order want;
    } cases[] = {
        {"", "2", "3", DX_ORDER_LESS},
        {"", "n + 1", "n", DX_ORDER_GREATER},
        {"", "n // 2", "n", DX_ORDER_AT_MOST},
        {"", "n*n", "n", DX_ORDER_AT_LEAST},
        {"", "a", "b", DX_ORDER_UNKNOWN},
        {"n % 2 == 0", "2*(n // 2)", "n", DX_ORDER_EQUAL},
        {"a <= 4; b >= 5", "a", "b", DX_ORDER_LESS},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_eq(dx_facts_compare(given(cases[i].given), parsed(cases[i].a), parsed(cases[i].b)),
                     cases[i].want, "%s against %s", cases[i].a, cases[i].b);
}

Test(facts, a_contradiction_names_its_causes_and_is_left_out)
{
    static const struct {
        const char *given, *refused, *want;
    } cases[] = {
        {"a >= 1", "2 == 3", "2 == 3;"},
        {"a >= 1", "a // 0 == 1", "a // 0 == 1;"},
        {"a <= 4; c >= 1; a == b; d % 2 == 0", "b == 7", "a <= 4;a == b;b == 7;"},
        {"h % 4 == 0; w >= 2", "h % 2 == 1", "h % 4 == 0;h % 2 == 1;"},
        {"a < b; x < y; b < c", "c < a", "a < b;b < c;c < a;"},
        {"a >= 2; b >= 2; c >= 2", "a*b == 3", "a >= 2;b >= 2;a*b == 3;"},
        {"n % m == 0", "m == 0", "n % m == 0;m == 0;"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_facts *facts = given(cases[i].given);
        cr_expect_eq(dx_facts_assume(facts, parsed(cases[i].refused)), DX_ERR_CONTRADICTION);
        cr_expect_eq(dx_ctx_status(ctx), DX_OK);
        char got[256] = "";
        dx_exprs conflict = dx_facts_conflict(facts);
        for (size_t j = 0; j < conflict.count; j++)
            snprintf(got + strlen(got), sizeof got - strlen(got), "%s;", dx_print(ctx, conflict.items[j]));
        cr_expect_str_eq(got, cases[i].want);
        cr_expect_eq(dx_facts_prove(facts, parsed("z > 0"), NULL), DX_REFUTED);
    }
}

Test(facts, a_pop_forgets_its_scope)
{
    dx_facts *facts = given("n >= 1");
    cr_expect_str_eq(simplified(facts, "min(n, 8) + m"), "m + min(n, 8)");
    dx_facts_push(facts);
    assume_all(facts, "n <= 8; m == n");
    cr_expect_str_eq(simplified(facts, "min(n, 8) + m"), "2*m");
    cr_expect_eq(dx_facts_prove(facts, parsed("m <= 8"), NULL), DX_PROVED);
    dx_facts_pop(facts);
    cr_expect_str_eq(simplified(facts, "min(n, 8) + m"), "m + min(n, 8)");
    cr_expect_eq(dx_facts_prove(facts, parsed("m <= 8"), NULL), DX_REFUTED);
    dx_facts_pop(facts);
    cr_expect_eq(dx_facts_decide(facts, parsed("n >= 1")), DX_YES);
}

Test(facts, thousands_of_bounds_on_generated_symbols)
{
    dx_facts *facts = given("n <= 64");
    const dx_expr *last = NULL;
    for (int i = 0; i < 3000; i++) {
        last = dx_fresh_symbol(ctx, "u", false);
        cr_assert_eq(dx_facts_assume(facts, dx_lt(ctx, last, parsed("n"))), DX_OK);
    }
    cr_expect_eq(dx_facts_simplify(facts, dx_min(ctx, last, parsed("100"))), last);
    cr_expect_eq(dx_facts_prove(facts, parsed("n >= 1"), NULL), DX_PROVED);
    dx_point point;
    cr_assert_eq(dx_facts_prove(facts, parsed("n <= 5"), &point), DX_REFUTED);
    cr_expect_eq(point.symbols.count, 3001);
}

Test(facts, a_long_chain_of_equations_stays_within_the_limits)
{
    enum { LENGTH = 1000 };
    const dx_expr *symbols[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        symbols[i] = dx_fresh_symbol(ctx, "u", false);
    dx_facts *facts = given("");
    for (size_t i = LENGTH - 1; i > 0; i--)
        cr_assert_eq(dx_facts_assume(facts, dx_eq(ctx, symbols[i], symbols[i - 1])), DX_OK);
    cr_expect_eq(dx_facts_compare(facts, symbols[0], symbols[LENGTH - 1]), DX_ORDER_EQUAL);
}

Test(facts, a_limit_weakens_the_answer_and_fails_nothing)
{
    dx_facts *facts = given("a == b**8; c == 7");
    const dx_expr *formula = dx_simplify(ctx, parsed("a**3 + c")),
                  *fact = dx_simplify(ctx, parsed("a**3 > c"));
    dx_ctx_set_limit(ctx, DX_LIMIT_STEPS, 20);
    cr_expect_eq(dx_facts_simplify(facts, formula), formula);
    cr_expect_eq(dx_facts_assume(facts, fact), DX_OK);
    dx_ctx_set_limit(ctx, DX_LIMIT_STEPS, 100000);
    cr_expect_neq(dx_facts_prove(facts, parsed("b >= 2"), NULL), DX_REFUTED);
}

Test(facts, misuse_fails_cleanly)
{
    dx_facts *facts = given("m == 0");
    cr_expect_eq(dx_facts_assume(facts, parsed("n + 1")), DX_ERR_ARGUMENT);
    expect_failure(DX_ERR_ARGUMENT, "expected a condition");
    cr_expect_eq(dx_facts_decide(facts, parsed("n")), DX_MAYBE);
    expect_failure(DX_ERR_ARGUMENT, "expected a condition");
    cr_expect_eq(dx_facts_prove(facts, NULL, NULL), DX_UNKNOWN);
    expect_failure(DX_ERR_ARGUMENT, "NULL");
    cr_expect_eq(dx_facts_bounds(facts, parsed("n > 1")).max, INT64_MAX);
    expect_failure(DX_ERR_ARGUMENT, "no bounds");
    cr_expect_null(dx_facts_simplify(facts, parsed("n // m")));
    expect_failure(DX_ERR_DOMAIN, "division by zero");
    cr_expect_null(dx_facts_conflict(facts).items);

    cr_expect_null(dx_facts_simplify(NULL, parsed("n")));
    cr_expect_eq(dx_facts_assume(NULL, parsed("n > 1")), DX_ERR_ARGUMENT);
    dx_facts_pop(NULL);
    dx_facts_free(NULL);
}
