/* Applying a rule to a node. Where the rank of an input follows a condition, or the rule asks for it with
 * dx_in_case(), the rule runs once where the condition holds and once where it does not. */
#ifndef DXI_DRIVER_APPLY_H
#define DXI_DRIVER_APPLY_H

#include "infer/driver/registry.h"

/* Gives the node's outputs their types, and returns whether it can run. */
bool dxi_apply_rule(dx_node *node, const dxi_op_def *row, const struct dxi_signature *signature);

/* For a node of a subgraph that checks dtypes: gives the outputs theirs, and reports no other fault. */
void dxi_apply_dtypes(dx_node *node, const dxi_op_def *row, const struct dxi_signature *signature);

/* Runs a rule once. The site has the outputs, or else the condition on which the whole node must be split. */
dx_site dxi_apply_rule_to_step(dx_node *step, const dxi_op_def *row, const struct dxi_signature *signature);

#endif
