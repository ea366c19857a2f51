#include "infer/finish/periodic.h"

#include "dimexpr/exponential_search.h"

#include <dimexpr/facts.h>
#include <dimexpr/program.h>

#include <stdlib.h>

enum {
    LONGEST_PERIOD = 4096,
    LONGEST_WALK = 1024,   /* Over a formula's nodes, to find its period. */
    LONGEST_SEARCH = 8192, /* For the least solution. */
    IRREGULAR_SPAN = 16,   /* Values past the first periods that may still be exceptions. */
    SLOTS_A_STEP = 16,     /* Of a program that is run. */
    MOST_PARTS = 3         /* Runs of remainders, or of exceptions, that a reader can take in. */
};
/* A solution this far out is taken to mean that there is no greatest. */
#define UNBOUNDED (INT64_C(1) << 40)

typedef struct search {
    dx_ctx *ctx;
    const dx_expr *symbol;
    dx_program *program;
    int64_t *slots;
    int64_t period;
    bool pattern[LONGEST_PERIOD]; /* Whether each remainder is allowed. */
    dxi_guesses guesses;
} search;

bool dxi_is_bound(const dx_expr *condition)
{
    return dxi_is_comparison(condition->kind) && condition->kind != DX_NE &&
           condition->operands[0]->kind == DX_SYMBOL && condition->operands[1]->kind == DX_INTEGER;
}

/* Returns the greatest of the lower bounds that are stated outright, or 0. */
static int64_t stated_minimum(dx_exprs conditions)
{
    int64_t minimum = 0;
    for (size_t i = 0; i < conditions.count; i++) {
        const dx_expr *condition = conditions.items[i];
        if (dxi_is_bound(condition) && condition->kind != DX_LE && condition->kind != DX_LT &&
            condition->operands[1]->integer.small > minimum)
            minimum = condition->operands[1]->integer.small;
    }
    return minimum;
}

/* Returns the least common multiple, or some value past LONGEST_PERIOD. */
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

static bool is_solution(const search *s, int64_t value)
{
    const int64_t *shape = &value;
    s->ctx->past_steps += 1 + dx_program_slot_count(s->program) / SLOTS_A_STEP;
    return dx_program_run(s->program, &shape, s->slots, NULL) == DX_OK;
}

static bool period_has_solution(void *state, int64_t from)
{
    const search *s = state;
    for (int64_t value = from + s->period; value-- > from;)
        if (is_solution(s, value))
            return true;
    return false;
}

/* The last period that holds a solution starts at the greatest one. */
static int64_t greatest_solution(search *s, int64_t least)
{
    if (period_has_solution(s, UNBOUNDED))
        return UNBOUNDED;
    return dxi_last_passing(period_has_solution, s, least, UNBOUNDED);
}

/* Reads the pattern from the period that ends at `last`, and shortens it to what repeats. */
static void read_pattern(search *s, int64_t last)
{
    for (int64_t value = last - s->period + 1; value <= last; value++)
        s->pattern[value % s->period] = is_solution(s, value);
    for (int64_t period = 1; period < s->period; period++) {
        bool repeats = s->period % period == 0;
        for (int64_t i = period; i < s->period && repeats; i++)
            repeats = s->pattern[i] == s->pattern[i - period];
        if (repeats)
            s->period = period;
    }
}

typedef struct runs {
    dx_range items[MOST_PARTS];
    size_t count; /* Past MOST_PARTS there are too many, and the items are incomplete. */
} runs;

/* Adds a value to the last run if that reaches `from`, else starts a new one. */
static void add_to_runs(runs *list, int64_t value, int64_t from)
{
    if (list->count > MOST_PARTS)
        return;
    if (list->count && list->items[list->count - 1].max >= from)
        list->items[list->count - 1].max = value;
    else if (list->count++ < MOST_PARTS)
        list->items[list->count - 1] = (dx_range){value, value};
}

static bool runs_hold(const runs *list, int64_t value)
{
    for (size_t i = 0; i < list->count; i++)
        if (value >= list->items[i].min && value <= list->items[i].max)
            return true;
    return false;
}

