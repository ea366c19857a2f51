/* Where a run goes, and how it leaves the calling thread. These need the emulator. */
#ifndef TESTS_CUDA_DEVICES_H
#define TESTS_CUDA_DEVICES_H

#include "tests/cuda/cases.h"

void check_devices_and_errors(tally *checks);

#endif
