/* Shows that a polynomial is >= 0 by eliminating one atom after another. In t*d - 1 - d*(i // d % t) - i % d,
 * the digits give way to t - 1 and d - 1, and 0 is left.
 *
 * Each step is Fourier-Motzkin elimination with a polynomial multiplier: it takes away a premise times a
 * cofactor, both >= 0, so it is sound whichever premise is picked. The search backtracks over premises, and
 * samples cut off the steps that take away too much. */
#include "simplify/prover/symbolic_bounds.h"

#include "simplify/factor.h"
#include "simplify/prover/samples.h"

enum { MOST_GOALS = 128, STEPS_OF_A_GOAL = 16, MOST_TERMS = 64, MOST_FACTS = 64 /* The bits of a mask. */ };

typedef struct eliminator {
    dx_facts *facts;
    dx_ctx *ctx;
    dxi_expr_list known; /* Listed facts, each >= 0. */
    uint64_t in_use;     /* A bit for each of those that led to the goal at hand. */
    dxi_map answers;     /* From each goal to a bool, which is false while it is open. */
} eliminator;

static bool is_nonnegative(eliminator *e, const dx_expr *whole);
static const dx_expr *upper_bound_of_atom(eliminator *e, const dx_expr *atom);

/* Wherever a division is defined, a divisor that is >= 0 is positive. */
static bool has_positive_divisor(const eliminator *e, const dx_expr *atom)
{
    return (atom->kind == DX_FLOORDIV || atom->kind == DX_MOD) &&
           dxi_interval(e->facts, atom->operands[1]).min >= 0;
}

static const dx_expr *cofactor_of(dx_ctx *ctx, const dx_expr *whole, dxi_term monomial)
{
    monomial.coefficient = dxi_small(1);
    return dxi_take_divisible_terms(ctx, whole, monomial).quotient;
}

/* Raises each atom of a dividend to its upper bound, but leaves the symbols that the divisor could cancel. */
static const dx_expr *upper_bound_of_dividend(eliminator *e, const dx_expr *dividend, const dx_expr *divisor)
{
    dx_ctx *ctx = e->ctx;
    dxi_expr_list atoms = dxi_poly_atoms(ctx, dxi_poly_of(ctx, dividend));
    for (size_t i = 0; i < atoms.count; i++) {
        const dx_expr *atom = atoms.items[i], *cofactor = cofactor_of(ctx, dividend, dxi_atom_term(&atom));
        if ((atom->kind == DX_SYMBOL && dxi_mentions(ctx, divisor, atom)) ||
            dxi_interval(e->facts, cofactor).min < 0)
            continue;
        const dx_expr *bound = upper_bound_of_atom(e, atom);
        int64_t greatest = dxi_interval(e->facts, atom).max;
        if (!bound && cofactor->kind == DX_INTEGER && greatest != INT64_MAX)
            bound = dxi_constant(ctx, greatest);
        if (bound)
            dividend = dxi_replace_atom(ctx, dividend, atom, bound);
    }
    return dividend;
}

static const dx_expr *listed_upper_bound(eliminator *e, const dx_expr *atom)
{
    for (size_t i = 0; i < e->known.count; i++)
        if (dxi_is_integer(cofactor_of(e->ctx, e->known.items[i], dxi_atom_term(&atom)), -1))
            return dxi_add(e->ctx, e->known.items[i], atom);
    return NULL;
}

/* Returns NULL if only the atom's interval bounds it. */
static const dx_expr *upper_bound_of_atom(eliminator *e, const dx_expr *atom)
{
    if (!has_positive_divisor(e, atom))
        return listed_upper_bound(e, atom);
    const dx_expr *dividend = atom->operands[0], *divisor = atom->operands[1];
    if (atom->kind == DX_MOD)
        return dxi_offset(e->ctx, divisor, dxi_small(-1));
    const dx_expr *greatest = upper_bound_of_dividend(e, dividend, divisor);
    return greatest == dividend ? NULL : dxi_floordiv(e->ctx, greatest, divisor);
}

/* For k >= 1, whole >= 0 says the same as k*whole + k - 1 >= 0. */
static const dx_expr *scaled_goal(dx_ctx *ctx, const dx_expr *whole, const dx_expr *k)
{
    if (dxi_is_integer(k, 1))
        return whole;
    return dxi_offset(ctx, dxi_mul(ctx, k, dxi_offset(ctx, whole, dxi_small(1))), dxi_small(-1));
}

