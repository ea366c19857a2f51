/* Writes a float as the short fraction that it was rounded from. Only under a guard. */
#ifndef DXI_FLOAT_LITERAL_H
#define DXI_FLOAT_LITERAL_H

#include "dimexpr/evaluate.h"

/* Returns `float32(7/10)` for 11744051/16777216, or the like with float64. Returns NULL if the constant,
 * which is positive, is no float or is no longer as it stands. */
const dx_expr *dxi_float_literal(dx_ctx *ctx, dxi_rational constant);

#endif
