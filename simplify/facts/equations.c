/* Variable elimination: an equation is solved for a pivot symbol, which is then replaced everywhere. One
 * with no pivot stays a condition, and serves for ordered rewriting: it is applied in whichever direction
 * makes a formula simpler (Baader and Nipkow, Term Rewriting and All That, 1998). */
#include "simplify/facts/equations.h"

#include "simplify/facts/occurrences.h"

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

/* As the name of a dim that had none does: x_0. */
static bool ends_in_axis(const char *name)
{
    const char *last = strrchr(name, '_');
    return last && last[1] && last[1 + strspn(last + 1, "0123456789")] == '\0';
}

/* The older of two generated symbols stays. Otherwise a name that someone chose does, then a hub, whose many
 * facts would all be rewritten, then the shorter name, then the earlier. */
static bool is_eliminated_before(const dx_facts *facts, const dx_expr *a, const dx_expr *b)
{
    if (a->flags & DXI_GENERATED)
        return a->id > b->id;
    if (ends_in_axis(a->name) != ends_in_axis(b->name))
        return ends_in_axis(a->name);
    if (dxi_is_hub(dxi_known_of(facts, a)) != dxi_is_hub(dxi_known_of(facts, b)))
        return dxi_is_hub(dxi_known_of(facts, b));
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
                            is_eliminated_before(facts, poly.items[i].atoms[0], chosen.atoms[0]))) {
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

static bool is_broadcast_of(const dx_expr *broadcast, const dx_expr *operand)
{
    for (size_t i = 0; broadcast->kind == DX_BROADCAST && i < broadcast->count; i++)
        if (broadcast->operands[i] == operand)
            return true;
    return false;
}

/* Each operand d of a broadcast b is 1 or b, so b == d*(b // d) wherever the quotient is defined. */
static const dx_expr *zero_of_exact_quotient(dx_ctx *ctx, const dx_expr *broadcast, const dx_expr *operand)
{
    return dxi_sub(ctx, dxi_mul(ctx, operand, dxi_floordiv(ctx, broadcast, operand)), broadcast);
}

static bool is_exact_quotient(const dx_expr *atom)
{
    return atom->kind == DX_FLOORDIV && is_broadcast_of(atom->operands[0], atom->operands[1]);
}

static void add_zeros_of_exact_quotients(dx_ctx *ctx, const dx_expr *whole, dxi_expr_list *zeros)
{
    const dxi_poly poly = whole->flags & DXI_PARTIAL ? dxi_poly_of(ctx, whole) : (dxi_poly){0};
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; poly.items[i].degree > 1 && j < poly.items[i].degree; j++) {
            const dx_expr *atom = poly.items[i].atoms[j];
            if (is_exact_quotient(atom))
                DXI_PUSH(&ctx->scratch, *zeros,
                         zero_of_exact_quotient(ctx, atom->operands[0], atom->operands[1]));
        }
}

/* Returns the sums that the listed equations on a formula's symbols say are 0. */
static dxi_expr_list equations_on(dx_facts *facts, const dx_expr *expr)
{
    dxi_expr_list zeros = {0};
    dx_exprs symbols = facts->now.has_equations ? dxi_variables(facts, expr) : (dx_exprs){0};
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
    add_zeros_of_exact_quotients(facts->ctx, whole, &zeros);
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

/* Returns the dividend over `factor`, if each of its terms has a broadcast of that; else NULL. */
static const dx_expr *divided_by_operand(dx_ctx *ctx, const dx_expr *dividend, const dx_expr *factor)
{
    const dxi_poly terms = dxi_poly_of(ctx, dividend);
    dxi_poly result = {0};
    for (size_t i = 0; i < terms.count; i++) {
        const dxi_term term = terms.items[i];
        size_t at = 0;
        while (at < term.degree && !is_broadcast_of(term.atoms[at], factor))
            at++;
        dxi_term rest;
        if (at == term.degree || !dxi_term_without(ctx, term, dxi_atom_term(&term.atoms[at]), &rest))
            return NULL;
        dxi_poly_add(ctx, &result, dxi_floordiv(ctx, term.atoms[at], factor), rest);
    }
    return dxi_poly_expr(ctx, &result);
}

const dx_expr *dxi_divide_broadcasts(dx_ctx *ctx, const dx_expr *quotient)
{
    const dx_expr *dividend = quotient->operands[0], *divisor = quotient->operands[1];
    if (!(dividend->flags & DXI_PARTIAL) || divisor->kind == DX_ADD)
        return quotient;
    const dx_exprs factors = dxi_parts(&divisor, DX_MUL);
    for (size_t i = 0; i < factors.count; i++) {
        const dx_expr *factor = factors.items[i];
        const dx_expr *divided =
            factor->kind == DX_INTEGER ? NULL : divided_by_operand(ctx, dividend, factor);
        if (divided)
            return dxi_floordiv(ctx, divided, dxi_floordiv(ctx, divisor, factor));
    }
    return quotient;
}

const dx_expr *dxi_restate_unit_quotients(dx_facts *facts, const dx_expr *comparison)
{
    dx_ctx *ctx = facts->ctx;
    if (comparison->kind == DX_GE || !(comparison->flags & DXI_PARTIAL))
        return comparison;
    const dxi_poly poly = dxi_poly_of(ctx, comparison->operands[0]);
    const dxi_term product = poly.items[0];
    if (poly.count != 2 || !dxi_int_is(product.coefficient, 1) || !dxi_int_is(dxi_poly_constant(poly), -1))
        return comparison;
    const dx_expr **parts = DXI_SCRATCH(ctx, const dx_expr *, product.degree);
    bool has_exact_quotient = false;
    for (size_t i = 0; i < product.degree; i++)
        has_exact_quotient |= is_exact_quotient(product.atoms[i]);
    for (size_t i = 0; i < product.degree; i++) {
        const dx_expr *atom = product.atoms[i];
        if (!has_exact_quotient ||
            dxi_interval(facts, is_exact_quotient(atom) ? atom->operands[0] : atom).min < 0)
            return comparison;
        parts[i] = is_exact_quotient(atom)
                       ? dxi_compare(ctx, comparison->kind, atom->operands[0], atom->operands[1])
                       : dxi_compare(ctx, comparison->kind, atom, dxi_constant(ctx, 1));
    }
    return dxi_junction(ctx, comparison->kind == DX_EQ ? DX_AND : DX_OR, parts, product.degree);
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
