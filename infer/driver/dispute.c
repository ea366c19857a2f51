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

static const dx_expr *forget(void *state, const dx_expr *formula, bool is_size)
{
    (void)state, (void)formula, (void)is_size;
    return NULL;
}

void dxi_keep_what_is_agreed(dx_site *site, const dx_type *const *specified)
{
    dx_node *node = site->node;
    node->is_fragile |= !specified;
    for (size_t i = 0; specified && i < node->output_count && dxi_ok(site->ctx); i++) {
        const dx_type *own = site->outputs[i];
        if (own == specified[i])
            continue;
        node->is_fragile |= own->dims.count != specified[i]->dims.count;
        site->outputs[i] = dxi_merge_types(site->ctx, own, specified[i], keep_if_agreed, site);
    }
    /* Beside one wrong number of the runtime's, right ones would complete a shape that it then folds. */
    for (size_t i = 0; node->is_fragile && i < node->output_count && dxi_ok(site->ctx); i++)
        site->outputs[i] = dxi_map_type_formulas(site->ctx, site->outputs[i], forget, NULL);
}
