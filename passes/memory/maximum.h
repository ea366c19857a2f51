/* The largest of several polynomials, kept as those that no other is at least as large as, term for term. */
#ifndef DXI_MEMORY_MAXIMUM_H
#define DXI_MEMORY_MAXIMUM_H

#include "passes/memory/polynomial.h"

typedef struct dxi_candidate {
    const dxi_polynomial *bytes;
    size_t step; /* The caller's note of where it comes from. */
} dxi_candidate;

/* Starts as {0}, which is 0. */
typedef DXI_LIST(dxi_candidate) dxi_maximum;

/* Past `most` candidates, two become their envelope, so that the maximum is only an upper bound. The two are
 * chosen to add little at `monomials`. Returns whether it came to that. */
bool dxi_add_candidate(dxi_basis *basis, dxi_maximum *maximum, dxi_candidate candidate, size_t most,
                       const double *monomials);

/* Drops each candidate that is at most a mean of the last one and another. The layers of a deep model give
 * sums in arithmetic progression, of which only the first and the last matter. */
void dxi_drop_means(dxi_basis *basis, dxi_maximum *maximum);

/* Returns the formula, or NULL on failure. */
const dx_expr *dxi_maximum_formula(dxi_basis *basis, const dxi_maximum *maximum);

/* Returns `max(...)` of the formulas as they are spelt, the only one, or 0 for none. Returns NULL on failure.
 */
const dx_expr *dxi_largest_of(dx_ctx *ctx, dx_exprs formulas);

#endif
