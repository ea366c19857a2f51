/* A guard is a line of Python on the arguments of the program, as in `L['x'].size()[1] % 4 == 0`. */
#ifndef DXI_TORCH_GUARD_CODE_H
#define DXI_TORCH_GUARD_CODE_H

#include "formats/torch/guard_sources.h"

/* Returns the condition on the inputs that are built. Returns NULL, with no failure, if it has none. Accepts
 * NULL. */
const dx_expr *dxi_read_guard(const dxi_guard_reader *reader, const char *code);

#endif
