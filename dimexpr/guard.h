/* Failure by unwinding, for the algebra in dimexpr/ and simplify/.
 *
 * Its public entry points set a guard. There a failure jumps straight back to the guard, so that code never
 * sees a NULL. Nothing leaks, since all its memory is the context's. A guard never spans a call into the
 * user's code, so the layers that run rules cannot use one.
 *
 * Every header that declares a call which unwinds includes this one. */
#ifndef DXI_GUARD_H
#define DXI_GUARD_H

#ifndef DXI_MAY_UNWIND
#error "Calls that unwind are for dimexpr/ and simplify/ alone. Wrap what you need in simplify/queries.h."
#endif

#include "dimexpr/context_internal.h"

#include <setjmp.h>

typedef struct dxi_guard {
    jmp_buf jump;
    dx_ctx *ctx;
    struct dxi_guard *outer;
    dxi_mark scratch; /* Only the outermost guard rewinds, so a list may grow under an inner one. */
} dxi_guard;

/* Under a guard, dx_ctx_fail() and dxi_fail_limit() do not return. These say so to the compiler. */
#define dxi_raise(...) (dx_ctx_fail(__VA_ARGS__), __builtin_unreachable())
#define dxi_raise_limit(...) (dxi_fail_limit(__VA_ARGS__), __builtin_unreachable())

/* After an inner guard: clears the failure if it is `status`, and passes any other on. */
void dxi_forgive_or_raise(dx_ctx *ctx, dx_status status);

void dxi_guard_enter(dx_ctx *ctx, dxi_guard *guard);
void dxi_guard_leave(dxi_guard *guard);

/* Runs `statement` under a guard, if dxi_accept() agrees. Assign the result last, to a variable
 * that already holds the value for failure. It must be volatile, or the compiler may move the
 * assignment ahead of a call that raises:
 *
 *     const dx_expr *volatile sum = NULL;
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

/* An uninitialised array in the scratch arena. Only under a guard. */
#define DXI_SCRATCH(ctx, type, count) DXI_NEW(&(ctx)->scratch, type, count)

#endif
