#include "simplify/queries.h"

#include "simplify/normal.h"

const dx_expr *dxi_short_form(dx_ctx *ctx, const dx_expr *formula)
{
    const dx_expr *shorter = NULL;
    DXI_GUARDED(ctx, formula, shorter = dxi_spell_short(ctx, dxi_normal(ctx, formula)));
    return shorter;
}

const dx_expr *dxi_where_both_defined(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *domain = NULL;
    DXI_GUARDED(ctx, a && b, domain = dxi_spell(ctx, dxi_domain(ctx, dxi_node2(ctx, DX_ADD, a, b))));
    return domain;
}

dxi_fraction dxi_fraction_of(dx_ctx *ctx, const dx_expr *number)
{
    const dx_expr *normal = NULL;
    DXI_GUARDED(ctx, number, normal = dxi_normal(ctx, number));
    if (!normal || !(normal->flags & DXI_RATIONAL))
        return (dxi_fraction){normal, NULL};
    return dxi_fraction_parts(normal);
}
