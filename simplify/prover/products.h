/* Lemmas that tie the monomials of a relaxation to their factors. Only under a guard. */
#ifndef DXI_PRODUCTS_H
#define DXI_PRODUCTS_H

#include "simplify/prover/relaxation.h"

/* Each adds lemmas that the present solution violates, and returns whether there was one. */

/* A premise times a monomial. At most `missing` monomials of a lemma are new. */
bool dxi_derive_multiples(dxi_relaxation *relaxation, int missing, int degree);

/* A premise times a premise. */
bool dxi_derive_pair_products(dxi_relaxation *relaxation);

/* The square of a difference. */
bool dxi_derive_squares(dxi_relaxation *relaxation);

/* Adds premises between factors that follow from two others only by rounding, as q <= c does from
 * 4*q <= a and a <= 4*c + 3. Their products say more. Returns whether there was one. */
bool dxi_derive_tightened_sums(dxi_relaxation *relaxation);

#endif
