/* What the spellings of a normal form share. Only under a guard. */
#ifndef DXI_SPELL_H
#define DXI_SPELL_H

#include "simplify/polynomial.h"

/* whole = times*(dividend % modulus) + rest */
typedef struct dxi_fold {
    const dx_expr *times, *dividend, *modulus, *rest;
} dxi_fold;

/* Returns the remainder in a sum that leaves the fewest terms. `rest` is NULL if there is none. */
dxi_fold dxi_best_fold(dx_ctx *ctx, const dx_expr *whole);

/* Writes the sum of a constant and of terms whose atoms are spelled already. */
const dx_expr *dxi_write_sum(dx_ctx *ctx, dxi_poly terms, dxi_int constant);

#endif
