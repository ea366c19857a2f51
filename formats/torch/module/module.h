/* archive.c as a module that the command loads when it meets an archive. A system's libzip brings OpenSSL
 * with it, and loading those takes longer than checking most models. */
#ifndef DXI_TORCH_MODULE_H
#define DXI_TORCH_MODULE_H

#include "formats/torch/archive.h"

/* The module exports one of these, named dxi_unzip_module. */
typedef struct dxi_unzipper {
    json_t *(*unpack_torch_program)(dx_ctx *ctx, const void *bytes, size_t size);
} dxi_unzipper;

#endif
