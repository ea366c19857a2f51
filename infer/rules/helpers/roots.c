/* A root is irrational, so it is written through isqrt. With r = isqrt(x*4**k), the root of x lies in
 * [r, r + 1)/2**k. If r has more digits than the float, no rounding boundary lies strictly between those
 * ends, and an exact root is none either. So the root rounds as (r + 1/2)/2**k does. */
#include "infer/rules/helpers/roots.h"

#include "dimexpr/expr_internal.h"
#include "infer/rules/helpers/trust.h"

#include <math.h>

/* The further digits of a root below 1. They serve down to 4**-FRACTION_DIGITS under the root. */
enum { FRACTION_DIGITS = 8, LARGEST_SQUARE = 128 };

static const dx_expr *power_of_two(dx_ctx *ctx, int exponent)
{
    return dx_exact_float(ctx, ldexp(1, exponent));
}

static const dx_expr *rounded_root(dx_site *site, dx_kind kind, const dx_expr *x, int extra_digits)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    const int digits = dxi_precision_of(kind) + extra_digits;
    const dx_expr *below = dx_isqrt(ctx, dx_mul(ctx, x, power_of_two(ctx, 2 * digits)));
    const dx_expr *middle =
        dx_mul(ctx, dx_add(ctx, below, power_of_two(ctx, -1)), power_of_two(ctx, -digits));
    const dx_expr *root = dx_simplify(ctx, dx_make(ctx, kind, &middle, 1));
    if (dxi_forgive(ctx, DX_ERR_DOMAIN))
        return NULL;
    return dxi_choose(ctx, site, dx_ne(ctx, x, DXI_INT(0)), root, DXI_INT(0));
}

static const dx_expr *first_isqrt(const dx_expr *formula)
{
    const dx_expr *found = formula->kind == DX_ISQRT ? formula : NULL;
    for (size_t i = 0; i < formula->count && !found && formula->flags & DXI_ROUNDED; i++)
        found = first_isqrt(formula->operands[i]);
    return found;
}

/* Enough digits for any positive constant, whose denominator is a power of two. */
static int digits_for_constant(const dx_expr *x)
{
    return x->kind == DX_INTEGER ? 0 : 2 - ilogb(fmin(dxi_scale_of(x), 1)) / 2;
}

const dx_expr *dxi_square_root(dxi_math *math, const dx_expr *a)
{
    dx_ctx *ctx = math->ctx;
    if (!a || a->size > LARGEST_SQUARE || dxi_holds(math->site, dx_lt(ctx, a, DXI_INT(0))))
        return NULL;
    const dx_kind kind = math->dtype == DX_FLOAT64 ? DX_TO_FLOAT64 : DX_TO_FLOAT32;
    if (!(a->flags & DXI_SYMBOLIC)) {
        const dx_expr *root = rounded_root(math->site, kind, a, digits_for_constant(a));
        return !math->exact || dx_mul(ctx, root, root) == a ? root : NULL;
    }
    /* The root of a root is the scale of attention, never a size. */
    if (math->exact || (!dxi_is_whole(a) && first_isqrt(a)))
        return NULL;
    if (dxi_is_whole(a))
        return rounded_root(math->site, kind, a, 0);
    const dx_expr *large = dx_ge(ctx, a, power_of_two(ctx, -2 * FRACTION_DIGITS));
    const dx_expr *in_range = dx_or(ctx, dx_le(ctx, a, DXI_INT(0)), large);
    if (!dxi_holds(math->site, in_range) && dx_site_ok(math->site))
        dx_take_on_trust(math->site, dxi_simplified(math->site, in_range),
                         "a float under a root is not tiny");
    return rounded_root(math->site, kind, a, FRACTION_DIGITS);
}

/* The root of m*m - 1 or m*m + 1 is about 1/(2*m) from m. Up to this square, that is over half a unit. */
static int64_t largest_square(dx_kind kind)
{
    return kind == DX_TO_FLOAT32 ? DXI_EXACT_IN_FLOAT32 : DXI_EXACT_IN_FLOAT64 / 2;
}

const dx_expr *dxi_whole_under_root(dxi_math *math, const dx_expr *a)
{
    dx_ctx *ctx = math->ctx;
    dx_site *site = math->site;
    const dx_expr *isqrt = first_isqrt(a);
    for (dx_kind kind = DX_TO_FLOAT32; isqrt && kind <= DX_TO_FLOAT64; kind++) {
        const dx_expr *scale = power_of_two(ctx, -2 * dxi_precision_of(kind));
        const dx_expr *square = dxi_simplified(site, dx_mul(ctx, isqrt->operands[0], scale));
        const dx_expr *root = dxi_is_whole(square) ? rounded_root(site, kind, square, 0) : NULL;
        if (!root || dxi_simplified(site, root) != dxi_simplified(site, a) ||
            dxi_holds_raw_contents(site, square))
            continue;
        square = dxi_trusting_sizes(site, square->kind == kind ? square->operands[0] : square);
        return square && dxi_trust_exact(site, square, largest_square(kind)) ? square : NULL;
    }
    return NULL;
}
