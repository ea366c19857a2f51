#ifndef DXI_TORCH_LOCATION_H
#define DXI_TORCH_LOCATION_H

#include "formats/lowering/json.h"

/* Returns text such as "encoder.0 (Conv2d), model.py:12" from a node's metadata, which the context owns; NULL
 * if the metadata names neither a module nor a line. */
const char *dxi_torch_location(dx_ctx *ctx, const json_t *metadata);

#endif
