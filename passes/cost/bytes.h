/* The bytes that a value takes. */
#ifndef DXI_COST_BYTES_H
#define DXI_COST_BYTES_H

#include "passes/cost/worst_case.h"

typedef struct dxi_bytes {
    const dx_expr *count; /* It need not be canonical. NULL if there is none. */
    const char *reason;   /* Why not, as static text. */
} dxi_bytes;

/* Returns the most that a value of the type takes, with no padding but that of its last byte. */
dxi_bytes dxi_bytes_of(dxi_worst_case *worst, const dx_type *type);

#endif
