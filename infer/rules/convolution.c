/* Convolutions: plain, quantised, fused, transposed, deformable and causal. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/window.h"

/* Where a variant keeps its operands. 0 stands for one that it lacks. */
typedef struct conv_variant {
    size_t weight, bias, residual;
    bool channels_last, weight_channels_last;
} conv_variant;

static const conv_variant plain = {.weight = 1, .bias = 2, .residual = 3};
static const conv_variant integer = {.weight = 1};
static const conv_variant linear_quantized = {.weight = 3, .bias = 8};
static const conv_variant nhwc = {1, 2, 3, .channels_last = true, .weight_channels_last = true};
static const conv_variant nhwc_fused = {1, 2, 3, .channels_last = true};

typedef struct conv_operands {
    dx_shape x, w; /* Channels first. */
    const dx_expr *group;
    dxi_window window;
    bool channels_last;
} conv_operands;

static conv_operands read_operands(dx_ctx *ctx, dx_site *site, const conv_variant *variant)
{
    conv_operands conv = {.group = DXI_INT(dxi_attr_positive(site, "group", 1))};
    const size_t ranked = dxi_input_has_rank(site, variant->weight) ? variant->weight : 0;
    const size_t rank = dxi_input_of_min_rank(site, ranked, 3).rank;
    conv.x = dx_input_of_rank(site, 0, rank);
    conv.w = dx_input_of_rank(site, variant->weight, rank);
    conv.channels_last = variant->channels_last || dx_attr_int(site, "channels_last", 0);
    if (conv.channels_last)
        dxi_move_channels_first(&conv.x);
    if (variant->weight_channels_last)
        dxi_move_channels_first(&conv.w);

    dx_shape kernel = {0};
    dxi_append_axes(ctx, &kernel, &conv.w, DXI_FIRST_SPATIAL_AXIS, rank);
    const dx_ints declared = dxi_attr_per_axis(site, "kernel_shape", kernel.rank, 1);
    for (size_t i = 0; i < declared.count; i++)
        kernel.dims[i] = dxi_require_equal(site, kernel.dims[i], DXI_INT(declared.items[i]),
                                           "`kernel_shape` differs from the weight's shape");
    conv.window = dxi_read_window(ctx, site, &kernel);
    if (conv.window.padding != DXI_PAD_EXPLICIT && dx_has_attr(site, "pads"))
        dx_reject(site, "attribute `pads` cannot be given with `auto_pad`");
    /* A negative pad crops, but onnxruntime loads it only where it does not know the input's rank. */
    DXI_REFUSE_IN_ONNXRUNTIME(site, dxi_has_negative_pad(site), "attribute `pads` must not be negative");
    return conv;
}

static void require_channels(dx_ctx *ctx, dx_site *site, const conv_operands *conv)
{
    dxi_require_equal(site, conv->x.dims[1], dx_mul(ctx, conv->w.dims[1], conv->group),
                      "the input's channels differ from those that the weight takes");
    dx_require(site, dx_divides(ctx, conv->group, conv->w.dims[0]),
               "the output channels must be a multiple of `group`");
}

/* [N, C, ...] and [M, C/group, kernel...] give [N, M, positions...]. */
static dx_shape convolve(dx_ctx *ctx, dx_site *site, const conv_operands *conv)
{
    require_channels(ctx, site, conv);
    DXI_REFUSE_IN_ONNXRUNTIME(site, conv->window.padding == DXI_PAD_SAME && conv->window.is_dilated,
                              "SAME padding cannot have dilations");
    dx_shape y = DXI_SHAPE(conv->x.dims[0], conv->w.dims[0]);
    for (size_t i = 0; i < conv->window.rank; i++) {
        const dx_expr *size = conv->x.dims[DXI_FIRST_SPATIAL_AXIS + i];
        dx_shape_append(ctx, &y, dxi_window_positions(ctx, site, &conv->window, i, size));
    }
    return y;
}

static void require_quantization(dx_ctx *ctx, dx_site *site, const conv_variant *variant, const dx_expr *maps)
{
    if (variant == &integer) {
        dxi_require_single(site, 2, "x_zero_point");
        dxi_require_per_channel(ctx, site, 3, "w_zero_point", maps);
        if (dxi_input_has_rank(site, 3)) {
            const dx_shape zero_point = dx_input_shape(site, 3);
            dxi_require_in_onnxruntime(site, dxi_is_single(ctx, &zero_point), "`w` must have one zero point");
        }
    } else if (variant == &linear_quantized) {
        dxi_require_per_tensor(site, 1, "x");
        dxi_require_per_channel(ctx, site, 4, "w_scale", maps);
        dxi_require_per_channel(ctx, site, 5, "w_zero_point", maps);
        dxi_require_per_tensor(site, 6, "y");
    }
}

