/* Operators that give the elements another shape or order. */
#include "formats/torch/operators/batch.h"

#include <string.h>

#define SHAPE "size shape"

/* The target is a list, or the shape of another tensor. */
static dx_shape target_shape(dxi_lowering *l)
{
    return dxi_has_arg(l, "other") ? dxi_arg_shape(l, "other") : dxi_arg_sizes(l, SHAPE);
}

static const dx_value *lower_reshape(dxi_lowering *l)
{
    const dx_shape target = target_shape(l);
    return dxi_lower_reshape(l, dxi_arg_self(l), &target, false);
}

static const dx_value *lower_flatten(dxi_lowering *l)
{
    const int64_t first = dxi_arg_int(l, "start_dim", 0), last = dxi_arg_int(l, "end_dim", -1);
    return dxi_lower_flatten(l, dxi_arg_self(l), first, last);
}

static const dx_value *lower_unflatten(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_ranked(l, x, 1, DX_MAX_RANK), given = dxi_arg_sizes(l, "sizes");
    const size_t axis = dxi_arg_axis(l, "dim", 0, shape.rank);
    const dx_value *line = dxi_lower_shaped(l, x, &DXI_SIZES(shape.dims[axis]));
    const dx_shape sizes = dxi_lower_shape(l, dxi_lower_reshape(l, line, &given, false));
    dx_shape target = {0};
    dxi_lower_append(l, &target, &shape, 0, axis);
    dxi_lower_append(l, &target, &sizes, 0, sizes.rank);
    dxi_lower_append(l, &target, &shape, axis + 1, shape.rank);
    return dxi_lower_reshape(l, x, &target, false);
}

static const dx_value *lower_squeeze(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const size_t rank = dxi_lower_shape(l, x).rank;
    const dx_shape axes = dxi_arg_sizes(l, "dim");
    return dxi_lower_squeeze(
        l, x, dxi_has_arg(l, "dim") ? dxi_lower_axes(l, &axes, rank) : dxi_lower_all_axes(rank));
}

static const dx_value *lower_unsqueeze(dxi_lowering *l)
{
    const int64_t axis = dxi_arg_int(l, "dim", 0);
    return dxi_lower_unsqueeze(l, dxi_arg_self(l), axis);
}

static const dx_value *lower_expand(dxi_lowering *l)
{
    const dx_shape target = target_shape(l);
    return dxi_lower_expand(l, dxi_arg_self(l), &target);
}

static const dx_value *lower_repeat(dxi_lowering *l)
{
    const dx_shape repeats = dxi_arg_sizes(l, "repeats dims");
    return dxi_lower_tile(l, dxi_arg_self(l), &repeats);
}

/* Whether the storage is large enough depends on strides. */
static const dx_value *lower_as_strided(dxi_lowering *l)
{
    const dx_shape shape = dxi_arg_sizes(l, "size");
    return dxi_lower_shaped(l, dxi_arg_self(l), &shape);
}

/* Orders of axes. */

static const dx_value *lower_permute(dxi_lowering *l)
{
    const dx_shape order = dxi_arg_sizes(l, "dims");
    return dxi_lower_permute(l, dxi_arg_self(l), &order);
}

static const dx_value *lower_transpose(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const size_t rank = dxi_lower_shape(l, x).rank;
    if (rank < 2 && !dxi_has_arg(l, "dim0 axis0"))
        return x;
    const size_t first = dxi_arg_axis(l, "dim0 axis0", -2, rank);
    return dxi_lower_swap_axes(l, x, first, dxi_arg_axis(l, "dim1 axis1", -1, rank));
}

static const dx_value *lower_reverse_axes(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape order = {dxi_lower_shape(l, x).rank};
    for (size_t axis = 0; axis < order.rank; axis++)
        order.dims[axis] = DXI_N(order.rank - 1 - axis);
    return dxi_lower_permute(l, x, &order);
}

