/* A target such as [1, -1, 8] takes any batch, and moves it into the axis of the -1. The size is then frozen
 * at some later node, where that axis has to match. */
#ifndef DXI_ADVICE_CULPRIT_H
#define DXI_ADVICE_CULPRIT_H

#include "passes/advice/advice.h"

/* Returns the Reshape that put `value` in the place of `size` on the way to an operand of `node`, or NULL.
 * The nodes are those of the advisor's `unassumed`. It infers once more. */
const dx_node *dxi_find_freezing_reshape(dxi_advisor *advisor, const dx_node *node, const dx_expr *size,
                                         int64_t value);

#endif
