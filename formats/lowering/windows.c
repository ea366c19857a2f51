#include "formats/lowering/windows.h"

#include <string.h>

enum { FIRST_SPATIAL_AXIS = 2 };

dx_shape dxi_lower_per_axis(dxi_lowering *l, const dx_shape *list, size_t axes, const dx_expr *fallback)
{
    dx_shape all = {0};
    if (list->rank > 1 ? list->rank != axes : list->rank == 0 && !fallback)
        dx_reject(l->site, "an argument has %zu values for %zu spatial axes", list->rank, axes);
    for (size_t axis = 0; axis < axes && dxi_lowering_ok(l); axis++)
        dx_shape_append(l->ctx, &all, list->rank ? list->dims[list->rank > 1 ? axis : 0] : fallback);
    return all;
}

static void set_per_axis(dxi_lowering *l, dx_node *step, const char *name, const dx_shape *list, size_t axes)
{
    if (list->rank == 0)
        return;
    const dx_shape all = dxi_lower_per_axis(l, list, axes, NULL);
    dxi_lower_set_ints(l, step, name, &all);
}

static size_t set_window(dxi_lowering *l, dx_node *step, const dx_value *x, const dxi_sliding *window)
{
    const size_t rank = dxi_lower_ranked(l, x, FIRST_SPATIAL_AXIS + 1, DX_MAX_RANK / 2).rank;
    const size_t axes = rank ? rank - FIRST_SPATIAL_AXIS : 0;
    set_per_axis(l, step, "kernel_shape", &window->kernel, axes);
    set_per_axis(l, step, "strides", window->strides.rank ? &window->strides : &window->kernel, axes);
    set_per_axis(l, step, "dilations", &window->dilations, axes);
    if (window->pads_to_same) {
        dx_node_set_string(step, "auto_pad", "SAME_UPPER");
        return axes;
    }
    const dx_shape one_end = dxi_lower_per_axis(l, &window->pads, axes, DXI_N(0));
    dx_shape pads = one_end;
    dxi_lower_append(l, &pads, &one_end, 0, axes);
    dxi_lower_set_ints(l, step, "pads", &pads);
    return axes;
}

static const dx_value *convolve(dxi_lowering *l, const char *op, const dx_value *x, const dx_value *weight,
                                const dx_value *bias, const dxi_sliding *window)
{
    const dx_value *input = dxi_lower_as_float(l, x);
    weight = dxi_lower_cast(l, weight, dxi_dtype_of_value(input));
    dx_node *step = DXI_STEP(l, op, input, weight, dxi_lower_cast(l, bias, dxi_dtype_of_value(input)));
    const size_t axes = set_window(l, step, x, window);
    if (strcmp(op, "ConvTranspose") == 0)
        set_per_axis(l, step, "output_padding", &window->output_padding, axes);
    dx_node_set_int(step, "group", window->groups ? window->groups : 1);
    return dxi_lower_cast(l, dxi_lower_run(l, step), dxi_dtype_of_value(x));
}

const dx_value *dxi_lower_conv(dxi_lowering *l, const dx_value *x, const dx_value *weight,
                               const dx_value *bias, const dxi_sliding *window)
{
    return convolve(l, "Conv", x, weight, bias, window);
}

const dx_value *dxi_lower_conv_transpose(dxi_lowering *l, const dx_value *x, const dx_value *weight,
                                         const dx_value *bias, const dxi_sliding *window)
{
    return convolve(l, "ConvTranspose", x, weight, bias, window);
}

const dx_value *dxi_lower_pool(dxi_lowering *l, const dx_value *x, const dxi_sliding *window)
{
    dx_node *step = DXI_STEP(l, "MaxPool", dxi_lower_as_float(l, x));
    set_window(l, step, x, window);
    dx_node_set_int(step, "ceil_mode", window->rounds_up);
    const dx_value *y = dxi_lower_run(l, step);
    const dx_shape shape = dxi_lower_shape(l, y);
    for (size_t axis = FIRST_SPATIAL_AXIS; axis < shape.rank; axis++)
        dx_require(l->site, dx_ge(l->ctx, shape.dims[axis], DXI_N(1)),
                   "the kernel is larger than the padded input along axis %zu", axis);
    return dxi_lower_cast(l, y, dxi_dtype_of_value(x));
}

const dx_value *dxi_lower_resample(dxi_lowering *l, const dx_value *x, const dx_shape *sizes)
{
    dx_shape shape = dxi_lower_ranked(l, x, sizes->rank, DX_MAX_RANK);
    for (size_t i = 0; i < sizes->rank && dxi_lowering_ok(l); i++) {
        const size_t axis = shape.rank - sizes->rank + i;
        dx_require(l->site, dx_ge(l->ctx, shape.dims[axis], DXI_N(1)),
                   "cannot resample axis %zu, which is empty", axis);
        shape.dims[axis] = sizes->dims[i];
    }
    return dxi_lower_tensor(l, dxi_dtype_of_value(x), &shape);
}
