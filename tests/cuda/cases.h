/* The cases that run both in the emulator and on a device. They use no Criterion, which a machine with
 * a GPU may lack. */
#ifndef TESTS_CUDA_CASES_H
#define TESTS_CUDA_CASES_H

#include "tests/support/kernels/cases.h"

#include <cuda_runtime_api.h>

typedef struct tally {
    int passed, failed;
} tally;

/* Counts a check, and names it if it failed. */
void count_check(tally *checks, bool passed, const char *what);

/* Prints the tally and returns the exit status. */
int finish_checks(const tally *checks);

/* Ends the process on an error. */
void check_cuda(cudaError_t error);

/* Stands in for dx_plan_run(), on one input and one output. */
typedef dx_status device_run(const dx_plan *plan, const DLTensor *input, const DLTensor *output,
                             const dx_run_options *options, const char **why);
device_run run_directly;

/* Holds the device's result to the reference and the CPU's, and to itself on a second run. */
bool case_passes_on_device(const kernel_case *c, device_run *run);

/* Runs a case for each launch strategy, dtype and alignment, then that many random ones. */
void check_shared_cases(tally *checks, int random_count);

#endif
