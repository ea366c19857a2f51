/* The final list of a graph's caveats. */
#ifndef DXI_FINISH_CAVEATS_H
#define DXI_FINISH_CAVEATS_H

#include "infer/finish/constraint.h"

/* Adds the requirements on the data, drops what repeats, never runs or is proved, and sorts the rest by kind.
 * The requirements and the subgraphs must be finished. */
void dxi_simplify_caveats(dxi_valid_sizes *valid, dxi_constraint_list on_data);

#endif
