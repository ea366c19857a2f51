#ifndef DXI_TORCH_FORMAT_H
#define DXI_TORCH_FORMAT_H

#include <dimexpr/model.h>

extern const dx_format dxi_torch_format;

/* Returns the name of each operator that has a rule, in any order, and NULL past the last. */
const char *dxi_torch_operator(size_t index);

#endif
