/* Atoms, and sums of them, that the facts decide. Samples suggest a rewrite and the solver confirms it, as
 * SAT sweeping does for circuits (Mishchenko et al., FRAIGs, 2005). */
#include "simplify/factor.h"
#include "simplify/facts/congruence.h"
#include "simplify/facts/equations.h"
#include "simplify/prover/samples.h"
#include "simplify/questions/digits.h"
#include "simplify/questions/reduce.h"

/* A longer max, min or broadcast is left as it is, since the work grows with the square. */
enum { MOST_OPERANDS = 12 };

/* Returns the constant that a reduced whole number is proved to be, else NULL. */
static const dx_expr *constant_value(dx_facts *facts, const dx_expr *whole, dx_range likely)
{
    dx_range seen = dxi_sampled_range(facts, whole);
    int64_t value = seen.min == seen.max ? seen.min : 0;
    if (seen.min < seen.max || value < likely.min || value > likely.max)
        return NULL;
    const dx_expr *guess = dxi_constant(facts->ctx, value);
    return dxi_never(facts, dxi_compare(facts->ctx, DX_NE, whole, guess)) ? guess : NULL;
}

/* The last term of a dividend may be too small to matter: (32*x + y) // 64 is x // 2 if y < 32. */
static const dx_expr *without_last_term(dx_facts *facts, const dx_expr *atom)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *dividend = atom->operands[0], *divisor = atom->operands[1];
    if (dividend->kind != DX_ADD || divisor->kind != DX_INTEGER)
        return atom;
    const dx_expr *last = dividend->operands[dividend->count - 1];
    bool may_be_negligible =
        last->kind == DX_INTEGER ? facts->conditions.count > 0 : dxi_interval(facts, last).max != INT64_MAX;
    if (!may_be_negligible)
        return atom;
    const dx_expr *rest = dxi_floordiv(ctx, dxi_sub(ctx, dividend, last), divisor);
    const dx_expr *gap = constant_value(facts, dxi_sub(ctx, atom, rest), (dx_range){-1, 1});
    const dx_expr *result = gap ? dxi_add(ctx, rest, gap) : atom;
    return result->size <= atom->size ? result : atom;
}

static const dx_expr *without_low_digit(dx_facts *facts, const dx_expr *atom)
{
    dxi_digit_split split = dxi_split_low_digit(facts, atom->operands[0], atom->operands[1]);
    const dx_expr *result = split.base ? dxi_floordiv(facts->ctx, split.high, split.rest_of_divisor) : atom;
    return result->size <= atom->size ? result : atom;
}

static const dx_expr *resolve_quotient(dx_facts *facts, const dx_expr *atom, int64_t least)
{
    /* Other quotients are rewritten into those of the equations, so these keep their form. */
    bool may_change_form = !dxi_occurs_in_equation(facts, atom);
    const dx_expr *better = may_change_form ? dxi_apply_congruences_to_quotient(facts, atom) : atom;
    if (better == atom && may_change_form)
        better = dxi_apply_equations_to_quotient(facts, atom);
    if (better == atom)
        better = dxi_divide_broadcasts(facts->ctx, atom);
    if (better != atom)
        return better;
    /* A quotient by a constant is seldom fixed at any value but its least, whatever a few points say. */
    bool may_be_any = atom->operands[1]->kind != DX_INTEGER || least == INT64_MIN;
    const dx_expr *constant = constant_value(facts, atom, (dx_range){least, may_be_any ? INT64_MAX : least});
    if (constant)
        return constant;
    if (!may_change_form)
        return atom;
    better = without_last_term(facts, atom);
    return better == atom ? without_low_digit(facts, atom) : better;
}

static bool is_dominated(dx_facts *facts, dx_kind kind, const dx_expr *operand, dx_exprs others)
{
    const dx_expr *wins[MOST_OPERANDS];
    for (size_t i = 0; i < others.count; i++)
        wins[i] = dxi_compare(facts->ctx, kind == DX_MAX ? DX_GT : DX_LT, operand, others.items[i]);
    return dxi_is_unsat(facts, wins, others.count, DXI_QUICK);
}

/* A size that divides 1 is 1. */
static bool divides_one_of(dx_facts *facts, const dx_expr *operand, dx_exprs others)
{
    dx_ctx *ctx = facts->ctx;
    if (operand->kind == DX_ADD || dxi_interval(facts, operand).min < 0)
        return false;
    const dxi_term divisor = dxi_poly_of(ctx, operand).items[0];
    dxi_term rest;
    for (size_t i = 0; i < others.count && dxi_int_is(divisor.coefficient, 1); i++)
        if (others.items[i]->kind == DX_MUL &&
            dxi_term_without(ctx, dxi_poly_of(ctx, others.items[i]).items[0], divisor, &rest))
            return true;
    return false;
}

