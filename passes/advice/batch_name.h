/* Which size is the batch. Nothing in a file says, so this goes by custom. */
#ifndef DXI_ADVICE_BATCH_NAME_H
#define DXI_ADVICE_BATCH_NAME_H

#include "infer/graph/graph_internal.h"

/* Returns whether a size that can only have that value is meant to be the batch. */
bool dxi_is_frozen_batch(const dx_graph *graph, const dx_expr *size, int64_t value);

/* Returns the size of the inputs that is likely to be the batch, or NULL. */
const dx_expr *dxi_likely_batch(const dx_graph *graph);

#endif
