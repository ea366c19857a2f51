/* The sliding window of convolution and pooling, and the layouts of the tensors that it slides over. */
#ifndef DXI_RULES_WINDOW_H
#define DXI_RULES_WINDOW_H

#include "infer/rules/helpers/common.h"

/* Batch and channels come before the spatial axes. */
enum { DXI_FIRST_SPATIAL_AXIS = 2 };

/* The window along one spatial axis. */
typedef struct dxi_window_axis {
    const dx_expr *kernel, *extent; /* The kernel's size, before and after dilation. */
    const dx_expr *stride, *pad_begin, *pad_end;
} dxi_window_axis;

typedef struct dxi_window {
    enum { DXI_PAD_EXPLICIT, DXI_PAD_VALID, DXI_PAD_SAME } padding; /* Pads are 0 unless explicit. */
    bool is_dilated;
    size_t rank;
    dxi_window_axis axes[DX_MAX_RANK];
} dxi_window;

/* Reads `auto_pad`, `pads`, `strides` and `dilations` for a kernel of these spatial sizes. */
dxi_window dxi_read_window(dx_ctx *ctx, dx_site *site, const dx_shape *kernel);

/* Returns how far the padded input reaches past the first window. It is negative if none fits. */
const dx_expr *dxi_window_slack(dx_ctx *ctx, const dxi_window_axis *axis, const dx_expr *size);

/* Requires that the window fits along a spatial axis of that size, and returns its positions. */
const dx_expr *dxi_window_positions(dx_ctx *ctx, dx_site *site, const dxi_window *window, size_t axis,
                                    const dx_expr *size);

/* Returns `slack / stride + 1` with the quotient rounded toward 0, as onnxruntime does where it lets a window
 * overhang: one that does so by less than a stride has a position. The result may be negative. */
const dx_expr *dxi_truncated_positions(dx_ctx *ctx, dx_site *site, const dx_expr *slack,
                                       const dx_expr *stride);

/* Requires that the positions along a spatial axis are not negative, and returns them. */
const dx_expr *dxi_nonnegative_positions(dx_ctx *ctx, dx_site *site, size_t axis, const dx_expr *positions);

/* Returns whether the attribute `pads` holds a negative amount. */
bool dxi_has_negative_pad(dx_site *site);

/* Returns the size that `positions` windows cover, less the padding. */
const dx_expr *dxi_window_cover(dx_ctx *ctx, const dxi_window_axis *axis, const dx_expr *positions);

/* [N, ..., C] to [N, C, ...], and back. */
void dxi_move_channels_first(dx_shape *shape);
void dxi_move_channels_last(dx_shape *shape);

#endif
