/* Operators that search, count or select by the elements' values, which may then decide a size. */
#include "formats/lowering/layout.h"
#include "formats/torch/promotion.h"

static const dx_value *vector_of(dxi_lowering *l, dx_dtype dtype, const dx_expr *length)
{
    return dxi_lower_tensor(l, dtype, &DXI_SIZES(length));
}

static const dx_value *lower_nonzero(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_expr *count =
        dxi_has_arg(l, "size") ? dxi_required_size(l, "size") : dxi_lower_count_nonzero(l, x);
    return dxi_lower_tensor(l, DX_INT64, &DXI_SIZES(count, DXI_N(dxi_lower_shape(l, x).rank)));
}

static const dx_value *lower_nonzero_columns(dxi_lowering *l)
{
    const dx_value *column = vector_of(l, DX_INT64, dxi_lower_count_nonzero(l, dxi_arg_self(l)));
    for (size_t i = 0; i < dx_output_count(l->site); i++)
        dxi_give_output(l, i, column);
    return NULL;
}

/* A mask that needs no broadcasting stays itself, so that all its readers get one count. */
static const dx_value *broadcast_mask(dxi_lowering *l)
{
    const dx_shape data = dxi_lower_shape(l, dxi_arg_self(l)), own = dxi_arg_shape(l, "mask");
    const dx_shape common = dx_require_broadcast(l->site, &data, &own);
    return dxi_is_same_shape(&own, &common) ? dxi_arg(l, "mask")
                                            : dxi_lower_expand(l, dxi_arg(l, "mask"), &common);
}

static const dx_value *lower_masked_select(dxi_lowering *l)
{
    const dx_expr *count = dxi_lower_count_nonzero(l, broadcast_mask(l));
    return vector_of(l, dxi_dtype_of_value(dxi_arg_self(l)), count);
}

static const dx_value *lower_masked_scatter(dxi_lowering *l)
{
    const dx_value *mask = broadcast_mask(l);
    const dx_shape source = dxi_arg_shape(l, "source");
    dx_require(l->site,
               dx_le(l->ctx, dxi_lower_count_nonzero(l, mask), dxi_lower_volume(l, &source, 0, source.rank)),
               "the mask picks more elements than `source` has");
    return dxi_lower_like(l, mask, dxi_dtype_of_value(dxi_arg_self(l)));
}

/* An output that was not asked for is mostly empty, but some kernels fill it all the same. */
static const dx_value *lower_unique(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *empty = vector_of(l, DX_INT64, DXI_N(0));
    const bool has_axis = dxi_has_arg(l, "dim"), counts = dxi_arg_bool(l, "return_counts", false);
    dx_shape result = dxi_lower_ranked(l, has_axis ? x : dxi_lower_flatten(l, x, 0, -1), 1, DX_MAX_RANK);
    const size_t axis = dxi_arg_axis(l, "dim", 0, result.rank);
    const dx_expr *length = result.dims[axis];
    result.dims[axis] = dx_fresh_size(l->site, dx_min(l->ctx, length, DXI_N(1)), length);
    if (dxi_arg_bool(l, "return_inverse", false))
        dxi_give_output(l, 1, has_axis ? vector_of(l, DX_INT64, length) : dxi_lower_like(l, x, DX_INT64));
    else
        dxi_give_output(
            l, 1, has_axis || counts ? dxi_lower_typed(l, dx_tensor_type(l->ctx, DX_INT64, NULL)) : empty);
    if (counts || has_axis)
        dxi_give_output(
            l, 2, vector_of(l, DX_INT64, counts ? result.dims[axis] : dx_fresh_size(l->site, NULL, length)));
    else
        dxi_give_output(l, 2, empty);
    return dxi_lower_shaped(l, x, &result);
}

static const dx_value *lower_bincount(dxi_lowering *l)
{
    const dx_dtype weights = dxi_dtype_of_value(dxi_arg(l, "weights"));
    dxi_lower_ranked(l, dxi_arg_self(l), 1, 1);
    const dx_expr *bins = dx_fresh_size(l->site, dxi_arg_size(l, "minlength", NULL), NULL);
    return vector_of(l,
                     !dxi_has_arg(l, "weights") ? DX_INT64
                     : weights == DX_FLOAT32    ? DX_FLOAT32
                                                : DX_FLOAT64,
                     bins);
}

