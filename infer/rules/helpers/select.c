/* The type of a value that comes from one of two branches. */
#include "infer/driver/site.h"
#include "infer/rules/helpers/common.h"

typedef struct choice {
    dx_site *site;
    const dx_expr *condition; /* NULL if contents decide. */
} choice;

/* Returns `a if condition else b`, without the condition if it can be done. */
static const dx_expr *choose_by_sizes(dx_site *site, const dx_expr *condition, const dx_expr *a,
                                      const dx_expr *b)
{
    dx_ctx *ctx = site->ctx;
    const dx_expr *either = dx_select(ctx, condition, a, b);
    if (dx_expr_kind(either) != DX_SELECT)
        return either;
    const dx_expr *simpler[] = {a, b, dx_min(ctx, a, b), dx_max(ctx, a, b)};
    for (size_t i = 0; i < DX_COUNT(simpler); i++)
        if (dx_site_ok(site) && !(simpler[i]->flags & DXI_PARTIAL) &&
            dxi_holds(site, dx_eq(ctx, either, simpler[i])))
            return simpler[i];
    return either;
}

static const dx_expr *choose(void *state, const dx_expr *a, const dx_expr *b, bool is_size)
{
    const choice *by = state;
    dx_ctx *ctx = by->site->ctx;
    if (a == b)
        return a;
    if (by->condition)
        return choose_by_sizes(by->site, by->condition, a, b);
    if (!is_size || (a->flags | b->flags) & DXI_PARTIAL)
        return NULL;
    return dx_fresh_size(by->site, dx_min(ctx, a, b), dx_max(ctx, a, b));
}

const dx_type *dx_select_type(dx_site *site, const dx_expr *condition, const dx_type *a, const dx_type *b)
{
    if (!dx_site_ok(site) || !dxi_accept(site->ctx, a && b))
        return NULL;
    return dxi_merge_types(site->ctx, a, b, choose, &(choice){site, condition});
}
