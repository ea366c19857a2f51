/* Sums of formulas. */
#ifndef DXI_COST_SUM_H
#define DXI_COST_SUM_H

#include "dimexpr/map.h"

#include <dimexpr/simplify.h>

/* Of very many terms, few of which differ. Starts as {.repeats = {.arena = arena}}. */
typedef struct dxi_sum {
    dxi_map repeats; /* From each term to how often it was added. */
    DXI_LIST(const dx_expr *) terms;
} dxi_sum;

/* Accepts NULL. */
void dxi_add_term(dxi_sum *sum, const dx_expr *term);

/* Returns the canonical sum, or NULL on failure. */
const dx_expr *dxi_sum_formula(const dxi_sum *sum);

/* Returns the sum of `term` for `index` from 0 to `count - 1`. Returns NULL, with no failure, unless the term
 * is a polynomial of low degree in the index, or the count is a small number. */
const dx_expr *dxi_sum_over(dx_ctx *ctx, const dx_expr *term, const dx_expr *index, const dx_expr *count);

#endif
