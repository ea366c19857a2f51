/* Hash tables in an arena. Neither can be iterated, so no output can depend on addresses. */
#ifndef DXI_MAP_H
#define DXI_MAP_H

#include "dimexpr/arena.h"

/* One to one in `value`, which dxi_map relies on. */
static inline uint64_t dxi_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

typedef struct dxi_slot {
    uint64_t hash;
    const void *member; /* NULL if the slot is free. */
} dxi_slot;

/* A set of objects found by a hash and a test, for interning. Starts as {.arena = arena}. */
typedef struct dxi_set {
    dxi_arena *arena;
    dxi_slot *slots;
    size_t capacity, count;
    bool on_heap; /* It gives its old slots back as it grows, and needs dxi_set_free(). */
} dxi_set;

typedef bool dxi_matches(const void *member, const void *wanted);

/* Returns NULL if no member matches. It is inline so that `matches` is too. */
static inline void *dxi_set_find(const dxi_set *set, uint64_t hash, dxi_matches *matches, const void *wanted)
{
    if (!set->capacity)
        return NULL;
    const size_t mask = set->capacity - 1;
    for (size_t at = hash & mask; set->slots[at].member; at = (at + 1) & mask)
        if (set->slots[at].hash == hash && (!matches || matches(set->slots[at].member, wanted)))
            return (void *)set->slots[at].member;
    return NULL;
}

/* Adds a member that is not there yet. */
bool dxi_set_add(dxi_set *set, uint64_t hash, const void *member);
void dxi_set_free(dxi_set *set);

/* From pointers to pointers, neither NULL. Starts as {.arena = arena}. */
typedef dxi_set dxi_map;

static inline uint64_t dxi_hash_key(const void *key)
{
    return dxi_hash_mix(0, (uintptr_t)key);
}

/* Returns NULL if the key is absent. */
static inline void *dxi_map_get(const dxi_map *map, const void *key)
{
    return dxi_set_find(map, dxi_hash_key(key), NULL, NULL);
}

bool dxi_map_put(dxi_map *map, const void *key, const void *value);

/* For a map that serves as a set. Returns false if the key was there already, and on failure. */
static inline bool dxi_map_add(dxi_map *set, const void *key)
{
    return !dxi_map_get(set, key) && dxi_map_put(set, key, key);
}

uint64_t dxi_hash_bytes(const void *bytes, size_t length);

#endif
