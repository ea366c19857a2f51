/* One element: loading, casting and storing it. Both back ends compile this, as C and as CUDA C++.
 * Loops pass a constant dtype, so the switches fold away. */
#ifndef DXI_ELEMENT_H
#define DXI_ELEMENT_H

#include <dimexpr/type.h>

#include <math.h>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define DXI_INLINE static __host__ __device__ __forceinline__
#else
#define DXI_INLINE static inline __attribute__((always_inline, unused))
#endif

/* An element widened for arithmetic: `real` for floats, else `bits`, extended by its sign. */
typedef union dxi_word {
    double real;
    uint64_t bits;
} dxi_word;

/* Every dtype that can be reduced, with its bytes and its DLPack code. */
#define DXI_NUMERIC_DTYPES(X)    \
    X(DX_FLOAT32, 4, kDLFloat)   \
    X(DX_FLOAT64, 8, kDLFloat)   \
    X(DX_FLOAT16, 2, kDLFloat)   \
    X(DX_BFLOAT16, 2, kDLBfloat) \
    X(DX_BOOL, 1, DX_DL_BOOL)    \
    X(DX_INT8, 1, kDLInt)        \
    X(DX_INT16, 2, kDLInt)       \
    X(DX_INT32, 4, kDLInt)       \
    X(DX_INT64, 8, kDLInt)       \
    X(DX_UINT8, 1, kDLUInt)      \
    X(DX_UINT16, 2, kDLUInt)     \
    X(DX_UINT32, 4, kDLUInt)     \
    X(DX_UINT64, 8, kDLUInt)

/* Returns 0 for a dtype that cannot be reduced. */
DXI_INLINE int dxi_bytes_of(dx_dtype dtype)
{
#define DXI_BYTES_IF(name, bytes, code) dtype == (name) ? (bytes):
    return DXI_NUMERIC_DTYPES(DXI_BYTES_IF) 0;
#undef DXI_BYTES_IF
}

DXI_INLINE bool dxi_is_real(dx_dtype dtype)
{
    return dtype == DX_FLOAT32 || dtype == DX_FLOAT64 || dtype == DX_FLOAT16 || dtype == DX_BFLOAT16;
}

DXI_INLINE bool dxi_is_signed(dx_dtype dtype)
{
    return dtype == DX_INT8 || dtype == DX_INT16 || dtype == DX_INT32 || dtype == DX_INT64;
}

DXI_INLINE int64_t dxi_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

DXI_INLINE dxi_word dxi_real_word(double real)
{
    dxi_word word;
    word.real = real;
    return word;
}

DXI_INLINE dxi_word dxi_bits_word(uint64_t bits)
{
    dxi_word word;
    word.bits = bits;
    return word;
}

/* `at` is aligned to `bytes`, in this function and the next. */
DXI_INLINE uint64_t dxi_load_bits(const void *at, int bytes)
{
    switch (bytes) {
    case 1:
        return *(const uint8_t *)at;
    case 2:
        return *(const uint16_t *)at;
    case 4:
        return *(const uint32_t *)at;
    default:
        return *(const uint64_t *)at;
    }
}

DXI_INLINE void dxi_store_bits(void *at, int bytes, uint64_t bits)
{
    if (bytes == 1)
        *(uint8_t *)at = (uint8_t)bits;
    else if (bytes == 2)
        *(uint16_t *)at = (uint16_t)bits;
    else if (bytes == 4)
        *(uint32_t *)at = (uint32_t)bits;
    else
        *(uint64_t *)at = bits;
}

/* Fills 64 bits with copies of an element. */
DXI_INLINE uint64_t dxi_repeat_bits(uint64_t bits, int bytes)
{
    return bits * (bytes == 1   ? 0x0101010101010101U
                   : bytes == 2 ? 0x0001000100010001U
                   : bytes == 4 ? 0x0000000100000001U
                                : 1U);
}

typedef union dxi_single {
    float real;
    uint32_t bits;
} dxi_single;

DXI_INLINE float dxi_from_float32(uint32_t bits)
{
    dxi_single single;
    single.bits = bits;
    return single.real;
}

DXI_INLINE uint32_t dxi_to_float32(float real)
{
    dxi_single single;
    single.real = real;
    return single.bits;
}

/* Selects rather than branches, so that loops over it vectorise. */
DXI_INLINE float dxi_from_float16(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half((unsigned short)bits));
#else
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00U ? 255U - 31U : 127U - 15U) << 23);
    const uint32_t subnormal = dxi_to_float32((float)(int32_t)magnitude * 0x1p-24F);
    return dxi_from_float32((magnitude < 0x400U ? subnormal : normal) | (bits & 0x8000U) << 16);
