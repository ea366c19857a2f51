/* Lowerings that slide a window over [batch, channels, spatial axes...]. Move other layouts into that one
 * first. They take any dtype, and give that of the input. */
#ifndef DXI_LOWERING_WINDOWS_H
#define DXI_LOWERING_WINDOWS_H

#include "formats/lowering/lowering.h"

/* Each list is empty for its default, or has one constant for all spatial axes, or one for each. */
typedef struct dxi_sliding {
    dx_shape kernel;  /* Of a pool. */
    dx_shape strides; /* A pool's default is its kernel. */
    dx_shape dilations;
    dx_shape pads;           /* Of both ends. */
    dx_shape output_padding; /* Of a transposed convolution. */
    int64_t groups;          /* 0 stands for 1. */
    bool pads_to_same;       /* In place of the pads, as ONNX's SAME_UPPER. */
    bool rounds_up;          /* Of a pool. Its last window must start before the padding at the end does. */
} dxi_sliding;

/* Returns such a list with one item for each axis. `fallback` is NULL if it has no default. */
dx_shape dxi_lower_per_axis(dxi_lowering *l, const dx_shape *list, size_t axes, const dx_expr *fallback);

/* `bias` may be NULL. The weight is laid out as in ONNX. */
const dx_value *dxi_lower_conv(dxi_lowering *l, const dx_value *x, const dx_value *weight,
                               const dx_value *bias, const dxi_sliding *window);
const dx_value *dxi_lower_conv_transpose(dxi_lowering *l, const dx_value *x, const dx_value *weight,
                                         const dx_value *bias, const dxi_sliding *window);
/* Any pool. Requires that each spatial axis of the result has an element. */
const dx_value *dxi_lower_pool(dxi_lowering *l, const dx_value *x, const dxi_sliding *window);

/* Gives the last axes these sizes, as interpolation and adaptive pools do. It takes any layout, and requires
 * that none of those axes is empty in `x`. */
const dx_value *dxi_lower_resample(dxi_lowering *l, const dx_value *x, const dx_shape *sizes);

#endif
