/* Vectors of integers of 1, 2, 4 or 8 bytes. All are passed as `naturals`, beside a constant width. */
#ifndef DXI_NARROW_VECTOR_H
#define DXI_NARROW_VECTOR_H

#include "kernels/cpu/vector.h"

#define VECTOR_OF(type) type __attribute__((vector_size(DXI_VECTOR_BYTES)))

/* Runs BODY with the number of bits in an element, from which it can paste the name of a type. */
#define FOR_BITS(bytes) \
    switch (bytes) {    \
    case 1:             \
        BODY(8);        \
    case 2:             \
        BODY(16);       \
    case 4:             \
        BODY(32);       \
    default:            \
        BODY(64);       \
    }

DXI_INLINE uint64_t sign_bit(int bytes)
{
    return (uint64_t)1 << (8 * bytes - 1);
}

DXI_INLINE uint64_t all_bits(int bytes)
{
    return 2 * sign_bit(bytes) - 1;
}

/* Fills a vector with the low bytes of `bits`. */
DXI_INLINE naturals repeat(int bytes, uint64_t bits)
{
    return (naturals){0} + dxi_repeat_bits(bits & all_bits(bytes), bytes);
}

/* Wraps around. */
DXI_INLINE naturals subtract_elements(int bytes, naturals a, naturals b)
{
#define BODY(bits) return (naturals)((VECTOR_OF(uint##bits##_t))a - (VECTOR_OF(uint##bits##_t))b)
    FOR_BITS(bytes);
#undef BODY
}

DXI_INLINE naturals upper_halves(int bytes, naturals a)
{
#define BODY(bits) return (naturals)((VECTOR_OF(uint##bits##_t))a >> (bits) / 2)
    FOR_BITS(bytes);
#undef BODY
}

/* This function and the next fill an element with ones where the test holds. */
DXI_INLINE naturals negative_elements(int bytes, naturals a)
{
#define BODY(bits) return (naturals)((VECTOR_OF(int##bits##_t))a >> ((bits)-1))
    FOR_BITS(bytes);
#undef BODY
}

DXI_INLINE naturals above_elements(int bytes, naturals a, naturals b)
{
#define BODY(bits) return (naturals)((VECTOR_OF(int##bits##_t))a > (VECTOR_OF(int##bits##_t))b)
    FOR_BITS(bytes);
#undef BODY
}

/* The signed maximum, for which C has no operator. */
DXI_INLINE naturals greater_elements(int bytes, naturals a, naturals b)
{
#if defined(__AVX512BW__) && DXI_VECTOR_BYTES == 64
#define BODY(bits) return (naturals)_mm512_max_epi##bits((__m512i)a, (__m512i)b)
    FOR_BITS(bytes);
#undef BODY
#elif defined(__AVX2__) && DXI_VECTOR_BYTES == 32
    const __m256i x = (__m256i)a, y = (__m256i)b;
    if (bytes < 8)
        return (naturals)(bytes == 1   ? _mm256_max_epi8(x, y)
                          : bytes == 2 ? _mm256_max_epi16(x, y)
                                       : _mm256_max_epi32(x, y));
#elif defined(DXI_NEON)
    if (bytes < 8)
        return bytes == 1   ? (naturals)vmaxq_s8((int8x16_t)a, (int8x16_t)b)
               : bytes == 2 ? (naturals)vmaxq_s16((int16x8_t)a, (int16x8_t)b)
                            : (naturals)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
#endif
    return (naturals)choose((integers)above_elements(bytes, a, b), (reals)a, (reals)b);
}

/* Turns every byte but 0 into 1. */
DXI_INLINE naturals bytes_to_bools(naturals a)
{
    return (naturals)(((VECTOR_OF(uint8_t))a != 0) & 1);
}

#endif
