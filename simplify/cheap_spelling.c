/* A search over the ways to write a polynomial: flat, as a product, with a remainder folded, with terms moved
 * into a quotient, or with a common factor taken out of some terms, as in a multivariate Horner scheme. */
#include "simplify/cheap_spelling.h"

#include "simplify/factor.h"
#include "simplify/spell.h"

enum {
    WIDE_SEARCHES = 400,
    MOST_TERMS_TO_GROUP = 64,
    HIGHEST_DEGREE_TO_GROUP = 32,
    MOST_TERMS_TO_ABSORB = 4
};

/* The atoms of its terms are spelled. */
typedef struct written_sum {
    dxi_poly terms;
    dxi_int constant;
    const dx_expr *expr;
} written_sum;

static written_sum cheapest_sum(dxi_cheap_speller *s, const dx_expr *whole);

dxi_cheap_speller dxi_cheap_speller_new(dx_ctx *ctx)
{
    return (dxi_cheap_speller){ctx, {.arena = &ctx->scratch}, {.arena = &ctx->scratch}, WIDE_SEARCHES};
}

static uint64_t own_operations(const dx_expr *expr)
{
    if (expr->kind == DX_AND || expr->kind == DX_OR)
        return 0;
    return dxi_is_list_kind(expr->kind) ? expr->count - 1 : 1;
}

/* a - b and a/b are one operation each. */
static bool is_inverse_in(dx_kind kind, const dx_expr *operand)
{
    return (kind == DX_ADD && operand->kind == DX_NEGATIVE) ||
           (kind == DX_MUL && operand->kind == DX_RECIPROCAL);
}

/* Counts as in a tree, saturating, except that a power computes its base once. */
static uint32_t cost_of(dxi_cheap_speller *s, const dx_expr *expr)
{
    bool is_float_literal = dxi_is_float_kind(expr->kind) && !(expr->flags & DXI_SYMBOLIC);
    if (expr->count == 0 || is_float_literal)
        return 0;
    const uint32_t *known = dxi_map_get(&s->costs, expr);
    if (known)
        return *known;
    dxi_step(s->ctx, expr->count);
    uint64_t sum = own_operations(expr);
    for (size_t i = 0; i < expr->count; i++) {
        const dx_expr *operand = expr->operands[i];
        if (i > 0 && is_inverse_in(expr->kind, operand))
            sum += cost_of(s, operand->operands[0]);
        else if (i == 0 || expr->kind != DX_MUL || operand != expr->operands[i - 1])
            sum += cost_of(s, operand);
    }
    uint32_t cost = sum < UINT32_MAX ? (uint32_t)sum : UINT32_MAX;
    dxi_map_put(&s->costs, expr, dxi_copy(&s->ctx->scratch, &cost, 1, sizeof cost));
    return cost;
}

const dx_expr *dxi_cheaper(dxi_cheap_speller *speller, const dx_expr *usual, const dx_expr *other)
{
    return cost_of(speller, other) < cost_of(speller, usual) ? other : usual;
}

static written_sum written(dx_ctx *ctx, dxi_poly terms, dxi_int constant)
{
    return (written_sum){terms, constant, dxi_write_sum(ctx, terms, constant)};
}

static void keep_cheaper(dxi_cheap_speller *s, written_sum *best, written_sum other)
{
    if (dxi_cheaper(s, best->expr, other.expr) != best->expr)
        *best = other;
}

/* Writes a term whose atoms are spelled, plus a polynomial. */
static written_sum term_plus(dxi_cheap_speller *s, dxi_term first, const dx_expr *rest)
{
    written_sum others = cheapest_sum(s, rest);
    dxi_poly terms = {0};
    dxi_poly_push(s->ctx, &terms, first);
    for (size_t i = 0; i < others.terms.count; i++)
        dxi_poly_push(s->ctx, &terms, others.terms.items[i]);
    return written(s->ctx, terms, others.constant);
}

static const dx_expr *spell_atom(dxi_cheap_speller *s, const dx_expr *atom)
{
    bool is_arithmetic = atom->kind == DX_FLOORDIV || atom->kind == DX_MOD || dxi_is_list_kind(atom->kind);
    if (!is_arithmetic)
        return atom->count ? dxi_spell(s->ctx, dxi_normal(s->ctx, atom)) : atom;
    const dx_expr **operands = DXI_SCRATCH(s->ctx, const dx_expr *, atom->count);
    for (size_t i = 0; i < atom->count; i++)
        operands[i] = cheapest_sum(s, atom->operands[i]).expr;
    return dxi_node(s->ctx, atom->kind, operands, atom->count);
}

