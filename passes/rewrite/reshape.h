/* Views: the operators that change a tensor's shape, and leave its elements in their order. */
#ifndef DXI_REWRITE_RESHAPE_H
#define DXI_REWRITE_RESHAPE_H

#include "infer/graph/operands.h"
#include "passes/rewrite/rewriter.h"

enum { DXI_ALLOWZERO_SINCE = 14 };

/* Makes the view's output in the cheapest way, from its input or from that of an earlier view in a chain. */
void dxi_make_view(dxi_rewriter *r, const dx_node *node);

#endif
