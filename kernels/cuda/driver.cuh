/* The driver's calls on contexts. The runtime finds them, so nothing links to the driver. */
#ifndef DXI_DRIVER_CUH
#define DXI_DRIVER_CUH

#include <cuda.h>
#include <cuda_runtime.h>
#include <pthread.h>

namespace
{

/* The two interfaces number their errors alike, so each call is declared to return the runtime's type. */
struct Driver {
    cudaError_t error; /* Unless it is cudaSuccess, nothing below may be called. */
    cudaError_t (*device_at)(CUdevice *, int ordinal);
    cudaError_t (*current_device)(CUdevice *);
    cudaError_t (*context_of)(cudaStream_t, CUcontext *);
    cudaError_t (*retain_primary)(CUcontext *, CUdevice);
    cudaError_t (*release_primary)(CUdevice);
    cudaError_t (*push)(CUcontext);
    cudaError_t (*pop)(CUcontext *);
};

Driver loaded_driver;

template <typename Call> void find_call(const char *name, Call **call)
{
    if (loaded_driver.error != cudaSuccess)
        return;
    void *address = nullptr;
#if CUDART_VERSION >= 12050
    /* Later versions of a call may take other arguments. */
    loaded_driver.error = cudaGetDriverEntryPointByVersion(name, &address, 11000, cudaEnableDefault);
#else
    loaded_driver.error = cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
    if (loaded_driver.error == cudaSuccess && !address)
        loaded_driver.error = cudaErrorInsufficientDriver;
    *call = reinterpret_cast<Call *>(address);
}

void load_driver()
{
    int devices;
    loaded_driver.error = cudaGetDeviceCount(&devices); /* Starts the driver, and makes no context. */
    find_call("cuDeviceGet", &loaded_driver.device_at);
    find_call("cuCtxGetDevice", &loaded_driver.current_device);
    find_call("cuStreamGetCtx", &loaded_driver.context_of);
    find_call("cuDevicePrimaryCtxRetain", &loaded_driver.retain_primary);
    find_call("cuDevicePrimaryCtxRelease", &loaded_driver.release_primary);
    find_call("cuCtxPushCurrent", &loaded_driver.push);
    find_call("cuCtxPopCurrent", &loaded_driver.pop);
}

const Driver &driver()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return loaded_driver;
}

} // namespace
#endif
