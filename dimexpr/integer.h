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

typedef void dxi_gmp_operation(mpz_ptr result, mpz_srcptr a, mpz_srcptr b);

/* The slow path of the operations below. */
dxi_int dxi_with_gmp(dx_ctx *ctx, dxi_gmp_operation *operation, dxi_int a, dxi_int b);

static inline dxi_int dxi_int_add(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    int64_t sum;
    if (a.big || b.big || __builtin_add_overflow(a.small, b.small, &sum))
        return dxi_with_gmp(ctx, mpz_add, a, b);
    return dxi_small(sum);
}

static inline dxi_int dxi_int_sub(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    int64_t difference;
    if (a.big || b.big || __builtin_sub_overflow(a.small, b.small, &difference))
        return dxi_with_gmp(ctx, mpz_sub, a, b);
    return dxi_small(difference);
}

static inline dxi_int dxi_int_mul(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    int64_t product;
    if (a.big || b.big || __builtin_mul_overflow(a.small, b.small, &product))
        return dxi_with_gmp(ctx, mpz_mul, a, b);
    return dxi_small(product);
}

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
