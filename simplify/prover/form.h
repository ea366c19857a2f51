/* The solver's polynomials: int64 coefficients over variables that are integers >= 0.
 * Each variable is named by a prime, and a monomial by the product of its variables, so that
 * monomials multiply and divide as numbers do. Only under a guard. */
#ifndef DXI_FORM_H
#define DXI_FORM_H

#include "dimexpr/integer.h"

enum { DXI_CONSTANT_MONOMIAL = 1 };

typedef struct dxi_summand {
    int64_t monomial, coefficient;
} dxi_summand;

/* Sorted by monomial, with no coefficient 0 or INT64_MIN. A form that would overflow or grow too
 * long is `invalid`, and so is every form made from it. Starts as {0}, which is 0. */
typedef struct dxi_form {
    const dxi_summand *terms;
    uint32_t count;
    bool invalid;
} dxi_form;

#define DXI_INVALID_FORM ((dxi_form){.invalid = true})

dxi_form dxi_form_term(dxi_arena *arena, int64_t coefficient, int64_t monomial);

/* a + factor*b */
dxi_form dxi_form_add(dxi_arena *arena, dxi_form a, dxi_summand factor, dxi_form b);
dxi_form dxi_form_mul(dxi_arena *arena, dxi_form a, dxi_form b);

/* sign*a + offset */
dxi_form dxi_form_affine(dxi_arena *arena, int64_t sign, dxi_form a, int64_t offset);

/* a // divisor, if that is a polynomial because the divisor, which is positive, divides every
 * coefficient but the constant; else invalid. */
dxi_form dxi_form_divide(dxi_arena *arena, dxi_form a, int64_t divisor);

/* GCD tightening: the result has no common divisor, and is >= 0 at just the integer points where `a` is. */
dxi_form dxi_form_tighten(dxi_arena *arena, dxi_form a);

/* Returns the L of a = variable*L + R, where no monomial of R holds the variable. */
dxi_form dxi_form_cofactor(dxi_arena *arena, dxi_form a, int64_t variable);

/* A Fourier-Motzkin step: returns a sum of positive multiples of the two in which their first monomial with
 * opposite signs cancels; invalid if there is none. */
dxi_form dxi_form_eliminate(dxi_arena *arena, dxi_form a, dxi_form b);

#endif
