/* The part of the CUDA runtime's C interface that the kernels and their tests call, served on the host. */
#ifndef TESTS_CUDA_RUNTIME_API_H
#define TESTS_CUDA_RUNTIME_API_H

#include "cuda.h"

#include <dimexpr/context.h>

DX_BEGIN_DECLS

typedef enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidDevice,
    cudaErrorInvalidConfiguration,
    cudaErrorInvalidResourceHandle,
    cudaErrorDeviceUninitialized,
    cudaErrorInsufficientDriver
} cudaError_t;
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
typedef struct CUstream_st *cudaStream_t;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaMalloc(void **block, size_t bytes);
cudaError_t cudaFree(void *block);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);

/* The rest is the emulator's own. */

typedef struct launch_record {
    int launches, distinct_kernels, split_launches, capped_grids;
    bool shuffles, barriers;
    CUcontext last_context;
    cudaStream_t last_stream;
} launch_record;

launch_record recorded_launches(void);
void fail_next_launch(void);

enum { SECTOR_BYTES = 32 };

typedef struct traffic {
    int64_t bytes;           /* That threads asked for. */
    int64_t request_sectors; /* Each request of a warp is counted by itself. */
    int64_t warp_sectors;    /* A warp pays once for a sector until it next waits, as a cache would allow. */
} traffic;

typedef struct sector_record {
    traffic loads, stores;
} sector_record;

void start_counting_sectors(void);
sector_record stop_counting_sectors(void);

enum { EMULATED_DEVICES = 3 };

typedef struct context_record {
    CUcontext current; /* The top of the thread's stack, or NULL. */
    int depth, retained;
    unsigned created; /* Bit i says that device i's primary context has been made. */
} context_record;

context_record recorded_contexts(void);
CUcontext primary_context(int device);

/* Starts afresh, with no primary context made, in a thread that has `current` or, for NULL, no context. */
void reset_contexts(CUcontext current);

DX_END_DECLS
#endif
