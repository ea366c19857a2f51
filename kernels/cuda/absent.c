/* Stands in for the CUDA back end in a build without the toolkit. */
#include "kernels/job.h"

const dxi_backend *dxi_cuda_backend(void)
{
    return NULL;
}
