/* Lemmas that tie the monomials of a relaxation to their factors. Only under a guard. */
#ifndef DXI_PRODUCTS_H
#define DXI_PRODUCTS_H

#include "simplify/prover/relaxation.h"

/* Each adds lemmas that the present solution breaks, and returns whether there was one. */

/* A premise times a monomial. At most `missing` monomials of a lemma are new. */
bool dxi_add_multiples(dxi_relaxation *relaxation, int missing, int degree);

/* A premise times a premise. */
bool dxi_add_pair_products(dxi_relaxation *relaxation);

/* The square of a difference. */
bool dxi_add_squares(dxi_relaxation *relaxation);

#endif
