/* The zip archive of torch.export.save(). Only its versions and the JSON of its program are unpacked. */
#ifndef DXI_TORCH_ARCHIVE_H
#define DXI_TORCH_ARCHIVE_H

#include "formats/lowering/json.h"

/* Returns the program, which the caller owns, or NULL with DX_ERR_FORMAT or DX_ERR_LIMIT. */
json_t *dxi_unpack_torch_program(dx_ctx *ctx, const void *bytes, size_t size);

#endif
