/* Finishing what is inside bodies and calls. */
#ifndef DXI_FINISH_SUBGRAPHS_H
#define DXI_FINISH_SUBGRAPHS_H

#include <dimexpr/graph.h>

/* Simplifies each subgraph's condition and trip count under the facts around it, and its types under its own
 * facts too. The top level is left to the caller. */
void dxi_simplify_subgraphs(dx_graph *graph);

#endif
