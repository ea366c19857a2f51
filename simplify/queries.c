#include "simplify/queries.h"

#include "simplify/rounding.h"

const dx_expr *dxi_short_form(dx_ctx *ctx, const dx_expr *formula)
{
    const dx_expr *volatile shorter = NULL;
    DXI_GUARDED(ctx, formula, shorter = dxi_spell_short(ctx, dxi_normal(ctx, formula)));
    return shorter;
}

const dx_expr *dxi_where_both_defined(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *volatile domain = NULL;
    DXI_GUARDED(ctx, a && b, domain = dxi_spell(ctx, dxi_domain(ctx, dxi_node2(ctx, DX_ADD, a, b))));
    return domain;
}

dxi_fraction dxi_fraction_of(dx_ctx *ctx, const dx_expr *number)
{
    const dx_expr *volatile normal = NULL;
    DXI_GUARDED(ctx, number, normal = dxi_normal(ctx, number));
    if (!normal || !dxi_has_denominator(normal))
        return (dxi_fraction){normal, NULL};
    return dxi_fraction_parts(ctx, normal);
}

dxi_exactness dxi_exactness_of(dx_ctx *ctx, const dx_expr *formula)
{
    volatile dxi_exactness exactness = {0};
    DXI_GUARDED(ctx, formula, exactness = dxi_exactness_of_atom(ctx, dxi_normal(ctx, formula)));
    return exactness;
}
