/* Complex numbers, Fourier transforms and frames of a signal. */
#include "formats/paddle/operators.h"

static dx_dtype complex_dtype(dxi_lowering *l)
{
    const dx_dtype dtype = dxi_paddle_first_dtype(l);
    return !dtype ? dtype : dtype == DX_FLOAT64 || dtype == DX_COMPLEX128 ? DX_COMPLEX128 : DX_COMPLEX64;
}

static dx_dtype real_dtype(dxi_lowering *l)
{
    const dx_dtype dtype = complex_dtype(l);
    return !dtype ? dtype : dtype == DX_COMPLEX128 ? DX_FLOAT64 : DX_FLOAT32;
}

static const dx_value *as_real(dxi_lowering *l)
{
    dx_shape y = dxi_lower_shape(l, DXI_OPERAND(0));
    dx_shape_append(l->ctx, &y, DXI_N(2));
    return dxi_lower_tensor(l, real_dtype(l), &y);
}

static const dx_value *as_complex(dxi_lowering *l)
{
    dx_shape y = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    y.rank -= y.rank > 0;
    dxi_paddle_require_equal(l, y.dims[y.rank], DXI_N(2), "the last axis must have size 2");
    return dxi_lower_tensor(l, complex_dtype(l), &y);
}

/* Returns the last of the transformed axes, none of which may be empty. */
static size_t last_transformed(dxi_lowering *l, const dx_shape *x)
{
    const dx_shape axes = dxi_paddle_ints(l, dx_attr_required(l->site, "axes"));
    size_t axis = 0;
    for (size_t i = 0; i < axes.rank; i++) {
        axis = dx_resolve_axis(l->site, dxi_lower_constant(l, axes.dims[i]), x->rank);
        dx_require(l->site, dx_ge(l->ctx, x->dims[axis], DXI_N(1)),
                   "cannot transform axis %zu, which is empty", axis);
    }
    return axis;
}

static const dx_expr *frequencies(dxi_lowering *l, const dx_expr *points)
{
    return DXI_FLAG("onesided") ? dx_add(l->ctx, dx_floordiv(l->ctx, points, DXI_N(2)), DXI_N(1)) : points;
}

static const dx_value *to_complex(dxi_lowering *l)
{
    dx_shape y = dxi_lower_shape(l, DXI_OPERAND(0));
    const size_t axis = last_transformed(l, &y);
    y.dims[axis] = frequencies(l, y.dims[axis]);
    return dxi_lower_tensor(l, complex_dtype(l), &y);
}

static const dx_value *to_real(dxi_lowering *l)
{
    dx_shape y = dxi_lower_shape(l, DXI_OPERAND(0));
    const size_t axis = last_transformed(l, &y);
    const int64_t size = dx_attr_int(l->site, "last_dim_size", 0);
    y.dims[axis] = size > 0 ? DXI_N(size) : dx_mul(l->ctx, dx_sub(l->ctx, y.dims[axis], DXI_N(1)), DXI_N(2));
    dx_require(l->site, dx_ge(l->ctx, y.dims[axis], DXI_N(1)), "the signal would be empty");
    return dxi_lower_tensor(l, real_dtype(l), &y);
}

static const dx_expr *count_frames(dxi_lowering *l, const dx_expr *samples, const dx_expr *length)
{
    dx_require(l->site, dx_ge(l->ctx, samples, length), "the signal is shorter than a frame");
    const dx_expr *hops =
        dx_floordiv(l->ctx, dx_sub(l->ctx, samples, length), dxi_paddle_positive(l, "hop_length"));
    return dx_add(l->ctx, hops, DXI_N(1));
}

static const dx_value *stft(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 2, 2);
    const dx_expr *length = dxi_paddle_positive(l, "n_fft");
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &DXI_SIZES(length), "the window");
    return dxi_lower_tensor(
        l, complex_dtype(l),
        &DXI_SIZES(x.dims[0], frequencies(l, length), count_frames(l, x.dims[1], length)));
}

/* Frames are [..., length, frames] along the last axis, and [frames, length, ...] along the first. */
static const dx_value *frame(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    if (!dxi_lowering_ok(l))
        return NULL;
    const bool is_last = DXI_FLAG("axis");
    const dx_expr *length = dxi_paddle_positive(l, "frame_length");
    const dx_expr *frames = count_frames(l, x.dims[is_last ? x.rank - 1 : 0], length);
    dx_shape y = {0};
    dxi_lower_append(l, &y, &x, 0, is_last ? x.rank - 1 : 0);
    dx_shape_append(l->ctx, &y, is_last ? length : frames);
    dx_shape_append(l->ctx, &y, is_last ? frames : length);
    dxi_lower_append(l, &y, &x, is_last ? x.rank : 1, x.rank);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dx_value *overlap_add(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    if (!dxi_lowering_ok(l))
        return NULL;
    const bool is_last = DXI_FLAG("axis");
    const size_t first = is_last ? x.rank - 2 : 0;
    const dx_expr *hops = dx_sub(l->ctx, x.dims[first + is_last], DXI_N(1));
    dx_shape y = {0};
    dxi_lower_append(l, &y, &x, 0, first);
    dx_shape_append(
        l->ctx, &y,
        dx_add(l->ctx, dx_mul(l->ctx, hops, dxi_paddle_positive(l, "hop_length")), x.dims[first + !is_last]));
    dxi_lower_append(l, &y, &x, first + 2, x.rank);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dxi_paddle_row rows[] = {
    {"as_complex", as_complex},
    {"as_real", as_real},
    {"fft_c2c", to_complex},
    {"fft_c2r", to_real, .is_misrecorded = true},
    {"fft_r2c", to_complex, .is_misrecorded = true},
    {"frame", frame},
    {"overlap_add", overlap_add},
    {"stft", stft},
};

DXI_PADDLE_FAMILY(signal, rows);
