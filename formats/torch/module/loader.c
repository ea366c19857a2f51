/* Takes the place of archive.c in the command. */
#include "formats/torch/module/module.h"

#include <dlfcn.h>

/* The module stays loaded, for the next archive. */
json_t *dxi_unpack_torch_program(dx_ctx *ctx, const void *bytes, size_t size)
{
    void *module = dlopen("dimexpr_unzip.so", RTLD_NOW);
    const dxi_unzipper *unzipper = module ? dlsym(module, "dxi_unzip_module") : NULL;
    if (unzipper)
        return unzipper->unpack_torch_program(ctx, bytes, size);
    dx_ctx_fail(ctx, DX_ERR_IO, "the command needs its module dimexpr_unzip.so to read a zip archive: %s",
                dlerror());
    return NULL;
}
