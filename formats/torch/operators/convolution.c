/* Convolutions, and cutting an image into their windows. */
#include "formats/torch/operators/batch.h"

/* With no input channels, PyTorch gives no output channels. */
static const dx_value *empty_without_channels(dxi_lowering *l, const dx_value *y, const dx_expr *channels)
{
    const dx_expr *has_channels = dx_ge(l->ctx, channels, DXI_N(1));
    if (dxi_lower_holds(l, has_channels))
        return y;
    dx_shape shape = dxi_lower_shape(l, y);
    shape.dims[1] = dx_select(l->ctx, has_channels, shape.dims[1], DXI_N(0));
    return dxi_lower_shaped(l, y, &shape);
}

/* The rules need a constant number of groups. One group has the same work and the same windows. */
static const dx_value *convolve_in_groups(dxi_lowering *l, const dx_value *x, const dx_expr *groups,
                                          bool is_transposed, const dxi_sliding *window)
{
    const dx_value *weight = dxi_arg(l, "weight");
    const dx_shape kernel = dxi_lower_shape(l, weight);
    const dx_expr *in_all_groups = dx_mul(l->ctx, kernel.dims[1], groups);
    dx_require(l->site, dx_ge(l->ctx, groups, DXI_N(1)), "there must be a group");
    dx_require(l->site, dx_divides(l->ctx, groups, kernel.dims[0]),
               "the weight does not split into the groups");
    dx_shape shape =
        dxi_lower_shape(l, is_transposed ? dxi_lower_conv_transpose(l, x, weight, NULL, window) : x);
    if (!is_transposed)
        dx_require(l->site, dx_eq(l->ctx, shape.dims[1], in_all_groups),
                   "the input's channels differ from those that the weight takes");
    shape.dims[1] = is_transposed ? in_all_groups : kernel.dims[1];
    const dx_value *y = dxi_lower_shaped(l, x, &shape);
    if (dxi_has_arg(l, "bias")) {
        const dx_shape bias = dxi_arg_shape(l, "bias");
        dxi_lower_require_shape(l, &bias, &DXI_SIZES(is_transposed ? in_all_groups : kernel.dims[0]),
                                "the bias");
    }
    return is_transposed ? y : dxi_lower_conv(l, y, weight, NULL, window);
}

/* The variant is set for one that is transposed by its name. */
static const dx_value *convolve(dxi_lowering *l, const dx_value *x)
{
    const dx_value *weight = dxi_arg(l, "weight"), *bias = dxi_arg(l, "bias");
    const size_t axes = dxi_lower_ranked(l, weight, 3, DX_MAX_RANK / 2).rank - 2;
    dxi_sliding window = dxi_arg_window(l);
    const dx_value *batch = dxi_batched(l, x, axes);
    const dx_shape shape = dxi_lower_shape(l, batch);
    for (size_t axis = 2; axis < shape.rank; axis++)
        dx_require(
            l->site,
            dx_or(l->ctx, dx_ge(l->ctx, shape.dims[axis], DXI_N(1)), dx_eq(l->ctx, shape.dims[0], DXI_N(0))),
            "cannot convolve along axis %zu, which is empty", axis);
    window.output_padding = dxi_arg_sizes(l, "output_padding");
    const bool is_transposed = dxi_arg_bool(l, "transposed", dxi_torch_variant(l));
    const dx_expr *groups = dxi_arg_size(l, "groups", DXI_N(1));
    const dx_value *y =
        dx_expr_int64(groups, &window.groups)
            ? (is_transposed ? dxi_lower_conv_transpose : dxi_lower_conv)(l, batch, weight, bias, &window)
            : convolve_in_groups(l, batch, groups, is_transposed, &window);
    return dxi_batched_as(l, empty_without_channels(l, y, shape.dims[1]), x, axes);
}

static const dx_value *lower_convolution(dxi_lowering *l)
{
    return convolve(l, dxi_arg_self(l));
}

