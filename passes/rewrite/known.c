/* What the facts so far say. */
#include "infer/graph/simplify_type.h"
#include "passes/rewrite/rewriter.h"

const dx_type *dxi_type_now(dxi_rewriter *r, const dx_value *value)
{
    const dx_type *type = dx_value_type(value);
    if (!type || !dxi_ok(r->ctx))
        return type;
    const dx_type *simplified = dxi_simplify_type(r->known, type);
    dxi_forgive(r->ctx, DX_ERR_DOMAIN);
    return simplified ? simplified : type;
}

bool dxi_is_known(dxi_rewriter *r, const dx_expr *condition)
{
    return dx_expr_kind(dxi_simplify_condition(r->known, condition)) == DX_TRUE;
}

bool dxi_are_same(dxi_rewriter *r, dx_exprs a, dx_exprs b)
{
    if (!a.items || !b.items || a.count != b.count)
        return false;
    /* The facts have merged the bare symbols that are equal, so only longer formulas are worth a proof. */
    for (size_t i = 0; i < a.count; i++)
        if (a.items[i] != b.items[i] && !a.items[i]->count && !b.items[i]->count)
            return false;
    for (size_t i = 0; i < a.count; i++)
        if (a.items[i] != b.items[i] && !dxi_is_known(r, dx_eq(r->ctx, a.items[i], b.items[i])))
            return false;
    return true;
}

const dx_type *dxi_sizes_type(dx_ctx *ctx, dx_exprs sizes, bool is_scalar)
{
    const dx_expr *length = dx_integer(ctx, (int64_t)sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        dxi_accept(ctx, sizes.items[i]);
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, DX_INT64, {&length, !is_scalar}, sizes});
}
