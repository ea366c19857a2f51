#include "tests/support/claim_oracle.h"

#include "tests/support/enumeration.h"
#include "tests/support/random_claim.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FACTS = 6, FUZZ_PROOF_STEPS = 25000 };

typedef struct trial {
    dx_ctx *ctx;
    formula_source source;
    dx_facts *facts;
    claim_tally *tally;
    const dx_expr *given[MOST_FACTS];
    size_t given_count;
    point_set allowed;
    const char *wrong;
} trial;

static void report(trial *t, const char *what, const dx_expr *formula, const dx_expr *got)
{
    static char text[8192];
    if (t->wrong || (t->source.huge_integers && dx_ctx_status(t->ctx) == DX_ERR_LIMIT))
        return;
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    fprintf(out, "%s [%s]", what, dx_ctx_message(t->ctx));
    dx_ctx_clear(t->ctx);
    fprintf(out, "\n  of:    %s", dx_print(t->ctx, formula));
    if (got)
        fprintf(out, "\n  got:   %s", dx_print(t->ctx, got));
    for (size_t i = 0; i < t->given_count; i++)
        fprintf(out, "\n  given: %s", dx_print(t->ctx, t->given[i]));
    fclose(out);
    t->wrong = text;
}

/* Ends a call that may find its formula defined nowhere, and says whether the call worked. */
static bool worked(trial *t, const dx_expr *formula)
{
    if (dx_ctx_status(t->ctx) != DX_ERR_DOMAIN)
        return dx_ctx_status(t->ctx) == DX_OK;
    dx_ctx_clear(t->ctx);
    for (size_t i = 0; i < t->allowed.count; i++)
        if (value_at_point(&t->source, formula, t->allowed.points[i]).defined)
            report(t, "it is said to be defined nowhere", formula, NULL);
    return false;
}

static void check_conflict(trial *t, const dx_expr *refused)
{
    dx_exprs conflict = dx_facts_conflict(t->facts);
    point_set left;
    enumerate_points(&t->source, &left);
    for (size_t i = 0; i < conflict.count; i++)
        keep_where(&t->source, &left, conflict.items[i]);
    if (conflict.count == 0 || conflict.items[conflict.count - 1] != refused || left.count > 0)
        report(t, "the conflict is not one", refused, NULL);
}

static void assume(trial *t, const dx_expr *fact)
{
    if (dx_facts_assume(t->facts, fact) == DX_OK) {
        t->given[t->given_count++] = fact;
        keep_where(&t->source, &t->allowed, fact);
        return;
    }
    t->tally->contradictions++;
    for (size_t i = 0; i < t->allowed.count; i++)
        if (value_at_point(&t->source, fact, t->allowed.points[i]).integer)
            report(t, "it is refused, and can hold", fact, NULL);
    check_conflict(t, fact);
}

static void check_same_values(trial *t, const dx_expr *formula, const point_value *values,
                              const dx_expr *result)
{
    for (size_t i = 0; i < t->allowed.count; i++) {
        point_value got =
            values[i].defined ? value_at_point(&t->source, result, t->allowed.points[i]) : values[i];
        if (got.defined != values[i].defined || got.integer != values[i].integer ||
            got.exact != values[i].exact)
            report(t, "simplifying changes the value", formula, result);
    }
}

/* Counts in the printed text. The sign of a number is no operation. */
static size_t operations_in(const char *text)
{
    static const char *const operators[] = {"**", "*", "//", "/",  "%",  "+",   "-",
                                            ",",  "<", ">",  "==", "!=", " if "};
    size_t count = 0;
    while (text && *text) {
        size_t i = 0, known = sizeof operators / sizeof *operators;
        while (i < known && strncmp(text, operators[i], strlen(operators[i])) != 0)
            i++;
        text += i < known ? strlen(operators[i]) : 1;
        if (i < known && !(text[-1] == '-' && isdigit((unsigned char)*text)))
            count += i == 0 ? strtoul(text, NULL, 10) - 1 : 1;
    }
    return count;
}

