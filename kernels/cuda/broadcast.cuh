/* broadcast_to: neighbouring threads write neighbouring aligned packs of 16 bytes. */
#ifndef DXI_BROADCAST_CUH
#define DXI_BROADCAST_CUH

#include "kernels/cuda/access.cuh"
#include "kernels/cuda/address.cuh"
#include "kernels/cuda/queue.cuh"

namespace
{

constexpr int packs_per_thread = 4;
constexpr int64_t packs_per_block = int64_t{block_threads} * packs_per_thread;

using WholePack = Pack<uint64_t, 2>;

struct Broadcast {
    const char *input;
    char *output;
    int64_t units, packs;
    int skew; /* How many units of the first pack lie before the output. */
    int read_bytes, depth;
    Loop loops[DX_MAX_RANK];
};

__device__ __forceinline__ WholePack read_whole_pack(const char *at, int read_bytes)
{
    if (read_bytes == DXI_PACK_BYTES)
        return load_at<WholePack>(at);
    const uint64_t copies = dxi_repeat_bits(load_bits_at(at, read_bytes), read_bytes);
    return {{copies, copies}};
}

/* For units that are packs. */
__global__ void __launch_bounds__(block_threads) broadcast_kernel(const __grid_constant__ Broadcast job)
{
    for (int64_t first = blockIdx.x * packs_per_block + threadIdx.x; first < job.packs;
         first += gridDim.x * packs_per_block) {
        WholePack packs[packs_per_thread] = {};
#pragma unroll
        for (int64_t i = 0; i < packs_per_thread; i++) {
            const int64_t index = first + i * block_threads;
            if (index < job.packs)
                packs[i] =
                    read_whole_pack(job.input + locate(job.loops, job.depth, index).input, job.read_bytes);
        }
#pragma unroll
        for (int64_t i = 0; i < packs_per_thread; i++) {
            const int64_t index = first + i * block_threads;
            if (index < job.packs)
                store_at(job.output + index * DXI_PACK_BYTES, packs[i]);
        }
    }
}

/* Reads `Count` units in the output's order, and divides only to find the first of them and a new row. */
template <typename Unit, int Count>
__device__ __forceinline__ Pack<Unit, Count> read_units(const Broadcast &job, int64_t first)
{
    const Loop &inner = job.loops[0];
    int64_t row = divide(first, inner);
    const int64_t position = first - row * inner.size;
    int64_t offset = locate(job.loops + 1, job.depth - 1, row).input + position * inner.input_stride;
    int row_end = int(dxi_least(inner.size - position, Count));
    Pack<Unit, Count> pack;
#pragma unroll
    for (int i = 0; i < Count; i++, offset += inner.input_stride) {
        if (i > 0 && i == row_end) {
            offset = locate(job.loops + 1, job.depth - 1, ++row).input;
            row_end += int(dxi_least(inner.size, Count));
        }
        pack.bits[i] = load_at<Unit>(job.input + offset);
    }
    return pack;
}

/* For narrower units, which it gathers into packs. Only the two ends of the output go unit by unit. */
template <typename Unit>
__global__ void __launch_bounds__(block_threads) gather_kernel(const __grid_constant__ Broadcast job)
{
    constexpr int count = DXI_PACK_BYTES / sizeof(Unit);
    Unit *const output = reinterpret_cast<Unit *>(job.output);
    for (int64_t pack = int64_t{blockIdx.x} * block_threads + threadIdx.x; pack < job.packs;
         pack += int64_t{gridDim.x} * block_threads) {
        const int64_t first = pack * count - job.skew;
        if (first >= 0 && first + count <= job.units) {
            store_at(output + first, read_units<Unit, count>(job, first));
            continue;
        }
#pragma unroll 1
        for (int64_t unit = first < 0 ? 0 : first; unit < dxi_least(first + count, job.units); unit++)
            store_at(output + unit, read_units<Unit, 1>(job, unit));
    }
}

dx_status broadcast(const dxi_broadcast_job *job, const dxi_target *target)
{
    Broadcast arguments = {};
    arguments.input = job->input;
    arguments.output = job->output;
    arguments.units = job->nest.count;
    arguments.skew = int(uintptr_t(job->output) % DXI_PACK_BYTES) / job->unit_bytes;
    arguments.packs = dxi_divide_up(arguments.skew + arguments.units, DXI_PACK_BYTES / job->unit_bytes);
    arguments.read_bytes = job->read_bytes;
    arguments.depth = job->nest.depth;
    for (int i = 0; i < job->nest.depth; i++)
        arguments.loops[i] = device_loop(job->nest.loops[i]);
    void (*const kernels[])(Broadcast) = {gather_kernel<uint8_t>, gather_kernel<uint16_t>,
                                          gather_kernel<uint32_t>, gather_kernel<uint64_t>, broadcast_kernel};
    Queue queue(target);
    queue.launch(kernels[ceil_log2(job->unit_bytes)], {dxi_divide_up(arguments.packs, packs_per_block)},
                 arguments);
    return queue.finish();
}

} // namespace
#endif
