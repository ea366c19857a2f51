/* Mixed-radix digits, with bases that may be formulas. Only under a guard. */
#ifndef DXI_DIGITS_H
#define DXI_DIGITS_H

#include "simplify/facts/state.h"

/* dividend = base*high + low with 0 <= low < base, and divisor = base*rest_of_divisor > 0. */
typedef struct dxi_digit_split {
    const dx_expr *base; /* NULL if there is no such split. */
    const dx_expr *high, *low, *rest_of_divisor;
} dxi_digit_split;

/* Takes reduced operands of a division, in normal or digit form. */
dxi_digit_split dxi_split_low_digit(dx_facts *facts, const dx_expr *dividend, const dx_expr *divisor);

/* Rewrites formulas as they were written, and remembers the results in the scratch arena. */
typedef struct dxi_digit_rewriter {
    dx_facts *facts;
    dxi_map done;
} dxi_digit_rewriter;

static inline dxi_digit_rewriter dxi_digit_rewriter_new(dx_facts *facts)
{
    return (dxi_digit_rewriter){facts, {.arena = &facts->ctx->scratch}};
}

/* Returns a reduced digit form that has the value of any formula wherever that is defined and the facts hold.
 * It fails as dxi_reduce() does. */
const dx_expr *dxi_digit_form(dxi_digit_rewriter *rewriter, const dx_expr *expr);

/* Returns the normal form of a claim's digit form, which is True if the ranges of its digits prove it. NULL
 * if it has no remainder, or is defined nowhere. */
const dx_expr *dxi_restate_by_digits(dx_facts *facts, const dx_expr *claim);

static inline bool dxi_digits_prove(dx_facts *facts, const dx_expr *claim)
{
    const dx_expr *restated = dxi_restate_by_digits(facts, claim);
    return restated && restated->kind == DX_TRUE;
}

#endif
