/* The CUDA driver's handles, as contexts.cu models them. */
#ifndef TESTS_CUDA_H
#define TESTS_CUDA_H

typedef int CUdevice;

typedef struct CUctx_st {
    CUdevice device;
} * CUcontext;

struct CUstream_st {
    CUcontext context;
};

#endif
