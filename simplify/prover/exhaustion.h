/* Proof by exhaustion. Floats are only bounded in the solver, so this is what decides a claim that hangs on
 * the last digit. It also spares the solver an identity between quotients, which takes many cuts. Only under
 * a guard. */
#ifndef DXI_EXHAUSTION_H
#define DXI_EXHAUSTION_H

#include "simplify/prover/problem.h"

/* Evaluates the problem exactly at every point, if the ranges of its symbols leave few enough for the budget.
 * On DXI_SAT the point is left in the problem. */
dxi_outcome dxi_try_every_point(dxi_problem *problem);

/* Returns whether the first condition is periodic in its one symbol, and is false throughout a period. */
bool dxi_period_rules_out(const dxi_problem *problem);

#endif
