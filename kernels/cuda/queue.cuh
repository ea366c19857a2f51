/* Launches kernels where a job's tensors are, and leaves the calling thread as it was.
 *
 * Contexts are pushed and popped. Going back with cudaSetDevice() would make a context on device 0 for a
 * thread that had none, and would replace one that the caller had made. */
#ifndef DXI_QUEUE_CUH
#define DXI_QUEUE_CUH

#include "kernels/cuda/driver.cuh"
#include "kernels/job.h"

namespace
{

constexpr int block_threads = 256;
constexpr int warp_threads = 32;

/* Within every device's limit. Kernels loop over the blocks that do not fit. */
#ifndef DXI_MAX_GRID
#define DXI_MAX_GRID (1 << 20)
#endif

struct Grid {
    int64_t blocks;
    int64_t parts = 1;
    int threads = block_threads;
};

/* Keeps the first error, and launches nothing after it. */
class Queue
{
  public:
    explicit Queue(const dxi_target *target)
        : stream(static_cast<cudaStream_t>(target->options.stream)), why(target->why), error(driver().error)
    {
        if (error != cudaSuccess)
            return;
        if (target->device.device_type == kDLCUDAManaged)
            follow_stream();
        else
            enter_device(target->device.device_id);
    }

    template <typename Arguments>
    void launch(void (*kernel)(Arguments), Grid grid, const Arguments &arguments)
    {
        cudaLaunchConfig_t config = {};
        config.gridDim = dim3(unsigned(dxi_least(grid.blocks, DXI_MAX_GRID)), unsigned(grid.parts));
        config.blockDim = dim3(grid.threads);
        config.stream = stream;
        if (error == cudaSuccess)
            error = cudaLaunchKernelEx(&config, kernel, arguments);
    }

    dx_status finish()
    {
        CUcontext popped;
        if (pushed)
            succeeds(driver().pop(&popped));
        if (retained)
            succeeds(driver().release_primary(device));
        if (error == cudaSuccess)
            return DX_OK;
        *why = cudaGetErrorString(error);
        return DX_ERR_DEVICE;
    }

  private:
    cudaStream_t stream;
    const char **why;
    cudaError_t error;
    CUdevice device = 0;
    bool pushed = false, retained = false;

    bool succeeds(cudaError_t outcome)
    {
        if (error == cudaSuccess)
            error = outcome;
        return error == cudaSuccess;
    }

    /* Stays in the thread's context if that is on the device. */
    void enter_device(int ordinal)
    {
        CUdevice current;
        if (!succeeds(driver().device_at(&device, ordinal)) ||
            (driver().current_device(&current) == cudaSuccess && current == device))
            return;
        CUcontext primary;
        retained = succeeds(driver().retain_primary(&primary, device));
        pushed = retained && succeeds(driver().push(primary));
    }

    /* A default stream belongs to the thread's context, if it has one. Asking for a stream's device instead
     * would break a graph's capture. */
    void follow_stream()
    {
        CUcontext context;
        int ordinal;
        if (driver().context_of(stream, &context) == cudaSuccess)
            pushed = succeeds(driver().push(context));
        else if (succeeds(cudaGetDevice(&ordinal)))
            enter_device(ordinal);
    }
};

} // namespace
#endif
