/* Vectors of DXI_VECTOR_BYTES, in the compiler's own types. */
#ifndef DXI_VECTOR_H
#define DXI_VECTOR_H

#include "kernels/cpu/cpu.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Marks a loop that is copied for each set of constant arguments. Instrumenting all those copies takes a
 * sanitizer minutes, so a build for tests may keep one. */
#ifdef DXI_ONE_COPY
#define SPECIALISED static __attribute__((noinline))
#else
#define SPECIALISED DXI_INLINE
#endif

enum { WIDTH = DXI_VECTOR_BYTES / sizeof(double), CACHE_LINE = 64 };

typedef double reals __attribute__((vector_size(DXI_VECTOR_BYTES)));
typedef uint64_t naturals __attribute__((vector_size(DXI_VECTOR_BYTES)));
typedef int64_t integers __attribute__((vector_size(DXI_VECTOR_BYTES)));
typedef uint64_t pack __attribute__((vector_size(DXI_PACK_BYTES)));

typedef reals unaligned_reals __attribute__((aligned(1)));

DXI_INLINE reals load_words(const void *at)
{
    return *(const unaligned_reals *)at;
}

DXI_INLINE void store_words(void *at, reals vector)
{
    *(unaligned_reals *)at = vector;
}

/* Lane by lane, which compilers turn into one conversion. */
DXI_INLINE reals load_singles(const void *at)
{
    reals vector;
    for (int i = 0; i < WIDTH; i++)
        vector[i] = ((const float *)at)[i];
    return vector;
}

DXI_INLINE reals splat(dxi_word word)
{
    return (reals)((naturals){0} + word.bits);
}

DXI_INLINE reals choose(integers mask, reals yes, reals no)
{
    return (reals)((mask & (integers)yes) | (~mask & (integers)no));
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
