/* Which values depend on the data, and which on sizes and constants alone. */
#ifndef DXI_PROVENANCE_H
#define DXI_PROVENANCE_H

#include "infer/graph/graph_internal.h"

/* Sets `is_data` on the outputs of a node that is complete. */
void dxi_trace_outputs(dx_node *node);

/* Sets it on the arguments of a body that is about to be built. */
void dxi_trace_arguments(dx_subgraph *body);

#endif
