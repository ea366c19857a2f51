/* Trying a graph with other inputs than its builder gives it. */
#ifndef DXI_GRAPH_INPUTS_H
#define DXI_GRAPH_INPUTS_H

#include "infer/graph/graph_internal.h"

/* Has the first `count` inputs take these types, whatever they are added with. The list is copied. */
void dxi_override_input_types(dx_graph *graph, const dx_type *const *types, size_t count);

#endif
