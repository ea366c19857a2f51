/* The graph at the bound sizes is inferred afresh, so it has fresh symbols of its own. The user knows those
 * of the general graph. Two that stand in the same place in both graphs are the same size. */
#ifndef DXI_REPORT_COUNTERPARTS_H
#define DXI_REPORT_COUNTERPARTS_H

#include "passes/report/report_internal.h"

typedef struct dxi_counterparts {
    dxi_map general_of, own_of; /* One to one, between the symbols of the two graphs. */
} dxi_counterparts;

/* Adds the pairs that `graph` shows. Before it is finished it is compared with the report's draft types. */
void dxi_find_counterparts(const dx_report *report, const dx_graph *graph, bool is_finished,
                           dxi_counterparts *found);

#endif
