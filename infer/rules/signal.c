/* Fourier transforms, windows and frames. A signal's last axis is 1 if it is real and 2 if it is complex. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/values.h"

/* As dxi_input_size(). The kernels take any tensor of one element, but a stored one is checked on loading. */
static const dx_expr *read_length(dx_ctx *ctx, dx_site *site, size_t input, const char *name)
{
    const dx_expr *length = dxi_input_size(ctx, site, input, name);
    if (dxi_input_is_stored(site, input))
        DXI_REFUSE_IN_ONNXRUNTIME(site, dx_input_shape(site, input).rank != 0, "`%s` must be a scalar", name);
    return length;
}

static void require_real_or_complex(dx_ctx *ctx, dx_site *site, const dx_expr *parts)
{
    dx_require(site, dx_and(ctx, dx_ge(ctx, parts, DXI_INT(1)), dx_le(ctx, parts, DXI_INT(2))),
               "the last axis must be 1 for a real signal or 2 for a complex one");
}

/* The rest of a real signal's spectrum mirrors these bins. */
static const dx_expr *unique_bins(dx_ctx *ctx, const dx_expr *length)
{
    return dx_add(ctx, dx_floordiv(ctx, length, DXI_INT(2)), DXI_INT(1));
}

/* Returns false if the axis is a run-time value. */
static bool read_dft_axis(dx_ctx *ctx, dx_site *site, size_t rank, size_t *axis)
{
    enum { AXIS = 2, FIRST_VERSION_WITH_AXIS_INPUT = 20 };
    int64_t given = dx_site_version(site) < FIRST_VERSION_WITH_AXIS_INPUT ? dx_attr_int(site, "axis", 1) : -2;
    DXI_REFUSE_IN_ONNXRUNTIME(site, dxi_input_is_stored(site, AXIS) && dx_input_shape(site, AXIS).rank != 0,
                              "`axis` must be a scalar");
    if (dx_has_input(site, AXIS) && !dx_expr_int64(dxi_input_scalar(ctx, site, AXIS, "axis"), &given))
        return false;
    *axis = dx_resolve_axis(site, given, rank);
    if (*axis + 1 == rank)
        dx_reject(site, "cannot transform the last axis, which holds the parts of each number");
    return true;
}

/* Returns the length of the signal: the input's, unless it is a one-sided spectrum or `dft_length` is given.
 */
static const dx_expr *signal_length(dx_ctx *ctx, dx_site *site, const dx_expr *size, bool gives_real)
{
    if (dx_has_input(site, 1)) {
        const dx_expr *length = read_length(ctx, site, 1, "dft_length");
        dx_require(site, dx_ge(ctx, length, DXI_INT(1)), "`dft_length` must be positive");
        return length;
    }
    if (!gives_real)
        return size;
    dx_require(site, dx_ge(ctx, size, DXI_INT(1)), "the spectrum is empty");
    return dx_mul(ctx, DXI_INT(2), dx_sub(ctx, size, DXI_INT(1)));
}

static void infer_dft(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dxi_input_of_min_rank(site, 0, 2);
    if (!dx_site_ok(site))
        return;
    const bool onesided = dx_attr_int(site, "onesided", 0);
    const bool gives_real = onesided && dx_attr_int(site, "inverse", 0);
    require_real_or_complex(ctx, site, dxi_last_size(&shape));
    if (gives_real)
        dxi_require_equal(site, dxi_last_size(&shape), DXI_INT(2), "a one-sided spectrum must be complex");
    shape.dims[shape.rank - 1] = DXI_INT(gives_real ? 1 : 2);

    size_t axis = 0;
    if (read_dft_axis(ctx, site, shape.rank, &axis)) {
        const dx_expr *size = shape.dims[axis];
        const dx_expr *length = signal_length(ctx, site, size, gives_real);
        shape.dims[axis] = onesided && !gives_real ? unique_bins(ctx, length) : length;
        dxi_require_in_onnxruntime(site, dx_or(ctx, dx_ge(ctx, size, DXI_INT(1)), dxi_is_empty(ctx, &shape)),
                                   "cannot transform axis %zu, which is empty", axis);
    } else {
        dx_note_unchecked(site, "the axis is not constant");
        for (axis = 0; axis + 1 < shape.rank && (onesided || dx_has_input(site, 1)); axis++)
            shape.dims[axis] = dx_fresh_size(site, NULL, NULL);
    }
    dx_set_output(site, 0, &shape);
}

static const dx_expr *count_frames(dx_ctx *ctx, dx_site *site, const dx_expr *length, const dx_expr *frame,
                                   const dx_expr *step)
{
    dx_require(site, dx_ge(ctx, length, frame), "the signal is shorter than one frame");
    return dx_add(ctx, dx_floordiv(ctx, dx_sub(ctx, length, frame), step), DXI_INT(1));
}

