/* ONNX's reductions and running totals. */
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/numbers.h"
#include "infer/rules/helpers/trust.h"
#include "infer/rules/helpers/values.h"

/* How to work out the elements of a result, where that is done. */
typedef struct folding {
    dxi_binary *combine;
    bool has_identity;
    int64_t identity;
} folding;

static const folding sum = {dxi_math_add, true, 0};
static const folding product = {dxi_math_mul, true, 1};
static const folding greatest = {dxi_math_max};
static const folding least = {dxi_math_min};

/* The order in which more than two floats are combined is the runtime's, so they must not round. */
static dxi_math exact_math(dx_site *site)
{
    dxi_math math = dxi_math_in(site, dxi_input_dtype(site, 0));
    math.exact = true;
    return math;
}

/* `kept` is the result's shape with the reduced axes as 1. */
static bool fold_elements(dx_ctx *ctx, dx_site *site, const dx_shape *kept, const folding *fold)
{
    dxi_contents x, y;
    if (!dxi_read_contents(site, 0, &x) || !dxi_new_contents(site, kept, &y))
        return false;
    dxi_math math = x.count > 2 * y.count ? exact_math(site) : dxi_math_in(site, dxi_input_dtype(site, 0));
    for (size_t i = 0; i < y.count && fold->has_identity; i++)
        y.elements[i] = DXI_INT(fold->identity);
    for (size_t i = 0; i < x.count; i++) {
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&x, i, at);
        for (size_t axis = 0; axis < x.rank; axis++)
            at[axis] = y.dims[axis] == 1 ? 0 : at[axis];
        const dx_expr **total = dxi_element_slot(&y, at);
        *total = *total ? fold->combine(&math, *total, x.elements[i]) : x.elements[i];
        if (!*total)
            return false;
    }
    dxi_write_contents(site, 0, &y);
    return true;
}

/* Returns the one value of all results, where the input's extremes tell it. */
static const dx_expr *fold_extremes(dx_ctx *ctx, dx_site *site, uint64_t mask, const folding *fold)
{
    const dx_shape x = dx_input_shape(site, 0);
    const dx_shape reduced = dxi_reduced_shape(ctx, dxi_dims_of(&x), ~mask, false);
    const dx_shape others = dxi_reduced_shape(ctx, dxi_dims_of(&x), mask, false);
    const dx_expr *count = dxi_volume(ctx, &reduced, 0, reduced.rank);
    const dxi_extremes range = dxi_input_extremes(site, 0);
    dxi_math math = exact_math(site);
    if (!range.min ||
        (range.min != range.max && !dxi_is_constant(dxi_volume(ctx, &others, 0, others.rank), 1)))
        return NULL;
    if (fold == &sum)
        return range.min == range.max ? dxi_math_mul(&math, range.min, count) : NULL;
    if (fold == &product || !dxi_holds(site, dx_ge(ctx, count, DXI_INT(1))))
        return NULL;
    return fold == &greatest ? range.max : range.min;
}

/* With axes that are not known, each kept size is the input's or 1. */
static void reduce_unknown_axes(dx_ctx *ctx, dx_site *site, dxi_axes axes, bool keeps_dims)
{
    dx_shape y = dx_input_shape(site, 0);
    if (keeps_dims) {
        const dx_expr *one = DXI_INT(1);
        for (size_t axis = 0; axis < y.rank; axis++)
            if (y.dims[axis] != one)
                y.dims[axis] =
                    dx_fresh_size(site, dx_min(ctx, y.dims[axis], one), dx_max(ctx, y.dims[axis], one));
    } else if (axes.counted && axes.values.count == 1 && y.rank > 0) {
        y = dxi_fresh_shape(site, y.rank - 1);
    } else {
        return;
    }
    dx_set_output(site, 0, &y);
}

