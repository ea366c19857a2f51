/* Constraint propagation by a worklist. A new condition is stored as a replacement, a range, a congruence or
 * a listed fact. When a symbol narrows, facts on it go back on the list, as in arc consistency (Mackworth,
 * Consistency in Networks of Relations, 1977). */
#include "simplify/facts/congruence.h"
#include "simplify/facts/equations.h"
#include "simplify/facts/occurrences.h"
#include "simplify/prover/samples.h"
#include "simplify/questions/reduce.h"

/* A narrower range requeues the disjunctions among this many of a symbol's newest facts. */
enum { RECENT_FACTS = 8 };

/* A larger one, on many variables, goes unused. No proof would get through it, and it would be rewritten
 * whenever one of them is. */
enum { LARGEST_DISJUNCTION = 400, MANY_VARIABLES = 16 };

/* A bound beyond this stays a listed fact, so that arithmetic on ranges cannot overflow. */
#define LARGEST_BOUND (INT64_C(1) << 60)

typedef struct worklist {
    dx_facts *facts;
    dx_ctx *ctx;
    dxi_expr_list pending; /* Normal forms that hold. */
    bool is_new;           /* Whether the condition at hand is the one that was assumed. */
} worklist;

static void enqueue(worklist *work, const dx_expr *condition)
{
    if (condition->kind != DX_TRUE)
        DXI_PUSH(&work->ctx->scratch, work->pending, condition);
}

/* A comparison of one atom with a constant: sign*(atom - value) against 0. */
typedef struct bound {
    const dx_expr *atom; /* NULL if the comparison is not one. */
    int sign;
    int64_t value;
} bound;

static bound bound_in(dx_ctx *ctx, const dx_expr *condition)
{
    if (!dxi_is_comparison(condition->kind))
        return (bound){0};
    dxi_poly poly = dxi_poly_of(ctx, condition->operands[0]);
    int64_t constant = dxi_poly_constant(poly).small;
    if (poly.count != (constant != 0 ? 2 : 1) || constant < -LARGEST_BOUND || constant > LARGEST_BOUND)
        return (bound){0};
    dxi_term term = poly.items[0];
    int sign = dxi_int_sign(term.coefficient);
    if (term.degree != 1 || !dxi_int_is(term.coefficient, sign))
        return (bound){0};
    return (bound){term.atoms[0], sign, -sign * constant};
}

static void requeue(worklist *work, dxi_entry *fact)
{
    if (!fact->known->holds)
        return;
    dxi_edit(work->facts, fact->expr)->holds = false;
    /* Otherwise the fact would seem to follow from the range that it gave. */
    const dx_expr *atom = bound_in(work->ctx, fact->expr).atom;
    if (atom && atom->kind != DX_SYMBOL)
        dxi_edit(work->facts, atom)->range = DXI_UNBOUNDED;
    dxi_invalidate_results(work->facts, fact->expr);
    enqueue(work, fact->expr);
}

static void requeue_facts_on(worklist *work, const dx_expr *symbol)
{
    const dxi_known *known = dxi_known_of(work->facts, symbol);
    for (const dxi_occurrence *use = known->own; use; use = use->next)
        requeue(work, use->fact);
    for (const dxi_occurrence *use = known->mentions; use; use = use->next)
        requeue(work, use->fact);
    for (const dxi_occurrence *use = known->distant; use; use = use->next)
        requeue(work, use->fact);
}

static void list_fact(worklist *work, const dx_expr *condition)
{
    dx_facts *facts = work->facts;
    if (dxi_known_of(facts, condition)->holds)
        return;
    dxi_known *known = dxi_edit(facts, condition);
    if (!known->listed)
        dxi_add_occurrences(facts, dxi_entry_of(facts, condition));
    known->listed = known->holds = true;
    facts->now.has_equations |= condition->kind == DX_EQ;
    dxi_invalidate_results(facts, condition);
}

/* What was known of the symbol must now hold of its value. */
static void replace(worklist *work, const dx_expr *symbol, const dx_expr *value)
{
    dx_ctx *ctx = work->ctx;
    dxi_known old = *dxi_known_of(work->facts, symbol);
    if (old.range.min != INT64_MIN)
        enqueue(work, dxi_compare(ctx, DX_GE, value, dxi_constant(ctx, old.range.min)));
    if (old.range.max != INT64_MAX)
        enqueue(work, dxi_compare(ctx, DX_LE, value, dxi_constant(ctx, old.range.max)));
    if (old.modulus > 1) {
        const dx_expr *remainder = dxi_mod(ctx, value, dxi_constant(ctx, old.modulus));
        enqueue(work, dxi_compare(ctx, DX_EQ, remainder, dxi_constant(ctx, old.residue)));
    }
    dx_exprs symbols = dxi_symbols(ctx, value);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_known_of(work->facts, symbols.items[i])->height <= old.height)
            dxi_edit(work->facts, symbols.items[i])->height = old.height + 1;
    dxi_edit(work->facts, symbol)->replacement = value;
    dxi_invalidate_results(work->facts, symbol);
    requeue_facts_on(work, symbol);
}

