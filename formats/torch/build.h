/* Adding the nodes of a program to a graph. */
#ifndef DXI_TORCH_BUILD_H
#define DXI_TORCH_BUILD_H

#include "formats/torch/program.h"

typedef struct dxi_torch_builder {
    dxi_torch_program *program;
    dx_graph *graph;
} dxi_torch_builder;

/* The values of its inputs must be built. */
void dxi_build_torch_graph(const dxi_torch_builder *b, const dxi_torch_graph *graph);

/* Returns the value of an item, a new constant for a number, and NULL for anything else. */
const dx_value *dxi_built_item(const dxi_torch_builder *b, const dxi_torch_item *item);

/* Starts the graph's node for that of the program, under the rule `op`. */
dx_node *dxi_start_torch_node(const dxi_torch_builder *b, const dxi_torch_node *node, const char *op,
                              const dx_value *const *inputs, size_t count);

/* Returns the name of each item, or "" if it has none. The context owns the list, which is NULL on failure.
 */
const char **dxi_torch_names(dx_ctx *ctx, dxi_torch_items list);

#endif
