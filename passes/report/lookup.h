/* Finding values by name. Bodies and calls may repeat a name, so a value also has a path: the nodes and
 * bodies around it and its name, joined by slashes, as in `loop/body/x`. A node with no name goes by its
 * first output. */
#ifndef DXI_REPORT_LOOKUP_H
#define DXI_REPORT_LOOKUP_H

#include "infer/graph/graph_internal.h"

/* Returns the first value of the top level with that name. Failing that, returns all whose paths end in it,
 * from the start of a part. Fails the context if there are none. */
dxi_value_list dxi_values_named(const dx_graph *graph, const char *name, dxi_arena *arena);

/* Returns the value's whole path, or "" on failure. */
const char *dxi_path_of(const dx_value *value, dxi_arena *arena);

#endif
