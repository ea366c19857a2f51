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

/* A fixed number of items through a nest of two loops: some whole turns of the inner one, and a remainder. */
struct Step {
    int positions;                 /* The remainder. */
    int64_t bytes, wrapping_bytes; /* The latter if the remainder passes the inner loop's end. */
};

/* Positions are kept in 32 bits. */
__host__ __device__ __forceinline__ bool can_step(const Loop *loops, int depth)
{
    return depth == 2 && loops->size <= INT32_MAX / 2;
}

Step step_of(const Loop *loops, int64_t items)
{
    const Loop &inner = loops[0], &outer = loops[1];
    const int64_t turns = items / inner.size, positions = items % inner.size;
    const int64_t bytes = turns * outer.input_stride + positions * inner.input_stride;
    return {int(positions), bytes, bytes + outer.input_stride - inner.size * inner.input_stride};
}

/* An item of a nest that can step. Only placing it divides. */
struct Cursor {
    int64_t offset;
    int room; /* Positions up to the inner loop's end. */

    __device__ __forceinline__ Cursor(const Loop *loops, int64_t index)
    {
        const int64_t turn = divide(index, *loops);
        const int position = int(index - turn * loops->size);
        offset = position * loops[0].input_stride + turn * loops[1].input_stride;
        room = int(loops->size) - position;
    }

    __device__ __forceinline__ void advance(const Loop *loops, const Step &step)
    {
        room -= step.positions;
        offset += room > 0 ? step.bytes : step.wrapping_bytes;
        room += room > 0 ? 0 : int(loops->size);
    }
};

} // namespace
#endif
