/* Chains of padding and striding can leave a long formula for a size that rises in even steps. Left
 * as it is, it would double in length at each layer. */
#ifndef DXI_GRAPH_STAIRCASE_H
#define DXI_GRAPH_STAIRCASE_H

#include "infer/graph/graph_internal.h"

/* Returns a formula of one symbol with one quotient in place of several, if the facts prove them equal.
 * Otherwise returns the formula. */
const dx_expr *dxi_as_one_quotient(dx_graph *graph, const dx_expr *formula);

#endif
