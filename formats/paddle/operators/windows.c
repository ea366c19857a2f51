/* Convolutions and pools.
 *
 * Paddle counts the positions of a window as (size + padding - extent) / stride + 1 in C's arithmetic, which
 * rounds toward 0. So a window that overhangs by less than a stride has one position, where ONNX has none or
 * fails. The sizes are therefore worked out here, and ONNX's rules check the channels and count the work. */
#include "formats/lowering/windows.h"
#include "formats/paddle/operators.h"

/* The geometry along one axis. */
typedef struct window {
    const dx_expr *extent, *stride;
    const dx_expr *padding; /* On both sides together. */
} window;

/* The image of the first operand, and where its axes are. */
typedef struct image {
    dx_shape shape;
    size_t channels, first_spatial, spatial_count;
} image;

static image read_image(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_ranked(l, DXI_OPERAND(0), 4, 5);
    const size_t channels = dxi_paddle_channel_axis(l, shape.rank);
    return (image){shape, channels, channels == 1 ? 2 : 1, shape.rank ? shape.rank - 2 : 0};
}

static const dx_expr *positive_item(dxi_lowering *l, const char *attribute, size_t axis, size_t count)
{
    const dx_shape given = dxi_paddle_ints(l, attribute);
    const dx_expr *item = dxi_lower_per_axis(l, &given, count, DXI_N(1)).dims[axis];
    if (dxi_lower_constant(l, item) < 1)
        dx_reject(l->site, "attribute `%s` must be positive", attribute);
    return item;
}

/* `paddings` has one amount for each axis, or a pair. */
static const dx_expr *explicit_padding(dxi_lowering *l, size_t axis, size_t count)
{
    const dx_shape pads = dxi_paddle_ints(l, "paddings");
    if (pads.rank == 2 * count)
        return dx_add(l->ctx, pads.dims[2 * axis], pads.dims[2 * axis + 1]);
    return dx_mul(l->ctx, DXI_N(2), dxi_lower_per_axis(l, &pads, count, DXI_N(0)).dims[axis]);
}

static bool pads_to_same(dxi_lowering *l)
{
    return dxi_paddle_attribute_is(l, "padding_algorithm", "SAME");
}

/* SAME also turns the dilation off. */
static window read_window(dxi_lowering *l, const image *x, size_t axis, const dx_expr *kernel)
{
    dx_ctx *ctx = l->ctx;
    window w = {kernel, positive_item(l, "strides", axis, x->spatial_count), DXI_N(0)};
    if (pads_to_same(l)) {
        const dx_expr *before_last = dx_sub(ctx, x->shape.dims[x->first_spatial + axis], DXI_N(1));
        const dx_expr *covered = dx_add(ctx, dx_mod(ctx, before_last, w.stride), DXI_N(1));
        w.padding = dx_max(ctx, dx_sub(ctx, kernel, covered), DXI_N(0));
        return w;
    }
    const dx_expr *dilation = positive_item(l, "dilations", axis, x->spatial_count);
    w.extent = dx_add(ctx, dx_mul(ctx, dx_sub(ctx, kernel, DXI_N(1)), dilation), DXI_N(1));
    if (!dxi_paddle_attribute_is(l, "padding_algorithm", "VALID"))
        w.padding = explicit_padding(l, axis, x->spatial_count);
    return w;
}

/* Returns (size + shift) // stride. An earlier window leaves a max in the size, which is lifted so that they
 * do not nest. */
static const dx_expr *shifted_quotient(dx_ctx *ctx, const dx_expr *size, const dx_expr *shift,
                                       const dx_expr *stride)
{
    const dx_exprs sizes = dx_expr_kind(size) == DX_MAX ? dx_expr_operands(size) : (dx_exprs){&size, 1};
    const dx_expr *greatest = NULL;
    for (size_t i = 0; i < sizes.count; i++) {
        const dx_expr *quotient = dx_floordiv(ctx, dx_add(ctx, sizes.items[i], shift), stride);
        greatest = i ? dx_max(ctx, greatest, quotient) : quotient;
    }
    return greatest;
}

