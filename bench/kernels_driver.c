/* What the kernel benchmarks load through ctypes: a prepared run, and the plain read that it is held to. */
#include "kernels_driver.h"

#include <dimexpr/kernels.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct bench_case {
    dx_plan *plan;
    DLTensor input, output;
    int64_t input_shape[DX_MAX_RANK], output_shape[DX_MAX_RANK];
    dx_run_options options;
};

static void die(const char *why)
{
    fprintf(stderr, "error: %s\n", why);
    exit(EXIT_FAILURE);
}

bench_case *bench_new(const char *op, int device_type, int bits, const int64_t *shape, int rank,
                      const int64_t *argument, int count)
{
    bench_case *c = calloc(1, sizeof *c);
    if (!c)
        die("out of memory");
    memcpy(c->input_shape, shape, sizeof *shape * (size_t)rank);
    c->input = (DLTensor){NULL, {device_type}, rank, {kDLFloat, (uint8_t)bits, 1}, c->input_shape};
    c->output = (DLTensor){.ndim = DX_MAX_RANK, .shape = c->output_shape};
    c->options.size = sizeof c->options;

    dx_ctx *ctx = dx_ctx_new();
    const dx_reduction reduction = {sizeof reduction, op, argument, (size_t)count};
    c->plan = strcmp(op, "broadcast_to") == 0 ? dx_plan_broadcast_to(ctx, &c->input, argument, (size_t)count)
                                              : dx_plan_reduce(ctx, &c->input, &reduction);
    const char *why = dx_ctx_message(ctx);
    if (!c->plan ||
        dx_plan_measure(c->plan, &c->input, 1, &c->output, 1, &c->options.workspace_size, &why) != DX_OK)
        die(why);
    dx_ctx_free(ctx);
    return c;
}

size_t bench_workspace_size(const bench_case *c)
{
    return c->options.workspace_size;
}

void bench_bind(bench_case *c, void *input, void *output, void *workspace)
{
    c->input.data = input;
    c->output.data = output;
    c->options.workspace = workspace;
}

void bench_run(bench_case *c, int threads, int repeats)
{
    const char *why = NULL;
    c->options.threads = threads;
    for (int i = 0; i < repeats; i++) {
        if (dx_plan_run(c->plan, &c->input, 1, &c->output, 1, &c->options, &why) != DX_OK)
            die(why);
    }
}

void bench_free(bench_case *c)
{
    dx_plan_free(c->plan);
    free(c);
}

const char *bench_isa(void)
{
    return dx_isa_available(DX_ISA_AVX512) ? "AVX-512" : dx_isa_available(DX_ISA_AVX2) ? "AVX2" : "portable";
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static uint64_t
or_words(const uint64_t *words, size_t count)
{
    uint64_t seen = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        seen |= words[i];
    return seen;
}

uint64_t bench_read(const void *data, size_t bytes)
{
    return or_words(data, bytes / sizeof(uint64_t));
}

#ifdef BENCH_CUDA
#include <cuda_runtime_api.h>

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        die(cudaGetErrorString(error));
}

const char *bench_device_name(void)
{
    static struct cudaDeviceProp properties;
    return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : NULL;
}

void *bench_device_new(size_t bytes, const void *pattern, size_t pattern_bytes)
{
    void *block = NULL;
    check(cudaMalloc(&block, bytes));
    for (size_t at = 0; at < bytes; at += pattern_bytes)
        check(cudaMemcpy((char *)block + at, pattern, bytes - at < pattern_bytes ? bytes - at : pattern_bytes,
                         cudaMemcpyHostToDevice));
    return block;
}

void bench_device_free(void *block)
{
    check(cudaFree(block));
}

void bench_device_copy(void *to, const void *from, size_t bytes, int repeats)
{
    for (int i = 0; i < repeats; i++)
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, NULL));
}

void bench_device_wait(void)
{
    check(cudaDeviceSynchronize());
}
#endif
