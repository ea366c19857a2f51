/* What a graph's requirements leave unsaid. */
#ifndef DXI_GRAPH_CAVEATS_H
#define DXI_GRAPH_CAVEATS_H

#include "infer/graph/graph_internal.h"

/* The reason must be the graph's own or static. */
void dxi_add_caveat(dx_graph *graph, dx_caveat caveat);
void dxi_mark_unchecked(dx_node *node, const char *reason);

#endif
