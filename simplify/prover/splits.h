/* Picks a polynomial whose sign is worth a case split. Any would be sound: an integer is 0, or at
 * most -1, or at least 1. Each returns an invalid form if it finds none. Only under a guard. */
#ifndef DXI_SPLITS_H
#define DXI_SPLITS_H

#include "simplify/prover/relaxation.h"

/* The L of x*L + R >= 0, a premise or the sum of two, or of x*a - x*b, where the solution's x*L does not fit
 * its x and the sign of L. This is how a symbolic divisor is divided out. */
dxi_form dxi_split_on_cofactor(dxi_relaxation *relaxation);

/* A factor less its present value, in a product that the solution has wrong. Once the factor is
 * fixed, the product is linear. */
dxi_form dxi_split_on_factor(dxi_relaxation *relaxation);

/* A remainder less its present value, where the quotient is not whole. A remainder has few values,
 * so these splits end where cuts could go on for ever. */
dxi_form dxi_split_on_remainder(dxi_relaxation *relaxation, const dxi_encoding *encoding,
                                int64_t largest_divisor);

/* A variable less a whole number next to its present value. */
dxi_form dxi_split_on_value(dxi_relaxation *relaxation, size_t unknown);

#endif
