/* Operators that reshape, reorder, repeat, join and pad. */
#include "formats/paddle/operators.h"

static size_t first_rank(dxi_lowering *l)
{
    return dxi_lower_shape(l, DXI_OPERAND(0)).rank;
}

/* Reshaping. A 0 in the target copies the input's size, but stays 0 if the input is empty. The two agree for
 * a size that can be 0 only when it empties the input, such as a count of boxes, so such a target needs no
 * requirement. */

static bool is_positive(dxi_lowering *l, const dx_expr *size)
{
    return dxi_lower_holds(l, dx_ge(l->ctx, size, DXI_N(1)));
}

/* Returns the rank if no axis has that size. */
static size_t find_size(const dx_shape *shape, const dx_expr *size)
{
    size_t axis = 0;
    while (axis < shape->rank && shape->dims[axis] != size)
        axis++;
    return axis;
}

/* Fills in a 0 if it is the only size that may be empty. */
static dx_shape with_size_copied(dxi_lowering *l, dx_shape target, const dx_shape *x)
{
    const size_t copied = find_size(&target, DXI_N(0));
    bool is_alone = copied < target.rank && copied < x->rank;
    for (size_t i = 0; i < target.rank && is_alone; i++)
        is_alone = i == copied || target.dims[i] == DXI_N(-1) || is_positive(l, target.dims[i]);
    if (is_alone)
        target.dims[copied] = x->dims[copied];
    return target;
}

/* Returns what the -1 stands for once the sizes that may be 0 have cancelled out, or -1 if they do not. */
static const dx_expr *remaining_size(dxi_lowering *l, dx_shape x, dx_shape target, size_t open)
{
    const dx_expr *cancelled = DXI_N(1);
    for (size_t i = 0; i < target.rank; i++) {
        if (i == open || is_positive(l, target.dims[i]))
            continue;
        const size_t axis = find_size(&x, target.dims[i]);
        if (axis == x.rank)
            return DXI_N(-1);
        cancelled = dx_mul(l->ctx, cancelled, x.dims[axis]);
        x.dims[axis] = target.dims[i] = DXI_N(1);
    }
    if (cancelled == DXI_N(1))
        return DXI_N(-1);
    const dx_expr *rest = dxi_lower_volume(l, &x, 0, x.rank);
    dx_require(l->site, dx_or(l->ctx, dx_ge(l->ctx, cancelled, DXI_N(1)), dx_ge(l->ctx, rest, DXI_N(1))),
               "cannot tell the size for -1: the input has more empty axes than the target");
    return dxi_lower_shape(l, dxi_lower_reshape(l, dxi_lower_tensor(l, DX_BOOL, &x), &target, false))
        .dims[open];
}

/* With one 0 in the target, the two also agree if only that axis is empty. */
static void trust_that_zeros_copy(dxi_lowering *l, const dx_shape *x, const dx_shape *given)
{
    size_t zeros = 0;
    for (size_t axis = 0; axis < given->rank; axis++)
        zeros += given->dims[axis] == DXI_N(0);
    for (size_t axis = 0; zeros > 0 && axis < x->rank; axis++)
        if ((zeros > 1 || given->dims[axis] != DXI_N(0)) && !is_positive(l, x->dims[axis]))
            dx_take_on_trust(l->site, dx_ge(l->ctx, x->dims[axis], DXI_N(1)),
                             "a reshape that copies a size by 0 has an input that is not empty");
}

static const dx_value *reshape(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0)), given = dxi_paddle_list(l, 1, "shape");
    const dx_expr *volume = dxi_lower_volume(l, &x, 0, x.rank);
    if (!dxi_lowering_ok(l) || is_positive(l, volume))
        return dxi_lower_reshape(l, DXI_OPERAND(0), &given, true);
    trust_that_zeros_copy(l, &x, &given);
    dx_shape target = with_size_copied(l, given, &x);
    const size_t open = find_size(&target, DXI_N(-1));
    if (open < target.rank)
        target.dims[open] = remaining_size(l, x, target, open);
    const bool is_literal =
        dxi_lower_holds(l, dx_eq(l->ctx, volume, dxi_lower_volume(l, &target, 0, target.rank)));
    return dxi_lower_reshape(l, DXI_OPERAND(0), is_literal ? &target : &given, !is_literal);
}

static const dx_value *flatten(dxi_lowering *l)
{
    return dxi_lower_flatten(l, DXI_OPERAND(0), DXI_INTEGER("start_axis"), DXI_INTEGER("stop_axis"));
}

static const dx_value *squeeze(dxi_lowering *l)
{
    const dx_shape axes = dxi_paddle_list(l, 1, "axis");
    return dxi_lower_squeeze(l, DXI_OPERAND(0), dxi_paddle_axes(l, &axes, first_rank(l)));
}

