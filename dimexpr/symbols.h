/* Symbols, for the layers that have no guard. After a failure a formula has no symbols. */
#ifndef DXI_SYMBOLS_H
#define DXI_SYMBOLS_H

#include "dimexpr/map.h"

#include <dimexpr/expr.h>

/* As dx_fresh_symbol() of a size, but without DXI_GENERATED: it is treated as one of the user's own. */
const dx_expr *dxi_new_variable(dx_ctx *ctx, const char *prefix);

/* Returns the symbol of that name if there is one, and does not make it. */
const dx_expr *dxi_find_symbol(dx_ctx *ctx, const char *name);

/* Returns whether it is a signed symbol of the user's, as an element of an input is. */
bool dxi_is_input_value(const dx_expr *formula);
bool dxi_has_input_value(dx_ctx *ctx, const dx_expr *formula);

bool dxi_has_symbol(dx_ctx *ctx, const dx_expr *formula, const dx_expr *symbol);

/* A set maps each of its symbols to itself. */
void dxi_collect_symbols(dx_ctx *ctx, const dx_expr *formula, dxi_map *set);
bool dxi_symbols_are_in(dx_ctx *ctx, const dx_expr *formula, const dxi_map *set);
bool dxi_has_any_symbol(dx_ctx *ctx, const dx_expr *formula, const dxi_map *set);

/* Takes a name for a size, and returns false if another size has it. */
typedef bool dxi_name_claim(void *state, const char *name);

/* Returns the symbol INPUT_AXIS, with underscores after it until the name is free, or NULL on failure. */
const dx_expr *dxi_name_unnamed_size(dx_ctx *ctx, const char *input, size_t axis, dxi_name_claim *claim,
                                     void *state);

#endif
