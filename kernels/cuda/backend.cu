/* The CUDA back end, as one translation unit. It calls nothing that allocates or waits. */
#include "kernels/cuda/broadcast.cuh"
#include "kernels/cuda/reduce.cuh"

const dxi_backend *dxi_cuda_backend(void)
{
    static const dxi_backend backend = {max_parts, reduce, broadcast};
    return &backend;
}
