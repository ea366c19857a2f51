/* Guessing which values of one symbol meet some conditions, by trying them. Conditions on sizes are
 * periodic but for a few small values, so the guess is a range and a set of remainders. */
#include "infer/finish/finish.h"

enum {
    LONGEST_PERIOD = 4096,
    LONGEST_WALK = 1024,   /* Over a formula's nodes, to find its period. */
    LONGEST_SEARCH = 8192, /* For the least solution. */
    IRREGULAR_SPAN = 16,   /* Values past the first periods that may still be exceptions. */
    SLOTS_A_STEP = 16,     /* Of a program that is run. */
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
    s->ctx->past_steps += 1 + dx_program_slot_count(s->program) / SLOTS_A_STEP;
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
    for (int64_t stride = 1; bad - good > 1; stride += stride < bad - good ? stride : 0) {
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
        if (!works(s, value)) {
            unbroken_from = value + 1;
        } else if (!runs_hold(remainders, value % modulus)) {
            add_to_runs(&list, value, unbroken_from);
            if (unbroken_from == span.min && value > span.min + 1)
                list.items[0].min = span.min;
        }
    }
    return list;
}

/* Guesses that a solution has one of these remainders, all in `possible`, or is an exception. Returns
 * whether that is short enough to read. */
static bool guess_remainders(const search *s, const runs *remainders, int64_t modulus, dx_range possible,
                             dx_range span, dxi_guess *guess)
{
    dx_ctx *ctx = s->ctx;
    if (remainders->count > MOST_PARTS)
        return false;
    const runs exceptions = exceptions_to(s, remainders, modulus, span);
    if (exceptions.count > MOST_PARTS)
        return false;
    const dx_expr *remainder = against(ctx, s->symbol, DX_MOD, modulus), *parts[2 * MOST_PARTS];
    size_t count = 0;
    for (size_t i = 0; i < remainders->count; i++)
        parts[count++] = lies_within(ctx, remainder, remainders->items[i], possible);
    for (size_t i = 0; i < exceptions.count; i++)
        parts[count++] = lies_within(ctx, s->symbol, exceptions.items[i], (dx_range){span.min, INT64_MAX});
    guess->condition = count == 1 ? parts[0] : dx_make(ctx, DX_OR, parts, count);
    return true;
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

/* Describes the pattern by a congruence, and by runs among the remainders that meet it. */
static size_t guess_pattern(const search *s, dx_range span, dxi_guess *guesses)
{
    int64_t first = 0;
    while (first < s->period && !s->pattern[first])
        first++;
    if (first == s->period || s->period == 1)
        return 0;
    const int64_t stride = stride_of_pattern(s, first), offset = first % stride;
    const int64_t last_period = span.max < s->period ? 0 : span.max - span.max % s->period - s->period;
    size_t count = 0;
    const runs congruent = {{{offset, offset}}, 1};
    /* Halfway between two solutions lies what only the most demanding node refuses. */
    guesses[count].excluded = guesses[count].also_excluded = last_period + first + stride / 2;
    count += stride > 1 && guess_remainders(s, &congruent, stride, (dx_range){0, stride - 1}, span, guesses);
    if (stride == s->period)
        return count;
    runs allowed = {0};
    for (int64_t remainder = offset; remainder < s->period; remainder += stride) {
        if (s->pattern[remainder])
            add_to_runs(&allowed, remainder, remainder - stride);
        else
            guesses[count].excluded = guesses[count].also_excluded = last_period + remainder;
    }
    const dx_range possible = {offset, s->period - stride + offset};
    return count + guess_remainders(s, &allowed, s->period, possible, span, &guesses[count]);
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
        guesses[0] = (dxi_guess){dx_eq(ctx, s->symbol, dx_integer(ctx, least)), least + 1, least + 1};
        return 1;
    }
    const int64_t regular = least + 2 * s->period + IRREGULAR_SPAN;
    const int64_t last = regular + s->period < greatest ? regular + s->period : greatest;
    const bool has_pattern = last - least + 1 >= s->period;
    if (has_pattern)
        read_pattern(s, last);
    /* To find the node behind a bound, go past it to a value whose remainder is no fault. */
    int64_t below = least - 1;
    while (has_pattern && below > 0 && !s->pattern[below % s->period])
        below--;
    if (least > 0)
        guesses[count++] = (dxi_guess){dx_ge(ctx, s->symbol, dx_integer(ctx, least)), least - 1, below};
    if (greatest < FAR_AWAY)
        guesses[count++] =
            (dxi_guess){dx_le(ctx, s->symbol, dx_integer(ctx, greatest)), greatest + 1, greatest + s->period};
    return has_pattern ? count + guess_pattern(s, (dx_range){least, last}, guesses + count) : count;
}

size_t dxi_guess_solutions(dx_ctx *ctx, const dx_expr *symbol, dx_exprs conditions,
                           dxi_guess guesses[DXI_MOST_GUESSES])
{
    search s = {ctx, symbol, .period = 1};
    for (size_t i = 0; i < conditions.count && s.period <= LONGEST_PERIOD; i++)
        s.period = conditions.items[i]->size > LONGEST_WALK
                       ? LONGEST_PERIOD + 1
                       : common_multiple(s.period, period_of(conditions.items[i]));
    const int64_t from = stated_minimum(conditions);
    if (s.period > LONGEST_PERIOD || from > INT32_MAX)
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
