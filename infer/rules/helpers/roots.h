/* The square root of a float, rounded as IEEE 754 does. As in numbers.h, NULL means "not tracked". */
#ifndef DXI_RULES_ROOTS_H
#define DXI_RULES_ROOTS_H

#include "infer/rules/helpers/numbers.h"

dxi_unary dxi_square_root;

/* If `a` is the result of dxi_square_root() on a whole number, returns that, and takes on trust that it is so
 * small that rounding moves its root onto no whole number. Otherwise returns NULL. */
const dx_expr *dxi_whole_under_root(dxi_math *math, const dx_expr *a);

#endif
