/* The public ways to build and inspect a formula as written. */
#include "dimexpr/node.h"

#include <string.h>

bool dxi_all_given(const dx_expr *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!items || !items[i])
            return false;
    return true;
}

static const dx_expr *guarded_integer(dx_ctx *ctx, int64_t value)
{
    const dx_expr *volatile integer = NULL;
    DXI_GUARDED(ctx, true, integer = dxi_constant(ctx, value));
    return integer;
}

const dx_expr *dx_integer(dx_ctx *ctx, int64_t value)
{
    if (!dxi_ok(ctx))
        return NULL;
    const dx_expr *kept = dxi_is_common_integer(value) ? ctx->small_integers[value + 1]
                                                       : dxi_existing_integer(ctx, dxi_small(value));
    return kept ? kept : guarded_integer(ctx, value);
}

static size_t name_length(dx_ctx *ctx, const char *name)
{
    if (!*name)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "a symbol's name cannot be empty");
    return strlen(name);
}

const dx_expr *dx_symbol(dx_ctx *ctx, const char *name)
{
    const dx_expr *volatile symbol = NULL;
    DXI_GUARDED(ctx, name, symbol = dxi_symbol(ctx, name, name_length(ctx, name)));
    return symbol;
}

const dx_expr *dx_signed_symbol(dx_ctx *ctx, const char *name)
{
    const dx_expr *volatile symbol = NULL;
    DXI_GUARDED(ctx, name, symbol = dxi_signed_symbol(ctx, name, name_length(ctx, name)));
    return symbol;
}

const dx_expr *dx_fresh_symbol(dx_ctx *ctx, const char *prefix, bool may_be_negative)
{
    const dx_expr *volatile symbol = NULL;
    const unsigned flags = DXI_GENERATED | (may_be_negative ? DXI_ANY_SIGN : 0);
    DXI_GUARDED(ctx, prefix, symbol = dxi_fresh_symbol(ctx, prefix, flags));
    return symbol;
}

static const dx_expr *guarded_boolean(dx_ctx *ctx, bool value)
{
    const dx_expr *volatile condition = NULL;
    DXI_GUARDED(ctx, true, condition = dxi_boolean(ctx, value));
    return condition;
}

const dx_expr *dx_boolean(dx_ctx *ctx, bool value)
{
    return dxi_ok(ctx) && ctx->booleans[value] ? ctx->booleans[value] : guarded_boolean(ctx, value);
}

const dx_expr *dx_make(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    const dx_expr *volatile node = NULL;
    DXI_GUARDED(ctx, dxi_all_given(operands, count), node = dxi_checked_node(ctx, kind, operands, count));
    return node;
}

dx_kind dx_expr_kind(const dx_expr *expr)
{
    return expr ? expr->kind : DX_NO_KIND;
}

bool dx_expr_is_condition(const dx_expr *expr)
{
    return expr && dxi_is_condition_kind(expr->kind);
}

bool dx_expr_is_signed_symbol(const dx_expr *expr)
{
    return expr && expr->flags & DXI_ANY_SIGN;
}

bool dx_expr_has_fresh_symbol(const dx_expr *expr)
{
    return expr && expr->flags & DXI_GENERATED;
}

dx_exprs dx_expr_operands(const dx_expr *expr)
{
    return expr ? (dx_exprs){expr->operands, expr->count} : (dx_exprs){0};
}

const char *dx_expr_name(const dx_expr *expr)
{
    return expr && expr->kind == DX_SYMBOL ? expr->name : NULL;
}

bool dx_expr_int64(const dx_expr *expr, int64_t *value)
{
    if (!expr || expr->kind != DX_INTEGER || expr->integer.big)
        return false;
    *value = expr->integer.small;
    return true;
}

static void find_symbols(dx_ctx *ctx, const dx_expr *expr)
{
    DXI_GUARDED(ctx, expr, dxi_symbols(ctx, expr));
}

dx_exprs dx_expr_symbols(dx_ctx *ctx, const dx_expr *expr)
{
    if (!expr || !expr->memo.symbols)
        find_symbols(ctx, expr);
    return expr && expr->memo.symbols && dxi_ok(ctx) ? *expr->memo.symbols : (dx_exprs){0};
}
