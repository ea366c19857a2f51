/* Operators that read or write by a tensor of indices, and those whose sizes follow contents. */
#include "formats/paddle/operators.h"

static const dx_expr *element_count(dxi_lowering *l, const dx_value *x)
{
    const dx_shape shape = dxi_lower_shape(l, x);
    return dxi_lower_volume(l, &shape, 0, shape.rank);
}

static size_t own_axis(dxi_lowering *l)
{
    return dx_resolve_axis(l->site, dx_attr_int(l->site, "axis", 0), dxi_lower_shape(l, DXI_OPERAND(0)).rank);
}

/* Reading. */

/* A list of indices may also be a column. */
static const dx_value *index_list(dxi_lowering *l)
{
    const dx_value *index = DXI_OPERAND(1);
    if (dxi_lower_ranked(l, index, 0, 2).rank < 2)
        return index;
    return DXI_APPLY(l, "Squeeze", index, dxi_lower_vector(l, &DXI_SIZES(DXI_N(1))));
}

static const dx_value *gather(dxi_lowering *l)
{
    const size_t axis = dxi_paddle_axis(l, 2, dxi_lower_shape(l, DXI_OPERAND(0)).rank);
    return dxi_lower_take(l, DXI_OPERAND(0), axis, index_list(l));
}

static const dx_value *index_select(dxi_lowering *l)
{
    return dxi_lower_take(l, DXI_OPERAND(0), own_axis(l), dxi_lower_flatten(l, index_list(l), 0, -1));
}

static const dx_value *embedding(dxi_lowering *l)
{
    dxi_lower_ranked(l, DXI_OPERAND(1), 2, 2);
    return dxi_lower_take_from_front(l, DXI_OPERAND(1), 0, DXI_OPERAND(0));
}

/* An index with no coordinates picks the whole tensor, which ONNX does not allow. */
static const dx_value *gather_nd(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0));
    dx_shape y = dxi_lower_ranked(l, DXI_OPERAND(1), 1, DX_MAX_RANK);
    if (y.rank == 0 || y.dims[y.rank - 1] != DXI_N(0))
        return DXI_APPLY(l, "GatherND", DXI_OPERAND(0), DXI_OPERAND(1));
    y.rank--;
    dxi_lower_append(l, &y, &x, 0, x.rank);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

/* Returns the elements that indices of the input's rank pick along an axis. */
static const dx_value *pick_along(dxi_lowering *l, size_t along)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0)),
                   index = dxi_lower_ranked(l, DXI_OPERAND(1), x.rank, x.rank);
    for (size_t axis = 0; axis < index.rank; axis++)
        if (axis != along && !dxi_lower_holds(l, dx_le(l->ctx, index.dims[axis], x.dims[axis])))
            dx_note_unchecked(
                l->site,
                "the indices may be longer than the input on another axis, which Paddle does not check");
    const dx_value *line =
        x.rank == 1 ? DXI_OPERAND(0) : dxi_lower_shaped(l, DXI_OPERAND(0), &DXI_SIZES(x.dims[along]));
    return dxi_lower_take(l, line, 0, DXI_OPERAND(1));
}

static const dx_value *take_along_axis(dxi_lowering *l)
{
    return pick_along(l, own_axis(l));
}

static const dx_value *index_sample(dxi_lowering *l)
{
    dxi_paddle_require_equal(l, dxi_lower_ranked(l, DXI_OPERAND(0), 2, 2).dims[0],
                             dxi_lower_ranked(l, DXI_OPERAND(1), 2, 2).dims[0],
                             "the indices must have a row for each of the input's");
    const dx_value *picked = pick_along(l, 1);
    dxi_lower_require_from_front(l, DXI_OPERAND(1), dxi_lower_shape(l, DXI_OPERAND(0)).dims[1]);
    return picked;
}

/* Writing. */

/* Checks the update against the elements that it replaces. Along `spare_axis` it may have more. */
static const dx_value *write_picked(dxi_lowering *l, const dx_value *picked, size_t spare_axis)
{
    dx_shape wanted = dxi_lower_shape(l, picked);
    if (spare_axis < wanted.rank) {
        const dx_expr *updates =
            dxi_lower_ranked(l, DXI_OPERAND(2), wanted.rank, wanted.rank).dims[spare_axis];
        dx_require(l->site, dx_le(l->ctx, wanted.dims[spare_axis], updates),
                   "there are fewer updates than indices");
        wanted.dims[spare_axis] = updates;
    }
    dxi_paddle_require_shape(l, DXI_OPERAND(2), &wanted, "the update");
    return dxi_paddle_same_shape(l);
}

static const dx_value *scatter(dxi_lowering *l)
{
    const dx_value *index = index_list(l), *picked = dxi_lower_take(l, DXI_OPERAND(0), 0, index);
    return dxi_lower_shape(l, index).rank ? write_picked(l, picked, 0) : dxi_paddle_same_shape(l);
}

