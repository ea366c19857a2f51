/* Nodes that do nothing at these shapes, and operands that can be said more cheaply. */
#ifndef DXI_REWRITE_LAYOUT_H
#define DXI_REWRITE_LAYOUT_H

#include "passes/rewrite/rewriter.h"

/* Returns the input that the node's only output is the same as, or NULL. */
const dx_value *dxi_unchanged_input(dxi_rewriter *r, const dx_node *node);

/* Copies the node, with other sizes for operands where it does the same with those, and fails the same. */
void dxi_make_with_cheap_operands(dxi_rewriter *r, const dx_node *node);

#endif
