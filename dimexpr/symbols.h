/* Questions on the symbols of a formula. These need no guard. After a failure a formula has no symbols. */
#ifndef DXI_SYMBOLS_H
#define DXI_SYMBOLS_H

#include "dimexpr/map.h"

#include <dimexpr/expr.h>

bool dxi_has_symbol(dx_ctx *ctx, const dx_expr *formula, const dx_expr *symbol);

/* A set maps each of its symbols to itself. */
void dxi_collect_symbols(dx_ctx *ctx, const dx_expr *formula, dxi_map *set);
bool dxi_symbols_are_in(dx_ctx *ctx, const dx_expr *formula, const dxi_map *set);

#endif