static void infer_reduce(dx_ctx *ctx, dx_site *site)
{
    const bool keeps_dims = dx_attr_int(site, "keepdims", 1) != 0;
    const dxi_axes axes = dxi_read_axes(site, 1);
    if (dxi_input_has_rank(site, 1))
        dxi_require_in_onnxruntime(site, dx_boolean(ctx, dx_input_shape(site, 1).rank == 1),
                                   "`axes` must be a vector");
    if (!axes.counted || (!axes.values.items && axes.values.count > 0)) {
        reduce_unknown_axes(ctx, site, axes, keeps_dims);
        return;
    }
    const bool takes_all = axes.values.count == 0 && dx_attr_int(site, "noop_with_empty_axes", 0) == 0;
    if (takes_all && !keeps_dims)
        dx_set_output(site, 0, &(dx_shape){0}); /* Whatever the rank. */
    const dx_shape x = dx_input_shape(site, 0);
    const uint64_t mask = takes_all ? UINT64_MAX : dxi_axis_mask(site, axes.values, x.rank);
    const dx_shape y = dxi_reduced_shape(ctx, dxi_dims_of(&x), mask, keeps_dims);
    dx_set_output(site, 0, &y);
    const folding *fold = dx_site_payload(site);
    if (!fold || !dx_site_ok(site) || !dxi_has_values(site, 0))
        return;
    const dx_shape kept = dxi_reduced_shape(ctx, dxi_dims_of(&x), mask, true);
    const dx_expr *value =
        fold_elements(ctx, site, &kept, fold) ? NULL : fold_extremes(ctx, site, mask, fold);
    dxi_set_output_extremes(site, 0, (dxi_extremes){value, value});
}

static void infer_arg_extreme(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", 0), x.rank);
    if (!dx_site_ok(site))
        return;
    const dx_shape y =
        dxi_reduced_shape(ctx, dxi_dims_of(&x), UINT64_C(1) << axis, dx_attr_int(site, "keepdims", 1) != 0);
    dx_require(site, dx_or(ctx, dx_ge(ctx, x.dims[axis], DXI_INT(1)), dxi_is_empty(ctx, &y)),
               "cannot pick an index along axis %zu: it is empty", axis);
    dx_set_output(site, 0, &y);
}

static bool accumulate_elements(dx_ctx *ctx, dx_site *site, size_t axis, bool exclusive, bool reverse)
{
    const folding *fold = dx_site_payload(site);
    dxi_contents x, y;
    if (!dxi_read_contents(site, 0, &x) || !dxi_read_contents(site, 0, &y))
        return false;
    dxi_math math = exact_math(site);
    for (size_t n = 0; n < y.count; n++) {
        const size_t i = reverse ? y.count - 1 - n : n;
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&y, i, at);
        at[axis] += reverse ? 1 : -1;
        const dx_expr *const *before = dxi_element_slot(&y, at);
        if (before)
            y.elements[i] = fold->combine(&math, *before, exclusive ? dxi_element(&x, at) : x.elements[i]);
        else if (exclusive)
            y.elements[i] = DXI_INT(fold->identity);
    }
    dxi_write_contents(site, 0, &y);
    return true;
}

/* For an axis that is a formula. onnxruntime does not look at that of an empty tensor. */
static void require_axis_in_range(dx_ctx *ctx, dx_site *site, const dx_shape *x)
{
    const dx_exprs axis = dx_input_contents(site, 1);
    if (axis.count != 1)
        return;
    const dx_expr *rank = DXI_INT(x->rank);
    const dx_expr *exists =
        dx_and(ctx, dx_ge(ctx, axis.items[0], dx_neg(ctx, rank)), dx_lt(ctx, axis.items[0], rank));
    dx_require(site, dx_or(ctx, exists, dxi_is_empty(ctx, x)),
               "`axis` does not exist in a tensor of rank %zu", x->rank);
}

static void infer_cumulative(dx_ctx *ctx, dx_site *site)
{
    const bool exclusive = dx_attr_int(site, "exclusive", 0) != 0,
               reverse = dx_attr_int(site, "reverse", 0) != 0;
    dxi_require_scalar(ctx, site, 1, "axis");
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    const dx_ints given = dx_input_ints(site, 1);
    const size_t axis = given.count == 1 ? dx_resolve_axis(site, given.items[0], x.rank) : 0;
    if (given.count != 1)
        require_axis_in_range(ctx, site, &x);
    dx_set_output(site, 0, &x);
    if (given.count != 1 || !dx_site_ok(site) || accumulate_elements(ctx, site, axis, exclusive, reverse))
        return;
    /* Positions are often made as the running sum of ones. */
    const dx_expr *count = x.dims[axis];
    if (dx_site_payload(site) != &sum || reverse || !dxi_is_constant(dxi_uniform_value(site, 0), 1))
        return;
    const dx_expr *first = DXI_INT(!exclusive), *last = dx_sub(ctx, count, DXI_INT(exclusive));
    dxi_math math = exact_math(site);
    if (math.dtype == DX_FLOAT32) /* It stops growing where adding 1 is lost. */
        dxi_set_output_extremes(site, 0,
                                (dxi_extremes){first, dx_min(ctx, last, DXI_INT(DXI_EXACT_IN_FLOAT32))});
    else if (dxi_stored(&math, count))
        dxi_set_output_extremes(site, 0,
                                (dxi_extremes){first, last, dxi_volume(ctx, &x, 0, x.rank) == count});
}

