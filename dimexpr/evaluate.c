#include "dimexpr/evaluate.h"

#include "dimexpr/operators.h"

static const dxi_rational undefined = {{0, NULL}, {0, NULL}};

static dxi_rational whole(dxi_int value)
{
    return (dxi_rational){value, dxi_small(1)};
}

static dxi_rational truth(bool value)
{
    return whole(dxi_small(value));
}

static bool is_whole(dxi_rational a)
{
    return dxi_int_is(a.denominator, 1);
}

static dxi_rational fraction(dx_ctx *ctx, dxi_int numerator, dxi_int denominator)
{
    if (dxi_int_is(denominator, 1))
        return whole(numerator);
    if (dxi_int_is(denominator, 0))
        return undefined;
    dxi_int common = dxi_int_gcd(ctx, numerator, denominator);
    if (dxi_int_sign(denominator) < 0)
        common = dxi_int_neg(ctx, common);
    return (dxi_rational){dxi_int_floordiv(ctx, numerator, common),
                          dxi_int_floordiv(ctx, denominator, common)};
}

/* Two values as numerators over one positive denominator. */
typedef struct aligned {
    dxi_int a, b, denominator;
} aligned;

static aligned align(dx_ctx *ctx, dxi_rational a, dxi_rational b)
{
    if (is_whole(a) && is_whole(b))
        return (aligned){a.numerator, b.numerator, a.denominator};
    return (aligned){dxi_int_mul(ctx, a.numerator, b.denominator),
                     dxi_int_mul(ctx, b.numerator, a.denominator),
                     dxi_int_mul(ctx, a.denominator, b.denominator)};
}

static bool is_one(dxi_rational a)
{
    return is_whole(a) && dxi_int_is(a.numerator, 1);
}

static dxi_rational combine(dx_ctx *ctx, dx_kind kind, dxi_rational a, dxi_rational b)
{
    aligned both = align(ctx, a, b);
    int order = dxi_int_compare(both.a, both.b);
    bool divisible = !dxi_int_is(both.b, 0);
    switch (kind) {
    case DX_ADD:
        return fraction(ctx, dxi_int_add(ctx, both.a, both.b), both.denominator);
    case DX_MUL:
        return fraction(ctx, dxi_int_mul(ctx, a.numerator, b.numerator), both.denominator);
    case DX_MAX:
        return order < 0 ? b : a;
    case DX_MIN:
        return order < 0 ? a : b;
    case DX_BROADCAST:
        if (is_one(a))
            return b;
        return order == 0 || is_one(b) ? a : undefined;
    case DX_FLOORDIV:
        return divisible ? whole(dxi_int_floordiv(ctx, both.a, both.b)) : undefined;
    case DX_MOD:
        return divisible ? fraction(ctx, dxi_int_mod(ctx, both.a, both.b), both.denominator) : undefined;
    default:
        return truth(dxi_comparison_holds(kind, order));
    }
}

static dxi_rational power_of_two(dx_ctx *ctx, int64_t exponent)
{
    dxi_int power = dxi_int_pow(ctx, dxi_small(2), (uint64_t)(exponent < 0 ? -exponent : exponent));
    return exponent < 0 ? (dxi_rational){dxi_small(1), power} : whole(power);
}

dxi_rational dxi_float_spacing(dx_ctx *ctx, dx_kind kind, dxi_rational value)
{
    value.numerator = dxi_int_abs(ctx, value.numerator);
    int64_t exponent = (int64_t)dxi_int_bits(value.numerator) - (int64_t)dxi_int_bits(value.denominator);
    aligned both = align(ctx, value, power_of_two(ctx, exponent));
    if (dxi_int_compare(both.a, both.b) < 0)
        exponent--;
    return power_of_two(ctx, exponent + 1 - dxi_precision_of(kind));
}

__extension__ typedef unsigned __int128 wide;

/* Returns whether the float nearest to a positive fraction of words is a fraction of words, and stores it. */
static bool round_in_words(int precision, dxi_int numerator, dxi_int denominator, dxi_rational *result)
{
    enum { WORD_BITS = 62 };
    int exponent = (int)dxi_int_bits(numerator) - (int)dxi_int_bits(denominator) - precision;
    const wide dividend = (wide)numerator.small << (exponent < 0 ? -exponent : 0);
    wide divisor = (wide)denominator.small << (exponent > 0 ? exponent : 0);
    if (dividend >> precision >= divisor) {
        divisor <<= 1;
        exponent++;
    }
    uint64_t units = (uint64_t)(dividend / divisor);
    const wide twice_the_rest = 2 * (dividend - units * divisor);
    units += twice_the_rest > divisor || (twice_the_rest == divisor && units % 2 != 0);
    const int zeros = __builtin_ctzll(units);
    exponent += zeros;
    if (exponent < -WORD_BITS || exponent - zeros + precision > WORD_BITS)
        return false;
    units >>= zeros;
    *result = (dxi_rational){dxi_small((int64_t)units << (exponent > 0 ? exponent : 0)),
                             dxi_small(INT64_C(1) << (exponent < 0 ? -exponent : 0))};
    return true;
}

