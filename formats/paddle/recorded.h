/* The types that Paddle records for results, which are claims to check.
 *
 * Paddle works them out with -1 for each open size, and ignores them when it runs. Some of its formulas give
 * nonsense for a -1, some forget the dtype, and the next operator builds on that. Such a program is not at
 * fault, so only the claims that Paddle gets right are checked. */
#ifndef DXI_PADDLE_RECORDED_H
#define DXI_PADDLE_RECORDED_H

#include "formats/paddle/program.h"

/* Notes whether the tensor's variable now has a value that differs from the tensor's recorded type. */
void dxi_compare_paddle_record(const dxi_paddle_program *program, const dxi_paddle_tensor *tensor,
                               const dx_value *value);

/* Declares the outputs of an operator's node, right after it is inferred. */
void dxi_check_paddle_results(const dxi_paddle_program *program, dx_graph *graph, const dxi_paddle_op *op,
                              const dx_node *node);

#endif
