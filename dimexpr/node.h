/* The inside of an expression, and the constructors that the algebra uses under a guard. */
#ifndef DXI_NODE_H
#define DXI_NODE_H

#include "dimexpr/integer.h"

enum {
    DXI_RATIONAL = 1,  /* A number that need not be whole. */
    DXI_PARTIAL = 2,   /* May be undefined somewhere. */
    DXI_SYMBOLIC = 4,  /* Holds a symbol. */
    DXI_ANY_SIGN = 8,  /* A symbol that may be negative. */
    DXI_GENERATED = 16 /* Holds a symbol from dx_fresh_symbol(). */
};

/* What is worked out once for a node. A NULL field is not yet known. */
typedef struct dxi_memo {
    const char *text;
    const dx_exprs *symbols;
    const dx_expr *normal; /* These three belong to simplify/. */
    const dx_expr *spelling;
    const struct dx_range *range;
} dxi_memo;

struct dx_expr {
    dx_kind kind;
    uint16_t flags;
    uint16_t depth;
    uint32_t id;   /* Counts up from 0 in the order of creation. */
    uint32_t size; /* Nodes when written out as a tree, saturating. A big integer counts its digits. */
    uint64_t hash;
    uint64_t symbol_mask; /* Each symbol has one of the bits: disjoint masks share no symbol. */
    union {
        dxi_int integer;
        const char *name;
    };
    dxi_memo memo;
    size_t count;
    const dx_expr *operands[];
};

typedef DXI_LIST(const dx_expr *) dxi_expr_list;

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

static inline bool dxi_is_integer(const dx_expr *expr, int64_t value)
{
    return expr->kind == DX_INTEGER && dxi_int_is(expr->integer, value);
}

static inline bool dxi_is_comparison(dx_kind kind)
{
    return kind >= DX_EQ && kind <= DX_GE;
}

/* Returns the operands if `*slot` is of that kind, else `*slot` alone. */
static inline dx_exprs dxi_parts(const dx_expr *const *slot, dx_kind kind)
{
    return (*slot)->kind == kind ? (dx_exprs){(*slot)->operands, (*slot)->count} : (dx_exprs){slot, 1};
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
const dx_expr *dxi_symbol(dx_ctx *ctx, const char *name, size_t length);
const dx_expr *dxi_signed_symbol(dx_ctx *ctx, const char *name, size_t length);
const dx_expr *dxi_fresh_symbol(dx_ctx *ctx, const char *prefix, bool may_be_negative);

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

/* A total order that depends on structure alone. */
int dxi_order(const dx_expr *a, const dx_expr *b);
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