/* Each axis is counted in the result of those before it. */
static const dx_value *unsqueeze(dxi_lowering *l)
{
    const dx_shape axes = dxi_paddle_list(l, 1, "axis");
    const dx_value *x = DXI_APPLY(l, "Identity", DXI_OPERAND(0));
    for (size_t i = 0; i < axes.rank; i++)
        x = dxi_lower_unsqueeze(l, x, dxi_lower_constant(l, axes.dims[i]));
    return x;
}

static const dx_value *transpose(dxi_lowering *l)
{
    const dx_shape order = dxi_paddle_ints(l, "perm");
    return dxi_lower_permute(l, DXI_OPERAND(0), &order);
}

static const dx_value *flip(dxi_lowering *l)
{
    const dx_shape listed = dxi_paddle_list(l, 1, "axis");
    const size_t rank = first_rank(l);
    const uint64_t axes = listed.rank ? dxi_paddle_axes(l, &listed, rank) : 0;
    const dx_value *x = DXI_OPERAND(0);
    for (size_t axis = 0; axis < rank; axis++)
        if (axes >> axis & 1)
            x = dxi_lower_slice(l, x, axis, NULL, NULL, DXI_N(-1));
    return x;
}

/* The elements of a list of sizes are followed. */
static const dx_value *roll(dxi_lowering *l)
{
    const dx_value *x = DXI_OPERAND(0);
    const dx_shape axes = dxi_paddle_ints(l, "axis");
    dxi_paddle_axes(l, &axes, first_rank(l));
    const size_t count = dx_type_contents(dx_value_type(x)).count;
    if (count == 0 || first_rank(l) != 1 || axes.rank > 1)
        return dxi_paddle_same_shape(l);
    const dx_expr *first = dx_mod(l->ctx, dx_neg(l->ctx, dxi_paddle_number(l, 1, "shifts")), DXI_N(count));
    const dx_value *twice = dxi_lower_concat(l, DXI_VALUES(x, x), 0);
    return dxi_lower_slice(l, twice, 0, first, dx_add(l->ctx, first, DXI_N(count)), NULL);
}

static const dx_value *triangle(dxi_lowering *l)
{
    dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    return dxi_paddle_same_shape(l);
}

/* Repeating. */

static const dx_value *expand(dxi_lowering *l)
{
    const dx_shape target = dxi_paddle_list(l, 1, "shape");
    return dxi_lower_expand(l, DXI_OPERAND(0), &target);
}

static const dx_value *expand_as(dxi_lowering *l)
{
    const dx_shape target =
        DXI_OPERAND(1) ? dxi_lower_shape(l, DXI_OPERAND(1)) : dxi_paddle_ints(l, "target_shape");
    return dxi_lower_expand(l, DXI_OPERAND(0), &target);
}

static const dx_value *broadcast_tensors(dxi_lowering *l)
{
    const dxi_lower_values tensors = dxi_paddle_vector(l, 0);
    const dx_shape shape =
        dxi_lower_shape(l, dxi_lower_elementwise(l, NULL, DX_BOOL, DX_BOOL, tensors.items, tensors.count));
    for (size_t i = 0; i < tensors.count; i++)
        dxi_paddle_give_item(l, 0, i, DXI_APPLY(l, "Expand", tensors.items[i], dxi_lower_vector(l, &shape)));
    return NULL;
}

static const dx_value *meshgrid(dxi_lowering *l)
{
    const dxi_lower_values lines = dxi_paddle_vector(l, 0);
    dx_shape grid = {0}, along = {0};
    for (size_t i = 0; i < lines.count && dxi_lowering_ok(l); i++) {
        const dx_shape line = dxi_lower_ranked(l, lines.items[i], 0, 1);
        dx_shape_append(l->ctx, &grid, dxi_lower_volume(l, &line, 0, line.rank));
        dx_shape_append(l->ctx, &along, DXI_N(1));
    }
    for (size_t i = 0; i < grid.rank; i++) {
        along.dims[i] = grid.dims[i];
        const dx_value *line = dxi_lower_reshape(l, lines.items[i], &along, false);
        dxi_paddle_give_item(l, 0, i, DXI_APPLY(l, "Expand", line, dxi_lower_vector(l, &grid)));
        along.dims[i] = DXI_N(1);
    }
    return NULL;
}

static const dx_value *tile(dxi_lowering *l)
{
    const dx_shape repeats = dxi_paddle_list(l, 1, "repeat_times");
    return dxi_lower_tile(l, DXI_OPERAND(0), &repeats);
}

static const dx_value *kron(dxi_lowering *l)
{
    const dx_shape repeats = dxi_lower_shape(l, DXI_OPERAND(1));
    return dxi_lower_same_type(l, dxi_lower_tile(l, DXI_OPERAND(0), &repeats));
}

