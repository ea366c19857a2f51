/* The smallest sizes, and the largest value of one. */
#include "dimexpr/exponential_search.h"
#include "passes/cost/units.h"
#include "passes/memory/polynomial.h"
#include "passes/sizes/solver.h"

/* Memory nearly always grows with each size, so a search by halves finds the answer and one proof confirms
 * it. Where the proof finds a better point instead, the search starts again from there, so many times. */
enum { MOST_RESTARTS = 64 };

static const int64_t *smallest_that_fits(dxi_solver *s, const int64_t *smallest)
{
    s->has_gap = false;
    const int64_t *point = dxi_point_where(s, dxi_fit_condition(s), s->floors);
    const double weights = dxi_double_of(dx_cost_total(s->cost, DX_WEIGHT_BYTES));
    const char *limit = dxi_bytes_text(&s->scratch, (double)s->memory_limit);
    if (!point && weights > (double)s->memory_limit)
        dxi_give_up(s, "no sizes fit in %s: the weights alone take %s", limit,
                    dxi_bytes_text(&s->scratch, weights));
    else if (!point)
        dxi_give_up(s, "no sizes %s in %s: at the smallest, %s, weights and arena take %s",
                    s->has_gap ? "were found that fit" : "fit", limit, dxi_point_text(s, smallest),
                    dxi_memory_text(s, smallest));
    return point;
}

const int64_t *dxi_smallest_point(dxi_solver *s)
{
    const int64_t *point = dxi_point_near(s, s->floors);
    if (!point)
        dxi_give_up(s, s->has_gap ? "no sizes were found that meet the requirements, though there may be "
                                    "some; --bind those that you know"
                                  : "no sizes meet the requirements and assumptions together");
    return !point || dxi_fits(s, point) ? point : smallest_that_fits(s, point);
}

typedef struct climb {
    dxi_solver *solver;
    size_t index;
    const int64_t *start, *best;
} climb;

static const dx_expr *at_least(const climb *c, int64_t value)
{
    return dx_ge(c->solver->ctx, c->solver->symbols.items[c->index], dx_integer(c->solver->ctx, value));
}

/* Returns the point with the first valid size from `value` up. */
static const int64_t *point_from(const climb *c, int64_t value)
{
    dxi_solver *s = c->solver;
    const dx_expr *symbol = s->symbols.items[c->index];
    const dxi_found_size found = dxi_first_size(s->facts, symbol, value, INT64_MAX);
    return found.answer == DX_YES
               ? dxi_point_where(s, dx_eq(s->ctx, symbol, dx_integer(s->ctx, found.value)), c->start)
               : NULL;
}

static bool fits_from(void *state, int64_t value)
{
    climb *c = state;
    if (value <= c->best[c->index])
        return true;
    const int64_t *point = point_from(c, value);
    const bool fits = point && dxi_fits(c->solver, point);
    c->best = fits ? point : c->best;
    return fits;
}

/* The term of the arena that is too large at the next size is nearly always so beyond it, and is easier to
 * reason about than all terms together. */
static bool is_too_large_from(const climb *c, const int64_t *next)
{
    dxi_solver *s = c->solver;
    if (!next || !s->memory || dx_facts_push(s->facts) != DX_OK)
        return false;
    const bool never_fits =
        dx_facts_assume(s->facts, at_least(c, c->best[c->index] + 1)) == DX_OK && dxi_never_fits(s, next);
    dx_facts_pop(s->facts);
    return never_fits;
}

dxi_largest dxi_raise_size(dxi_solver *s, size_t index, const int64_t *start)
{
    climb c = {s, index, start, start};
    if (fits_from(&c, DXI_ENDLESS_SIZE))
        return (dxi_largest){c.best, .is_endless = true};
    for (int restart = 0; restart < MOST_RESTARTS && c.best[index] < DXI_ENDLESS_SIZE; restart++) {
        dxi_last_passing(fits_from, &c, c.best[index] < 0 ? -1 : c.best[index], DXI_ENDLESS_SIZE);
        if (c.best[index] >= DXI_ENDLESS_SIZE)
            break;
        const int64_t *next = point_from(&c, c.best[index] + 1);
        const dx_expr *parts[] = {at_least(&c, c.best[index] + 1), dxi_fit_condition(s)};
        const dx_expr *is_better = dx_make(s->ctx, DX_AND, parts, DX_COUNT(parts));
        const dx_answer answer =
            is_too_large_from(&c, next) ? DX_NO : dxi_find_point(s->facts, is_better, NULL);
        const int64_t *better = answer == DX_YES ? dxi_point_where(s, is_better, start) : NULL;
        if (!better)
            return (dxi_largest){c.best, next, .is_proved = answer == DX_NO};
        c.best = better;
    }
    return (dxi_largest){c.best, .is_endless = c.best[index] >= DXI_ENDLESS_SIZE};
}

static bool has_other_free_size(const dxi_solver *s, size_t index)
{
    for (size_t i = 0; i < s->symbols.count; i++)
        if (i != index && !dxi_map_get(&s->report->bound_value_of, s->symbols.items[i]))
            return true;
    return false;
}

static bool has_loose_arena(dxi_solver *s, const int64_t *point)
{
    const double peak = dxi_double_of(dxi_at_point(s, dx_cost_total(s->cost, DX_PEAK_BYTES), point));
    return dxi_double_of(dxi_at_point(s, dx_cost_total(s->cost, DX_ARENA_BYTES), point)) > 1.1 * peak;
}

static void explain_largest(dxi_solver *s, size_t index, const dxi_largest *largest)
{
    const char *name = dx_print(s->ctx, s->symbols.items[index]);
    if (s->memory)
        dxi_add_note(s, "weights and arena take %s", dxi_memory_text(s, largest->point));
    if (largest->next && s->memory && !dxi_fits(s, largest->next))
        dxi_add_note(s, "at %s=%lld, the next that works, they take %s", name,
                     (long long)largest->next[index], dxi_memory_text(s, largest->next));
    else if (largest->is_proved && s->memory)
        dxi_add_note(s, "it is not memory that limits %s, but a requirement or an assumption", name);
    if (s->memory && s->report->bound_sizes.count > 0 && has_loose_arena(s, largest->point))
        dxi_add_note(s, "the arena is that of one plan for all sizes; with --assume in place of --bind, a "
                        "plan for these alone may be smaller");
    if (!largest->is_proved)
        dxi_add_note(s, "no larger %s was found, but it is not proved that there is none", name);
    if (has_other_free_size(s, index))
        dxi_add_note(s, "the other sizes are as small as they can be; --bind sets them");
}

void dxi_find_largest(dxi_solver *s, size_t index, const int64_t *smallest)
{
    const dxi_largest largest = dxi_raise_size(s, index, smallest);
    const char *name = dx_print(s->ctx, s->symbols.items[index]);
    if (!name)
        return;
    if (largest.is_endless && s->memory)
        dxi_give_up(s,
                    "%s has no largest value: no requirement limits it, and the memory does not grow with it",
                    name);
    else if (largest.is_endless)
        dxi_give_up(
            s, "%s has no largest value, since no requirement limits it; give a limit, as in --memory 8GiB",
            name);
    else if (dxi_add_point(s, largest.point))
        explain_largest(s, index, &largest);
}
