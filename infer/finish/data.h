/* The requirements on fresh symbols, which only the data can meet. */
#ifndef DXI_FINISH_DATA_H
#define DXI_FINISH_DATA_H

#include "infer/finish/constraint.h"

/* Returns them in their simplest form, in the scratch arena. What they ask of the input sizes together
 * becomes a premise, so call it before the requirements are simplified. */
dxi_constraint_list dxi_simplify_data_requirements(dx_graph *graph);

#endif
