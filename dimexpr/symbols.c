#include "dimexpr/symbols.h"

#include "dimexpr/buffer.h"
#include "dimexpr/node.h"

#include <string.h>

const dx_expr *dxi_new_variable(dx_ctx *ctx, const char *prefix)
{
    const dx_expr *volatile symbol = NULL;
    DXI_GUARDED(ctx, prefix, symbol = dxi_fresh_symbol(ctx, prefix, 0));
    return symbol;
}

const dx_expr *dxi_find_symbol(dx_ctx *ctx, const char *name)
{
    return dxi_ok(ctx) ? dxi_existing_symbol(ctx, name, strlen(name)) : NULL;
}

bool dxi_is_input_value(const dx_expr *formula)
{
    return dx_expr_is_signed_symbol(formula) && !dx_expr_has_fresh_symbol(formula);
}

bool dxi_has_symbol(dx_ctx *ctx, const dx_expr *formula, const dx_expr *symbol)
{
    volatile bool found = false;
    DXI_GUARDED(ctx, formula && symbol, found = dxi_mentions(ctx, formula, symbol));
    return found;
}

void dxi_collect_symbols(dx_ctx *ctx, const dx_expr *formula, dxi_map *set)
{
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        dxi_map_put(set, symbols.items[i], symbols.items[i]);
}

bool dxi_symbols_are_in(dx_ctx *ctx, const dx_expr *formula, const dxi_map *set)
{
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_map_get(set, symbols.items[i]))
            return false;
    return true;
}

bool dxi_has_any_symbol(dx_ctx *ctx, const dx_expr *formula, const dxi_map *set)
{
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_map_get(set, symbols.items[i]))
            return true;
    return false;
}

bool dxi_has_input_value(dx_ctx *ctx, const dx_expr *formula)
{
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_is_input_value(symbols.items[i]))
            return true;
    return false;
}

const dx_expr *dxi_name_unnamed_size(dx_ctx *ctx, const char *input, size_t axis, dxi_name_claim *claim,
                                     void *state)
{
    dxi_buffer name = {.arena = &ctx->arena};
    dxi_append_format(&name, "%s_%zu", input, axis);
    while (dxi_ok(ctx) && !claim(state, name.text))
        dxi_append(&name, "_");
    return dx_symbol(ctx, name.text);
}
