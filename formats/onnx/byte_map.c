#include "formats/onnx/byte_map.h"

typedef struct entry {
    dxi_span key;
    const void *value;
} entry;

static bool has_key(const void *member, const void *key)
{
    return dxi_same_bytes(((const entry *)member)->key, *(const dxi_span *)key);
}

const void **dxi_byte_map_slot(dxi_byte_map *map, dxi_span key)
{
    const uint64_t hash = dxi_hash_bytes(key.bytes, key.size);
    entry *found = dxi_set_find(map, hash, has_key, &key);
    if (found)
        return &found->value;
    /* Comparing with a key in a mapped file would bring back pages that were let go of. */
    const dxi_span copy = {dxi_copy(map->arena, key.bytes, key.size, 1), key.size};
    entry *added = copy.bytes ? dxi_copy(map->arena, &(entry){copy}, 1, sizeof(entry)) : NULL;
    return added && dxi_set_add(map, hash, added) ? &added->value : NULL;
}
