/* The constructors of expressions that the algebra uses. Only under a guard. */
#ifndef DXI_NODE_H
#define DXI_NODE_H

#include "dimexpr/integer.h"

/* Up to this size, walking a formula as a tree costs less than remembering its shared nodes. */
enum { DXI_SMALL_TREE = 48 };

/* Appends to a list in the scratch arena. */
static inline void dxi_push(dx_ctx *ctx, dxi_expr_list *list, const dx_expr *item)
{
    DXI_PUSH(&ctx->scratch, *list, item);
}

/* The memo is the one part of a node that changes. */
static inline dxi_memo *dxi_memo_of(const dx_expr *expr)
{
    return (dxi_memo *)&expr->memo;
}

/* Add, Mul, Max, Min, Broadcast, And and Or. */
bool dxi_is_list_kind(dx_kind kind);

/* Returns whether the context keeps that integer at hand, in `small_integers[value + 1]`. */
static inline bool dxi_is_common_integer(int64_t value)
{
    return value >= -1 && value < DXI_SMALL_INTEGERS - 1;
}

static inline void dxi_expect_condition(dx_ctx *ctx, const dx_expr *expr)
{
    if (!dx_expr_is_condition(expr))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "expected a condition, not a number");
}

const dx_expr *dxi_integer(dx_ctx *ctx, dxi_int value);
const dx_expr *dxi_constant(dx_ctx *ctx, int64_t value);
const dx_expr *dxi_boolean(dx_ctx *ctx, bool value);
/* Each returns NULL if there is none. They never fail, and need no guard. */
const dx_expr *dxi_existing_integer(const dx_ctx *ctx, dxi_int value);
const dx_expr *dxi_existing_node(const dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands,
                                 size_t count);
const dx_expr *dxi_existing_symbol(dx_ctx *ctx, const char *name, size_t length);

const dx_expr *dxi_symbol(dx_ctx *ctx, const char *name, size_t length);
const dx_expr *dxi_signed_symbol(dx_ctx *ctx, const char *name, size_t length);
/* `flags` may hold DXI_GENERATED and DXI_ANY_SIGN. */
const dx_expr *dxi_fresh_symbol(dx_ctx *ctx, const char *prefix, unsigned flags);

/* Interns a node as it is given, unchecked. A list kind over one operand is that operand. */
const dx_expr *dxi_node(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);
const dx_expr *dxi_node1(dx_ctx *ctx, dx_kind kind, const dx_expr *a);
const dx_expr *dxi_node2(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b);
/* Returns what `a/b` parses to: Mul(a, Reciprocal(b)), or Reciprocal(b) if `a` is 1. */
const dx_expr *dxi_ratio(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* As dxi_node(), but raises DX_ERR_ARGUMENT if the operands do not suit the kind. */
const dx_expr *dxi_checked_node(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);

/* Returns the opposite condition, with comparisons flipped and nothing simplified. */
const dx_expr *dxi_opposite(dx_ctx *ctx, const dx_expr *condition);

/* Sorts by dxi_order(). */
void dxi_sort(const dx_expr **items, size_t count);
/* Sorts, drops repeats and returns the new count. */
size_t dxi_sort_distinct(const dx_expr **items, size_t count);

/* Returns whether no item is NULL, nor the array unless it is empty. */
bool dxi_all_given(const dx_expr *const *items, size_t count);

dx_exprs dxi_symbols(dx_ctx *ctx, const dx_expr *expr);
bool dxi_mentions(dx_ctx *ctx, const dx_expr *expr, const dx_expr *symbol);
bool dxi_share_a_symbol(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* As dx_print(). */
const char *dxi_print(dx_ctx *ctx, const dx_expr *expr);

#endif
