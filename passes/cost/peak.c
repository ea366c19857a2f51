#include "passes/cost/peak.h"

#include "simplify/queries.h"

#include <string.h>

enum { MOST_TERMS = 256, PROBES = 48, MOST_PROOFS = 32, MOST_TERMS_IN_A_PROOF = 8 };

typedef struct term {
    dxi_candidate candidate;
    const dx_expr *bytes; /* At the bound sizes. */
    bool is_kept;
} term;

uint64_t dxi_descending_key(double value)
{
    uint64_t bits = 0; /* Those of a double that is not negative rise with it. */
    if (value > 0)
        memcpy(&bits, &value, sizeof bits);
    return ~bits;
}

/* Returns the sums that no other is at least as large as, term for term. */
static dxi_maximum sweep(dxi_memory_plan *plan, bool *is_upper_bound)
{
    dxi_basis *basis = &plan->basis;
    const dxi_timeline *timeline = &plan->timeline;
    const dxi_polynomial *held = dxi_constant_polynomial(basis, 0);
    dxi_maximum maximum = {0};
    for (size_t i = 0; i < timeline->event_count && dxi_ok(basis->ctx); i++) {
        const dxi_event event = timeline->events[i];
        held = dxi_combine(basis, held, event.is_end ? DXI_DIFFERENCE : DXI_SUM,
                           plan->sizes[event.hold->buffer]);
        if (dxi_is_local_peak(timeline, i))
            *is_upper_bound |= dxi_add_candidate(basis, &maximum, (dxi_candidate){held, event.hold->first},
                                                 MOST_TERMS, plan->layout.weights);
    }
    return maximum;
}

/* Pruning. */

typedef struct pruner {
    dxi_memory_plan *plan;
    const dxi_domain *narrowed;
    term *terms;
    size_t count;
} pruner;

static void keep_largest_at(pruner *p, const double *monomials)
{
    size_t best = 0;
    double largest = -1;
    for (size_t i = 0; i < p->count; i++) {
        const double value = dxi_value_at(p->terms[i].candidate.bytes, monomials);
        if (value > largest || (value == largest && p->terms[i].is_kept)) {
            best = i;
            largest = value;
        }
    }
    p->terms[best].is_kept = true;
}

/* A term that is the largest at some sizes needs no proof. The sizes are small and large in turn. */
static void keep_largest_at_probes(pruner *p)
{
    static const int64_t magnitudes[] = {1, 2, 9, 70, 600, 20000};
    dxi_basis *basis = &p->plan->basis;
    const dx_exprs symbols = {basis->symbols.items, basis->symbols.count};
    dxi_arena scratch = {.ctx = basis->ctx};
    int64_t *sizes = DXI_NEW(&scratch, int64_t, symbols.count + 1);
    for (size_t probe = 0; probe < DX_COUNT(magnitudes) && dxi_ok(basis->ctx); probe++) {
        for (size_t i = 0; i < symbols.count; i++)
            sizes[i] = magnitudes[probe];
        dxi_move_to_valid_sizes(p->narrowed->facts, symbols, sizes);
        const dxi_map point = dxi_map_of_sizes(&scratch, symbols, sizes);
        const double *monomials = dxi_monomials_at(basis, &point, DXI_TAKEN_BRANCHES, &scratch);
        if (monomials)
            keep_largest_at(p, monomials);
    }
    dxi_arena_free(&scratch);
}

/* Returns whether some other term that is still listed is always at least as large. */
static bool is_never_alone_the_largest(const pruner *p, size_t index, size_t *proofs_left)
{
    dx_ctx *ctx = p->plan->basis.ctx;
    const dx_expr *claim = dx_boolean(ctx, false);
    size_t rivals = 0;
    for (size_t i = 0; i < p->count && dx_expr_kind(claim) != DX_TRUE; i++) {
        if (i == index || !p->terms[i].bytes)
            continue;
        const dx_expr *is_at_most = dx_le(ctx, p->terms[index].bytes, p->terms[i].bytes);
        if (dx_expr_kind(is_at_most) == DX_TRUE || (p->terms[i].is_kept && rivals++ < MOST_TERMS_IN_A_PROOF))
            claim = dx_or(ctx, claim, is_at_most);
    }
    if (dx_expr_kind(claim) == DX_TRUE || *proofs_left == 0)
        return dx_expr_kind(claim) == DX_TRUE;
    --*proofs_left;
    return dxi_facts_imply(p->narrowed->facts, claim);
}

