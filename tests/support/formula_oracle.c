#include "tests/support/formula_oracle.h"

#include "simplify/interval.h"

#include <dimexpr/program.h>

#include <stdio.h>

enum { POINTS = 6, MOST_KEYS = 2 };

typedef struct trial {
    dx_ctx *ctx;
    formula_source source;
    const dx_expr *formula;
    const dx_expr *points[POINTS][MOST_FORMULA_SYMBOLS];
    const dx_expr *values[POINTS]; /* NULL where the formula is undefined. */
} trial;

static const char *fault(dx_ctx *ctx, const char *what, const dx_expr *formula, const dx_expr *got)
{
    static char text[4096];
    if (dx_ctx_status(ctx) == DX_ERR_LIMIT)
        return NULL;
    int used = snprintf(text, sizeof text, "%s [%s]", what, dx_ctx_message(ctx));
    dx_ctx_clear(ctx);
    snprintf(text + used, sizeof text - (size_t)used, "\n  of:  %s\n  got: %s", dx_print(ctx, formula),
             got ? dx_print(ctx, got) : "nothing");
    return text;
}

const char *check_round_trip(dx_ctx *ctx, const dx_expr *formula)
{
    const dx_expr *ours = dx_parse(ctx, dx_print(ctx, formula));
    if (ours != formula)
        return fault(ctx, "our spelling reads back changed", formula, ours);
    const dx_expr *paddles = dx_parse(ctx, dx_print_paddle(ctx, formula));
    return paddles == formula ? NULL : fault(ctx, "Paddle's spelling reads back changed", formula, paddles);
}

/* `result` is NULL if the library found the formula to be defined nowhere. */
static const char *check_values(trial *t, const char *what, const dx_expr *result)
{
    if (dx_ctx_status(t->ctx) == DX_ERR_DOMAIN)
        dx_ctx_clear(t->ctx);
    for (size_t i = 0; i < POINTS; i++) {
        if (!t->values[i])
            continue;
        const formula_source *s = &t->source;
        if (!result || dx_evaluate(t->ctx, result, s->symbols, t->points[i], s->symbol_count) != t->values[i])
            return fault(t->ctx, what, t->formula, result);
    }
    return NULL;
}

/* Leaves `and` and `or` alone, since their order says what is evaluated. */
static const dx_expr *reversed(dx_ctx *ctx, const dx_expr *formula)
{
    dx_exprs old = dx_expr_operands(formula);
    bool commutes = dx_expr_kind(formula) >= DX_ADD && dx_expr_kind(formula) <= DX_BROADCAST;
    const dx_expr *operands[3];
    for (size_t i = 0; i < old.count; i++)
        operands[i] = reversed(ctx, old.items[commutes ? old.count - 1 - i : i]);
    return old.count ? dx_make(ctx, dx_expr_kind(formula), operands, old.count) : formula;
}

static const char *check_form(trial *t, const dx_expr *simple)
{
    const dx_expr *again = dx_simplify(t->ctx, simple);
    if (again != simple)
        return fault(t->ctx, "simplifying twice changes it", simple, again);
    const dx_expr *mirrored = dx_simplify(t->ctx, reversed(t->ctx, t->formula));
    if (mirrored != simple)
        return fault(t->ctx, "the order of operands shows", t->formula, mirrored);
    const dx_expr *volatile shortened = NULL;
    DXI_GUARDED(t->ctx, true, shortened = dxi_spell_short(t->ctx, dxi_normal(t->ctx, simple)));
    const char *wrong = check_values(t, "the short spelling changes the value", shortened);
    return wrong ? wrong : check_round_trip(t->ctx, simple);
}

static const char *check_bounds(trial *t)
{
    volatile dx_range range = DXI_UNBOUNDED;
    if (dx_expr_is_condition(t->formula) || (t->formula->flags & DXI_RATIONAL))
        return NULL;
    DXI_GUARDED(t->ctx, true, range = dxi_range(t->ctx, dxi_normal(t->ctx, t->formula)));
    for (size_t i = 0; i < POINTS; i++)
        if (t->values[i] &&
            (t->values[i]->integer.small < range.min || t->values[i]->integer.small > range.max))
            return fault(t->ctx, "a value lies outside the bounds", t->formula, t->values[i]);
    return NULL;
}

