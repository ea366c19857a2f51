/* Where a formula is defined. It is read off the formula as written, since the normal form may be
 * defined at more points. */
#include "simplify/normal.h"

typedef struct walker {
    dx_ctx *ctx;
    dxi_map done;
} walker;

static const dx_expr *domain_of(walker *walk, const dx_expr *expr);

static void require(dx_ctx *ctx, dxi_expr_list *all, const dx_expr *condition)
{
    if (condition->kind != DX_TRUE)
        DXI_PUSH(&ctx->scratch, *all, condition);
}

/* Requires that `expr` is defined, unless `skipped` holds. */
static void require_unless(walker *walk, dxi_expr_list *all, const dx_expr *skipped, const dx_expr *expr)
{
    if (expr->flags & DXI_PARTIAL)
        require(walk->ctx, all, dxi_node2(walk->ctx, DX_OR, skipped, domain_of(walk, expr)));
}

static void require_lazily(walker *walk, dxi_expr_list *all, const dx_expr *expr)
{
    dx_ctx *ctx = walk->ctx;
    const dx_expr *first = expr->operands[0];
    require(ctx, all, domain_of(walk, first));
    if (expr->kind == DX_SELECT) {
        require_unless(walk, all, dxi_opposite(ctx, first), expr->operands[1]);
        require_unless(walk, all, first, expr->operands[2]);
        return;
    }
    for (size_t i = 1; i < expr->count; i++) {
        if (!(expr->operands[i]->flags & DXI_PARTIAL))
            continue;
        const dx_expr *before = dxi_node(ctx, expr->kind, expr->operands, i);
        require_unless(walk, all, expr->kind == DX_OR ? before : dxi_opposite(ctx, before),
                       expr->operands[i]);
    }
}

static void require_broadcastable(dx_ctx *ctx, dxi_expr_list *all, const dx_expr *broadcast)
{
    const dx_expr *one = dxi_constant(ctx, 1);
    for (size_t i = 1; i < broadcast->count; i++)
        for (size_t j = 0; j < i; j++) {
            const dx_expr *a = broadcast->operands[j], *b = broadcast->operands[i];
            const dx_expr *ways[3];
            ways[0] = dxi_node2(ctx, DX_EQ, a, b);
            ways[1] = dxi_node2(ctx, DX_EQ, a, one);
            ways[2] = dxi_node2(ctx, DX_EQ, b, one);
            require(ctx, all, dxi_node(ctx, DX_OR, ways, DX_COUNT(ways)));
        }
}

static void require_strictly(walker *walk, dxi_expr_list *all, const dx_expr *expr)
{
    dx_ctx *ctx = walk->ctx;
    for (size_t i = 0; i < expr->count; i++)
        require(ctx, all, domain_of(walk, expr->operands[i]));
    if (expr->kind == DX_BROADCAST && !dxi_is_wide_broadcast(expr))
        require_broadcastable(ctx, all, expr);
    if (expr->kind == DX_ISQRT)
        require(ctx, all, dxi_node2(ctx, DX_GE, expr->operands[0], dxi_constant(ctx, 0)));
    if (expr->kind == DX_RECIPROCAL || expr->kind == DX_FLOORDIV || expr->kind == DX_MOD)
        require(ctx, all, dxi_node2(ctx, DX_NE, expr->operands[expr->count - 1], dxi_constant(ctx, 0)));
}

static const dx_expr *domain_of(walker *walk, const dx_expr *expr)
{
    dx_ctx *ctx = walk->ctx;
    if (!(expr->flags & DXI_PARTIAL))
        return dxi_boolean(ctx, true);
    const dx_expr *domain = dxi_map_get(&walk->done, expr);
    if (domain)
        return domain;
    dxi_step(ctx, expr->count);
    dxi_expr_list all = {0};
    if (expr->kind == DX_SELECT || expr->kind == DX_AND || expr->kind == DX_OR)
        require_lazily(walk, &all, expr);
    else
        require_strictly(walk, &all, expr);
    domain = all.count ? dxi_node(ctx, DX_AND, all.items, all.count) : dxi_boolean(ctx, true);
    dxi_map_put(&walk->done, expr, domain);
    return domain;
}

const dx_expr *dxi_domain(dx_ctx *ctx, const dx_expr *expr)
{
    const dx_expr *volatile domain = dxi_boolean(ctx, true);
    if (!(expr->flags & DXI_PARTIAL))
        return domain;
    /* The condition can be nested more deeply than the formula. Past a limit, it is left out. */
    walker walk = {ctx, {.arena = &ctx->scratch}};
    DXI_GUARDED(ctx, true, domain = dxi_normal(ctx, domain_of(&walk, expr)));
    dxi_forgive_or_raise(ctx, DX_ERR_LIMIT);
    return domain;
}