static const dx_expr *count_positions(dxi_lowering *l, const image *x, size_t axis, window w)
{
    dx_ctx *ctx = l->ctx;
    const dx_expr *size = x->shape.dims[x->first_spatial + axis], *one = DXI_N(1);
    dx_require(l->site, dx_ge(ctx, size, one), "the image is empty along axis %zu", x->first_spatial + axis);
    if (pads_to_same(l) && !DXI_FLAG("ceil_mode"))
        return dx_ceildiv(ctx, size, w.stride);
    const dx_expr *spare = DXI_FLAG("ceil_mode") ? dx_sub(ctx, w.stride, one) : DXI_N(0);
    const dx_expr *shift = dx_add(ctx, dx_sub(ctx, w.padding, w.extent), spare),
                  *slack = dx_add(ctx, size, shift);
    const dx_expr *rounded_down = shifted_quotient(ctx, size, dx_add(ctx, shift, w.stride), w.stride);
    const dx_expr *rounded_up = dx_add(ctx, dx_ceildiv(ctx, slack, w.stride), one);
    dx_require(l->site, dx_ge(ctx, rounded_up, DXI_N(0)),
               "the kernel is larger than the padded input along axis %zu", x->first_spatial + axis);
    if (w.stride == one || dxi_lower_holds(l, dx_ge(ctx, slack, DXI_N(0))))
        return rounded_down;
    const bool has_one = dxi_lower_holds(l, dx_ge(ctx, rounded_up, one));
    return dx_max(ctx, rounded_down, has_one ? one : dx_min(ctx, rounded_up, one));
}

/* Returns the image's shape with the positions of that kernel in place of its spatial sizes. */
static dx_shape slide(dxi_lowering *l, const image *x, const dx_expr *const *kernel)
{
    dx_shape y = x->shape;
    for (size_t axis = 0; axis < x->spatial_count && dxi_lowering_ok(l); axis++)
        y.dims[x->first_spatial + axis] = count_positions(l, x, axis, read_window(l, x, axis, kernel[axis]));
    return y;
}

/* Convolutions. */

static dxi_sliding in_groups(dxi_lowering *l)
{
    return (dxi_sliding){.groups = dxi_lower_constant(l, dxi_paddle_positive(l, "groups"))};
}

/* Each position is a sample for Conv, which the kernel covers just once. */
static dx_shape convolved_shape(dxi_lowering *l, const dx_value *weight)
{
    const image x = read_image(l);
    const dx_shape filter = dxi_lower_ranked(l, weight, x.shape.rank, x.shape.rank);
    dx_shape y = slide(l, &x, filter.dims + 2), patches = filter;
    const dx_expr *positions = dxi_lower_volume(l, &y, x.first_spatial, x.first_spatial + x.spatial_count);
    patches.dims[0] = dx_mul(l->ctx, y.dims[0], positions);
    patches.dims[1] = x.shape.dims[x.channels];
    const dxi_sliding groups = in_groups(l);
    dxi_lower_conv(l, dxi_lower_typed(l, dx_tensor_type(l->ctx, DX_FLOAT32, &patches)), weight, NULL,
                   &groups);
    y.dims[x.channels] = filter.dims[0];
    return y;
}

