/* Interpolation, and sampling by a grid. */
#include "formats/lowering/windows.h"
#include "formats/paddle/operators.h"

enum { OUT_SIZE = 1, SIZE_LIST, SCALE };

/* Returns the scale of one of `count` axes, in the dtype that Paddle multiplies in, or NULL if there is none.
 */
static const dx_value *scale_of(dxi_lowering *l, size_t axis, size_t count)
{
    const dx_dtype dtype = dxi_paddle_op_of(l)->version >= DXI_PADDLE_3_3 ? DX_FLOAT64 : DX_FLOAT32;
    if (DXI_OPERAND(SCALE)) {
        const dx_value *scales = dxi_lower_flatten(l, DXI_OPERAND(SCALE), 0, -1);
        const bool is_shared = dxi_lower_shape(l, scales).dims[0] == DXI_N(1);
        return dxi_lower_cast(l, dxi_lower_select(l, scales, 0, DXI_N(is_shared ? 0 : axis)), dtype);
    }
    const dx_floats scales = dx_attr_floats(l->site, "scale");
    return scales.count >= count && scales.items[axis] > 0 ? dxi_paddle_scalar(l, dtype, scales.items[axis])
                                                           : NULL;
}

static const dx_expr *scaled_size(dxi_lowering *l, const dx_expr *size, const dx_value *scale)
{
    /* No size is too large for a whole multiple of it to be exact in a double. */
    const dx_exprs factor = dxi_lower_contents(l, scale);
    if (dxi_dtype_of_value(scale) == DX_FLOAT64 && factor.count == 1 &&
        dx_expr_kind(factor.items[0]) == DX_INTEGER)
        return dx_mul(l->ctx, size, factor.items[0]);
    const dx_value *real = dxi_lower_cast(l, dxi_lower_scalar(l, DX_INT64, size), dxi_dtype_of_value(scale));
    const dx_exprs product =
        dxi_lower_contents(l, dxi_lower_cast(l, DXI_APPLY(l, "Mul", real, scale), DX_INT64));
    return product.count == 1 ? product.items[0] : dx_fresh_size(l->site, NULL, NULL);
}

/* Sizes in an operand come first, then scales, and then sizes in the attributes. */
static dx_shape new_sizes(dxi_lowering *l, const dx_shape *x)
{
    static const char *const attributes[] = {"out_d", "out_h", "out_w"};
    const size_t count = x->rank - 2;
    if (DXI_OPERAND(SIZE_LIST) || DXI_OPERAND(OUT_SIZE))
        return dxi_paddle_list(l, DXI_OPERAND(SIZE_LIST) ? SIZE_LIST : OUT_SIZE, "out_size");
    dx_shape sizes = {0};
    for (size_t axis = 0; axis < count; axis++) {
        const dx_value *scale = scale_of(l, axis, count);
        dx_shape_append(l->ctx, &sizes,
                        scale ? scaled_size(l, x->dims[2 + axis], scale)
                              : DXI_N(DXI_INTEGER(attributes[DX_COUNT(attributes) - count + axis])));
    }
    return sizes;
}

static const dx_value *interpolate(dxi_lowering *l)
{
    const size_t channels = dxi_paddle_channel_axis(l, dxi_lower_ranked(l, DXI_OPERAND(0), 3, 5).rank);
    const dx_value *x = dxi_lower_move_axis(l, DXI_OPERAND(0), channels, 1);
    const dx_shape shape = dxi_lower_shape(l, x);
    if (!dxi_lowering_ok(l))
        return NULL;
    const dx_shape sizes = new_sizes(l, &shape);
    if (sizes.rank != shape.rank - 2)
        dx_reject(l->site, "it has %zu sizes for %zu spatial axes", sizes.rank, shape.rank - 2);
    for (size_t axis = 0; axis < sizes.rank; axis++)
        dx_require(l->site, dx_ge(l->ctx, sizes.dims[axis], DXI_N(1)),
                   "spatial axis %zu of the result would be empty", axis);
    return dxi_lower_move_axis(l, dxi_lower_resample(l, x, &sizes), 1, channels);
}

static const dx_value *grid_sample(dxi_lowering *l)
{
    return DXI_APPLY(l, "GridSample", DXI_OPERAND(0), DXI_OPERAND(1));
}

/* The batch is that of the matrices, whatever `output_shape` says. */
static const dx_value *affine_grid(dxi_lowering *l)
{
    dx_shape sizes = dxi_paddle_list(l, 1, "output_shape");
    sizes.dims[0] = dxi_lower_ranked(l, DXI_OPERAND(0), 3, 3).dims[0];
    return DXI_APPLY(l, "AffineGrid", DXI_OPERAND(0), dxi_lower_vector(l, &sizes));
}

static const dxi_paddle_row rows[] = {
    {"affine_grid", affine_grid, .is_misrecorded = true},
    {"bicubic_interp", interpolate},
    {"bilinear_interp", interpolate},
    {"grid_sample", grid_sample},
    {"interp_antialias", interpolate},
    {"linear_interp", interpolate},
    {"nearest_interp", interpolate},
    {"trilinear_interp", interpolate},
};

DXI_PADDLE_FAMILY(resampling, rows);
