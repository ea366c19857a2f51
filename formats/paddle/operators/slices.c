/* Operators that cut a tensor by position, or write to such a part. */
#include "formats/paddle/operators.h"

/* What to cut. `steps` is empty if all are 1. */
typedef struct cuts {
    dx_shape axes, starts, ends, steps;
    uint64_t dropped; /* The axes that an integer indexes. */
    bool may_miss;    /* Such an index may be out of range, as when it is written to. */
} cuts;

/* The operands from `first` on are the starts, the ends and perhaps the steps. */
static cuts read_cuts(dxi_lowering *l, size_t first, const char *dropped_attribute)
{
    const size_t rank = dxi_lower_shape(l, DXI_OPERAND(0)).rank;
    const dx_shape dropped = dxi_paddle_ints(l, dropped_attribute);
    const cuts c = {dxi_paddle_ints(l, "axes"),
                    dxi_paddle_list(l, first, "starts"),
                    dxi_paddle_list(l, first + 1, "ends"),
                    dxi_paddle_list(l, first + 2, "steps"),
                    dxi_lower_axes(l, &dropped, rank),
                    dx_has_attr(l->site, "decrease_axes")};
    if (c.starts.rank != c.axes.rank || c.ends.rank != c.axes.rank ||
        (c.steps.rank && c.steps.rank != c.axes.rank))
        dx_reject(l->site, "there must be a start, an end and a step for each axis");
    dxi_lower_axes(l, &c.axes, rank);
    return c;
}

/* A backward slice that starts before the front is empty, whereas ONNX's takes the first element. */
static const dx_value *cut_range(dxi_lowering *l, const dx_value *x, size_t axis, const cuts *c, size_t i)
{
    const dx_expr *start = c->starts.dims[i], *end = c->ends.dims[i], *step = c->steps.dims[i];
    if (step && start != DXI_N(-1) && dxi_lower_holds(l, dx_lt(l->ctx, step, DXI_N(0)))) {
        const dx_expr *wrapped = dx_add(l->ctx, start, dxi_lower_shape(l, x).dims[axis]);
        end = dxi_lower_choose(l, dx_lt(l->ctx, wrapped, DXI_N(0)), DXI_N(0), end);
    }
    return dxi_lower_slice(l, x, axis, start, end, step);
}

/* An index `i` is saved as `i:i + 1`, which must hold an element. The axis stays. */
static const dx_value *cut_axis(dxi_lowering *l, const dx_value *x, const cuts *c, size_t i)
{
    dx_shape shape = dxi_lower_shape(l, x);
    const size_t axis = dx_resolve_axis(l->site, dxi_lower_constant(l, c->axes.dims[i]), shape.rank);
    const dx_expr *start = c->starts.dims[i], *size = shape.dims[axis];
    if (!(c->dropped >> axis & 1) ||
        (start != DXI_N(-1) &&
         !dxi_lower_holds(l, dx_eq(l->ctx, c->ends.dims[i], dx_add(l->ctx, start, DXI_N(1))))))
        return cut_range(l, x, axis, c, i);
    const dx_expr *is_within =
        dx_and(l->ctx, dx_lt(l->ctx, start, size), dx_ge(l->ctx, start, dx_neg(l->ctx, size)));
    if (!c->may_miss || dxi_lower_holds(l, is_within))
        return dxi_lower_take(l, x, axis, dxi_lower_vector(l, &DXI_SIZES(start)));
    shape.dims[axis] = DXI_N(1);
    return dxi_lower_shaped(l, x, &shape);
}

static const dx_value *cut(dxi_lowering *l, const dx_value *x, const cuts *c)
{
    for (size_t i = 0; i < c->axes.rank && dxi_lowering_ok(l); i++)
        x = cut_axis(l, x, c, i);
    dx_shape dropped = {0};
    for (size_t axis = 0; axis < DX_MAX_RANK; axis++)
        if (c->dropped >> axis & 1)
            dx_shape_append(l->ctx, &dropped, DXI_N(axis));
    return dropped.rank ? DXI_APPLY(l, "Squeeze", x, dxi_lower_vector(l, &dropped)) : x;
}

static const dx_value *slice(dxi_lowering *l)
{
    const cuts c = read_cuts(l, 1, "decrease_axis");
    return cut(l, DXI_OPERAND(0), &c);
}

static const dx_value *crop(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0)), offsets = dxi_paddle_list(l, 2, "offsets");
    dx_shape y = dxi_paddle_list(l, 1, "shape");
    if (y.rank != x.rank || offsets.rank != x.rank)
        dx_reject(l->site, "there must be a size and an offset for each axis");
    for (size_t axis = 0; axis < x.rank && dxi_lowering_ok(l); axis++) {
        const dx_expr *room = dx_sub(l->ctx, x.dims[axis], offsets.dims[axis]);
        y.dims[axis] = y.dims[axis] == DXI_N(-1) ? room : y.dims[axis];
        dx_require(l->site, dx_le(l->ctx, y.dims[axis], room), "the crop is past the end of axis %zu", axis);
    }
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* Writing. */

