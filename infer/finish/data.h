/* The requirements on fresh symbols, which only the data can meet. */
#ifndef DXI_FINISH_DATA_H
#define DXI_FINISH_DATA_H

#include <dimexpr/graph.h>

/* Lists them as caveats, in their simplest form. What they ask of the input sizes together becomes a premise,
 * so call it before the requirements are simplified. */
void dxi_list_data_requirements(dx_graph *graph);

#endif
