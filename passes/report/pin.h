/* Bound sizes that are known only at run time. The user names those of the general graph, and the graph at
 * the bound sizes has symbols of its own. A failure is DX_ERR_CONTRADICTION, for a value outside the size's
 * bounds. */
#ifndef DXI_REPORT_PIN_H
#define DXI_REPORT_PIN_H

#include "passes/report/counterparts.h"

/* Fails with DX_ERR_ARGUMENT if a bound size is made anew in each iteration of a loop. */
void dxi_refuse_varying_sizes(const dx_report *report);

/* Before `graph` is built, assumes what the bounds then ask of the inputs: 7 detections take 7 boxes. */
void dxi_assume_room_for_runtime_sizes(const dx_report *report, dx_graph *graph);

/* Once it is built, equates its sizes with those of the general graph that the bindings settle. */
void dxi_pin_runtime_sizes(const dx_report *report, dx_graph *graph, const dxi_counterparts *symbols);

#endif