/* `premise` is >= 0, and `pivot` is the term of it that is to cancel. */
static bool follows_from(eliminator *e, const dx_expr *whole, const dx_expr *premise, dxi_term pivot)
{
    dx_ctx *ctx = e->ctx;
    const dx_expr *cofactor = cofactor_of(ctx, whole, pivot);
    const dx_expr *multiplier = dxi_scale(ctx, cofactor, dxi_small(dxi_int_sign(pivot.coefficient)));
    if (dxi_is_integer(multiplier, 0) || !is_nonnegative(e, multiplier))
        return false;
    const dx_expr *scaled = scaled_goal(ctx, whole, dxi_integer(ctx, dxi_int_abs(ctx, pivot.coefficient)));
    return is_nonnegative(e, dxi_sub(ctx, scaled, dxi_mul(ctx, multiplier, premise)));
}

/* `sign` is 1 for a lower bound and -1 for an upper one. */
static bool follows_from_bound(eliminator *e, const dx_expr *whole, const dx_expr *atom, int sign,
                               const dx_expr *bound)
{
    return bound && follows_from(e, whole, dxi_scale(e->ctx, dxi_sub(e->ctx, atom, bound), dxi_small(sign)),
                                 (dxi_term){dxi_small(sign), &atom, 1});
}

static bool follows_from_interval(eliminator *e, const dx_expr *whole, const dx_expr *atom)
{
    dx_range range = dxi_interval(e->facts, atom);
    return (range.max != INT64_MAX &&
            follows_from_bound(e, whole, atom, -1, dxi_constant(e->ctx, range.max))) ||
           (range.min != INT64_MIN && follows_from_bound(e, whole, atom, 1, dxi_constant(e->ctx, range.min)));
}

/* d*(x // d) lies between x - d + 1 and x. */
static bool follows_from_division(eliminator *e, const dx_expr *whole, const dx_expr *quotient)
{
    dx_ctx *ctx = e->ctx;
    const dx_expr *x = quotient->operands[0], *d = quotient->operands[1];
    if (d->kind == DX_ADD)
        return false;
    const dx_expr *multiple = dxi_mul(ctx, d, quotient), *remainder = dxi_sub(ctx, x, multiple);
    const dx_expr *slack = dxi_offset(ctx, dxi_sub(ctx, d, remainder), dxi_small(-1));
    dxi_term rising = dxi_poly_of(ctx, multiple).items[0], falling = rising;
    falling.coefficient = dxi_int_neg(ctx, rising.coefficient);
    return follows_from(e, whole, remainder, falling) || follows_from(e, whole, slack, rising);
}

/* A maximum is at least each operand, and is one of them. */
static bool follows_from_operands(eliminator *e, const dx_expr *whole, const dx_expr *extremum)
{
    dx_ctx *ctx = e->ctx;
    for (size_t i = 0; i < extremum->count; i++)
        if (follows_from_bound(e, whole, extremum, extremum->kind == DX_MAX ? 1 : -1, extremum->operands[i]))
            return true;
    for (size_t i = 0; i < extremum->count; i++)
        if (!is_nonnegative(e, dxi_replace_atom(ctx, whole, extremum, extremum->operands[i])))
            return false;
    return true;
}

static bool follows_from_structure(eliminator *e, const dx_expr *whole, const dx_expr *atom)
{
    if (atom->kind == DX_MAX || atom->kind == DX_MIN)
        return follows_from_operands(e, whole, atom);
    if (!has_positive_divisor(e, atom))
        return false;
    if (follows_from_bound(e, whole, atom, -1, upper_bound_of_atom(e, atom)))
        return true;
    if (atom->kind == DX_MOD && follows_from_bound(e, whole, atom, 1, dxi_constant(e->ctx, 0)))
        return true;
    if (atom->kind == DX_FLOORDIV && follows_from_division(e, whole, atom))
        return true;
    const dx_expr *dividend = atom->operands[0];
    return dxi_interval(e->facts, dividend).min >= 0 && follows_from_bound(e, whole, atom, -1, dividend);
}

/* A bound on a*b bounds a, if b >= 1. The goal is scaled until a term of it holds the pivot. */
static bool follows_from_larger_product(eliminator *e, const dx_expr *whole, const dx_expr *premise,
                                        dxi_term pivot)
{
    dxi_poly goal = dxi_poly_of(e->ctx, whole);
    for (size_t i = 0; i < goal.count && goal.items[i].degree > 0; i++) {
        dxi_term missing;
        if (dxi_int_sign(goal.items[i].coefficient) != dxi_int_sign(pivot.coefficient) ||
            !dxi_term_without(e->ctx, pivot, goal.items[i], &missing) || missing.degree == 0)
            continue;
        missing.coefficient = dxi_small(1);
        const dx_expr *k = dxi_term_expr(e->ctx, missing);
        if (dxi_interval(e->facts, k).min >= 1 &&
            follows_from(e, scaled_goal(e->ctx, whole, k), premise, pivot))
            return true;
    }
    return false;
}

