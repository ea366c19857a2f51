/* Runs a grid on one host thread. Each CUDA thread is a fiber that runs until a barrier or a shuffle.
 * One warp runs as far as it can before the next starts, so a missing barrier gives a wrong result. A
 * barrier or a shuffle that only some threads reach ends the test. */
#include "cuda_runtime.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <ucontext.h>
#include <utility>

/* Weak, so that they are null without AddressSanitizer. */
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **saved, const void *stack, size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *saved, const void **old_stack,
                                                           size_t *old_size);
}

dim3 threadIdx, blockIdx, gridDim;

namespace
{

constexpr unsigned max_threads = 256, warp_threads = 32, max_grid_y = 65535, block_alignment = 256;

enum class Stop { shuffle, barrier, end };

/* Fibers are switched by the compiler's own jumps, which unlike swapcontext() make no system call. */
struct Place {
    void *jump[5];
    const void *stack;
    size_t size;
};

struct Fiber {
    Place place;
    Stop stop;
    uint64_t offered, received;
    unsigned distance;
    alignas(16) char stack[64 << 10];
};

Fiber fibers[max_threads];
Place scheduler;
const std::function<void()> *kernel_thread;
std::set<const void *> kernels;
launch_record record;
bool next_launch_fails;

void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "block (%u, %u): %s\n", blockIdx.x, blockIdx.y, what);
        std::abort();
    }
}

__attribute__((noinline, no_sanitize("address"))) void jump_to(Place &to)
{
    __builtin_longjmp(to.jump, 1);
}

/* Calls `leave` to reach `to`, and returns when something jumps back to `from`. */
__attribute__((noinline)) void switch_fiber(Place &from, Place &to, void (*leave)(Place &) = jump_to)
{
    void *saved = nullptr;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, to.stack, to.size);
    if (__builtin_setjmp(from.jump) == 0)
        leave(to);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

void stop_at(Stop stop)
{
    Fiber &fiber = fibers[threadIdx.x];
    fiber.stop = stop;
    switch_fiber(fiber.place, scheduler);
}

void fiber_main()
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(nullptr, &scheduler.stack, &scheduler.size);
    for (;;) {
        stop_at(Stop::end);
        (*kernel_thread)();
    }
}

void enter_new_fiber(Place &place)
{
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = const_cast<void *>(place.stack);
    context.uc_stack.ss_size = place.size;
    makecontext(&context, fiber_main, 0);
    setcontext(&context);
}

void resume(unsigned thread)
{
    Fiber &fiber = fibers[thread];
    threadIdx.x = thread;
    if (!fiber.place.stack) {
        fiber.place = {{}, fiber.stack, sizeof fiber.stack};
        switch_fiber(scheduler, fiber.place, enter_new_fiber);
    }
    switch_fiber(scheduler, fiber.place);
}

/* Runs a warp through its shuffles, and returns what it stopped at. */
Stop run_warp(unsigned first)
{
    Fiber *warp = fibers + first;
    for (;;) {
        for (unsigned lane = 0; lane < warp_threads; lane++) {
            resume(first + lane);
            require(warp[lane].stop == warp->stop, "a warp's threads part ways at a shuffle or barrier");
        }
        count_warp_sectors();
        if (warp->stop != Stop::shuffle)
            return warp->stop;
        for (unsigned lane = 0; lane < warp_threads; lane++) {
            const unsigned source = lane + warp[lane].distance;
            warp[lane].received = warp[source < warp_threads ? source : lane].offered;
        }
    }
}

/* Alternates the order of the warps, so that neither direction of a race stays hidden. */
void run_block(unsigned threads)
{
    const bool backwards = (record.launches + blockIdx.x) % 2 != 0;
    Stop stop = Stop::barrier;
    while (stop == Stop::barrier) {
        for (unsigned done = 0; done < threads; done += warp_threads) {
            const Stop reached = run_warp(backwards ? threads - warp_threads - done : done);
            require(done == 0 || reached == stop, "only some warps reach a barrier");
            stop = reached;
        }
    }
}

} // namespace

void __syncthreads()
{
    record.barriers = true;
    stop_at(Stop::barrier);
}

uint64_t shuffle_down(unsigned mask, uint64_t bits, unsigned distance)
{
    require(mask == ~0U && distance < warp_threads, "a shuffle must stay within a whole warp");
    Fiber &fiber = fibers[threadIdx.x];
    fiber.offered = bits;
    fiber.distance = distance;
    record.shuffles = true;
    stop_at(Stop::shuffle);
    return fiber.received;
}

cudaError_t run_grid(const cudaLaunchConfig_t &config, const void *kernel,
                     const std::function<void()> &thread)
{
    const dim3 grid = config.gridDim;
    const unsigned threads = config.blockDim.x;
    if (std::exchange(next_launch_fails, false) || grid.x == 0 || grid.x > DXI_MAX_GRID || grid.y == 0 ||
        grid.y > max_grid_y || threads > max_threads || threads % warp_threads != 0)
        return cudaErrorInvalidConfiguration;
    if (!bind_for_launch(config.stream, &record.last_context))
        return cudaErrorInvalidResourceHandle;
    kernels.insert(kernel);
    record.launches++;
    record.distinct_kernels = int(kernels.size());
    record.split_launches += grid.y > 1;
    record.capped_grids += grid.x == DXI_MAX_GRID;
    record.last_stream = config.stream;
    kernel_thread = &thread;
    gridDim = grid;
    for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++) {
        for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
            run_block(threads);
    }
    return cudaSuccess;
}

launch_record recorded_launches(void)
{
    return record;
}

void fail_next_launch(void)
{
    next_launch_fails = true;
}

cudaError_t cudaMalloc(void **block, size_t bytes)
{
    require(posix_memalign(block, block_alignment, std::max<size_t>(bytes, 1)) == 0, "out of memory");
    return cudaSuccess;
}

cudaError_t cudaFree(void *block)
{
    std::free(block);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind /*kind*/)
{
    std::memcpy(to, from, bytes);
    return cudaSuccess;
}