static void infer_conv(dx_ctx *ctx, dx_site *site)
{
    const conv_variant *variant = dx_site_payload(site);
    const conv_operands conv = read_operands(ctx, site, variant);
    dx_shape y = convolve(ctx, site, &conv);
    require_quantization(ctx, site, variant, y.dims[1]);
    if (variant->bias)
        dxi_require_shape(site, variant->bias, "B", &DXI_SHAPE(y.dims[1]));
    if (conv.channels_last)
        dxi_move_channels_last(&y);
    if (variant->residual)
        dxi_require_shape(site, variant->residual, "Z", &y);
    dx_set_output(site, 0, &y);
}

/* The specification gives no formula for the size, and onnxruntime lets the window overhang. */
static dx_shape deformed_shape(dx_ctx *ctx, dx_site *site, const conv_operands *conv)
{
    require_channels(ctx, site, conv);
    DXI_REFUSE_IN_ONNXRUNTIME(site, conv->window.rank != 2, "the input must have two spatial axes");
    dxi_require_filled_in_onnxruntime(site, dxi_volume(ctx, &conv->w, 0, DXI_FIRST_SPATIAL_AXIS),
                                      "the weight");
    dx_shape y = DXI_SHAPE(conv->x.dims[0], conv->w.dims[0]);
    for (size_t i = 0; i < conv->window.rank; i++) {
        const dxi_window_axis *along = &conv->window.axes[i];
        const dx_expr *slack = dxi_window_slack(ctx, along, conv->x.dims[DXI_FIRST_SPATIAL_AXIS + i]);
        const dx_expr *positions = dxi_truncated_positions(ctx, site, slack, along->stride);
        dx_shape_append(ctx, &y, dxi_nonnegative_positions(ctx, site, i, positions));
    }
    return y;
}

static void infer_deform_conv(dx_ctx *ctx, dx_site *site)
{
    const conv_operands conv = read_operands(ctx, site, &plain);
    const dx_shape y = deformed_shape(ctx, site, &conv);
    const dx_expr *groups = DXI_INT(dxi_attr_positive(site, "offset_group", 1));
    dx_require(site, dx_divides(ctx, groups, conv.x.dims[1]),
               "the channels must be a multiple of `offset_group`");
    dxi_require_shape(site, 3, "B", &DXI_SHAPE(y.dims[1]));

    /* Each tap of the kernel has a weight in the mask, and an offset along each spatial axis. */
    dx_shape taps = y;
    taps.dims[1] = dx_mul(ctx, groups, dxi_volume(ctx, &conv.w, DXI_FIRST_SPATIAL_AXIS, conv.w.rank));
    dxi_require_shape(site, 4, "mask", &taps);
    taps.dims[1] = dx_mul(ctx, taps.dims[1], DXI_INT(conv.window.rank));
    dxi_require_shape(site, 2, "offset", &taps);
    dx_set_output(site, 0, &y);
}

/* Returns `output_shape` for the spatial axes. onnxruntime also takes it with batch and channels. */
static dx_ints requested_sizes(dx_site *site, size_t spatial_rank)
{
    if (dx_attr_ints(site, "output_shape").count != DXI_FIRST_SPATIAL_AXIS + spatial_rank)
        return dxi_attr_per_axis(site, "output_shape", spatial_rank, 1);
    return (dx_ints){dx_attr_ints(site, "output_shape").items + DXI_FIRST_SPATIAL_AXIS, spatial_rank};
}

/* Returns `output_padding` for a spatial axis. */
static const dx_expr *extra_size(dx_ctx *ctx, dx_site *site, const conv_operands *conv, size_t i)
{
    const dx_ints extra = dxi_attr_per_axis(site, "output_padding", conv->window.rank, 0);
    if (!extra.items || extra.items[i] == 0)
        return DXI_INT(0);
    const dx_expr *size = DXI_INT(extra.items[i]);
    const dx_expr *within_stride = dx_lt(ctx, size, conv->window.axes[i].stride);
    const dx_ints dilations = dx_attr_ints(site, "dilations");
    if (i >= dilations.count || extra.items[i] >= dilations.items[i])
        dx_require(site, within_stride, "`output_padding` must be less than the stride or the dilation");
    if (!dx_attr_ints(site, "output_shape").count)
        dxi_require_in_onnxruntime(site, within_stride, "`output_padding` must be less than the stride");
    dxi_require_filled_in_onnxruntime(site, conv->x.dims[DXI_FIRST_SPATIAL_AXIS + i], "a spatial axis");
    return size;
}

#define TOO_SMALL_TO_FILL "the input is too small to fill `output_shape` along axis %zu"

