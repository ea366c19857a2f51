#include "passes/cost/bytes.h"

static dxi_bytes no_count(const char *reason)
{
    return (dxi_bytes){NULL, reason};
}

static dxi_bytes bytes_of_tensor(dxi_worst_case *worst, dx_dtype dtype, dx_exprs dims)
{
    dx_ctx *ctx = worst->bounder.ctx;
    const unsigned bits = dx_dtype_bits(dtype);
    if (dtype == DX_STRING)
        return no_count("strings have no fixed width");
    if (!bits || !dims.items)
        return no_count(dims.items ? "its dtype is unknown" : "its shape is unknown");
    const dx_expr *factors[DX_MAX_RANK + 1] = {dx_integer(ctx, bits % 8 ? bits : bits / 8)};
    for (size_t axis = 0; axis < dims.count; axis++) {
        if (!dims.items[axis])
            return no_count("the sizes of its items are unknown");
        factors[axis + 1] = dxi_at_most(worst, dims.items[axis]);
    }
    const dx_expr *product = dims.count ? dx_make(ctx, DX_MUL, factors, dims.count + 1) : factors[0];
    return (dxi_bytes){bits % 8 ? dx_ceildiv(ctx, product, dx_integer(ctx, 8)) : product};
}

static dxi_bytes bytes_of_cases(dxi_worst_case *worst, const dx_type *type)
{
    dx_ctx *ctx = worst->bounder.ctx;
    const dxi_bytes a = dxi_bytes_of(worst, type->cases[0]), b = dxi_bytes_of(worst, type->cases[1]);
    if (!a.count || !b.count)
        return a.count ? b : a;
    return (dxi_bytes){dxi_at_most(worst, dx_select(ctx, type->condition, a.count, b.count))};
}

static dxi_bytes bytes_of_items(dxi_worst_case *worst, const dx_type *list)
{
    dxi_bytes total = {dx_integer(worst->bounder.ctx, 0)};
    for (size_t i = 0; i < list->item_count && total.count; i++) {
        const dxi_bytes item = dxi_bytes_of(worst, list->items[i]);
        total = item.count ? (dxi_bytes){dx_add(worst->bounder.ctx, total.count, item.count)} : item;
    }
    return total;
}

/* Items that differ along one axis take what they would if they were joined along it. */
static dxi_bytes bytes_when_joined(dxi_worst_case *worst, const dx_type *list)
{
    dx_shape joined = dxi_shape_of(list->element->dims);
    size_t axis = 0;
    while (axis < joined.rank && joined.dims[axis])
        axis++;
    if (axis == joined.rank || dx_dtype_bits(list->element->dtype) % 8)
        return no_count(NULL);
    joined.dims[axis] = dxi_list_total(worst->bounder.ctx, list, axis);
    return bytes_of_tensor(worst, list->element->dtype, dxi_dims_of(&joined));
}

static dxi_bytes bytes_of_container(dxi_worst_case *worst, const dx_type *type)
{
    if (type->items || (type->length && dxi_is_integer(type->length, 0)))
        return bytes_of_items(worst, type);
    const dxi_bytes item = dxi_bytes_of(worst, type->element);
    if (!item.count) {
        const dxi_bytes joined =
            type->kind == DX_TYPE_LIST && type->element ? bytes_when_joined(worst, type) : item;
        return joined.count ? joined : item;
    }
    if (type->length)
        return (dxi_bytes){dx_mul(worst->bounder.ctx, dxi_at_most(worst, type->length), item.count)};
    worst->has_rounded_up |= type->kind == DX_TYPE_OPTIONAL;
    return type->kind == DX_TYPE_OPTIONAL ? item : no_count("its length is unknown");
}

dxi_bytes dxi_bytes_of(dxi_worst_case *worst, const dx_type *type)
{
    switch (dx_type_kind_of(type)) {
    case DX_TYPE_TENSOR:
        return type->condition ? bytes_of_cases(worst, type)
                               : bytes_of_tensor(worst, type->dtype, type->dims);
    case DX_TYPE_LIST:
    case DX_TYPE_OPTIONAL:
        return bytes_of_container(worst, type);
    case DX_TYPE_MAP:
        return no_count("a map has no fixed layout");
    default:
        return no_count("its shape is unknown");
    }
}