/* Spells the factors, which are polynomials. One that is itself a product gives its own factors. */
static dxi_term spell_product(dxi_cheap_speller *s, dxi_int coefficient, const dx_expr *const *factors,
                              size_t count)
{
    dxi_expr_list spelled = {0};
    for (size_t i = 0; i < count; i++) {
        written_sum factor = cheapest_sum(s, factors[i]);
        if (factor.terms.count != 1 || dxi_int_sign(factor.constant) != 0) {
            dxi_push(s->ctx, &spelled, factor.expr);
            continue;
        }
        coefficient = dxi_int_mul(s->ctx, coefficient, factor.terms.items[0].coefficient);
        for (size_t j = 0; j < factor.terms.items[0].degree; j++)
            dxi_push(s->ctx, &spelled, factor.terms.items[0].atoms[j]);
    }
    return (dxi_term){coefficient, spelled.items, spelled.count};
}

static dxi_term lone_atom(dx_ctx *ctx, const dx_expr *atom)
{
    return dxi_atom_term(dxi_copy(&ctx->scratch, &atom, 1, sizeof(const dx_expr *)));
}

static written_sum flat_sum(dxi_cheap_speller *s, const dx_expr *whole)
{
    dxi_poly poly = dxi_poly_of(s->ctx, whole), terms = {0};
    bool is_atom = whole->kind != DX_ADD && whole->kind != DX_MUL;
    for (size_t i = 0; i < poly.count && poly.items[i].degree > 0; i++) {
        dxi_term term = poly.items[i];
        dxi_poly_push(s->ctx, &terms,
                      is_atom ? lone_atom(s->ctx, spell_atom(s, whole))
                              : spell_product(s, term.coefficient, term.atoms, term.degree));
    }
    return written(s->ctx, terms, dxi_poly_constant(poly));
}

static void try_product(dxi_cheap_speller *s, const dx_expr *sum, written_sum *best)
{
    dxi_factors found = dxi_factor(s->ctx, sum);
    if (found.factors.count < 2 && dxi_int_is(dxi_int_abs(s->ctx, found.coefficient), 1))
        return;
    dxi_term product = spell_product(s, found.coefficient, found.factors.items, found.factors.count);
    keep_cheaper(s, best, term_plus(s, product, dxi_constant(s->ctx, 0)));
}

static void try_remainder(dxi_cheap_speller *s, const dx_expr *sum, written_sum *best)
{
    dx_ctx *ctx = s->ctx;
    dxi_fold found = dxi_best_fold(ctx, sum);
    if (!found.rest)
        return;
    const dx_expr *remainder = dxi_node2(ctx, DX_MOD, found.dividend, found.modulus);
    keep_cheaper(s, best, cheapest_sum(s, dxi_add(ctx, found.rest, dxi_mul(ctx, found.times, remainder))));
}

/* x // d + k is (x + k*d) // d, where k is the constant or, in a short sum, all other terms. */
static void try_absorbing(dxi_cheap_speller *s, dxi_poly poly, size_t index, written_sum *best)
{
    dx_ctx *ctx = s->ctx;
    dxi_term term = poly.items[index];
    const dx_expr *x = dxi_dividend_of_term(ctx, term);
    if (!x)
        return;
    const dx_expr *d = term.atoms[0]->operands[1];
    dxi_poly other_terms = dxi_poly_without(ctx, poly, index);
    const dx_expr *others = dxi_poly_expr(ctx, &other_terms);
    const dx_expr *absorbed[] = {dxi_integer(ctx, dxi_poly_constant(poly)), others};
    size_t ways = poly.count <= MOST_TERMS_TO_ABSORB && s->wide_searches > 0 ? 2 : 1;
    for (size_t i = 0; i < ways; i++) {
        const dx_expr *dividend = dxi_add(ctx, x, dxi_mul(ctx, absorbed[i], d));
        if (dividend == term.atoms[0]->operands[0])
            continue;
        const dx_expr *quotient = spell_atom(s, dxi_node2(ctx, DX_FLOORDIV, dividend, d));
        keep_cheaper(s, best, term_plus(s, lone_atom(ctx, quotient), dxi_sub(ctx, others, absorbed[i])));
    }
}

