/* Where the batch lives in a tensor. An axis may hold it as one factor: when attention merges [batch, heads]
 * into one axis, that has the size `1 * batch * heads`, and when it merges [seq, batch], `seq * batch * 1`.
 *
 * Sizes are formulas, and all that these functions say is read off their spelling. So "no" means only that it
 * could not be shown. */
#ifndef DXI_BATCH_PLACE_H
#define DXI_BATCH_PLACE_H

#include "infer/graph/graph_internal.h"

/* The axis has the size `outer * batch * inner`, with `inner` varying fastest. */
typedef struct dxi_place {
    size_t axis;
    const dx_expr *inner; /* NULL if there is no place. */
} dxi_place;

static inline bool dxi_is_same_place(dxi_place a, dxi_place b)
{
    return a.axis == b.axis && a.inner == b.inner;
}

/* Returns a/b if that is whole, else NULL. Accepts NULL. */
const dx_expr *dxi_whole_quotient(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* Returns the outer factor of an axis of that size, or NULL if it cannot hold the batch so. */
const dx_expr *dxi_outer_factor(dx_ctx *ctx, const dx_expr *size, const dx_expr *batch, const dx_expr *inner);

/* Returns the product of all that varies more slowly than the batch. A view leaves it as it is. */
const dx_expr *dxi_leading_count(dx_ctx *ctx, dx_exprs dims, const dx_expr *batch, dxi_place place);

/* Stores the places with that leading count, and returns their number. There can be several only for a batch
 * of 1. An axis that is the batch alone then comes first, and one that it leads comes next. */
size_t dxi_places_after(dx_ctx *ctx, dx_exprs dims, const dx_expr *batch, const dx_expr *leading,
                        dxi_place places[DX_MAX_RANK]);

/* Returns the first place in `to` at which a view of `from` has the batch, or none. */
dxi_place dxi_place_in_view(dx_ctx *ctx, dx_exprs from, dxi_place place, dx_exprs to, const dx_expr *batch);

#endif