static dxi_rational nearest_float(dx_ctx *ctx, dx_kind kind, dxi_rational value)
{
    if (is_whole(value) && dxi_int_bits(value.numerator) <= (size_t)dxi_precision_of(kind))
        return value;
    dxi_rational rounded;
    if (!value.numerator.big && !value.denominator.big && value.numerator.small > 0 &&
        round_in_words(dxi_precision_of(kind), value.numerator, value.denominator, &rounded))
        return rounded;
    dxi_rational spacing = dxi_float_spacing(ctx, kind, value);
    aligned both = align(ctx, value, spacing);
    dxi_int units = dxi_int_floordiv(ctx, both.a, both.b), rest = dxi_int_mod(ctx, both.a, both.b);
    int past_half = dxi_int_compare(rest, dxi_int_sub(ctx, both.b, rest));
    if (past_half > 0 || (past_half == 0 && units.small % 2 != 0))
        units.small++;
    return combine(ctx, DX_MUL, whole(units), spacing);
}

dxi_rational dxi_round(dx_ctx *ctx, dx_kind kind, dxi_rational value)
{
    if (dxi_is_float_kind(kind))
        return nearest_float(ctx, kind, value);
    dxi_int down = dxi_int_floordiv(ctx, value.numerator, value.denominator);
    if (kind == DX_ISQRT)
        return dxi_int_sign(down) < 0 ? undefined : whole(dxi_int_sqrt(ctx, down));
    return whole(kind == DX_CEIL && !is_whole(value) ? dxi_int_add(ctx, down, dxi_small(1)) : down);
}

static dxi_rational evaluate_junction(dxi_evaluator *evaluator, const dx_expr *expr)
{
    bool neutral = expr->kind == DX_AND;
    for (size_t i = 0; i < expr->count; i++) {
        dxi_rational value = dxi_evaluate(evaluator, expr->operands[i]);
        if (!dxi_is_defined(value) || is_one(value) != neutral)
            return value;
    }
    return truth(neutral);
}

static dxi_rational evaluate_operator(dxi_evaluator *evaluator, const dx_expr *expr)
{
    dx_ctx *ctx = evaluator->ctx;
    if (expr->kind == DX_AND || expr->kind == DX_OR)
        return evaluate_junction(evaluator, expr);
    dxi_rational value = dxi_evaluate(evaluator, expr->operands[0]);
    if (!dxi_is_defined(value))
        return undefined;
    if (expr->kind == DX_SELECT)
        return dxi_evaluate(evaluator, expr->operands[is_one(value) ? 1 : 2]);
    if (expr->kind == DX_NEGATIVE)
        return (dxi_rational){dxi_int_neg(ctx, value.numerator), value.denominator};
    if (expr->kind == DX_RECIPROCAL)
        return fraction(ctx, value.denominator, value.numerator);
    if (dxi_is_rounding(expr->kind))
        return dxi_round(ctx, expr->kind, value);
    for (size_t i = 1; i < expr->count && dxi_is_defined(value); i++) {
        dxi_rational next = dxi_evaluate(evaluator, expr->operands[i]);
        value = dxi_is_defined(next) ? combine(ctx, expr->kind, value, next) : undefined;
    }
    return value;
}

static void remember(dxi_evaluator *evaluator, const dx_expr *expr, dxi_rational value)
{
    dxi_rational *kept = DXI_NEW(evaluator->values.arena, dxi_rational, 1);
    *kept = value;
    dxi_map_put(&evaluator->values, expr, kept);
}

dxi_evaluator dxi_evaluator_new(dx_ctx *ctx)
{
    return (dxi_evaluator){ctx, {.arena = &ctx->scratch}};
}

void dxi_evaluator_bind(dxi_evaluator *evaluator, const dx_expr *symbol, dxi_int value)
{
    remember(evaluator, symbol, whole(value));
}

