/* Operators that take a list of tensors. */
#include "formats/lowering/layout.h"
#include "formats/torch/promotion.h"

#include <string.h>

#define TENSORS "tensors"

/* Unlike in arithmetic, a tensor with no axes counts as much as any other. */
static dxi_lower_values promoted_tensors(dxi_lowering *l)
{
    const dxi_lower_values list = dxi_arg_list(l, TENSORS);
    if (list.count == 0)
        dx_reject(l->site, "the list of tensors is empty");
    dx_dtype dtype = DX_BOOL;
    for (size_t i = 0; i < list.count; i++)
        dtype = dxi_promote_dtypes(dtype, dxi_dtype_of_value(list.items[i]));
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = dxi_lower_cast(l, list.items[i], dtype);
    return list;
}

/* An empty vector may stand among tensors of any rank, and is left out. */
static const dx_value *concatenate(dxi_lowering *l, dxi_lower_values list, int64_t axis)
{
    size_t rank = 0, kept = 0;
    for (size_t i = 0; i < list.count && rank < 2; i++)
        rank = dxi_lower_ranked(l, list.items[i], 1, DX_MAX_RANK).rank;
    for (size_t i = 0; i < list.count; i++) {
        const dx_exprs dims = dx_type_dims(dx_value_type(list.items[i]));
        if (dims.count == 1 && (rank > 1 || (axis != 0 && axis != -1)))
            dx_require(l->site, dx_eq(l->ctx, dims.items[0], DXI_N(0)),
                       "a vector among tensors of another rank must be empty");
        else
            list.items[kept++] = list.items[i];
    }
    return kept || !list.count ? dxi_lower_concat(l, list.items, kept, axis) : list.items[0];
}

static const dx_value *lower_cat(dxi_lowering *l)
{
    const int64_t axis = dxi_arg_int(l, "dim", 0);
    return concatenate(l, promoted_tensors(l), axis);
}

static const dx_value *lower_stack(dxi_lowering *l)
{
    const dxi_lower_values list = promoted_tensors(l);
    return dxi_lower_stack(l, list.items, list.count, dxi_arg_int(l, "dim", 0));
}

/* As NumPy's atleast_1d() to atleast_3d(): a vector becomes a row, and a third axis comes last. */
static const dx_value *with_rank(dxi_lowering *l, const dx_value *x, size_t least)
{
    for (size_t rank = dxi_lower_shape(l, x).rank; rank < least; rank++)
        x = dxi_lower_unsqueeze(l, x, rank < 2 ? 0 : -1);
    return x;
}

static const dx_value *lower_at_least(dxi_lowering *l)
{
    const dxi_lower_values list = dxi_arg_list(l, "self " TENSORS);
    for (size_t i = 0; i < list.count; i++)
        dxi_give_output(l, i, with_rank(l, list.items[i], *(const size_t *)dxi_torch_variant(l)));
    return NULL;
}

typedef struct stacking {
    size_t rank, axis;
    bool makes_columns;
} stacking;

static const dx_value *lower_stack_by_rank(dxi_lowering *l)
{
    const stacking *how = dxi_torch_variant(l);
    const dxi_lower_values list = promoted_tensors(l);
    for (size_t i = 0; i < list.count; i++) {
        const dx_value *x = with_rank(l, list.items[i], how->rank);
        list.items[i] =
            how->makes_columns && dxi_lower_shape(l, x).rank == 1 ? dxi_lower_unsqueeze(l, x, 1) : x;
    }
    const bool joins_vectors = list.count && dxi_lower_shape(l, list.items[0]).rank == 1;
    return concatenate(l, list, joins_vectors ? 0 : (int64_t)how->axis);
}

static const dx_value *lower_broadcast_tensors(dxi_lowering *l)
{
    const dxi_lower_values list = dxi_arg_list(l, TENSORS);
    dx_shape common = {0};
    for (size_t i = 0; i < list.count; i++) {
        const dx_shape own = dxi_lower_shape(l, list.items[i]);
        common = dx_require_broadcast(l->site, &common, &own);
    }
    for (size_t i = 0; i < list.count; i++)
        dxi_give_output(l, i, dxi_lower_expand(l, list.items[i], &common));
    return NULL;
}

