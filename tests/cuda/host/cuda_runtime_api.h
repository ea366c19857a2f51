/* The part of the CUDA runtime's C interface that the kernels and their tests call, served from the
 * host's heap by emulator.cu. */
#ifndef TESTS_CUDA_RUNTIME_API_H
#define TESTS_CUDA_RUNTIME_API_H

#include <dimexpr/context.h>

DX_BEGIN_DECLS

typedef enum cudaError_t { cudaSuccess, cudaErrorInvalidDevice, cudaErrorInvalidConfiguration } cudaError_t;
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
typedef struct CUstream_st *cudaStream_t;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaMalloc(void **block, size_t bytes);
cudaError_t cudaFree(void *block);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);

/* The emulator's own: it has two devices, and records what was launched. */
typedef struct launch_record {
    int launches, distinct_kernels, split_launches, capped_grids, last_device;
    bool shuffles, barriers;
    cudaStream_t last_stream;
} launch_record;

launch_record recorded_launches(void);
void fail_next_launch(void);

DX_END_DECLS
#endif
