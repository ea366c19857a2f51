/* What a condition on fresh symbols asks of the input sizes: `u0 >= 10` with `u0 <= n` needs `n >= 10`. Each
 * comparison is relaxed by interval arithmetic on the bounds of the symbols, which are formulas. */
#ifndef DXI_GRAPH_IMPLIED_H
#define DXI_GRAPH_IMPLIED_H

#include "infer/graph/graph_internal.h"

/* Returns a condition with no fresh symbols that holds wherever the given one and the facts do. It may be
 * just true. Returns NULL on failure. */
const dx_expr *dxi_implied_of_inputs(dx_graph *graph, const dx_expr *condition);

#endif
