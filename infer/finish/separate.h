/* Separation of variables for an equation of products, f(h)*g(w) == F(h)*G(w), such as a Reshape
 * requires of an image. Each factor is scaled by the slope of its counterpart. If that uses up the
 * coefficients, and 0 < f <= F and 0 < g <= G everywhere, the products are equal only where f == F and g ==
 * G. */
#ifndef DXI_FINISH_SEPARATE_H
#define DXI_FINISH_SEPARATE_H

#include "infer/finish/valid_sizes.h"

bool dxi_equates_products(const dx_expr *condition);

/* If an equation of two products holds only where it holds symbol by symbol, appends those equations to
 * `parts` and returns true. At valid sizes they say the same as the whole. */
bool dxi_separate_symbols(dxi_valid_sizes *valid, const dx_expr *equation, dxi_expr_list *parts);

#endif
