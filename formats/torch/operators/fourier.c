/* Fourier transforms, on complex dtypes. A step of ONNX's DFT, on pairs of floats, counts the work of each.
 */
#include "formats/lowering/layout.h"
#include "formats/torch/promotion.h"

typedef enum transform_kind { COMPLEX, FROM_REAL, TO_REAL } transform_kind;

typedef struct transform {
    transform_kind kind;
    size_t default_axes; /* How many, from the last. 0 is all, or as many as there are lengths. */
} transform;

static void count_work(dxi_lowering *l, const dx_shape *shape, size_t axis)
{
    const dx_expr *lines = dx_mul(l->ctx, dxi_lower_volume(l, shape, 0, axis),
                                  dxi_lower_volume(l, shape, axis + 1, shape->rank));
    const dx_value *pairs = dxi_lower_tensor(l, DX_FLOAT32, &DXI_SIZES(lines, shape->dims[axis], DXI_N(2)));
    DXI_APPLY(l, "DFT", pairs, NULL, dxi_lower_scalar(l, DX_INT64, DXI_N(1)));
}

static dx_shape transformed_axes(dxi_lowering *l, const transform *how, size_t rank, size_t lengths)
{
    if (dxi_has_arg(l, "dim"))
        return dxi_arg_sizes(l, "dim");
    dx_shape axes = {0};
    for (size_t count = how->default_axes ? how->default_axes : lengths ? lengths : rank; count > 0; count--)
        dx_shape_append(l->ctx, &axes, DXI_N(-(int64_t)count));
    return axes;
}

static const dx_expr *half_spectrum(dxi_lowering *l, const dx_expr *length)
{
    return dx_add(l->ctx, dx_floordiv(l->ctx, length, DXI_N(2)), DXI_N(1));
}

static const dx_value *lower_transform(dxi_lowering *l)
{
    const transform *how = dxi_torch_variant(l);
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, 1, DX_MAX_RANK);
    const dx_shape lengths = dxi_arg_sizes(l, "n s"),
                   axes = transformed_axes(l, how, shape.rank, lengths.rank);
    for (size_t i = 0; i < axes.rank && dxi_lowering_ok(l); i++) {
        const size_t axis = dxi_lower_axis(l, dxi_lower_constant(l, axes.dims[i]), shape.rank);
        const bool is_last = i + 1 == axes.rank;
        const dx_expr **size = &shape.dims[axis];
        if (i < lengths.rank && lengths.dims[i] != DXI_N(-1))
            *size = lengths.dims[i];
        else if (is_last && how->kind == TO_REAL)
            *size =
                dxi_arg_size(l, "last_dim_size", dx_mul(l->ctx, DXI_N(2), dx_sub(l->ctx, *size, DXI_N(1))));
        dx_require(l->site, dx_ge(l->ctx, *size, DXI_N(1)), "there is nothing to transform along axis %zu",
                   axis);
        count_work(l, &shape, axis);
        if (is_last && how->kind == FROM_REAL && dxi_arg_bool(l, "onesided", true))
            *size = half_spectrum(l, *size);
    }
    const dx_dtype parts = dxi_real_dtype(dxi_floating_dtype(dxi_dtype_of_value(x)));
    return dxi_lower_tensor(l, how->kind == TO_REAL ? parts : dxi_complex_dtype(parts), &shape);
}

static const dx_value *lower_short_time(dxi_lowering *l)
{
    dx_ctx *ctx = l->ctx;
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, 1, 2);
    const dx_expr *frame = dxi_required_size(l, "n_fft");
    const dx_expr *hop = dxi_arg_size(l, "hop_length", dx_floordiv(ctx, frame, DXI_N(4)));
    const dx_dtype dtype = dxi_result_dtype(l, "self window");
    const bool is_complex = dxi_is_complex_dtype(dtype);
    shape.rank -= shape.rank > 0;
    const dx_expr *slack = dx_sub(ctx, shape.dims[shape.rank], frame);
    if (dxi_arg_bool(l, "align_to_window", false))
        return dxi_lower_give_up(l, "frames that are aligned to the window are not followed");
    dx_require(l->site, dx_ge(ctx, slack, DXI_N(0)), "the signal is shorter than a frame");
    dx_shape_append(ctx, &shape, frame);
    dx_shape_append(ctx, &shape, dx_add(ctx, dx_floordiv(ctx, slack, hop), DXI_N(1)));
    if (!dxi_lowering_ok(l))
        return NULL;
    count_work(l, &shape, shape.rank - 2);
    if (dxi_arg_bool(l, "onesided", !is_complex))
        shape.dims[shape.rank - 2] = half_spectrum(l, frame);
    if (dxi_arg_bool(l, "return_complex", is_complex))
        return dxi_lower_tensor(l, dxi_complex_dtype(dtype), &shape);
    dx_shape_append(ctx, &shape, DXI_N(2));
    return dxi_lower_tensor(l, dxi_real_dtype(dtype), &shape);
}

