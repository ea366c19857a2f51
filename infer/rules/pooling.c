/* Pooling over windows and over whole images, and its partial inverse. */
#include "infer/rules/helpers/window.h"

static const bool always_channels_last = true;

static bool is_channels_last(dx_site *site)
{
    return dx_site_payload(site) == &always_channels_last || dx_attr_int(site, "channels_last", 0);
}

static dxi_window read_pool_window(dx_ctx *ctx, dx_site *site)
{
    const dx_ints sizes = dx_attr_ints(site, dx_attr_required(site, "kernel_shape"));
    if (sizes.count == 0)
        dx_reject(site, "attribute `kernel_shape` is empty");
    dx_shape kernel = {0};
    for (size_t i = 0; i < sizes.count && dx_site_ok(site); i++)
        dx_shape_append(ctx, &kernel, DXI_INT(sizes.items[i]));
    return dxi_read_window(ctx, site, &kernel);
}

static void require_not_empty(dx_ctx *ctx, dx_site *site, const dx_shape *x)
{
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < x->rank; axis++) {
        const dx_expr *filled = dx_ge(ctx, x->dims[axis], DXI_INT(1));
        if (!dxi_holds(site, filled))
            dx_require(site, dx_or(ctx, filled, dx_eq(ctx, x->dims[0], DXI_INT(0))),
                       "cannot pool over axis %zu, which is empty", axis);
    }
}

/* The last window may overhang the padding, but must start before the input ends. */
static const dx_expr *positions_rounded_up(dx_ctx *ctx, const dxi_window_axis *along, const dx_expr *size)
{
    const dx_expr *overhang = dx_sub(ctx, dx_add(ctx, along->pad_end, along->stride), along->extent);
    const dx_expr *starts = dx_add(ctx, along->pad_begin, dx_min(ctx, overhang, DXI_INT(0)));
    return dx_ceildiv(ctx, dx_add(ctx, size, starts), along->stride);
}

static const dx_expr *pooled_size(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                                  const dx_expr *size)
{
    const dxi_window_axis *along = &window->axes[axis];
    if (window->padding == DXI_PAD_SAME)
        return dx_ceildiv(ctx, size, along->stride);

    /* Where no window fits, the specification rounds the slack down, but runtimes round it toward 0
     * and so pool the part that is there. A size that is known to be so small gets their result. One
     * that may be must fit a window, for there both agree. */
    const dx_expr *slack = dxi_window_slack(ctx, along, size);
    const dx_expr *positions = NULL;
    if (window->padding == DXI_PAD_EXPLICIT && dx_attr_int(site, "ceil_mode", 0))
        positions = positions_rounded_up(ctx, along, size);
    else if (dxi_is_constant(along->stride, 1) || dxi_holds(site, dx_lt(ctx, slack, DXI_INT(0))))
        positions = dx_add(ctx, dx_ceildiv(ctx, slack, along->stride), DXI_INT(1));
    else
        return dxi_window_positions(ctx, site, window, axis, size);
    dx_require(site, dx_ge(ctx, positions, DXI_INT(0)),
               "the kernel is larger than the padded input along axis %zu", DXI_FIRST_SPATIAL_AXIS + axis);
    return positions;
}

static void infer_pool(dx_ctx *ctx, dx_site *site)
{
    const dxi_window window = read_pool_window(ctx, site);
    dx_shape x = dx_input_of_rank(site, 0, DXI_FIRST_SPATIAL_AXIS + window.rank);
    if (is_channels_last(site))
        dxi_move_channels_first(&x);
    dx_shape y = x;
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < x.rank; axis++)
        y.dims[axis] = pooled_size(ctx, site, &window, axis - DXI_FIRST_SPATIAL_AXIS, x.dims[axis]);
    require_not_empty(ctx, site, &x);
    if (is_channels_last(site))
        dxi_move_channels_last(&y);
    dx_set_output(site, 0, &y);
    dx_set_output(site, 1, &y);
}

static void infer_global_pool(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dxi_input_of_min_rank(site, 0, 3);
    if (is_channels_last(site))
        dxi_move_channels_first(&shape);
    require_not_empty(ctx, site, &shape);
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < shape.rank; axis++)
        shape.dims[axis] = DXI_INT(1);
    if (is_channels_last(site))
        dxi_move_channels_last(&shape);
    dx_set_output(site, 0, &shape);
}

static void infer_max_unpool(dx_ctx *ctx, dx_site *site)
{
    const dxi_window window = read_pool_window(ctx, site);
    const dx_shape x = dx_input_of_rank(site, 0, DXI_FIRST_SPATIAL_AXIS + window.rank);
    dxi_require_shape(site, 1, "I", &x);
    dx_shape y = x;
    if (dx_has_input(site, 2)) {
        dxi_require_shape(site, 2, "output_shape", &DXI_SHAPE(DXI_INT(x.rank)));
        y = dxi_input_sizes(ctx, site, 2, "output_shape");
        for (size_t axis = 0; axis < DXI_FIRST_SPATIAL_AXIS; axis++)
            y.dims[axis] = dxi_require_equal(site, y.dims[axis], x.dims[axis],
                                             "`output_shape` must keep the batch and the channels");
    } else {
        for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < x.rank; axis++) {
            y.dims[axis] = dxi_window_cover(ctx, &window.axes[axis - DXI_FIRST_SPATIAL_AXIS], x.dims[axis]);
            dx_require(site, dx_ge(ctx, y.dims[axis], DXI_INT(0)),
                       "the padding exceeds the output along axis %zu", axis);
        }
    }
    dx_set_output(site, 0, &y);
}

#define QLINEAR_POOL "T:int8|uint8, float32, T?, float32, T? -> T"

static const dxi_op_def rows[] = {
    {"AveragePool", 1, "T:float -> T", infer_pool},
    {"GlobalAveragePool", 1, "T:float -> T", infer_global_pool},
    {"GlobalLpPool", 1, "T:float -> T", infer_global_pool},
    {"GlobalMaxPool", 1, "T:float -> T", infer_global_pool},
    {"LpPool", 2, "T:float -> T", infer_pool},
    {"MaxPool", 1, "T:float|int8|uint8 -> T, int64?", infer_pool},
    {"MaxUnpool", 9, "T:float, int64, int64? -> T", infer_max_unpool},
    {"com.microsoft.NhwcMaxPool", 1, "T:int8|uint8 -> T", infer_pool, &always_channels_last},
    {"com.microsoft.QLinearAveragePool", 1, QLINEAR_POOL, infer_pool},
    {"com.microsoft.QLinearGlobalAveragePool", 1, QLINEAR_POOL, infer_global_pool},
    {"com.microsoft.nchwc.AveragePool", 1, "T:float -> T", infer_pool},
    {"com.microsoft.nchwc.GlobalAveragePool", 1, "T:float -> T", infer_global_pool},
    {"com.microsoft.nchwc.GlobalMaxPool", 1, "T:float -> T", infer_global_pool},
    {"com.microsoft.nchwc.MaxPool", 1, "T:float -> T", infer_pool},
};
DXI_DEFINE_FAMILY(pooling, rows);
