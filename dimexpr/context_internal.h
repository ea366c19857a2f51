/* The inside of a context: its memory and its failure. A call here that fails returns NULL or false, unless
 * the algebra has set a guard: see guard.h. */
#ifndef DXI_CONTEXT_INTERNAL_H
#define DXI_CONTEXT_INTERNAL_H

#include "dimexpr/table.h"

#include <dimexpr/expr.h>

#include <gmp.h>

enum { DXI_LIMIT_COUNT = DX_LIMIT_GRAPH_STEPS + 1, DXI_MESSAGE_SIZE = 1024, DXI_SMALL_INTEGERS = 66 };

/* Nodes that are not inferred may be so many times DX_LIMIT_NODES. A loop builds the branches that it never
 * takes again in each round, but they cost little. */
enum { DXI_UNINFERRED_FACTOR = 16 };

/* Embedded in an object that holds memory outside the context's arena, so that the context can
 * release it if the user does not. */
typedef struct dxi_owned {
    void (*release)(struct dxi_owned *self);
    struct dxi_owned *previous, *next;
} dxi_owned;

struct dx_ctx {
    dx_status status;
    struct dxi_guard *guard;
    size_t steps;      /* Since the outermost guard was set. */
    size_t past_steps; /* Of the calls that have ended, and other work that a graph pays for. */
    size_t limits[DXI_LIMIT_COUNT];
    size_t limit_changes; /* Tells a cache that its results were found under other limits. */

    dx_allocator *allocator;
    void *payload;
    size_t bytes_held;
    size_t largest_chunk; /* Tests set it to 0, so that every allocation reaches the allocator. */
    size_t largest_table; /* In keys. Tests set it to 0, so that no dxi_table saves any work. */
    dxi_arena arena;      /* Lasts as long as the context. */
    dxi_arena scratch;    /* Lasts until the outermost guard ends. */
    dxi_owned *owned;

    dxi_set interned;
    const dx_expr *small_integers[DXI_SMALL_INTEGERS]; /* From -1 up, filled on demand. */
    const dx_expr *booleans[2];                        /* Likewise. */
    size_t symbol_count, fresh_symbols;
    mpz_t big_result; /* GMP's one working integer, kept here so that unwinding cannot leak it. */

    /* State that the layers above make on first use. */
    struct dxi_cached_operation *operations;
    dxi_table searches, rounded_samples; /* The solver's, which all stores of facts share. */
    dxi_map staircases;                  /* From a formula to its guess by dxi_as_one_quotient(). */
    struct dxi_types *types;
    struct dxi_registry *registry;
    struct dxi_registered_format *formats;

    char message[DXI_MESSAGE_SIZE];
};

static inline bool dxi_ok(const dx_ctx *ctx)
{
    return ctx && ctx->status == DX_OK;
}

/* As dx_ctx_fail(), with DX_ERR_LIMIT and a message that names the limit. `what` is the subject of
 * "... is past the limit". */
dx_status dxi_fail_limit(dx_ctx *ctx, dx_limit limit, const char *what);

/* Clears the failure and returns true if it is `status`. */
bool dxi_forgive(dx_ctx *ctx, dx_status status);

/* Returns whether the context is usable and `given`, which says that no argument is NULL. */
static inline bool dxi_accept(dx_ctx *ctx, bool given)
{
    if (dxi_ok(ctx) && !given)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "an argument is NULL");
    return given && dxi_ok(ctx);
}

/* Heap blocks, counted against DX_LIMIT_MEMORY. A failed resize leaves the block as it was. */
void *dxi_resize(dx_ctx *ctx, void *block, size_t old_size, size_t new_size);
void dxi_release(dx_ctx *ctx, void *block, size_t size);

void dxi_adopt(dx_ctx *ctx, dxi_owned *object, void (*release)(dxi_owned *self));
void dxi_disown(dx_ctx *ctx, dxi_owned *object);

#endif