/* Follows the elements of a small tensor, by cutting a tensor of their positions in the same way. */
static const dx_value *with_elements_written(dxi_lowering *l, const cuts *c, const dx_value *update)
{
    const dx_value *x = DXI_OPERAND(0);
    const dx_shape shape = dxi_lower_shape(l, x);
    const dx_value *zero = dxi_lower_scalar(l, DX_INT64, DXI_N(0)),
                   *one = dxi_lower_scalar(l, DX_INT64, DXI_N(1));
    const dx_value *all = dxi_lower_range(l, zero, DXI_APPLY(l, "Size", x), one, DX_INT64);
    const dx_value *positions =
        dxi_lower_flatten(l, cut(l, dxi_lower_reshape(l, all, &shape, false), c), 0, -1);
    update = dxi_lower_flatten(l, dxi_lower_cast(l, update, dxi_dtype_of_value(x)), 0, -1);
    return dxi_lower_reshape(
        l, DXI_APPLY(l, "ScatterElements", dxi_lower_flatten(l, x, 0, -1), positions, update), &shape, false);
}

/* The update may have more axes than the part, if those in front have size 1. */
static const dx_value *write_part(dxi_lowering *l, const cuts *c, const dx_value *update)
{
    const dx_value *x = DXI_OPERAND(0), *part = cut(l, x, c);
    const dx_shape new_axes = dxi_paddle_ints(l, "none_axes");
    if (new_axes.rank) {
        dx_note_unchecked(l->site, "an index with `None` leaves the shape of the update unchecked");
        return dxi_paddle_same_shape(l);
    }
    const dx_shape own = dxi_lower_shape(l, part);
    dx_shape target = {0};
    for (size_t axis = own.rank; axis < dxi_lower_shape(l, update).rank; axis++)
        dx_shape_append(l->ctx, &target, DXI_N(1));
    dxi_lower_append(l, &target, &own, 0, own.rank);
    update = dxi_lower_expand(l, update, &target);
    const bool is_tracked =
        dx_type_contents(dx_value_type(part)).items && dx_type_contents(dx_value_type(update)).items;
    return is_tracked ? with_elements_written(l, c, update) : dxi_paddle_same_shape(l);
}

static const dx_value *set_value(dxi_lowering *l)
{
    const cuts c = read_cuts(l, 1, "decrease_axes");
    return write_part(l, &c, dxi_paddle_listed_values(l, dxi_paddle_first_dtype(l)));
}

static const dx_value *set_value_with_tensor(dxi_lowering *l)
{
    const cuts c = read_cuts(l, 2, "decrease_axes");
    return write_part(l, &c, DXI_OPERAND(1));
}

/* Splitting. */

static const dx_value *give_parts(dxi_lowering *l, size_t axis, dx_exprs sizes)
{
    if (sizes.count != dxi_paddle_result_count(l, 0) || sizes.count == 0)
        dx_reject(l->site, "it makes %zu parts, but has %zu results", sizes.count,
                  dxi_paddle_result_count(l, 0));
    const dx_value **parts = dxi_lower_split(l, DXI_OPERAND(0), axis, sizes);
    for (size_t i = 0; parts && i < sizes.count; i++)
        dxi_paddle_give_item(l, 0, i, parts[i]);
    return NULL;
}

/* One section may be -1, for the rest. */
static const dx_value *split(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    const size_t axis = dxi_paddle_axis(l, 2, x.rank);
    dx_shape sizes = dxi_paddle_list(l, 1, "sections");
    for (size_t i = 0; i < sizes.rank; i++) {
        if (sizes.dims[i] == DXI_N(-1)) {
            sizes.dims[i] = DXI_N(0);
            sizes.dims[i] = dx_sub(l->ctx, x.dims[axis], dx_sum(l->ctx, sizes.dims, sizes.rank));
            dx_require(l->site, dx_ge(l->ctx, sizes.dims[i], dx_min(l->ctx, x.dims[axis], DXI_N(1))),
                       "the other sections leave nothing of axis %zu for the -1", axis);
            break;
        }
    }
    return give_parts(l, axis, (dx_exprs){sizes.dims, sizes.rank});
}

static const dx_value *split_with_num(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    const size_t axis = dxi_paddle_axis(l, 1, x.rank), count = dxi_paddle_result_count(l, 0);
    const dx_expr *parts = dxi_paddle_positive(l, "num");
    dx_require(l->site, dx_divides(l->ctx, parts, x.dims[axis]), "cannot split axis %zu into %zu equal parts",
               axis, count);
    const dx_expr **sizes = (const dx_expr **)dx_ctx_alloc(l->ctx, count + 1, sizeof(dx_expr *));
    for (size_t i = 0; sizes && i < count; i++)
        sizes[i] = dx_floordiv(l->ctx, x.dims[axis], parts);
    return give_parts(l, axis, (dx_exprs){sizes, count});
}

static const dx_value *unbind(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0));
    const size_t axis = dx_resolve_axis(l->site, dx_attr_int(l->site, "axis", 0), x.rank);
    const size_t count = dxi_paddle_result_count(l, 0);
    dx_require(l->site, dx_eq(l->ctx, x.dims[axis], DXI_N(count)),
               "cannot take axis %zu apart into %zu tensors", axis, count);
    for (size_t i = 0; i < count && dxi_lowering_ok(l); i++)
        dxi_paddle_give_item(l, 0, i, dxi_lower_select(l, DXI_OPERAND(0), axis, DXI_N(i)));
    return NULL;
}

static const dxi_paddle_row rows[] = {
    {"crop", crop, .is_misrecorded = true},
    {"set_value", set_value},
    {"set_value_with_tensor", set_value_with_tensor},
    {"slice", slice},
    {"split", split},
    {"split_with_num", split_with_num},
    {"strided_slice", slice},
    {"unbind", unbind},
    {"unstack", unbind},
};

DXI_PADDLE_FAMILY(slices, rows);
