/* Guessing which values of one symbol meet some conditions, by trying them. Conditions on sizes are
 * periodic but for a few small values, so the guess is a range and a set of remainders. */
#include "infer/finish/finish.h"

enum {
    LONGEST_PERIOD = 4096,
    LONGEST_WALK = 1024,   /* Over a formula's nodes, to find its period. */
    LONGEST_SEARCH = 8192, /* For the least solution. */
    IRREGULAR_SPAN = 16,   /* Values past the first periods that may still be exceptions. */
    MOST_PARTS = 3         /* Runs of remainders, or of exceptions, that a reader can take in. */
};
#define FAR_AWAY (INT64_C(1) << 40)

typedef struct search {
    dx_ctx *ctx;
    const dx_expr *symbol;
    dx_program *program;
    int64_t *slots;
    int64_t period;
    bool pattern[LONGEST_PERIOD]; /* Whether each remainder is allowed. */
} search;

static int64_t common_multiple(int64_t a, int64_t b)
{
    int64_t multiple = a;
    while (multiple % b && multiple <= LONGEST_PERIOD)
        multiple += a;
    return multiple;
}

/* Returns a step of the symbol over which the formula changes evenly, or one past LONGEST_PERIOD. */
static int64_t period_of(const dx_expr *formula)
{
    int64_t period = 1, divisor = 1;
    for (size_t i = 0; i < formula->count && period <= LONGEST_PERIOD; i++)
        period = common_multiple(period, period_of(formula->operands[i]));
    if (formula->kind == DX_FLOORDIV || formula->kind == DX_MOD)
        dx_expr_int64(formula->operands[1], &divisor);
    if (divisor > 1)
        period *= divisor > LONGEST_PERIOD ? LONGEST_PERIOD + 1 : divisor;
    return period > LONGEST_PERIOD ? LONGEST_PERIOD + 1 : period;
}

static bool works(const search *s, int64_t value)
{
    const int64_t *shape = &value;
    return dx_program_run(s->program, &shape, s->slots, NULL) == DX_OK;
}

/* Returns the last solution in the period from `from` on, or -1. */
static int64_t last_in_period(const search *s, int64_t from)
{
    for (int64_t value = from + s->period; value-- > from;)
        if (works(s, value))
            return value;
    return -1;
}

/* Returns the greatest solution, or FAR_AWAY if they seem to go on. */
static int64_t greatest_solution(const search *s, int64_t least)
{
    if (last_in_period(s, FAR_AWAY) >= 0)
        return FAR_AWAY;
    int64_t good = least, bad = FAR_AWAY;
    for (int64_t stride = 1; bad - good > 1; stride *= 2) {
        const int64_t middle = good + (stride < (bad - good) / 2 ? stride : (bad - good) / 2);
        const int64_t found = last_in_period(s, middle);
        if (found < 0)
            bad = middle;
        else
            good = found;
    }
    return good;
}

/* Reads the pattern from the period that ends at `last`, and shortens it to what repeats. */
static void read_pattern(search *s, int64_t last)
{
    for (int64_t value = last - s->period + 1; value <= last; value++)
        s->pattern[value % s->period] = works(s, value);
    for (int64_t period = 1; period < s->period; period++) {
        bool repeats = s->period % period == 0;
        for (int64_t i = period; i < s->period && repeats; i++)
            repeats = s->pattern[i] == s->pattern[i - period];
        if (repeats)
            s->period = period;
    }
}

/* Returns that `formula` lies from `first` to `last`, when it is known to lie from `least` to `most`. */
static const dx_expr *lies_within(dx_ctx *ctx, const dx_expr *formula, dx_range run, dx_range possible)
{
    const dx_expr *first = dx_integer(ctx, run.min), *last = dx_integer(ctx, run.max);
    if (run.min == run.max)
        return dx_make(ctx, DX_EQ, (const dx_expr *[]){formula, first}, 2);
    const dx_expr *sides[] = {dx_make(ctx, DX_GE, (const dx_expr *[]){formula, first}, 2),
                              dx_make(ctx, DX_LE, (const dx_expr *[]){formula, last}, 2)};
    if (run.min <= possible.min || run.max >= possible.max)
        return sides[run.min <= possible.min];
    return dx_make(ctx, DX_AND, sides, 2);
}

typedef struct runs {
    dx_range items[MOST_PARTS];
    size_t count; /* May be past MOST_PARTS. */
} runs;

static void add_to_runs(runs *list, int64_t value)
{
    if (list->count > MOST_PARTS)
        return;
    if (list->count && list->items[list->count - 1].max == value - 1)
        list->items[list->count - 1].max = value;
    else if (list->count++ < MOST_PARTS)
        list->items[list->count - 1] = (dx_range){value, value};
}

