#include "dimexpr/options.h"

#include <string.h>

bool dxi_read_options(dx_ctx *ctx, const void *given, void *known, size_t known_size)
{
    const size_t size = given ? *(const size_t *)given : 0;
    memset(known, 0, known_size);
    if (given && size < sizeof size)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "set the options' size to that of their struct");
    for (size_t i = known_size; i < size && dxi_ok(ctx); i++)
        if (((const char *)given)[i])
            dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the options set a field that this release of dimexpr lacks");
    if (given)
        memcpy(known, given, size < known_size ? size : known_size);
    return dxi_ok(ctx);
}
