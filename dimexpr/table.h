/* A memo table: from a short list of words, which holds all that a computation reads, to its result. */
#ifndef DXI_TABLE_H
#define DXI_TABLE_H

#include "dimexpr/map.h"

enum { DXI_LONGEST_KEY = 64 };

typedef struct dxi_key {
    uint64_t hash;
    size_t length; /* Past DXI_LONGEST_KEY if the key is void. No table holds such a key. */
    uint64_t words[DXI_LONGEST_KEY];
} dxi_key;

static inline void dxi_key_start(dxi_key *key)
{
    key->hash = key->length = 0;
}

static inline void dxi_key_make_void(dxi_key *key)
{
    key->length = DXI_LONGEST_KEY + 1;
}

static inline bool dxi_key_is_void(const dxi_key *key)
{
    return key->length > DXI_LONGEST_KEY;
}

/* One word too many makes the key void. */
static inline void dxi_key_add(dxi_key *key, uint64_t word)
{
    const size_t length = key->length++;
    key->hash = dxi_hash_mix(key->hash, word);
    if (length < DXI_LONGEST_KEY)
        key->words[length] = word;
}

/* Starts as {.arena = arena}. */
typedef dxi_set dxi_table;

/* Returns the key's result, or NULL. */
void *dxi_table_find(const dxi_table *table, const dxi_key *key);

/* Adds a key that is not there yet, and returns uninitialised room for its result. Returns NULL on failure,
 * for a void key, and once the table is full. */
void *dxi_table_add(dxi_table *table, const dxi_key *key, size_t result_size);

#endif
