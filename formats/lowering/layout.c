#include "formats/lowering/layout.h"

const dx_value **dxi_lower_value_list(dxi_lowering *l, size_t count)
{
    return (const dx_value **)dx_ctx_alloc(l->ctx, count + 1, sizeof(dx_value *));
}

const dx_value *dxi_lower_reshape(dxi_lowering *l, const dx_value *x, const dx_shape *target,
                                  bool copies_zero)
{
    dx_node *step = DXI_STEP(l, "Reshape", x, dxi_lower_vector(l, target));
    dx_node_set_int(step, "allowzero", !copies_zero);
    return dxi_lower_run(l, step);
}

const dx_value *dxi_lower_flatten(dxi_lowering *l, const dx_value *x, int64_t first, int64_t last)
{
    const dx_shape shape = dxi_lower_shape(l, x);
    const size_t from = dxi_lower_axis(l, first, shape.rank), end = dxi_lower_axis(l, last, shape.rank) + 1;
    if (from >= end)
        dx_reject(l->site, "cannot flatten: the first axis comes after the last");
    dx_shape target = {0};
    dxi_lower_append(l, &target, &shape, 0, from);
    dx_shape_append(l->ctx, &target, dxi_lower_volume(l, &shape, from, end));
    dxi_lower_append(l, &target, &shape, end, shape.rank);
    return dxi_lower_reshape(l, x, &target, false);
}

const dx_value *dxi_lower_unsqueeze(dxi_lowering *l, const dx_value *x, int64_t axis)
{
    return DXI_APPLY(l, "Unsqueeze", x, dxi_lower_vector(l, &DXI_SIZES(DXI_N(axis))));
}

const dx_value *dxi_lower_squeeze(dxi_lowering *l, const dx_value *x, uint64_t axes)
{
    const dx_shape shape = dxi_lower_shape(l, x);
    dx_shape ones = {0};
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (axes >> axis & 1 && dx_in_case(l->site, dx_eq(l->ctx, shape.dims[axis], DXI_N(1))))
            dx_shape_append(l->ctx, &ones, DXI_N(axis));
    return ones.rank ? DXI_APPLY(l, "Squeeze", x, dxi_lower_vector(l, &ones)) : x;
}

const dx_value *dxi_lower_permute(dxi_lowering *l, const dx_value *x, const dx_shape *order)
{
    const size_t rank = dxi_lower_shape(l, x).rank;
    int64_t axes[DX_MAX_RANK];
    if (order->rank != rank)
        dx_reject(l->site, "cannot permute %zu axes of a tensor that has %zu", order->rank, rank);
    for (size_t i = 0; i < order->rank; i++)
        axes[i] = (int64_t)dxi_lower_axis(l, dxi_lower_constant(l, order->dims[i]), rank);
    if (rank == 0)
        return x;
    dx_node *step = DXI_STEP(l, "Transpose", x);
    dx_node_set_ints(step, "perm", axes, order->rank);
    return dxi_lower_run(l, step);
}

const dx_value *dxi_lower_move_axis(dxi_lowering *l, const dx_value *x, size_t from, size_t to)
{
    dx_shape order = {dxi_lower_shape(l, x).rank};
    for (size_t axis = 0, next = 0; axis < order.rank; axis++) {
        next += axis != to && next == from;
        order.dims[axis] = DXI_N(axis == to ? from : next++);
    }
    return dxi_lower_permute(l, x, &order);
}

const dx_value *dxi_lower_swap_axes(dxi_lowering *l, const dx_value *x, size_t a, size_t b)
{
    dx_shape order = {dxi_lower_shape(l, x).rank};
    for (size_t axis = 0; axis < order.rank; axis++)
        order.dims[axis] = DXI_N(axis == a ? b : axis == b ? a : axis);
    return dxi_lower_permute(l, x, &order);
}

static bool has_same_dims(const dx_value *a, const dx_value *b)
{
    const dx_exprs first = dx_type_dims(dx_value_type(a)), second = dx_type_dims(dx_value_type(b));
    for (size_t axis = 0; axis < first.count && first.count == second.count; axis++)
        if (first.items[axis] != second.items[axis])
            return false;
    return first.count == second.count;
}

/* broadcast_to states the requirement, and Expand follows the elements. */
const dx_value *dxi_lower_expand(dxi_lowering *l, const dx_value *x, const dx_shape *target)
{
    const dx_value *shaped = DXI_APPLY(l, "broadcast_to", x, dxi_lower_vector(l, target));
    const dx_shape shape = dxi_lower_shape(l, shaped);
    const dx_value *filled = DXI_APPLY(l, "Expand", x, dxi_lower_vector(l, &shape));
    return has_same_dims(filled, shaped) ? filled : shaped;
}

const dx_value *dxi_lower_tile(dxi_lowering *l, const dx_value *x, const dx_shape *repeats)
{
    size_t rank = dxi_lower_shape(l, x).rank;
    for (; rank < repeats->rank; rank++)
        x = dxi_lower_unsqueeze(l, x, 0);
    dx_shape all = {0};
    for (size_t axis = repeats->rank; axis < rank; axis++)
        dx_shape_append(l->ctx, &all, DXI_N(1));
    dxi_lower_append(l, &all, repeats, 0, repeats->rank);
    return rank ? DXI_APPLY(l, "Tile", x, dxi_lower_vector(l, &all)) : x;
}

