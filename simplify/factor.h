/* Division and factoring of polynomials in normal form. Only under a guard. */
#ifndef DXI_FACTOR_H
#define DXI_FACTOR_H

#include "simplify/polynomial.h"

/* Returns a / b if that is a polynomial with whole coefficients, else NULL. `b` is not 0. */
const dx_expr *dxi_divide_exactly(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* whole = quotient*part + rest. */
typedef struct dxi_division {
    const dx_expr *quotient, *rest;
} dxi_division;

/* Takes out the multiples of `part` that stand in `whole`, term for term, so that the rest gains no
 * term but a constant. `part` is not 0. */
dxi_division dxi_take_multiples(dx_ctx *ctx, const dx_expr *whole, const dx_expr *part);

/* Splits off the terms that `divisor` divides, coefficient and all. */
dxi_division dxi_take_divisible_terms(dx_ctx *ctx, const dx_expr *whole, dxi_term divisor);

/* Puts `value` for the atom, once in each term that has it as a factor. */
const dx_expr *dxi_replace_atom(dx_ctx *ctx, const dx_expr *whole, const dx_expr *atom, const dx_expr *value);

/* coefficient * factors[0] * ...; each factor is an atom, or a sum with no common divisor and a
 * positive leading coefficient. */
typedef struct dxi_factors {
    dxi_int coefficient;
    dxi_expr_list factors;
} dxi_factors;

/* Finds the factors that products of sizes have. It can miss others, such as those of a*a - b*b. */
dxi_factors dxi_factor(dx_ctx *ctx, const dx_expr *whole);

/* Divides both by the factors that they are found to share, and returns the product of those. */
const dx_expr *dxi_cancel(dx_ctx *ctx, const dx_expr **a, const dx_expr **b);

#endif