static const dx_value *lower_histogram(dxi_lowering *l)
{
    enum { DEFAULT_BINS = 100 };
    const dx_expr *bins = dxi_arg_size(l, "bins", DXI_N(DEFAULT_BINS));
    return vector_of(l, dxi_dtype_of_value(dxi_arg_self(l)), bins);
}

static const dx_value *lower_search(dxi_lowering *l)
{
    const dx_dtype dtype = dxi_arg_bool(l, "out_int32", false) ? DX_INT32 : DX_INT64;
    dx_shape sorted = dxi_lower_ranked(l, dxi_arg(l, "sorted_sequence boundaries"), 1, DX_MAX_RANK);
    const dx_shape values = dxi_arg_shape(l, "self");
    if (sorted.rank > 1 && values.rank) {
        sorted.dims[sorted.rank - 1] = values.dims[values.rank - 1];
        dxi_lower_require_shape(l, &values, &sorted, "the tensor of values");
    }
    return dxi_lower_tensor(l, dtype, &values);
}

static const dx_value *lower_membership(dxi_lowering *l)
{
    return dxi_lower_like(l, dxi_arg_self(l), DX_BOOL);
}

/* Returns the sum of the repeats of `length` elements, where one count may stand for all. */
static const dx_expr *repeated_length(dxi_lowering *l, const dx_value *repeats, const dx_expr *length)
{
    const dx_shape shape = dxi_lower_ranked(l, repeats, 0, 1);
    const dx_expr *count = dxi_lower_volume(l, &shape, 0, shape.rank);
    dx_require(l->site, dx_or(l->ctx, dx_eq(l->ctx, count, DXI_N(1)), dx_eq(l->ctx, count, length)),
               "there must be one count of repeats, or one for each element");
    if (count == DXI_N(1) && dxi_lower_contents(l, repeats).items)
        return dx_mul(l->ctx, length, dxi_lower_elements(l, repeats).dims[0]);
    return dxi_has_arg(l, "output_size") ? dxi_required_size(l, "output_size")
                                         : dx_fresh_size(l->site, NULL, NULL);
}

static const dx_value *lower_repeat_interleave(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_shape(l, dxi_has_arg(l, "dim") ? x : dxi_lower_flatten(l, x, 0, -1));
    const size_t axis = dxi_arg_axis(l, "dim", 0, shape.rank);
    shape.dims[axis] = repeated_length(l, dxi_arg(l, "repeats"), shape.dims[axis]);
    return dxi_lower_shaped(l, x, &shape);
}

static const dx_value *lower_suppression(dxi_lowering *l)
{
    const dx_shape boxes = dxi_lower_shape(l, dxi_arg_self(l)),
                   scores = dxi_lower_ranked(l, dxi_arg_at(l, 1), 1, 1);
    dxi_lower_require_shape(l, &boxes, &DXI_SIZES(scores.dims[0], DXI_N(4)), "the tensor of boxes");
    return vector_of(l, DX_INT64,
                     dx_fresh_size(l->site, dx_min(l->ctx, scores.dims[0], DXI_N(1)), scores.dims[0]));
}

static const dxi_torch_operator_row rows[] = {
    {"argwhere nonzero nonzero_static", lower_nonzero},
    {"nonzero_numpy where.default", lower_nonzero_columns},
    {"masked_select", lower_masked_select},
    {"masked_scatter", lower_masked_scatter},
    {"_unique _unique2 unique_consecutive unique_dim unique_dim_consecutive", lower_unique},
    {"bincount", lower_bincount},
    {"histc", lower_histogram},
    {"bucketize searchsorted", lower_search},
    {"isin", lower_membership},
    {"repeat_interleave", lower_repeat_interleave},
    {"torchvision.nms", lower_suppression},
};

const dxi_torch_family dxi_torch_selection = {rows, DX_COUNT(rows)};
