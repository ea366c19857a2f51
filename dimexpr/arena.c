#include "dimexpr/context_internal.h"

#include <string.h>

/* Under AddressSanitizer, unused arena memory is poisoned and a gap follows each allocation. */
#ifdef DXI_POISON_ARENAS
#include <sanitizer/asan_interface.h>
enum { GAP = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { GAP = 0 };
#endif

enum { FIRST_CHUNK = 16 << 10, FIRST_CAPACITY = 8 };

struct dxi_chunk {
    dxi_chunk *previous;
    size_t size;
    char bytes[];
};

static void release_chunk(dxi_arena *arena, dxi_chunk *chunk)
{
    if (chunk) {
        ASAN_UNPOISON_MEMORY_REGION(chunk->bytes, chunk->size);
        dxi_release(arena->ctx, chunk, sizeof *chunk + chunk->size);
    }
}

static dxi_chunk *take_chunk(dxi_arena *arena, size_t needed)
{
    dxi_chunk *chunk = arena->spare;
    if (chunk && chunk->size >= needed) {
        arena->spare = NULL;
        return chunk;
    }
    size_t size = arena->chunk ? 2 * arena->chunk->size : FIRST_CHUNK;
    if (size > arena->ctx->largest_chunk)
        size = arena->ctx->largest_chunk;
    if (size < needed)
        size = needed;
    chunk = dxi_resize(arena->ctx, NULL, 0, sizeof *chunk + size);
    if (chunk)
        chunk->size = size;
    return chunk;
}

static bool add_chunk(dxi_arena *arena, size_t needed)
{
    dxi_chunk *chunk = take_chunk(arena, needed);
    if (!chunk)
        return false;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    arena->next = chunk->bytes;
    arena->end = chunk->bytes + chunk->size;
    return true;
}

void *dxi_alloc_slowly(dxi_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
        dxi_fail_limit(arena->ctx, DX_LIMIT_MEMORY, "the size of one block");
        return NULL;
    }
    size_t padded = (bytes + GAP + DXI_ALIGNMENT - 1) / DXI_ALIGNMENT * DXI_ALIGNMENT;
    if ((!arena->chunk || padded > (size_t)(arena->end - arena->next)) && !add_chunk(arena, padded))
        return NULL;
    void *block = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
}

void *dxi_alloc_zeroed(dxi_arena *arena, size_t count, size_t size)
{
    void *block = dxi_alloc(arena, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void *dxi_copy(dxi_arena *arena, const void *items, size_t count, size_t size)
{
    void *block = dxi_alloc(arena, count, size);
    return block && count ? memcpy(block, items, count * size) : block;
}

char *dxi_copy_text(dxi_arena *arena, const char *text, size_t length)
{
    char *copy = dxi_alloc(arena, length + 1, 1);
    if (!copy)
        return NULL;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static void drop_chunk(dxi_arena *arena)
{
    dxi_chunk *chunk = arena->chunk;
    arena->chunk = chunk->previous;
    if (chunk->size > arena->ctx->largest_chunk || (arena->spare && arena->spare->size >= chunk->size)) {
        release_chunk(arena, chunk);
        return;
    }
    release_chunk(arena, arena->spare);
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
    arena->spare = chunk;
}

/* An arena that is emptied keeps its first chunk, so that the next marks and allocations stay inline. */
static dxi_mark start_of(const dxi_arena *arena)
{
    dxi_chunk *first = arena->chunk;
    while (first && first->previous)
        first = first->previous;
    return first && first->size <= arena->ctx->largest_chunk ? (dxi_mark){first, first->bytes}
                                                             : (dxi_mark){0};
}

static void rewind_to(dxi_arena *arena, dxi_mark mark)
{
    while (arena->chunk != mark.chunk)
        drop_chunk(arena);
    arena->next = mark.next;
    arena->end = NULL;
    if (mark.chunk) {
        arena->end = mark.chunk->bytes + mark.chunk->size;
        ASAN_POISON_MEMORY_REGION(arena->next, (size_t)(arena->end - arena->next));
    }
}

void dxi_arena_rewind_slowly(dxi_arena *arena, dxi_mark mark)
{
    rewind_to(arena, mark.chunk ? mark : start_of(arena));
}

void dxi_arena_free(dxi_arena *arena)
{
    rewind_to(arena, (dxi_mark){0});
    release_chunk(arena, arena->spare);
    arena->spare = NULL;
}

bool dxi_grow(dxi_arena *arena, void *items_field, size_t *capacity, size_t size)
{
    size_t larger = *capacity < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * *capacity;
    void *grown = dxi_alloc(arena, larger, size);
    if (!grown)
        return false;
    /* The field's type is some other pointer, so it is read and written as bytes. */
    void *items;
    memcpy(&items, items_field, sizeof items);
    if (*capacity)
        memcpy(grown, items, *capacity * size);
    memcpy(items_field, &grown, sizeof grown);
    *capacity = larger;
    return true;
}