static void infer_log_cum_sum_exp(dx_ctx *ctx, dx_site *site)
{
    dx_resolve_axis(site, dx_attr_int(site, "axis", 0), dx_input_shape(site, 0).rank);
    dxi_infer_same_shape(ctx, site);
}

#define WIDE "T:float|index|uint32|uint64"
#define ORDERED WIDE "|int8|uint8"
#define AXES_ATTR " -> T"
#define AXES_INPUT ", int64? -> T"
#define AXES_KEEPDIMS "axes keepdims"
#define KEEPDIMS_NOOP "keepdims noop_with_empty_axes"

static const dxi_op_def rows[] = {
    {"ArgMax", 1, "number -> int64", infer_arg_extreme, .attributes = "axis keepdims select_last_index"},
    {"ArgMin", 1, "number -> int64", infer_arg_extreme, .attributes = "axis keepdims select_last_index"},
    {"CumProd", 26, WIDE ", index -> T", infer_cumulative, &product, .attributes = "exclusive reverse"},
    {"CumSum", 11, WIDE ", index -> T", infer_cumulative, &sum, .attributes = "exclusive reverse"},
    {"LogCumSumExp", 29, "T:float -> T", infer_log_cum_sum_exp, .attributes = "axis"},
    {"ReduceL1", 1, WIDE AXES_ATTR, infer_reduce, .attributes = AXES_KEEPDIMS},
    {"ReduceL1", 18, WIDE AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceL2", 1, WIDE AXES_ATTR, infer_reduce, .attributes = AXES_KEEPDIMS},
    {"ReduceL2", 18, WIDE AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceLogSum", 1, WIDE AXES_ATTR, infer_reduce, .attributes = AXES_KEEPDIMS},
    {"ReduceLogSum", 18, WIDE AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceLogSum", 28, "T:float" AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceLogSumExp", 1, WIDE AXES_ATTR, infer_reduce, .attributes = AXES_KEEPDIMS},
    {"ReduceLogSumExp", 18, WIDE AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceLogSumExp", 28, "T:float" AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceMax", 1, WIDE AXES_ATTR, infer_reduce, &greatest, .attributes = AXES_KEEPDIMS},
    {"ReduceMax", 12, ORDERED AXES_ATTR, infer_reduce, &greatest, .attributes = AXES_KEEPDIMS},
    {"ReduceMax", 18, ORDERED AXES_INPUT, infer_reduce, &greatest, .attributes = KEEPDIMS_NOOP},
    {"ReduceMax", 20, ORDERED "|bool" AXES_INPUT, infer_reduce, &greatest, .attributes = KEEPDIMS_NOOP},
    {"ReduceMean", 1, WIDE AXES_ATTR, infer_reduce, .attributes = AXES_KEEPDIMS},
    {"ReduceMean", 18, WIDE AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
    {"ReduceMin", 1, WIDE AXES_ATTR, infer_reduce, &least, .attributes = AXES_KEEPDIMS},
    {"ReduceMin", 12, ORDERED AXES_ATTR, infer_reduce, &least, .attributes = AXES_KEEPDIMS},
    {"ReduceMin", 18, ORDERED AXES_INPUT, infer_reduce, &least, .attributes = KEEPDIMS_NOOP},
    {"ReduceMin", 20, ORDERED "|bool" AXES_INPUT, infer_reduce, &least, .attributes = KEEPDIMS_NOOP},
    {"ReduceProd", 1, WIDE AXES_ATTR, infer_reduce, &product, .attributes = AXES_KEEPDIMS},
    {"ReduceProd", 18, WIDE AXES_INPUT, infer_reduce, &product, .attributes = KEEPDIMS_NOOP},
    {"ReduceSum", 1, WIDE AXES_ATTR, infer_reduce, &sum, .attributes = AXES_KEEPDIMS},
    {"ReduceSum", 13, WIDE AXES_INPUT, infer_reduce, &sum, .attributes = KEEPDIMS_NOOP},
    {"ReduceSumSquare", 1, WIDE AXES_ATTR, infer_reduce, .attributes = AXES_KEEPDIMS},
    {"ReduceSumSquare", 18, WIDE AXES_INPUT, infer_reduce, .attributes = KEEPDIMS_NOOP},
};

DXI_DEFINE_FAMILY(fold, rows);
