/* Projecting constraints onto each of their symbols, by guess and check: `(h + 1) // 2 == h // 2` becomes
 * `h % 2 == 0`. The other symbols are fixed at a sample point, periodic.h describes the solutions on that
 * line, and the prover confirms that the description holds everywhere. */
#ifndef DXI_FINISH_PROJECTION_H
#define DXI_FINISH_PROJECTION_H

#include "infer/finish/constraint.h"

/* Returns conditions on single symbols that the constraints imply, each under the node that causes it.
 * The constraints must be among the facts of `valid`, and in the order of their nodes. */
dxi_constraint_list dxi_project_constraints(dxi_valid_sizes *valid, const dxi_constraint_list *constraints);

#endif
