/* Variable elimination: an equation is solved for a pivot symbol, which is then replaced everywhere. One
 * with no pivot stays a condition, and serves for ordered rewriting: it is applied in whichever direction
 * makes a formula simpler (Baader and Nipkow, Term Rewriting and All That, 1998). */
#include "simplify/facts/equations.h"

#include <string.h>

enum {
    LONGEST_VALUE = 200, /* Nodes. */
    MOST_HEIGHT = 24,
    MOST_OCCURRENCES = 16 /* Facts of one symbol that are searched for equations. */
};

/* How well a symbol serves as the pivot, from worst to best. */
typedef enum pivot_rank {
    NO_PIVOT,
    ALONE,
    ALONE_WITH_CONSTANT,
    MULTIPLE_OF_GENERATED,
    GENERATED,
    GENERATED_ALONE
} pivot_rank;

static bool occurs_elsewhere(dx_ctx *ctx, dxi_poly poly, size_t index)
{
    dxi_step(ctx, poly.count);
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; i != index && j < poly.items[i].degree; j++)
            if (dxi_mentions(ctx, poly.items[i].atoms[j], poly.items[index].atoms[0]))
                return true;
    return false;
}

/* A name that the user gave is replaced only if it stands alone on its side, as in
 * `total == past + seq`, since a difference in its place would read worse than the name. */
static pivot_rank pivot_rank_of(dx_facts *facts, dxi_poly poly, size_t index)
{
    dxi_term term = poly.items[index];
    if (!dxi_term_is(term, DX_SYMBOL) || dxi_known_of(facts, term.atoms[0])->height >= MOST_HEIGHT ||
        occurs_elsewhere(facts->ctx, poly, index))
        return NO_PIVOT;
    int sign = dxi_int_sign(term.coefficient);
    bool is_unit = dxi_int_is(term.coefficient, sign), is_alone = true, others_are_plain = true;
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; i != index && j < poly.items[i].degree; j++) {
            is_alone &= dxi_int_sign(poly.items[i].coefficient) != sign;
            others_are_plain &= !(poly.items[i].atoms[j]->flags & DXI_GENERATED);
        }
    if (term.atoms[0]->flags & DXI_GENERATED) {
        if (is_unit)
            return is_alone ? GENERATED_ALONE : GENERATED;
        return others_are_plain ? MULTIPLE_OF_GENERATED : NO_PIVOT;
    }
    if (!is_unit || !is_alone || !others_are_plain)
        return NO_PIVOT;
    return dxi_int_sign(dxi_poly_constant(poly)) != sign ? ALONE_WITH_CONSTANT : ALONE;
}

/* The older of two generated symbols stays. Otherwise the shorter name does, then the earlier. */
static bool is_eliminated_before(const dx_expr *a, const dx_expr *b)
{
    if (a->flags & DXI_GENERATED)
        return a->id > b->id;
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length != b_length ? a_length > b_length : strcmp(a->name, b->name) > 0;
}

dxi_solution dxi_solve_equation(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    if (whole->size > LONGEST_VALUE)
        return (dxi_solution){0};
    dxi_poly poly = dxi_poly_of(ctx, whole);
    pivot_rank best = NO_PIVOT;
    dxi_term chosen = {0};
    for (size_t i = 0; i < poly.count; i++) {
        pivot_rank rank = pivot_rank_of(facts, poly, i);
        if (rank > best || (rank == best && rank != NO_PIVOT &&
                            is_eliminated_before(poly.items[i].atoms[0], chosen.atoms[0]))) {
            best = rank;
            chosen = poly.items[i];
        }
    }
    if (best == NO_PIVOT)
        return (dxi_solution){0};
    const dx_expr *symbol = chosen.atoms[0], *factor = dxi_integer(ctx, chosen.coefficient);
    const dx_expr *other_side = dxi_sub(ctx, dxi_mul(ctx, factor, symbol), whole);
    const dx_expr *value = dxi_floordiv(ctx, other_side, factor);
    return (dxi_solution){symbol, value, dxi_compare(ctx, DX_EQ, dxi_mul(ctx, factor, value), other_side)};
}

static bool is_more_generated(const dx_expr *a, const dx_expr *b)
{
    return a->flags & ~b->flags & DXI_GENERATED;
}

bool dxi_is_simpler(const dx_expr *a, const dx_expr *b)
{
    if (is_more_generated(a, b) || is_more_generated(b, a))
        return is_more_generated(b, a);
    return a->size != b->size ? a->size < b->size : dxi_order(a, b) < 0;
}

/* Appends the multiple of `zero` in which its term `pivot` is minus `term`, if there is one. */
static bool add_cancelling_multiple(dx_ctx *ctx, dxi_poly *sum, dxi_term term, const dx_expr *zero,
                                    dxi_term pivot)
{
    dxi_term factor;
    if (pivot.degree == 0 || !dxi_term_without(ctx, term, pivot, &factor) ||
        !dxi_int_is(dxi_int_mod(ctx, factor.coefficient, pivot.coefficient), 0))
        return false;
    factor.coefficient = dxi_int_neg(ctx, dxi_int_floordiv(ctx, factor.coefficient, pivot.coefficient));
    dxi_poly_add(ctx, sum, zero, factor);
    return true;
}

