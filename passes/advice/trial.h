/* Inferring the model once more with other sizes on its inputs, to confirm a fix before it is offered. */
#ifndef DXI_ADVICE_TRIAL_H
#define DXI_ADVICE_TRIAL_H

#include "passes/advice/advice.h"

/* Returns the types of the inputs, in the advisor's scratch arena, or NULL on failure. */
const dx_type **dxi_copy_input_types(dxi_advisor *advisor);

/* Replaces one dim of a tensor type. */
void dxi_set_input_size(dx_ctx *ctx, const dx_type **type, size_t axis, const dx_expr *size);

/* Returns a finished graph, which the caller frees. NULL if it has an error or could not be inferred in full,
 * which is no failure of the context unless memory ran out. */
dx_graph *dxi_try_input_types(const dxi_advisor *advisor, const dx_type *const *types);

/* The same, but not finished, so that each type rests only on the nodes before it. */
dx_graph *dxi_infer_draft(const dxi_advisor *advisor, const dx_type *const *types);

#endif
