/* Interval arithmetic in doubles, rounded outwards, for what lies under a
 * rounding. An error-free transformation tells where a result is exact, so that whole bounds stay whole. */
#include "simplify/rounding.h"

#include <float.h>
#include <math.h>

/* Bounds keep within these magnitudes, or are 0 or infinite, so that no operation on two of them underflows
 * or overflows. */
#define TINY 0x1p-400
#define VAST 0x1p400

typedef struct real_bounder {
    dxi_bounder *of_wholes;
    dxi_map memo;
} real_bounder;

static dxi_real_range bound(real_bounder *bounder, const dx_expr *number);

/* Returns bounds on a number of which `value` is the nearest double. */
static dxi_real_range around(double value, bool is_exact)
{
    if (fabs(value) > VAST)
        return value > 0 ? (dxi_real_range){VAST, INFINITY} : (dxi_real_range){-INFINITY, -VAST};
    if (value != 0 && fabs(value) < TINY)
        return value > 0 ? (dxi_real_range){0, TINY} : (dxi_real_range){-TINY, 0};
    return is_exact ? (dxi_real_range){value, value}
                    : (dxi_real_range){nextafter(value, -INFINITY), nextafter(value, INFINITY)};
}

static dxi_real_range hull(dxi_real_range a, dxi_real_range b)
{
    return (dxi_real_range){fmin(a.min, b.min), fmax(a.max, b.max)};
}

static dxi_real_range sum_of(double a, double b)
{
    double sum = a + b;
    return around(sum, sum - a == b && sum - b == a);
}

static dxi_real_range product_of(double a, double b)
{
    double product = a == 0 || b == 0 ? 0 : a * b;
    return around(product, product == 0 || fma(a, b, -product) == 0);
}

/* `b` is not negative. An end at 0 stands for the values just above it. */
static dxi_real_range quotient_of(double a, double b)
{
    if (a == 0 || isinf(b))
        return around(0, true);
    double quotient = b == 0 ? copysign(INFINITY, a) : a / b;
    return around(quotient, fma(quotient, b, -a) == 0);
}

static dxi_real_range over_corners(dxi_real_range (*operation)(double, double), dxi_real_range a,
                                   dxi_real_range b)
{
    return hull(hull(operation(a.min, b.min), operation(a.min, b.max)),
                hull(operation(a.max, b.min), operation(a.max, b.max)));
}

static dxi_real_range of_integer(dxi_int value)
{
    enum { MOST_BITS = 1000 };
    if (dxi_int_bits(value) > MOST_BITS)
        return around(copysign(INFINITY, (double)value.small), false);
    size_t digits = dxi_int_sign(value) == 0 ? 0 : dxi_int_bits(value) - dxi_int_trailing_zeros(value);
    return around(value.big ? mpz_get_d(value.big) : (double)value.small, digits <= DBL_MANT_DIG);
}

static dxi_real_range of_whole(real_bounder *bounder, const dx_expr *whole)
{
    if (whole->kind == DX_INTEGER)
        return of_integer(whole->integer);
    dx_range range = dxi_bound(bounder->of_wholes, whole);
    return (dxi_real_range){range.min == INT64_MIN ? -INFINITY : of_integer(dxi_small(range.min)).min,
                            range.max == INT64_MAX ? INFINITY : of_integer(dxi_small(range.max)).max};
}

/* The rounding of a double, which holds each result exactly. */
static double rounded(dx_kind kind, double value)
{
    if (!dxi_is_float_kind(kind))
        return kind == DX_FLOOR ? floor(value) : ceil(value);
    int exponent = 0, precision = dxi_precision_of(kind);
    double significand = ldexp(frexp(value, &exponent), precision);
    return isinf(value) ? value : ldexp(significand - remainder(significand, 1), exponent - precision);
}

static dxi_real_range of_rounding(real_bounder *bounder, const dx_expr *atom)
{
    dxi_real_range range = bound(bounder, atom->operands[0]);
    return (dxi_real_range){rounded(atom->kind, range.min), rounded(atom->kind, range.max)};
}

static dxi_real_range of_fraction(real_bounder *bounder, dxi_fraction parts)
{
    dxi_real_range numerator = bound(bounder, parts.numerator),
                   denominator = bound(bounder, parts.denominator);
    if (denominator.min < 0 || denominator.max == 0)
        return (dxi_real_range){-INFINITY, INFINITY};
    if (!(parts.denominator->flags & DXI_RATIONAL))
        denominator.min = fmax(denominator.min, 1);
    return over_corners(quotient_of, numerator, denominator);
}

static dxi_real_range combine(dx_kind kind, dxi_real_range a, dxi_real_range b)
{
    switch (kind) {
    case DX_ADD:
        return (dxi_real_range){sum_of(a.min, b.min).min, sum_of(a.max, b.max).max};
    case DX_MUL:
        return over_corners(product_of, a, b);
    case DX_MAX:
        return (dxi_real_range){fmax(a.min, b.min), fmax(a.max, b.max)};
    case DX_MIN:
        return (dxi_real_range){fmin(a.min, b.min), fmin(a.max, b.max)};
    default:
        return hull(a, b);
    }
}

static dxi_real_range of_rational(real_bounder *bounder, const dx_expr *number)
{
    if (dxi_has_denominator(number))
        return of_fraction(bounder, dxi_fraction_parts(bounder->of_wholes->ctx, number));
    if (dxi_is_float_kind(number->kind))
        return of_rounding(bounder, number);
    size_t first = number->kind == DX_SELECT ? 1 : 0;
    dxi_real_range range = bound(bounder, number->operands[first]);
    for (size_t i = first + 1; i < number->count; i++)
        range = combine(number->kind, range, bound(bounder, number->operands[i]));
    return range;
}

static dxi_real_range bound(real_bounder *bounder, const dx_expr *number)
{
    if (!(number->flags & DXI_RATIONAL))
        return of_whole(bounder, number);
    const dxi_real_range *known = dxi_map_get(&bounder->memo, number);
    if (known)
        return *known;
    dxi_step(bounder->of_wholes->ctx, 1 + number->count);
    dxi_real_range range = of_rational(bounder, number);
    dxi_map_put(&bounder->memo, number, dxi_copy(bounder->memo.arena, &range, 1, sizeof range));
    return range;
}

dxi_real_range dxi_bound_number(dxi_bounder *bounder, const dx_expr *number)
{
    return bound(&(real_bounder){bounder, {.arena = &bounder->ctx->scratch}}, number);
}

static int64_t clamped(double value, int64_t min, int64_t max)
{
    return value <= -0x1p63 ? min : value >= 0x1p63 ? max : (int64_t)value;
}

static int64_t root_of_bound(dx_ctx *ctx, int64_t bound)
{
    return bound == INT64_MAX ? bound : dxi_int_sqrt(ctx, dxi_small(bound < 0 ? 0 : bound)).small;
}

dx_range dxi_bound_rounding(dxi_bounder *bounder, const dx_expr *atom)
{
    if (atom->kind == DX_ISQRT) {
        dx_range range = dxi_bound(bounder, atom->operands[0]);
        return (dx_range){root_of_bound(bounder->ctx, range.min), root_of_bound(bounder->ctx, range.max)};
    }
    dxi_real_range range = of_rounding(&(real_bounder){bounder, {.arena = &bounder->ctx->scratch}}, atom);
    return (dx_range){clamped(range.min, INT64_MIN, INT64_MAX - 1),
                      clamped(range.max, INT64_MIN + 1, INT64_MAX)};
}