#endif
}

/* Rounds once, to nearest even, into a 16-bit float with that many bits of fraction. */
DXI_INLINE uint64_t dxi_to_narrow_float(double real, int fraction_bits)
{
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const uint64_t bits = dxi_real_word(real).bits;
    const uint64_t sign = bits >> 48 & 0x8000U;
    const uint64_t infinity = 0x7fffU >> fraction_bits << fraction_bits;
    int exponent = (int)(bits >> 52 & 0x7ffU) - 1023;
    if (exponent > bias)
        return real != real ? 0x7fffU : sign | infinity;
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    const double scale = dxi_bits_word((uint64_t)(1023 + fraction_bits - exponent) << 52).real;
    const uint64_t significand = dxi_real_word(fabs(real) * scale + 0x1p52).bits & 0xffffU;
    /* The significand's leading bit, and any carry, go into the exponent. */
    return sign | (((uint64_t)(exponent + bias - 1) << fraction_bits) + significand);
}

/* Widens the low bits of `bits`, read as `dtype`. */
DXI_INLINE dxi_word dxi_decode_element(dx_dtype dtype, uint64_t bits)
{
    switch (dtype) {
    case DX_FLOAT32:
        return dxi_real_word(dxi_from_float32((uint32_t)bits));
    case DX_FLOAT16:
        return dxi_real_word(dxi_from_float16((uint32_t)bits));
    case DX_BFLOAT16:
        return dxi_real_word(dxi_from_float32((uint32_t)bits << 16));
    case DX_BOOL:
        return dxi_bits_word(bits != 0);
    case DX_INT8:
        return dxi_bits_word((uint64_t)(int8_t)bits);
    case DX_INT16:
        return dxi_bits_word((uint64_t)(int16_t)bits);
    case DX_INT32:
        return dxi_bits_word((uint64_t)(int32_t)bits);
    case DX_UINT8:
        return dxi_bits_word((uint8_t)bits);
    case DX_UINT16:
        return dxi_bits_word((uint16_t)bits);
    case DX_UINT32:
        return dxi_bits_word((uint32_t)bits);
    default:
        return dxi_bits_word(bits);
    }
}

DXI_INLINE uint64_t dxi_encode_element(dx_dtype dtype, dxi_word word)
{
    if (dtype == DX_FLOAT32)
        return dxi_to_float32((float)word.real);
    if (dtype == DX_FLOAT16 || dtype == DX_BFLOAT16)
        return dxi_to_narrow_float(word.real, dtype == DX_FLOAT16 ? 10 : 7);
    return word.bits;
}

DXI_INLINE dxi_word dxi_load(dx_dtype dtype, const void *at)
{
    return dxi_decode_element(dtype, dxi_load_bits(at, dxi_bytes_of(dtype)));
}

DXI_INLINE void dxi_store(dx_dtype dtype, void *at, dxi_word word)
{
    dxi_store_bits(at, dxi_bytes_of(dtype), dxi_encode_element(dtype, word));
}

/* Rounds toward zero. NaN, and anything that 64 bits cannot hold, gives 0. */
DXI_INLINE uint64_t dxi_truncate(double real)
{
    if (!(real >= -0x1p63 && real < 0x1p64))
        return 0;
    return real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
}

/* Rounds an integer to a double. For a narrower float, bits that a double would drop are gathered in
 * one sticky bit instead, so that only the later rounding counts. */
DXI_INLINE double dxi_integer_to_real(uint64_t bits, bool is_signed, dx_dtype to)
{
    const bool negative = is_signed && (int64_t)bits < 0;
    uint64_t magnitude = negative ? 0 - bits : bits;
    if (to != DX_FLOAT64 && magnitude >> 53 && magnitude & 0x7ffU)
        magnitude = (magnitude & ~(uint64_t)0x7ff) | 0x800U;
    return negative ? -(double)magnitude : (double)magnitude;
}

DXI_INLINE dxi_word dxi_cast(dx_dtype from, dx_dtype to, dxi_word word)
{
    if (to == DX_BOOL)
        return dxi_bits_word(dxi_is_real(from) ? word.real != 0 : word.bits != 0);
    if (dxi_is_real(from) && !dxi_is_real(to))
        word = dxi_bits_word(dxi_truncate(word.real));
    else if (!dxi_is_real(from) && dxi_is_real(to))
        word = dxi_real_word(dxi_integer_to_real(word.bits, from != DX_UINT64, to));
    return dxi_decode_element(to, dxi_encode_element(to, word));
}

#endif
