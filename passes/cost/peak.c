#include "passes/cost/peak.h"

#include "simplify/queries.h"

#include <string.h>

enum { MOST_TERMS = 256, MOST_PROOFS = 32, MOST_TERMS_IN_A_PROOF = 8, STEPS_PER_COMPARISON = 64 };

typedef struct term {
    dxi_candidate candidate;
    const dx_expr *condition; /* Where its step is taken, at the bound sizes. */
    const dx_expr *bytes;     /* What is held then. NULL once the term is dropped. */
    bool is_kept;
} term;

uint64_t dxi_descending_key(double value)
{
    uint64_t bits = 0; /* Those of a double that is not negative rise with it. */
    if (value > 0)
        memcpy(&bits, &value, sizeof bits);
    return ~bits;
}

static const dx_expr *condition_of(const dxi_memory_plan *plan, size_t step)
{
    return step < plan->schedule.steps.count ? plan->conditions[plan->schedule.steps.items[step].part->index]
                                             : NULL;
}

/* Returns what is held at the candidate's step, or -1 if that is not taken. */
static double bytes_at(const dxi_memory_plan *plan, dxi_candidate candidate, const dxi_example *sizes)
{
    const dx_expr *condition = condition_of(plan, candidate.step);
    const bool is_taken =
        dx_expr_kind(condition) == DX_TRUE ||
        dx_expr_kind(dxi_replace_symbols(plan->basis.ctx, condition, &sizes->point, NULL)) != DX_FALSE;
    return is_taken ? dxi_value_at(candidate.bytes, sizes->monomials) : -1;
}

/* The sweep. Steps that are taken under different conditions cannot stand for each other, so each condition
 * has a maximum of its own. */

typedef struct sweeper {
    dxi_memory_plan *plan;
    dxi_map maximum_of;
    DXI_LIST(dxi_maximum *) maxima;
    bool is_upper_bound;
} sweeper;

static void consider(sweeper *s, dxi_candidate candidate)
{
    dxi_basis *basis = &s->plan->basis;
    const dx_expr *condition = condition_of(s->plan, candidate.step);
    dxi_maximum *maximum = dxi_map_get(&s->maximum_of, condition);
    if (!maximum) {
        maximum = DXI_NEW_ZEROED(basis->arena, dxi_maximum, 1);
        if (!maximum || !dxi_map_put(&s->maximum_of, condition, maximum) ||
            !DXI_PUSH(basis->arena, s->maxima, maximum))
            return;
    }
    s->is_upper_bound |= dxi_add_candidate(basis, maximum, candidate, MOST_TERMS, s->plan->layout.weights);
    if (maximum->count > 0 && maximum->items[maximum->count - 1].step == candidate.step)
        dxi_drop_means(basis, maximum);
}

static dxi_maximum sweep(sweeper *s)
{
    dxi_memory_plan *plan = s->plan;
    dxi_basis *basis = &plan->basis;
    const dxi_event *event = plan->timeline.events, *end = event + plan->timeline.event_count;
    const dxi_polynomial *held = dxi_constant_polynomial(basis, 0);
    for (size_t step = 0; step < plan->schedule.steps.count && dxi_ok(basis->ctx); step++) {
        for (; event < end && !event->is_end && event->hold->first == step; event++)
            held = dxi_combine(basis, held, DXI_SUM, plan->sizes[event->hold->buffer]);
        const bool frees = event < end && event->is_end && event->hold->last == step;
        if (frees || condition_of(plan, step + 1) != condition_of(plan, step))
            consider(s, (dxi_candidate){held, step});
        for (; event < end && event->is_end && event->hold->last == step; event++)
            held = dxi_combine(basis, held, DXI_DIFFERENCE, plan->sizes[event->hold->buffer]);
    }
    dxi_maximum all = {0};
    for (size_t i = 0; i < s->maxima.count; i++)
        for (size_t k = 0; k < s->maxima.items[i]->count; k++)
            (void)DXI_PUSH(basis->arena, all, s->maxima.items[i]->items[k]);
    return all;
}

