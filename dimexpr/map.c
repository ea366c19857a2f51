/* Open addressing with linear probing, at most half full until it is large. A map is a set whose "hash" is a
 * one to one scramble of the key, so equal hashes need no further test. */
#include "dimexpr/context_internal.h"

#include <string.h>

/* A table grows fourfold while it is small, since moving its members costs more than clearing its slots. */
enum { FIRST_CAPACITY = 16, SMALL_CAPACITY = 1 << 10, LARGE_CAPACITY = 1 << 16 };

static dxi_slot *free_slot(dxi_slot *slots, size_t capacity, uint64_t hash)
{
    size_t at = hash & (capacity - 1);
    while (slots[at].member)
        at = (at + 1) & (capacity - 1);
    return &slots[at];
}

static dxi_slot *new_slots(const dxi_set *set, size_t capacity)
{
    if (!set->on_heap)
        return DXI_NEW_ZEROED(set->arena, dxi_slot, capacity);
    dxi_slot *slots = dxi_resize(set->arena->ctx, NULL, 0, capacity * sizeof *slots);
    return slots ? memset(slots, 0, capacity * sizeof *slots) : NULL;
}

void dxi_set_free(dxi_set *set)
{
    if (set->on_heap)
        dxi_release(set->arena->ctx, set->slots, set->capacity * sizeof *set->slots);
}

static bool is_full(const dxi_set *set)
{
    return 2 * set->count >= set->capacity &&
           (set->capacity < LARGE_CAPACITY || 4 * set->count >= 3 * set->capacity);
}

/* Out of line, so that adding a member saves no registers for it. */
__attribute__((noinline)) static bool grow(dxi_set *set)
{
    const size_t factor = set->capacity <= SMALL_CAPACITY ? 4 : 2;
    const size_t capacity = set->capacity ? factor * set->capacity : FIRST_CAPACITY;
    dxi_slot *slots = new_slots(set, capacity);
    if (!slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].member)
            *free_slot(slots, capacity, set->slots[i].hash) = set->slots[i];
    dxi_set_free(set);
    set->slots = slots;
    set->capacity = capacity;
    return true;
}

bool dxi_set_add(dxi_set *set, uint64_t hash, const void *member)
{
    if (is_full(set) && !grow(set))
        return false;
    *free_slot(set->slots, set->capacity, hash) = (dxi_slot){hash, member};
    set->count++;
    return true;
}

bool dxi_map_put(dxi_map *map, const void *key, const void *value)
{
    const uint64_t hash = dxi_hash_key(key);
    const size_t mask = map->capacity - 1;
    for (size_t at = hash & mask; map->capacity && map->slots[at].member; at = (at + 1) & mask) {
        if (map->slots[at].hash == hash) {
            map->slots[at].member = value;
            return true;
        }
    }
    return dxi_set_add(map, hash, value);
}

/* Returns the bytes that follow the last whole word, as a big-endian number. */
static uint64_t tail_of(const unsigned char *bytes, size_t length)
{
    uint64_t word = 0;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | bytes[i];
        return word;
    }
    /* One load, since the end of a loop over bytes is mispredicted. */
    memcpy(&word, bytes + length - sizeof word, sizeof word);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        word = __builtin_bswap64(word);
    return word & ((UINT64_C(1) << 8 * (length % sizeof word)) - 1);
}

uint64_t dxi_hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = length, word;
    for (size_t at = 0; length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, (const unsigned char *)bytes + at, sizeof word);
        hash = dxi_hash_mix(hash, word);
    }
    return dxi_hash_mix(dxi_hash_mix(hash, tail_of(bytes, length)), 0);
}