/* Returns the values where the pattern is wrong to exclude them, as few runs as can be. */
static runs exceptions_to_pattern(const search *s, dx_range span)
{
    runs list = {0};
    int64_t run_start = span.min;
    for (int64_t value = span.min; value <= span.max && list.count <= MOST_PARTS; value++) {
        if (!works(s, value)) {
            run_start = value + 1;
            continue;
        }
        if (s->pattern[value % s->period])
            continue;
        const bool extends = list.count && list.items[list.count - 1].min >= run_start;
        if (extends)
            list.items[list.count - 1].max = value - 1;
        add_to_runs(&list, value);
        if (run_start == span.min)
            list.items[0].min = span.min;
    }
    return list;
}

/* Written as it is meant to be read, so not in canonical form. NULL if it would be too long. */
static const dx_expr *remainder_condition(const search *s, dx_range span)
{
    dx_ctx *ctx = s->ctx;
    runs remainders = {0};
    for (int64_t remainder = 0; remainder < s->period; remainder++)
        if (s->pattern[remainder])
            add_to_runs(&remainders, remainder);
    const runs exceptions = exceptions_to_pattern(s, span);
    if (remainders.count > MOST_PARTS || exceptions.count > MOST_PARTS)
        return NULL;
    const dx_expr *remainder =
        dx_make(ctx, DX_MOD, (const dx_expr *[]){s->symbol, dx_integer(ctx, s->period)}, 2);
    const dx_expr *parts[2 * MOST_PARTS];
    size_t count = 0;
    for (size_t i = 0; i < remainders.count; i++)
        parts[count++] = lies_within(ctx, remainder, remainders.items[i], (dx_range){0, s->period - 1});
    for (size_t i = 0; i < exceptions.count; i++)
        parts[count++] = lies_within(ctx, s->symbol, exceptions.items[i], (dx_range){span.min, INT64_MAX});
    return count > 1 ? dx_make(ctx, DX_OR, parts, count) : count ? parts[0] : NULL;
}

static size_t guess(search *s, int64_t from, dxi_guess *guesses)
{
    dx_ctx *ctx = s->ctx;
    int64_t least = from;
    while (!works(s, least))
        if (++least > from + LONGEST_SEARCH)
            return 0;
    const int64_t greatest = greatest_solution(s, least);
    size_t count = 0;
    if (least == greatest) {
        guesses[0] = (dxi_guess){dx_eq(ctx, s->symbol, dx_integer(ctx, least)), least + 1};
        return 1;
    }
    if (least > 0)
        guesses[count++] = (dxi_guess){dx_ge(ctx, s->symbol, dx_integer(ctx, least)), least - 1};
    if (greatest < FAR_AWAY)
        guesses[count++] =
            (dxi_guess){dx_le(ctx, s->symbol, dx_integer(ctx, greatest)), greatest + s->period};
    const int64_t regular = least + 2 * s->period + IRREGULAR_SPAN;
    const int64_t last = regular + s->period < greatest ? regular + s->period : greatest;
    if (last - least + 1 < s->period)
        return count;
    read_pattern(s, last);
    int64_t excluded = last;
    while (excluded > last - s->period && s->pattern[excluded % s->period])
        excluded--;
    const dx_expr *remainders = s->period > 1 ? remainder_condition(s, (dx_range){least, last}) : NULL;
    if (remainders)
        guesses[count++] = (dxi_guess){remainders, excluded};
    return count;
}

size_t dxi_guess_solutions(dx_ctx *ctx, const dx_expr *symbol, dx_exprs conditions, int64_t from,
                           dxi_guess guesses[DXI_MOST_GUESSES])
{
    search s = {ctx, symbol, .period = 1};
    for (size_t i = 0; i < conditions.count && s.period <= LONGEST_PERIOD; i++)
        s.period = conditions.items[i]->size > LONGEST_WALK
                       ? LONGEST_PERIOD + 1
                       : common_multiple(s.period, period_of(conditions.items[i]));
    if (s.period > LONGEST_PERIOD || from < 0 || from > INT32_MAX)
        return 0;
    dx_program_builder *builder = dx_program_builder_new(ctx);
    dx_program_add_input(builder, "", &symbol, 1);
    for (size_t i = 0; i < conditions.count; i++)
        dx_program_add_requirement(builder, conditions.items[i], NULL);
    s.program = dx_program_compile(builder);
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    s.slots = s.program ? DXI_NEW(&ctx->scratch, int64_t, dx_program_slot_count(s.program)) : NULL;
    const size_t count = s.slots ? guess(&s, from, guesses) : 0;
    dxi_arena_rewind(&ctx->scratch, mark);
    dx_program_free(s.program);
    return dxi_ok(ctx) ? count : 0;
}
