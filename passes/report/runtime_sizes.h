/* The symbols that inference made up, and where each comes from. */
#ifndef DXI_REPORT_RUNTIME_SIZES_H
#define DXI_REPORT_RUNTIME_SIZES_H

#include "dimexpr/map.h"

#include <dimexpr/report.h>

typedef DXI_LIST(dx_runtime_size) dxi_runtime_size_list;

/* Returns those of a finished graph, in the context's arena. */
dxi_runtime_size_list dxi_find_runtime_sizes(dx_graph *graph);

/* Returns the set of their symbols. */
dxi_map dxi_symbols_of(dxi_runtime_size_list sizes, dxi_arena *arena);

#endif
