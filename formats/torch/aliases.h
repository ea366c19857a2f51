/* Which values an operator may change in place. Writing to a view changes every value that shares its
 * elements, and the graph does not show that, so what is known of those elements must then be dropped. */
#ifndef DXI_TORCH_ALIASES_H
#define DXI_TORCH_ALIASES_H

#include "formats/torch/program.h"

/* Call it for each node, once it has its position and its own graphs are read. */
void dxi_note_torch_aliases(const dxi_torch_node *node);

/* Says whether the value's elements may change between its definition and the node at that position. */
bool dxi_is_overwritten(dxi_torch_value *value, size_t position);

/* Says whether its elements must not be tracked even as it is defined: they may change, and it is read by
 * other means than a lowering, as an output or by control flow. */
bool dxi_must_not_be_tracked(dxi_torch_value *value);

#endif
