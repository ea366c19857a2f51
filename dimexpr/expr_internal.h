/* The inside of an expression, for reading. Nothing here fails. */
#ifndef DXI_EXPR_INTERNAL_H
#define DXI_EXPR_INTERNAL_H

#include "dimexpr/context_internal.h"

/* `big` is NULL exactly when the value fits in `small`, so a value has one form. Otherwise `small`
 * is INT64_MIN or INT64_MAX, which keeps its sign. */
typedef struct dxi_int {
    int64_t small;
    mpz_srcptr big;
} dxi_int;

static inline bool dxi_int_is(dxi_int a, int64_t value)
{
    return !a.big && a.small == value;
}

/* Neither is INT64_MIN. */
static inline int64_t dxi_gcd64(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

enum {
    DXI_RATIONAL = 1,   /* A number that need not be whole. */
    DXI_PARTIAL = 2,    /* May be undefined somewhere. */
    DXI_SYMBOLIC = 4,   /* Holds a symbol. */
    DXI_ANY_SIGN = 8,   /* A symbol that may be negative. */
    DXI_GENERATED = 16, /* Holds a symbol from dx_fresh_symbol(). */
    DXI_ROUNDED = 32,   /* Holds a float32, a float64 or an isqrt. */
    DXI_REMAINDER = 64  /* Holds a %. */
};

enum { DXI_KIND_COUNT = DX_CEIL + 1 };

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

static inline bool dxi_is_integer(const dx_expr *expr, int64_t value)
{
    return expr->kind == DX_INTEGER && dxi_int_is(expr->integer, value);
}

static inline bool dxi_is_comparison(dx_kind kind)
{
    return kind >= DX_EQ && kind <= DX_GE;
}

static inline bool dxi_is_condition_kind(dx_kind kind)
{
    return kind >= DX_FALSE && kind <= DX_OR;
}

static inline bool dxi_is_float_kind(dx_kind kind)
{
    return kind == DX_TO_FLOAT32 || kind == DX_TO_FLOAT64;
}

/* float32, float64, isqrt, floor and ceil. Each has one operand, and never falls as that rises. */
static inline bool dxi_is_rounding(dx_kind kind)
{
    return kind >= DX_TO_FLOAT32 && kind <= DX_CEIL;
}

/* Returns the binary digits of a float kind. */
static inline int dxi_precision_of(dx_kind kind)
{
    return kind == DX_TO_FLOAT32 ? 24 : 53;
}

/* Returns the operands if `*slot` is of that kind, else `*slot` alone. */
static inline dx_exprs dxi_parts(const dx_expr *const *slot, dx_kind kind)
{
    return (*slot)->kind == kind ? (dx_exprs){(*slot)->operands, (*slot)->count} : (dx_exprs){slot, 1};
}

/* Returns the bits of an integer that is beyond int64, and 0 for any other expression. */
static inline size_t dxi_big_integer_bits(const dx_expr *expr)
{
    return expr->kind == DX_INTEGER && expr->integer.big ? mpz_sizeinbase(expr->integer.big, 2) : 0;
}

/* A total order that depends on structure alone. On integers it is the numeric order. */
int dxi_order(const dx_expr *a, const dx_expr *b);

#endif
