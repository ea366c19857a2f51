/* The public face of the normal form. An operation interns the node as written and simplifies that,
 * so the node's memo answers when the same operation comes again. */
#include "dimexpr/operators.h"
#include "simplify/normal.h"

#include <dimexpr/simplify.h>

enum { STEPS_OF_A_LOOKUP = 3 };

static const dx_expr *canonical(dx_ctx *ctx, const dx_expr *expr)
{
    return dxi_spell(ctx, dxi_normal(ctx, expr));
}

/* Returns the canonical form if the memos hold it, else NULL. It needs no guard. */
static const dx_expr *remembered(const dx_expr *expr)
{
    const dx_expr *normal = expr ? expr->memo.normal : NULL;
    const dx_expr *spelling = normal && normal->count ? normal->memo.spelling : normal;
    return spelling && (!normal->count || spelling->memo.normal == normal) ? spelling : NULL;
}

static const dx_expr *guarded_canonical(dx_ctx *ctx, const dx_expr *expr)
{
    const dx_expr *volatile result = NULL;
    DXI_GUARDED(ctx, expr, result = canonical(ctx, expr));
    return result;
}

const dx_expr *dx_simplify(dx_ctx *ctx, const dx_expr *expr)
{
    const dx_expr *known = dxi_ok(ctx) ? remembered(expr) : NULL;
    return known ? known : guarded_canonical(ctx, expr);
}

const dx_expr *dx_substitute(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *from,
                             const dx_expr *const *to, size_t count)
{
    const dx_expr *volatile result = NULL;
    DXI_GUARDED(ctx, expr && dxi_all_given(from, count) && dxi_all_given(to, count),
                result = dxi_spell(ctx, dxi_substitute(ctx, expr, from, to, count)));
    return result;
}

static const dx_expr *apply(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count)
{
    const dx_expr *volatile result = NULL;
    DXI_GUARDED(ctx, dxi_all_given(operands, count),
                result = canonical(ctx, dxi_checked_node(ctx, kind, operands, count)));
    return result;
}

/* In a context that keeps making new formulas, an operation on the newest seldom comes again. */
static bool is_passing(const dx_ctx *ctx, const dx_expr *expr)
{
    enum { MANY_NODES = 1 << 16, NEWEST_NODES = 256 };
    return ctx->interned.count > MANY_NODES && expr->id + NEWEST_NODES > ctx->interned.count;
}

static const dx_expr *apply_unremembered(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *operands[2] = {dxi_normal(ctx, a)};
    operands[1] = dxi_normal(ctx, b);
    return dxi_spell(ctx, dxi_apply(ctx, kind, operands, 2));
}

static const dx_expr *guarded_apply2(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *volatile result = NULL;
    DXI_GUARDED(ctx, true, result = apply_unremembered(ctx, kind, a, b));
    return result;
}

static const dx_expr *recall_or_apply(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *operands[] = {a, b}, *known = remembered(dxi_existing_node(ctx, kind, operands, 2));
    return known ? known : apply(ctx, kind, operands, 2);
}

static bool is_word(const dx_expr *expr)
{
    return expr && expr->kind == DX_INTEGER && !expr->integer.big;
}

/* Returns whether `x kind b` is x for every whole x. */
static bool is_identity(dx_kind kind, const dx_expr *b)
{
    return kind == DX_ADD ? dxi_is_integer(b, 0)
                          : (kind == DX_MUL || kind == DX_FLOORDIV) && dxi_is_integer(b, 1);
}

/* Most operations of a rule are on constants, and these need neither a node nor a guard. */
static const dx_expr *apply_to_numbers(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    int64_t value = is_word(a) ? a->integer.small : 0;
    if (is_word(a) && is_word(b) && dxi_apply64(kind, &value, b->integer.small))
        return dxi_is_comparison(kind) ? dx_boolean(ctx, value) : dx_integer(ctx, value);
    if (a->kind == DX_SYMBOL && is_identity(kind, b))
        return a;
    if (is_passing(ctx, a) || is_passing(ctx, b))
        return guarded_apply2(ctx, kind, a, b);
    return recall_or_apply(ctx, kind, a, b);
}

static const dx_expr *apply_to_conditions(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    const dx_kind neutral = kind == DX_AND ? DX_TRUE : DX_FALSE;
    return a->kind == neutral && !b->count ? b : recall_or_apply(ctx, kind, a, b);
}

