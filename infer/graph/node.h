/* Making a node, before it is inferred. */
#ifndef DXI_GRAPH_NODE_H
#define DXI_GRAPH_NODE_H

#include "infer/graph/graph_internal.h"

/* Returns a node with no definition, or NULL on failure. `op` must last as long as the graph. */
dx_node *dxi_new_node(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count);

/* Returns whether the node may still change and `given`, as for dxi_accept(). Accepts NULL. */
bool dxi_can_set(dx_node *node, bool given);

/* Returns a copy that the graph owns, or NULL on failure. */
const void *dxi_copy_list(dx_graph *graph, const void *items, size_t count, size_t size);

/* Gives a node the attributes of one in another graph, but for its bodies. That graph must outlast it. */
void dxi_share_attributes(dx_node *node, const dx_node *original);

#endif
