/* Evaluation at a few points at once, in int64. It proves nothing: it finds points, and so spares
 * the proofs that would fail. Only under a guard. */
#ifndef DXI_SAMPLES_H
#define DXI_SAMPLES_H

#include "simplify/prover/problem.h"

/* Returns the least and greatest value of a reduced whole number at the default points that the facts
 * allow. The range is empty if there is none. */
dx_range dxi_sampled_range(dx_facts *facts, const dx_expr *whole);

/* Returns the sum of multiples of symbols, plus a constant, that agrees with a reduced whole number at
 * the least point and one step along each symbol from there. NULL if there is none. */
const dx_expr *dxi_linear_fit(dx_facts *facts, const dx_expr *whole);

/* Each returns whether it found a point, which it leaves in the problem. */
bool dxi_try_samples(dxi_problem *problem);
bool dxi_try_neighbours(dxi_problem *problem);   /* Starts from the problem's point. */
bool dxi_try_large_points(dxi_problem *problem); /* Where floats have gaps. */
bool dxi_try_random_points(dxi_problem *problem);

/* Moves the problem's point towards 0, as far as it goes on satisfying the problem. */
void dxi_shrink(dxi_problem *problem);

/* Returns the value nearest to `wanted` that a symbol's range and congruence allow. */
int64_t dxi_allowed_value(const dxi_known *known, int64_t wanted);

#endif
