/* Finds an item's address without dividing. */
#ifndef DXI_ADDRESS_CUH
#define DXI_ADDRESS_CUH

#include "kernels/job.h"

#include <cuda_runtime.h>

namespace
{

int ceil_log2(int64_t value)
{
    return value <= 1 ? 0 : 64 - __builtin_clzll(value - 1);
}

/* A loop whose size divides by a multiplication and a shift, exactly for any index below 2^63. */
struct Loop {
    int64_t size, input_stride, output_stride;
    uint64_t multiplier;
    int shift;
};

Loop device_loop(const dxi_loop &loop)
{
    const int shift = ceil_log2(loop.size);
    const uint64_t size = loop.size ? loop.size : 1;
    const __uint128_t excess = (uint64_t{1} << shift) - size;
    return {loop.size, loop.input_stride, loop.output_stride, uint64_t((excess << 64) / size) + 1, shift};
}

__device__ __forceinline__ int64_t divide(int64_t index, const Loop &loop)
{
    return int64_t((__umul64hi(index, loop.multiplier) + index) >> loop.shift);
}

struct Offsets {
    int64_t input, output;
};

__device__ __forceinline__ Offsets locate(const Loop *loops, int depth, int64_t index)
{
    Offsets offsets = {0, 0};
#pragma unroll 1
    for (; depth > 1; depth--, loops++) {
        const int64_t outer = divide(index, *loops);
        const int64_t position = index - outer * loops->size;
        offsets.input += position * loops->input_stride;
        offsets.output += position * loops->output_stride;
        index = outer;
    }
    return {offsets.input + index * loops->input_stride, offsets.output + index * loops->output_stride};
}

} // namespace
#endif
