/* Runs the CUDA kernels' source in the emulator. An argument gives the number of random cases. */
#include "tests/cuda/cases.h"

#include <stdlib.h>
#include <string.h>

/* As many as ptxas reports for one architecture. */
enum { KERNEL_COUNT = 47 };

static void check_devices_and_errors(tally *checks)
{
    float x[] = {1, 2, 3, 6};
    float y = 0;
    DLTensor input = {x, {kDLCUDA, 1}, 1, {kDLFloat, 32, 1}, (int64_t[]){4}};
    DLTensor output = {&y, {kDLCUDA, 1}, 0, {kDLFloat, 32, 1}};
    const dx_run_options options = {.size = sizeof options, .stream = &y};
    dx_plan *plan = plan_case(&(kernel_case){.op = "variance"}, &input);
    const char *why = "";
    int device = -1;

    count_check(checks, run_directly(plan, &input, &output, &options, &why) == DX_OK && y == 3.5F,
                "a second device");
    check_cuda(cudaGetDevice(&device));
    count_check(checks, recorded_launches().last_device == 1 && device == 0, "the caller keeps its device");
    count_check(checks, recorded_launches().last_stream == options.stream, "the caller's stream is used");

    fail_next_launch();
    count_check(checks,
                run_directly(plan, &input, &output, &options, &why) == DX_ERR_DEVICE &&
                    strstr(why, "configuration"),
                "a failed launch is reported");
    input.device.device_id = output.device.device_id = 7;
    count_check(checks,
                run_directly(plan, &input, &output, &options, &why) == DX_ERR_DEVICE &&
                    strstr(why, "ordinal"),
                "a missing device is reported");
    dx_plan_free(plan);
}

int main(int argc, char **argv)
{
    tally checks = {0};
    check_shared_cases(&checks, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 500);
    const launch_record seen = recorded_launches();
    count_check(&checks, seen.distinct_kernels == KERNEL_COUNT, "every kernel ran");
    count_check(&checks, seen.split_launches && seen.capped_grids && seen.shuffles && seen.barriers,
                "every launch strategy ran");
    check_devices_and_errors(&checks);
    return finish_checks(&checks);
}
