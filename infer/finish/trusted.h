/* Requirements on the data that fail only at sizes which are taken on trust not to occur. */
#ifndef DXI_FINISH_TRUSTED_H
#define DXI_FINISH_TRUSTED_H

#include "infer/graph/graph_internal.h"

/* Drops those that follow from the trusted limits on sizes. One that asks only that a size is exact in
 * float32 becomes trust itself. The caveats are in the order of their kinds, and stay so. */
void dxi_settle_by_trust(dx_graph *graph);

#endif
