/* Models devices and one thread's stack of contexts, as "Interactions with the CUDA Driver API" in the
 * runtime's reference describes them. */
#include "cuda_runtime.h"

#include <map>
#include <string>
#include <vector>

namespace
{

CUctx_st primaries[EMULATED_DEVICES] = {{0}, {1}, {2}};
std::vector<CUcontext> stack;
int retained;
unsigned created;

cudaError_t device_at(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return unsigned(ordinal) < EMULATED_DEVICES ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t current_device(CUdevice *device)
{
    if (stack.empty())
        return cudaErrorDeviceUninitialized;
    *device = stack.back()->device;
    return cudaSuccess;
}

cudaError_t context_of(cudaStream_t stream, CUcontext *context)
{
    *context = stream ? stream->context : recorded_contexts().current;
    return *context ? cudaSuccess : cudaErrorDeviceUninitialized;
}

CUcontext create_primary(CUdevice device)
{
    created |= 1U << device;
    return primary_context(device);
}

cudaError_t retain_primary(CUcontext *context, CUdevice device)
{
    *context = create_primary(device);
    retained++;
    return cudaSuccess;
}

cudaError_t release_primary(CUdevice /*device*/)
{
    retained--;
    return cudaSuccess;
}

cudaError_t push(CUcontext context)
{
    stack.push_back(context);
    return cudaSuccess;
}

cudaError_t pop(CUcontext *context)
{
    if (stack.empty())
        return cudaErrorDeviceUninitialized;
    *context = stack.back();
    stack.pop_back();
    return cudaSuccess;
}

} // namespace

cudaError_t cudaGetDriverEntryPoint(const char *name, void **address, int /*flags*/)
{
    const std::map<std::string, void *> calls = {
        {"cuDeviceGet", reinterpret_cast<void *>(device_at)},
        {"cuCtxGetDevice", reinterpret_cast<void *>(current_device)},
        {"cuStreamGetCtx", reinterpret_cast<void *>(context_of)},
        {"cuDevicePrimaryCtxRetain", reinterpret_cast<void *>(retain_primary)},
        {"cuDevicePrimaryCtxRelease", reinterpret_cast<void *>(release_primary)},
        {"cuCtxPushCurrent", reinterpret_cast<void *>(push)},
        {"cuCtxPopCurrent", reinterpret_cast<void *>(pop)},
    };
    *address = calls.at(name);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = EMULATED_DEVICES;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = stack.empty() ? 0 : stack.back()->device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device_at(&device, device) != cudaSuccess)
        return cudaErrorInvalidDevice;
    if (!stack.empty())
        stack.pop_back();
    return push(create_primary(device));
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorInvalidResourceHandle:
        return "invalid resource handle";
    default:
        return "unknown error";
    }
}

bool bind_for_launch(cudaStream_t stream, CUcontext *context)
{
    if (stack.empty())
        cudaSetDevice(0);
    *context = stack.back();
    return !stream || stream->context == *context;
}

context_record recorded_contexts(void)
{
    return {stack.empty() ? nullptr : stack.back(), int(stack.size()), retained, created};
}

CUcontext primary_context(int device)
{
    return &primaries[device];
}

void reset_contexts(CUcontext current)
{
    stack.assign(current ? 1 : 0, current);
    retained = 0;
    created = 0;
}