static void check_cheapest(trial *t, const dx_expr *formula, const point_value *values, const dx_expr *simple)
{
    const dx_expr *cheapest = dx_facts_cheapest(t->facts, formula);
    if (!worked(t, formula))
        return;
    if (cheapest != simple)
        check_same_values(t, formula, values, cheapest);
    /* The text does not tell a float literal from a rounding. */
    if (!t->source.roundings &&
        operations_in(dx_print(t->ctx, cheapest)) > operations_in(dx_print(t->ctx, formula)))
        report(t, "the cheapest form is longer", formula, cheapest);
}

static void check_simplified(trial *t, const dx_expr *formula, const point_value *values)
{
    const dx_expr *simple = dx_facts_simplify(t->facts, formula);
    if (!worked(t, formula))
        return;
    check_same_values(t, formula, values, simple);
    const dx_expr *again = dx_facts_simplify(t->facts, simple);
    if (worked(t, simple) && again != simple)
        report(t, "simplifying twice changes it", simple, again);
    check_cheapest(t, formula, values, simple);
}

static void check_counterexample(trial *t, const dx_expr *claim, dx_point at)
{
    for (size_t i = 0; i <= t->given_count; i++) {
        const dx_expr *condition = i < t->given_count ? t->given[i] : claim;
        const dx_expr *value =
            dx_evaluate(t->ctx, condition, at.symbols.items, at.values.items, at.symbols.count);
        if (dx_expr_kind(value) != (i < t->given_count ? DX_TRUE : DX_FALSE))
            report(t, "the counterexample is not one", claim, condition);
    }
}

static void check_claim(trial *t, const dx_expr *claim)
{
    point_value values[MOST_POINTS] = {0};
    bool seen[2] = {false, false};
    for (size_t i = 0; i < t->allowed.count; i++) {
        values[i] = value_at_point(&t->source, claim, t->allowed.points[i]);
        seen[values[i].integer] |= values[i].defined;
    }
    dx_point counterexample;
    dx_verdict verdict = dx_facts_prove(t->facts, claim, &counterexample);
    if (!worked(t, claim))
        return;
    t->tally->claims++;
    t->tally->verdicts[verdict]++;
    if (verdict == DX_PROVED && seen[false])
        report(t, "it is proved, and false", claim, NULL);
    if (verdict == DX_REFUTED)
        check_counterexample(t, claim, counterexample);
    dx_answer answer = dx_facts_decide(t->facts, claim);
    if ((answer == DX_YES && (seen[false] || verdict == DX_REFUTED)) || (answer == DX_NO && seen[true]))
        report(t, "it is decided wrongly", claim, dx_boolean(t->ctx, answer == DX_YES));
    check_simplified(t, claim, values);
}

/* Returns the range of the whole values that the number takes. */
static dx_range check_number(trial *t, const dx_expr *number)
{
    point_value values[MOST_POINTS] = {0};
    dx_range seen = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < t->allowed.count; i++) {
        values[i] = value_at_point(&t->source, number, t->allowed.points[i]);
        if (values[i].defined && !values[i].exact) {
            seen.min = values[i].integer < seen.min ? values[i].integer : seen.min;
            seen.max = values[i].integer > seen.max ? values[i].integer : seen.max;
        }
    }
    check_simplified(t, number, values);
    dx_range bounds = dx_facts_bounds(t->facts, number);
    if (worked(t, number) && (seen.min < bounds.min || seen.max > bounds.max))
        report(t, "a value lies outside the bounds", number, NULL);
    return seen;
}

/* Claims at the very edge of what enumeration saw are the ones that a slip of one gets wrong. */
static void check_edges(trial *t, const dx_expr *number)
{
    static const dx_kind at_min[] = {DX_GE, DX_GT, DX_EQ, DX_NE}, at_max[] = {DX_LE, DX_LT, DX_LE, DX_NE};
    dx_range seen = check_number(t, number);
    if (seen.min > seen.max)
        seen = (dx_range){0, 0};
    check_claim(t,
                make_pair(t->ctx, number, CHOOSE_FROM(t->source.from, at_min), dx_integer(t->ctx, seen.min)));
    check_claim(t,
                make_pair(t->ctx, number, CHOOSE_FROM(t->source.from, at_max), dx_integer(t->ctx, seen.max)));
}

