/* Bump allocation, and lists that grow in it. Failure is dx_ctx_fail(), then NULL or false. */
#ifndef DXI_ARENA_H
#define DXI_ARENA_H

#include <dimexpr/context.h>

typedef struct dxi_chunk dxi_chunk;

/* Starts as {.ctx = ctx}. */
typedef struct dxi_arena {
    dx_ctx *ctx;
    dxi_chunk *chunk;
    dxi_chunk *spare; /* Kept by a rewind, so that a loop at a chunk's edge does not allocate. */
    char *next, *end;
} dxi_arena;

typedef struct dxi_mark {
    dxi_chunk *chunk;
    char *next;
} dxi_mark;

enum { DXI_ALIGNMENT = 8 };

/* dxi_alloc() in full, for when the chunk has no room and for AddressSanitizer. */
void *dxi_alloc_slowly(dxi_arena *arena, size_t count, size_t size);

/* Returns room for `count` items, aligned and uninitialised. A count of 0 is fine. */
static inline void *dxi_alloc(dxi_arena *arena, size_t count, size_t size)
{
#ifndef DXI_POISON_ARENAS
    /* The room that is left is a multiple of the alignment, so padding fits too. */
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) &&
        bytes < (uintptr_t)arena->end - (uintptr_t)arena->next) {
        void *block = arena->next;
        arena->next += (bytes + DXI_ALIGNMENT - 1) / DXI_ALIGNMENT * DXI_ALIGNMENT;
        return block;
    }
#endif
    return dxi_alloc_slowly(arena, count, size);
}

void *dxi_alloc_zeroed(dxi_arena *arena, size_t count, size_t size);
void *dxi_copy(dxi_arena *arena, const void *items, size_t count, size_t size);
/* Copies `length` bytes and ends them with a NUL. */
char *dxi_copy_text(dxi_arena *arena, const char *text, size_t length);

#define DXI_NEW(arena, type, count) ((type *)dxi_alloc(arena, count, sizeof(type)))
#define DXI_NEW_ZEROED(arena, type, count) ((type *)dxi_alloc_zeroed(arena, count, sizeof(type)))

static inline dxi_mark dxi_arena_mark(const dxi_arena *arena)
{
    return (dxi_mark){arena->chunk, arena->next};
}

/* dxi_arena_rewind() in full, for a mark in another chunk and for AddressSanitizer. */
void dxi_arena_rewind_slowly(dxi_arena *arena, dxi_mark mark);

/* Takes back all that was allocated since the mark. */
static inline void dxi_arena_rewind(dxi_arena *arena, dxi_mark mark)
{
#ifndef DXI_POISON_ARENAS
    if (arena->chunk == mark.chunk) {
        arena->next = mark.next;
        return;
    }
#endif
    dxi_arena_rewind_slowly(arena, mark);
}

void dxi_arena_free(dxi_arena *arena);

/* A list that starts as {0}. */
#define DXI_LIST(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Appends to a DXI_LIST, moving it within `arena` when it is full. Gives whether it worked. */
#define DXI_PUSH(arena, list, ...)                                                        \
    dxi_pushed(((list).count < (list).capacity ||                                         \
                dxi_grow(arena, &(list).items, &(list).capacity, DXI_ITEM_SIZE(list))) && \
               ((list).items[(list).count] = (__VA_ARGS__), (list).count++, true))

#define DXI_ITEM_SIZE(list) sizeof(__typeof__(*(list).items))

bool dxi_grow(dxi_arena *arena, void *items_field, size_t *capacity, size_t size);

/* A call, so that compilers let guarded code ignore the result of DXI_PUSH. */
static inline bool dxi_pushed(bool pushed)
{
    return pushed;
}

#endif