static const dx_value *scatter_nd_add(dxi_lowering *l)
{
    return write_picked(l, gather_nd(l), SIZE_MAX);
}

static const dx_value *index_add(dxi_lowering *l)
{
    return write_picked(l, index_select(l), own_axis(l));
}

static const dx_value *put_along_axis(dxi_lowering *l)
{
    take_along_axis(l);
    return dxi_paddle_same_shape(l);
}

static const dx_value *index_put(dxi_lowering *l)
{
    const dxi_lower_values indices = dxi_paddle_vector(l, 1);
    const dx_value *picked = dxi_lower_index(l, DXI_OPERAND(0), indices.items, indices.count);
    if (!dxi_lower_holds(l, dx_eq(l->ctx, element_count(l, DXI_OPERAND(2)), DXI_N(1))))
        dxi_lower_add_bias(l, picked, DXI_OPERAND(2));
    return dxi_paddle_same_shape(l);
}

static const dx_value *searchsorted(dxi_lowering *l)
{
    dx_shape sorted = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    if (sorted.rank > 1) {
        sorted.dims[sorted.rank - 1] = dxi_lower_shape(l, DXI_OPERAND(1)).dims[sorted.rank - 1];
        dxi_paddle_require_shape(l, DXI_OPERAND(1), &sorted, "the tensor of values");
    }
    return dxi_lower_like(l, DXI_OPERAND(1), DXI_FLAG("out_int32") ? DX_INT32 : DX_INT64);
}

/* Sizes that follow contents. */

static const dx_value *nonzero(dxi_lowering *l)
{
    const size_t rank = dxi_lower_shape(l, DXI_OPERAND(0)).rank;
    return dxi_lower_tensor(l, DX_INT64, &DXI_SIZES(dxi_lower_count_nonzero(l, DXI_OPERAND(0)), DXI_N(rank)));
}

static const dx_value *masked_select(dxi_lowering *l)
{
    const dx_value *mask = DXI_OPERAND(1);
    const dx_value *spread =
        dxi_lower_elementwise(l, NULL, DX_BOOL, DX_BOOL, DXI_VALUES(DXI_OPERAND(0), mask));
    const bool is_whole = dxi_lower_holds(l, dx_eq(l->ctx, element_count(l, spread), element_count(l, mask)));
    return dxi_lower_shaped(l, DXI_OPERAND(0),
                            &DXI_SIZES(dxi_lower_count_nonzero(l, is_whole ? mask : spread)));
}

/* Gives the values, and from result `inverse` on, the place of each element among them and their counts. */
static const dx_value *distinct(dxi_lowering *l, size_t inverse)
{
    const dx_shape axes = dxi_paddle_ints(l, "axis");
    dx_shape y = axes.rank ? dxi_lower_shape(l, DXI_OPERAND(0)) : DXI_SIZES(element_count(l, DXI_OPERAND(0)));
    const size_t axis = axes.rank ? dx_resolve_axis(l->site, dxi_lower_constant(l, axes.dims[0]), y.rank) : 0;
    const dx_expr *all = y.dims[axis];
    y.dims[axis] = dx_fresh_size(l->site, dx_min(l->ctx, all, DXI_N(1)), all);
    const dx_dtype dtype = dxi_paddle_dtype(l, DX_INT64);
    for (size_t result = 1; result <= inverse + 1; result++)
        dxi_paddle_give(l, result,
                        dxi_lower_tensor(l, dtype, &DXI_SIZES(result == inverse ? all : y.dims[axis])));
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dx_value *unique(dxi_lowering *l)
{
    return distinct(l, 2);
}

static const dx_value *unique_consecutive(dxi_lowering *l)
{
    return distinct(l, 1);
}

static const dx_value *bincount(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, 1);
    const dx_value *weights = DXI_OPERAND(1);
    dxi_paddle_require_shape(l, weights, &x, "the tensor of weights");
    const dx_dtype dtype = !weights                                    ? DX_INT64
                           : dxi_dtype_of_value(weights) == DX_FLOAT32 ? DX_FLOAT32
                                                                       : DX_FLOAT64;
    return dxi_lower_tensor(l, dtype, &DXI_SIZES(dx_fresh_size(l->site, NULL, NULL)));
}

static const dxi_paddle_row rows[] = {
    {"bincount", bincount, .is_misrecorded = true},
    {"embedding", embedding},
    {"gather", gather},
    {"gather_nd", gather_nd},
    {"index_add", index_add},
    {"index_put", index_put},
    {"index_sample", index_sample},
    {"index_select", index_select},
    {"masked_select", masked_select},
    {"nonzero", nonzero},
    {"put_along_axis", put_along_axis},
    {"scatter", scatter},
    {"scatter_nd_add", scatter_nd_add},
    {"searchsorted", searchsorted},
    {"take_along_axis", take_along_axis},
    {"unique", unique},
    {"unique_consecutive", unique_consecutive},
};

DXI_PADDLE_FAMILY(indexing, rows);
