#include "infer/driver/dispute.h"

static const dx_expr *keep_if_agreed(void *state, const dx_expr *own, const dx_expr *specified, bool is_size)
{
    dx_site *site = state;
    dx_ctx *ctx = site->ctx;
    if (own == specified)
        return own;
    const dx_expr *agrees = dx_eq(ctx, own, specified);
    /* Such as a pool whose window does not fit. To give up there would leave no size in most networks. */
    if (is_size && specified->flags & DXI_SYMBOLIC)
        agrees = dx_or(ctx, dx_le(ctx, specified, dx_integer(ctx, 0)), agrees);
    if (dxi_holds_where_computed(site, agrees))
        return own;
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    /* The runtime infers as the specification says, and would believe that number over its own kernel. */
    site->node->is_fragile |= is_size && specified->kind == DX_INTEGER;
    return NULL;
}

void dxi_keep_what_is_agreed(dx_site *site, const dx_type *const *specified)
{
    for (size_t i = 0; i < site->node->output_count && dxi_ok(site->ctx); i++) {
        const dx_type *own = site->outputs[i];
        if (own == specified[i])
            continue;
        site->node->is_fragile |= own->dims.count != specified[i]->dims.count;
        site->outputs[i] = dxi_merge_types(site->ctx, own, specified[i], keep_if_agreed, site);
    }
}
