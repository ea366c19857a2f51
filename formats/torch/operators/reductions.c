/* Operators that work along axes: reductions, scans, sorting and softmax. */
#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/torch/promotion.h"

typedef enum result_kind {
    SAME,
    WIDENED, /* Integers and bools give int64. */
    FLOATING,
    REAL,
    TRUTH, /* bool, but uint8 stays. */
    INDEX
} result_kind;

typedef enum second_output { NOTHING, INDICES, MEAN, TWIN } second_output;

typedef struct reduction {
    result_kind result;
    dxi_rules_by_dtype rules;
    bool needs_elements;
    second_output second;
} reduction;

static dx_dtype result_dtype(dxi_lowering *l, result_kind kind, const dx_value *x)
{
    const dx_dtype dtype = dxi_dtype_of_value(x);
    if (kind == INDEX || kind == TRUTH)
        return kind == INDEX ? DX_INT64 : dtype == DX_UINT8 ? DX_UINT8 : DX_BOOL;
    if (kind == REAL)
        return dxi_real_dtype(dxi_arg_dtype(l, dtype));
    if (kind == WIDENED && (dtype == DX_BOOL || dxi_is_integer_dtype(dtype)))
        return dxi_arg_dtype(l, DX_INT64);
    return dxi_arg_dtype(l, kind == FLOATING ? dxi_floating_dtype(dtype) : dtype);
}

/* An empty list of axes means all of them, except to `any` and `all`. */
static uint64_t reduced_axes(dxi_lowering *l, result_kind kind, size_t rank)
{
    const dx_shape axes = dxi_arg_sizes(l, "dim");
    return axes.rank || (kind == TRUTH && dxi_has_arg(l, "dim")) ? dxi_lower_axes(l, &axes, rank)
                                                                 : dxi_lower_all_axes(rank);
}

static const dx_value *reduce(dxi_lowering *l, const reduction *how, const dx_value *x, uint64_t axes)
{
    const bool keepdim = dxi_arg_bool(l, "keepdim", false);
    const dx_value *y = dxi_lower_reduce(l, &how->rules, result_dtype(l, how->result, x), x, axes, keepdim,
                                         how->needs_elements);
    if (how->second == INDICES)
        return dxi_with_indices(l, y);
    if (how->second != NOTHING)
        dxi_give_output(l, 1, dxi_lower_like(l, y, dxi_dtype_of_value(how->second == MEAN ? x : y)));
    return y;
}

static const dx_value *lower_reduction(dxi_lowering *l)
{
    const reduction *how = dxi_torch_variant(l);
    const dx_value *x = dxi_arg_self(l);
    return reduce(l, how, x, reduced_axes(l, how->result, dxi_lower_shape(l, x).rank));
}

static const reduction norm = {REAL}, total = {WIDENED, {"ReduceSum", "ReduceSum"}},
                       order_statistic = {SAME, {0}, true, INDICES};

static const dx_value *lower_matrix_norm(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const size_t rank = dxi_lower_ranked(l, x, 2, DX_MAX_RANK).rank;
    const dx_shape axes = dxi_has_arg(l, "dim") ? dxi_arg_sizes(l, "dim") : DXI_SIZES(DXI_N(-2), DXI_N(-1));
    return reduce(l, &norm, x, dxi_lower_axes(l, &axes, rank));
}

static const dx_value *lower_kth_value(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_shape(l, x);
    const size_t axis = dxi_arg_axis(l, "dim", -1, shape.rank);
    if (dxi_has_arg(l, "k") && shape.rank)
        dx_require(l->site, dx_le(l->ctx, dxi_required_size(l, "k"), shape.dims[axis]),
                   "`k` is past the end of axis %zu", axis);
    return reduce(l, &order_statistic, x, UINT64_C(1) << axis);
}

static const dx_value *lower_quantile(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape each =
        dxi_lower_shape(l, reduce(l, &order_statistic, x, reduced_axes(l, SAME, dxi_lower_shape(l, x).rank)));
    dx_shape shape = dxi_lower_ranked(l, dxi_arg(l, "q"), 0, 1);
    dxi_lower_append(l, &shape, &each, 0, each.rank);
    return dxi_lower_shaped(l, x, &shape);
}

static const dx_value *lower_trace(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dxi_lower_ranked(l, x, 2, 2);
    return dxi_lower_scalar(l, result_dtype(l, WIDENED, x), NULL);
}

static const dx_value *lower_sum_to_size(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape target = dxi_arg_sizes(l, "size"), shape = dxi_lower_shape(l, x);
    const dx_value *y = dxi_lower_shaped(l, x, &target);
    DXI_APPLY(l, "broadcast_to", y, dxi_lower_vector(l, &shape));
    const bool may_widen =
        result_dtype(l, WIDENED, x) != dxi_dtype_of_value(x); /* It does only if it sums. */
    return may_widen ? dxi_lower_like(l, y, DX_DTYPE_UNKNOWN) : y;
}

static const dx_value *lower_trapezoid(dxi_lowering *l)
{
    const dx_value *y = dxi_arg_self(l);
    const size_t axis = dxi_arg_axis(l, "dim", -1, dxi_lower_ranked(l, y, 1, DX_MAX_RANK).rank);
    return reduce(l, &(reduction){FLOATING}, y, UINT64_C(1) << axis);
}

