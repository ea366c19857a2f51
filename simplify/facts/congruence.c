/* The congruence domain: a symbol is r modulo m (Granger, Static Analysis of Arithmetical Congruences, 1989).
 *
 * Then x is m*K + r for K = x // m, and so x // e is (m/e)*K + r // e for each divisor e of m. A formula is
 * expanded by that identity, so that like terms collect and divisions come out exact, and then contracted by
 * the same identity read backwards. */
#include "simplify/facts/congruence.h"

/* Keeps the product of two moduli within int64. */
#define LARGEST_MODULUS INT32_MAX

enum { LARGEST_TRIAL_FACTOR = 31 };

/* symbol // divisor, where the divisor divides the symbol's modulus. */
typedef struct exact_quotient {
    const dx_expr *symbol; /* NULL if the atom is not one. */
    int64_t divisor, modulus, residue;
} exact_quotient;

static exact_quotient exact_quotient_of(const dx_facts *facts, const dx_expr *atom)
{
    int64_t divisor = 1;
    if (atom->kind == DX_FLOORDIV && dx_expr_int64(atom->operands[1], &divisor))
        atom = atom->operands[0];
    if (atom->kind != DX_SYMBOL || divisor < 1)
        return (exact_quotient){0};
    const dxi_known *known = dxi_known_of(facts, atom);
    if (known->modulus == 1 || known->modulus % divisor != 0)
        return (exact_quotient){0};
    return (exact_quotient){atom, divisor, known->modulus, known->residue};
}

static bool has_congruence(dx_facts *facts, const dx_expr *expr)
{
    if (!facts->now.has_congruences)
        return false;
    dx_exprs symbols = dxi_symbols(facts->ctx, expr);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_known_of(facts, symbols.items[i])->modulus > 1)
            return true;
    return false;
}

static const dx_expr *quotient_atom(dx_ctx *ctx, const dx_expr *symbol, int64_t divisor)
{
    return divisor == 1 ? symbol : dxi_node2(ctx, DX_FLOORDIV, symbol, dxi_constant(ctx, divisor));
}

/* Returns the term with each exact quotient x // e put as a multiple of x // m, plus a constant. */
static const dx_expr *expand_term(dx_facts *facts, dxi_term term)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr **factors = DXI_SCRATCH(ctx, const dx_expr *, term.degree + 1);
    for (size_t i = 0; i < term.degree; i++) {
        exact_quotient part = exact_quotient_of(facts, term.atoms[i]);
        factors[i] = term.atoms[i];
        if (!part.symbol || part.divisor == part.modulus)
            continue;
        dxi_int step = dxi_small(part.modulus / part.divisor);
        factors[i] = quotient_atom(ctx, part.symbol, part.modulus);
        if (part.residue < part.divisor)
            term.coefficient = dxi_int_mul(ctx, term.coefficient, step);
        else
            factors[i] =
                dxi_offset(ctx, dxi_scale(ctx, factors[i], step), dxi_small(part.residue / part.divisor));
    }
    factors[term.degree] = dxi_integer(ctx, term.coefficient);
    return dxi_product(ctx, factors, term.degree + 1);
}

static int64_t least_factor(int64_t value)
{
    for (int64_t factor = 2; factor <= LARGEST_TRIAL_FACTOR && factor < value; factor++)
        if (value % factor == 0)
            return factor;
    return value;
}

/* Moves as much of the coefficient as it can into the exact quotients. They take a prime each in turn,
 * so that a height and a width that were divided alike stay alike. */
static const dx_expr *contract_term(dx_facts *facts, dxi_term term)
{
    dx_ctx *ctx = facts->ctx;
    exact_quotient *parts = DXI_SCRATCH(ctx, exact_quotient, term.degree);
    const dx_expr **factors = DXI_SCRATCH(ctx, const dx_expr *, term.degree + 1);
    for (size_t i = 0; i < term.degree; i++) {
        parts[i] = exact_quotient_of(facts, term.atoms[i]);
        if (parts[i].divisor != parts[i].modulus)
            parts[i].symbol = NULL;
    }
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < term.degree; i++) {
            if (!parts[i].symbol)
                continue;
            int64_t factor =
                least_factor(dxi_int_gcd(ctx, term.coefficient, dxi_small(parts[i].divisor)).small);
            term.coefficient = dxi_int_floordiv(ctx, term.coefficient, dxi_small(factor));
            parts[i].divisor /= factor;
            moved |= factor > 1;
        }
    }
    for (size_t i = 0; i < term.degree; i++) {
        exact_quotient part = parts[i];
        factors[i] = part.symbol ? quotient_atom(ctx, part.symbol, part.divisor) : term.atoms[i];
        if (part.symbol && part.residue >= part.divisor)
            factors[i] = dxi_offset(ctx, factors[i], dxi_small(-(part.residue / part.divisor)));
    }
    factors[term.degree] = dxi_integer(ctx, term.coefficient);
    return dxi_product(ctx, factors, term.degree + 1);
}

