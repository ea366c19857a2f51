/* Interval bounds of whole numbers in normal form. Only under a guard.
 * A bound holds wherever the formula is defined. One that leaves int64 is widened. */
#ifndef DXI_INTERVAL_H
#define DXI_INTERVAL_H

#include "simplify/polynomial.h"

#include <dimexpr/simplify.h>

#define DXI_UNBOUNDED ((dx_range){INT64_MIN, INT64_MAX})

dx_range dxi_range_add(dx_range a, dx_range b);
dx_range dxi_range_mul(dx_range a, dx_range b);
/* Leaves out a divisor of 0. */
dx_range dxi_range_floordiv(dx_range a, dx_range b);
/* The result is empty, with min > max, if they do not meet. */
dx_range dxi_range_meet(dx_range a, dx_range b);

static inline bool dxi_is_finite(dx_range range)
{
    return range.min != INT64_MIN && range.max != INT64_MAX;
}

/* Bounds formulas given more than that sizes are >= 0. */
typedef struct dxi_bounder {
    dx_ctx *ctx;
    /* Returns what is known of an atom or a sum besides its structure, else DXI_UNBOUNDED. */
    dx_range (*known)(void *state, const dx_expr *whole);
    void *state;
    dxi_map memo; /* Starts as {.arena = arena}; start it again when what is known changes. */
} dxi_bounder;

dx_range dxi_bound(dxi_bounder *bounder, const dx_expr *whole);

/* Bounds a formula given only that sizes are >= 0. The node remembers the result. */
dx_range dxi_range(dx_ctx *ctx, const dx_expr *whole);

/* As dxi_range() of a - b, which it does not intern. */
dx_range dxi_range_of_difference(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

#endif
