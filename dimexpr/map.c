/* Open addressing with linear probing, at most half full until it is large. A map is a set whose "hash" is a
 * one to one scramble of the key, so equal hashes need no further test. */
#include "dimexpr/context_internal.h"

#include <string.h>

enum { FIRST_CAPACITY = 16, LARGE_CAPACITY = 1 << 16 };

struct dxi_slot {
    uint64_t hash;
    const void *member;
};

static struct dxi_slot *free_slot(struct dxi_slot *slots, size_t capacity, uint64_t hash)
{
    size_t at = hash & (capacity - 1);
    while (slots[at].member)
        at = (at + 1) & (capacity - 1);
    return &slots[at];
}

static struct dxi_slot *new_slots(const dxi_set *set, size_t capacity)
{
    if (!set->on_heap)
        return DXI_NEW_ZEROED(set->arena, struct dxi_slot, capacity);
    struct dxi_slot *slots = dxi_resize(set->arena->ctx, NULL, 0, capacity * sizeof *slots);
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

static bool grow(dxi_set *set)
{
    size_t capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
    struct dxi_slot *slots = new_slots(set, capacity);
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

static struct dxi_slot *find_slot(const dxi_set *set, uint64_t hash, dxi_matches *matches, const void *wanted)
{
    if (!set->capacity)
        return NULL;
    size_t mask = set->capacity - 1;
    for (size_t at = hash & mask; set->slots[at].member; at = (at + 1) & mask)
        if (set->slots[at].hash == hash && (!matches || matches(set->slots[at].member, wanted)))
            return &set->slots[at];
    return NULL;
}

void *dxi_set_find(const dxi_set *set, uint64_t hash, dxi_matches *matches, const void *wanted)
{
    const struct dxi_slot *slot = find_slot(set, hash, matches, wanted);
    return slot ? (void *)slot->member : NULL;
}

bool dxi_set_add(dxi_set *set, uint64_t hash, const void *member)
{
    if (is_full(set) && !grow(set))
        return false;
    *free_slot(set->slots, set->capacity, hash) = (struct dxi_slot){hash, member};
    set->count++;
    return true;
}

static uint64_t scramble(const void *key)
{
    return dxi_hash_mix(0, (uintptr_t)key);
}

void *dxi_map_get(const dxi_map *map, const void *key)
{
    return dxi_set_find(map, scramble(key), NULL, NULL);
}

bool dxi_map_put(dxi_map *map, const void *key, const void *value)
{
    struct dxi_slot *slot = find_slot(map, scramble(key), NULL, NULL);
    if (!slot)
        return dxi_set_add(map, scramble(key), value);
    slot->member = value;
    return true;
}

uint64_t dxi_hash_bytes(const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t hash = length, word;
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = dxi_hash_mix(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | *next++;
    return dxi_hash_mix(dxi_hash_mix(hash, word), 0);
}
