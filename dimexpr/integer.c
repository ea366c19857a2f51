#include "dimexpr/integer.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(sizeof(long) == sizeof(int64_t) && GMP_NUMB_BITS == 64, "dimexpr needs a 64-bit long");

/* Lets GMP read a small value without allocating. */
typedef struct view {
    mpz_t number;
    mp_limb_t limb;
} view;

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static mpz_srcptr view_of(dxi_int a, view *storage)
{
    if (a.big)
        return a.big;
    storage->limb = magnitude(a.small);
    return mpz_roinit_n(storage->number, &storage->limb, dxi_int_sign(a));
}

size_t dxi_int_bits(dxi_int a)
{
    if (!a.big)
        return 64 - (size_t)__builtin_clzll(magnitude(a.small) | 1);
    return mpz_sizeinbase(a.big, 2);
}

size_t dxi_int_trailing_zeros(dxi_int a)
{
    view storage;
    return mpz_scan1(view_of(a, &storage), 0);
}

static dxi_int store(dxi_arena *arena, mpz_srcptr value)
{
    if (mpz_fits_slong_p(value))
        return dxi_small(mpz_get_si(value));
    size_t count = mpz_size(value);
    const mp_limb_t *limbs = dxi_copy(arena, mpz_limbs_read(value), count, sizeof *limbs);
    mpz_ptr big = dxi_alloc(arena, 1, sizeof(mpz_t));
    bool negative = mpz_sgn(value) < 0;
    mpz_roinit_n(big, limbs, negative ? -(mp_size_t)count : (mp_size_t)count);
    return (dxi_int){negative ? INT64_MIN : INT64_MAX, big};
}

/* GMP aborts when memory runs out, so it sees only operands within the limit. No operation here
 * gives more bits than its operands have together. */
dxi_int dxi_with_gmp(dx_ctx *ctx, dxi_gmp_operation *operation, dxi_int a, dxi_int b)
{
    view a_storage, b_storage;
    dxi_step(ctx, 1 + (dxi_int_bits(a) + dxi_int_bits(b)) / GMP_NUMB_BITS);
    operation(ctx->big_result, view_of(a, &a_storage), view_of(b, &b_storage));
    if (mpz_sizeinbase(ctx->big_result, 2) > ctx->limits[DX_LIMIT_INTEGER_BITS])
        dxi_raise_limit(ctx, DX_LIMIT_INTEGER_BITS, "the size of an integer");
    return store(&ctx->scratch, ctx->big_result);
}

dxi_int dxi_int_neg(dx_ctx *ctx, dxi_int a)
{
    return dxi_int_sub(ctx, dxi_small(0), a);
}

dxi_int dxi_int_abs(dx_ctx *ctx, dxi_int a)
{
    return dxi_int_sign(a) < 0 ? dxi_int_neg(ctx, a) : a;
}

/* INT64_MIN / -1 is the one quotient of small values that overflows. */
static bool divides_in_a_word(dxi_int a, dxi_int b)
{
    return !a.big && !b.big && a.small != INT64_MIN;
}

dxi_int dxi_int_floordiv(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    if (!divides_in_a_word(a, b))
        return dxi_with_gmp(ctx, mpz_fdiv_q, a, b);
    return dxi_small(dxi_floordiv64(a.small, b.small));
}

dxi_int dxi_int_truncdiv(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    if (!divides_in_a_word(a, b))
        return dxi_with_gmp(ctx, mpz_tdiv_q, a, b);
    return dxi_small(a.small / b.small);
}

dxi_int dxi_int_mod(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    if (!divides_in_a_word(a, b))
        return dxi_with_gmp(ctx, mpz_fdiv_r, a, b);
    return dxi_small(dxi_mod64(a.small, b.small));
}

dxi_int dxi_int_gcd(dx_ctx *ctx, dxi_int a, dxi_int b)
{
    if (!divides_in_a_word(a, b) || b.small == INT64_MIN)
        return dxi_with_gmp(ctx, mpz_gcd, a, b);
    return dxi_small(dxi_gcd64(a.small, b.small));
}

dxi_int dxi_int_pow(dx_ctx *ctx, dxi_int base, uint64_t exponent)
{
    if (dxi_int_is(base, 2) && exponent < 63)
        return dxi_small(INT64_C(1) << exponent);
    dxi_int power = dxi_small(1);
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            power = dxi_int_mul(ctx, power, base);
        if (exponent > 1)
            base = dxi_int_mul(ctx, base, base);
    }
    return power;
}

dxi_int dxi_int_sqrt(dx_ctx *ctx, dxi_int a)
{
    view storage;
    dxi_step(ctx, 1 + dxi_int_bits(a) / GMP_NUMB_BITS);
    mpz_sqrt(ctx->big_result, view_of(a, &storage));
    return store(&ctx->scratch, ctx->big_result);
}

int dxi_int_compare(dxi_int a, dxi_int b)
{
    if (!a.big && !b.big)
        return (a.small > b.small) - (a.small < b.small);
    view a_storage, b_storage;
    int order = mpz_cmp(view_of(a, &a_storage), view_of(b, &b_storage));
    return (order > 0) - (order < 0);
}

uint64_t dxi_int_hash(dxi_int a)
{
    uint64_t limbs = a.big ? dxi_hash_bytes(mpz_limbs_read(a.big), mpz_size(a.big) * sizeof(mp_limb_t)) : 1;
    return dxi_hash_mix(limbs, (uint64_t)a.small);
}

dxi_int dxi_int_copy(dxi_arena *arena, dxi_int a)
{
    return a.big ? store(arena, a.big) : a;
}

dxi_int dxi_int_parse(dx_ctx *ctx, const char *digits, size_t length)
{
    dxi_int value = dxi_small(0);
    for (size_t at = 0; at < length;) {
        int64_t group = 0, scale = 1;
        for (; at < length && scale <= INT64_MAX / 10; at++, scale *= 10)
            group = 10 * group + (digits[at] - '0');
        value = dxi_int_add(ctx, dxi_int_mul(ctx, value, dxi_small(scale)), dxi_small(group));
    }
    return value;
}

void dxi_append_int(dxi_buffer *buffer, dxi_int a)
{
    if (!a.big) {
        dxi_append_format(buffer, "%" PRId64, a.small);
        return;
    }
    char *digits = DXI_SCRATCH(buffer->arena->ctx, char, mpz_sizeinbase(a.big, 10) + 2);
    dxi_append(buffer, mpz_get_str(digits, 10, a.big));
}
