/* The higher-order operators, which take graphs. */
#ifndef DXI_TORCH_CONTROL_H
#define DXI_TORCH_CONTROL_H

#include "formats/torch/build.h"

/* Returns the name of each that is read, and NULL past the last. */
const char *dxi_torch_control_operator(size_t index);

/* Says whether autocast is on in the graph that is the node's next argument. */
bool dxi_torch_body_is_in_autocast(const dxi_torch_node *node);

/* Fails with DX_ERR_FORMAT if the node is such an operator, and its graphs do not fit it. */
void dxi_check_torch_control(dx_ctx *ctx, const dxi_torch_node *node);

/* Adds and infers the node if it is such an operator, and otherwise returns NULL. */
dx_node *dxi_build_torch_control(const dxi_torch_builder *b, const dxi_torch_node *node,
                                 const dx_value *const *inputs, const char *const *names);

#endif