static dx_shape lengths_of(dxi_lowering *l, dxi_lower_values vectors)
{
    dx_shape lengths = {0};
    for (size_t i = 0; i < vectors.count && dxi_lowering_ok(l); i++) {
        const dx_shape own = dxi_lower_ranked(l, vectors.items[i], 0, 1);
        dx_shape_append(l->ctx, &lengths, dxi_lower_volume(l, &own, 0, own.rank));
    }
    return lengths;
}

static const dx_value *lower_meshgrid(dxi_lowering *l)
{
    const dxi_lower_values list = dxi_arg_list(l, TENSORS);
    const dx_shape lengths = lengths_of(l, list);
    const bool swaps = list.count > 1 && strcmp(dxi_arg_string(l, "indexing", "ij"), "xy") == 0;
    for (size_t i = 0; i < list.count && dxi_lowering_ok(l); i++) {
        dx_shape own = {lengths.rank};
        for (size_t axis = 0; axis < own.rank; axis++)
            own.dims[axis] = axis == i ? lengths.dims[i] : DXI_N(1);
        const dx_value *grid =
            dxi_lower_expand(l, dxi_lower_reshape(l, list.items[i], &own, false), &lengths);
        dxi_give_output(l, i, swaps ? dxi_lower_swap_axes(l, grid, 0, 1) : grid);
    }
    return NULL;
}

static const dx_value *lower_cartesian_product(dxi_lowering *l)
{
    const dxi_lower_values list = promoted_tensors(l);
    const dx_shape lengths = lengths_of(l, list);
    dx_shape shape = DXI_SIZES(dxi_lower_volume(l, &lengths, 0, lengths.rank), DXI_N(list.count));
    shape.rank = list.count > 1 ? 2 : 1;
    return dxi_lower_shaped(l, list.count ? list.items[0] : NULL, &shape);
}

static const dx_value *lower_block_diagonal(dxi_lowering *l)
{
    const dxi_lower_values list = promoted_tensors(l);
    dx_shape total = DXI_SIZES(DXI_N(0), DXI_N(0));
    for (size_t i = 0; i < list.count; i++) {
        const dx_shape block = dxi_lower_ranked(l, with_rank(l, list.items[i], 2), 2, 2);
        for (size_t axis = 0; axis < 2; axis++)
            total.dims[axis] = dx_add(l->ctx, total.dims[axis], block.dims[axis]);
    }
    return dxi_lower_shaped(l, list.count ? list.items[0] : NULL, &total);
}

static const dx_value *lower_padded_sequences(dxi_lowering *l)
{
    const dxi_lower_values list = dxi_arg_list(l, "sequences");
    const dx_value *first = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, first, 1, DX_MAX_RANK - 1);
    const dx_expr *longest = shape.dims[0];
    for (size_t i = 1; i < list.count; i++) {
        shape.dims[0] = dxi_lower_ranked(l, list.items[i], 1, DX_MAX_RANK).dims[0];
        longest = dx_max(l->ctx, longest, shape.dims[0]);
        dxi_lower_expand(l, list.items[i], &shape);
    }
    dx_shape result = dxi_arg_bool(l, "batch_first", false) ? DXI_SIZES(DXI_N(list.count), longest)
                                                            : DXI_SIZES(longest, DXI_N(list.count));
    dxi_lower_append(l, &result, &shape, 1, shape.rank);
    return dxi_lower_shaped(l, first, &result);
}

static const dxi_torch_operator_row rows[] = {
    {"cat concat concatenate", lower_cat},
    {"stack", lower_stack},
    {"hstack", lower_stack_by_rank, &(const stacking){1, 1}},
    {"row_stack vstack", lower_stack_by_rank, &(const stacking){2, 0}},
    {"dstack", lower_stack_by_rank, &(const stacking){3, 2}},
    {"column_stack", lower_stack_by_rank, &(const stacking){1, 1, true}},
    {"cartesian_prod", lower_cartesian_product},
    {"block_diag", lower_block_diagonal},
    {"pad_sequence", lower_padded_sequences},
    {"atleast_1d", lower_at_least, &(const size_t){1}, .gives_views = true},
    {"atleast_2d", lower_at_least, &(const size_t){2}, .gives_views = true},
    {"atleast_3d", lower_at_least, &(const size_t){3}, .gives_views = true},
    {"broadcast_tensors", lower_broadcast_tensors, .gives_views = true},
    {"meshgrid", lower_meshgrid, .gives_views = true},
};

const dxi_torch_family dxi_torch_joining = {rows, DX_COUNT(rows)};
