/* Each shortcut and cache of the algebra, against the long way. */
#include "dimexpr/expr_internal.h"
#include "simplify/queries.h"
#include "tests/fixture.h"
#include "tests/support/random_claim.h"

#include <dimexpr/type.h>

#include <stdio.h>

TestSuite(shortcuts, .init = open_ctx, .fini = close_ctx);

/* Divides each leaf by 1, which keeps the value and rules out evaluating in int64. */
static const dx_expr *with_fractions_for_leaves(const dx_expr *formula)
{
    const dx_expr *one = dx_integer(ctx, 1), *operands[16];
    if (!formula->count && !dx_expr_is_condition(formula))
        return make_pair(ctx, formula, DX_MUL, dx_make(ctx, DX_RECIPROCAL, &one, 1));
    cr_assert_leq(formula->count, DX_COUNT(operands));
    for (size_t i = 0; i < formula->count; i++)
        operands[i] = with_fractions_for_leaves(formula->operands[i]);
    return formula->count ? dx_make(ctx, formula->kind, operands, formula->count) : formula;
}

Test(shortcuts, evaluating_in_words)
{
    choices from = choices_from_seed(1);
    formula_source source = formula_source_new(ctx, &from, MOST_FORMULA_SYMBOLS);
    source.huge_integers = true;
    for (int round = 0; round < 4000; round++) {
        const dx_expr *formula = round % 2 ? random_number(&source, 3) : random_condition(&source, 3);
        const dx_expr *values[MOST_FORMULA_SYMBOLS];
        random_point(&source, values);
        cr_assert_eq(value_at(&source, formula, values),
                     value_at(&source, with_fractions_for_leaves(formula), values), "%s", shown(formula));
    }
}

static const dx_expr *rounded_quotient(dx_kind kind, int64_t numerator, int64_t denominator)
{
    const dx_expr *divisor = dx_integer(ctx, denominator);
    const dx_expr *quotient =
        make_pair(ctx, dx_integer(ctx, numerator), DX_MUL, dx_make(ctx, DX_RECIPROCAL, &divisor, 1));
    return dx_evaluate(ctx, dx_make(ctx, kind, &quotient, 1), NULL, NULL, 0);
}

static int64_t random_word(choices *from)
{
    const int64_t magnitude = INT64_C(1) << choose(from, 63);
    return one_in(from, 3) ? magnitude + choose_between(from, 0, 3)
                           : magnitude + choose_between(from, 0, magnitude - 1);
}

/* Only a positive number is rounded in words, and rounding is symmetric. */
Test(shortcuts, rounding_in_words)
{
    choices from = choices_from_seed(2);
    for (int round = 0; round < 4000; round++) {
        const dx_kind kind = round % 2 ? DX_TO_FLOAT32 : DX_TO_FLOAT64;
        const int64_t numerator = random_word(&from), denominator = random_word(&from);
        cr_assert_eq(rounded_quotient(kind, numerator, denominator),
                     dx_neg(ctx, rounded_quotient(kind, -numerator, denominator)), "round %d", round);
    }
}

/* Expects the same text, or the same failure, from this context and from one that has no memos. */
static void expect_as_if_simplified(const dx_expr *got, const dx_expr *written)
{
    const dx_status status = dx_ctx_status(ctx);
    dx_ctx_clear(ctx);
    dx_ctx *fresh = dx_ctx_new();
    const dx_expr *want = dx_simplify(fresh, dx_parse(fresh, dx_print(ctx, written)));
    cr_assert_eq(status, dx_ctx_status(fresh), "%s", shown(written));
    if (want)
        cr_assert_str_eq(shown(got), dx_print(fresh, want), "%s", shown(written));
    dx_ctx_free(fresh);
}

Test(shortcuts, operations_that_are_folded_or_recalled)
{
    static const struct {
        const dx_expr *(*apply)(dx_ctx *, const dx_expr *, const dx_expr *);
        dx_kind kind;
    } operations[] = {{dx_add, DX_ADD},
                      {dx_mul, DX_MUL},
                      {dx_floordiv, DX_FLOORDIV},
                      {dx_mod, DX_MOD},
                      {dx_max, DX_MAX},
                      {dx_min, DX_MIN},
                      {dx_broadcast, DX_BROADCAST},
                      {dx_eq, DX_EQ},
                      {dx_ne, DX_NE},
                      {dx_lt, DX_LT},
                      {dx_le, DX_LE},
                      {dx_gt, DX_GT},
                      {dx_ge, DX_GE}};
    static const char *const texts[] = {
        "0", "1", "-1", "7", "-9223372036854775808", "9223372036854775807", "n", "n - 1", "n // 2 + 7"};
    for (size_t i = 0; i < 2 * DX_COUNT(operations); i++) {
        for (size_t pair = 0; pair < DX_COUNT(texts) * DX_COUNT(texts); pair++) {
            const dx_expr *a = dx_simplify(ctx, parsed(texts[pair / DX_COUNT(texts)]));
            const dx_expr *b = dx_simplify(ctx, parsed(texts[pair % DX_COUNT(texts)]));
            const dx_expr *written = make_pair(ctx, a, operations[i / 2].kind, b);
            expect_as_if_simplified(operations[i / 2].apply(ctx, a, b), written);
        }
    }
}

