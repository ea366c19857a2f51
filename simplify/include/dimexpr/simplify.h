/* The canonical form, arithmetic that keeps it, and substitution.
 *
 * Wherever its input is defined, a result has the input's value. It may be defined at more points:
 * broadcast(a, 8) is 8. All that is assumed here is that sizes are >= 0; <dimexpr/facts.h> adds more.
 *
 * Every function returns a canonical formula, or NULL on failure: DX_ERR_DOMAIN if it is seen to be
 * defined nowhere (n // 0), DX_ERR_ARGUMENT for a condition where a number belongs or the reverse. */
#ifndef DIMEXPR_SIMPLIFY_H
#define DIMEXPR_SIMPLIFY_H

#include <dimexpr/expr.h>

DX_BEGIN_DECLS

/** Inclusive. INT64_MIN and INT64_MAX mean that no bound is known on that side. */
typedef struct dx_range {
    int64_t min, max;
} dx_range;

/** Returns the canonical form of a number or a condition. */
DX_API const dx_expr *dx_simplify(dx_ctx *ctx, const dx_expr *expr);

/** Replaces each `from[i]` by `to[i]`, all at once; replacements are not searched again. A key may
 *  be any formula but a constant (DX_ERR_ARGUMENT), and also matches part of a sum, product, max,
 *  min or broadcast, with repeats counted. Where keys overlap, the larger one goes first. */
DX_API const dx_expr *dx_substitute(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *from,
                                    const dx_expr *const *to, size_t count);

DX_API const dx_expr *dx_neg(dx_ctx *ctx, const dx_expr *a);
DX_API const dx_expr *dx_add(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_sub(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_mul(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/** The exact rational a/b. */
DX_API const dx_expr *dx_div(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/** a/b rounded down. */
DX_API const dx_expr *dx_floordiv(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/** a/b rounded up. */
DX_API const dx_expr *dx_ceildiv(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/** a - b*(a // b), which has the sign of b. */
DX_API const dx_expr *dx_mod(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_max(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_min(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_broadcast(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/** The nearest float, ties to even, as an exact rational. Take its floor with dx_floordiv() by 1. */
DX_API const dx_expr *dx_float32(dx_ctx *ctx, const dx_expr *a);
DX_API const dx_expr *dx_float64(dx_ctx *ctx, const dx_expr *a);
/** The floor of the square root. Undefined where `a` is negative. */
DX_API const dx_expr *dx_isqrt(dx_ctx *ctx, const dx_expr *a);
/** `a if condition else b`. */
DX_API const dx_expr *dx_select(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a, const dx_expr *b);
/** The sum of `count` terms; 0 if there are none. */
DX_API const dx_expr *dx_sum(dx_ctx *ctx, const dx_expr *const *terms, size_t count);
/** The product of `count` factors; 1 if there are none. */
DX_API const dx_expr *dx_product(dx_ctx *ctx, const dx_expr *const *factors, size_t count);

DX_API const dx_expr *dx_eq(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_ne(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_lt(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_le(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_gt(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_ge(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_and(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_or(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
DX_API const dx_expr *dx_not(dx_ctx *ctx, const dx_expr *condition);
/** `multiple % divisor == 0`. */
DX_API const dx_expr *dx_divides(dx_ctx *ctx, const dx_expr *divisor, const dx_expr *multiple);
/** `a == b or a == 1 or b == 1`. */
DX_API const dx_expr *dx_broadcastable(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

DX_END_DECLS
#endif
