/* Building the bodies and inlined calls of nodes. */
#ifndef DXI_GRAPH_SUBGRAPH_H
#define DXI_GRAPH_SUBGRAPH_H

#include "infer/graph/graph_internal.h"

/* These call back to fill a new subgraph of `owner`, and return it, or NULL on failure. The context fails
 * past DX_LIMIT_GRAPH_NESTING. */

/* `arguments` holds a type for each argument of the body. A NULL one is unknown. */
dx_subgraph *dxi_build_body(dx_node *owner, const dxi_body *body, const dx_type *const *arguments);
/* No rule runs in it. */
dx_subgraph *dxi_build_uninferred_body(dx_node *owner, const dxi_body *body);
/* In this one and all inside it, only dtypes are inferred and checked. The caller takes it back. */
dx_subgraph *dxi_build_body_for_dtypes(dx_node *owner, const dxi_body *body, const dx_type *const *arguments);
dx_subgraph *dxi_build_call(dx_node *owner, dx_body *function, void *payload, size_t result_count);

/* Builds, with no inference, the bodies that must be in the graph and that the node's rule left out. */
void dxi_build_remaining_bodies(dx_node *owner);

/* Counts one more node of a body or a call against DX_LIMIT_NODES. */
void dxi_count_inner_node(dx_graph *graph);

/* Takes back the subgraphs from `count` on. */
void dxi_take_back_subgraphs(dx_graph *graph, size_t count);

#endif
