/* Products of matrices and vectors, and distances between vectors. */
#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/torch/promotion.h"

#include <string.h>

/* Of a product that may be added to `self`. A rank of 0 is any. */
typedef struct product {
    size_t first_rank, second_rank;
    bool is_added, sums_batch;
} product;

static const dx_value *lower_product(dxi_lowering *l)
{
    const product *how = dxi_torch_variant(l);
    const dx_value *a = dxi_arg_at(l, how->is_added), *b = dxi_arg_at(l, how->is_added + 1);
    if (how->first_rank) {
        const dx_shape left = dxi_lower_ranked(l, a, how->first_rank, how->first_rank);
        const dx_shape right = dxi_lower_ranked(l, b, how->second_rank, how->second_rank);
        if (left.rank == 3)
            dx_require(l->site, dx_eq(l->ctx, left.dims[0], right.dims[0]), "the batches differ in size");
    }
    const dx_value *y = dxi_lower_matmul(l, a, b);
    if (how->sums_batch)
        y = dxi_lower_reduce(l, NULL, dxi_dtype_of_value(y), y, 1, false, false);
    if (dxi_has_arg(l, "out_dtype"))
        y = dxi_lower_like(l, y, dxi_arg_dtype(l, DX_DTYPE_UNKNOWN));
    return how->is_added ? dxi_lower_add_bias(l, y, dxi_arg_self(l)) : y;
}

static const dx_value *lower_integer_product(dxi_lowering *l)
{
    const dx_value *a = dxi_arg_self(l);
    return dxi_lower_like(l, dxi_lower_matmul(l, a, dxi_arg_at(l, 1)), DX_INT32);
}

static const dx_value *transposed(dxi_lowering *l, const dx_value *matrices)
{
    const size_t rank = dxi_lower_shape(l, matrices).rank;
    return rank < 2 ? matrices : dxi_lower_swap_axes(l, matrices, rank - 2, rank - 1);
}

static const dx_value *lower_linear(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *weight = dxi_arg(l, "weight");
    dxi_lower_ranked(l, weight, 1, 2);
    const dx_value *y = dxi_lower_matmul(l, x, transposed(l, weight));
    return dxi_lower_add_bias(l, y, dxi_arg(l, "bias"));
}

static const dx_value *lower_bilinear(dxi_lowering *l)
{
    const dx_value *operands[] = {dxi_arg_self(l), dxi_arg(l, "weight"), dxi_arg_at(l, 1)};
    const dx_value *y = dxi_lower_einsum(l, "...i,oij,...j->...o", operands, DX_COUNT(operands));
    return dxi_lower_add_bias(l, y, dxi_arg(l, "bias"));
}

/* ONNX cannot sum over an ellipsis, so that is kept in front of the result and summed afterwards. */
static const dx_value *contract_as_written(dxi_lowering *l, const char *equation, dxi_lower_values operands)
{
    const char *result = strstr(equation, "->");
    if (!result || !strchr(equation, '.') || strchr(result, '.'))
        return dxi_lower_einsum(l, equation, operands.items, operands.count);
    result += strlen("->");
    equation = dxi_ctx_format(l->ctx, "%.*s...%s", (int)(result - equation), equation, result);
    const dx_value *y = dxi_lower_einsum(l, equation, operands.items, operands.count);
    size_t summed = dxi_lower_shape(l, y).rank;
    for (; *result && summed > 0; result++)
        summed -= *result != ' ';
    return dxi_lower_reduce(l, NULL, dxi_dtype_of_value(y), y, dxi_lower_all_axes(summed), false, false);
}

static const dx_value *lower_einsum(dxi_lowering *l)
{
    const dxi_lower_values operands = dxi_arg_list(l, "tensors");
    const dx_value *y = contract_as_written(l, dxi_arg_string(l, "equation", ""), operands);
    dx_dtype dtype = DX_BOOL;
    for (size_t i = 0; i < operands.count; i++)
        dtype = dxi_promote_dtypes(dtype, dxi_dtype_of_value(operands.items[i]));
    /* Narrow integers are widened if it happens to sum by sum(), and not by a product. */
    return dxi_lower_cast(l, y,
                          dtype == DX_INT64 || dxi_floating_dtype(dtype) == dtype ? dtype : DX_DTYPE_UNKNOWN);
}

