/* A whole number in normal form, read as a polynomial over its atoms. Only under a guard. */
#ifndef DXI_POLYNOMIAL_H
#define DXI_POLYNOMIAL_H

#include "simplify/normal.h"

/* coefficient * atoms[0] * ... * atoms[degree - 1], with the atoms sorted. */
typedef struct dxi_term {
    dxi_int coefficient;
    const dx_expr *const *atoms;
    size_t degree;
} dxi_term;

/* Lives in the scratch arena, and may be changed in place. Starts as {0}. */
typedef DXI_LIST(dxi_term) dxi_poly;

/* Returns the terms, highest first and the constant last; none for 0. */
dxi_poly dxi_poly_of(dx_ctx *ctx, const dx_expr *whole);

/* Sorts the terms and collects like ones. */
void dxi_poly_collect(dx_ctx *ctx, dxi_poly *poly);

/* Returns the normal form of the sum of any terms. It collects them in place. */
const dx_expr *dxi_poly_expr(dx_ctx *ctx, dxi_poly *poly);

/* Returns the normal form of one term. */
const dx_expr *dxi_term_expr(dx_ctx *ctx, dxi_term term);

/* Returns the distinct atoms of all terms, sorted. */
dxi_expr_list dxi_poly_atoms(dx_ctx *ctx, dxi_poly poly);

/* Returns the term of a collected polynomial that has these atoms, or NULL. */
dxi_term *dxi_poly_find(dxi_poly poly, dxi_term monomial);

/* Returns a copy that lacks one term. */
dxi_poly dxi_poly_without(dx_ctx *ctx, dxi_poly poly, size_t index);

void dxi_poly_push(dx_ctx *ctx, dxi_poly *poly, dxi_term term);

/* Appends `factor` times each term of `whole`. */
void dxi_poly_add(dx_ctx *ctx, dxi_poly *poly, const dx_expr *whole, dxi_term factor);

static inline dxi_term dxi_constant_term(dxi_int value)
{
    return (dxi_term){value, NULL, 0};
}

#define DXI_ONE dxi_constant_term(dxi_small(1))

/* `slot` must outlive the term. */
static inline dxi_term dxi_atom_term(const dx_expr *const *slot)
{
    return (dxi_term){dxi_small(1), slot, 1};
}

/* Returns whether the term is a multiple of one atom of that kind. */
static inline bool dxi_term_is(dxi_term term, dx_kind kind)
{
    return term.degree == 1 && term.atoms[0]->kind == kind;
}

/* If the term is x // d, or -(x // d) with d > 0, returns the y for which it is y // d. Else NULL. */
const dx_expr *dxi_dividend_of_term(dx_ctx *ctx, dxi_term term);

dxi_term dxi_term_mul(dx_ctx *ctx, dxi_term a, dxi_term b);

/* If the atoms of `b` are all in `a`, stores the rest of `a`, with its coefficient. */
bool dxi_term_without(dx_ctx *ctx, dxi_term a, dxi_term b, dxi_term *rest);

/* Of a collected polynomial: its constant term, and the gcd of its other coefficients (0 if none). */
dxi_int dxi_poly_constant(dxi_poly poly);
dxi_int dxi_poly_content(dx_ctx *ctx, dxi_poly poly);

/* Returns the normal form with each coefficient divided and rounded down. */
const dx_expr *dxi_poly_divided(dx_ctx *ctx, dxi_poly poly, dxi_int divisor);

/* Returns the sign of the first coefficient. */
int dxi_leading_sign(const dx_expr *whole);

/* Divides by the `content` that leaves no common divisor and the first coefficient positive.
 * `whole` is not 0. */
const dx_expr *dxi_primitive_part(dx_ctx *ctx, const dx_expr *whole, dxi_int *content);

#endif