const dx_value *dxi_lower_pad(dxi_lowering *l, const dx_value *x, const dx_shape *pads, const char *mode,
                              const dx_value *fill)
{
    dx_node *step =
        DXI_STEP(l, "Pad", x, dxi_lower_vector(l, pads), dxi_lower_cast(l, fill, dxi_dtype_of_value(x)));
    dx_node_set_string(step, "mode", mode);
    return dxi_lower_run(l, step);
}

static const dx_value *list_of_one(dxi_lowering *l, const dx_expr *element, int64_t fallback)
{
    return dxi_lower_vector(l, &DXI_SIZES(element ? element : DXI_N(fallback)));
}

const dx_value *dxi_lower_slice(dxi_lowering *l, const dx_value *x, size_t axis, const dx_expr *start,
                                const dx_expr *end, const dx_expr *step)
{
    const bool is_backward = step && dxi_lower_holds(l, dx_lt(l->ctx, step, DXI_N(0)));
    const dx_value *starts = list_of_one(l, start, is_backward ? -1 : 0);
    const dx_value *ends = list_of_one(l, end, is_backward ? INT64_MIN : INT64_MAX);
    const dx_value *axes = list_of_one(l, NULL, (int64_t)axis);
    return DXI_APPLY(l, "Slice", x, starts, ends, axes, list_of_one(l, step, 1));
}

const dx_value *dxi_lower_concat(dxi_lowering *l, const dx_value *const *parts, size_t count, int64_t axis)
{
    dx_node *step = dx_step_new(l->site, "Concat", parts, count);
    dx_node_set_int(step, "axis", axis);
    return dxi_lower_run(l, step);
}

const dx_value *dxi_lower_stack(dxi_lowering *l, const dx_value *const *parts, size_t count, int64_t axis)
{
    const dx_value **raised = dxi_lower_value_list(l, count);
    for (size_t i = 0; raised && i < count; i++)
        raised[i] = dxi_lower_unsqueeze(l, parts[i], axis);
    return dxi_lower_concat(l, raised, count, axis);
}

static void split_tracked(dxi_lowering *l, const dx_value *x, size_t axis, dx_exprs sizes,
                          const dx_value **parts)
{
    const dx_type *list = dx_tensor_type(l->ctx, DX_INT64, &DXI_SIZES(DXI_N(sizes.count)));
    dx_node *step = DXI_STEP(
        l, "Split", x, dxi_lower_typed(l, dx_type_with_contents(l->ctx, list, sizes.items, sizes.count)));
    dx_node_set_int(step, "axis", (int64_t)axis);
    dx_step_infer(l->site, step, sizes.count);
    for (size_t i = 0; i < sizes.count && dxi_lowering_ok(l); i++)
        parts[i] = dx_node_output(step, i);
}

static void split_untracked(dxi_lowering *l, const dx_value *x, size_t axis, dx_exprs sizes,
                            const dx_value **parts)
{
    dx_shape shape = dxi_lower_shape(l, x);
    dx_require(l->site, dx_eq(l->ctx, dx_sum(l->ctx, sizes.items, sizes.count), shape.dims[axis]),
               "the parts do not add up to axis %zu", axis);
    for (size_t i = 0; sizes.items && i < sizes.count && dxi_lowering_ok(l); i++) {
        shape.dims[axis] = sizes.items[i];
        parts[i] = dxi_lower_tensor(l, dxi_dtype_of_value(x), &shape);
    }
}

/* Split takes its sizes as the elements of a tensor, so only as many as are tracked. */
const dx_value **dxi_lower_split(dxi_lowering *l, const dx_value *x, size_t axis, dx_exprs sizes)
{
    const dx_value **parts = dxi_lower_value_list(l, sizes.count);
    if (parts)
        (sizes.count > dx_ctx_limit(l->ctx, DX_LIMIT_CONTENTS) ? split_untracked
                                                               : split_tracked)(l, x, axis, sizes, parts);
    return dxi_lowering_ok(l) ? parts : NULL;
}

static const dx_value *as_scalar(dxi_lowering *l, const dx_value *x)
{
    return dxi_lower_shape(l, x).rank ? dxi_lower_reshape(l, x, &(dx_shape){0}, false) : x;
}

const dx_value *dxi_lower_full(dxi_lowering *l, const dx_shape *shape, const dx_value *fill)
{
    return DXI_APPLY(l, "Expand", as_scalar(l, fill), dxi_lower_vector(l, shape));
}

const dx_value *dxi_lower_range(dxi_lowering *l, const dx_value *start, const dx_value *end,
                                const dx_value *step, dx_dtype dtype)
{
    const dx_value *operands[] = {start, end, step};
    dx_dtype working = DX_INT64;
    for (size_t i = 0; i < DX_COUNT(operands); i++)
        if (dxi_is_float_dtype(dxi_dtype_of_value(operands[i])))
            working = DX_FLOAT64;
    for (size_t i = 0; i < DX_COUNT(operands); i++) {
        dxi_lower_contents(l, operands[i]); /* Names an element that the data decides, for all its readers. */
        operands[i] = dxi_lower_cast(l, as_scalar(l, operands[i]), working);
    }
    return dxi_lower_cast(l, dxi_lower_run(l, dx_step_new(l->site, "Range", operands, DX_COUNT(operands))),
                          dtype);
}