/* The padding is whatever makes the windows cover `output_shape`. */
static const dx_expr *fill_request(dx_ctx *ctx, dx_site *site, const conv_operands *conv, size_t i,
                                   const dx_expr *requested)
{
    const size_t axis = DXI_FIRST_SPATIAL_AXIS + i;
    dxi_window_axis along = conv->window.axes[i];
    along.pad_begin = along.pad_end = DXI_INT(0);
    const dx_expr *limit = dx_add(ctx, dxi_window_cover(ctx, &along, conv->x.dims[axis]), along.stride);
    dx_require(site, dx_lt(ctx, requested, dx_add(ctx, limit, extra_size(ctx, site, conv, i))),
               TOO_SMALL_TO_FILL, axis);
    dxi_require_in_onnxruntime(site, dx_lt(ctx, requested, limit), TOO_SMALL_TO_FILL, axis);
    dxi_require_filled_in_onnxruntime(site, conv->x.dims[axis], "a spatial axis");
    return requested;
}

static const dx_expr *transposed_size(dx_ctx *ctx, dx_site *site, const conv_operands *conv, size_t i)
{
    const dxi_window_axis *along = &conv->window.axes[i];
    const dx_expr *positions = conv->x.dims[DXI_FIRST_SPATIAL_AXIS + i];
    const dx_expr *covered =
        dx_add(ctx, dxi_window_cover(ctx, along, positions), extra_size(ctx, site, conv, i));
    if (conv->window.padding != DXI_PAD_SAME)
        return covered;
    /* onnxruntime stops where the last window ends. */
    const dx_expr *specified = dx_mul(ctx, positions, along->stride);
    if (dxi_follows_onnxruntime(site))
        return dx_min(ctx, specified, covered);
    dx_take_on_trust(
        site, dx_ge(ctx, covered, specified),
        "the windows cover the result of SAME padding: where they do not, onnxruntime's is shorter");
    return specified;
}

/* [N, C, ...] and [C, M/group, kernel...] give [N, M, what the windows cover...]. */
static void infer_conv_transpose(dx_ctx *ctx, dx_site *site)
{
    const conv_operands conv = read_operands(ctx, site, &plain);
    const dx_expr *channels = dxi_require_equal(
        site, conv.x.dims[1], conv.w.dims[0], "the input's channels differ from those that the weight takes");
    dx_require(site, dx_divides(ctx, conv.group, channels), "the channels must be a multiple of `group`");
    dx_shape y = DXI_SHAPE(conv.x.dims[0], dx_mul(ctx, conv.w.dims[1], conv.group));
    dxi_require_shape(site, 2, "B", &DXI_SHAPE(y.dims[1]));

    const dx_ints requested = requested_sizes(site, conv.window.rank);
    for (size_t i = 0; i < conv.window.rank; i++) {
        const dx_expr *size = requested.items ? fill_request(ctx, site, &conv, i, DXI_INT(requested.items[i]))
                                              : transposed_size(ctx, site, &conv, i);
        dx_require(site, dx_ge(ctx, size, DXI_INT(1)), "the padding leaves no output along axis %zu",
                   DXI_FIRST_SPATIAL_AXIS + i);
        dx_shape_append(ctx, &y, size);
    }
    dx_set_output(site, 0, &y);
}

/* [N, C*prod(block), windows] to [N, C, image...]. */
static void infer_col2im(dx_ctx *ctx, dx_site *site)
{
    const dx_shape columns = dx_input_of_rank(site, 0, 3);
    const dx_shape image = dxi_input_sizes(ctx, site, 1, "image_shape");
    const dx_shape block = dxi_input_sizes(ctx, site, 2, "block_shape");
    if (block.rank != image.rank)
        dx_reject(site, "`block_shape` has %zu values, but `image_shape` has %zu", block.rank, image.rank);
    const dxi_window window = dxi_read_window(ctx, site, &block);
    const dx_expr *windows = DXI_INT(1);
    for (size_t i = 0; i < window.rank; i++)
        windows = dx_mul(ctx, windows, dxi_window_positions(ctx, site, &window, i, image.dims[i]));
    dxi_require_equal(site, columns.dims[2], windows,
                      "axis 2 differs from the number of blocks in the image");

    const dx_expr *block_size = dxi_volume(ctx, &block, 0, block.rank);
    dx_require(site, dx_divides(ctx, block_size, columns.dims[1]),
               "axis 1 must be a multiple of the block's size");
    dxi_require_filled_in_onnxruntime(site, columns.dims[1], "axis 1");
    dx_shape y = DXI_SHAPE(columns.dims[0], dx_floordiv(ctx, columns.dims[1], block_size));
    dxi_append_axes(ctx, &y, &image, 0, image.rank);
    dx_set_output(site, 0, &y);
}

