/* Which values an operator may change in place. Writing to a view changes every value that shares its
 * elements, and the graph does not show that, so the elements of such values must not be tracked. */
#ifndef DXI_TORCH_ALIASES_H
#define DXI_TORCH_ALIASES_H

#include "formats/torch/program.h"

/* Call it for each node, once its own graphs are read. */
void dxi_note_torch_aliases(const dxi_torch_node *node);

/* Says whether any node of the program may change the value's elements. */
bool dxi_may_be_overwritten(dxi_torch_value *value);

#endif
