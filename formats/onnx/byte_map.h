/* Tables whose keys are bytes. A model repeats a few attributes and types in every layer, and comparing one
 * costs less than decoding it. */
#ifndef DXI_ONNX_BYTE_MAP_H
#define DXI_ONNX_BYTE_MAP_H

#include "formats/model/model.h"

#include <string.h>

/* Starts as {.arena = arena}. */
typedef dxi_set dxi_byte_map;

/* Returns where the key's value is kept, which holds NULL if the key is new. Returns NULL on failure. */
const void **dxi_byte_map_slot(dxi_byte_map *map, dxi_span key);

static inline bool dxi_same_bytes(dxi_span a, dxi_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

#endif
