#include "infer/rules/helpers/numbers.h"

#include "dimexpr/expr_internal.h"
#include "simplify/queries.h"

#include <float.h>
#include <math.h>

/* The most that a size may be multiplied by, and added to, and still be trusted to fit in 24 bits. */
enum { TRUSTED_BITS = 24, SMALL_FACTOR_BITS = 8, SMALL_TERM_BITS = 20 };
/* Bounds the walk over a formula, and so the growth of contents along a chain of nodes. */
enum { LARGEST_FORMULA = 512 };

dxi_math dxi_math_in(dx_site *site, dx_dtype dtype)
{
    /* Runtimes do not agree on when to round to 16 bits. */
    return (dxi_math){dxi_site_ctx(site), site, dtype, .exact = dxi_dtype_precision(dtype) < TRUSTED_BITS};
}

bool dxi_is_whole(const dx_expr *number)
{
    return number && !(number->flags & DXI_RATIONAL);
}

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static bool fits_double(int64_t value)
{
    const uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return size == 0 || size >> __builtin_ctzll(size) <= UINT64_C(1) << 53;
}

static bool constant_parts(dxi_fraction parts, int64_t *numerator, int64_t *denominator)
{
    *denominator = 1;
    return dx_expr_int64(parts.numerator, numerator) &&
           (!parts.denominator || dx_expr_int64(parts.denominator, denominator));
}

bool dxi_constant_value(dx_ctx *ctx, const dx_expr *number, double *value)
{
    int64_t numerator = 0, denominator = 1;
    if (!number || (number->flags & DXI_SYMBOLIC) ||
        !constant_parts(dxi_fraction_of(ctx, number), &numerator, &denominator) || !fits_double(numerator) ||
        !fits_double(denominator))
        return false;
    *value = (double)numerator / (double)denominator;
    return true;
}

/* Bounds the magnitude of a whole number in normal form where no size is more than `size`. */
static double magnitude(const dxi_math *math, const dx_expr *whole, double size)
{
    if (whole->kind == DX_INTEGER)
        return whole->integer.big ? HUGE_VAL : fabs((double)whole->integer.small);
    /* Contents that have not served as a size may well use all of an int32. */
    if (whole->kind == DX_SYMBOL)
        return whole->flags & DXI_ANY_SIGN && dx_facts_bounds(dxi_site_facts(math->site), whole).min < 0
                   ? ldexp(1, 32)
                   : size;
    if (whole->kind == DX_FLOORDIV)
        return magnitude(math, whole->operands[0], size);
    double total = whole->kind == DX_MUL ? 1 : 0;
    for (size_t i = whole->kind == DX_SELECT ? 1 : 0; i < whole->count; i++) {
        const double part = magnitude(math, whole->operands[i], size);
        total = whole->kind == DX_MUL   ? total * part
                : whole->kind == DX_ADD ? total + part
                                        : fmax(total, part);
    }
    return total;
}

static bool is_within(dxi_math *math, const dx_expr *whole, dx_range range)
{
    const dx_range bounds = dx_facts_bounds(dxi_site_facts(math->site), whole);
    return bounds.min > INT64_MIN && bounds.min >= range.min && bounds.max < INT64_MAX &&
           bounds.max <= range.max;
}

static const dx_expr *stored_integer(dxi_math *math, const dx_expr *exact)
{
    dx_ctx *ctx = math->ctx;
    const dx_range range = dxi_dtype_range(math->dtype);
    int64_t value = 0;
    if (exact->kind == DX_INTEGER)
        return dx_expr_int64(exact, &value) && value >= range.min && value <= range.max ? exact : NULL;
    const dx_expr *whole = dxi_fraction_of(ctx, exact).numerator;
    const int bits = (int)dx_dtype_bits(math->dtype);
    if (whole && bits >= 32 && magnitude(math, whole, 1) < ldexp(1, bits - 16) &&
        (range.min < 0 || dxi_holds(math->site, dx_ge(ctx, exact, DXI_INT(0)))))
        return exact;
    return is_within(math, exact, range) ? exact : NULL;
}

