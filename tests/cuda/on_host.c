/* Runs the CUDA kernels' source in the emulator. An argument gives the number of random cases. */
#include "tests/cuda/cases.h"
#include "tests/cuda/coalescing.h"
#include "tests/cuda/devices.h"

#include <stdlib.h>

/* As many as ptxas reports for one architecture. */
enum { KERNEL_COUNT = 55 };

int main(int argc, char **argv)
{
    tally checks = {0};
    check_shared_cases(&checks, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 500);
    const launch_record seen = recorded_launches();
    count_check(&checks, seen.distinct_kernels == KERNEL_COUNT, "every kernel ran");
    count_check(&checks, seen.split_launches && seen.capped_grids && seen.shuffles && seen.barriers,
                "every launch strategy ran");
    check_coalescing(&checks);
    check_devices_and_errors(&checks);
    return finish_checks(&checks);
}
