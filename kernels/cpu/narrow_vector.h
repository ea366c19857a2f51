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
DXI_INLINE naturals add_elements(int bytes, naturals a, naturals b){
#define BODY(bits) return (naturals)((VECTOR_OF(uint##bits##_t))a + (VECTOR_OF(uint##bits##_t))b)
    FOR_BITS(bytes)
#undef BODY
}

/* This function and the next fill an element with ones where the test holds. */
DXI_INLINE naturals negative_elements(int bytes, naturals a){
#define BODY(bits) return (naturals)((VECTOR_OF(int##bits##_t))a >> ((bits)-1))
    FOR_BITS(bytes)
#undef BODY
}

DXI_INLINE naturals above_elements(int bytes, naturals a, naturals b){
#define BODY(bits) return (naturals)((VECTOR_OF(int##bits##_t))a > (VECTOR_OF(int##bits##_t))b)
    FOR_BITS(bytes)
#undef BODY
}

/* The signed maximum. C has no operator for it, but compilers know it when it is written lane by lane. */
DXI_INLINE naturals greater_elements(int bytes, naturals a, naturals b){
#define BODY(bits)                                                                                 \
    {                                                                                              \
        VECTOR_OF(int##bits##_t) x = (VECTOR_OF(int##bits##_t))a, y = (VECTOR_OF(int##bits##_t))b; \
        for (int i = 0; i < DXI_VECTOR_BYTES * 8 / (bits); i++)                                    \
            x[i] = x[i] > y[i] ? x[i] : y[i];                                                      \
        return (naturals)x;                                                                        \
    }
    FOR_BITS(bytes)
#undef BODY
}

/* Turns every byte but 0 into 1. */
DXI_INLINE naturals bytes_to_bools(naturals a)
{
    return (naturals)((VECTOR_OF(uint8_t))a != 0) & repeat(1, 1);
}

#endif