static const dx_value *lower_move_axes(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape sources = dxi_arg_sizes(l, "source"), targets = dxi_arg_sizes(l, "destination");
    dx_shape order = {dxi_lower_shape(l, x).rank};
    const uint64_t moved = dxi_lower_axes(l, &sources, order.rank),
                   taken = dxi_lower_axes(l, &targets, order.rank);
    if (sources.rank != targets.rank)
        dx_reject(l->site, "`source` and `destination` differ in length");
    for (size_t i = 0; i < sources.rank && order.rank && dxi_lowering_ok(l); i++)
        order.dims[dxi_lower_axis(l, dxi_lower_constant(l, targets.dims[i]), order.rank)] = sources.dims[i];
    for (size_t axis = 0, next = 0; axis < order.rank && dxi_lowering_ok(l); axis++) {
        if (taken >> axis & 1)
            continue;
        while (moved >> next & 1)
            next++;
        order.dims[axis] = DXI_N(next++);
    }
    return dxi_lower_permute(l, x, &order);
}

/* Orders of elements. */

static const dx_value *lower_flip(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const size_t rank = dxi_lower_shape(l, x).rank;
    const int64_t *fixed = dxi_torch_variant(l);
    const dx_shape listed = fixed ? DXI_SIZES(DXI_N(*fixed)) : dxi_arg_sizes(l, "dims");
    const uint64_t axes = dxi_lower_axes(l, &listed, rank);
    for (size_t axis = 0; axis < rank; axis++)
        if (axes >> axis & 1)
            x = dxi_lower_slice(l, x, axis, NULL, NULL, DXI_N(-1));
    return x;
}

static const dx_value *lower_rotation(dxi_lowering *l)
{
    const dx_value *x = dxi_lower_same_type(l, dxi_arg_self(l));
    const size_t rank = dxi_lower_ranked(l, x, 2, DX_MAX_RANK).rank;
    const dx_shape axes = dxi_has_arg(l, "dims") ? dxi_arg_sizes(l, "dims") : DXI_SIZES(DXI_N(0), DXI_N(1));
    const size_t first = dxi_lower_axis(l, dxi_lower_constant(l, axes.dims[0]), rank);
    const size_t second = dxi_lower_axis(l, dxi_lower_constant(l, axes.dims[1]), rank);
    return dxi_arg_int(l, "k", 1) % 2 ? dxi_lower_swap_axes(l, x, first, second) : x;
}

static const dx_value *lower_in_same_shape(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dxi_lower_ranked(l, x, *(const size_t *)dxi_torch_variant(l), DX_MAX_RANK);
    return dxi_lower_same_type(l, x);
}

static const dx_value *lower_triangle(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_node *step = DXI_STEP(l, "Trilu", x, dxi_arg(l, "diagonal"));
    dx_node_set_int(step, "upper", dxi_torch_variant(l) != NULL);
    return dxi_lower_run(l, step);
}

static const dx_value *lower_channel_shuffle(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_expr *channels = dxi_lower_ranked(l, x, 3, DX_MAX_RANK).dims[1];
    dx_require(l->site, dx_divides(l->ctx, dxi_required_size(l, "groups"), channels),
               "the channels must be a multiple of `groups`");
    return dxi_lower_same_type(l, x);
}

/* The rules take exactly one axis before the channels. */
static const dx_value *lower_pixel_shuffle(dxi_lowering *l)
{
    enum { IMAGE_RANK = 3 };
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, IMAGE_RANK, DX_MAX_RANK), image = DXI_SIZES(DXI_N(1));
    dxi_lower_append(l, &image, &shape, shape.rank - IMAGE_RANK, shape.rank);
    dx_node *step = DXI_STEP(l, dxi_torch_variant(l), dxi_lower_shaped(l, x, &image));
    dx_node_set_int(step, "blocksize", dxi_arg_int(l, "upscale_factor downscale_factor", 0));
    image = dxi_lower_shape(l, dxi_lower_run(l, step));
    shape.rank -= dxi_lowering_ok(l) ? IMAGE_RANK : 0;
    dxi_lower_append(l, &shape, &image, 1, image.rank);
    return dxi_lower_shaped(l, x, &shape);
}

