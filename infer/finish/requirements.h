/* The simplest form of a graph's requirements, in three steps: separate the variables of equations between
 * products, add the projection onto each symbol, and remove what is redundant. The set stays equivalent: a
 * condition is added only if the others imply it, and dropped or rewritten only under the others. */
#ifndef DXI_FINISH_REQUIREMENTS_H
#define DXI_FINISH_REQUIREMENTS_H

#include "infer/finish/constraint.h"

/* Replaces the graph's requirements, and fills `valid`, which starts with no facts. */
void dxi_simplify_requirements(dxi_valid_sizes *valid);

/* Returns the simplest form of further constraints under the facts of `valid`, which stay as they are. */
dxi_constraint_list dxi_simplest_constraints(dxi_valid_sizes *valid, dxi_constraint_list stated);

#endif