/* Where a broadcast is defined, an operand matters only if it is not 1 while all the others are. */
static bool is_absorbed(dx_facts *facts, const dx_expr *operand, dx_exprs others)
{
    dx_ctx *ctx = facts->ctx;
    if (divides_one_of(facts, operand, others))
        return true;
    const dx_expr *one = dxi_constant(ctx, 1), *matters[MOST_OPERANDS];
    for (size_t i = 0; i < others.count; i++)
        matters[i] = dxi_compare(ctx, DX_EQ, others.items[i], one);
    matters[others.count] = dxi_compare(ctx, DX_NE, operand, one);
    return dxi_is_unsat(facts, matters, others.count + 1, DXI_QUICK);
}

/* A broadcast equals any operand that is never 1. Only ranges are asked. */
static const dx_expr *resolve_wide_broadcast(dx_facts *facts, const dx_expr *atom)
{
    for (size_t i = 0; i < atom->count; i++) {
        const dx_range range = dxi_interval(facts, atom->operands[i]);
        if (range.min > 1 || range.max < 1)
            return atom->operands[i];
    }
    return atom;
}

static const dx_expr *resolve_choice(dx_facts *facts, const dx_expr *atom)
{
    if (dxi_is_wide_broadcast(atom))
        return resolve_wide_broadcast(facts, atom);
    if (atom->count > MOST_OPERANDS)
        return atom;
    /* A queue: the head is tested against the rest, and goes to the back if it stays. Of two operands
     * that could each go, the less simple comes first. */
    const dx_expr *queue[2 * MOST_OPERANDS];
    for (size_t i = 0; i < atom->count; i++) {
        size_t at = i;
        for (; at > 0 && dxi_is_simpler(queue[at - 1], atom->operands[i]); at--)
            queue[at] = queue[at - 1];
        queue[at] = atom->operands[i];
    }
    size_t head = 0, end = atom->count;
    for (; head < atom->count && end - head > 1; head++) {
        dx_exprs others = {queue + head + 1, end - head - 1};
        bool can_go = atom->kind == DX_BROADCAST ? is_absorbed(facts, queue[head], others)
                                                 : is_dominated(facts, atom->kind, queue[head], others);
        if (!can_go)
            queue[end++] = queue[head];
    }
    if (end - head == 1)
        return queue[head];
    return end - head == atom->count ? atom : dxi_apply(facts->ctx, atom->kind, queue + head, end - head);
}

/* Resolves the selections among the atoms of a branch that the branch's own condition decides. */
static const dx_expr *resolve_within(dx_facts *facts, const dx_expr *condition, const dx_expr *branch)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expr_list atoms = dxi_poly_atoms(ctx, dxi_poly_of(ctx, branch));
    for (size_t i = 0; i < atoms.count; i++) {
        if (atoms.items[i]->kind != DX_SELECT)
            continue;
        const dx_expr *const *inner = atoms.items[i]->operands;
        const dx_expr *taken = dxi_never_both(facts, condition, dxi_not(ctx, inner[0])) ? inner[1]
                               : dxi_never_both(facts, condition, inner[0])             ? inner[2]
                                                                                        : NULL;
        if (taken)
            branch = dxi_replace_atom(ctx, branch, atoms.items[i], taken);
    }
    return branch;
}

/* `a if c else (a if d else b)` is `a if c or d else b`. Returns NULL if `other` is not such a selection. */
static const dx_expr *merge_branches(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a,
                                     const dx_expr *other)
{
    if (other->kind != DX_SELECT || (other->operands[1] != a && other->operands[2] != a))
        return NULL;
    bool is_first = other->operands[1] == a;
    const dx_expr *either[] = {condition, is_first ? other->operands[0] : dxi_not(ctx, other->operands[0])};
    return dxi_select(ctx, dxi_junction(ctx, DX_OR, either, 2), a, other->operands[is_first ? 2 : 1]);
}

static const dx_expr *resolve_nested_selects(dx_facts *facts, const dx_expr *atom)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *condition = atom->operands[0], *opposite = dxi_not(ctx, condition);
    const dx_expr *a = resolve_within(facts, condition, atom->operands[1]);
    const dx_expr *b = resolve_within(facts, opposite, atom->operands[2]);
    if (a != atom->operands[1] || b != atom->operands[2])
        return dxi_select(ctx, condition, a, b);
    const dx_expr *merged = merge_branches(ctx, condition, a, b);
    if (!merged)
        merged = merge_branches(ctx, opposite, b, a);
    return merged ? merged : atom;
}