static void prune(pruner *p, const double *typical)
{
    keep_largest_at(p, typical);
    if (p->count > 1)
        keep_largest_at_probes(p);
    size_t proofs_left = MOST_PROOFS;
    for (size_t i = p->count; i-- && dxi_ok(p->plan->basis.ctx);) {
        if (!p->terms[i].is_kept && is_never_alone_the_largest(p, i, &proofs_left))
            p->terms[i].bytes = NULL;
        else
            p->terms[i].is_kept = true;
    }
}

/* The result. */

static term *sorted_terms(dxi_memory_plan *plan, const dxi_maximum *maximum, const double *typical)
{
    dxi_arena *arena = plan->basis.arena;
    term *terms = DXI_NEW(arena, term, maximum->count + 1);
    dxi_keyed *order = DXI_NEW(arena, dxi_keyed, maximum->count + 1);
    for (size_t i = 0; order && i < maximum->count; i++)
        order[i] = (dxi_keyed){dxi_descending_key(dxi_value_at(maximum->items[i].bytes, typical)), i};
    if (!terms || !order || !dxi_sort_by_key(order, maximum->count, arena))
        return NULL;
    for (size_t i = 0; i < maximum->count; i++) {
        const dxi_candidate candidate = maximum->items[order[i].index];
        terms[i] =
            (term){candidate, dxi_narrowed(&plan->domain, dxi_formula_of(&plan->basis, candidate.bytes))};
    }
    return terms;
}

static dx_peak describe(const dxi_memory_plan *plan, const term *found, const double *typical)
{
    dxi_arena *arena = plan->basis.arena;
    const dxi_schedule *schedule = &plan->schedule;
    const size_t step = found->candidate.step;
    DXI_LIST(dxi_keyed) held = {0};
    for (const dxi_hold *hold = schedule->holds.items; hold < schedule->holds.items + schedule->holds.count;
         hold++)
        if (hold->first <= step && step <= hold->last && plan->sizes[hold->buffer]->count > 0)
            (void)DXI_PUSH(arena, held,
                           (dxi_keyed){dxi_descending_key(dxi_value_at(plan->sizes[hold->buffer], typical)),
                                       hold->buffer});
    const dx_value **values = DXI_NEW(arena, const dx_value *, held.count + 1);
    if (!values || !dxi_sort_by_key(held.items, held.count, arena))
        return (dx_peak){0};
    for (size_t i = 0; i < held.count; i++)
        values[i] = schedule->buffers.items[held.items[i].index];
    return (dx_peak){found->bytes, schedule->steps.items[step], values, held.count};
}

dxi_peaks dxi_find_peaks(dxi_memory_plan *plan, const dxi_domain *narrowed, const double *typical)
{
    dxi_arena *arena = plan->basis.arena;
    dxi_peaks peaks = {0};
    const dxi_maximum maximum = sweep(plan, &peaks.is_upper_bound);
    pruner p = {plan, narrowed, sorted_terms(plan, &maximum, typical), maximum.count};
    if (p.count > 0 && dxi_ok(arena->ctx))
        prune(&p, typical);
    dxi_expr_list formulas = {0};
    for (size_t i = 0; i < p.count && dxi_ok(arena->ctx); i++)
        if (p.terms[i].is_kept && DXI_PUSH(arena, formulas, p.terms[i].bytes) &&
            DXI_PUSH(arena, peaks.candidates, p.terms[i].candidate))
            (void)DXI_PUSH(arena, peaks.terms, describe(plan, &p.terms[i], typical));
    peaks.formula = dxi_largest_of(arena->ctx, (dx_exprs){formulas.items, formulas.count});
    return peaks;
}
