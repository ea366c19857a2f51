/* What a program asks of its inputs: the sizes that it was exported with, their ranges, and its guards. */
#ifndef DXI_TORCH_GUARDS_H
#define DXI_TORCH_GUARDS_H

#include "formats/torch/program.h"

/* Adds a node that requires those of the graph's inputs, unless there is nothing to require. It binds the
 * program's symbols. */
void dxi_build_torch_guards(dxi_torch_program *program, dx_graph *graph);

#endif