/* Returns false unless every operand is defined and whole, and fits in int64. */
static bool evaluate_in_words(const dxi_evaluator *evaluator, const dx_expr *expr, int64_t *value)
{
    if (expr->kind == DX_INTEGER) {
        *value = expr->integer.small;
        return !expr->integer.big;
    }
    if (expr->kind == DX_SYMBOL) {
        const dxi_rational *bound = dxi_map_get(&evaluator->values, expr);
        *value = bound ? bound->numerator.small : 0;
        return bound && !bound->numerator.big;
    }
    if (!expr->count || expr->kind == DX_RECIPROCAL ||
        !evaluate_in_words(evaluator, expr->operands[0], value))
        return false;
    if (expr->kind == DX_NEGATIVE)
        return dxi_apply64(DX_MUL, value, -1);
    if (expr->kind == DX_SELECT)
        return evaluate_in_words(evaluator, expr->operands[*value ? 1 : 2], value);
    const bool is_junction = expr->kind == DX_AND || expr->kind == DX_OR;
    for (size_t i = 1; i < expr->count && !(is_junction && *value == (expr->kind == DX_OR)); i++) {
        int64_t next = 0;
        if (!evaluate_in_words(evaluator, expr->operands[i], &next))
            return false;
        if (is_junction)
            *value = next;
        else if (!dxi_apply64(expr->kind, value, next))
            return false;
    }
    return true;
}

dxi_rational dxi_evaluate(dxi_evaluator *evaluator, const dx_expr *expr)
{
    if (expr->kind == DX_INTEGER)
        return whole(expr->integer);
    if (expr->kind == DX_TRUE || expr->kind == DX_FALSE)
        return truth(expr->kind == DX_TRUE);
    const dxi_rational *known = dxi_map_get(&evaluator->values, expr);
    if (known)
        return *known;
    dx_ctx *ctx = evaluator->ctx;
    if (expr->kind == DX_SYMBOL)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "%s has no value", dxi_print(ctx, expr));
    int64_t word = 0;
    if (expr->size <= DXI_SMALL_TREE && !(expr->flags & DXI_ROUNDED) &&
        evaluate_in_words(evaluator, expr, &word)) {
        dxi_step(ctx, 1 + expr->size / 2);
        return whole(dxi_small(word));
    }
    dxi_step(ctx, expr->count);
    dxi_rational value = evaluate_operator(evaluator, expr);
    remember(evaluator, expr, value);
    return value;
}

static void bind_checked(dxi_evaluator *evaluator, const dx_expr *symbol, const dx_expr *value)
{
    dx_ctx *ctx = evaluator->ctx;
    if (symbol->kind != DX_SYMBOL)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "%s is not a symbol", dxi_print(ctx, symbol));
    if (value->kind != DX_INTEGER)
        dxi_raise(ctx, DX_ERR_ARGUMENT, "the value of %s is not an integer", dxi_print(ctx, symbol));
    if (dxi_int_sign(value->integer) < 0 && !(symbol->flags & DXI_ANY_SIGN))
        dxi_raise(ctx, DX_ERR_ARGUMENT, "%s is a size, so it cannot be negative", dxi_print(ctx, symbol));
    dxi_evaluator_bind(evaluator, symbol, value->integer);
}

static const dx_expr *evaluate_at(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *symbols,
                                  const dx_expr *const *values, size_t count)
{
    dxi_evaluator evaluator = dxi_evaluator_new(ctx);
    for (size_t i = 0; i < count; i++)
        bind_checked(&evaluator, symbols[i], values[i]);
    dxi_rational value = dxi_evaluate(&evaluator, expr);
    if (!dxi_is_defined(value))
        dxi_raise(ctx, DX_ERR_DOMAIN,
                  "the formula is undefined there: it divides by 0%s or broadcasts sizes that differ",
                  expr->flags & DXI_ROUNDED ? ", takes the root of a negative number" : "");
    if (dx_expr_is_condition(expr))
        return dxi_boolean(ctx, is_one(value));
    const dx_expr *numerator = dxi_integer(ctx, value.numerator);
    return is_whole(value) ? numerator : dxi_ratio(ctx, numerator, dxi_integer(ctx, value.denominator));
}

const dx_expr *dx_evaluate(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *symbols,
                           const dx_expr *const *values, size_t count)
{
    const dx_expr *volatile value = NULL;
    DXI_GUARDED(ctx, expr && dxi_all_given(symbols, count) && dxi_all_given(values, count),
                value = evaluate_at(ctx, expr, symbols, values, count));
    return value;
}
