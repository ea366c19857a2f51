/* Turns a point of a reduced problem into a counterexample to the claim as it was written. Only
 * under a guard. */
#ifndef DXI_COUNTEREXAMPLE_H
#define DXI_COUNTEREXAMPLE_H

#include "simplify/prover/prover.h"

/* Each returns whether exact evaluation found every given fact true and the claim false. The point
 * is then in the facts' `point_symbols` and `point_values`. */

/* Starts from the problem's point. */
bool dxi_refute_at_point(dxi_problem *problem, const dx_expr *claim);

/* Tries the least point, the greatest, and the least with one symbol raised to the problem's largest
 * constant. It is for numbers past int64, which the other techniques cannot hold. */
bool dxi_refute_exactly(dxi_problem *problem, const dx_expr *claim);

/* As those, for any point that the facts allow. It tries one only: see dxi_facts_allow(). */
bool dxi_complete_point(dx_facts *facts, dx_exprs symbols, const int64_t *values);

#endif
