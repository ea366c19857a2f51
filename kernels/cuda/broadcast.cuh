/* broadcast_to: neighbouring threads write neighbouring units. */
#ifndef DXI_BROADCAST_CUH
#define DXI_BROADCAST_CUH

#include "kernels/cuda/launch.cuh"

namespace
{

constexpr int units_per_thread = 4;
constexpr int64_t units_per_block = int64_t{block_threads} * units_per_thread;

struct Broadcast {
    const char *input;
    char *output;
    int64_t count;
    int read_bytes, depth;
    Loop loops[DX_MAX_RANK];
};

template <typename Unit> __device__ __forceinline__ Unit read_unit(const char *at, int read_bytes)
{
    if constexpr (sizeof(Unit) == DXI_PACK_BYTES) {
        if (read_bytes < DXI_PACK_BYTES) {
            const uint64_t copies = dxi_repeat_bits(dxi_load_bits(at, read_bytes), read_bytes);
            return {{copies, copies}};
        }
    }
    return *reinterpret_cast<const Unit *>(at);
}

template <typename Unit>
__global__ void __launch_bounds__(block_threads) broadcast_kernel(const __grid_constant__ Broadcast job)
{
    for (int64_t first = blockIdx.x * units_per_block + threadIdx.x; first < job.count;
         first += gridDim.x * units_per_block) {
        Unit units[units_per_thread] = {};
#pragma unroll
        for (int64_t i = 0; i < units_per_thread; i++) {
            const int64_t index = first + i * block_threads;
            if (index < job.count)
                units[i] =
                    read_unit<Unit>(job.input + locate(job.loops, job.depth, index).input, job.read_bytes);
        }
#pragma unroll
        for (int64_t i = 0; i < units_per_thread; i++) {
            const int64_t index = first + i * block_threads;
            if (index < job.count)
                reinterpret_cast<Unit *>(job.output)[index] = units[i];
        }
    }
}

dx_status broadcast(const dxi_broadcast_job *job, const dxi_target *target)
{
    Broadcast arguments = {job->input, job->output, job->nest.count, job->read_bytes, job->nest.depth, {}};
    for (int i = 0; i < job->nest.depth; i++)
        arguments.loops[i] = device_loop(job->nest.loops[i]);
    void (*const kernels[])(Broadcast) = {broadcast_kernel<uint8_t>, broadcast_kernel<uint16_t>,
                                          broadcast_kernel<uint32_t>, broadcast_kernel<uint64_t>,
                                          broadcast_kernel<Pack<uint64_t, 2>>};
    Queue queue(target);
    queue.launch(kernels[ceil_log2(job->unit_bytes)], dxi_divide_up(arguments.count, units_per_block), 1,
                 arguments);
    return queue.finish();
}

} // namespace
#endif