/* Pruning. */

typedef struct pruner {
    dxi_memory_plan *plan;
    const dxi_domain *narrowed;
    term *terms;
    size_t count, proofs_left;
} pruner;

static void keep_largest_at(pruner *p, const dxi_example *sizes)
{
    term *best = NULL;
    double largest = -1;
    for (term *t = p->terms; t < p->terms + p->count; t++) {
        const double value = t->bytes ? bytes_at(p->plan, t->candidate, sizes) : -1;
        if (value > largest || (best && value == largest && t->is_kept)) {
            best = t;
            largest = value;
        }
    }
    if (best)
        best->is_kept = true;
}

/* A term that is the largest at some sizes needs no proof. */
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
        dxi_example at = {.point = dxi_map_of_sizes(&scratch, symbols, sizes)};
        at.monomials = dxi_monomials_at(basis, &at.point, DXI_TAKEN_BRANCHES, &scratch);
        if (at.monomials)
            keep_largest_at(p, &at);
    }
    dxi_arena_free(&scratch);
}

/* Returns a condition under which some other term that is still listed is at least as large. */
static const dx_expr *where_matched(const pruner *p, const term *t)
{
    dx_ctx *ctx = p->plan->basis.ctx;
    const dx_expr *claim = dx_boolean(ctx, false);
    size_t rivals = 0;
    for (const term *rival = p->terms; rival < p->terms + p->count && dx_expr_kind(claim) != DX_TRUE;
         rival++) {
        const bool is_taken_too =
            rival->condition == t->condition || dx_expr_kind(rival->condition) == DX_TRUE;
        if (rival == t || !rival->bytes ||
            (!is_taken_too && (!rival->is_kept || rivals >= MOST_TERMS_IN_A_PROOF)))
            continue;
        dxi_spend(&p->plan->basis, STEPS_PER_COMPARISON);
        const dx_expr *is_at_most = dx_le(ctx, t->bytes, rival->bytes);
        /* A proof says nothing of where its claim is undefined, as a rival may be where it is not taken. */
        if (!is_taken_too)
            is_at_most = rival->bytes->flags & DXI_PARTIAL ? dx_boolean(ctx, false)
                                                           : dx_and(ctx, rival->condition, is_at_most);
        if (dx_expr_kind(is_at_most) == DX_TRUE || (rival->is_kept && rivals++ < MOST_TERMS_IN_A_PROOF))
            claim = dx_or(ctx, claim, is_at_most);
    }
    return claim;
}

static bool is_needless(pruner *p, const term *t)
{
    dx_facts *facts = p->narrowed->facts;
    const dx_expr *claim = where_matched(p, t);
    if (dx_expr_kind(claim) == DX_TRUE || p->proofs_left == 0 || dx_facts_push(facts) != DX_OK)
        return dx_expr_kind(claim) == DX_TRUE;
    p->proofs_left--;
    const bool holds =
        dx_facts_assume(facts, t->condition) == DX_ERR_CONTRADICTION || dxi_facts_imply(facts, claim);
    dx_facts_pop(facts);
    return holds;
}

static void prune(pruner *p, const dxi_example *typical)
{
    keep_largest_at(p, typical);
    if (p->count > 1)
        keep_largest_at_probes(p);
    for (size_t i = p->count; i-- && dxi_ok(p->plan->basis.ctx);) {
        term *t = &p->terms[i];
        t->is_kept = t->is_kept || (t->bytes && !is_needless(p, t));
        t->bytes = t->is_kept ? t->bytes : NULL;
    }
}

/* The result. */

