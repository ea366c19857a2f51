/* Tries the convergents of the float's continued fraction, which are its best approximations, in order. */
#include "simplify/float_literal.h"

/* What the name and the brackets add, in the binary digits that as many decimal ones hold. */
enum { BITS_OF_A_CALL = 24 };

static bool equal(dxi_rational a, dxi_rational b)
{
    return dxi_int_compare(a.numerator, b.numerator) == 0 &&
           dxi_int_compare(a.denominator, b.denominator) == 0;
}

static size_t bits_of(dxi_rational a)
{
    return dxi_int_bits(a.numerator) + dxi_int_bits(a.denominator);
}

static const dx_expr *literal_of_kind(dx_ctx *ctx, dx_kind kind, dxi_rational constant)
{
    dxi_rational rest = constant, earlier = {dxi_small(0), dxi_small(1)},
                 latest = {dxi_small(1), dxi_small(0)};
    for (;;) {
        dxi_int digit = dxi_int_floordiv(ctx, rest.numerator, rest.denominator);
        dxi_rational next = {
            dxi_int_add(ctx, earlier.numerator, dxi_int_mul(ctx, digit, latest.numerator)),
            dxi_int_add(ctx, earlier.denominator, dxi_int_mul(ctx, digit, latest.denominator))};
        /* The last convergent is the constant itself, so this ends the loop. */
        if (bits_of(next) + BITS_OF_A_CALL > bits_of(constant))
            return NULL;
        if (equal(dxi_round(ctx, kind, next), constant)) {
            const dx_expr *numerator = dxi_integer(ctx, next.numerator);
            return dxi_node1(ctx, kind, dxi_ratio(ctx, numerator, dxi_integer(ctx, next.denominator)));
        }
        rest = (dxi_rational){rest.denominator, dxi_int_mod(ctx, rest.numerator, rest.denominator)};
        earlier = latest;
        latest = next;
    }
}

const dx_expr *dxi_float_literal(dx_ctx *ctx, dxi_rational constant)
{
    for (dx_kind kind = DX_TO_FLOAT32; kind <= DX_TO_FLOAT64 && !dxi_int_is(constant.denominator, 1); kind++)
        if (equal(dxi_round(ctx, kind, constant), constant))
            return literal_of_kind(ctx, kind, constant);
    return NULL;
}
