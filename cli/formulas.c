/* The commands on formulas: simplify and prove. */
#include "cli.h"

#include <stdlib.h>

/* Returns NULL, having complained, unless the text is a condition. */
static const dx_expr *parse_condition(dx_ctx *ctx, const char *text)
{
    const dx_expr *condition = dx_parse(ctx, text);
    if (!succeeded(ctx, text[0] ? text : NULL))
        return NULL;
    if (!dx_expr_is_condition(condition))
        complain("`%s` is a number, where a condition such as `n >= 1` is needed", text);
    return dx_expr_is_condition(condition) ? condition : NULL;
}

static bool assume(dx_ctx *ctx, dx_facts *facts, const dx_expr *condition)
{
    if (!condition || dx_facts_assume(facts, condition) != DX_ERR_CONTRADICTION)
        return condition != NULL;
    dx_facts_fail_with_conflict(facts);
    return succeeded(ctx, NULL);
}

static bool take_assumption(dx_ctx *ctx, void *facts, const char *text)
{
    return assume(ctx, facts, parse_condition(ctx, text));
}

/* Simplifying. */

typedef struct replacements {
    const dx_expr **from, **to;
    size_t count;
    dx_facts *facts;
} replacements;

static bool grow(const dx_expr ***list, size_t count)
{
    const dx_expr **grown = (const dx_expr **)realloc((void *)*list, (count + 1) * sizeof(dx_expr *));
    if (grown)
        *list = grown;
    return grown || out_of_memory();
}

static bool add_replacement(replacements *list, const dx_expr *from, const dx_expr *to)
{
    if (!grow(&list->from, list->count) || !grow(&list->to, list->count))
        return false;
    list->from[list->count] = from;
    list->to[list->count++] = to;
    return true;
}

static bool take_substitution(dx_ctx *ctx, void *list, const char *from, const char *to)
{
    const dx_expr *key = dx_parse(ctx, from);
    return add_replacement(list, key, dx_parse(ctx, to));
}

static bool take_binding(dx_ctx *ctx, void *state, const char *name, const char *value)
{
    replacements *list = state;
    const dx_expr *symbol = dx_symbol(ctx, name), *integer = dx_simplify(ctx, dx_parse(ctx, value));
    int64_t small = 0;
    if (integer && (dx_expr_kind(integer) != DX_INTEGER || (dx_expr_int64(integer, &small) && small < 0))) {
        complain("%s must be a whole number that is not negative, not '%s'", name, value);
        return false;
    }
    return !integer ||
           (assume(ctx, list->facts, dx_eq(ctx, symbol, integer)) && add_replacement(list, symbol, integer));
}

/* Substituting simplifies first, and so would give `n // n` a value at 0. */
static const dx_expr *evaluate_or_substitute(dx_ctx *ctx, const dx_expr *formula, const replacements *list)
{
    const dx_expr *value = dx_evaluate(ctx, formula, list->from, list->to, list->count);
    if (dx_ctx_status(ctx) != DX_ERR_ARGUMENT)
        return value;
    dx_ctx_clear(ctx); /* Some symbol has no value. */
    return dx_substitute(ctx, formula, list->from, list->to, list->count);
}

/* Applies all options of one kind at once. Returns NULL, having complained, on failure. */
static const dx_expr *replace(dx_ctx *ctx, const arguments *args, option_id id, dx_facts *facts,
                              const dx_expr *formula)
{
    replacements list = {.facts = facts};
    if (!formula || !take_pairs(ctx, args, id, id == OPTION_BIND ? take_binding : take_substitution, &list))
        formula = NULL;
    else if (id == OPTION_BIND && list.count > 0)
        formula = evaluate_or_substitute(ctx, formula, &list);
    else if (list.count > 0)
        formula = dx_substitute(ctx, formula, list.from, list.to, list.count);
    free((void *)list.from);
    free((void *)list.to);
    return formula;
}

