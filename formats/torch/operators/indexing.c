/* Operators that read or write the elements that tensors of indices name. */
#include "formats/lowering/layout.h"
#include "formats/torch/arguments.h"

/* For these operators a scalar is a vector of one element. */
static const dx_value *with_an_axis(dxi_lowering *l, const dx_value *x)
{
    return dxi_lower_shape(l, x).rank ? x : dxi_lower_unsqueeze(l, x, 0);
}

static const dx_value *lower_index(dxi_lowering *l)
{
    const dxi_lower_values indices = dxi_arg_list(l, "indices");
    return dxi_lower_index(l, dxi_arg_self(l), indices.items, indices.count);
}

/* Leading axes of size 1 in the values need no counterpart. */
static const dx_value *lower_index_put(dxi_lowering *l)
{
    const dx_shape picked = dxi_lower_shape(l, lower_index(l)), values = dxi_arg_shape(l, "values");
    dx_shape target = {0};
    for (size_t axis = picked.rank; axis < values.rank; axis++)
        dx_shape_append(l->ctx, &target, DXI_N(1));
    dxi_lower_append(l, &target, &picked, 0, picked.rank);
    DXI_APPLY(l, "broadcast_to", dxi_arg(l, "values"), dxi_lower_vector(l, &target));
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

static const dx_value *lower_index_select(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *index = dxi_arg(l, "index");
    const size_t rank = dxi_lower_shape(l, x).rank, axis = dxi_arg_axis(l, "dim", 0, rank);
    dxi_lower_ranked(l, index, 0, 1);
    const dx_value *data = with_an_axis(l, x), *indices = with_an_axis(l, index);
    const bool may_wrap = dxi_has_arg(l, "value"); /* As index_fill's do. */
    const dx_value *taken = (may_wrap ? dxi_lower_take : dxi_lower_take_from_front)(l, data, axis, indices);
    return rank ? taken : dxi_lower_reshape(l, taken, &(dx_shape){0}, false);
}

static const dx_value *lower_index_update(dxi_lowering *l)
{
    const dx_value *picked = lower_index_select(l);
    if (dxi_has_arg(l, "source")) {
        const dx_shape actual = dxi_lower_shape(l, with_an_axis(l, dxi_arg(l, "source")));
        const dx_shape wanted = dxi_lower_shape(l, with_an_axis(l, picked));
        dxi_lower_require_shape(l, &actual, &wanted, "`source`");
    }
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

static const dx_value *gather_elements(dxi_lowering *l, const dx_value *x, const dx_value *index,
                                       int64_t axis)
{
    x = with_an_axis(l, x);
    dx_node *step = DXI_STEP(l, "GatherElements", x, dxi_lower_cast(l, with_an_axis(l, index), DX_INT64));
    dx_node_set_int(step, "axis", axis);
    const dx_value *gathered = dxi_lower_run(l, step);
    return dxi_lower_shape(l, index).rank ? gathered : dxi_lower_reshape(l, gathered, &(dx_shape){0}, false);
}

static const dx_value *lower_gather(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *index = dxi_arg(l, "index");
    const dx_shape shape = dxi_lower_shape(l, with_an_axis(l, x)), indices = dxi_lower_shape(l, index);
    if (dxi_lower_volume(l, &indices, 0, indices.rank) == DXI_N(0)) /* Nothing is compared then. */
        return dxi_lower_shaped(l, x, &indices);
    const size_t axis = dxi_arg_axis(l, "dim", 0, shape.rank);
    dxi_lower_require_from_front(l, index, shape.dims[axis]);
    return gather_elements(l, x, index, (int64_t)axis);
}

static const dx_value *lower_scatter(dxi_lowering *l)
{
    const dx_shape index = dxi_lower_shape(l, with_an_axis(l, lower_gather(l)));
    if (dxi_has_arg(l, "src")) {
        const dx_shape source =
            dxi_lower_ranked(l, with_an_axis(l, dxi_arg(l, "src")), index.rank, index.rank);
        const dx_expr *is_empty = dx_eq(l->ctx, dxi_lower_volume(l, &index, 0, index.rank), DXI_N(0));
        for (size_t axis = 0; axis < source.rank; axis++)
            dx_require(l->site, dx_or(l->ctx, dx_le(l->ctx, index.dims[axis], source.dims[axis]), is_empty),
                       "the indices are longer than `src` along axis %zu", axis);
    }
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

static const dx_value *lower_take(dxi_lowering *l)
{
    const dx_value *all = dxi_lower_flatten(l, dxi_arg_self(l), 0, -1);
    return dxi_lower_take(l, all, 0, dxi_arg(l, "index"));
}

/* The other axes broadcast. */
static const dx_value *lower_take_along_axis(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *index = dxi_arg(l, "indices");
    if (!dxi_has_arg(l, "dim")) {
        x = dxi_lower_flatten(l, x, 0, -1);
        return dxi_lower_take(l, x, 0, dxi_lower_flatten(l, index, 0, -1));
    }
    dx_shape data = dxi_lower_ranked(l, x, 1, DX_MAX_RANK);
    const dx_shape indices = dxi_lower_ranked(l, index, data.rank, data.rank);
    const size_t axis = dxi_arg_axis(l, "dim", 0, data.rank);
    const dx_expr *length = data.dims[axis];
    data.dims[axis] = DXI_N(1);
    data = dx_require_broadcast(l->site, &data, &indices);
    index = dxi_lower_expand(l, index, &data);
    data.dims[axis] = length;
    return gather_elements(l, dxi_lower_shaped(l, x, &data), index, (int64_t)axis);
}

static const dx_value *lower_embedding(dxi_lowering *l)
{
    const dx_value *table = dxi_arg_self(l);
    dxi_lower_ranked(l, table, 2, 2);
    return dxi_lower_take_from_front(l, table, 0, dxi_arg(l, "indices"));
}

static const dx_value *lower_renormalized(dxi_lowering *l)
{
    lower_embedding(l);
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

static const dx_value *lower_embedding_gradient(dxi_lowering *l)
{
    const dx_value *gradient = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_ranked(l, gradient, 1, DX_MAX_RANK),
                   indices = dxi_arg_shape(l, "indices");
    const dx_expr *width = shape.dims[shape.rank ? shape.rank - 1 : 0];
    dxi_lower_reshape(l, gradient, &DXI_SIZES(dxi_lower_volume(l, &indices, 0, indices.rank), width), false);
    return dxi_lower_shaped(l, gradient, &DXI_SIZES(dxi_required_size(l, "num_weights"), width));
}

/* The other outputs serve the backward pass, and their sizes vary by device and by kernel. */
static const dx_value *lower_embedding_bag(dxi_lowering *l)
{
    const dx_shape rows = dxi_lower_ranked(l, lower_embedding(l), 2, 2);
    const dx_expr *offsets = dxi_lower_ranked(l, dxi_arg(l, "offsets"), 1, 1).dims[0];
    const dx_expr *bags = dx_sub(l->ctx, offsets, DXI_N(dxi_arg_bool(l, "include_last_offset", false)));
    enum { MAXIMUM = 2, BAG_SIZES = 2, MAXIMA = 3 };
    for (size_t output = 1; output <= MAXIMA; output++) {
        const bool is_matrix = output == MAXIMA && dxi_arg_int(l, "mode", 0) == MAXIMUM;
        const dx_shape shape =
            is_matrix ? DXI_SIZES(bags, rows.dims[1])
                      : DXI_SIZES(dx_fresh_size(l->site, NULL, output < BAG_SIZES ? rows.dims[0] : offsets));
        dxi_give_statistic(l, output, &shape);
    }
    return dxi_lower_shaped(l, dxi_arg_self(l), &DXI_SIZES(bags, rows.dims[1]));
}

static const dx_value *lower_one_hot(dxi_lowering *l)
{
    dx_shape shape = dxi_lower_shape(l, dxi_arg_self(l));
    const dx_expr *classes = dxi_arg_size(l, "num_classes", DXI_N(-1));
    if (classes == DXI_N(-1))
        classes = dx_fresh_size(l->site, DXI_N(1), NULL);
    else
        dxi_lower_take_from_front(l, dxi_lower_tensor(l, DX_INT64, &DXI_SIZES(classes)), 0, dxi_arg_self(l));
    dx_shape_append(l->ctx, &shape, classes);
    return dxi_lower_tensor(l, DX_INT64, &shape);
}

static const dxi_torch_operator_row rows[] = {
    {"_unsafe_index index", lower_index},
    {"_index_put_impl _unsafe_index_put index_put", lower_index_put},
    {"index_select", lower_index_select},
    {"index_add index_copy index_fill index_reduce", lower_index_update},
    {"gather", lower_gather},
    {"scatter scatter_add scatter_reduce", lower_scatter},
    {"take", lower_take},
    {"take_along_dim", lower_take_along_axis},
    {"embedding", lower_embedding},
    {"embedding_renorm", lower_renormalized},
    {"embedding_dense_backward", lower_embedding_gradient},
    {"_embedding_bag _embedding_bag_forward_only embedding_bag", lower_embedding_bag},
    {"one_hot", lower_one_hot},
};

const dxi_torch_family dxi_torch_indexing = {rows, DX_COUNT(rows)};
