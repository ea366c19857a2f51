/* Finds the remainders that the normal form has written out as x - m*(x // m). */
#include "simplify/factor.h"
#include "simplify/spell.h"

enum { MOST_TERMS_TO_FOLD = 32, MOST_ATOMS_TO_FOLD = 256 };

static size_t variable_terms(dx_ctx *ctx, const dx_expr *whole)
{
    dxi_poly poly = dxi_poly_of(ctx, whole);
    return poly.count - (dxi_int_sign(dxi_poly_constant(poly)) != 0);
}

/* Keeps this reading in `best` if it takes two terms or more away, and leaves less than `best` does. */
static void try_fold(dx_ctx *ctx, const dx_expr *whole, const dx_expr *dividend, const dx_expr *modulus,
                     dxi_fold *best)
{
    const dx_expr *remainder = dxi_mod(ctx, dividend, modulus);
    if (remainder->kind != DX_ADD)
        return;
    dxi_int constant = dxi_poly_constant(dxi_poly_of(ctx, remainder));
    const dx_expr *times =
        dxi_take_multiples(ctx, whole, dxi_offset(ctx, remainder, dxi_int_neg(ctx, constant))).quotient;
    const dx_expr *rest = dxi_sub(ctx, whole, dxi_mul(ctx, times, remainder));
    if (variable_terms(ctx, rest) + 2 > variable_terms(ctx, whole))
        return;
    if (!best->rest || dxi_poly_of(ctx, rest).count < dxi_poly_of(ctx, best->rest).count)
        *best = (dxi_fold){times, dividend, modulus, rest};
}

/* The floor x // d can come from x % d, from (d - 1 - x) % d, or, merged, from (x // (d/c)) % c. */
static void try_folds_of(dx_ctx *ctx, const dx_expr *whole, dxi_term term, const dx_expr *floor,
                         dxi_fold *best)
{
    const dx_expr *x = floor->operands[0], *d = floor->operands[1];
    try_fold(ctx, whole, x, d, best);
    if (best->rest && dxi_is_integer(best->rest, 0))
        return;
    const dx_expr *minus_one = dxi_constant(ctx, -1);
    try_fold(ctx, whole, dxi_sub(ctx, d->kind == DX_INTEGER ? dxi_add(ctx, d, minus_one) : minus_one, x), d,
             best);
    const dx_expr *c = dxi_integer(ctx, dxi_int_abs(ctx, term.coefficient));
    const dx_expr *inner = dxi_divide_exactly(ctx, d, c);
    if (inner && c != d && !dxi_is_integer(c, 1))
        try_fold(ctx, whole, dxi_floordiv(ctx, x, inner), c, best);
}

/* With symbolic bases, (x // e) % (d/e) shows as the two floors x // e and x // d. */
static void try_digits_below(dx_ctx *ctx, const dx_expr *whole, const dx_expr *floor, dxi_fold *best)
{
    const dx_expr *x = floor->operands[0], *d = floor->operands[1];
    if (d->kind == DX_INTEGER || d->kind == DX_SYMBOL)
        return;
    dxi_expr_list atoms = dxi_poly_atoms(ctx, dxi_poly_of(ctx, whole));
    for (size_t i = 0; i < atoms.count; i++) {
        if (atoms.items[i]->kind != DX_FLOORDIV)
            continue;
        const dx_expr *e = atoms.items[i]->operands[1], *base = dxi_divide_exactly(ctx, d, e);
        if (base && base->kind != DX_INTEGER)
            try_fold(ctx, whole, dxi_floordiv(ctx, x, e), base, best);
    }
}

/* Each atom is tried against every term, so the search must stay away from high powers of a remainder. */
static bool is_worth_folding(dx_ctx *ctx, const dx_expr *whole)
{
    if (whole->kind != DX_ADD || whole->flags & DXI_RATIONAL || whole->count > MOST_TERMS_TO_FOLD ||
        variable_terms(ctx, whole) < 2)
        return false;
    dxi_poly poly = dxi_poly_of(ctx, whole);
    size_t atoms = 0;
    for (size_t i = 0; i < poly.count; i++)
        atoms += poly.items[i].degree;
    return atoms <= MOST_ATOMS_TO_FOLD;
}

dxi_fold dxi_best_fold(dx_ctx *ctx, const dx_expr *whole)
{
    dxi_fold best = {0};
    if (!is_worth_folding(ctx, whole))
        return best;
    dxi_poly poly = dxi_poly_of(ctx, whole);
    for (size_t i = 0; i < poly.count; i++) {
        const dx_expr *const *atoms = poly.items[i].atoms;
        for (size_t j = 0; j < poly.items[i].degree; j++)
            if (atoms[j]->kind == DX_FLOORDIV && (j == 0 || atoms[j] != atoms[j - 1])) {
                try_folds_of(ctx, whole, poly.items[i], atoms[j], &best);
                try_digits_below(ctx, whole, atoms[j], &best);
            }
    }
    return best;
}
