/* Vectors of DXI_VECTOR_BYTES, in the compiler's own types. */
#ifndef DXI_VECTOR_H
#define DXI_VECTOR_H

#include "kernels/cpu/cpu.h"

#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif
#if defined(__aarch64__) && defined(__ARM_NEON) && DXI_VECTOR_BYTES == 16
#define DXI_NEON
#include <arm_neon.h>
#endif

/* Marks a loop that is copied for each set of constant arguments. Instrumenting all those copies takes a
 * sanitizer minutes, so a build for tests may keep one. */
#ifdef DXI_ONE_COPY
#define SPECIALISED static __attribute__((noinline))
#else
#define SPECIALISED DXI_INLINE
#endif

/* Runs BODY with the bytes of an element as a constant. */
#define FOR_WIDTH(bytes) \
    switch (bytes) {     \
    case 1:              \
        BODY(1);         \
        break;           \
    case 2:              \
        BODY(2);         \
        break;           \
    case 4:              \
        BODY(4);         \
        break;           \
    default:             \
        BODY(8);         \
    }

enum { WIDTH = DXI_VECTOR_BYTES / sizeof(double), CACHE_LINE = 64, PREFETCH_BYTES = 8192 };

typedef double reals __attribute__((vector_size(DXI_VECTOR_BYTES)));
typedef uint64_t naturals __attribute__((vector_size(DXI_VECTOR_BYTES)));
typedef int64_t integers __attribute__((vector_size(DXI_VECTOR_BYTES)));
typedef uint64_t pack __attribute__((vector_size(DXI_PACK_BYTES)));

typedef reals unaligned_reals __attribute__((aligned(1)));

DXI_INLINE reals load_words(const void *at)
{
    return *(const unaligned_reals *)at;
}

/* Left to itself, GCC loads a vector anew for each use, which is slow where it straddles two cache lines. */
DXI_INLINE naturals load_once(const void *at)
{
    naturals vector = (naturals)load_words(at);
#ifdef __AVX2__
    __asm__("" : "+v"(vector));
#endif
    return vector;
}

DXI_INLINE void store_words(void *at, reals vector)
{
    *(unaligned_reals *)at = vector;
}

DXI_INLINE dxi_word element_at(dx_dtype dtype, const char *row, int64_t index)
{
    return dxi_load(dtype, row + index * dxi_bytes_of(dtype));
}

/* Loads WIDTH floats of any width. Where it goes lane by lane, compilers turn that into one conversion. */
DXI_INLINE reals load_reals(dx_dtype dtype, const void *at)
{
    if (dtype == DX_FLOAT64)
        return (reals)load_once(at);
#if defined(__AVX512F__) && DXI_VECTOR_BYTES == 64
    if (dtype == DX_FLOAT16)
        return _mm512_cvtps_pd(_mm256_cvtph_ps(_mm_loadu_si128(at)));
    if (dtype == DX_BFLOAT16) {
        /* Each element goes to the upper half of a float32. An index with its top bit set gives 0. */
        const __m256i places = _mm256_setr_epi16(-1, 0x100, -1, 0x302, -1, 0x504, -1, 0x706, -1, 0x908, -1,
                                                 0xb0a, -1, 0xd0c, -1, 0xf0e);
        return _mm512_cvtps_pd(
            (__m256)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(at)), places));
    }
#elif defined(__F16C__) && DXI_VECTOR_BYTES == 32
    if (dtype == DX_FLOAT16)
        return _mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadl_epi64(at)));
    if (dtype == DX_BFLOAT16)
        return _mm256_cvtps_pd((__m128)_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadl_epi64(at)));
#elif defined(DXI_NEON)
    if (dtype == DX_FLOAT32)
        return vcvt_f64_f32(vld1_f32(at));
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    const uint32x2_t pair = {bits};
    return vcvt_f64_f32(vget_low_f32(dtype == DX_FLOAT16 ? vcvt_f32_f16((float16x4_t)pair)
                                                         : (float32x4_t)vshll_n_u16((uint16x4_t)pair, 16)));
#endif
    reals vector = {0};
    for (int i = 0; i < WIDTH; i++)
        vector[i] =
            dtype == DX_FLOAT32 ? ((const float *)at)[i] : dxi_load(dtype, (const uint16_t *)at + i).real;
    return vector;
}

/* Loads a vector, of which only the first `available` bytes need exist. The rest come from `filler`. */
DXI_INLINE naturals load_up_to(const void *at, int64_t available, naturals filler)
{
    if (__builtin_expect(available >= DXI_VECTOR_BYTES, 1))
        return load_once(at);
#if defined(__AVX512BW__) && DXI_VECTOR_BYTES == 64
    return (naturals)_mm512_mask_loadu_epi8((__m512i)filler, ((uint64_t)1 << available) - 1, at);
#else
    memcpy(&filler, at, (size_t)available);
    return filler;
#endif
}

DXI_INLINE reals splat(dxi_word word)
{
    return (reals)((naturals){0} + word.bits);
}

/* Returns 1 in a way that the compiler cannot see through, so that `a + b * 1` stays a fused multiply-add. It
 * equals `a + b`, and runs on other units than conversions do, which on AMD's cores share the adders. */
DXI_INLINE reals opaque_one(void)
{
    reals one = splat(dxi_real_word(1));
#if defined(__F16C__) && defined(__FMA__)
    __asm__("" : "+v"(one));
#endif
    return one;
}

DXI_INLINE reals choose(integers mask, reals yes, reals no)
{
    return (reals)((mask & (integers)yes) | (~mask & (integers)no));
}

/* Brings the upper half of the first `2 * half` bytes down to the start. The other bytes are unspecified. */
DXI_INLINE naturals shift_down(naturals vector, int half)
{
    if (half < (int)sizeof(uint64_t))
        return vector >> 8 * half;
    naturals moved = {0};
#pragma GCC unroll 8
    for (int i = 0; i < WIDTH; i++)
        moved[i] = vector[i ^ half / (int)sizeof(uint64_t)];
    return moved;
}

DXI_INLINE bool has_bits(naturals vector)
{
#if defined(__AVX512F__) && DXI_VECTOR_BYTES == 64
    return _mm512_test_epi64_mask((__m512i)vector, (__m512i)vector);
#elif defined(__AVX__) && DXI_VECTOR_BYTES == 32
    return !_mm256_testz_si256((__m256i)vector, (__m256i)vector);
#elif defined(DXI_NEON)
    return ((naturals)vpmaxq_u32((uint32x4_t)vector, (uint32x4_t)vector))[0] != 0;
#else
    uint64_t bits = 0;
    for (int i = 0; i < WIDTH; i++)
        bits |= vector[i];
    return bits != 0;
#endif
}

/* The addresses may lie outside the tensor, so they are not formed as pointers. */
DXI_INLINE void prefetch_lines(const void *base, int64_t offset, int64_t bytes)
{
    for (int64_t line = 0; line < bytes; line += CACHE_LINE) {
        const uintptr_t address = (uintptr_t)base + (uintptr_t)offset + (uintptr_t)line;
        __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr)
    }
}

/* Stores around the cache where the CPU can. End a series with finish_streaming(). */
DXI_INLINE void stream_pack(void *at, pack value)
{
#ifdef __SSE2__
    _mm_stream_si128(at, (__m128i)value);
#else
    *(pack *)at = value;
#endif
}

DXI_INLINE void finish_streaming(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

#endif