/* A depthwise convolution of [B, C, L] that carries the last samples to the next call. */
static void infer_causal_conv(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_of_rank(site, 0, 3);
    const dx_expr *taps = dx_input_of_rank(site, 1, 3).dims[2];
    dx_require(site, dx_ge(ctx, taps, DXI_INT(1)), "the kernel is empty");
    dxi_require_shape(site, 1, "weight", &DXI_SHAPE(x.dims[1], DXI_INT(1), taps));
    dxi_require_shape(site, 2, "bias", &DXI_SHAPE(x.dims[1]));
    const dx_expr *dilation = DXI_INT(dxi_attr_positive(site, "dilation", 1));
    const dx_shape state =
        DXI_SHAPE(x.dims[0], x.dims[1], dx_mul(ctx, dx_sub(ctx, taps, DXI_INT(1)), dilation));
    dxi_require_shape(site, 3, "past_state", &state);
    dx_set_output(site, 0, &x);
    dx_set_output(site, 1, &state);
}

/* onnxruntime has no kernel for this one, and runs the specification's function, which ends in a Conv. */
static void infer_standard_causal_conv(dx_ctx *ctx, dx_site *site)
{
    infer_causal_conv(ctx, site);
    const dx_expr *length = dx_input_of_rank(site, 0, 3).dims[2];
    dxi_require_in_onnxruntime(site, dx_ge(ctx, length, DXI_INT(1)), "the sequence is empty");
}

/* onnxruntime's form has options that change the layouts. Only its defaults have a rule. */
static void infer_microsoft_causal_conv(dx_ctx *ctx, dx_site *site)
{
    if (dx_attr_int(site, "ndim", 1) == 1 && !dx_attr_int(site, "channels_last", 0) &&
        !dx_attr_int(site, "state_window", 0) && !dx_attr_int(site, "state_length", 0) &&
        dx_attr_int(site, "state_channels_last", 0) != 1)
        infer_causal_conv(ctx, site);
}

#define QLINEAR_CONV "X:int8|uint8, float32, X, W:int8|uint8, float32, W, float32, Y:int8|uint8, int32? -> Y"

static const dxi_op_def rows[] = {
    {"CausalConvWithState", 27, "T:float, T, T?, T? -> T, T", infer_standard_causal_conv,
     .attributes = "activation dilation"},
    {"Col2Im", 18, "T, int64, int64 -> T", infer_col2im, .attributes = "dilations pads strides"},
    {"Conv", 1, "T:float, T, T? -> T", infer_conv, &plain,
     .attributes = "auto_pad dilations group kernel_shape pads strides"},
    {"ConvInteger", 10, "X:int8|uint8, W:int8|uint8, X?, W? -> int32", infer_conv, &integer,
     .attributes = "auto_pad dilations group kernel_shape pads strides"},
    {"ConvTranspose", 1, "T:float, T, T? -> T", infer_conv_transpose,
     .attributes = "auto_pad dilations group kernel_shape output_padding output_shape pads strides"},
    {"DeformConv", 19, "T:float, T, T, T?, T? -> T", infer_deform_conv,
     .attributes = "dilations group kernel_shape offset_group pads strides"},
    {"QLinearConv", 10, QLINEAR_CONV, infer_conv, &linear_quantized,
     .attributes = "auto_pad dilations group kernel_shape pads strides"},
    {"com.microsoft.CausalConvWithState", 1, "T:float, T, T?, T? -> T, T, T?", infer_microsoft_causal_conv,
     .attributes = "activation channels_last dilation input_channel_offset input_channels ndim "
                   "state_channels_last state_length state_update_capacity state_window"},
    {"com.microsoft.FusedConv", 1, "T:float, T, T?, T? -> T", infer_conv, &plain,
     .attributes = "activation activation_params auto_pad dilations group kernel_shape pads strides"},
    {"com.microsoft.NhwcConv", 1, "T:float, T, T? -> T", infer_conv, &nhwc,
     .attributes = "auto_pad dilations group kernel_shape pads strides"},
    {"com.microsoft.NhwcFusedConv", 1, "T:float, T, T?, T? -> T", infer_conv, &nhwc_fused,
     .attributes = "activation activation_params auto_pad dilations group kernel_shape pads strides"},
    {"com.microsoft.QLinearConv", 1, QLINEAR_CONV, infer_conv, &linear_quantized,
     .attributes = "auto_pad channels_last dilations group kernel_shape pads strides"},
    {"com.microsoft.nchwc.Conv", 1, "T:float, T, T?, T? -> T", infer_conv, &plain,
     .attributes = "activation activation_params auto_pad dilations group kernel_shape pads strides"},
};
DXI_DEFINE_FAMILY(convolution, rows);