/* Each of the next functions returns false on a contradiction. */

static bool narrow_symbol(worklist *work, const dx_expr *symbol, dx_range range)
{
    dxi_known *known = dxi_edit(work->facts, symbol);
    range = dxi_range_meet(range, known->range);
    if (range.min != INT64_MIN)
        range.min += dxi_mod64(known->residue - range.min, known->modulus);
    if (range.max != INT64_MAX)
        range.max -= dxi_mod64(range.max - known->residue, known->modulus);
    if (range.min > range.max)
        return false;
    known->range = range;
    dxi_invalidate_results(work->facts, symbol);
    if (range.min == range.max) {
        replace(work, symbol, dxi_constant(work->ctx, range.min));
        return true;
    }
    const dxi_occurrence *use = known->own;
    for (int seen = 0; use && seen < RECENT_FACTS; use = use->next, seen++)
        if (use->fact->expr->kind == DX_OR || bound_in(work->ctx, use->fact->expr).atom == symbol)
            requeue(work, use->fact);
    return true;
}

/* Returns the range that a comparison with a constant leaves to its atom. */
static dx_range range_left_by(dx_facts *facts, dx_kind kind, bound limit)
{
    if (kind == DX_EQ)
        return (dx_range){limit.value, limit.value};
    if (kind == DX_GE)
        return limit.sign > 0 ? (dx_range){limit.value, INT64_MAX} : (dx_range){INT64_MIN, limit.value};
    dx_range now = dxi_interval(facts, limit.atom);
    if (limit.value == now.min)
        return (dx_range){limit.value + 1, INT64_MAX};
    return limit.value == now.max ? (dx_range){INT64_MIN, limit.value - 1} : DXI_UNBOUNDED;
}

static bool is_symbol_over_constant(const dx_expr *atom)
{
    return atom->kind == DX_FLOORDIV && atom->operands[0]->kind == DX_SYMBOL &&
           atom->operands[1]->kind == DX_INTEGER;
}

static bool add_bound(worklist *work, const dx_expr *comparison, bound limit)
{
    const dx_expr *atom = limit.atom;
    if (comparison->kind == DX_EQ && is_symbol_over_constant(atom)) {
        /* The normal form turns each of these into a bound on the symbol. */
        enqueue(work, dxi_compare(work->ctx, DX_GE, atom, dxi_constant(work->ctx, limit.value)));
        enqueue(work, dxi_compare(work->ctx, DX_LE, atom, dxi_constant(work->ctx, limit.value)));
        return true;
    }
    dx_range range = range_left_by(work->facts, comparison->kind, limit);
    bool narrows = range.min != INT64_MIN || range.max != INT64_MAX;
    if (narrows && atom->kind == DX_SYMBOL)
        return narrow_symbol(work, atom, range);
    if (narrows) {
        dxi_known *known = dxi_edit(work->facts, atom);
        if (!known->is_narrowed)
            DXI_PUSH(&work->facts->arena, work->facts->narrowed_atoms, atom);
        known->is_narrowed = true;
        known->range = dxi_range_meet(known->range, range);
        dxi_invalidate_results(work->facts, atom);
        if (known->range.min > known->range.max)
            return false;
    }
    list_fact(work, comparison);
    return true;
}

/* A sum of terms that cannot be negative is 0 only if each is. Returns whether this is such a sum. */
static bool enqueue_zero_terms(worklist *work, const dx_expr *side)
{
    if (side->kind != DX_ADD)
        return false;
    for (size_t i = 0; i < side->count; i++)
        if (dxi_interval(work->facts, side->operands[i]).min < 0)
            return false;
    for (size_t i = 0; i < side->count; i++)
        enqueue(work, dxi_compare(work->ctx, DX_EQ, side->operands[i], dxi_constant(work->ctx, 0)));
    return true;
}

static bool add_equation(worklist *work, const dx_expr *equation)
{
    dx_facts *facts = work->facts;
    if (enqueue_zero_terms(work, equation->operands[0]))
        return true;
    dxi_solution solution = dxi_solve_equation(facts, equation->operands[0]);
    if (solution.symbol) {
        enqueue(work, solution.proviso);
        replace(work, solution.symbol, solution.value);
        return true;
    }
    dxi_congruence implied = dxi_implied_congruence(facts, equation->operands[0]);
    if (!implied.symbol) {
        list_fact(work, equation);
        return true;
    }
    dxi_known *known = dxi_edit(facts, implied.symbol);
    known->modulus = implied.modulus;
    known->residue = implied.residue;
    facts->now.has_congruences = true;
    enqueue(work, equation);
    requeue_facts_on(work, implied.symbol);
    return narrow_symbol(work, implied.symbol, DXI_UNBOUNDED);
}

