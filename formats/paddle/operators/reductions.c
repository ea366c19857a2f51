/* Operators that reduce, accumulate or sort along axes. */
#include "formats/paddle/operators.h"

typedef struct reduction {
    dxi_rules_by_dtype rules;
    bool needs_elements;
} reduction;

static const reduction plain = {0}, adding = {{"ReduceSum", "ReduceSum"}},
                       multiplying = {{"ReduceProd", "ReduceProd"}};
static const reduction greatest = {{"ReduceMax", "ReduceMax"}, true},
                       least = {{"ReduceMin", "ReduceMin"}, true};
static const reduction every = {{.bools = "ReduceMin"}}, some = {{.bools = "ReduceMax"}};

/* The operators spell these attributes in several ways. */
static const dx_value *reduce_to(dxi_lowering *l, dx_dtype dtype)
{
    const reduction *how = dxi_paddle_row_data(l) ? dxi_paddle_row_data(l) : &plain;
    const bool is_total = DXI_FLAG("reduce_all") || DXI_FLAG("flatten") || DXI_FLAG("asvector");
    const bool keeps = DXI_FLAG("keepdim") || DXI_FLAG("keep_dim") || DXI_FLAG("keepdims");
    const dx_shape listed =
        is_total ? (dx_shape){0} : dxi_paddle_list(l, 1, dx_has_attr(l->site, "dim") ? "dim" : "axis");
    const uint64_t axes = dxi_paddle_axes(l, &listed, dxi_lower_shape(l, DXI_OPERAND(0)).rank);
    return dxi_lower_reduce(l, &how->rules, dtype, DXI_OPERAND(0), axes, keeps, how->needs_elements);
}

static const dx_value *reduce(dxi_lowering *l)
{
    return reduce_to(l, dxi_paddle_first_dtype(l));
}

static const dx_value *sum(dxi_lowering *l)
{
    const bool widens = dxi_paddle_first_dtype(l) == DX_BOOL || dxi_paddle_first_dtype(l) == DX_INT32;
    return reduce_to(l, dxi_paddle_dtype(l, widens ? DX_INT64 : dxi_paddle_first_dtype(l)));
}

static const dx_value *reduce_truth(dxi_lowering *l)
{
    return reduce_to(l, DX_BOOL);
}

static const dx_value *find_extreme(dxi_lowering *l)
{
    return reduce_to(l, dxi_paddle_dtype(l, DX_INT64));
}

/* Gives the second result, which holds where each element of the first one came from. */
static const dx_value *with_indices(dxi_lowering *l, const dx_value *values)
{
    dxi_paddle_give(l, 1, dxi_lower_like(l, values, dxi_paddle_dtype(l, DX_INT64)));
    return values;
}

static const dx_value *reduce_with_indices(dxi_lowering *l)
{
    return with_indices(l, reduce(l));
}

static const dx_value *kthvalue(dxi_lowering *l)
{
    dxi_lower_topk(l, DXI_OPERAND(0), dxi_paddle_positive(l, "k"), DXI_INTEGER("axis"));
    return reduce_with_indices(l);
}

/* The mean of the two in the middle has both their indices. */
static const dx_value *median(dxi_lowering *l)
{
    const dx_value *values = reduce(l);
    dx_shape indices = dxi_lower_shape(l, values);
    if (dxi_paddle_attribute_is(l, "mode", "avg"))
        dx_shape_append(l->ctx, &indices, DXI_N(2));
    dxi_paddle_give(l, 1, dxi_lower_tensor(l, DX_INT64, &indices));
    return values;
}

static const dx_value *distance(dxi_lowering *l)
{
    dxi_lower_elementwise(l, NULL, DX_BOOL, DX_BOOL, DXI_VALUES(DXI_OPERAND(0), DXI_OPERAND(1)));
    return dxi_lower_scalar(l, dxi_paddle_first_dtype(l), NULL);
}

static const dx_value *squared_l2_norm(dxi_lowering *l)
{
    return dxi_lower_shaped(l, DXI_OPERAND(0), &DXI_SIZES(DXI_N(1)));
}

static const dx_value *histogram(dxi_lowering *l)
{
    const bool is_weighted = DXI_OPERAND(1) || DXI_FLAG("density");
    return dxi_lower_tensor(l, is_weighted ? DX_FLOAT32 : DX_INT64,
                            &DXI_SIZES(dxi_paddle_positive(l, "bins")));
}

/* Along one axis, which stays. */

static const dx_value *scanned(dxi_lowering *l)
{
    return DXI_FLAG("flatten") ? dxi_lower_flatten(l, DXI_OPERAND(0), 0, -1) : DXI_OPERAND(0);
}

static const dx_value *along_axis(dxi_lowering *l)
{
    const dx_value *x = scanned(l);
    dxi_lower_axis(l, dx_attr_int(l->site, "axis", dx_attr_int(l->site, "dim", -1)),
                   dxi_lower_shape(l, x).rank);
    return dxi_lower_same_type(l, x);
}

static const dx_value *along_axis_with_indices(dxi_lowering *l)
{
    return with_indices(l, along_axis(l));
}

static const dx_value *cumsum(dxi_lowering *l)
{
    const int64_t axis = dxi_lower_constant(l, dxi_paddle_number(l, 1, "axis"));
    const dx_value *sums = dxi_lower_cumsum(l, dxi_paddle_first_dtype(l), scanned(l), axis);
    return DXI_FLAG("exclusive") || DXI_FLAG("reverse") ? dxi_lower_same_type(l, sums) : sums;
}

static const dx_value *topk(dxi_lowering *l)
{
    return with_indices(
        l, dxi_lower_topk(l, DXI_OPERAND(0), dxi_paddle_number(l, 1, "k"), dx_attr_int(l->site, "axis", -1)));
}

static const dxi_paddle_row rows[] = {
    {"all", reduce_truth, &every},
    {"amax", reduce, &greatest},
    {"amin", reduce, &least},
    {"any", reduce_truth, &some},
    {"argmax", find_extreme},
    {"argmin", find_extreme},
    {"argsort", along_axis_with_indices},
    {"cummax", along_axis_with_indices},
    {"cummin", along_axis_with_indices},
    {"cumprod", along_axis},
    {"cumsum", cumsum, .is_misrecorded = true},
    {"dist", distance},
    {"frobenius_norm", reduce},
    {"histogram", histogram},
    {"kthvalue", kthvalue},
    {"l1_norm", reduce},
    {"log_softmax", along_axis},
    {"logcumsumexp", along_axis, .is_misrecorded = true},
    {"logsumexp", reduce},
    {"max", reduce, &greatest},
    {"max_with_index", reduce_with_indices, &greatest},
    {"mean", reduce},
    {"mean_all", reduce},
    {"median", median},
    {"min", reduce, &least},
    {"min_with_index", reduce_with_indices, &least},
    {"mode", reduce_with_indices},
    {"nanmedian", median},
    {"nansum", sum},
    {"norm", along_axis},
    {"p_norm", reduce},
    {"prod", reduce, &multiplying},
    {"softmax", along_axis},
    {"squared_l2_norm", squared_l2_norm},
    {"std", reduce},
    {"sum", sum, &adding},
    {"topk", topk},
    {"var", reduce},
    {"variance", reduce},
};

DXI_PADDLE_FAMILY(reductions, rows);
