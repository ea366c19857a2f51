/* Runs the CUDA kernels on device 0, or exits with 77 if there is none. `--small` leaves out what would
 * take a sanitizer too long. */
#include "tests/cuda/cases.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { SKIPPED = 77 };

/* Capture fails if the run allocates, waits or uses another stream. */
static dx_status run_through_graph(const dx_plan *plan, const DLTensor *input, const DLTensor *output,
                                   const dx_run_options *options, const char **why)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check_cuda(cudaStreamCreate(&stream));
    dx_run_options captured = *options;
    captured.stream = stream;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const dx_status status = run_directly(plan, input, output, &captured, why);
    check_cuda(cudaStreamEndCapture(stream, &graph));
    check_cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    check_cuda(cudaGraphLaunch(executable, stream));
    check_cuda(cudaStreamSynchronize(stream));
    check_cuda(cudaGraphExecDestroy(executable));
    check_cuda(cudaGraphDestroy(graph));
    check_cuda(cudaStreamDestroy(stream));
    return status;
}

typedef struct managed_run {
    float *values; /* Four, then their variance. */
    cudaStream_t stream;
    bool passed;
} managed_run;

static bool thread_has_no_context(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*get_current)(void **context);
    *(void **)&get_current = dlsym(driver, "cuCtxGetCurrent");
    void *context = NULL;
    const bool has_none = get_current(&context) == 0 && !context;
    dlclose(driver);
    return has_none;
}

static void *run_in_new_thread(void *argument)
{
    managed_run *run = argument;
    const DLTensor input = {run->values, {kDLCUDAManaged}, 1, {kDLFloat, 32, 1}, (int64_t[]){4}};
    const DLTensor output = {run->values + 4, {kDLCUDAManaged}, 0, {kDLFloat, 32, 1}};
    const dx_run_options options = {.size = sizeof options, .stream = run->stream};
    const dx_reduction reduction = {sizeof reduction, "variance"};
    dx_ctx *ctx = dx_ctx_new();
    run->passed = dx_reduce(ctx, &input, &reduction, &output, &options) == DX_OK && thread_has_no_context();
    dx_ctx_free(ctx);
    return NULL;
}

/* The stream is the last device's, and the thread has never used CUDA. */
static bool managed_tensors_follow_the_stream(void)
{
    int devices;
    managed_run run = {0};
    check_cuda(cudaGetDeviceCount(&devices));
    check_cuda(cudaSetDevice(devices - 1));
    check_cuda(cudaStreamCreate(&run.stream));
    check_cuda(cudaMallocManaged((void **)&run.values, 5 * sizeof(float), cudaMemAttachGlobal));
    memcpy(run.values, (float[]){1, 2, 3, 6, 0}, 5 * sizeof(float));
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_in_new_thread, &run) == 0)
        pthread_join(thread, NULL);
    check_cuda(cudaStreamSynchronize(run.stream));
    const bool passed = run.passed && run.values[4] == 3.5F;
    check_cuda(cudaFree(run.values));
    check_cuda(cudaStreamDestroy(run.stream));
    check_cuda(cudaSetDevice(0));
    return passed;
}

/* Broadcasts 251 bytes to more than 2^32, and sums those. */
static bool passes_beyond_32_bits(void)
{
    enum { ROW = 251, ROWS = 17200000 };
    uint8_t row[ROW];
    for (int i = 0; i < ROW; i++)
        row[i] = (uint8_t)i;
    DLTensor small = {NULL, {kDLCUDA}, 1, {kDLUInt, 8, 1}, (int64_t[]){ROW}};
    DLTensor large = {NULL, {kDLCUDA}, 2, {kDLUInt, 8, 1}, (int64_t[]){ROWS, ROW}};
    DLTensor total = {NULL, {kDLCUDA}, 0, {kDLInt, 64, 1}};
    dx_run_options options = {.size = sizeof options, .workspace_size = 1 << 20};
    int64_t sum = 0;
    void **const blocks[] = {&small.data, &large.data, &total.data, &options.workspace};
    const size_t sizes[] = {ROW, (size_t)ROWS * ROW, sizeof sum, options.workspace_size};
    for (size_t i = 0; i < DX_COUNT(blocks); i++)
        check_cuda(cudaMalloc(blocks[i], sizes[i]));
    check_cuda(cudaMemcpy(small.data, row, ROW, cudaMemcpyHostToDevice));

    dx_ctx *ctx = dx_ctx_new();
    const dx_reduction reduction = {sizeof reduction, "sum", .out_dtype = DX_INT64};
    dx_broadcast_to(ctx, &small, &large, &options);
    if (dx_reduce(ctx, &large, &reduction, &total, &options) != DX_OK)
        fprintf(stderr, "%s\n", dx_ctx_message(ctx));
    dx_ctx_free(ctx);
    check_cuda(cudaMemcpy(&sum, total.data, sizeof sum, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < DX_COUNT(blocks); i++)
        check_cuda(cudaFree(*blocks[i]));
    return sum == (int64_t)ROWS * (ROW * (ROW - 1) / 2);
}

static const kernel_case large_cases[] = {
    {"var", DX_FLOAT32, 2, {16384, 1024}, 1, {0}, .style = FAR_FROM_ZERO},
    {"var", DX_FLOAT32, 2, {16384, 1024}, 1, {1}},
    {"var", DX_FLOAT32, 2, {5000001, 3}, 1, {0}, .style = FAR_FROM_ZERO},
    {"var", DX_FLOAT32, 4, {256, 1344, 7, 7}, 3, {0, 2, 3}},
    {"std", DX_FLOAT64, 2, {1000003, 3}, 1, {0}, .style = EXTREME},
    {"sum", DX_INT8, 2, {16384, 1024}, 1, {1}, .out_dtype = DX_INT64},
    {"var", DX_FLOAT64, 1, {20000003}, .style = OUTLIER_FIRST},
    {"broadcast_to", DX_FLOAT32, 2, {4000000, 1}, 2, {4000000, 4}, .style = ANY_BITS},
};

int main(int argc, char **argv)
{
    struct cudaDeviceProp device;
    const cudaError_t error = cudaGetDeviceProperties(&device, 0);
    if (error != cudaSuccess) {
        printf("skipped: no CUDA device (%s)\n", cudaGetErrorString(error));
        return SKIPPED;
    }
    printf("on %s, beside the CPU loops %s AVX-512\n", device.name,
           dx_isa_available(DX_ISA_AVX512) ? "with" : "without");
    const bool small = argc > 1 && strcmp(argv[1], "--small") == 0;
    tally checks = {0};
    check_shared_cases(&checks, small ? 200 : 3000);
    const kernel_case two_stages = {"var", DX_FLOAT32, 1, {100000}};
    count_check(&checks, case_passes_on_device(&two_stages, run_through_graph), "capture in a graph");
    if (!small) {
        count_check(&checks, managed_tensors_follow_the_stream(), "managed tensors in a new thread");
        for (size_t i = 0; i < DX_COUNT(large_cases); i++)
            count_check(&checks, case_passes_on_device(&large_cases[i], run_directly), "a large case");
        count_check(&checks, passes_beyond_32_bits(), "more than 2^32 elements");
    }
    return finish_checks(&checks);
}