static const dx_value *lower_outer(dxi_lowering *l)
{
    const bool is_added = dxi_has_arg(l, "vec1");
    const dx_expr *rows = dxi_lower_ranked(l, dxi_arg_at(l, is_added), 1, 1).dims[0];
    const dx_expr *columns = dxi_lower_ranked(l, dxi_arg_at(l, is_added + 1), 1, 1).dims[0];
    const dx_value *y = dxi_lower_tensor(l, dxi_result_dtype(l, "self vec1 vec2"), &DXI_SIZES(rows, columns));
    return is_added ? dxi_lower_add_bias(l, y, dxi_arg_self(l)) : y;
}

static void append_others(dxi_lowering *l, dx_shape *list, const dx_shape *shape, uint64_t axes)
{
    for (size_t axis = 0; axis < shape->rank; axis++)
        if (!(axes >> axis & 1))
            dx_shape_append(l->ctx, list, shape->dims[axis]);
}

/* A summed axis of size 1 broadcasts, if `may_broadcast`. */
static const dx_value *contract(dxi_lowering *l, const dx_shape *own, const dx_shape *others,
                                bool may_broadcast)
{
    dx_ctx *ctx = l->ctx;
    const dx_shape a = dxi_arg_shape(l, "self"), b = dxi_arg_shape(l, "other");
    dx_shape result = {0};
    append_others(l, &result, &a, dxi_lower_axes(l, own, a.rank));
    append_others(l, &result, &b, dxi_lower_axes(l, others, b.rank));
    const dx_expr *work = dxi_lower_volume(l, &result, 0, result.rank);
    if (own->rank != others->rank || (own->rank && (!a.rank || !b.rank)))
        dx_reject(l->site, "the axes to sum over do not pair up");
    for (size_t i = 0; i < own->rank && dxi_lowering_ok(l); i++) {
        const dx_expr *left = a.dims[dxi_lower_axis(l, dxi_lower_constant(l, own->dims[i]), a.rank)];
        const dx_expr *right = b.dims[dxi_lower_axis(l, dxi_lower_constant(l, others->dims[i]), b.rank)];
        dx_require(l->site, (may_broadcast ? dx_broadcastable : dx_eq)(ctx, left, right),
                   "the axes to sum over differ in size");
        work = dx_mul(ctx, work, dx_min(ctx, left, right));
    }
    dx_set_multiply_adds(l->site, own->rank ? work : DXI_N(0));
    return dxi_lower_tensor(l, dxi_result_dtype(l, "self other"), &result);
}

static const dx_value *lower_tensordot(dxi_lowering *l)
{
    const dx_shape own = dxi_arg_sizes(l, "dims_self"), others = dxi_arg_sizes(l, "dims_other");
    return contract(l, &own, &others, true);
}

static const dx_value *lower_inner(dxi_lowering *l)
{
    dx_shape last = DXI_SIZES(DXI_N(-1));
    last.rank = dxi_arg_shape(l, "self").rank && dxi_arg_shape(l, "other").rank;
    return contract(l, &last, &last, false);
}

static const dx_value *lower_kronecker(dxi_lowering *l)
{
    const dx_shape a = dxi_arg_shape(l, "self"), b = dxi_arg_shape(l, "other");
    const dx_shape *shorter = a.rank < b.rank ? &a : &b;
    dx_shape result = a.rank < b.rank ? b : a;
    for (size_t i = 0, axis = result.rank - shorter->rank; i < shorter->rank; i++, axis++)
        result.dims[axis] = dx_mul(l->ctx, result.dims[axis], shorter->dims[i]);
    return dxi_lower_tensor(l, dxi_result_dtype(l, "self other"), &result);
}

/* The first two arguments, broadcast together. */
static const dx_value *paired(dxi_lowering *l)
{
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    const dx_dtype dtype = dxi_promote_dtypes(dxi_dtype_of_value(a), dxi_dtype_of_value(b));
    return dxi_lower_elementwise(l, NULL, dtype, dtype, DXI_VALUES(a, b));
}

static const dx_value *lower_cross(dxi_lowering *l)
{
    const dx_value *y = paired(l);
    const dx_shape shape = dxi_lower_ranked(l, y, 1, DX_MAX_RANK);
    if (dxi_torch_variant(l) || dxi_has_arg(l, "dim"))
        dx_require(l->site, dx_eq(l->ctx, shape.dims[dxi_arg_axis(l, "dim", -1, shape.rank)], DXI_N(3)),
                   "a cross product takes vectors of 3 elements");
    return y;
}

