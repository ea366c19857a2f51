/* What one graph may spend on formulas. Each call on them is bounded, but a small graph can make very many
 * calls. So its steps add up to a debt, of which each listed node pays off a little: the work stays in
 * proportion to the graph. */
#ifndef DXI_GRAPH_BUDGET_H
#define DXI_GRAPH_BUDGET_H

#include "infer/graph/graph_internal.h"

/* Steps between these two calls count, and `nodes` were added in that time. Within a loop or a function,
 * whose nodes may repeat, they do nothing: the outermost node pays. */
void dxi_start_spending(dx_graph *graph);
void dxi_stop_spending(dx_graph *graph, size_t nodes);

bool dxi_is_overspent(const dx_graph *graph);
void dxi_warn_if_overspent(dx_graph *graph, const dx_node *node);

#endif
