/* Finding out why a requirement cannot hold. */
#ifndef DXI_DRIVER_CONFLICT_H
#define DXI_DRIVER_CONFLICT_H

#include <dimexpr/graph.h>

/* Returns the error for a requirement that cannot hold, with the earlier one that it conflicts with. */
dx_diagnostic dxi_explain_unmet(dx_graph *graph, dx_requirement unmet);

#endif
