#include "infer/rules/helpers/numbers.h"

#include "dimexpr/expr_internal.h"
#include "infer/graph/caveats.h"
#include "infer/rules/helpers/roots.h"
#include "infer/rules/helpers/trust.h"
#include "simplify/queries.h"

#include <float.h>
#include <math.h>

/* A size times a factor with this many bits to spare is trusted to fit an integer type. */
enum { SPARE_BITS = 16 };
/* In 64 bits that is listed only past this factor, since memory bounds all lesser products of sizes. */
#define LARGEST_UNLISTED_SCALE 0x1p24
/* float32() has no least or greatest exponent, so floats are tracked only well within those of the dtype.
 * A formula leaves room for its sizes. */
#define LARGEST_CONSTANT 0x1p100
#define LARGEST_SCALE 0x1p60
/* Bounds the walk over a formula, and so the growth of contents along a chain of nodes. */
enum { LARGEST_FORMULA = 512 };
/* A float that outgrows this is let go quietly, before the graph would warn and put a symbol in its place. */
enum { LARGEST_FLOAT = 160 };

dxi_math dxi_math_in(dx_site *site, dx_dtype dtype)
{
    /* Runtimes do not agree on when to round to 16 bits. */
    return (dxi_math){dxi_site_ctx(site), site, dtype, .exact = dtype != DX_FLOAT32 && dtype != DX_FLOAT64};
}

bool dxi_is_whole(const dx_expr *number)
{
    return number && !(number->flags & DXI_RATIONAL);
}

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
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
    const int bits = (int)dx_dtype_bits(math->dtype);
    const double scale = dxi_scale_of(exact);
    const int used_bits = dxi_holds_raw_contents(math->site, exact) ? 32 : 0;
    if (bits < 32 || !(scale < ldexp(1, bits - SPARE_BITS - used_bits)) ||
        (range.min == 0 && !dxi_holds(math->site, dx_ge(ctx, exact, DXI_INT(0)))))
        return is_within(math, exact, range) ? exact : NULL;
    if (bits > 32 && scale <= LARGEST_UNLISTED_SCALE)
        return exact;
    return dxi_trust_range(math->site, exact, range,
                           bits > 32 ? DXI_SIZE_LIMIT "fits an int64" : DXI_SIZE_LIMIT "fits an int32")
               ? exact
               : NULL;
}

/* Returns a number if a float of 16 bits is shown to hold it exactly. */
static const dx_expr *stored_short_float(dxi_math *math, const dx_expr *exact)
{
    enum { FLOAT16_FINEST = 1 << 14, FLOAT16_LARGEST = 65504 };
    const dxi_fraction parts = dxi_fraction_of(math->ctx, exact);
    int64_t numerator = 0, denominator = 1;
    if (!dxi_is_whole(parts.numerator) ||
        (parts.denominator && !dx_expr_int64(parts.denominator, &denominator)) ||
        !is_power_of_two(denominator))
        return NULL;
    const int64_t limit = (INT64_C(1) << dxi_dtype_precision(math->dtype)) - 1;
    const bool is_float16 = math->dtype == DX_FLOAT16;
    if (!dx_expr_int64(parts.numerator, &numerator))
        return (!is_float16 || denominator <= FLOAT16_FINEST) &&
                       is_within(math, parts.numerator, (dx_range){-limit, limit})
                   ? exact
                   : NULL;
    if (numerator == 0)
        return exact;
    const double size = fabs((double)numerator) / (double)denominator;
    const int64_t digits = numerator >> __builtin_ctzll((uint64_t)numerator);
    const bool is_normal = !is_float16 || (size * FLOAT16_FINEST >= 1 && size <= FLOAT16_LARGEST);
    return is_normal && digits >= -limit && digits <= limit ? exact : NULL;
}

/* Returns a number that rounding leaves as it is, where whole numbers are trusted to be small. */
static const dx_expr *stored_unrounded(dxi_math *math, const dx_expr *exact, const dx_expr *nearest)
{
    if (nearest == exact)
        return exact;
    const dx_expr *whole =
        dxi_is_whole(exact) && exact->flags & DXI_SYMBOLIC ? dxi_trusting_sizes(math->site, exact) : NULL;
    const int64_t limit = INT64_C(1) << dxi_dtype_precision(math->dtype);
    const bool is_small = whole && ldexp(dxi_scale_of(whole), SPARE_BITS) <= (double)limit &&
                          !dxi_holds_raw_contents(math->site, whole);
    return is_small && dxi_trust_exact(math->site, whole, limit) ? whole : NULL;
}

static const dx_expr *stored_float(dxi_math *math, const dx_expr *exact)
{
    if (math->dtype != DX_FLOAT32 && math->dtype != DX_FLOAT64)
        return stored_short_float(math, exact);
    const double scale = dxi_scale_of(exact),
                 largest = exact->flags & DXI_SYMBOLIC ? LARGEST_SCALE : LARGEST_CONSTANT;
    if (exact->size > LARGEST_FLOAT || (scale != 0 && !(scale <= largest && scale >= 1 / largest)))
        return NULL;
    const dx_expr *nearest = (math->dtype == DX_FLOAT32 ? dx_float32 : dx_float64)(math->ctx, exact);
    return math->exact ? stored_unrounded(math, exact, nearest) : nearest;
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
    return dxi_trust_finite(math->site, a) ? dxi_truth_value(math, dxi_is_true(math->ctx, a)) : NULL;
}