static void infer_stft(dx_ctx *ctx, dx_site *site)
{
    enum { STEP = 1, WINDOW, FRAME_LENGTH };
    /* PyTorch exports a real signal without its last axis, and onnxruntime takes that. */
    const bool bare = dxi_input_has_rank(site, 0) && dx_input_shape(site, 0).rank == 2;
    const dx_shape signal = dx_input_of_rank(site, 0, bare ? 2 : 3);
    if (!bare)
        require_real_or_complex(ctx, site, signal.dims[2]);
    const dx_expr *step = dxi_input_size(ctx, site, STEP, "frame_step");
    dx_require(site, dx_ge(ctx, step, DXI_INT(1)), "`frame_step` must be positive");

    const dx_expr *frame =
        dx_has_input(site, WINDOW) ? dx_input_of_rank(site, WINDOW, 1).dims[0] : signal.dims[1];
    if (dx_has_input(site, FRAME_LENGTH)) {
        const dx_expr *given = dxi_input_size(ctx, site, FRAME_LENGTH, "frame_length");
        frame = dx_has_input(site, WINDOW)
                    ? dxi_require_equal(site, frame, given, "`frame_length` differs from the window's length")
                    : given;
    }
    DXI_REFUSE_IN_ONNXRUNTIME(site, !dx_has_input(site, WINDOW) && !dx_has_input(site, FRAME_LENGTH),
                              "`window` or `frame_length` must be given");
    dxi_require_filled_in_onnxruntime(site, frame, "the frame");
    const dx_expr *frames = count_frames(ctx, site, signal.dims[1], frame, step);
    const dx_expr *bins = dx_attr_int(site, "onesided", 1) ? unique_bins(ctx, frame) : frame;
    DXI_SET_OUTPUT(site, 0, signal.dims[0], frames, bins, DXI_INT(2));
}

static void infer_unfold(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "dim", -1), shape.rank);
    const dx_expr *frame = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "size"), 1));
    shape.dims[axis] =
        count_frames(ctx, site, shape.dims[axis], frame, DXI_INT(dxi_attr_positive(site, "step", 1)));
    dx_shape_append(ctx, &shape, frame);
    dx_set_output(site, 0, &shape);
}

/* The result is a path from one corner of the matrix of costs to the other. */
static void infer_time_warping(dx_ctx *ctx, dx_site *site)
{
    const dx_shape costs = dxi_input_of_min_rank(site, 0, 2);
    if (!dx_site_ok(site))
        return;
    if (costs.rank > 3)
        dx_reject(site, "input 0 must have rank 2 or 3, not %zu", costs.rank);
    dxi_require_equal(site, dxi_volume(ctx, &costs, 0, costs.rank - 2), DXI_INT(1),
                      "there must be one matrix of costs");
    const dx_expr *rows = costs.dims[costs.rank - 2];
    const dx_expr *columns = dxi_last_size(&costs);
    DXI_SET_OUTPUT(site, 0, DXI_INT(2), dx_fresh_size(site, NULL, dx_add(ctx, rows, columns)));
}

static void infer_window(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, dx_attr_dtype(site, "output_datatype", DX_FLOAT32));
    const dx_expr *size = read_length(ctx, site, 0, "size");
    if (dxi_input_is_stored(site, 0))
        dxi_require_filled_in_onnxruntime(site, size, "the window");
    DXI_SET_OUTPUT(site, 0, size);
}

static void infer_mel_weight_matrix(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, dx_attr_dtype(site, "output_datatype", DX_FLOAT32));
    const dx_expr *bands = read_length(ctx, site, 0, "num_mel_bins");
    const dx_expr *length = read_length(ctx, site, 1, "dft_length");
    dxi_require_scalar(ctx, site, 2, "sample_rate");
    dxi_require_scalar(ctx, site, 3, "lower_edge_hertz");
    dxi_require_scalar(ctx, site, 4, "upper_edge_hertz");
    DXI_SET_OUTPUT(site, 0, unique_bins(ctx, length), bands);
}

static const dxi_op_def rows[] = {
    {"BlackmanWindow", 17, "index -> any", infer_window, .attributes = "output_datatype periodic"},
    {"DFT", 17, "T:float, index? -> T", infer_dft, .attributes = "axis inverse onesided"},
    {"DFT", 20, "T:float, index?, int64? -> T", infer_dft, .attributes = "inverse onesided"},
    {"HammingWindow", 17, "index -> any", infer_window, .attributes = "alpha beta output_datatype periodic"},
    {"HannWindow", 17, "index -> any", infer_window, .attributes = "output_datatype periodic"},
    {"MelWeightMatrix", 17, "I:index, I, I, F:float, F -> any", infer_mel_weight_matrix,
     .attributes = "output_datatype"},
    {"STFT", 17, "T:float, I:index, T?, I? -> T", infer_stft, .attributes = "onesided"},
    {"com.microsoft.DynamicTimeWarping", 1, "float32 -> int32", infer_time_warping},
    {"com.microsoft.UnfoldTensor", 1, "T -> T", infer_unfold, .attributes = "dim size step"},
};
DXI_DEFINE_FAMILY(signal, rows);