static const dx_expr *map_terms(dx_facts *facts, const dx_expr *whole,
                                const dx_expr *(*map)(dx_facts *facts, dxi_term term))
{
    dx_ctx *ctx = facts->ctx;
    dxi_poly poly = dxi_poly_of(ctx, whole);
    const dx_expr **terms = DXI_SCRATCH(ctx, const dx_expr *, poly.count);
    for (size_t i = 0; i < poly.count; i++)
        terms[i] = map(facts, poly.items[i]);
    return poly.count == 1 ? terms[0] : dxi_sum(ctx, terms, poly.count);
}

const dx_expr *dxi_apply_congruences(dx_facts *facts, const dx_expr *whole)
{
    if (!has_congruence(facts, whole))
        return whole;
    const dx_expr *contracted = map_terms(facts, map_terms(facts, whole, expand_term), contract_term);
    return contracted->size <= whole->size ? contracted : whole;
}

static bool is_made_of_exact_quotients(const dx_facts *facts, const dx_expr *whole)
{
    dxi_poly poly = dxi_poly_of(facts->ctx, whole);
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; j < poly.items[i].degree; j++)
            if (poly.items[i].atoms[j]->kind != DX_SYMBOL &&
                !exact_quotient_of(facts, poly.items[i].atoms[j]).symbol)
                return false;
    return true;
}

const dx_expr *dxi_apply_congruences_to_quotient(dx_facts *facts, const dx_expr *quotient)
{
    if (!has_congruence(facts, quotient) || exact_quotient_of(facts, quotient).symbol)
        return quotient;
    const dx_expr *expanded = dxi_floordiv(facts->ctx, map_terms(facts, quotient->operands[0], expand_term),
                                           map_terms(facts, quotient->operands[1], expand_term));
    const dx_expr *contracted = map_terms(facts, expanded, contract_term);
    bool wins_tie = contracted->size == quotient->size && quotient->operands[1]->kind == DX_INTEGER;
    bool is_better =
        contracted->size < quotient->size || wins_tie || is_made_of_exact_quotients(facts, contracted);
    return is_better ? contracted : quotient;
}

const dx_expr *dxi_apply_congruences_to_comparison(dx_facts *facts, const dx_expr *comparison)
{
    dx_ctx *ctx = facts->ctx;
    if (!has_congruence(facts, comparison))
        return comparison;
    dxi_term first = dxi_poly_of(ctx, comparison->operands[0]).items[0];
    exact_quotient part = exact_quotient_of(facts, first.atoms[0]);
    if (part.divisor < 2)
        return comparison;
    const dx_expr *scaled =
        dxi_apply_congruences(facts, dxi_scale(ctx, comparison->operands[0], dxi_small(part.divisor)));
    const dx_expr *result = dxi_compare(ctx, comparison->kind, scaled, comparison->operands[1]);
    return result->size < comparison->size ? result : comparison;
}

/* The inverse of `value` modulo a number that it is prime to, by the extended Euclidean algorithm. */
static int64_t modular_inverse(int64_t value, int64_t modulus)
{
    int64_t rest = modulus, next_rest = value, factor = 0, next_factor = 1;
    while (next_rest != 0) {
        int64_t times = rest / next_rest, later_rest = rest - times * next_rest;
        int64_t later_factor = factor - times * next_factor;
        rest = next_rest;
        factor = next_factor;
        next_rest = later_rest;
        next_factor = later_factor;
    }
    return dxi_mod64(factor, modulus);
}

/* If the other terms are all multiples of m, then a*K + c is one too, which fixes K modulo m. */
static dxi_congruence congruence_of_term(dx_facts *facts, dxi_poly poly, size_t index, dxi_int others)
{
    dx_ctx *ctx = facts->ctx;
    dxi_term term = poly.items[index];
    exact_quotient part = exact_quotient_of(facts, term.atoms[0]);
    if (!part.symbol && term.atoms[0]->kind == DX_SYMBOL)
        part = (exact_quotient){term.atoms[0], 1, 1, 0};
    if (!part.symbol || part.divisor != part.modulus || others.small < 2 || others.small > LARGEST_MODULUS)
        return (dxi_congruence){0};
    int64_t a = dxi_int_mod(ctx, term.coefficient, others).small;
    int64_t c = dxi_int_mod(ctx, dxi_poly_constant(poly), others).small;
    int64_t shared = dxi_gcd64(a, others.small), modulus = others.small / shared;
    if (modulus == 1 || c % shared != 0 || modulus * part.modulus > LARGEST_MODULUS)
        return (dxi_congruence){0};
    int64_t residue = dxi_mod64(-(c / shared) * modular_inverse(a / shared, modulus), modulus);
    return (dxi_congruence){part.symbol, modulus * part.modulus, residue * part.modulus + part.residue};
}

dxi_congruence dxi_implied_congruence(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    dxi_poly poly =
        dxi_poly_of(ctx, has_congruence(facts, whole) ? map_terms(facts, whole, expand_term) : whole);
    dxi_congruence found = {0};
    for (size_t i = 0; i < poly.count && !found.symbol; i++) {
        if (poly.items[i].degree != 1)
            continue;
        dxi_int others = dxi_small(0);
        for (size_t j = 0; j < poly.count && !dxi_int_is(others, 1); j++)
            if (j != i && poly.items[j].degree > 0)
                others = dxi_int_gcd(ctx, others, poly.items[j].coefficient);
        found = congruence_of_term(facts, poly, i, others);
    }
    return found;
}