static const dx_value *lower_inverse_short_time(dxi_lowering *l)
{
    dx_ctx *ctx = l->ctx;
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, 2, 3);
    const dx_expr *frame = dxi_required_size(l, "n_fft"), *half = dx_floordiv(ctx, frame, DXI_N(2));
    const dx_expr *hop = dxi_arg_size(l, "hop_length", dx_floordiv(ctx, frame, DXI_N(4)));
    if (!dxi_lowering_ok(l))
        return NULL;
    const dx_expr **bins = &shape.dims[shape.rank - 2], *frames = shape.dims[shape.rank - 1];
    dx_require(l->site, dx_or(ctx, dx_eq(ctx, *bins, frame), dx_eq(ctx, *bins, half_spectrum(l, frame))),
               "the frequencies do not fit `n_fft`");
    dx_require(l->site, dx_ge(ctx, dxi_lower_volume(l, &shape, 0, shape.rank), DXI_N(1)),
               "the spectrogram is empty");
    *bins = frame;
    count_work(l, &shape, shape.rank - 2);
    const dx_expr *covered = dx_add(ctx, frame, dx_mul(ctx, hop, dx_sub(ctx, frames, DXI_N(1))));
    *bins = dxi_arg_size(
        l, "length", dx_sub(ctx, covered, dx_mul(ctx, half, DXI_N(dxi_arg_bool(l, "center", true) ? 2 : 0))));
    dx_require(l->site, dx_ge(ctx, *bins, DXI_N(1)), "the signal would be empty");
    shape.rank--;
    const dx_dtype dtype = dxi_dtype_of_value(x);
    return dxi_lower_tensor(l, dxi_arg_bool(l, "return_complex", false) ? dtype : dxi_real_dtype(dtype),
                            &shape);
}

/* The variant is set for those of a real signal. */
static const dx_value *lower_frequencies(dxi_lowering *l)
{
    const dx_expr *length = dxi_required_size(l, "n");
    return dxi_lower_tensor(l, dxi_arg_dtype(l, DX_FLOAT32),
                            &DXI_SIZES(dxi_torch_variant(l) ? half_spectrum(l, length) : length));
}

#define TRANSFORM(...)                  \
    lower_transform, &(const transform) \
    {                                   \
        __VA_ARGS__                     \
    }

static const dxi_torch_operator_row rows[] = {
    {"fft_fft fft_ifft", TRANSFORM(COMPLEX, 1)},
    {"fft_fft2 fft_ifft2", TRANSFORM(COMPLEX, 2)},
    {"_fft_c2c fft_fftn fft_ifftn", TRANSFORM(COMPLEX)},
    {"fft_ihfft fft_rfft", TRANSFORM(FROM_REAL, 1)},
    {"fft_ihfft2 fft_rfft2", TRANSFORM(FROM_REAL, 2)},
    {"_fft_r2c fft_ihfftn fft_rfftn", TRANSFORM(FROM_REAL)},
    {"fft_hfft fft_irfft", TRANSFORM(TO_REAL, 1)},
    {"fft_hfft2 fft_irfft2", TRANSFORM(TO_REAL, 2)},
    {"_fft_c2r fft_hfftn fft_irfftn", TRANSFORM(TO_REAL)},
    {"stft.default", lower_short_time},
    {"istft", lower_inverse_short_time},
    {"fft_fftfreq", lower_frequencies},
    {"fft_rfftfreq", lower_frequencies, "real"},
};

const dxi_torch_family dxi_torch_fourier = {rows, DX_COUNT(rows)};
