/* Most operators on images also take one image alone, with no batch axis. */
#ifndef DXI_TORCH_BATCH_H
#define DXI_TORCH_BATCH_H

#include "formats/lowering/layout.h"
#include "formats/lowering/windows.h"
#include "formats/torch/arguments.h"

/* Requires that no axis from `first` on is empty. Many kernels take an empty batch, and nothing else that is
 * empty. */
static inline void dxi_require_filled(dxi_lowering *l, const dx_value *x, size_t first)
{
    const dx_shape shape = dxi_lower_shape(l, x);
    for (size_t axis = first; axis < shape.rank; axis++)
        dx_require(l->site, dx_ge(l->ctx, shape.dims[axis], DXI_N(1)), "axis %zu must not be empty", axis);
}

/* The same for all but the batch, if the channels and that many axes follow it. */
static inline void dxi_require_image(dxi_lowering *l, const dx_value *x, size_t axes)
{
    dxi_require_filled(l, x, dxi_lower_ranked(l, x, axes + 1, axes + 2).rank > axes + 1);
}

/* Returns `x`, which has channels and that many more axes, with a batch axis. */
static inline const dx_value *dxi_batched(dxi_lowering *l, const dx_value *x, size_t axes)
{
    return dxi_lower_ranked(l, x, axes + 1, axes + 2).rank == axes + 1 ? dxi_lower_unsqueeze(l, x, 0) : x;
}

/* Returns the result `y` without its batch axis, if the input `x` had none. */
static inline const dx_value *dxi_batched_as(dxi_lowering *l, const dx_value *y, const dx_value *x,
                                             size_t axes)
{
    return dxi_lower_shape(l, x).rank == axes + 1 ? dxi_lower_squeeze(l, y, 1) : y;
}

/* Returns the window of a convolution or a pool, in one group. */
static inline dxi_sliding dxi_arg_window(dxi_lowering *l)
{
    dxi_sliding window = {.kernel = dxi_arg_sizes(l, "kernel_size")};
    window.strides = dxi_arg_sizes(l, "stride");
    window.dilations = dxi_arg_sizes(l, "dilation");
    const char *padding = dxi_arg_string(l, "padding", NULL);
    window.pads_to_same = padding && *padding == 's'; /* It is "same" or "valid". */
    if (!padding)
        window.pads = dxi_arg_sizes(l, "padding");
    window.rounds_up = dxi_arg_bool(l, "ceil_mode", false);
    return window;
}

#endif
