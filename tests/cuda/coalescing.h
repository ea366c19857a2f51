/* How much of each memory sector the kernels use. This needs the emulator. */
#ifndef TESTS_CUDA_COALESCING_H
#define TESTS_CUDA_COALESCING_H

#include "tests/cuda/cases.h"

/* Also prints each layout's figures. */
void check_coalescing(tally *checks);

#endif
