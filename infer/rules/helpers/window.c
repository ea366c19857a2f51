#include "infer/rules/helpers/window.h"

#define KERNEL_TOO_LARGE "the kernel is larger than the padded input along axis %zu"

static const dx_expr *item_or(dx_ctx *ctx, dx_ints list, size_t index, int64_t fallback)
{
    return DXI_INT(index < list.count ? list.items[index] : fallback);
}

dxi_window dxi_read_window(dx_ctx *ctx, dx_site *site, const dx_shape *kernel)
{
    dxi_window window = {.rank = kernel->rank};
    enum { NOTSET, EMPTY, VALID };
    const size_t mode = DXI_ATTR_CHOICE(site, "auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER");
    if (mode >= VALID)
        window.padding = mode == VALID ? DXI_PAD_VALID : DXI_PAD_SAME;

    const dx_ints strides = dxi_attr_per_axis(site, "strides", window.rank, 1);
    const dx_ints dilations = dxi_attr_per_axis(site, "dilations", window.rank, 1);
    const dx_ints pads =
        mode < VALID ? dxi_attr_per_axis(site, "pads", 2 * window.rank, INT64_MIN) : (dx_ints){0};
    const dx_expr *one = DXI_INT(1);
    for (size_t i = 0; i < window.rank; i++) {
        dx_require(site, dx_ge(ctx, kernel->dims[i], one), "the kernel is empty along spatial axis %zu", i);
        const dx_expr *gaps = dx_sub(ctx, kernel->dims[i], one);
        window.axes[i] = (dxi_window_axis){
            .kernel = kernel->dims[i],
            .extent = dx_add(ctx, dx_mul(ctx, gaps, item_or(ctx, dilations, i, 1)), one),
            .stride = item_or(ctx, strides, i, 1),
            .pad_begin = item_or(ctx, pads, i, 0),
            .pad_end = item_or(ctx, pads, window.rank + i, 0),
        };
        window.is_dilated |= dilations.items && dilations.items[i] != 1;
    }
    return window;
}

/* What the window covers beyond the padding. */
static const dx_expr *unpadded_extent(dx_ctx *ctx, const dxi_window_axis *axis)
{
    return dx_sub(ctx, axis->extent, dx_add(ctx, axis->pad_begin, axis->pad_end));
}

const dx_expr *dxi_window_slack(dx_ctx *ctx, const dxi_window_axis *axis, const dx_expr *size)
{
    return dx_sub(ctx, size, unpadded_extent(ctx, axis));
}

const dx_expr *dxi_window_positions(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                                    const dx_expr *size)
{
    const dxi_window_axis *along = &window->axes[axis];
    /* SAME pads so that a window starts at every stride, as if it covered one element. */
    const dx_expr *least = window->padding == DXI_PAD_SAME ? DXI_INT(1) : unpadded_extent(ctx, along);
    dx_require(site, dx_ge(ctx, size, least), KERNEL_TOO_LARGE, DXI_FIRST_SPATIAL_AXIS + axis);
    return dx_add(ctx, dx_floordiv(ctx, dx_sub(ctx, size, least), along->stride), DXI_INT(1));
}

/* Returns slack // stride. An earlier pool leaves a max in the slack, which is lifted so that they do not
 * nest: (max(a, b) + c) // s == max((a + c) // s, (b + c) // s). */
static const dx_expr *whole_strides(dx_ctx *ctx, const dx_expr *slack, const dx_expr *stride)
{
    const dx_exprs terms = dx_expr_kind(slack) == DX_ADD ? dx_expr_operands(slack) : (dx_exprs){&slack, 1};
    const dx_exprs sizes = dx_expr_operands(terms.items[0]);
    if (dx_expr_kind(terms.items[0]) != DX_MAX || sizes.count != 2)
        return dx_floordiv(ctx, slack, stride);
    const dx_expr *shift = dx_sub(ctx, slack, terms.items[0]);
    return dx_max(ctx, dx_floordiv(ctx, dx_add(ctx, sizes.items[0], shift), stride),
                  dx_floordiv(ctx, dx_add(ctx, sizes.items[1], shift), stride));
}

const dx_expr *dxi_truncated_positions(dx_ctx *ctx, dx_site *site, const dx_expr *slack,
                                       const dx_expr *stride)
{
    const dx_expr *one = DXI_INT(1);
    const dx_expr *rounded_down = dx_add(ctx, whole_strides(ctx, slack, stride), one);
    if (stride == one || dxi_holds(site, dx_ge(ctx, slack, DXI_INT(0))))
        return rounded_down;
    const dx_expr *rounded_up = dx_add(ctx, dx_ceildiv(ctx, slack, stride), one);
    return dx_max(ctx, rounded_down, dx_min(ctx, rounded_up, one));
}

const dx_expr *dxi_nonnegative_positions(dx_ctx *ctx, dx_site *site, size_t axis, const dx_expr *positions)
{
    dx_require(site, dx_ge(ctx, positions, DXI_INT(0)), KERNEL_TOO_LARGE, DXI_FIRST_SPATIAL_AXIS + axis);
    return positions;
}

bool dxi_has_negative_pad(dx_site *site)
{
    const dx_ints pads = dx_attr_ints(site, "pads");
    for (size_t i = 0; i < pads.count; i++)
        if (pads.items[i] < 0)
            return true;
    return false;
}

const dx_expr *dxi_window_cover(dx_ctx *ctx, const dxi_window_axis *axis, const dx_expr *positions)
{
    const dx_expr *last_start = dx_mul(ctx, dx_sub(ctx, positions, DXI_INT(1)), axis->stride);
    return dx_add(ctx, last_start, unpadded_extent(ctx, axis));
}

static void swap_with_next(dx_shape *shape, size_t axis)
{
    const dx_expr *size = shape->dims[axis];
    shape->dims[axis] = shape->dims[axis + 1];
    shape->dims[axis + 1] = size;
}

void dxi_move_channels_first(dx_shape *shape)
{
    for (size_t end = shape->rank; end > 2; end--)
        swap_with_next(shape, end - 2);
}

void dxi_move_channels_last(dx_shape *shape)
{
    for (size_t axis = 1; axis + 1 < shape->rank; axis++)
        swap_with_next(shape, axis);
}