static const dx_value *repeat_interleave(dxi_lowering *l)
{
    dx_shape shape = dxi_lower_shape(l, DXI_OPERAND(0));
    const size_t axis = dx_resolve_axis(l->site, DXI_INTEGER("axis"), shape.rank);
    shape.dims[axis] = dx_mul(l->ctx, shape.dims[axis], dxi_paddle_positive(l, "repeats"));
    return dxi_lower_shaped(l, DXI_OPERAND(0), &shape);
}

static const dx_value *repeat_each(dxi_lowering *l)
{
    dx_shape shape = dxi_lower_shape(l, DXI_OPERAND(0));
    const size_t axis = dx_resolve_axis(l->site, DXI_INTEGER("axis"), shape.rank);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &DXI_SIZES(shape.dims[axis]), "`repeats`");
    const dx_exprs repeats = dx_type_contents(dx_value_type(DXI_OPERAND(1)));
    shape.dims[axis] =
        repeats.items ? dx_sum(l->ctx, repeats.items, repeats.count) : dx_fresh_size(l->site, NULL, NULL);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &shape);
}

/* Joining. */

static const dx_value *concat(dxi_lowering *l)
{
    const dxi_lower_values parts = dxi_paddle_vector(l, 0);
    /* Concat would give a part of unknown rank fresh sizes, which is only noise after an error. */
    for (size_t i = 0; i < parts.count; i++)
        dx_input_shape(l->site, i);
    return dxi_lower_concat(l, parts.items, parts.count,
                            dxi_lower_constant(l, dxi_paddle_number(l, 1, "axis")));
}

static const dx_value *stack(dxi_lowering *l)
{
    const dxi_lower_values parts = dxi_paddle_vector(l, 0);
    return dxi_lower_stack(l, parts.items, parts.count, dx_attr_int(l->site, "axis", 0));
}

/* Padding. */

static const dx_value *pad(dxi_lowering *l)
{
    const dx_shape pairs = dxi_paddle_ints(l, "paddings");
    dx_shape pads = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = side; i < pairs.rank; i += 2)
            dx_shape_append(l->ctx, &pads, pairs.dims[i]);
    return dxi_lower_same_type(l, dxi_lower_pad(l, DXI_OPERAND(0), &pads, "constant", NULL));
}

/* The pairs start with the last spatial axis. */
static const dx_value *pad3d(dxi_lowering *l)
{
    enum { RANK = 5, SPATIAL_AXES = 3 };
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), RANK, RANK),
                   pairs = dxi_paddle_list(l, 1, "paddings");
    if (pairs.rank != (size_t)2 * SPATIAL_AXES)
        dx_reject(l->site, "`paddings` must have 6 items, not %zu", pairs.rank);
    const size_t last = dxi_paddle_channel_axis(l, RANK) == 1 ? RANK - 1 : RANK - 2;
    dx_shape y = x;
    for (size_t i = 0; i < SPATIAL_AXES && dxi_lowering_ok(l); i++) {
        const dx_expr *size = x.dims[last - i], *before = pairs.dims[2 * i], *after = pairs.dims[2 * i + 1];
        if (dxi_paddle_attribute_is(l, "mode", "reflect"))
            dx_require(l->site, dx_gt(l->ctx, size, dx_max(l->ctx, before, after)),
                       "cannot reflect axis %zu: it must be longer than its padding", last - i);
        else if (!dxi_paddle_attribute_is(l, "mode", "constant"))
            dx_require(l->site, dx_ge(l->ctx, size, DXI_N(1)),
                       "cannot pad axis %zu from its elements: it has none", last - i);
        y.dims[last - i] = dx_add(l->ctx, size, dx_add(l->ctx, before, after));
    }
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* Shuffling an image. */

static const dx_value *move_blocks(dxi_lowering *l, const char *rule, const char *factor)
{
    const size_t channels = dxi_paddle_channel_axis(l, first_rank(l));
    dxi_lower_ranked(l, DXI_OPERAND(0), 4, 4);
    dx_node *step = DXI_STEP(l, rule, dxi_lower_move_axis(l, DXI_OPERAND(0), channels, 1));
    dx_node_set_int(step, "blocksize", DXI_INTEGER(factor));
    return dxi_lower_same_type(l, dxi_lower_move_axis(l, dxi_lower_run(l, step), 1, channels));
}

static const dx_value *pixel_shuffle(dxi_lowering *l)
{
    return move_blocks(l, "DepthToSpace", "upscale_factor");
}

static const dx_value *pixel_unshuffle(dxi_lowering *l)
{
    return move_blocks(l, "SpaceToDepth", "downscale_factor");
}