Test(shortcuts, exact_floats)
{
    static const double values[] = {0.5, -0.5, 0.1, -0.1, 2.75, 1e-5F, 0x1p-62, 0x1p-63, -0x3p-62};
    for (size_t i = 0; i < DX_COUNT(values); i++) {
        const dx_expr *number = dx_exact_float(ctx, values[i]);
        expect_as_if_simplified(number, number);
        const dx_expr *product = make_pair(ctx, number, DX_MUL, parsed("4*n"));
        expect_as_if_simplified(dx_simplify(ctx, product), product);
    }
}

/* Returns the answers of several stores of facts, which share some, to the same claims. */
static const char *answers_in(dx_ctx *own, uint64_t seed)
{
    enum { FACTS = 3, CLAIMS = 4 };
    choices from = choices_from_seed(seed);
    formula_source source = formula_source_new(own, &from, 3);
    source.roundings = seed % 4 == 0;
    const dx_expr *given[FACTS], *claims[CLAIMS];
    for (size_t i = 0; i < FACTS; i++)
        given[i] = random_fact(&source);
    for (size_t i = 0; i < CLAIMS; i++)
        claims[i] = random_fact(&source);
    char *answers = dx_ctx_alloc(own, (CLAIMS << FACTS) + 1, 1), *next = answers;
    for (unsigned subset = 0; subset < 1U << FACTS; subset++) {
        dx_facts *facts = dx_facts_new(own);
        for (size_t i = 0; i < FACTS; i++)
            if (subset >> i & 1)
                dx_facts_assume(facts, given[i]);
        for (size_t i = 0; i < CLAIMS; i++) {
            const int answer = (int)dx_facts_decide(facts, claims[i]);
            *next++ = (char)('e' + 3 * answer + (int)dx_facts_prove(facts, claims[i], NULL));
            dx_ctx_clear(own);
        }
        dx_facts_free(facts);
    }
    return answers;
}

Test(shortcuts, cached_searches_and_samples)
{
    size_t searches = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        dx_ctx *fast = dx_ctx_new(), *slow = dx_ctx_new();
        slow->largest_table = 0;
        cr_expect_str_eq(answers_in(fast, seed), answers_in(slow, seed), "seed %d", (int)seed);
        searches += fast->searches.count;
        dx_ctx_free(fast);
        dx_ctx_free(slow);
    }
    cr_expect_gt(searches, 500);
}

Test(shortcuts, a_point_by_evaluation)
{
    dx_facts *facts = dx_facts_new(ctx);
    dx_facts_assume(facts, parsed("a % 8 == 0 and total == a + b and a*b <= 1000"));
    const dx_expr *symbols[] = {parsed("a"), parsed("b"), parsed("total")};
    dx_point point = {0};
    cr_expect_not(dxi_facts_allow(facts, (dx_exprs){symbols, 3}, (int64_t[]){50, 50, 100}, &point));
    cr_assert(dxi_facts_allow(facts, (dx_exprs){symbols, 3}, (int64_t[]){19, 5, 0}, &point));
    cr_expect_str_eq(shown(point.values.items[0]), "24");
    cr_expect_str_eq(shown(point.values.items[2]), "29");
}

Test(shortcuts, a_sign_by_intervals_or_by_proof)
{
    dx_facts *facts = dx_facts_new(ctx);
    dx_facts_assume(facts, parsed("a >= b"));
    cr_expect(dxi_facts_nonnegative(facts, parsed("a // 2")));
    cr_expect(dxi_facts_nonnegative(facts, parsed("a - b")));
    cr_expect_not(dxi_facts_nonnegative(facts, parsed("b - a")));
}

/* Returns a sum that is 0 by Hermite's identity, or one that differs from it at one remainder of h. */
static const dx_expr *random_sum_of_quotients(choices *from)
{
    const int divisor = 2 << choose(from, 5);
    const int c = (int)choose(from, (uint64_t)divisor), a = one_in(from, 2) ? c : c + 1;
    char text[96];
    snprintf(text, sizeof text, "(h + %d) // %d - (h + %d) // %d - (h + %d) // %d", c, divisor, a,
             2 * divisor, c + divisor, 2 * divisor);
    return parsed(text);
}

Test(shortcuts, a_periodic_claim_by_one_period)
{
    enum { LONG_RUN = 400 };
    choices from = choices_from_seed(7);
    const dx_expr *h = parsed("h");
    for (int round = 0; round < 300; round++) {
        const int64_t modulus = choose_between(&from, 1, 6), residue = choose_between(&from, 0, modulus - 1);
        const dx_expr *claim = dx_eq(ctx, random_sum_of_quotients(&from), dx_integer(ctx, 0));
        bool holds = true;
        for (int64_t at = residue; at < LONG_RUN && holds; at += modulus)
            holds = dx_evaluate(ctx, claim, &h, (const dx_expr *[]){dx_integer(ctx, at)}, 1)->kind == DX_TRUE;
        dx_facts *facts = dx_facts_new(ctx);
        dx_facts_assume(facts,
                        dx_eq(ctx, dx_mod(ctx, h, dx_integer(ctx, modulus)), dx_integer(ctx, residue)));
        cr_expect_eq(dx_facts_decide(facts, claim) == DX_YES, holds, "%s where h %% %d == %d", shown(claim),
                     (int)modulus, (int)residue);
        dx_facts_free(facts);
    }
}
