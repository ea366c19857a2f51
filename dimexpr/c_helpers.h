/* The arithmetic that a shape program brings with it as C. */
#ifndef DXI_C_HELPERS_H
#define DXI_C_HELPERS_H

#include "dimexpr/buffer.h"

/* Starts as {0}. */
typedef struct dxi_helper_set {
    uint64_t bits;
} dxi_helper_set;

/* Adds the function that computes an instruction code, and returns its name, to follow the prefix and `_`. */
const char *dxi_use_helper(dxi_helper_set *used, uint32_t code);

/* Appends their definitions, and those of all that they call. No other is written, as an unused function
 * gets a warning. */
void dxi_append_helpers(dxi_buffer *source, const char *prefix, dxi_helper_set used);

#endif
