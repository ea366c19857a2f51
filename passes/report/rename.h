/* Giving the symbols of a finished graph other names. */
#ifndef DXI_REPORT_RENAME_H
#define DXI_REPORT_RENAME_H

#include "passes/report/report_internal.h"

/* `names` maps symbols, one to one, to some that the graph does not hold. The facts learn of the new ones
 * what they know of the old. Messages stay as they are. */
void dxi_rename_symbols(dx_graph *graph, const dxi_map *names);

#endif