/* Subtracts a multiple of `zero` that cancels a term of `whole`, if some such result is simpler. */
static const dx_expr *cancel_a_term(dx_ctx *ctx, const dx_expr *whole, const dx_expr *zero)
{
    dxi_poly terms = dxi_poly_of(ctx, whole), pivots = dxi_poly_of(ctx, zero);
    for (size_t i = 0; i < terms.count; i++)
        for (size_t j = 0; j < pivots.count; j++) {
            dxi_poly sum = {0};
            if (!add_cancelling_multiple(ctx, &sum, terms.items[i], zero, pivots.items[j]))
                continue;
            dxi_poly_add(ctx, &sum, whole, DXI_ONE);
            const dx_expr *result = dxi_poly_expr(ctx, &sum);
            if (dxi_is_simpler(result, whole))
                return result;
        }
    return whole;
}

/* Returns the sums that the listed equations on a formula's symbols say are 0. */
static dxi_expr_list equations_on(dx_facts *facts, const dx_expr *expr)
{
    dxi_expr_list zeros = {0};
    dx_exprs symbols = facts->now.has_equations ? dxi_symbols(facts->ctx, expr) : (dx_exprs){0};
    uint64_t visit = ++facts->clock;
    for (size_t i = 0; i < symbols.count; i++) {
        const dxi_occurrence *use = dxi_known_of(facts, symbols.items[i])->own;
        for (int seen = 0; use && seen < MOST_OCCURRENCES; use = use->next, seen++) {
            dxi_entry *fact = use->fact;
            if (fact->expr->kind == DX_EQ && fact->known->holds && dxi_first_visit(fact, visit) &&
                fact->expr->size <= LONGEST_VALUE)
                DXI_PUSH(&facts->ctx->scratch, zeros, fact->expr->operands[0]);
        }
    }
    return zeros;
}

const dx_expr *dxi_apply_equation(dx_facts *facts, const dx_expr *whole)
{
    dxi_expr_list zeros = equations_on(facts, whole);
    const dx_expr *result = whole;
    for (size_t i = 0; i < zeros.count && result == whole; i++)
        result = cancel_a_term(facts->ctx, whole, zeros.items[i]);
    return result;
}

/* Reads `zero` as saying that its simplest term is made of the others, as c is g*(c // g), and writes
 * that term out wherever it stands in `whole`. */
static const dx_expr *expand_by_equation(dx_ctx *ctx, const dx_expr *whole, const dx_expr *zero)
{
    dxi_poly pivots = dxi_poly_of(ctx, zero);
    dxi_term pivot = {0};
    for (size_t i = 0; i < pivots.count; i++)
        if (pivots.items[i].degree > 0 && dxi_int_is(dxi_int_abs(ctx, pivots.items[i].coefficient), 1))
            pivot = pivots.items[i];
    dxi_poly terms = dxi_poly_of(ctx, whole), sum = dxi_poly_of(ctx, whole);
    for (size_t i = 0; i < terms.count; i++)
        add_cancelling_multiple(ctx, &sum, terms.items[i], zero, pivot);
    return sum.count == terms.count ? whole : dxi_poly_expr(ctx, &sum);
}

static void mark_atoms(dx_facts *facts, const dx_expr *whole, uint64_t visit)
{
    dxi_poly poly = dxi_poly_of(facts->ctx, whole);
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; j < poly.items[i].degree; j++)
            dxi_entry_of(facts, poly.items[i].atoms[j])->visit = visit;
}

/* Says whether each atom of `whole` is a factor of a term of one of the sums. */
static bool has_only_atoms_of(dx_facts *facts, const dx_expr *whole, dx_exprs sums)
{
    uint64_t visit = ++facts->clock;
    for (size_t i = 0; i < sums.count; i++)
        mark_atoms(facts, sums.items[i], visit);
    dxi_poly poly = dxi_poly_of(facts->ctx, whole);
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; j < poly.items[i].degree; j++)
            if (dxi_entry_of(facts, poly.items[i].atoms[j])->visit != visit)
                return false;
    return true;
}

bool dxi_occurs_in_equation(dx_facts *facts, const dx_expr *atom)
{
    dxi_expr_list zeros = equations_on(facts, atom);
    return zeros.count > 0 && has_only_atoms_of(facts, atom, (dx_exprs){zeros.items, zeros.count});
}

/* With c % g == 0, the quotient (c*h) // g comes out as (c // g)*h, with no floor of its own. */
const dx_expr *dxi_apply_equations_to_quotient(dx_facts *facts, const dx_expr *quotient)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expr_list zeros = equations_on(facts, quotient);
    const dx_expr *dividend = quotient->operands[0], *divisor = quotient->operands[1];
    for (size_t i = 0; i < 2 * zeros.count && dividend->size <= LONGEST_VALUE; i++) {
        const dx_expr *before = dividend;
        dividend = expand_by_equation(ctx, dividend, zeros.items[i % zeros.count]);
        if (dividend == before)
            continue;
        const dx_expr *result = dxi_floordiv(ctx, dividend, divisor), *sums[] = {dividend, divisor};
        if (has_only_atoms_of(facts, result, (dx_exprs){sums, DX_COUNT(sums)}) &&
            !is_more_generated(result, quotient))
            return result;
    }
    return quotient;
}
