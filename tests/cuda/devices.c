#include "tests/cuda/devices.h"

#include <string.h>

typedef struct placement {
    const char *what;
    DLDevice input, output;
    CUcontext thread, stream; /* NULL for a thread with no context, and for the default stream. */
    CUcontext runs_in;
    const char *refusal; /* Part of the message, if the run must fail. */
} placement;

static bool thread_is_as_it_was(const placement *p)
{
    const context_record after = recorded_contexts();
    const unsigned needed = p->input.device_id < EMULATED_DEVICES ? 1U << p->input.device_id : 0;
    const unsigned allowed = p->runs_in ? 1U << p->runs_in->device : needed;
    return after.current == p->thread && after.depth == (p->thread != NULL) && after.retained == 0 &&
           (after.created & ~allowed) == 0;
}

static void check_placement(tally *checks, const placement *p)
{
    float x[] = {1, 2, 3, 6};
    float y = 0;
    const DLTensor input = {x, p->input, 1, {kDLFloat, 32, 1}, (int64_t[]){4}};
    const DLTensor output = {&y, p->output, 0, {kDLFloat, 32, 1}};
    struct CUstream_st stream = {p->stream};
    const dx_run_options options = {.size = sizeof options, .stream = p->stream ? &stream : NULL};
    dx_plan *plan = plan_case(&(kernel_case){.op = "variance"}, &input);
    const char *why = "";
    reset_contexts(p->thread);
    const dx_status status = dx_plan_run(plan, &input, 1, &output, 1, &options, &why);
    dx_plan_free(plan);
    const launch_record seen = recorded_launches();
    const bool as_expected = p->refusal ? status == DX_ERR_DEVICE && strstr(why, p->refusal) && y == 0
                                        : status == DX_OK && y == 3.5F && seen.last_context == p->runs_in &&
                                              seen.last_stream == options.stream;
    count_check(checks, as_expected && thread_is_as_it_was(p), p->what);
}

void check_devices_and_errors(tally *checks)
{
    const DLDevice gpu0 = {kDLCUDA, 0}, gpu1 = {kDLCUDA, 1}, gpu2 = {kDLCUDA, 2}, gpu7 = {kDLCUDA, 7};
    const DLDevice managed = {kDLCUDAManaged, 0}, cpu = {kDLCPU, 0};
    CUcontext on0 = primary_context(0), on1 = primary_context(1), on2 = primary_context(2);
    CUcontext own = &(struct CUctx_st){2};
    const placement placements[] = {
        {"a thread with no context gets none on device 0", gpu1, gpu1, .runs_in = on1},
        {"nor does it keep the one that it ran in", gpu0, gpu0, .runs_in = on0},
        {"the thread keeps its device, and its stream is used", gpu1, gpu1, on2, on1, on1},
        {"the caller's own context is given back", gpu1, gpu1, own, .runs_in = on1},
        {"the caller's own context serves its device", gpu2, gpu2, own, .runs_in = own},
        {"managed tensors follow the stream", managed, managed, on2, on1, on1},
        {"they do so in a thread with no context", managed, managed, NULL, own, own},
        {"on the default stream they follow the thread", managed, managed, on2, .runs_in = on2},
        {"with neither they run on device 0", managed, managed, .runs_in = on0},
        {"a managed input follows a device's output", managed, gpu1, on2, .runs_in = on1},
        {"a managed output follows a device's input", gpu1, managed, on2, .runs_in = on1},
        {"two devices are refused", gpu1, gpu0, .refusal = "one device"},
        {"managed and CPU tensors are refused", managed, cpu, .refusal = "one device"},
        {"a missing device is reported", gpu7, gpu7, on2, .refusal = "ordinal"},
        {"another device's stream is reported", gpu1, gpu1, on2, on2, .refusal = "handle"},
    };
    for (size_t i = 0; i < DX_COUNT(placements); i++)
        check_placement(checks, &placements[i]);
    fail_next_launch();
    check_placement(checks,
                    &(placement){"a failed launch is reported", gpu1, gpu1, .refusal = "configuration"});
}
