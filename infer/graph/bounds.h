/* Interval arithmetic in which the ends of an interval are formulas. */
#ifndef DXI_GRAPH_BOUNDS_H
#define DXI_GRAPH_BOUNDS_H

#include "dimexpr/expr_internal.h"

#include <dimexpr/facts.h>

/* Its user makes it the first member of a struct of its own. */
typedef struct dxi_bounder {
    dx_ctx *ctx;
    dx_facts *facts; /* They give the signs of factors. */
    /* Returns a formula that is at least the number, or at most, or NULL if none is found. */
    const dx_expr *(*bound_of)(struct dxi_bounder *self, const dx_expr *number, bool upper);
} dxi_bounder;

/* Returns such a bound from those of the number's operands. A symbol has none. */
const dx_expr *dxi_bound_by_operands(dxi_bounder *b, const dx_expr *number, bool upper);

#endif