/* The gradients of the input and of the weight each take the work of the convolution. */
static const dx_value *lower_convolution_gradients(dxi_lowering *l)
{
    const dx_shape gradient = dxi_lower_ranked(l, dxi_arg_self(l), 3, DX_MAX_RANK),
                   wanted = dxi_arg_sizes(l, "output_mask");
    const char *const sources[] = {"input", "weight"};
    for (size_t i = 0; i < DX_COUNT(sources); i++) {
        if (wanted.dims[i] == DXI_N(1)) {
            const dx_shape forward = dxi_lower_shape(l, convolve(l, dxi_arg(l, "input")));
            dxi_lower_require_shape(l, &gradient, &forward, "the gradient");
        }
        dxi_give_output(l, i, dxi_lower_same_type(l, dxi_arg(l, sources[i])));
    }
    dxi_give_output(l, 2, dxi_lower_shaped(l, dxi_arg_self(l), &DXI_SIZES(gradient.dims[1])));
    return NULL;
}

static const dx_value *lower_image_to_columns(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dxi_sliding window = dxi_arg_window(l);
    window.kernel = dxi_lower_per_axis(l, &window.kernel, 2, NULL);
    dxi_require_image(l, x, 2);
    const dx_shape places = dxi_lower_shape(l, dxi_lower_pool(l, dxi_batched(l, x, 2), &window));
    const dx_expr *column = dx_mul(l->ctx, places.dims[1], dxi_lower_volume(l, &window.kernel, 0, 2));
    const dx_value *y =
        dxi_lower_shaped(l, x, &DXI_SIZES(places.dims[0], column, dxi_lower_volume(l, &places, 2, 4)));
    return dxi_batched_as(l, y, x, 2);
}

static const dx_value *lower_columns_to_image(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dxi_sliding window = dxi_arg_window(l);
    const dx_shape given = dxi_arg_sizes(l, "output_size");
    const dx_shape image = dxi_lower_per_axis(l, &given, 2, NULL),
                   block = dxi_lower_per_axis(l, &window.kernel, 2, NULL);
    const dx_shape strides = dxi_lower_per_axis(l, &window.strides, 2, DXI_N(1));
    const dx_shape dilations = dxi_lower_per_axis(l, &window.dilations, 2, DXI_N(1));
    const dx_shape pads = dxi_lower_per_axis(l, &window.pads, 2, DXI_N(0));
    const dx_value *columns = dxi_batched(l, x, 1), *sizes = dxi_lower_vector(l, &image);
    dx_node *step = DXI_STEP(l, "Col2Im", columns, sizes, dxi_lower_vector(l, &block));
    dxi_lower_set_ints(l, step, "strides", &strides);
    dxi_lower_set_ints(l, step, "dilations", &dilations);
    dxi_lower_set_ints(l, step, "pads", &DXI_SIZES(pads.dims[0], pads.dims[1], pads.dims[0], pads.dims[1]));
    return dxi_batched_as(l, dxi_lower_run(l, step), x, 1);
}

static dx_shape pair_of(dxi_lowering *l, const char *first, const char *second)
{
    const dx_expr *along_height = dxi_required_size(l, first);
    return DXI_SIZES(along_height, dxi_required_size(l, second));
}

static const dx_value *lower_deformable(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *weight = dxi_arg(l, "weight");
    dxi_sliding window = {.strides = pair_of(l, "stride_h", "stride_w")};
    window.dilations = pair_of(l, "dilation_h", "dilation_w");
    window.pads = pair_of(l, "pad_h", "pad_w");
    window.groups = dxi_arg_int(l, "groups", 1);
    const dx_value *y = dxi_lower_conv(l, x, weight, NULL, &window);
    const dx_shape kernel = dxi_lower_ranked(l, weight, 4, 4), offsets = dxi_arg_shape(l, "offset");
    dx_shape wanted = dxi_lower_shape(l, y);
    wanted.dims[1] = dx_mul(l->ctx, dx_mul(l->ctx, DXI_N(2), dxi_required_size(l, "offset_groups")),
                            dxi_lower_volume(l, &kernel, 2, 4));
    dxi_lower_require_shape(l, &offsets, &wanted, "`offset`");
    return y;
}

static const dxi_torch_operator_row rows[] = {
    {"_convolution conv1d conv2d conv3d convolution", lower_convolution},
    {"conv_transpose1d conv_transpose2d conv_transpose3d", lower_convolution, "transposed"},
    {"convolution_backward", lower_convolution_gradients},
    {"im2col", lower_image_to_columns},
    {"col2im", lower_columns_to_image},
    {"torchvision.deform_conv2d", lower_deformable},
};

const dxi_torch_family dxi_torch_convolution = {rows, DX_COUNT(rows)};
