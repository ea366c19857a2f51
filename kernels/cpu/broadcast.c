/* Splits a broadcast's output into stretches, and each stretch into patches for the loops. */
#include "kernels/cpu/cpu.h"

enum {
    TASK_BYTES = 256 << 10,
    STREAMING_BYTES = 16 << 20 /* Past a core's share of any cache. */
};

typedef struct broadcast {
    const dxi_broadcast_job *job;
    const dxi_loops *loops;
    int64_t task_units;
    bool streams;
} broadcast;

static void write_stretch(const void *shared, int64_t task)
{
    const broadcast *work = shared;
    const dxi_broadcast_job *job = work->job;
    const dxi_nest *nest = &job->nest;
    const int64_t run = nest->loops[0].size;
    int64_t at = task * work->task_units;
    const int64_t end = at + dxi_least(work->task_units, nest->count - at);
    while (at < end) {
        const dxi_place place = dxi_locate(nest, at);
        dxi_patch patch = {.input = job->input + place.input,
                           .output = job->output + at * job->unit_bytes,
                           .rows = 1,
                           .length = dxi_least(place.left, end - at),
                           .streams = work->streams};
        if (patch.length == run && nest->depth > 1) {
            const dxi_loop *rows = &nest->loops[1];
            patch.rows = dxi_least((end - at) / run, rows->size - at / run % rows->size);
            patch.row_stride = rows->input_stride;
        }
        work->loops->broadcast(job, &patch);
        at += patch.rows * patch.length;
    }
}

void dxi_cpu_broadcast(const dxi_broadcast_job *job, const dxi_loops *loops, int threads)
{
    const int64_t bytes = job->nest.count * job->unit_bytes;
    /* Streaming ends each patch with a fence, which a small patch does not pay for. */
    const int64_t patch_units = job->nest.loops[0].size * (job->nest.depth > 1 ? job->nest.loops[1].size : 1);
    const broadcast work = {job, loops, TASK_BYTES / job->unit_bytes,
                            bytes >= STREAMING_BYTES && job->unit_bytes == DXI_PACK_BYTES &&
                                patch_units >= 1024};
    dxi_run_tasks(write_stretch, &work, dxi_divide_up(bytes, TASK_BYTES), (double)bytes, threads);
}
