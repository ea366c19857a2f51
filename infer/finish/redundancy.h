/* Redundancy elimination: dropping the constraints that the others imply. */
#ifndef DXI_FINISH_REDUNDANCY_H
#define DXI_FINISH_REDUNDANCY_H

#include "infer/finish/constraint.h"

/* Takes each constraint in turn, under all the others that remain. If they imply it, its condition
 * becomes NULL; otherwise it may become shorter. So of two equivalent ones, the first is dropped. */
void dxi_remove_redundant(dxi_valid_sizes *valid, dxi_constraint *constraints, size_t count);

/* Makes facts of the constraints under which others may be dropped. A condition that may be undefined is left
 * out. It would imply the requirement that makes it defined, and may itself be rewritten later to one that
 * does not. */
void dxi_assume_for_redundancy(const dxi_valid_sizes *valid, const dxi_constraint *constraints, size_t count);

/* Keeps only the tightest of each symbol's bounds, on each side. It needs no proof, so it suits a long
 * chain of nodes that each raise one bound. */
void dxi_remove_looser_bounds(dxi_arena *arena, dxi_constraint_list *constraints);

#endif