static const dx_value *conv(dxi_lowering *l)
{
    const dx_shape y = convolved_shape(l, DXI_OPERAND(1));
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dx_value *deformable_conv(dxi_lowering *l)
{
    enum { OFFSETS = 1, FILTER, MASK };
    const dx_shape filter = dxi_lower_ranked(l, DXI_OPERAND(FILTER), 4, 4),
                   y = convolved_shape(l, DXI_OPERAND(FILTER));
    const dx_expr *points =
        dx_mul(l->ctx, dxi_paddle_positive(l, "deformable_groups"), dxi_lower_volume(l, &filter, 2, 4));
    const dx_shape offsets = dxi_lower_ranked(l, DXI_OPERAND(OFFSETS), 4, 4);
    dxi_paddle_require_shape(
        l, DXI_OPERAND(OFFSETS),
        &DXI_SIZES(offsets.dims[0], dx_mul(l->ctx, points, DXI_N(2)), y.dims[2], y.dims[3]), "the offset");
    dxi_paddle_require_shape(l, DXI_OPERAND(MASK), &DXI_SIZES(offsets.dims[0], points, y.dims[2], y.dims[3]),
                             "the mask");
    if (!dxi_lower_holds(l, dx_eq(l->ctx, offsets.dims[0], y.dims[0])))
        dx_note_unchecked(l->site,
                          "the offsets may have another batch than the input, which Paddle does not check");
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* `output_size` picks one of the sizes that a convolution would take back to the input's. */
static const dx_expr *transposed_size(dxi_lowering *l, const image *x, size_t axis, const dx_expr *kernel)
{
    dx_ctx *ctx = l->ctx;
    const window w = read_window(l, x, axis, kernel);
    const dx_expr *last_start =
        dx_mul(ctx, dx_sub(ctx, x->shape.dims[x->first_spatial + axis], DXI_N(1)), w.stride);
    const dx_expr *least = dx_add(ctx, last_start, dx_sub(ctx, w.extent, w.padding));
    const dx_shape sizes = dxi_paddle_list(l, 2, "output_size"), extra = dxi_paddle_ints(l, "output_padding");
    if (sizes.rank == 0)
        return dx_add(ctx, least, dxi_lower_per_axis(l, &extra, x->spatial_count, DXI_N(0)).dims[axis]);
    const dx_expr *size = dxi_lower_per_axis(l, &sizes, x->spatial_count, NULL).dims[axis];
    dx_require(l->site, dx_and(ctx, dx_ge(ctx, size, least), dx_lt(ctx, size, dx_add(ctx, least, w.stride))),
               "`output_size` cannot be reached from the input along axis %zu", x->first_spatial + axis);
    return size;
}

static const dx_value *conv_transpose(dxi_lowering *l)
{
    const image x = read_image(l);
    const dx_shape filter = dxi_lower_ranked(l, DXI_OPERAND(1), x.shape.rank, x.shape.rank);
    const dxi_sliding groups = in_groups(l);
    const dx_value *unpadded = dxi_lower_conv_transpose(
        l, dxi_lower_move_axis(l, DXI_OPERAND(0), x.channels, 1), DXI_OPERAND(1), NULL, &groups);
    dx_shape y = x.shape;
    y.dims[x.channels] = dxi_lower_shape(l, unpadded).dims[1];
    for (size_t axis = 0; axis < x.spatial_count && dxi_lowering_ok(l); axis++)
        y.dims[x.first_spatial + axis] = transposed_size(l, &x, axis, filter.dims[2 + axis]);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* Pools. */

/* An adaptive pool's kernel is the size of its result. */
static const dx_value *pool(dxi_lowering *l)
{
    const image x = read_image(l);
    const bool is_global = DXI_FLAG("global_pooling"), is_adaptive = is_global || DXI_FLAG("adaptive");
    const dx_shape given = is_global ? DXI_SIZES(DXI_N(1)) : dxi_paddle_list(l, 1, "kernel_size");
    const dx_shape kernel = dxi_lower_per_axis(l, &given, x.spatial_count, NULL);
    dx_shape y = is_adaptive ? x.shape : slide(l, &x, kernel.dims);
    for (size_t axis = 0; is_adaptive && axis < kernel.rank; axis++)
        y.dims[x.first_spatial + axis] = kernel.dims[axis];
    dxi_paddle_give(l, 1, dxi_lower_tensor(l, DX_INT32, &y));
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* A size of -1 stands for the least that would pool to the input's. */
static const dx_value *unpool(dxi_lowering *l)
{
    const image x = read_image(l);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &x.shape, "the tensor of indices");
    const dx_shape sizes = dxi_paddle_list(l, 2, "output_size");
    if (sizes.rank < x.spatial_count)
        dxi_lower_give_up(l, "it has no `output_size`");
    dx_shape y = x.shape;
    for (size_t axis = 0; axis < x.spatial_count && dxi_lowering_ok(l); axis++) {
        const dx_expr *size = sizes.dims[sizes.rank - x.spatial_count + axis];
        y.dims[x.first_spatial + axis] = size == DXI_N(-1) ? dx_fresh_size(l->site, NULL, NULL) : size;
    }
    dx_note_unchecked(l->site, "its indices must lie within the result");
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* Patches as columns. Their `paddings` has the amounts before each axis, and then those after. */

static const dx_expr *count_patches(dxi_lowering *l, const image *x, const dx_shape *kernel)
{
    const dx_shape pads = dxi_paddle_ints(l, "paddings");
    const dx_expr *count = DXI_N(1);
    if (pads.rank != 4 || kernel->rank != 2 || x->spatial_count != 2)
        dx_reject(l->site, "it needs an image of 2 axes, 2 kernel sizes and 4 paddings");
    for (size_t axis = 0; axis < 2 && dxi_lowering_ok(l); axis++) {
        window w = read_window(l, x, axis, kernel->dims[axis]);
        w.padding = dx_add(l->ctx, pads.dims[axis], pads.dims[2 + axis]);
        const dx_expr *positions = count_positions(l, x, axis, w);
        dx_require(l->site, dx_ge(l->ctx, positions, DXI_N(1)), "no patch fits along axis %zu", 2 + axis);
        count = dx_mul(l->ctx, count, positions);
    }
    return count;
}

static const dx_value *unfold(dxi_lowering *l)
{
    const image x = read_image(l);
    const dx_shape kernel = dxi_paddle_ints(l, "kernel_sizes");
    const dx_expr *column = dx_mul(l->ctx, x.shape.dims[1], dxi_lower_volume(l, &kernel, 0, kernel.rank));
    return dxi_lower_shaped(l, DXI_OPERAND(0),
                            &DXI_SIZES(x.shape.dims[0], column, count_patches(l, &x, &kernel)));
}

static const dx_value *fold(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 3, 3), kernel = dxi_paddle_ints(l, "kernel_sizes");
    const dx_shape sizes = dxi_paddle_ints(l, "output_sizes");
    const dx_expr *patch = dxi_lower_volume(l, &kernel, 0, kernel.rank);
    dx_require(l->site, dx_divides(l->ctx, patch, x.dims[1]),
               "axis 1 must be a multiple of the kernel's area");
    image y = {DXI_SIZES(x.dims[0], dx_floordiv(l->ctx, x.dims[1], patch)), 1, 2, sizes.rank};
    dxi_lower_append(l, &y.shape, &sizes, 0, sizes.rank);
    dxi_paddle_require_equal(l, x.dims[2], count_patches(l, &y, &kernel),
                             "the patches do not fill the image");
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y.shape);
}

static const dxi_paddle_row rows[] = {
    {"conv2d", conv},
    {"conv2d_transpose", conv_transpose},
    {"conv3d", conv},
    {"conv3d_transpose", conv_transpose},
    {"deformable_conv", deformable_conv},
    {"depthwise_conv2d", conv},
    {"depthwise_conv2d_transpose", conv_transpose},
    {"fold", fold},
    {"lp_pool2d", pool},
    {"max_pool2d_with_index", pool},
    {"max_pool3d_with_index", pool},
    {"pool2d", pool},
    {"pool3d", pool},
    {"unfold", unfold},
    {"unpool", unpool},
    {"unpool3d", unpool},
};

DXI_PADDLE_FAMILY(windows, rows);