/* Asks of the same formulas inside a scope and after it, so that a stale result would show. */
static void check_in_scope(trial *t, const dx_expr *number, const dx_expr *claim)
{
    point_set outside = t->allowed;
    size_t given_count = t->given_count;
    dx_facts_push(t->facts);
    assume(t, random_fact(&t->source));
    check_edges(t, number);
    check_claim(t, claim);
    dx_facts_pop(t->facts);
    t->allowed = outside;
    t->given_count = given_count;
}

const char *check_random_claims(choices *from, claim_tally *tally)
{
    trial t = {.ctx = dx_ctx_new(), .tally = tally};
    t.source = formula_source_new(t.ctx, from, (size_t)choose_between(from, 1, MOST_FORMULA_SYMBOLS));
    t.source.fractions = one_in(from, 16);
    t.source.huge_integers = one_in(from, 16);
    if (one_in(from, 4))
        t.source.symbols[1] = dx_fresh_symbol(t.ctx, "u", false);
    if (one_in(from, 16)) /* Small enough to leave products unexpanded. */
        dx_ctx_set_limit(t.ctx, DX_LIMIT_PRODUCT_TERMS, 6);
    if (!from->seeded) /* A fuzzer is drawn to the claims that use up the whole budget. */
        dx_ctx_set_limit(t.ctx, DX_LIMIT_PROOF_STEPS, FUZZ_PROOF_STEPS);
    t.source.roundings = one_in(from, 8);
    t.facts = dx_facts_new(t.ctx);
    enumerate_points(&t.source, &t.allowed);

    for (uint64_t count = choose(from, MOST_FACTS - 1); count > 0; count--)
        assume(&t, random_fact(&t.source));
    const dx_expr *number = random_subject(&t.source), *claim = random_fact(&t.source);
    if (one_in(from, 3))
        check_in_scope(&t, number, claim);
    check_edges(&t, number);
    check_claim(&t, claim);
    if (dx_ctx_status(t.ctx) != DX_OK)
        report(&t, "a call failed", claim, number);
    dx_ctx_free(t.ctx);
    return t.wrong;
}

const char *check_random_indices(choices *from, claim_tally *tally)
{
    trial t = {.ctx = dx_ctx_new(), .tally = tally};
    t.source = formula_source_new(t.ctx, from, (size_t)choose_between(from, 2, MOST_FORMULA_SYMBOLS));
    dx_ctx_set_limit(t.ctx, DX_LIMIT_PROOF_STEPS, FUZZ_PROOF_STEPS);
    t.facts = dx_facts_new(t.ctx);
    enumerate_points(&t.source, &t.allowed);
    loop_index loops[MOST_FORMULA_SYMBOLS - 1];
    random_loops(&t.source, loops);
    for (size_t i = 0; i + 1 < t.source.symbol_count; i++)
        if (!one_in(from, 4))
            assume(&t, make_pair(t.ctx, loops[i].value, one_in(from, 8) ? DX_LE : DX_LT, loops[i].extent));
    if (one_in(from, 4))
        assume(&t, random_fact(&t.source));

    loop_index index = random_index(&t.source, loops, (int)choose_between(from, 1, 3));
    check_edges(&t, index.value);
    const dx_expr *slack = dx_integer(t.ctx, one_in(from, 4));
    check_claim(&t, make_pair(t.ctx, make_pair(t.ctx, index.value, DX_ADD, slack), DX_LT, index.extent));
    if (dx_ctx_status(t.ctx) != DX_OK)
        report(&t, "a call failed", index.value, NULL);
    dx_ctx_free(t.ctx);
    return t.wrong;
}
