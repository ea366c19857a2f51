/* Every load of an input and every store of a broadcast, so that the emulator can count their sectors. */
#ifndef DXI_ACCESS_CUH
#define DXI_ACCESS_CUH

#include "kernels/element.h"

#include <cuda_runtime.h>

#ifndef DXI_TRACE_LOAD
#define DXI_TRACE_LOAD(at, bytes)
#define DXI_TRACE_STORE(at, bytes)
#endif

namespace
{

template <typename Bits, int Count> struct alignas(sizeof(Bits) * Count) Pack {
    Bits bits[Count];
};

template <typename Value> __device__ __forceinline__ Value load_at(const void *at)
{
    DXI_TRACE_LOAD(at, sizeof(Value));
    return *static_cast<const Value *>(at);
}

__device__ __forceinline__ uint64_t load_bits_at(const void *at, int bytes)
{
    DXI_TRACE_LOAD(at, bytes);
    return dxi_load_bits(at, bytes);
}

template <typename Value> __device__ __forceinline__ void store_at(void *at, const Value &value)
{
    DXI_TRACE_STORE(at, sizeof(Value));
    *static_cast<Value *>(at) = value;
}

} // namespace
#endif
