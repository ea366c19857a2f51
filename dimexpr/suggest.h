/* The error for a name that is misspelt. */
#ifndef DXI_SUGGEST_H
#define DXI_SUGGEST_H

#include <dimexpr/context.h>

/* Fails with DX_ERR_ARGUMENT, and a message that lists the real names or, if they are many, the nearest
 * ones. `kind` is a noun such as "input". */
void dxi_fail_unknown_name(dx_ctx *ctx, const char *kind, const char *name, const char *const *real,
                           size_t count);

/* Returns the real name that is most like it, or NULL if none is much like it. */
const char *dxi_nearest_name(const char *name, const char *const *real, size_t count);

#endif
