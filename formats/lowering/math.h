/* Lowerings that compute: on single elements, along axes and by products. They take any dtype. */
#ifndef DXI_LOWERING_MATH_H
#define DXI_LOWERING_MATH_H

#include "formats/lowering/lowering.h"

/* The rules that compute an operator exactly, by the dtype of its operands. Where there is none, the result
 * has the right shape and its elements are unknown. */
typedef struct dxi_rules_by_dtype {
    const char *floats;   /* For float32 and float64. */
    const char *integers; /* For int32 and int64. */
    const char *bools;
} dxi_rules_by_dtype;

/* Casts the operands to `dtype`, broadcasts them together, and casts the result to `result`. `rules` may be
 * NULL. */
const dx_value *dxi_lower_elementwise(dxi_lowering *l, const dxi_rules_by_dtype *rules, dx_dtype dtype,
                                      dx_dtype result, const dx_value *const *operands, size_t count);
/* The same for a quotient that is rounded down, which ONNX lacks. */
const dx_value *dxi_lower_floor_divide(dxi_lowering *l, dx_dtype dtype, const dx_value *a, const dx_value *b);
/* The same for a choice. The condition may have any dtype. */
const dx_value *dxi_lower_where(dxi_lowering *l, dx_dtype dtype, const dx_value *condition, const dx_value *a,
                                const dx_value *b);

/* Casts to `dtype` and reduces the axes that have a bit, which may be none. `rules` has ONNX's reductions, or
 * is NULL. If `needs_elements`, as for a maximum, no reduced axis may be empty. */
const dx_value *dxi_lower_reduce(dxi_lowering *l, const dxi_rules_by_dtype *rules, dx_dtype dtype,
                                 const dx_value *x, uint64_t axes, bool keepdim, bool needs_elements);
/* Casts to `dtype` and sums up along an axis, which may be negative. */
const dx_value *dxi_lower_cumsum(dxi_lowering *l, dx_dtype dtype, const dx_value *x, int64_t axis);
/* Returns the values. The indices have their shape. `axis` may be negative. */
const dx_value *dxi_lower_topk(dxi_lowering *l, const dx_value *x, const dx_expr *k, int64_t axis);

/* These count their multiply-adds, and give the dtype of the first operand. */

const dx_value *dxi_lower_matmul(dxi_lowering *l, const dx_value *a, const dx_value *b);
const dx_value *dxi_lower_einsum(dxi_lowering *l, const char *equation, const dx_value *const *operands,
                                 size_t count);
/* Requires that `bias`, unless NULL, broadcasts to the shape of `x`, and returns a tensor like `x`. */
const dx_value *dxi_lower_add_bias(dxi_lowering *l, const dx_value *x, const dx_value *bias);

#endif
