/* Questions and rules on bare shapes, with no graph. */
#ifndef DIMEXPR_SHAPES_H
#define DIMEXPR_SHAPES_H

#include <dimexpr/type.h>

DX_BEGIN_DECLS

/* Questions. Each gives DX_MAYBE on failure. A graph's facts come from dx_graph_facts(). Dims come
 * from dx_type_dims(); an unknown rank gives DX_MAYBE. */

DX_API dx_answer dx_same_shape(dx_facts *facts, dx_exprs a, dx_exprs b);
DX_API dx_answer dx_same_element_count(dx_facts *facts, dx_exprs a, dx_exprs b);

/** Compares the products of chosen axes. A negative axis counts from the end; one out of range is
 *  DX_ERR_ARGUMENT. */
DX_API dx_answer dx_same_product(dx_facts *facts, dx_exprs a, const int64_t *a_axes, size_t a_count,
                                 dx_exprs b, const int64_t *b_axes, size_t b_count);

/** Says whether two sizes broadcast together. */
DX_API dx_answer dx_can_broadcast(dx_facts *facts, const dx_expr *a, const dx_expr *b);

/* Rules. Each fills `*result`. Where it has a `requirement`, that gets, unless NULL, the condition
 * under which the result holds. One that can never hold fails the context with DX_ERR_SHAPE. An unknown
 * rank is DX_ERR_ARGUMENT. */

/** The shape of any reduction, variance included. No axes means all of them. A negative axis counts
 *  from the end; a repeated one or one out of range is DX_ERR_SHAPE. */
DX_API dx_status dx_reduce_shape(dx_ctx *ctx, dx_exprs input, const int64_t *axes, size_t count, bool keepdim,
                                 dx_shape *result);

/** The shape of an elementwise operator, aligned on the right as in NumPy. */
DX_API dx_status dx_broadcast_shape(dx_ctx *ctx, dx_exprs a, dx_exprs b, dx_shape *result,
                                    const dx_expr **requirement);

/** Each input size must be 1 or the target's, aligned on the right. -1 keeps the input's. */
DX_API dx_status dx_broadcast_to_shape(dx_ctx *ctx, dx_exprs input, dx_exprs target, dx_shape *result,
                                       const dx_expr **requirement);

DX_END_DECLS
#endif