static const dx_value *reduce_pairs(dxi_lowering *l, int64_t default_axis)
{
    const dx_value *both = paired(l);
    const size_t axis = dxi_arg_axis(l, "dim", default_axis, dxi_lower_shape(l, both).rank);
    return dxi_lower_reduce(l, NULL, dxi_dtype_of_value(both), both, UINT64_C(1) << axis,
                            dxi_arg_bool(l, "keepdim", false), false);
}

static const dx_value *lower_vector_dot(dxi_lowering *l)
{
    return reduce_pairs(l, -1);
}

/* The variant is the default axis. */
static const dx_value *lower_similarity(dxi_lowering *l)
{
    const dx_value *y = reduce_pairs(l, *(const int64_t *)dxi_torch_variant(l));
    return dxi_lower_like(l, y, dxi_real_dtype(dxi_floating_dtype(dxi_dtype_of_value(y))));
}

static const dx_value *lower_distance(dxi_lowering *l)
{
    return dxi_lower_scalar(l, dxi_real_dtype(dxi_dtype_of_value(paired(l))), NULL);
}

static const dx_value *lower_cdist(dxi_lowering *l)
{
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    dxi_lower_ranked(l, a, 2, DX_MAX_RANK);
    dxi_lower_ranked(l, b, 2, DX_MAX_RANK);
    return dxi_lower_same_type(l, dxi_lower_matmul(l, a, transposed(l, b)));
}

static const dx_value *lower_pdist(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_ranked(l, x, 2, 2);
    const dx_expr *pairs =
        dx_floordiv(l->ctx, dx_mul(l->ctx, shape.dims[0], dx_sub(l->ctx, shape.dims[0], DXI_N(1))), DXI_N(2));
    dx_set_multiply_adds(l->site, dx_mul(l->ctx, pairs, shape.dims[1]));
    return dxi_lower_typed(l, dx_tensor_type(l->ctx, dxi_dtype_of_value(x), &DXI_SIZES(pairs)));
}

/* Each row meets the matrix of its own group, so the work is that of one product. */
static const dx_value *lower_grouped_product(dxi_lowering *l)
{
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    const dx_shape left = dxi_lower_ranked(l, a, 2, 3), right = dxi_lower_ranked(l, b, 2, 3);
    if (left.rank == 3 && right.rank == 3)
        return dxi_lower_matmul(l, a, b);
    if (left.rank != 2 || right.rank != 3)
        return dxi_lower_give_up(l, "only groups of rows are followed");
    const dx_shape offsets = dxi_lower_shape(l, dxi_arg_at(l, 2));
    dxi_lower_require_shape(l, &offsets, &DXI_SIZES(right.dims[0]), "the tensor of offsets");
    return dxi_lower_matmul(l, a, dxi_lower_shaped(l, b, &DXI_SIZES(right.dims[1], right.dims[2])));
}

#define PRODUCT(...)                \
    lower_product, &(const product) \
    {                               \
        __VA_ARGS__                 \
    }

static const dxi_torch_operator_row rows[] = {
    {"linalg_matmul matmul", PRODUCT(0)},
    {"dot vdot", PRODUCT(1, 1)},
    {"mv", PRODUCT(2, 1)},
    {"mm", PRODUCT(2, 2)},
    {"bmm", PRODUCT(3, 3)},
    {"addmv", PRODUCT(2, 1, true)},
    {"addmm", PRODUCT(2, 2, true)},
    {"baddbmm", PRODUCT(3, 3, true)},
    {"addbmm", PRODUCT(3, 3, true, true)},
    {"linear", lower_linear},
    {"bilinear", lower_bilinear},
    {"einsum", lower_einsum, .gives_views = true},
    {"_int_mm", lower_integer_product},
    {"addr ger outer", lower_outer},
    {"tensordot", lower_tensordot},
    {"inner", lower_inner},
    {"kron", lower_kronecker},
    {"cross", lower_cross},
    {"linalg_cross", lower_cross, "along the last axis"},
    {"cosine_similarity", lower_similarity, &(const int64_t){1}},
    {"linalg_vecdot", lower_vector_dot},
    {"pairwise_distance", lower_similarity, &(const int64_t){-1}},
    {"dist", lower_distance},
    {"_cdist_forward cdist", lower_cdist},
    {"_pdist_forward pdist", lower_pdist},
    {"_grouped_mm transformers.grouped_mm_fallback", lower_grouped_product},
};

const dxi_torch_family dxi_torch_products = {rows, DX_COUNT(rows)};
