/* Pooling over windows and over whole images, and its partial inverse. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/window.h"

/* What sets the operators apart, and onnxruntime's kernels for them. */
typedef struct pool_variant {
    enum { MAXIMUM, AVERAGE, NORM } reduction;
    bool quantized, channels_last, blocked;
} pool_variant;

static const pool_variant maximum = {MAXIMUM};
static const pool_variant average = {AVERAGE};
static const pool_variant norm = {NORM};
static const pool_variant blocked_maximum = {MAXIMUM, .blocked = true};
static const pool_variant blocked_average = {AVERAGE, .blocked = true};
static const pool_variant nhwc_maximum = {MAXIMUM, .channels_last = true};
static const pool_variant quantized_average = {AVERAGE, .quantized = true};

enum { MOST_SPATIAL_AXES = 3 }; /* Of most of onnxruntime's kernels. */
enum { X_SCALE = 1, Y_SCALE = 3 };

static bool is_channels_last(dx_site *site)
{
    const pool_variant *variant = dx_site_payload(site);
    return variant->channels_last || dx_attr_int(site, "channels_last", 0);
}

static dxi_window read_pool_window(dx_ctx *ctx, dx_site *site)
{
    const dx_ints sizes = dx_attr_ints(site, dx_attr_required(site, "kernel_shape"));
    if (sizes.count == 0)
        dx_reject(site, "attribute `kernel_shape` is empty");
    dx_shape kernel = {0};
    for (size_t i = 0; i < sizes.count && dx_site_ok(site); i++)
        dx_shape_append(ctx, &kernel, DXI_INT(sizes.items[i]));
    const dxi_window window = dxi_read_window(ctx, site, &kernel);
    if (window.padding == DXI_PAD_EXPLICIT && dxi_has_negative_pad(site))
        dx_reject(site, "attribute `pads` must not be negative");
    const dx_ints pads = dx_attr_ints(site, "pads");
    for (size_t i = 0; i < pads.count && sizes.count > 0; i++)
        DXI_REFUSE_IN_ONNXRUNTIME(site, pads.items[i] >= sizes.items[i % sizes.count],
                                  "a pad must be smaller than the kernel");
    return window;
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

static void require_onnxruntime_layout(dx_ctx *ctx, dx_site *site, const dx_shape *x, bool takes_any_rank)
{
    DXI_REFUSE_IN_ONNXRUNTIME(site, !takes_any_rank && x->rank > DXI_FIRST_SPATIAL_AXIS + MOST_SPATIAL_AXES,
                              "cannot pool over more than 3 axes");
    dxi_require_in_onnxruntime(
        site, dx_or(ctx, dx_ge(ctx, x->dims[1], DXI_INT(1)), dx_eq(ctx, x->dims[0], DXI_INT(0))),
        "cannot pool an input with no channels");
}

/* The last window may overhang the padding, but must start before the input ends. */
static const dx_expr *positions_rounded_up(dx_ctx *ctx, const dxi_window_axis *along, const dx_expr *size)
{
    const dx_expr *overhang = dx_sub(ctx, dx_add(ctx, along->pad_end, along->stride), along->extent);
    const dx_expr *starts = dx_add(ctx, along->pad_begin, dx_min(ctx, overhang, DXI_INT(0)));
    return dx_ceildiv(ctx, dx_add(ctx, size, starts), along->stride);
}

static const dx_expr *specified_positions(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                                          const dx_expr *size)
{
    const dxi_window_axis *along = &window->axes[axis];
    if (window->padding == DXI_PAD_SAME)
        return dx_ceildiv(ctx, size, along->stride);
    if (window->padding == DXI_PAD_EXPLICIT && dx_attr_int(site, "ceil_mode", 0))
        return positions_rounded_up(ctx, along, size);
    return dx_add(ctx, dx_floordiv(ctx, dxi_window_slack(ctx, along, size), along->stride), DXI_INT(1));
}

/* Where the last window of SAME padding starts. */
static const dx_expr *last_start(dx_ctx *ctx, const dxi_window_axis *along, const dx_expr *size)
{
    return dx_mul(ctx, dx_floordiv(ctx, dx_sub(ctx, size, DXI_INT(1)), along->stride), along->stride);
}

/* onnxruntime rounds toward 0, heeds `ceil_mode` with any padding, and pads SAME for the undilated kernel. */
static const dx_expr *onnxruntime_positions(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                                            const dx_expr *size)
{
    const dxi_window_axis *along = &window->axes[axis];
    const bool rounds_up = dx_attr_int(site, "ceil_mode", 0);
    if (window->padding != DXI_PAD_SAME)
        return rounds_up
                   ? positions_rounded_up(ctx, along, size)
                   : dxi_truncated_positions(ctx, site, dxi_window_slack(ctx, along, size), along->stride);
    if (along->extent == along->kernel)
        return dx_ceildiv(ctx, size, along->stride);
    const dx_expr *slack =
        dx_sub(ctx, last_start(ctx, along, size), dx_sub(ctx, along->extent, along->kernel));
    return rounds_up ? dx_add(ctx, dx_ceildiv(ctx, slack, along->stride), DXI_INT(1))
                     : dxi_truncated_positions(ctx, site, slack, along->stride);
}

/* Lists the sizes at which the specification's shape is also onnxruntime's. */
static void trust_agreement(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                            const dx_expr *size)
{
    const dxi_window_axis *along = &window->axes[axis];
    const bool rounds_up = dx_attr_int(site, "ceil_mode", 0);
    if (window->padding == DXI_PAD_SAME ? window->is_dilated
                                        : window->padding == DXI_PAD_VALID && rounds_up) {
        dx_take_on_trust(site,
                         dx_eq(ctx, specified_positions(ctx, site, window, axis, size),
                               onnxruntime_positions(ctx, site, window, axis, size)),
                         "onnxruntime pools to the size that the specification gives");
    } else if (window->padding != DXI_PAD_SAME && !rounds_up && !dxi_is_constant(along->stride, 1)) {
        const dx_expr *fits = dx_ge(ctx, dxi_window_slack(ctx, along, size), DXI_INT(0));
        if (!dxi_holds(site, fits))
            dx_take_on_trust(
                site, fits,
                "the pooling window fits: where none does, onnxruntime may give one more element");
    }
}

static const dx_expr *pooled_size(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                                  const dx_expr *size)
{
    if (dxi_follows_onnxruntime(site))
        return dxi_nonnegative_positions(ctx, site, axis,
                                         onnxruntime_positions(ctx, site, window, axis, size));
    if (dxi_concerns_onnxruntime(site))
        trust_agreement(ctx, site, window, axis, size);
    return dxi_nonnegative_positions(ctx, site, axis, specified_positions(ctx, site, window, axis, size));
}

/* Whether onnxruntime hands the node to MLAS, its library of vector kernels. */
static bool runs_in_mlas(dx_site *site, const dxi_window *window)
{
    enum { FIRST_AVERAGE_WITH_DILATIONS = 19 };
    const pool_variant *variant = dx_site_payload(site);
    const dx_dtype dtype = dxi_input_dtype(site, 0);
    if (variant->reduction == NORM || (dtype != DX_FLOAT32 && dtype != DX_FLOAT16))
        return false;
    if (variant->reduction == AVERAGE)
        return dx_site_version(site) < FIRST_AVERAGE_WITH_DILATIONS &&
               !(dx_attr_int(site, "ceil_mode", 0) && dx_attr_int(site, "count_include_pad", 0));
    return !window->is_dilated && !dxi_has_output(site, 1) && !dx_attr_int(site, "storage_order", 0);
}

/* If the last window ends before the input does, SAME padding comes out negative, which MLAS refuses. */
static void require_same_padding(dx_ctx *ctx, dx_site *site, const dxi_window *window, const dx_shape *x)
{
    for (size_t i = 0; i < window->rank && runs_in_mlas(site, window); i++) {
        const size_t axis = DXI_FIRST_SPATIAL_AXIS + i;
        const dxi_window_axis *along = &window->axes[i];
        const dx_expr *end = dx_add(ctx, last_start(ctx, along, x->dims[axis]), along->kernel);
        dxi_require_in_onnxruntime(
            site, dx_or(ctx, dx_ge(ctx, end, x->dims[axis]), dx_eq(ctx, x->dims[0], DXI_INT(0))),
            "SAME padding is negative along axis %zu", axis);
    }
}

static void infer_pool(dx_ctx *ctx, dx_site *site)
{
    const pool_variant *variant = dx_site_payload(site);
    const dxi_window window = read_pool_window(ctx, site);
    dx_shape x = dx_input_of_rank(site, 0, DXI_FIRST_SPATIAL_AXIS + window.rank);
    if (is_channels_last(site))
        dxi_move_channels_first(&x);
    require_not_empty(ctx, site, &x);
    require_onnxruntime_layout(ctx, site, &x, variant->channels_last);
    if (window.padding == DXI_PAD_SAME && !variant->blocked)
        require_same_padding(ctx, site, &window, &x);
    if (variant->quantized) {
        dxi_require_scalar_quantization(site, X_SCALE, "x", true);
        dxi_require_scalar_quantization(site, Y_SCALE, "y", false);
    }
    dx_shape y = x;
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < x.rank; axis++)
        y.dims[axis] = pooled_size(ctx, site, &window, axis - DXI_FIRST_SPATIAL_AXIS, x.dims[axis]);
    if (is_channels_last(site))
        dxi_move_channels_last(&y);
    dx_set_output(site, 0, &y);
    dx_set_output(site, 1, &y);
}

