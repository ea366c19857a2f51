/* Exact evaluation at one point. Only under a guard. */
#ifndef DXI_EVALUATE_H
#define DXI_EVALUATE_H

#include "dimexpr/node.h"

/* In lowest terms with a positive denominator, or with denominator 0 for "undefined". A condition
 * is 0 or 1. */
typedef struct dxi_rational {
    dxi_int numerator, denominator;
} dxi_rational;

/* Returns the distance from the float of that kind at or below |value| to the next one. `value` is not 0. */
dxi_rational dxi_float_spacing(dx_ctx *ctx, dx_kind kind, dxi_rational value);

/* Applies a kind for which dxi_is_rounding() holds to a defined value. */
dxi_rational dxi_round(dx_ctx *ctx, dx_kind kind, dxi_rational value);

/* Remembers the value of each node at one point, in the scratch arena. */
typedef struct dxi_evaluator {
    dx_ctx *ctx;
    dxi_map values;
} dxi_evaluator;

dxi_evaluator dxi_evaluator_new(dx_ctx *ctx);
void dxi_evaluator_bind(dxi_evaluator *evaluator, const dx_expr *symbol, dxi_int value);

/* Raises DX_ERR_ARGUMENT for a symbol that is needed and not bound. */
dxi_rational dxi_evaluate(dxi_evaluator *evaluator, const dx_expr *expr);

static inline bool dxi_is_defined(dxi_rational value)
{
    return !dxi_int_is(value.denominator, 0);
}

#endif
