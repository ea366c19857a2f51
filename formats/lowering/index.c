/* The lowerings of layout.h that pick elements by index. */
#include "formats/lowering/layout.h"

const dx_value *dxi_lower_take(dxi_lowering *l, const dx_value *x, size_t axis, const dx_value *indices)
{
    const bool is_index = dxi_dtype_of_value(indices) == DX_INT32;
    dx_node *step = DXI_STEP(l, "Gather", x, is_index ? indices : dxi_lower_cast(l, indices, DX_INT64));
    dx_node_set_int(step, "axis", (int64_t)axis);
    return dxi_lower_run(l, step);
}

/* Gather counts a negative index from the end, so it is asked of index - size too. */
void dxi_lower_require_from_front(dxi_lowering *l, const dx_value *index, const dx_expr *size)
{
    const dx_value *indices = dxi_lower_cast(l, index, DX_INT64),
                   *line = dxi_lower_tensor(l, DX_BOOL, &DXI_SIZES(size));
    dxi_lower_take(l, line, 0, DXI_APPLY(l, "Sub", indices, dxi_lower_scalar(l, DX_INT64, size)));
}

const dx_value *dxi_lower_take_from_front(dxi_lowering *l, const dx_value *x, size_t axis,
                                          const dx_value *indices)
{
    const dx_value *taken = dxi_lower_take(l, x, axis, indices);
    dxi_lower_require_from_front(l, indices, dxi_lower_shape(l, x).dims[axis]);
    return taken;
}

const dx_value *dxi_lower_select(dxi_lowering *l, const dx_value *x, size_t axis, const dx_expr *index)
{
    return dxi_lower_take(l, x, axis, dxi_lower_scalar(l, DX_INT64, index));
}

const dx_expr *dxi_lower_count_nonzero(dxi_lowering *l, const dx_value *x)
{
    return dxi_lower_shape(l, DXI_APPLY(l, "NonZero", x)).dims[1];
}

static bool is_mask(const dx_value *index)
{
    return dxi_dtype_of_value(index) == DX_BOOL || dxi_dtype_of_value(index) == DX_UINT8;
}

/* Checks one index against the axes from `axis` on, and returns the shape that it picks. */
static dx_shape picked_shape(dxi_lowering *l, const dx_value *x, size_t axis, const dx_value *index)
{
    const dx_shape shape = dxi_lower_shape(l, x), own = dxi_lower_shape(l, index);
    if (axis + (is_mask(index) ? own.rank : 1) > shape.rank)
        dx_reject(l->site, "too many indices for a tensor of rank %zu", shape.rank);
    if (!is_mask(index)) {
        dxi_lower_take(l, x, axis, index);
        return own;
    }
    dx_shape covered = {0};
    dxi_lower_append(l, &covered, &shape, axis, axis + own.rank);
    dxi_lower_require_shape(l, &own, &covered, "the mask");
    return DXI_SIZES(dxi_lower_count_nonzero(l, index));
}

/* Returns the place of the only index if it is not a mask, and otherwise `count`. */
static size_t only_index(const dx_value *const *indices, size_t count)
{
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        if (indices[i] && (found < count || is_mask(indices[i])))
            return count;
        found = indices[i] ? i : found;
    }
    return found;
}

const dx_value *dxi_lower_index(dxi_lowering *l, const dx_value *x, const dx_value *const *indices,
                                size_t count)
{
    const dx_shape shape = dxi_lower_shape(l, x);
    const size_t only = only_index(indices, count);
    if (only < count && only < shape.rank)
        return dxi_lower_take(l, x, only, indices[only]);

    dx_shape kept = {0}, picked = {0};
    size_t axis = 0, place = 0, runs = 0;
    for (size_t i = 0; i < count && dxi_lowering_ok(l); i++) {
        if (!indices[i]) {
            dxi_lower_append(l, &kept, &shape, axis, axis + 1);
            axis++;
            continue;
        }
        runs += i == 0 || !indices[i - 1];
        place = kept.rank;
        const dx_shape own = picked_shape(l, x, axis, indices[i]);
        picked = dx_require_broadcast(l->site, &picked, &own);
        axis += is_mask(indices[i]) ? dxi_lower_shape(l, indices[i]).rank : 1;
    }
    dxi_lower_append(l, &kept, &shape, axis, shape.rank);

    /* Indices that stand together keep their place, and others go to the front. */
    place = runs > 1 ? 0 : place;
    dx_shape result = {0};
    dxi_lower_append(l, &result, &kept, 0, place);
    dxi_lower_append(l, &result, &picked, 0, picked.rank);
    dxi_lower_append(l, &result, &kept, place, kept.rank);
    return dxi_lower_tensor(l, dxi_dtype_of_value(x), &result);
}