/* The conditions below are written as they are meant to be read, so not in canonical form. */
static const dx_expr *against(dx_ctx *ctx, const dx_expr *formula, dx_kind kind, int64_t value)
{
    return dx_make(ctx, kind, (const dx_expr *[]){formula, dx_integer(ctx, value)}, 2);
}

/* Returns that the formula lies in `run`, when it is known to lie in `possible`. */
static const dx_expr *lies_within(dx_ctx *ctx, const dx_expr *formula, dx_range run, dx_range possible)
{
    if (run.min == run.max)
        return against(ctx, formula, DX_EQ, run.min);
    const dx_expr *sides[] = {against(ctx, formula, DX_GE, run.min), against(ctx, formula, DX_LE, run.max)};
    if (run.min <= possible.min || run.max >= possible.max)
        return sides[run.min <= possible.min];
    return dx_make(ctx, DX_AND, sides, 2);
}

/* Returns the solutions in `span` that have none of these remainders. */
static runs exceptions_to(const search *s, const runs *remainders, int64_t modulus, dx_range span)
{
    runs list = {0};
    for (int64_t value = span.min, unbroken_from = span.min; value <= span.max; value++) {
        if (!is_solution(s, value)) {
            unbroken_from = value + 1;
        } else if (!runs_hold(remainders, value % modulus)) {
            add_to_runs(&list, value, unbroken_from);
            if (unbroken_from == span.min && value > span.min + 1)
                list.items[0].min = span.min;
        }
    }
    return list;
}

/* Returns that the symbol has one of these remainders, all in `possible`, or is one of the exceptions in
 * `span`. Returns NULL if that is too long to read. */
static const dx_expr *has_remainder(const search *s, const runs *remainders, int64_t modulus,
                                    dx_range possible, dx_range span)
{
    dx_ctx *ctx = s->ctx;
    if (remainders->count > MOST_PARTS)
        return NULL;
    const runs exceptions = exceptions_to(s, remainders, modulus, span);
    if (exceptions.count > MOST_PARTS)
        return NULL;
    const dx_expr *remainder = against(ctx, s->symbol, DX_MOD, modulus), *parts[2 * MOST_PARTS];
    size_t count = 0;
    for (size_t i = 0; i < remainders->count; i++)
        parts[count++] = lies_within(ctx, remainder, remainders->items[i], possible);
    for (size_t i = 0; i < exceptions.count; i++)
        parts[count++] = lies_within(ctx, s->symbol, exceptions.items[i], (dx_range){span.min, INT64_MAX});
    return count == 1 ? parts[0] : dx_make(ctx, DX_OR, parts, count);
}

/* Returns the largest step that leads from one allowed remainder to all others. */
static int64_t stride_of_pattern(const search *s, int64_t first)
{
    int64_t stride = s->period;
    for (int64_t remainder = first + 1; remainder < s->period; remainder++)
        while (s->pattern[remainder] && ((remainder - first) % stride || s->period % stride))
            stride--;
    return stride;
}

static void add_guess(search *s, const dx_expr *condition, int64_t excluded, int64_t also_excluded)
{
    if (condition)
        s->guesses.items[s->guesses.count++] = (dxi_guess){condition, excluded, also_excluded};
}

/* Returns where the last whole period of the span starts. Witnesses come from there, past the exceptions. */
static int64_t last_period_of(const search *s, dx_range span)
{
    return span.max < s->period ? 0 : span.max - span.max % s->period - s->period;
}

/* Guesses `symbol % stride == first % stride`. */
static void guess_congruence(search *s, dx_range span, int64_t first, int64_t stride)
{
    const runs congruent = {{{first % stride, first % stride}}, 1};
    /* Halfway between two solutions lies what only the strictest requirement excludes. */
    const int64_t witness = last_period_of(s, span) + first + stride / 2;
    add_guess(s, has_remainder(s, &congruent, stride, (dx_range){0, stride - 1}, span), witness, witness);
}