static void infer_global_pool(dx_ctx *ctx, dx_site *site)
{
    const pool_variant *variant = dx_site_payload(site);
    dx_shape shape = variant->blocked ? dx_input_of_rank(site, 0, 4) : dxi_input_of_min_rank(site, 0, 3);
    if (is_channels_last(site))
        dxi_move_channels_first(&shape);
    require_not_empty(ctx, site, &shape);
    if (variant->quantized) {
        dxi_require_per_tensor(site, X_SCALE, "x");
        dxi_require_per_tensor(site, Y_SCALE, "y");
        dxi_require_filled_in_onnxruntime(site, dxi_volume(ctx, &shape, DXI_FIRST_SPATIAL_AXIS, shape.rank),
                                          "the image");
    } else {
        require_onnxruntime_layout(ctx, site, &shape, false);
    }
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < shape.rank; axis++)
        shape.dims[axis] = DXI_INT(1);
    if (is_channels_last(site))
        dxi_move_channels_last(&shape);
    dx_set_output(site, 0, &shape);
}

static dx_shape requested_shape(dx_ctx *ctx, dx_site *site, const dx_shape *covered)
{
    enum { OUTPUT_SHAPE = 2 };
    dxi_require_shape(site, OUTPUT_SHAPE, "output_shape", &DXI_SHAPE(DXI_INT(covered->rank)));
    dx_shape y = dxi_input_sizes(ctx, site, OUTPUT_SHAPE, "output_shape");
    for (size_t axis = 0; axis < DXI_FIRST_SPATIAL_AXIS; axis++)
        y.dims[axis] = dxi_require_equal(site, y.dims[axis], covered->dims[axis],
                                         "`output_shape` must keep the batch and the channels");
    dxi_require_in_onnxruntime(
        site, dx_ge(ctx, dxi_volume(ctx, &y, 0, y.rank), dxi_volume(ctx, covered, 0, covered->rank)),
        "`output_shape` has fewer elements than the windows cover");
    return y;
}

