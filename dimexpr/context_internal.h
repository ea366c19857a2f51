/* The inside of a context: memory, failure and the step count.
 *
 * The algebra in dimexpr/ and simplify/ runs under a guard that its public entry point sets. There a
 * failure unwinds straight to the guard, so that code never sees a NULL. Nothing leaks, since all its
 * memory is the context's. With no guard, as in infer/, the same calls return NULL or false.
 * A guard never spans a call into the user's code. */
#ifndef DXI_CONTEXT_INTERNAL_H
#define DXI_CONTEXT_INTERNAL_H

#include "dimexpr/map.h"

#include <dimexpr/expr.h>

#include <gmp.h>
#include <setjmp.h>

enum { DXI_LIMIT_COUNT = DX_LIMIT_GRAPH_STEPS + 1, DXI_MESSAGE_SIZE = 1024, DXI_SMALL_INTEGERS = 66 };

typedef struct dxi_guard {
    jmp_buf jump;
    dx_ctx *ctx;
    struct dxi_guard *outer;
    dxi_mark scratch; /* Only the outermost guard rewinds, so a list may grow under an inner one. */
} dxi_guard;

/* Embedded in an object that holds memory outside the context's arena, so that the context can
 * release it if the user does not. */
typedef struct dxi_owned {
    void (*release)(struct dxi_owned *self);
    struct dxi_owned *previous, *next;
} dxi_owned;

struct dx_ctx {
    dx_status status;
    dxi_guard *guard;
    size_t steps;      /* Since the outermost guard was set. */
    size_t past_steps; /* Of the calls that have ended, and other work that a graph pays for. */
    size_t limits[DXI_LIMIT_COUNT];

    dx_allocator *allocator;
    void *payload;
    size_t bytes_held;
    size_t largest_chunk; /* Tests set it to 0, so that every allocation reaches the allocator. */
    dxi_arena arena;      /* Lasts as long as the context. */
    dxi_arena scratch;    /* Lasts until the outermost guard ends. */
    dxi_owned *owned;

    dxi_set interned;
    const dx_expr *small_integers[DXI_SMALL_INTEGERS]; /* From -1 up, filled on demand. */
    size_t symbol_count, fresh_symbols;
    mpz_t big_result; /* GMP's one working integer, kept here so that unwinding cannot leak it. */

    /* State that the layers above make on first use. */
    struct dxi_types *types;
    struct dxi_registry *registry;

    char message[DXI_MESSAGE_SIZE];
};

static inline bool dxi_ok(const dx_ctx *ctx)
{
    return ctx && ctx->status == DX_OK;
}

/* Records a failure unless there is one already. Unwinds under a guard; else returns the status. */
dx_status dxi_fail(dx_ctx *ctx, dx_status status, const char *format, ...) DX_PRINTF(3, 4);

/* As dxi_fail(), with DX_ERR_LIMIT and a message that names the limit. `what` is the subject of
 * "... is past the limit". */
dx_status dxi_fail_limit(dx_ctx *ctx, dx_limit limit, const char *what);

/* As dxi_fail(), for code that always runs under a guard. */
_Noreturn void dxi_raise(dx_ctx *ctx, dx_status status, const char *format, ...) DX_PRINTF(3, 4);

/* As dxi_fail_limit(), for the same. */
_Noreturn void dxi_raise_limit(dx_ctx *ctx, dx_limit limit, const char *what);

/* Clears the failure and returns true if it is `status`. */
bool dxi_forgive(dx_ctx *ctx, dx_status status);

/* After an inner guard: clears the failure if it is `status`, and passes any other on. */
void dxi_forgive_or_raise(dx_ctx *ctx, dx_status status);

/* Returns whether the context is usable and `given`, which says that no argument is NULL. */
static inline bool dxi_accept(dx_ctx *ctx, bool given)
{
    if (dxi_ok(ctx) && !given)
        dxi_fail(ctx, DX_ERR_ARGUMENT, "an argument is NULL");
    return given && dxi_ok(ctx);
}

void dxi_guard_enter(dx_ctx *ctx, dxi_guard *guard);
void dxi_guard_leave(dxi_guard *guard);

/* Runs `statement` under a guard, if dxi_accept() agrees. Assign the result last, to a variable
 * that already holds the value for failure:
 *
 *     const dx_expr *sum = NULL;
 *     DXI_GUARDED(ctx, a && b, sum = add(ctx, a, b));
 */
#define DXI_GUARDED(ctx, given, statement)  \
    do {                                    \
        if (dxi_accept(ctx, given)) {       \
            dxi_guard guard_;               \
            dxi_guard_enter(ctx, &guard_);  \
            if (setjmp(guard_.jump) == 0) { \
                statement;                  \
            }                               \
            dxi_guard_leave(&guard_);       \
        }                                   \
    } while (0)

/* Counts work against DX_LIMIT_STEPS. Only under a guard. */
static inline void dxi_step(dx_ctx *ctx, size_t steps)
{
    ctx->steps += steps;
    if (ctx->steps > ctx->limits[DX_LIMIT_STEPS])
        dxi_raise_limit(ctx, DX_LIMIT_STEPS, "the work on one formula");
}

/* Heap blocks, counted against DX_LIMIT_MEMORY. A failed resize leaves the block as it was. */
void *dxi_resize(dx_ctx *ctx, void *block, size_t old_size, size_t new_size);
void dxi_release(dx_ctx *ctx, void *block, size_t size);

void dxi_adopt(dx_ctx *ctx, dxi_owned *object, void (*release)(dxi_owned *self));
void dxi_disown(dx_ctx *ctx, dxi_owned *object);

/* An uninitialised array in the scratch arena. Only under a guard. */
#define DXI_SCRATCH(ctx, type, count) DXI_NEW(&(ctx)->scratch, type, count)

#endif