static const dx_expr *apply2(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    const bool is_junction = kind == DX_AND || kind == DX_OR;
    if (!dxi_ok(ctx) || !a || !b || dxi_is_condition_kind(a->kind) != is_junction ||
        dxi_is_condition_kind(b->kind) != is_junction)
        return apply(ctx, kind, (const dx_expr *[]){a, b}, 2); /* Which says what is wrong. */
    ctx->past_steps += STEPS_OF_A_LOOKUP;
    return is_junction ? apply_to_conditions(ctx, kind, a, b) : apply_to_numbers(ctx, kind, a, b);
}

static const dx_expr *apply_list(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count,
                                 int64_t neutral)
{
    if (count == 0)
        return dx_integer(ctx, neutral);
    if (count == 1 && operands)
        return apply2(ctx, kind, operands[0], dx_integer(ctx, neutral));
    return count == 2 && operands ? apply2(ctx, kind, operands[0], operands[1])
                                  : apply(ctx, kind, operands, count);
}

const dx_expr *dx_sum(dx_ctx *ctx, const dx_expr *const *terms, size_t count)
{
    return apply_list(ctx, DX_ADD, terms, count, 0);
}

const dx_expr *dx_product(dx_ctx *ctx, const dx_expr *const *factors, size_t count)
{
    return apply_list(ctx, DX_MUL, factors, count, 1);
}

const dx_expr *dx_neg(dx_ctx *ctx, const dx_expr *a)
{
    return apply(ctx, DX_NEGATIVE, &a, 1);
}

const dx_expr *dx_float32(dx_ctx *ctx, const dx_expr *a)
{
    return apply(ctx, DX_TO_FLOAT32, &a, 1);
}

const dx_expr *dx_float64(dx_ctx *ctx, const dx_expr *a)
{
    return apply(ctx, DX_TO_FLOAT64, &a, 1);
}

const dx_expr *dx_isqrt(dx_ctx *ctx, const dx_expr *a)
{
    return apply(ctx, DX_ISQRT, &a, 1);
}

const dx_expr *dx_sub(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const bool can_negate = is_word(b) && b->integer.small != INT64_MIN;
    return dx_add(ctx, a, can_negate ? dx_integer(ctx, -b->integer.small) : dx_make(ctx, DX_NEGATIVE, &b, 1));
}

const dx_expr *dx_div(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dx_mul(ctx, a, dx_make(ctx, DX_RECIPROCAL, &b, 1));
}

const dx_expr *dx_ceildiv(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dx_neg(ctx, dx_floordiv(ctx, dx_make(ctx, DX_NEGATIVE, &a, 1), b));
}

const dx_expr *dx_select(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a, const dx_expr *b)
{
    return apply(ctx, DX_SELECT, (const dx_expr *[]){condition, a, b}, 3);
}

static const dx_expr *opposite(dx_ctx *ctx, const dx_expr *condition)
{
    dxi_expect_condition(ctx, condition);
    return canonical(ctx, dxi_opposite(ctx, condition));
}

const dx_expr *dx_not(dx_ctx *ctx, const dx_expr *condition)
{
    const dx_expr *volatile result = NULL;
    DXI_GUARDED(ctx, condition, result = opposite(ctx, condition));
    return result;
}

const dx_expr *dx_divides(dx_ctx *ctx, const dx_expr *divisor, const dx_expr *multiple)
{
    return dx_eq(ctx, dx_mod(ctx, multiple, divisor), dx_integer(ctx, 0));
}

const dx_expr *dx_broadcastable(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *one = dx_integer(ctx, 1);
    return apply(ctx, DX_OR, (const dx_expr *[]){dx_eq(ctx, a, b), dx_eq(ctx, a, one), dx_eq(ctx, b, one)},
                 3);
}

#define DEFINE_BINARY(name, kind)                                        \
    const dx_expr *name(dx_ctx *ctx, const dx_expr *a, const dx_expr *b) \
    {                                                                    \
        return apply2(ctx, kind, a, b);                                  \
    }

DEFINE_BINARY(dx_add, DX_ADD)
DEFINE_BINARY(dx_mul, DX_MUL)
DEFINE_BINARY(dx_floordiv, DX_FLOORDIV)
DEFINE_BINARY(dx_mod, DX_MOD)
DEFINE_BINARY(dx_max, DX_MAX)
DEFINE_BINARY(dx_min, DX_MIN)
DEFINE_BINARY(dx_broadcast, DX_BROADCAST)
DEFINE_BINARY(dx_eq, DX_EQ)
DEFINE_BINARY(dx_ne, DX_NE)
DEFINE_BINARY(dx_lt, DX_LT)
DEFINE_BINARY(dx_le, DX_LE)
DEFINE_BINARY(dx_gt, DX_GT)
DEFINE_BINARY(dx_ge, DX_GE)
DEFINE_BINARY(dx_and, DX_AND)
DEFINE_BINARY(dx_or, DX_OR)