/* If x*L is at least some positive constant, then x is not 0. Returns whether that is new. */
static bool enqueue_positive_factors(worklist *work, const dx_expr *side)
{
    dxi_poly poly = dxi_poly_of(work->ctx, side);
    if (dxi_int_sign(dxi_poly_constant(poly)) >= 0 || poly.items[0].degree < 2)
        return false;
    size_t before = work->pending.count;
    for (size_t i = 0; i < poly.items[0].degree; i++) {
        dxi_term atom = dxi_atom_term(&poly.items[0].atoms[i]), rest;
        size_t terms = 1;
        while (dxi_term_without(work->ctx, poly.items[terms], atom, &rest))
            terms++;
        if (terms == poly.count - 1 && dxi_interval(work->facts, *atom.atoms).min == 0)
            enqueue(work, dxi_compare(work->ctx, DX_GT, *atom.atoms, dxi_constant(work->ctx, 0)));
    }
    return work->pending.count > before;
}

static void add_inequality(worklist *work, const dx_expr *inequality)
{
    const dx_expr *side = inequality->operands[0], *zero = inequality->operands[1];
    if (dxi_known_of(work->facts, dxi_compare(work->ctx, DX_LE, side, zero))->holds)
        enqueue(work, dxi_compare(work->ctx, DX_EQ, side, zero));
    /* The factors' own bounds may well say it all, and that is seen if it is added after them. */
    if (work->is_new && enqueue_positive_factors(work, side))
        enqueue(work, inequality);
    else
        list_fact(work, inequality);
}

static bool add_comparison(worklist *work, const dx_expr *comparison)
{
    bound limit = bound_in(work->ctx, comparison);
    if (limit.atom)
        return add_bound(work, comparison, limit);
    if (comparison->kind == DX_EQ)
        return add_equation(work, comparison);
    if (comparison->kind == DX_GE)
        add_inequality(work, comparison);
    else
        list_fact(work, comparison);
    return true;
}

/* A condition on one symbol that no listed fact mentions is checked in full as it is added. */
static bool needs_check(const worklist *work, const dx_expr *condition)
{
    const dx_expr *atom = bound_in(work->ctx, condition).atom;
    const dxi_known *known = atom && atom->kind == DX_SYMBOL ? dxi_known_of(work->facts, atom) : NULL;
    return !known || known->own || known->mentions;
}

static bool add_condition(worklist *work, const dx_expr *normal)
{
    dx_facts *facts = work->facts;
    const dx_expr *condition = dxi_reduce(facts, normal);
    if (condition->kind == DX_OR)
        condition = dxi_shorten(facts, condition);
    else if (dxi_is_comparison(condition->kind))
        condition = dxi_restate(facts, condition);
    if (condition->kind == DX_GE)
        condition = dxi_as_range(facts, condition);
    if (condition->kind == DX_TRUE || condition->kind == DX_FALSE)
        return condition->kind == DX_TRUE;
    if (work->is_new && needs_check(work, condition) && dxi_is_unsat(facts, &condition, 1, DXI_WIDE))
        return false;
    if (dxi_is_comparison(condition->kind))
        return add_comparison(work, condition);
    if (condition->kind == DX_OR)
        list_fact(work, condition);
    else
        for (size_t i = 0; i < condition->count; i++)
            enqueue(work, condition->operands[i]);
    return true;
}

static bool propagate(dx_facts *facts, const dx_expr *normal)
{
    worklist work = {facts, facts->ctx, .is_new = true};
    bool is_consistent = add_condition(&work, normal);
    work.is_new = false;
    for (size_t i = 0; i < work.pending.count && is_consistent; i++)
        is_consistent = add_condition(&work, work.pending.items[i]);
    return is_consistent;
}

static bool assume(dx_facts *facts, const dx_expr *condition)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expect_condition(ctx, condition);
    dxi_begin_call(facts);
    DXI_PUSH(&facts->arena, facts->given, condition);
    const dx_expr *normal = dxi_normal(ctx, condition);
    if (normal->kind == DX_OR && normal->size > LARGEST_DISJUNCTION &&
        dxi_variables(facts, normal).count > MANY_VARIABLES)
        return true;
    dxi_facts_scope unpropagated = dxi_save(facts);
    volatile bool is_consistent = true;
    DXI_GUARDED(ctx, true,
                is_consistent = propagate(facts, dxi_domain(ctx, condition)) && propagate(facts, normal));
    /* Past a limit the fact goes unused in proofs, though a counterexample must still satisfy it. */
    if (ctx->status == DX_ERR_LIMIT)
        dxi_restore(facts, unpropagated);
    dxi_forgive_or_raise(ctx, DX_ERR_LIMIT);
    return is_consistent;
}

dx_status dx_facts_assume(dx_facts *facts, const dx_expr *condition)
{
    if (!facts)
        return DX_ERR_ARGUMENT;
    dx_ctx *ctx = facts->ctx;
    if (!dxi_ok(ctx))
        return ctx->status;
    dxi_facts_scope before = dxi_save(facts);
    volatile bool is_consistent = false;
    DXI_GUARDED(ctx, condition, is_consistent = assume(facts, condition));
    facts->refused = NULL;
    if (is_consistent)
        return DX_OK;
    dxi_restore(facts, before);
    dxi_forgive(ctx, DX_ERR_DOMAIN); /* What is defined nowhere never holds. */
    if (!dxi_ok(ctx))
        return ctx->status;
    facts->refused = condition;
    return DX_ERR_CONTRADICTION;
}