/* Returns the atoms and the coefficients of a sum, each as a term. */
static dxi_poly possible_common_factors(dx_ctx *ctx, dxi_poly poly)
{
    dxi_expr_list atoms = dxi_poly_atoms(ctx, poly), numbers = {0};
    dxi_poly factors = {0};
    for (size_t i = 0; i < atoms.count; i++)
        dxi_poly_push(ctx, &factors, dxi_atom_term(&atoms.items[i]));
    for (size_t i = 0; i < poly.count; i++)
        dxi_push(ctx, &numbers, dxi_integer(ctx, dxi_int_abs(ctx, poly.items[i].coefficient)));
    size_t distinct = dxi_sort_distinct(numbers.items, numbers.count);
    for (size_t i = 0; i < numbers.count && i < distinct; i++)
        if (!dxi_is_integer(numbers.items[i], 1))
            dxi_poly_push(ctx, &factors, dxi_constant_term(numbers.items[i]->integer));
    return factors;
}

/* Writes factor*quotient + rest. */
static written_sum grouped(dxi_cheap_speller *s, dxi_term factor, dxi_division parts)
{
    dxi_int sign = dxi_small(dxi_leading_sign(parts.quotient));
    const dx_expr *factors[] = {factor.degree ? factor.atoms[0] : NULL,
                                dxi_scale(s->ctx, parts.quotient, sign)};
    dxi_int coefficient = dxi_int_mul(s->ctx, factor.coefficient, sign);
    return term_plus(s, spell_product(s, coefficient, factors + 1 - factor.degree, 1 + factor.degree),
                     parts.rest);
}

/* Past the budget, only the factor that most terms share is tried. */
static void try_common_factors(dxi_cheap_speller *s, const dx_expr *sum, written_sum *best)
{
    dxi_poly factors = possible_common_factors(s->ctx, dxi_poly_of(s->ctx, sum));
    bool tries_all = s->wide_searches > 0;
    if (tries_all)
        s->wide_searches--;
    dxi_division widest = {0};
    size_t widest_index = 0;
    for (size_t i = 0; i < factors.count; i++) {
        dxi_division parts = dxi_take_divisible_terms(s->ctx, sum, factors.items[i]);
        if (parts.quotient->kind != DX_ADD)
            continue;
        if (tries_all) {
            keep_cheaper(s, best, grouped(s, factors.items[i], parts));
        } else if (!widest.quotient || parts.quotient->count > widest.quotient->count) {
            widest = parts;
            widest_index = i;
        }
    }
    if (widest.quotient)
        keep_cheaper(s, best, grouped(s, factors.items[widest_index], widest));
}

static written_sum cheapest_sum(dxi_cheap_speller *s, const dx_expr *whole)
{
    const written_sum *known = dxi_map_get(&s->spellings, whole);
    if (known)
        return *known;
    written_sum flat = flat_sum(s, whole), *best = dxi_copy(&s->ctx->scratch, &flat, 1, sizeof flat);
    /* A rewrite that leads back here finds the best so far. */
    dxi_map_put(&s->spellings, whole, best);
    if (whole->kind == DX_ADD)
        try_product(s, whole, best);
    dxi_poly poly = dxi_poly_of(s->ctx, whole);
    if (poly.count > MOST_TERMS_TO_GROUP ||
        (poly.count > 0 && poly.items[0].degree > HIGHEST_DEGREE_TO_GROUP))
        return *best;
    if (whole->kind == DX_ADD) {
        try_remainder(s, whole, best);
        try_common_factors(s, whole, best);
    }
    for (size_t i = 0; i < poly.count; i++)
        try_absorbing(s, poly, i, best);
    return *best;
}

const dx_expr *dxi_spell_cheaply(dxi_cheap_speller *speller, const dx_expr *form)
{
    if (dx_expr_is_condition(form) || form->flags & DXI_RATIONAL)
        return dxi_spell(speller->ctx, dxi_normal(speller->ctx, form));
    return cheapest_sum(speller, form).expr;
}
