/* The shape of a matrix product. */
#ifndef DXI_RULES_PRODUCT_H
#define DXI_RULES_PRODUCT_H

#include "infer/rules/helpers/common.h"

/* Swaps the last two axes. A vector stays as it is. */
void dxi_transpose_matrices(dx_shape *shape);

/* Reads a matrix, and transposes it if the attribute `transposes` says so. */
dx_shape dxi_input_matrix(dx_site *site, size_t input, const char *transposes);

/* As numpy.matmul: the axes before the last two broadcast, and a vector adds no axis to the result. Neither
 * operand may be a scalar. */
dx_shape dxi_multiply(dx_ctx *ctx, dx_site *site, const dx_shape *a, const dx_shape *b);

#endif
