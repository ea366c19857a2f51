/* Lets a host compiler build the kernels' own source. A test tool, never a back end. */
#ifndef TESTS_CUDA_RUNTIME_H
#define TESTS_CUDA_RUNTIME_H

#include "cuda_runtime_api.h"

#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __shared__ static /* Blocks run one after another. */
#define DXI_TRACE_LOAD trace_load
#define DXI_TRACE_STORE trace_store

struct dim3 {
    unsigned x, y;
    dim3(unsigned width = 1, unsigned height = 1) : x(width), y(height)
    {
    }
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

constexpr int cudaEnableDefault = 0;
cudaError_t cudaGetDriverEntryPoint(const char *name, void **address, int flags);

extern dim3 threadIdx, blockIdx, gridDim;

void trace_load(const void *at, size_t bytes);
void trace_store(const void *at, size_t bytes);
/* Counts what has been traced since the last call, all of it by one warp. */
void count_warp_sectors();

void __syncthreads();
uint64_t shuffle_down(unsigned mask, uint64_t bits, unsigned distance);
/* Gives the context that a launch runs in. Returns false if the stream belongs to another. */
bool bind_for_launch(cudaStream_t stream, CUcontext *context);
cudaError_t run_grid(const cudaLaunchConfig_t &config, const void *kernel,
                     const std::function<void()> &thread);

template <typename Word> Word __shfl_down_sync(unsigned mask, Word word, unsigned distance)
{
    uint64_t bits = 0;
    static_assert(sizeof word <= sizeof bits);
    std::memcpy(&bits, &word, sizeof word);
    bits = shuffle_down(mask, bits, distance);
    std::memcpy(&word, &bits, sizeof word);
    return word;
}

inline uint64_t __umul64hi(uint64_t a, uint64_t b)
{
    return uint64_t(__uint128_t{a} * b >> 64);
}

template <typename Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Arguments),
                               const Arguments &arguments)
{
    static_assert(sizeof arguments <= 4096, "a kernel's parameters are limited");
    return run_grid(*config, reinterpret_cast<const void *>(kernel), [&] { kernel(arguments); });
}

#endif