static const dx_expr *stored_constant(dxi_math *math, const dx_expr *exact)
{
    double value = 0;
    if (!dxi_constant_value(math->ctx, exact, &value))
        return NULL;
    /* Parts of 64 bits cannot leave the exponents of any float but this one. */
    if (math->dtype == DX_FLOAT16 && value != 0 && (fabs(value) < ldexp(1, -14) || fabs(value) > 65504))
        return NULL;
    /* Rounding one operation first to a double and then to a narrower float is as good as once. */
    int exponent = 0;
    const int precision = (int)dxi_dtype_precision(math->dtype);
    const double significand = rint(ldexp(frexp(value, &exponent), precision));
    const dx_expr *nearest =
        dx_simplify(math->ctx, dx_exact_float(math->ctx, ldexp(significand, exponent - precision)));
    return !math->exact || nearest == exact ? nearest : NULL;
}

static bool fits_significand(dxi_math *math, const dx_expr *whole)
{
    const int precision = (int)dxi_dtype_precision(math->dtype);
    const int spare = precision - TRUSTED_BITS;
    const double term = magnitude(math, whole, 0), factor = magnitude(math, whole, 1) - term;
    if (spare >= 0 && factor <= ldexp(1, SMALL_FACTOR_BITS + spare) &&
        term <= ldexp(1, SMALL_TERM_BITS + spare))
        return true;
    const int64_t limit = (INT64_C(1) << precision) - 1;
    return is_within(math, whole, (dx_range){-limit, limit});
}

/* Where n fits the significand, n/d is exact if d is a power of two. If not, it lies at least 1/d from
 * any other whole number, which is more than rounding moves it, so its floor and ceiling stay. */
static const dx_expr *stored_float(dxi_math *math, const dx_expr *exact)
{
    if (!(exact->flags & DXI_SYMBOLIC))
        return stored_constant(math, exact);
    const dxi_fraction parts = dxi_fraction_of(math->ctx, exact);
    if (!parts.numerator || !fits_significand(math, parts.numerator))
        return NULL;
    int64_t denominator = 1;
    const bool constant = !parts.denominator || dx_expr_int64(parts.denominator, &denominator);
    if (constant && is_power_of_two(denominator))
        return math->dtype != DX_FLOAT16 || denominator <= 1 << 14 ? exact : NULL;
    if (math->exact || !(magnitude(math, parts.denominator, 1) < ldexp(1, 64)))
        return NULL;
    math->rounded = true;
    return exact;
}

static const dx_expr *if_short(const dx_expr *formula)
{
    return formula && formula->size <= LARGEST_FORMULA ? formula : NULL;
}

const dx_expr *dxi_stored(dxi_math *math, const dx_expr *exact)
{
    if (!if_short(exact) || !dx_site_ok(math->site))
        return NULL;
    if (dxi_dtype_is(math->dtype, DXI_CLASS_ANY_INT | DXI_CLASS_BOOL))
        return stored_integer(math, exact);
    return dxi_dtype_is(math->dtype, DXI_CLASS_FLOAT) ? stored_float(math, exact) : NULL;
}

const dx_expr *dxi_truth_value(dxi_math *math, const dx_expr *condition)
{
    dx_ctx *ctx = math->ctx;
    return dxi_choose(ctx, math->site, condition, DXI_INT(1), DXI_INT(0));
}

const dx_expr *dxi_is_true(dx_ctx *ctx, const dx_expr *number)
{
    const dx_exprs parts = dx_expr_operands(number);
    if (dx_expr_kind(number) == DX_SELECT && parts.items[1]->kind == DX_INTEGER &&
        parts.items[2]->kind == DX_INTEGER) {
        if (dxi_is_constant(parts.items[2], 0))
            return parts.items[0];
        if (dxi_is_constant(parts.items[1], 0))
            return dx_not(ctx, parts.items[0]);
    }
    return dx_ne(ctx, number, DXI_INT(0));
}

const dx_expr *dxi_to_bool(dxi_math *math, const dx_expr *a)
{
    return dxi_truth_value(math, dxi_is_true(math->ctx, a));
}

