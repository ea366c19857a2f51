/* Formulas and conditions as they are written: build, inspect, print, parse and evaluate.
 * Nothing here rewrites; <dimexpr/simplify.h> does. */
#ifndef DIMEXPR_EXPR_H
#define DIMEXPR_EXPR_H

#include <dimexpr/context.h>

DX_BEGIN_DECLS

/** A number or a condition. Immutable, and interned: equal structure is one pointer. It may be
 *  used only with the context that made it. */
typedef struct dx_expr dx_expr;

/** A borrowed view of expressions. `items` is NULL when there is no list, not even an empty one. */
typedef struct dx_exprs {
    const dx_expr *const *items;
    size_t count;
} dx_exprs;

typedef enum dx_kind {
    DX_NO_KIND,    /**< The kind of NULL. */
    DX_INTEGER,    /**< Of any size. */
    DX_SYMBOL,     /**< An integer >= 0, unless it was made as one that may be negative. */
    DX_NEGATIVE,   /**< -a */
    DX_RECIPROCAL, /**< 1/a, the exact rational. Undefined at 0. */
    DX_ADD,        /**< Two or more operands, as for the next four. */
    DX_MUL,
    DX_MAX,
    DX_MIN,
    DX_BROADCAST, /**< The common value once 1s are set aside, else undefined. */
    DX_FLOORDIV,  /**< a // b, as in Python. */
    DX_MOD,       /**< a % b, as in Python. */
    DX_SELECT,    /**< (condition, a, b): `a if condition else b`. Only one branch is evaluated. */
    DX_FALSE,     /**< The kinds from here to DX_OR are conditions: see dx_expr_is_condition(). */
    DX_TRUE,
    DX_EQ,
    DX_NE,
    DX_LT,
    DX_LE,
    DX_GT,
    DX_GE,
    DX_AND, /**< Two or more conditions, evaluated from the left until one decides, as for DX_OR. */
    DX_OR,
    DX_TO_FLOAT32, /**< float32(a): the nearest number of 24 binary digits and any exponent, ties to even. */
    DX_TO_FLOAT64, /**< float64(a): the same, with 53 digits. */
    DX_ISQRT,      /**< isqrt(a): the floor of the square root. Undefined below 0. */
    DX_FLOOR,      /**< floor(a), where `a` holds one of the three above. Of any other it is `a // 1`. */
    DX_CEIL        /**< ceil(a), likewise. Of any other it is `-(-a // 1)`. */
} dx_kind;

/* Building. Each function returns NULL on failure. */

/** Returns the integer. Larger ones come from dx_parse() and from arithmetic. */
DX_API const dx_expr *dx_integer(dx_ctx *ctx, int64_t value);

/** Returns the symbol of that name. DX_ERR_ARGUMENT if the name is empty. */
DX_API const dx_expr *dx_symbol(dx_ctx *ctx, const char *name);

/** As dx_symbol(), for an integer of any sign. From then on the name means this symbol, in parsed text
 *  too. DX_ERR_ARGUMENT if it already means a size. */
DX_API const dx_expr *dx_signed_symbol(dx_ctx *ctx, const char *name);

/** Returns a symbol that is new to the context, named `prefix` and a number. */
DX_API const dx_expr *dx_fresh_symbol(dx_ctx *ctx, const char *prefix, bool may_be_negative);

/** Returns the condition that always or never holds. */
DX_API const dx_expr *dx_boolean(dx_ctx *ctx, bool value);

/** Returns the node of that kind over exactly these operands, unsimplified. DX_ERR_ARGUMENT for
 *  the wrong number of operands, or a condition where a number belongs or the reverse. */
DX_API const dx_expr *dx_make(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);

/* Inspecting. These accept NULL, for which they return DX_NO_KIND, false, NULL or no list. */

DX_API dx_kind dx_expr_kind(const dx_expr *expr);
DX_API bool dx_expr_is_condition(const dx_expr *expr);

/** Returns whether it is a symbol that may be negative, which its text does not show. */
DX_API bool dx_expr_is_signed_symbol(const dx_expr *expr);

/** Returns whether it holds a symbol from dx_fresh_symbol(), as a size known only at run time does. */
DX_API bool dx_expr_has_fresh_symbol(const dx_expr *expr);

/** Returns the operands, which live as long as the expression. */
DX_API dx_exprs dx_expr_operands(const dx_expr *expr);

/** Returns a symbol's name, which lives as long as the symbol, or NULL for any other kind. */
DX_API const char *dx_expr_name(const dx_expr *expr);

/** Stores an integer that fits in int64 and returns true; otherwise leaves `*value` alone. */
DX_API bool dx_expr_int64(const dx_expr *expr, int64_t *value);

/** Returns the distinct symbols, in the bytewise order of their names; no list on failure. */
DX_API dx_exprs dx_expr_symbols(dx_ctx *ctx, const dx_expr *expr);

/* Text. docs/formulas.md gives the grammar. */

/** Reads a formula in the spelling of Python, Paddle or sympy, and simplifies nothing. On DX_ERR_SYNTAX
 *  returns NULL, and the message gives the column. */
DX_API const dx_expr *dx_parse(dx_ctx *ctx, const char *text);

/** Returns UTF-8 text that is valid Python and parses back to `expr`, or NULL on failure. */
DX_API const char *dx_print(dx_ctx *ctx, const dx_expr *expr);

/** As dx_print(), in Paddle's spelling: `Add(S0, Mul(S1, 2))`. */
DX_API const char *dx_print_paddle(dx_ctx *ctx, const dx_expr *expr);

/* Exact evaluation. */

/** Returns the value where `symbols[i]` is the integer `values[i]`: an integer, a fraction `n/d` in
 *  lowest terms, or a boolean. Returns NULL with DX_ERR_DOMAIN where the formula is undefined, and
 *  with DX_ERR_ARGUMENT if a symbol that it needs has no value, or a size has a negative one. */
DX_API const dx_expr *dx_evaluate(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *symbols,
                                  const dx_expr *const *values, size_t count);

DX_END_DECLS
#endif
