/* The shape logic that <dimexpr/shapes.h> and the rules share. Faults are DX_ERR_SHAPE. */
#ifndef DXI_SHAPES_INTERNAL_H
#define DXI_SHAPES_INTERNAL_H

#include <dimexpr/shapes.h>

#include <inttypes.h>

#define DXI_NO_SUCH_AXIS "axis %" PRId64 " does not exist in a tensor of rank %zu"
#define DXI_NOT_BROADCASTABLE "cannot broadcast the shapes together: axis %zu differs, and neither size is 1"
#define DXI_NOT_BROADCASTABLE_TO \
    "cannot broadcast to the target shape: at axis %zu the input's size is neither 1 nor the target's"

/* Stores the axis and returns true if it lies in [-rank, rank). */
bool dxi_axis_from_front(int64_t axis, size_t rank, size_t *from_front);

/* Returns a bit for each axis, and all of them if there are none. */
uint64_t dxi_axes_mask(dx_ctx *ctx, const int64_t *axes, size_t count, size_t rank);

/* Returns what is left of `dims` when the axes in the mask are reduced. */
dx_shape dxi_reduced_shape(dx_ctx *ctx, dx_exprs dims, uint64_t mask, bool keepdim);

/* Two shapes aligned on the right. `conditions[axis]` must hold for `shape.dims[axis]` to be right. It is
 * NULL where nothing is needed, and where it is False the size is NULL. */
typedef struct dxi_aligned {
    dx_shape shape;
    const dx_expr *conditions[DX_MAX_RANK];
} dxi_aligned;

void dxi_align_broadcast(dx_ctx *ctx, dx_exprs a, dx_exprs b, dxi_aligned *aligned);
void dxi_align_broadcast_to(dx_ctx *ctx, dx_exprs input, dx_exprs target, dxi_aligned *aligned);

#endif