/* Guesses which runs are allowed, among the remainders that meet the congruence. */
static void guess_runs(search *s, dx_range span, int64_t offset, int64_t stride)
{
    runs allowed = {0};
    /* Looser requirements repeat sooner, so near the middle lies what only the strictest excludes. */
    int64_t middle = -s->period;
    for (int64_t remainder = offset; remainder < s->period; remainder += stride) {
        if (s->pattern[remainder])
            add_to_runs(&allowed, remainder, remainder - stride);
        else if (llabs(2 * remainder - s->period) < llabs(2 * middle - s->period))
            middle = remainder;
    }
    const int64_t witness = last_period_of(s, span) + middle;
    const dx_range possible = {offset, s->period - stride + offset};
    add_guess(s, has_remainder(s, &allowed, s->period, possible, span), witness, witness);
}

static void guess_remainders(search *s, dx_range span)
{
    int64_t first = 0;
    while (first < s->period && !s->pattern[first])
        first++;
    if (first == s->period || s->period == 1)
        return;
    const int64_t stride = stride_of_pattern(s, first);
    if (stride > 1)
        guess_congruence(s, span, first, stride);
    if (stride < s->period)
        guess_runs(s, span, first % stride, stride);
}

/* The second witness of a bound has an allowed remainder, so that only the bound excludes it. */
static void guess_bounds(search *s, dx_range solutions, bool has_pattern)
{
    dx_ctx *ctx = s->ctx;
    int64_t below = solutions.min - 1;
    while (has_pattern && below > 0 && !s->pattern[below % s->period])
        below--;
    if (solutions.min > 0)
        add_guess(s, dx_ge(ctx, s->symbol, dx_integer(ctx, solutions.min)), solutions.min - 1, below);
    if (solutions.max < UNBOUNDED)
        add_guess(s, dx_le(ctx, s->symbol, dx_integer(ctx, solutions.max)), solutions.max + 1,
                  solutions.max + s->period);
}

static void guess_from(search *s, int64_t from)
{
    int64_t least = from;
    while (!is_solution(s, least))
        if (++least > from + LONGEST_SEARCH)
            return;
    const int64_t greatest = greatest_solution(s, least);
    if (least == greatest) {
        add_guess(s, dx_eq(s->ctx, s->symbol, dx_integer(s->ctx, least)), least + 1, least + 1);
        return;
    }
    /* The pattern is read from one period, which follows two more and room for exceptions. */
    const int64_t reach = least + 3 * s->period + IRREGULAR_SPAN;
    const dx_range span = {least, reach < greatest ? reach : greatest};
    const bool has_pattern = span.max - span.min + 1 >= s->period;
    if (has_pattern)
        read_pattern(s, span.max);
    guess_bounds(s, (dx_range){least, greatest}, has_pattern);
    if (has_pattern)
        guess_remainders(s, span);
}

static int64_t common_period(dx_exprs conditions)
{
    int64_t period = 1;
    for (size_t i = 0; i < conditions.count && period <= LONGEST_PERIOD; i++)
        period = conditions.items[i]->size > LONGEST_WALK
                     ? LONGEST_PERIOD + 1
                     : common_multiple(period, period_of(conditions.items[i]));
    return period;
}

/* Thousands of values are tried, and a program is much faster at that than dx_evaluate(). */
static dx_program *compile(dx_ctx *ctx, const dx_expr *symbol, dx_exprs conditions)
{
    dx_program_builder *builder = dx_program_builder_new(ctx);
    dx_program_add_input(builder, "", &symbol, 1);
    for (size_t i = 0; i < conditions.count; i++)
        dx_program_add_requirement(builder, conditions.items[i], NULL);
    return dx_program_compile(builder);
}

dxi_guesses dxi_guess_solutions(dx_ctx *ctx, const dx_expr *symbol, dx_exprs conditions)
{
    search s = {ctx, symbol, .period = common_period(conditions)};
    const int64_t from = stated_minimum(conditions);
    if (s.period > LONGEST_PERIOD || from > INT32_MAX)
        return (dxi_guesses){0};
    s.program = compile(ctx, symbol, conditions);
    const dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    s.slots = s.program ? DXI_NEW(&ctx->scratch, int64_t, dx_program_slot_count(s.program)) : NULL;
    if (s.slots)
        guess_from(&s, from);
    dxi_arena_rewind(&ctx->scratch, mark);
    dx_program_free(s.program);
    return dxi_ok(ctx) ? s.guesses : (dxi_guesses){0};
}