const dx_expr *dxi_round_down(dxi_math *math, const dx_expr *a)
{
    return !a || dxi_is_whole(a) ? a : dx_floordiv(math->ctx, a, dx_integer(math->ctx, 1));
}

const dx_expr *dxi_round_up(dxi_math *math, const dx_expr *a)
{
    if (!a || dxi_is_whole(a))
        return a;
    const dxi_fraction parts = dxi_fraction_of(math->ctx, a);
    return parts.denominator ? dx_ceildiv(math->ctx, parts.numerator, parts.denominator) : a;
}

static const dx_expr *truncated_quotient(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    const dx_expr *down = dx_floordiv(ctx, a, b);
    const dx_expr *a_positive = dx_ge(ctx, a, DXI_INT(0)), *a_negative = dx_le(ctx, a, DXI_INT(0));
    const dx_expr *b_positive = dx_ge(ctx, b, DXI_INT(0));
    const dx_answer b_sign = dx_site_decide(math->site, b_positive);
    if (b_sign == DX_YES && dxi_holds(math->site, a_positive))
        return down;
    const dx_expr *up = dx_ceildiv(ctx, a, b);
    if (b_sign != DX_MAYBE && dxi_holds(math->site, a_negative))
        return b_sign == DX_YES ? up : down;
    return dxi_choose(ctx, math->site, b_positive, dxi_choose(ctx, math->site, a_positive, down, up),
                      dxi_choose(ctx, math->site, a_positive, up, down));
}

const dx_expr *dxi_round_to_zero(dxi_math *math, const dx_expr *a)
{
    if (!a || dxi_is_whole(a))
        return a;
    const dxi_fraction parts = dxi_fraction_of(math->ctx, a);
    return parts.denominator ? truncated_quotient(math, parts.numerator, parts.denominator) : a;
}

const dx_expr *dxi_math_add(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b ? dxi_stored(math, dx_add(math->ctx, a, b)) : NULL;
}

const dx_expr *dxi_math_sub(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b ? dxi_stored(math, dx_sub(math->ctx, a, b)) : NULL;
}

const dx_expr *dxi_math_mul(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b ? dxi_stored(math, dx_mul(math->ctx, a, b)) : NULL;
}

static bool can_divide(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b && dxi_holds(math->site, dx_ne(math->ctx, b, dx_integer(math->ctx, 0)));
}

const dx_expr *dxi_math_div(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    if (!can_divide(math, a, b))
        return NULL;
    const bool whole = dxi_dtype_is(math->dtype, DXI_CLASS_ANY_INT);
    return dxi_stored(math, whole ? truncated_quotient(math, a, b) : dx_div(math->ctx, a, b));
}

const dx_expr *dxi_math_mod(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return can_divide(math, a, b) ? dxi_stored(math, dx_mod(math->ctx, a, b)) : NULL;
}

const dx_expr *dxi_math_fmod(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    if (!can_divide(math, a, b))
        return NULL;
    return dxi_stored(math, dx_sub(ctx, a, dx_mul(ctx, b, truncated_quotient(math, a, b))));
}

/* Exporters write "no bound" as the end of a dtype's range, which no element is past. */
static bool is_end_of_range(dxi_math *math, const dx_expr *number, bool upper)
{
    if (math->dtype == DX_FLOAT32)
        return number->kind == DX_INTEGER && number->integer.big &&
               number == dx_exact_float(math->ctx, upper ? FLT_MAX : -FLT_MAX);
    const dx_range range = dxi_dtype_range(math->dtype);
    return dxi_dtype_is(math->dtype, DXI_CLASS_SIGNED) &&
           dxi_is_constant(number, upper ? range.max : range.min);
}

const dx_expr *dxi_math_max(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    if (!a || !b)
        return NULL;
    if (is_end_of_range(math, a, false) || is_end_of_range(math, b, false))
        return is_end_of_range(math, a, false) ? b : a;
    return if_short(dx_max(math->ctx, a, b));
}

const dx_expr *dxi_math_min(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    if (!a || !b)
        return NULL;
    if (is_end_of_range(math, a, true) || is_end_of_range(math, b, true))
        return is_end_of_range(math, a, true) ? b : a;
    return if_short(dx_min(math->ctx, a, b));
}
