#ifndef DXI_PADDLE_FORMAT_H
#define DXI_PADDLE_FORMAT_H

#include <dimexpr/model.h>

extern const dx_format dxi_paddle_format;

/* Returns the name of each operator that has a rule, in any order, and NULL past the last. */
const char *dxi_paddle_operator(size_t index);

#endif