/* A branch can stand for the whole if it equals the other wherever that one is taken. */
static const dx_expr *resolve_select(dx_facts *facts, const dx_expr *atom)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *condition = atom->operands[0], *a = atom->operands[1], *b = atom->operands[2];
    const dx_expr *differ = dxi_compare(ctx, DX_NE, a, b);
    if (!(b->flags & DXI_PARTIAL) && dxi_never_both(facts, condition, differ))
        return b;
    if (!(a->flags & DXI_PARTIAL) && dxi_never_both(facts, dxi_not(ctx, condition), differ))
        return a;
    return resolve_nested_selects(facts, atom);
}

const dx_expr *dxi_resolve(dx_facts *facts, const dx_expr *atom)
{
    dx_range range = dxi_interval(facts, atom);
    if (range.min == range.max && dxi_is_finite(range))
        return dxi_constant(facts->ctx, range.min);
    if (dxi_is_rounding(atom->kind)) {
        const dx_expr *constant = constant_value(facts, atom, range);
        return constant ? constant : dxi_resolve_rounding(facts, atom);
    }
    if (atom->kind == DX_FLOORDIV)
        return resolve_quotient(facts, atom, range.min);
    return atom->kind == DX_SELECT ? resolve_select(facts, atom) : resolve_choice(facts, atom);
}

static bool is_compound_term(dxi_term term)
{
    return term.degree == 1 && term.atoms[0]->kind != DX_SYMBOL;
}

/* Returns the compound terms that share a symbol with the one at `first`, unless one comes before it. */
static dxi_poly terms_sharing_a_symbol(dx_ctx *ctx, dxi_poly poly, size_t first)
{
    dxi_poly related = {0};
    for (size_t i = 0; i < poly.count; i++) {
        if (!is_compound_term(poly.items[i]) ||
            !dxi_share_a_symbol(ctx, poly.items[i].atoms[0], poly.items[first].atoms[0]))
            continue;
        if (i < first)
            break;
        dxi_poly_push(ctx, &related, poly.items[i]);
    }
    return related;
}

const dx_expr *dxi_linearize_sum(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    if (whole->kind != DX_ADD || whole->count > MOST_OPERANDS)
        return whole;
    dxi_poly poly = dxi_poly_of(ctx, whole);
    for (size_t i = 0; i < poly.count; i++) {
        dxi_poly related =
            is_compound_term(poly.items[i]) ? terms_sharing_a_symbol(ctx, poly, i) : (dxi_poly){0};
        if (related.count < 2)
            continue;
        const dx_expr *partial_sum = dxi_poly_expr(ctx, &related), *fit = dxi_linear_fit(facts, partial_sum);
        if (fit && dxi_never(facts, dxi_compare(ctx, DX_NE, partial_sum, fit)))
            return dxi_add(ctx, dxi_sub(ctx, whole, partial_sum), fit);
    }
    return whole;
}

static bool is_quotient_by_constant(const dx_expr *atom)
{
    return atom->kind == DX_FLOORDIV && atom->operands[1]->kind == DX_INTEGER;
}

/* Returns the atom in terms of the coarsest quotient of the same dividend, or NULL. */
static const dx_expr *by_coarsest_quotient(dx_facts *facts, const dx_expr *atom, dxi_expr_list atoms)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *coarsest = atom;
    for (size_t i = 0; i < atoms.count; i++)
        if (is_quotient_by_constant(atoms.items[i]) && atoms.items[i]->operands[0] == atom->operands[0] &&
            dxi_divide_exactly(ctx, atoms.items[i]->operands[1], coarsest->operands[1]))
            coarsest = atoms.items[i];
    if (coarsest == atom)
        return NULL;
    const dx_expr *multiple =
        dxi_mul(ctx, dxi_divide_exactly(ctx, coarsest->operands[1], atom->operands[1]), coarsest);
    const dx_expr *gap = constant_value(facts, dxi_sub(ctx, atom, multiple), DXI_UNBOUNDED);
    return gap ? dxi_add(ctx, multiple, gap) : NULL;
}

const dx_expr *dxi_align_quotients(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    if (whole->kind != DX_ADD || whole->count > MOST_OPERANDS || facts->conditions.count == 0)
        return whole;
    dxi_poly poly = dxi_poly_of(ctx, whole);
    if (poly.items[1].degree < 2)
        return whole;
    dxi_expr_list atoms = dxi_poly_atoms(ctx, poly);
    const dx_expr *aligned = whole;
    for (size_t i = 0; i < atoms.count; i++) {
        const dx_expr *atom = atoms.items[i];
        const dx_expr *value =
            is_quotient_by_constant(atom) ? by_coarsest_quotient(facts, atom, atoms) : NULL;
        if (value)
            aligned = dxi_replace_atom(ctx, aligned, atom, value);
    }
    return aligned->size < whole->size ? aligned : whole;
}