static term term_of(dxi_memory_plan *plan, const dxi_domain *narrowed, dxi_candidate candidate)
{
    term t = {candidate, dxi_narrowed(narrowed, condition_of(plan, candidate.step))};
    if (dx_expr_kind(t.condition) == DX_FALSE)
        return t;
    t.bytes = dxi_narrowed(narrowed, dxi_formula_of(&plan->basis, candidate.bytes));
    if (dx_expr_kind(t.condition) != DX_TRUE && dx_facts_push(narrowed->facts) == DX_OK) {
        const bool is_possible = dx_facts_assume(narrowed->facts, t.condition) == DX_OK;
        t.bytes =
            is_possible ? dxi_shortest(plan->basis.ctx, dx_facts_simplify(narrowed->facts, t.bytes)) : NULL;
        dx_facts_pop(narrowed->facts);
    }
    return t;
}

static term *sorted_terms(dxi_memory_plan *plan, const dxi_domain *narrowed, const dxi_maximum *all,
                          const dxi_example *typical)
{
    dxi_arena *arena = plan->basis.arena;
    term *terms = DXI_NEW(arena, term, all->count + 1);
    dxi_keyed *order = DXI_NEW(arena, dxi_keyed, all->count + 1);
    for (size_t i = 0; order && i < all->count; i++)
        order[i] = (dxi_keyed){dxi_descending_key(1 + bytes_at(plan, all->items[i], typical)), i};
    if (!terms || !order || !dxi_sort_by_key(order, all->count, arena))
        return NULL;
    for (size_t i = 0; i < all->count; i++)
        terms[i] = term_of(plan, narrowed, all->items[order[i].index]);
    return terms;
}

static dx_peak describe(dxi_memory_plan *plan, const term *t, const dxi_example *typical)
{
    dxi_arena *arena = plan->basis.arena;
    const dxi_schedule *schedule = &plan->schedule;
    const size_t step = t->candidate.step;
    DXI_LIST(dxi_keyed) held = {0};
    for (size_t i = 0; i < schedule->holds.count; i++) {
        const dxi_hold hold = schedule->holds.items[i];
        const dxi_polynomial *size = plan->sizes[hold.buffer];
        if (hold.first <= step && step <= hold.last && size->count > 0)
            (void)DXI_PUSH(
                arena, held,
                (dxi_keyed){dxi_descending_key(dxi_value_at(size, typical->monomials)), hold.buffer});
    }
    const dx_value **values = DXI_NEW(arena, const dx_value *, held.count + 1);
    if (!dxi_spend(&plan->basis, schedule->holds.count) || !dxi_sort_by_key(held.items, held.count, arena))
        return (dx_peak){0};
    for (size_t i = 0; i < held.count; i++)
        values[i] = schedule->buffers.items[held.items[i].index];
    const dx_expr *guarded[] = {t->condition, t->bytes, dx_integer(arena->ctx, 0)};
    return (dx_peak){dx_expr_kind(t->condition) == DX_TRUE ? t->bytes
                                                           : dx_make(arena->ctx, DX_SELECT, guarded, 3),
                     schedule->steps.items[step].node, values, held.count};
}

dxi_peaks dxi_find_peaks(dxi_memory_plan *plan, const dxi_domain *narrowed, const dxi_example *typical)
{
    dxi_arena *arena = plan->basis.arena;
    sweeper s = {plan, {.arena = arena}};
    const dxi_maximum all = sweep(&s);
    pruner p = {plan, narrowed, sorted_terms(plan, narrowed, &all, typical), all.count, MOST_PROOFS};
    if (dxi_ok(arena->ctx))
        prune(&p, typical);
    dxi_peaks peaks = {.is_upper_bound = s.is_upper_bound};
    dxi_expr_list formulas = {0};
    for (size_t i = 0; i < p.count && dxi_ok(arena->ctx); i++) {
        if (!p.terms[i].is_kept)
            continue;
        const dx_peak peak = describe(plan, &p.terms[i], typical);
        peaks.first_step = peaks.terms.count ? peaks.first_step : p.terms[i].candidate.step;
        (void)DXI_PUSH(arena, peaks.terms, peak);
        (void)DXI_PUSH(arena, formulas, peak.bytes);
    }
    peaks.formula = dxi_largest_of(arena->ctx, (dx_exprs){formulas.items, formulas.count});
    return peaks;
}