/* Replaces parts by new symbols, and then evaluates with each symbol at the value of its part. */
static const char *check_substitution(trial *t)
{
    const dx_expr *keys[MOST_KEYS], *symbols[MOST_FORMULA_SYMBOLS + MOST_KEYS], *values[DX_COUNT(symbols)];
    for (size_t k = 0; k < MOST_KEYS; k++) {
        keys[k] = random_number(&t->source, (int)choose(t->source.from, 2));
        symbols[MOST_FORMULA_SYMBOLS + k] = dx_fresh_symbol(t->ctx, "k", true);
    }
    const dx_expr *result =
        dx_substitute(t->ctx, t->formula, keys, symbols + MOST_FORMULA_SYMBOLS, MOST_KEYS);
    for (size_t i = 0; result && i < POINTS; i++) {
        bool whole = t->values[i] != NULL;
        for (size_t j = 0; j < DX_COUNT(symbols); j++) {
            bool is_key = j >= MOST_FORMULA_SYMBOLS;
            symbols[j] = is_key ? symbols[j] : t->source.symbols[j];
            values[j] =
                is_key ? value_at(&t->source, keys[j - MOST_FORMULA_SYMBOLS], t->points[i]) : t->points[i][j];
            whole = whole && dx_expr_kind(values[j]) == DX_INTEGER;
        }
        if (whole && dx_evaluate(t->ctx, result, symbols, values, DX_COUNT(symbols)) != t->values[i])
            return fault(t->ctx, "substituting changes the value", t->formula, result);
    }
    dx_ctx_clear(t->ctx); /* A key may be a constant, undefined, or given twice. */
    return NULL;
}

/* A program may give up where int64 overflows on the way, but it must never give another value. */
static const char *check_program(trial *t)
{
    dx_program_builder *builder = dx_program_builder_new(t->ctx);
    const dx_expr *raised = dx_add(t->ctx, t->source.symbols[3], dx_integer(t->ctx, 100));
    dx_program_add_input(builder, "x", t->source.symbols, 3);
    dx_program_add_input(builder, "y", &raised, 1);
    size_t slot = dx_program_add_result(builder, t->formula);
    dx_program *program = dx_program_compile(builder);
    int64_t *slots = program ? DXI_NEW(&t->ctx->arena, int64_t, dx_program_slot_count(program)) : NULL;
    const char *wrong = NULL;
    for (size_t i = 0; slots && !wrong && i < POINTS; i++) {
        int64_t sizes[MOST_FORMULA_SYMBOLS];
        bool fits = true;
        for (size_t j = 0; j < MOST_FORMULA_SYMBOLS; j++)
            fits = fits && dx_expr_int64(t->points[i][j], &sizes[j]);
        if (!fits || __builtin_add_overflow(sizes[3], 100, &sizes[3]) ||
            dx_program_run(program, (const int64_t *[]){sizes, sizes + 3}, slots, NULL) != DX_OK)
            continue;
        const dx_expr *got = dx_expr_is_condition(t->formula) ? dx_boolean(t->ctx, slots[slot])
                                                              : dx_integer(t->ctx, slots[slot]);
        if (got != t->values[i])
            wrong = fault(t->ctx, "the program gives another value", t->formula, got);
    }
    dx_program_free(program);
    return wrong;
}

static const char *check_trial(trial *t)
{
    for (size_t i = 0; i < POINTS; i++) {
        random_point(&t->source, t->points[i]);
        t->values[i] = value_at(&t->source, t->formula, t->points[i]);
    }
    const char *wrong = check_round_trip(t->ctx, t->formula);
    if (!wrong)
        wrong = check_program(t);
    const dx_expr *simple = wrong ? NULL : dx_simplify(t->ctx, t->formula);
    if (!wrong)
        wrong = check_values(t, "simplifying changes the value", simple);
    if (!wrong && simple)
        wrong = check_form(t, simple);
    if (!wrong && simple)
        wrong = check_bounds(t);
    return wrong || !simple ? wrong : check_substitution(t);
}

const char *check_random_formula(choices *from)
{
    trial t = {.ctx = dx_ctx_new()};
    t.source = formula_source_new(t.ctx, from, MOST_FORMULA_SYMBOLS);
    t.source.fractions = one_in(from, 3);
    t.source.huge_integers = one_in(from, 3);
    if (one_in(from, 8)) /* Small enough to leave products unexpanded. */
        dx_ctx_set_limit(t.ctx, DX_LIMIT_PRODUCT_TERMS, 6);
    t.source.roundings = one_in(from, 4);
    int depth = (int)choose_between(from, 2, 5);
    t.formula = one_in(from, 4) ? random_condition(&t.source, depth - 1) : random_number(&t.source, depth);
    const char *wrong = check_trial(&t);
    dx_ctx_free(t.ctx);
    return wrong;
}
