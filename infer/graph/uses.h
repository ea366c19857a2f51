/* Where each value is read. */
#ifndef DXI_GRAPH_USES_H
#define DXI_GRAPH_USES_H

#include "infer/graph/graph_internal.h"

/* These record a use in the open subgraph, and do nothing for NULL. They return false on failure, which is
 * DX_ERR_ARGUMENT for a value that cannot be seen from there. */
bool dxi_use_as_input(dx_graph *graph, const dx_value *value, const dx_node *node, size_t index);
bool dxi_use_as_output(dx_graph *graph, const dx_value *value, size_t index);

/* Takes back the uses from `count` on in the graph's `recent_uses`. */
void dxi_take_back_uses(dx_graph *graph, size_t count);

#endif