/* Tries the terms of that sign in each fact that is not in use. */
static bool follows_from_facts(eliminator *e, const dx_expr *whole, int sign)
{
    bool follows = false;
    for (size_t i = 0; i < e->known.count && !follows; i++) {
        if (e->in_use >> i & 1)
            continue;
        dxi_poly fact = dxi_poly_of(e->ctx, e->known.items[i]);
        /* A constant bound lowers the degree, so it cannot lead in a circle, and a power needs it again. */
        bool is_constant_bound = fact.count == 2 && fact.items[1].degree == 0;
        uint64_t bit = (uint64_t)!is_constant_bound << i;
        e->in_use ^= bit;
        for (size_t j = 0; j < fact.count && fact.items[j].degree > 0 && !follows; j++)
            if (dxi_int_sign(fact.items[j].coefficient) == sign)
                follows = follows_from(e, whole, e->known.items[i], fact.items[j]) ||
                          follows_from_larger_product(e, whole, e->known.items[i], fact.items[j]);
        e->in_use ^= bit;
    }
    return follows;
}

/* What an index is made of goes before the sizes that bound it: remainders, then symbols with a listed bound,
 * then other atoms. Constant bounds lose the most, so they come last. */
static bool eliminate_an_atom(eliminator *e, const dx_expr *whole, dxi_expr_list atoms)
{
    for (size_t i = 0; i < atoms.count; i++)
        if (atoms.items[i]->kind == DX_MOD && follows_from_structure(e, whole, atoms.items[i]))
            return true;
    if (follows_from_facts(e, whole, -1))
        return true;
    for (size_t i = 0; i < atoms.count; i++)
        if (atoms.items[i]->kind != DX_MOD && follows_from_structure(e, whole, atoms.items[i]))
            return true;
    for (size_t i = 0; i < atoms.count; i++)
        if (follows_from_interval(e, whole, atoms.items[i]))
            return true;
    return follows_from_facts(e, whole, 1);
}

static bool take_goal_from_budget(eliminator *e)
{
    if (e->answers.count == MOST_GOALS || e->facts->proof_steps < STEPS_OF_A_GOAL)
        return false;
    e->facts->proof_steps -= STEPS_OF_A_GOAL;
    return true;
}

static bool is_nonnegative(eliminator *e, const dx_expr *whole)
{
    dx_range range = dxi_interval(e->facts, whole);
    if (range.min >= 0 || range.max < 0)
        return range.min >= 0;
    const bool *known = dxi_map_get(&e->answers, whole);
    if (known)
        return *known;
    if (whole->count > MOST_TERMS || dxi_sampled_range(e->facts, whole).min < 0 || !take_goal_from_budget(e))
        return false;
    bool *answer = DXI_NEW_ZEROED(&e->ctx->scratch, bool, 1);
    dxi_map_put(&e->answers, whole, answer);
    return *answer = eliminate_an_atom(e, whole, dxi_poly_atoms(e->ctx, dxi_poly_of(e->ctx, whole)));
}

bool dxi_bounds_show_nonnegative(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    eliminator e = {facts, ctx, .answers = {.arena = &ctx->scratch}};
    dxi_expr_list slice = dxi_slice(facts, &whole, 1, DXI_THOROUGH).conditions;
    for (size_t i = 1; i < slice.count && e.known.count < MOST_FACTS; i++)
        if (slice.items[i]->kind == DX_GE)
            dxi_push(ctx, &e.known, slice.items[i]->operands[0]);
    return is_nonnegative(&e, whole);
}

/* Shows that sign*side >= least. */
static bool is_at_least(dx_facts *facts, int sign, const dx_expr *side, int least)
{
    dx_ctx *ctx = facts->ctx;
    return dxi_bounds_show_nonnegative(
        facts, dxi_offset(ctx, dxi_scale(ctx, side, dxi_small(sign)), dxi_small(-least)));
}

bool dxi_bounds_rule_out(dx_facts *facts, const dx_expr *condition)
{
    const dx_expr *const *operands = condition->operands;
    switch (condition->kind) {
    case DX_GE:
        return is_at_least(facts, -1, operands[0], 1);
    case DX_EQ:
        return is_at_least(facts, -1, operands[0], 1) || is_at_least(facts, 1, operands[0], 1);
    case DX_NE:
        return is_at_least(facts, -1, operands[0], 0) && is_at_least(facts, 1, operands[0], 0);
    case DX_AND:
    case DX_OR:
        for (size_t i = 0; i < condition->count; i++)
            if (dxi_bounds_rule_out(facts, operands[i]) == (condition->kind == DX_AND))
                return condition->kind == DX_AND;
        return condition->kind == DX_OR;
    default:
        return condition->kind == DX_FALSE;
    }
}
