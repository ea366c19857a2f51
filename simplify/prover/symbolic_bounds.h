/* Proofs that put bounds in place of atoms, in integers of any size. They take reduced formulas, in normal or
 * digit form, and hold wherever those are defined. Only under a guard. */
#ifndef DXI_SYMBOLIC_BOUNDS_H
#define DXI_SYMBOLIC_BOUNDS_H

#include "simplify/prover/problem.h"

bool dxi_bounds_show_nonnegative(dx_facts *facts, const dx_expr *whole);

/* Returns whether the condition is shown never to hold. */
bool dxi_bounds_rule_out(dx_facts *facts, const dx_expr *condition);

#endif
