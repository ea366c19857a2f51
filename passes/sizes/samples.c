/* Distinct sizes for tests. The order does not depend on how many are asked for. */
#include "passes/sizes/solver.h"

#include <string.h>

enum { FIRST_SPREAD = 32, WIDEST_SPREAD = 1 << 20, MOST_MISSES = 32, SPARE_REJECTIONS = 256 };

typedef struct sampler {
    dxi_solver *solver;
    size_t count;
    const int64_t *smallest;
    dxi_set taken;
    bool is_cut_short; /* The listing has left out points that may be valid. */
} sampler;

typedef struct wanted_point {
    const int64_t *values;
    size_t bytes;
} wanted_point;

static bool wants_more(const sampler *m)
{
    const size_t found = m->solver->result->points.count;
    return found < m->count && m->solver->rejections < found + SPARE_REJECTIONS && dxi_ok(m->solver->ctx);
}

static bool is_same_point(const void *member, const void *wanted)
{
    const wanted_point *point = wanted;
    return memcmp(member, point->values, point->bytes) == 0;
}

/* Returns whether the point was new and fits. Accepts NULL. */
static bool offer(sampler *m, const int64_t *point)
{
    dxi_solver *s = m->solver;
    const wanted_point wanted = {point, s->symbols.count * sizeof(int64_t)};
    const uint64_t hash = point ? dxi_hash_bytes(point, wanted.bytes) : 0;
    if (!point || !wants_more(m) || dxi_set_find(&m->taken, hash, is_same_point, &wanted) ||
        !dxi_fits(s, point))
        return false;
    return dxi_add_point(s, point) &&
           dxi_set_add(&m->taken, hash, s->result->points.items[s->result->points.count - 1]);
}

/* Edges. */

static void offer_where(sampler *m, const dx_expr *condition)
{
    if (condition && wants_more(m))
        offer(m, dxi_point_where(m->solver, condition, m->smallest));
}

static void offer_largest(sampler *m, const dx_expr *symbol)
{
    dxi_solver *s = m->solver;
    if (!wants_more(m) ||
        dxi_find_point(s->facts, dx_ge(s->ctx, symbol, dx_integer(s->ctx, INT32_MAX)), NULL) != DX_NO)
        return;
    const dxi_found_size largest = dxi_first_size(s->facts, symbol, INT32_MAX, 0);
    if (largest.answer == DX_YES)
        offer_where(m, dx_eq(s->ctx, symbol, dx_integer(s->ctx, largest.value)));
}

static void offer_edges(sampler *m)
{
    dxi_solver *s = m->solver;
    const dx_graph *graph = s->report->general;
    offer(m, m->smallest);
    for (size_t i = 0; i < s->symbols.count; i++)
        offer_largest(m, s->symbols.items[i]);
    for (size_t i = 1; i < graph->subgraphs.count && wants_more(m); i++)
        offer_where(m, dxi_where_subgraph_runs(s, graph->subgraphs.items[i]));
    for (size_t i = 0; i < s->symbols.count; i++)
        offer_where(m, dx_gt(s->ctx, s->symbols.items[i], dx_integer(s->ctx, m->smallest[i])));
}

/* Random points. */

/* Small steps are as likely as large ones, and they scale with the smallest size. */
static int64_t random_step(uint64_t seed, int64_t smallest, int64_t spread)
{
    const uint64_t bits = dxi_hash_mix(dxi_hash_mix(1, seed), seed);
    const int64_t reach = spread * (smallest > 0 && smallest < INT32_MAX ? 1 + smallest / 8 : 1);
    return 1 + (int64_t)((bits >> 8) % (uint64_t)(1 + (reach >> bits % 4)));
}

static const int64_t *random_point(sampler *m, uint64_t attempt, int64_t spread)
{
    dxi_solver *s = m->solver;
    int64_t *wanted = DXI_NEW(&s->scratch, int64_t, s->symbols.count + 1);
    for (int halvings = 0; wanted; halvings++) {
        bool is_above = false;
        for (size_t i = 0; i < s->symbols.count; i++) {
            const int64_t step =
                random_step(attempt * s->symbols.count + i, m->smallest[i], spread) >> halvings;
            const dx_range range = dx_facts_bounds(s->facts, s->symbols.items[i]);
            const uint64_t room = (uint64_t)range.max - (uint64_t)m->smallest[i];
            wanted[i] = m->smallest[i] + (room >= (uint64_t)step ? step : step % (int64_t)(room + 1));
            is_above |= step > 0;
        }
        const int64_t *point = dxi_point_near(s, wanted);
        if (!point || !is_above || dxi_fits(s, point))
            return point;
    }
    return NULL;
}

static void offer_random_points(sampler *m)
{
    int64_t spread = FIRST_SPREAD;
    for (uint64_t attempt = 0, misses = 0; wants_more(m) && misses < MOST_MISSES; attempt++) {
        const bool is_new = offer(m, random_point(m, attempt, spread));
        misses = is_new ? 0 : misses + 1;
        spread += misses > 1 && spread < WIDEST_SPREAD ? spread / 4 : 0;
    }
}

/* All points, in order. Returns whether any fits. Once none does, larger sizes are not tried. */
static bool offer_all_from(sampler *m, int64_t *point, size_t index)
{
    dxi_solver *s = m->solver;
    if (index == s->symbols.count)
        return offer(m, point) || dxi_fits(s, point);
    const dx_expr *symbol = s->symbols.items[index];
    bool has_any = false, goes_on = true;
    for (int64_t next = m->smallest[index] < 0 ? m->smallest[index] : 0; goes_on && wants_more(m);
         next = point[index] + goes_on) {
        const dxi_found_size found = dxi_first_size(s->facts, symbol, next, INT64_MAX);
        m->is_cut_short |= found.answer == DX_MAYBE || (found.answer == DX_YES && !found.is_first);
        if (found.answer != DX_YES || dx_facts_push(s->facts) != DX_OK)
            break;
        point[index] = found.value;
        dx_facts_assume(s->facts, dx_eq(s->ctx, symbol, dx_integer(s->ctx, found.value)));
        const bool fits = offer_all_from(m, point, index + 1);
        dx_facts_pop(s->facts);
        has_any |= fits;
        m->is_cut_short |= !fits;
        goes_on = fits && found.value < INT64_MAX;
    }
    return has_any;
}

void dxi_find_samples(dxi_solver *s, size_t count, const int64_t *smallest)
{
    enum { MOST_SYMBOLS_TO_LIST = 1024 };
    if (!s->memory)
        dxi_limit_memory_for_tests(s, smallest);
    sampler m = {s, count, smallest, {.arena = &s->scratch}, s->symbols.count > MOST_SYMBOLS_TO_LIST};
    offer_edges(&m);
    offer_random_points(&m);
    int64_t *point = DXI_NEW(&s->scratch, int64_t, s->symbols.count + 1);
    if (wants_more(&m) && !m.is_cut_short)
        offer_all_from(&m, point, 0);
    if (s->result->points.count == count || s->result->points.count == 0 || s->symbols.count == 0)
        return;
    if (s->rejections)
        dxi_add_note(s, "only %zu of %zu were found that work", s->result->points.count, count);
    else
        dxi_add_note(
            s,
            m.is_cut_short
                ? "only %zu of %zu were found that work and fit in the memory; --memory sets that limit"
                : "only %zu of %zu are given, since no more work without an empty tensor",
            s->result->points.count, count);
}
