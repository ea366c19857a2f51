/* Fourier transforms, as products with a real matrix: each real number of the result is a sum over the real
 * numbers of one signal or frame. That is an upper bound, since a fast transform needs far fewer. */
#include "passes/cost/counters.h"

static const dx_expr *transform(dx_ctx *ctx, dxi_counting *c, const dx_expr *samples, const dx_expr *parts)
{
    c->is_upper_bound = true;
    return dx_mul(ctx, dxi_operand_elements(c, DXI_RESULT), dx_mul(ctx, samples, parts));
}

/* `dft_length` cuts a longer signal, and pads a shorter one with zeros that need no work. */
const dx_expr *dxi_count_dft(dx_ctx *ctx, dxi_counting *c)
{
    enum { LENGTH = 1 };
    const dx_expr *parts = dxi_operand_size(c, 0, -1);
    size_t axis = 0;
    if (c->reason || !dxi_read_dft_axis(c->node, &axis))
        return dxi_no_count(c, "the axis is not constant");
    const dx_expr *samples = dxi_operand_size(c, 0, (int)axis), *length = dxi_operand_scalar(c, LENGTH);
    if (length && dxi_int_attr(c->node, "onesided", 0) && dxi_int_attr(c->node, "inverse", 0))
        length = dx_add(ctx, dx_floordiv(ctx, length, dx_integer(ctx, 2)), dx_integer(ctx, 1));
    return transform(ctx, c, length ? dx_min(ctx, samples, length) : samples, parts);
}

static const dx_expr *frame_length(dxi_counting *c)
{
    enum { WINDOW = 2, FRAME_LENGTH };
    if (dxi_has_operand(c, WINDOW))
        return dxi_operand_size(c, WINDOW, 0);
    if (!dxi_has_operand(c, FRAME_LENGTH))
        return dxi_operand_size(c, 0, 1);
    const dx_expr *length = dxi_operand_scalar(c, FRAME_LENGTH);
    return length ? length : dxi_no_count(c, "the length of a frame is unknown");
}

/* A real signal may lack the axis of parts. */
const dx_expr *dxi_count_stft(dx_ctx *ctx, dxi_counting *c)
{
    const dx_expr *parts = dxi_operand_volume(c, 0, 2);
    return transform(ctx, c, frame_length(c), parts);
}
