/* What a graph's requirements leave unsaid. */
#ifndef DXI_GRAPH_CAVEATS_H
#define DXI_GRAPH_CAVEATS_H

#include "infer/graph/graph_internal.h"

/* The reason must be the graph's own or static. */
void dxi_add_caveat(dx_graph *graph, dx_caveat caveat);
void dxi_mark_unchecked(dx_node *node, const char *reason);

/* Starts the reason of what is trusted because only a huge size would break it. */
#define DXI_SIZE_LIMIT "a size "

/* Returns whether a node runs once whenever the graph does. True of NULL. */
bool dxi_always_runs(const dx_node *node);

/* Returns new facts, which the caller frees: all the graph's premises but the requirements on the data. */
dx_facts *dxi_facts_for_any_data(dx_graph *graph);

/* Returns whether such facts prove a caveat's condition on run-time sizes. Accepts NULL. */
bool dxi_settles(const dx_graph *graph, dx_facts *facts, const dx_expr *condition);

#endif