const dx_expr *dxi_compare_elements(dxi_math *math, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    if (!dxi_trust_finite(math->site, a) || !dxi_trust_finite(math->site, b))
        return NULL;
    const dx_expr *condition = dx_simplify(math->ctx, dx_make(math->ctx, kind, (const dx_expr *[]){a, b}, 2));
    condition = dxi_trusting_sizes(math->site, condition);
    return condition ? dxi_truth_value(math, condition) : NULL;
}

const dx_expr *dxi_round_down(dxi_math *math, const dx_expr *a)
{
    if (!a || dxi_is_whole(a))
        return a;
    const dx_expr *square = dxi_whole_under_root(math, a);
    return square ? dx_isqrt(math->ctx, square) : dx_floordiv(math->ctx, a, dx_integer(math->ctx, 1));
}

const dx_expr *dxi_round_up(dxi_math *math, const dx_expr *a)
{
    dx_ctx *ctx = math->ctx;
    if (!a || dxi_is_whole(a))
        return a;
    const dx_expr *one = DXI_INT(1), *square = dxi_whole_under_root(math, a);
    if (!square)
        return dx_ceildiv(ctx, a, one);
    const dx_expr *below = dx_max(ctx, dx_sub(ctx, square, one), DXI_INT(0));
    return dxi_simplified(math->site, dx_add(ctx, dx_isqrt(ctx, below), dx_min(ctx, square, one)));
}

static const dx_expr *truncated_quotient(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    const dx_expr *down = dx_floordiv(ctx, a, b);
    const dx_expr *a_positive = dx_ge(ctx, a, DXI_INT(0)), *b_positive = dx_ge(ctx, b, DXI_INT(0));
    const dx_answer b_sign = dx_site_decide(math->site, b_positive);
    if (b_sign == DX_YES && dxi_holds(math->site, a_positive))
        return down;
    const dx_expr *up = dx_ceildiv(ctx, a, b);
    if (b_sign != DX_MAYBE && dxi_holds(math->site, dx_le(ctx, a, DXI_INT(0))))
        return b_sign == DX_YES ? up : down;
    if (b_sign == DX_YES && dxi_holds(math->site, dx_lt(ctx, a, b)) &&
        dxi_holds(math->site, dx_gt(ctx, a, dx_neg(ctx, b))))
        return DXI_INT(0);
    const dx_expr *by_positive = dxi_choose(ctx, math->site, a_positive, down, up);
    if (b_sign == DX_YES)
        return by_positive;
    return dxi_choose(ctx, math->site, b_positive, by_positive,
                      dxi_choose(ctx, math->site, a_positive, up, down));
}

const dx_expr *dxi_round_to_zero(dxi_math *math, const dx_expr *a)
{
    dx_ctx *ctx = math->ctx;
    a = dxi_trust_finite(math->site, a);
    if (a && !dxi_is_whole(a)) {
        const dx_expr *square = dxi_whole_under_root(math, a);
        a = square ? dx_isqrt(ctx, square) : dxi_trusting_sizes(math->site, a);
    }
    return dxi_trusting_sizes(math->site,
                              !a || dxi_is_whole(a) ? a : truncated_quotient(math, a, DXI_INT(1)));
}

/* A loop that counts in floats has a closed form only if its counter does not round, so that is trusted. A
 * counter is the float in a body that no cast has rounded. */
static const dx_expr *stored_sum(dxi_math *math, const dx_expr *sum)
{
    dx_site *site = math->site;
    const bool is_float = math->dtype == DX_FLOAT32 || math->dtype == DX_FLOAT64;
    const bool is_counter =
        is_float && dxi_is_whole(sum) && sum->flags & DXI_SYMBOLIC && !(sum->flags & DXI_ROUNDED) &&
        dx_subgraph_owner(dx_node_parent(dx_site_node(site))) && dxi_is_one_size(site, sum);
    return is_counter && dxi_trust_exact(site, sum, INT64_C(1) << dxi_dtype_precision(math->dtype))
               ? sum
               : dxi_stored(math, sum);
}

const dx_expr *dxi_math_add(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b ? stored_sum(math, dx_add(math->ctx, a, b)) : NULL;
}

const dx_expr *dxi_math_sub(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b ? stored_sum(math, dx_sub(math->ctx, a, b)) : NULL;
}

const dx_expr *dxi_math_mul(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b ? dxi_stored(math, dx_mul(math->ctx, a, b)) : NULL;
}

static bool can_divide(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return a && b && dxi_holds(math->site, dx_ne(math->ctx, b, dx_integer(math->ctx, 0)));
}

/* The quotient is undefined where the divisor is 0, which dxi_trust_finite() lists if it comes to matter. */
static const dx_expr *float_quotient(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    if (!a || !b || dxi_holds(math->site, dx_eq(math->ctx, b, dx_integer(math->ctx, 0))))
        return NULL;
    const dx_expr *quotient = dxi_stored(math, dx_div(math->ctx, a, b));
    return dxi_may_be_infinite(quotient) || can_divide(math, quotient, b) ? quotient : NULL;
}

const dx_expr *dxi_math_div(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    if (!dxi_dtype_is(math->dtype, DXI_CLASS_ANY_INT))
        return float_quotient(math, a, b);
    return can_divide(math, a, b) ? dxi_stored(math, truncated_quotient(math, a, b)) : NULL;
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
