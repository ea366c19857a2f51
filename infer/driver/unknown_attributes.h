/* The attributes of a node that its operator's row does not list. */
#ifndef DXI_UNKNOWN_ATTRIBUTES_H
#define DXI_UNKNOWN_ATTRIBUTES_H

#include "infer/driver/registry.h"

/* Warns once of each such name on an operator. It may have been meant to change the shape, so every node
 * that has one is marked as unchecked. A custom row lists none, and takes any. */
void dxi_warn_of_unknown_attributes(dx_node *node, const dxi_op_def *row);

#endif