static const dx_value *in_groups(dxi_lowering *l, size_t axis, const char *groups)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 4, 4);
    dx_require(l->site, dx_divides(l->ctx, dxi_paddle_positive(l, groups), x.dims[axis]),
               "axis %zu must be a multiple of `%s`", axis, groups);
    return dxi_paddle_same_shape(l);
}

/* The row names the attribute. */
static const dx_value *shuffle_channels(dxi_lowering *l)
{
    return in_groups(l, dxi_paddle_channel_axis(l, 4), dxi_paddle_row_data(l));
}

static const dx_value *temporal_shift(dxi_lowering *l)
{
    return in_groups(l, 0, "seg_num");
}

/* Diagonals. */

static const dx_expr *absolute_offset(dxi_lowering *l)
{
    const dx_expr *offset = DXI_N(dx_attr_int(l->site, "offset", 0));
    return dx_max(l->ctx, offset, dx_neg(l->ctx, offset));
}

/* Returns the other axes, and then the diagonal's length. */
static dx_shape diagonal_shape(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    const dx_shape pair =
        DXI_SIZES(DXI_N(dx_attr_int(l->site, "axis1", 0)), DXI_N(dx_attr_int(l->site, "axis2", 1)));
    const uint64_t axes = dxi_lower_axes(l, &pair, x.rank);
    const bool is_above = dx_attr_int(l->site, "offset", 0) > 0;
    const dx_expr *kept = x.dims[dxi_lower_axis(l, dxi_lower_constant(l, pair.dims[!is_above]), x.rank)];
    const dx_expr *shifted = x.dims[dxi_lower_axis(l, dxi_lower_constant(l, pair.dims[is_above]), x.rank)];
    dx_shape y = {0};
    for (size_t axis = 0; axis < x.rank; axis++)
        if (!(axes >> axis & 1))
            dx_shape_append(l->ctx, &y, x.dims[axis]);
    shifted = dx_max(l->ctx, dx_sub(l->ctx, shifted, absolute_offset(l)), DXI_N(0));
    dx_shape_append(l->ctx, &y, dx_min(l->ctx, kept, shifted));
    return y;
}

static const dx_value *diagonal(dxi_lowering *l)
{
    const dx_shape y = diagonal_shape(l);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dx_value *trace(dxi_lowering *l)
{
    dx_shape y = diagonal_shape(l);
    y.rank -= y.rank > 0;
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dx_value *diag(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 0, 2);
    if (x.rank == 2)
        return diagonal(l);
    const dx_expr *side = dx_add(l->ctx, dxi_lower_volume(l, &x, 0, x.rank), absolute_offset(l));
    return dxi_lower_shaped(l, DXI_OPERAND(0), &DXI_SIZES(side, side));
}

static const dx_value *diag_embed(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK - 1);
    const uint64_t axes =
        dxi_lower_axes(l, &DXI_SIZES(DXI_N(DXI_INTEGER("dim1")), DXI_N(DXI_INTEGER("dim2"))), x.rank + 1);
    dx_shape y = {0};
    for (size_t axis = 0, next = 0; axis <= x.rank && dxi_lowering_ok(l); axis++)
        dx_shape_append(l->ctx, &y,
                        axes >> axis & 1 ? dx_add(l->ctx, x.dims[x.rank - 1], absolute_offset(l))
                                         : x.dims[next++]);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dxi_paddle_row rows[] = {
    {"broadcast_tensors", broadcast_tensors},
    {"channel_shuffle", shuffle_channels, "groups"},
    {"concat", concat},
    {"diag", diag, .is_misrecorded = true},
    {"diag_embed", diag_embed, .is_misrecorded = true},
    {"diagonal", diagonal, .is_misrecorded = true},
    {"expand", expand},
    {"expand_as", expand_as},
    {"flatten", flatten},
    {"flip", flip},
    {"kron", kron},
    {"legacy_reshape", reshape},
    {"meshgrid", meshgrid},
    {"pad", pad, .is_misrecorded = true},
    {"pad3d", pad3d},
    {"pixel_shuffle", pixel_shuffle},
    {"pixel_unshuffle", pixel_unshuffle},
    {"repeat_interleave", repeat_interleave},
    {"repeat_interleave_with_tensor_index", repeat_each},
    {"reshape", reshape},
    {"reverse", flip},
    {"roll", roll},
    {"shuffle_channel", shuffle_channels, "group"},
    {"squeeze", squeeze, .is_misrecorded = true},
    {"stack", stack},
    {"temporal_shift", temporal_shift},
    {"tile", tile},
    {"trace", trace},
    {"transpose", transpose},
    {"tril", triangle},
    {"triu", triangle},
    {"unsqueeze", unsqueeze},
};

DXI_PADDLE_FAMILY(layout, rows);
