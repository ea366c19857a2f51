/* Guessing which values of one symbol meet some conditions, by evaluating them. With constant divisors
 * the solutions are an ultimately periodic set: apart from a few small exceptions, they are a range and
 * some residues. So the guess is a least value, a greatest and a condition on the remainder. */
#ifndef DXI_FINISH_PERIODIC_H
#define DXI_FINISH_PERIODIC_H

#include "dimexpr/expr_internal.h"

/* Returns whether the condition compares a symbol with an integer, by anything but `!=`. */
bool dxi_is_bound(const dx_expr *condition);

/* A condition on one symbol, and witnesses: values that it excludes. For a bound, the first is just past
 * it, and the second has an allowed remainder. */
typedef struct dxi_guess {
    const dx_expr *condition;
    int64_t excluded, also_excluded;
} dxi_guess;

typedef struct dxi_guesses {
    dxi_guess items[4]; /* Two bounds, a congruence, and runs of remainders. */
    size_t count;
} dxi_guesses;

/* Describes the values that meet all `conditions`, which hold no other symbol. Nothing here is proved. */
dxi_guesses dxi_guess_solutions(dx_ctx *ctx, const dx_expr *symbol, dx_exprs conditions);

#endif
