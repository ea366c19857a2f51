#include "passes/batch/place.h"

const dx_expr *dxi_whole_quotient(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (!a || !b || dxi_is_integer(b, 0))
        return NULL;
    if (dxi_is_integer(b, 1))
        return a;
    const dx_expr *quotient = a == b ? dx_integer(ctx, 1) : dx_div(ctx, a, b);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    return quotient && !(quotient->flags & DXI_RATIONAL) ? quotient : NULL;
}

const dx_expr *dxi_outer_factor(dx_ctx *ctx, const dx_expr *size, const dx_expr *batch, const dx_expr *inner)
{
    return dxi_whole_quotient(ctx, dxi_whole_quotient(ctx, size, batch), inner);
}

const dx_expr *dxi_leading_count(dx_ctx *ctx, dx_exprs dims, const dx_expr *batch, dxi_place place)
{
    const dx_expr *outer = dxi_outer_factor(ctx, dims.items[place.axis], batch, place.inner);
    return outer ? dx_mul(ctx, dx_product(ctx, dims.items, place.axis), outer) : NULL;
}

static int preference(dx_exprs dims, const dx_expr *batch, dxi_place place)
{
    return dims.items[place.axis] == batch ? 0 : dxi_is_integer(place.inner, 1) ? 2 : 1;
}

size_t dxi_places_after(dx_ctx *ctx, dx_exprs dims, const dx_expr *batch, const dx_expr *leading,
                        dxi_place places[DX_MAX_RANK])
{
    size_t count = 0;
    for (size_t axis = 0; axis < dims.count && leading; axis++) {
        const dx_expr *inner =
            dxi_whole_quotient(ctx, dxi_whole_quotient(ctx, dims.items[axis], batch), leading);
        if (inner && !dxi_is_integer(inner, 0)) {
            const dxi_place place = {axis, inner};
            size_t at = count++;
            for (; at > 0 && preference(dims, batch, places[at - 1]) > preference(dims, batch, place); at--)
                places[at] = places[at - 1];
            places[at] = place;
        }
        leading = dxi_whole_quotient(ctx, leading, dims.items[axis]);
    }
    return count;
}

dxi_place dxi_place_in_view(dx_ctx *ctx, dx_exprs from, dxi_place place, dx_exprs to, const dx_expr *batch)
{
    dxi_place places[DX_MAX_RANK];
    const dx_expr *leading = dxi_leading_count(ctx, from, batch, place);
    return dxi_places_after(ctx, to, batch, leading, places) ? places[0] : (dxi_place){0};
}
