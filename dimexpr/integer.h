/* Integers of any size, passed by value: int64 until they overflow, then GMP's. Only under a guard.
 * A big result lives in the scratch arena. */
#ifndef DXI_INTEGER_H
#define DXI_INTEGER_H

#include "dimexpr/buffer.h"
#include "dimexpr/expr_internal.h"
#include "dimexpr/guard.h"

static inline dxi_int dxi_small(int64_t value)
{
    return (dxi_int){value, NULL};
}

static inline int dxi_int_sign(dxi_int a)
{
    return (a.small > 0) - (a.small < 0);
}

/* Python's // and %. `b` is not 0, nor -1 with `a` INT64_MIN. */
static inline int64_t dxi_floordiv64(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t dxi_mod64(int64_t a, int64_t b)
{
    int64_t rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

dxi_int dxi_int_add(dx_ctx *ctx, dxi_int a, dxi_int b);
dxi_int dxi_int_sub(dx_ctx *ctx, dxi_int a, dxi_int b);
dxi_int dxi_int_mul(dx_ctx *ctx, dxi_int a, dxi_int b);
dxi_int dxi_int_neg(dx_ctx *ctx, dxi_int a);
dxi_int dxi_int_abs(dx_ctx *ctx, dxi_int a);
/* The divisor of these three must not be 0. */
dxi_int dxi_int_floordiv(dx_ctx *ctx, dxi_int a, dxi_int b);
dxi_int dxi_int_truncdiv(dx_ctx *ctx, dxi_int a, dxi_int b);
dxi_int dxi_int_mod(dx_ctx *ctx, dxi_int a, dxi_int b);
/* Never negative. */
dxi_int dxi_int_gcd(dx_ctx *ctx, dxi_int a, dxi_int b);
dxi_int dxi_int_pow(dx_ctx *ctx, dxi_int base, uint64_t exponent);
/* The floor of the square root. `a` is not negative. */
dxi_int dxi_int_sqrt(dx_ctx *ctx, dxi_int a);
/* The binary digits of the magnitude; 1 for 0. */
size_t dxi_int_bits(dxi_int a);
/* How many times 2 divides `a`, which is not 0. */
size_t dxi_int_trailing_zeros(dxi_int a);
int dxi_int_compare(dxi_int a, dxi_int b);
uint64_t dxi_int_hash(dxi_int a);

dxi_int dxi_int_copy(dxi_arena *arena, dxi_int a);
dxi_int dxi_int_parse(dx_ctx *ctx, const char *digits, size_t length);
void dxi_append_int(dxi_buffer *buffer, dxi_int a);

#endif