/* Padding. The amounts come in pairs, from the last axis on. */

static void require_source(dxi_lowering *l, const char *mode, const dx_expr *size, const dx_expr *amount,
                           size_t axis)
{
    if (strcmp(mode, "reflect") == 0)
        dx_require(l->site, dx_lt(l->ctx, amount, size),
                   "cannot pad axis %zu by reflection: it must be longer than the padding", axis);
    if (strcmp(mode, "circular") == 0)
        dx_require(l->site, dx_le(l->ctx, amount, size),
                   "cannot pad axis %zu in a circle: it would wrap more than once", axis);
}

static const dx_value *lower_pad(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const char *mode = dxi_arg_string(l, "mode", dxi_torch_variant(l));
    const dx_shape amounts = dxi_arg_sizes(l, "pad padding");
    const dx_shape shape = dxi_lower_ranked(l, x, amounts.rank / 2, DX_MAX_RANK / 2);
    dx_shape pads = {2 * shape.rank};
    for (size_t i = 0; i < pads.rank; i++) {
        const size_t axis = shape.rank - 1 - i / 2;
        pads.dims[axis + i % 2 * shape.rank] = i < amounts.rank ? amounts.dims[i] : DXI_N(0);
        if (i < amounts.rank)
            require_source(l, mode, shape.dims[axis], amounts.dims[i], axis);
    }
    if (strcmp(mode, "reflect") == 0 || strcmp(mode, "replicate") == 0)
        dxi_require_image(l, x, amounts.rank / 2);
    if (strcmp(mode, "constant") != 0)
        return dxi_lower_pad(l, dxi_lower_same_type(l, x), &pads, "constant", NULL);
    return shape.rank ? dxi_lower_pad(l, x, &pads, mode, dxi_arg(l, "value")) : x;
}

static const dxi_torch_operator_row rows[] = {
    {"_reshape_alias _unsafe_view reshape reshape_as view view_as", lower_reshape},
    {"flatten ravel", lower_flatten},
    {"unflatten", lower_unflatten},
    {"squeeze", lower_squeeze},
    {"unsqueeze", lower_unsqueeze},
    {"broadcast_to expand expand_as", lower_expand},
    {"repeat tile", lower_repeat},
    {"as_strided resize", lower_as_strided},
    {"permute", lower_permute},
    {"adjoint matrix_H mH mT swapaxes swapdims t transpose", lower_transpose},
    {"numpy_T", lower_reverse_axes},
    {"moveaxis movedim", lower_move_axes},
    {"flip", lower_flip},
    {"flipud", lower_flip, &(const int64_t){0}},
    {"fliplr", lower_flip, &(const int64_t){1}},
    {"rot90", lower_rotation},
    {"as_strided_scatter fft_fftshift fft_ifftshift roll", lower_in_same_shape, &(const size_t){0}},
    {"fill_diagonal", lower_in_same_shape, &(const size_t){2}},
    {"tril", lower_triangle},
    {"triu", lower_triangle, "upper"},
    {"channel_shuffle native_channel_shuffle", lower_channel_shuffle},
    {"pixel_shuffle", lower_pixel_shuffle, "DepthToSpace"},
    {"pixel_unshuffle", lower_pixel_shuffle, "SpaceToDepth"},
    {"constant_pad_nd pad", lower_pad, "constant"},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", lower_pad, "reflect"},
    {"replication_pad1d replication_pad2d replication_pad3d", lower_pad, "replicate"},
    {"_pad_circular", lower_pad, "circular"},
};

const dxi_torch_family dxi_torch_layout = {rows, DX_COUNT(rows), .gives_views = true};
