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

/* Both forms are known at once, so the memos are filled without the work. */
static const dx_expr *irreducible_fraction(dx_ctx *ctx, const dx_expr *numerator, const dx_expr *denominator)
{
    const dx_expr *normal = dxi_node2(ctx, DX_MUL, numerator, dxi_node1(ctx, DX_RECIPROCAL, denominator));
    const dx_expr *spelling = dxi_ratio(ctx, numerator, denominator);
    dxi_memo_of(spelling)->normal = normal;
    dxi_memo_of(normal)->spelling = spelling;
    return spelling;
}

const dx_expr *dxi_irreducible_fraction(dx_ctx *ctx, int64_t numerator, int64_t denominator)
{
    const dx_expr *above = dx_integer(ctx, numerator), *below = dx_integer(ctx, denominator);
    const dx_expr *volatile fraction = NULL;
    DXI_GUARDED(ctx, above && below, fraction = irreducible_fraction(ctx, above, below));
    return fraction;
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
