#include "dimexpr/table.h"

#include "dimexpr/context_internal.h"

#include <string.h>

typedef struct row {
    size_t length;
    uint64_t words[]; /* The result follows them. */
} row;

static bool has_key(const void *member, const void *wanted)
{
    const row *candidate = member;
    const dxi_key *key = wanted;
    return candidate->length == key->length &&
           memcmp(candidate->words, key->words, key->length * sizeof *key->words) == 0;
}

void *dxi_table_find(const dxi_table *table, const dxi_key *key)
{
    row *found = dxi_set_find(table, key->hash, has_key, key);
    return found ? found->words + found->length : NULL;
}

void *dxi_table_add(dxi_table *table, const dxi_key *key, size_t result_size)
{
    if (dxi_key_is_void(key) || table->count >= table->arena->ctx->largest_table)
        return NULL;
    const size_t key_size = key->length * sizeof *key->words;
    row *added = dxi_alloc(table->arena, 1, sizeof *added + key_size + result_size);
    if (!added)
        return NULL;
    added->length = key->length;
    memcpy(added->words, key->words, key_size);
    return dxi_set_add(table, key->hash, added) ? added->words + added->length : NULL;
}