static int simplify(dx_ctx *ctx, const arguments *args)
{
    const dx_expr *formula = dx_parse(ctx, args->operands[0]);
    dx_facts *facts = dx_facts_new(ctx);
    if (!succeeded(ctx, NULL) || !take_values(ctx, args, OPTION_ASSUME, take_assumption, facts))
        return EXIT_TROUBLE;
    formula = replace(ctx, args, OPTION_SUBST, facts, formula);
    formula = replace(ctx, args, OPTION_BIND, facts, formula);
    const char *text = formula ? dx_print(ctx, dx_facts_cheapest(facts, formula)) : NULL;
    if (!succeeded(ctx, NULL) || !text)
        return EXIT_TROUBLE;
    printf("%s\n", text);
    return EXIT_FINE;
}

/* Proving. */

static void print_counterexample(dx_ctx *ctx, dx_point point)
{
    printf("refuted");
    for (size_t i = 0; i < point.symbols.count; i++) {
        const char *name = dx_print(ctx, point.symbols.items[i]),
                   *value = dx_print(ctx, point.values.items[i]);
        if (name && value)
            printf("%s%s=%s", i == 0 ? ": it fails at " : ", ", name, value);
    }
    printf("\n");
}

static int prove(dx_ctx *ctx, const arguments *args)
{
    const option *batch = find_option(args, OPTION_BATCH);
    if (batch && (args->operand_count > 0 || find_option(args, OPTION_ASSUME))) {
        complain("--batch takes its claims and assumptions from the file alone");
        return EXIT_TROUBLE;
    }
    if (batch)
        return prove_batch(args, batch->value);
    const dx_expr *claim = parse_condition(ctx, args->operands[0]);
    dx_facts *facts = dx_facts_new(ctx);
    if (!claim || !take_values(ctx, args, OPTION_ASSUME, take_assumption, facts))
        return EXIT_TROUBLE;
    dx_point counterexample = {0};
    dx_verdict verdict = dx_facts_prove(facts, claim, &counterexample);
    if (verdict == DX_REFUTED)
        print_counterexample(ctx, counterexample);
    if (!succeeded(ctx, NULL))
        return EXIT_TROUBLE;
    if (verdict != DX_REFUTED)
        printf("%s\n", verdict == DX_PROVED ? "proved" : "unknown: no proof and no counterexample was found");
    return verdict == DX_PROVED ? EXIT_FINE : EXIT_FAULT_FOUND;
}

#define FORMULA_HELP                                                                                   \
    "Formulas are written as in Python, with + - * / // % **, max, min, broadcast, `a if c else b`,\n" \
    "comparisons, `and` and `or`. A symbol is an integer >= 0, and / is exact.\n"

#define ASSUME_HELP \
    "  --assume COND        take a condition as given, and may repeat: --assume 'n % 8 == 0'\n"

const command simplify_command = {
    .name = "simplify",
    .operands = {"EXPR"},
    .options = 1U << OPTION_ASSUME | 1U << OPTION_SUBST | 1U << OPTION_BIND,
    .takes_formula = true,
    .run = simplify,
    .help = "usage: dimexpr simplify EXPR [OPTION]...\n"
            "\n"
            "Prints a formula or a condition with the fewest operations found.\n" FORMULA_HELP "\n"
            "options:\n" ASSUME_HELP
            "  --subst FROM=TO      replace a formula, and may repeat; all apply at once: --subst 'S0*S1=T'\n"
            "  --bind NAME=N,...    then give symbols values: --bind n=3,m=4\n" COMMON_HELP "\n"
            "exit status: 0 fine; 2 bad usage, or a formula that is malformed or has no value\n"};

const command prove_command = {
    .name = "prove",
    .operands = {"CLAIM"},
    .options = 1U << OPTION_ASSUME | 1U << OPTION_BATCH,
    .takes_formula = true,
    .run = prove,
    .help = "usage: dimexpr prove CLAIM [OPTION]...\n"
            "       dimexpr prove --batch FILE\n"
            "\n"
            "Answers proved, refuted with a counterexample, or unknown.\n" FORMULA_HELP "\n"
            "options:\n" ASSUME_HELP
            "  --batch FILE         answer each line of FILE, or of standard input if it is -, in JSON;\n"
            "                       a line reads {\"assume\": [\"n >= 1\"], \"claim\": \"n*n >= "
            "n\"}\n" COMMON_HELP "\n"
            "exit status: 0 proved, or every line of a batch answered; 1 not proved; 2 bad usage or\n"
            "unreadable input\n"};
