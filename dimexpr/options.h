/* Structs of options, which start with their own size so that a later release can add fields. */
#ifndef DXI_OPTIONS_H
#define DXI_OPTIONS_H

#include "dimexpr/context_internal.h"

/* Fills `known` from `given`, with 0 for the fields that it lacks, and for all if it is NULL. Returns false
 * on failure: DX_ERR_ARGUMENT if its size is none, or it sets a field of a later release. */
bool dxi_read_options(dx_ctx *ctx, const void *given, void *known, size_t known_size);

#endif