/* Those that keep the axis. */

static const dx_value *lower_along_axis(dxi_lowering *l)
{
    const reduction *how = dxi_torch_variant(l);
    const dx_value *x = dxi_arg_self(l);
    dxi_arg_axis(l, "dim", -1, dxi_lower_shape(l, x).rank);
    const bool widens_half = dxi_arg_bool(l, "half_to_float", false);
    const dx_value *y = dxi_lower_like(l, x, widens_half ? DX_FLOAT32 : result_dtype(l, how->result, x));
    return how->second == INDICES ? dxi_with_indices(l, y) : y;
}

static const dx_value *lower_cumsum(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    return dxi_lower_cumsum(l, result_dtype(l, WIDENED, x), x, dxi_arg_int(l, "dim", 0));
}

static const dx_value *lower_topk(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_expr *k = dxi_required_size(l, "k");
    return dxi_with_indices(l, dxi_lower_topk(l, x, k, dxi_arg_int(l, "dim", -1)));
}

static const dx_value *lower_difference(dxi_lowering *l)
{
    const dx_dtype dtype = dxi_result_dtype(l, "self prepend append");
    const dx_value *parts[3] = {dxi_lower_cast(l, dxi_arg_self(l), dtype)};
    const int64_t order = dxi_arg_int(l, "n", 1), along = dxi_arg_int(l, "dim", -1);
    size_t count = 1;
    for (const char *const *name = (const char *const[]){"prepend", "append", NULL}; *name && order; name++)
        if (dxi_has_arg(l, *name))
            parts[count++] = dxi_lower_cast(l, dxi_arg(l, *name), dtype);
    dx_shape shape = dxi_lower_shape(l, dxi_lower_concat(l, parts, count, along));
    const size_t axis = dxi_lower_axis(l, along, shape.rank);
    shape.dims[axis] = dx_max(l->ctx, dx_sub(l->ctx, shape.dims[axis], DXI_N(order)), DXI_N(0));
    return dxi_lower_tensor(l, dtype, &shape);
}

static const dx_value *lower_glu(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, 1, DX_MAX_RANK);
    const size_t axis = dxi_arg_axis(l, "dim", -1, shape.rank);
    dx_require(l->site, dx_divides(l->ctx, DXI_N(2), shape.dims[axis]),
               "cannot halve axis %zu: its size is odd", axis);
    shape.dims[axis] = dx_floordiv(l->ctx, shape.dims[axis], DXI_N(2));
    return dxi_lower_shaped(l, x, &shape);
}

#define HOW(...)       \
    &(const reduction) \
    {                  \
        __VA_ARGS__    \
    }

static const dxi_torch_operator_row rows[] = {
    {"sum", lower_reduction, &total},
    {"nansum", lower_reduction, HOW(WIDENED)},
    {"prod", lower_reduction, HOW(WIDENED, {"ReduceProd", "ReduceProd"})},
    {"mean nanmean", lower_reduction, HOW(SAME)},
    {"amax max", lower_reduction, HOW(SAME, {"ReduceMax", "ReduceMax", "ReduceMax"}, true, INDICES)},
    {"amin min", lower_reduction, HOW(SAME, {"ReduceMin", "ReduceMin", "ReduceMin"}, true, INDICES)},
    {"aminmax", lower_reduction, HOW(SAME, {0}, true, TWIN)},
    {"argmax argmin", lower_reduction, HOW(INDEX, {0}, true)},
    {"any", lower_reduction, HOW(TRUTH, {.bools = "ReduceMax"})},
    {"all", lower_reduction, HOW(TRUTH, {.bools = "ReduceMin"})},
    {"count_nonzero", lower_reduction, HOW(INDEX)},
    {"logsumexp special_logsumexp", lower_reduction, HOW(FLOATING)},
    {"frobenius_norm linalg_norm linalg_vector_norm norm std var", lower_reduction, &norm},
    {"std_mean var_mean", lower_reduction, HOW(REAL, {0}, false, MEAN)},
    {"linalg_matrix_norm", lower_matrix_norm},
    {"median.default nanmedian.default", lower_reduction, HOW(SAME)},
    {"kthvalue median.dim mode nanmedian.dim", lower_kth_value},
    {"nanquantile quantile", lower_quantile},
    {"trace", lower_trace},
    {"sum_to_size", lower_sum_to_size, .gives_views = true},
    {"trapezoid.dx", lower_trapezoid},
    {"cumsum", lower_cumsum},
    {"cumprod", lower_along_axis, HOW(WIDENED)},
    {"cummax cummin sort", lower_along_axis, HOW(SAME, {0}, false, INDICES)},
    {"argsort", lower_along_axis, HOW(INDEX)},
    {"_log_softmax _safe_softmax _softmax log_softmax logcumsumexp msort softmax", lower_along_axis,
     HOW(SAME)},
    {"topk", lower_topk},
    {"diff", lower_difference},
    {"glu", lower_glu},
};

const dxi_torch_family dxi_torch_reductions = {rows, DX_COUNT(rows)};