static void infer_max_unpool(dx_ctx *ctx, dx_site *site)
{
    const dxi_window window = read_pool_window(ctx, site);
    dx_shape y = dx_input_of_rank(site, 0, DXI_FIRST_SPATIAL_AXIS + window.rank);
    dxi_require_shape(site, 1, "I", &y);
    for (size_t axis = DXI_FIRST_SPATIAL_AXIS; axis < y.rank; axis++) {
        y.dims[axis] = dxi_window_cover(ctx, &window.axes[axis - DXI_FIRST_SPATIAL_AXIS], y.dims[axis]);
        if (!dx_has_input(site, 2))
            dx_require(site, dx_ge(ctx, y.dims[axis], DXI_INT(0)),
                       "the padding exceeds the output along axis %zu", axis);
        dxi_require_in_onnxruntime(site, dx_ge(ctx, y.dims[axis], DXI_INT(1)),
                                   "the padding leaves no output along axis %zu", axis);
    }
    if (dx_has_input(site, 2))
        y = requested_shape(ctx, site, &y);
    dx_set_output(site, 0, &y);
}

static const dxi_op_def rows[] = {
    {"AveragePool", 1, "T:float -> T", infer_pool, &average,
     .attributes = "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
    {"GlobalAveragePool", 1, "T:float -> T", infer_global_pool, &average},
    {"GlobalLpPool", 1, "T:float -> T", infer_global_pool, &norm, .attributes = "p"},
    {"GlobalMaxPool", 1, "T:float -> T", infer_global_pool, &maximum},
    {"LpPool", 2, "T:float -> T", infer_pool, &norm,
     .attributes = "auto_pad ceil_mode dilations kernel_shape p pads strides"},
    {"MaxPool", 1, "T:float|int8|uint8 -> T, int64?", infer_pool, &maximum,
     .attributes = "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
    {"MaxUnpool", 9, "T:float, int64, int64? -> T", infer_max_unpool,
     .attributes = "kernel_shape pads strides"},
    {"com.microsoft.NhwcMaxPool", 1, "T:int8|uint8 -> T", infer_pool, &nhwc_maximum,
     .attributes = "auto_pad ceil_mode dilations kernel_shape pads strides"},
    {"com.microsoft.QLinearAveragePool", 1, "T:int8|uint8, float32, T?, float32, T? -> T", infer_pool,
     &quantized_average,
     .attributes = "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides"},
    {"com.microsoft.QLinearGlobalAveragePool", 1, "T:int8|uint8, float32, T, float32, T -> T",
     infer_global_pool, &quantized_average, .attributes = "channels_last"},
    {"com.microsoft.nchwc.AveragePool", 1, "T:float -> T", infer_pool, &blocked_average,
     .attributes = "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
    {"com.microsoft.nchwc.GlobalAveragePool", 1, "T:float -> T", infer_global_pool, &blocked_average},
    {"com.microsoft.nchwc.GlobalMaxPool", 1, "T:float -> T", infer_global_pool, &blocked_maximum},
    {"com.microsoft.nchwc.MaxPool", 1, "T:float -> T", infer_pool, &blocked_maximum,
     .attributes = "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
};
DXI_DEFINE_FAMILY(pooling, rows);
