/* The functions that kernels_cases.py calls. Any failure ends the process with a message. */
#ifndef BENCH_KERNELS_DRIVER_H
#define BENCH_KERNELS_DRIVER_H

#include <dimexpr/context.h>

typedef struct bench_case bench_case;

/* Plans one operator on floats. `argument` holds its axes, or for broadcast_to its shape. */
DX_API bench_case *bench_new(const char *op, int device_type, int bits, const int64_t *shape, int rank,
                             const int64_t *argument, int count);
DX_API size_t bench_workspace_size(const bench_case *c);
DX_API void bench_bind(bench_case *c, void *input, void *output, void *workspace);
DX_API void bench_run(bench_case *c, int threads, int repeats);
DX_API void bench_free(bench_case *c);

DX_API const char *bench_isa(void);
/* Reads the bytes with the widest vectors that the CPU has. */
DX_API uint64_t bench_read(const void *data, size_t bytes);

/* The rest exist only in a build with CUDA. The name is NULL if there is no device. */
DX_API const char *bench_device_name(void);
/* Returns device memory that is filled with copies of the pattern. */
DX_API void *bench_device_new(size_t bytes, const void *pattern, size_t pattern_bytes);
DX_API void bench_device_free(void *block);
DX_API void bench_device_copy(void *to, const void *from, size_t bytes, int repeats);
DX_API void bench_device_wait(void);

#endif
