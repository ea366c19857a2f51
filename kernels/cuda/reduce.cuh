/* Picks the kernel, the teams and the parts that suit a reduction's shape. */
#ifndef DXI_REDUCE_CUH
#define DXI_REDUCE_CUH

#include "kernels/cuda/reduce_kernels.cuh"
#include "kernels/cuda/reduce_short.cuh"

namespace
{

/* A few waves on the largest devices. It is fixed, so that every device gives the same result. */
constexpr int64_t enough_blocks = 2048;
/* A member should have this many loads to set against the cost of merging. */
constexpr int64_t loads_per_member = 8;
/* Along a row, this many neighbours load a whole cache line, if the row gives each this many loads. */
constexpr int64_t coalescing_members = 8;
constexpr int64_t loads_to_coalesce = 4;
/* Across columns, this many neighbouring slots keep loads wide. */
constexpr int64_t coalescing_slots = 16;

struct Kernel {
    void (*function)(Reduce);
    int along, across;
    bool is_short;
};

template <typename Read> Kernel kernel_reading(dxi_fold fold)
{
    return {fold == DXI_MOMENTS ? reduce_kernel<DXI_MOMENTS, Read> : reduce_kernel<any_fold, Read>,
            Read::along, Read::across, false};
}

template <typename Read> Kernel short_kernel_reading(dxi_fold fold)
{
    return {fold == DXI_MOMENTS ? short_kernel<DXI_MOMENTS, Read> : short_kernel<any_fold, Read>, Read::along,
            1, true};
}

bool runs_across(const dxi_reduce_job &job)
{
    return dxi_distance(job.kept.loops) < dxi_distance(job.reduced.loops);
}

/* Whether every load of a pack along the nest's innermost loop is aligned. */
bool packs_align(const dxi_reduce_job &job, const dxi_nest &nest, const dxi_nest &other, int64_t pack_bytes)
{
    return nest.loops[0].size * nest.loops[0].input_stride % pack_bytes == 0 &&
           dxi_strides_aligned(job.input, &nest, 1, pack_bytes) &&
           dxi_strides_aligned(job.input, &other, 0, pack_bytes);
}

template <dx_dtype Dtype, typename Bits> Kernel float_kernel(const dxi_reduce_job &job)
{
    constexpr int64_t bytes = sizeof(Bits);
    constexpr int along = DXI_PACK_BYTES / bytes;
    constexpr int across = along < 4 ? along : 4; /* More states would not fit in registers. */
    using Single = Reader<Dtype, Bits, 1, 1>;
    using Along = Reader<Dtype, Bits, along, 1>;
    const dxi_fold fold = job.recipe.fold;
    const dxi_loop &row = job.reduced.loops[0];
    const bool has_rows = row.input_stride == bytes && row.size >= along;
    const bool rows_align = has_rows && packs_align(job, job.reduced, job.kept, DXI_PACK_BYTES);
    if (job.reduced.count < batch_bytes / bytes)
        return rows_align ? short_kernel_reading<Along>(fold) : short_kernel_reading<Single>(fold);
    /* A row that is one stretch may start and end anywhere. */
    if (rows_align || (has_rows && job.reduced.depth == 1))
        return kernel_reading<Along>(fold);
    if (runs_across(job) && job.kept.loops[0].input_stride == bytes &&
        packs_align(job, job.kept, job.reduced, across * bytes))
        return kernel_reading<Reader<Dtype, Bits, 1, across>>(fold);
    return kernel_reading<Single>(fold);
}

Kernel choose_kernel(const dxi_reduce_job &job)
{
    switch (job.recipe.casts ? DX_DTYPE_UNKNOWN : job.recipe.from) {
    case DX_FLOAT32:
        return float_kernel<DX_FLOAT32, uint32_t>(job);
    case DX_FLOAT64:
        return float_kernel<DX_FLOAT64, uint64_t>(job);
    case DX_FLOAT16:
        return float_kernel<DX_FLOAT16, uint16_t>(job);
    case DX_BFLOAT16:
        return float_kernel<DX_BFLOAT16, uint16_t>(job);
    default:
        return {reduce_kernel<any_fold, Reader<DX_DTYPE_UNKNOWN, uint64_t, 1, 1>>, 1, 1, false};
    }
}

/* Teams grow until their loads coalesce, and further while there are too few threads to fill a device. */
Teams choose_teams(bool across, int64_t slots, int64_t loads)
{
    const int most_bits = ceil_log2(block_threads);
    const int filling = ceil_log2(enough_blocks * block_threads / slots);
    const int affordable = ceil_log2(loads / loads_per_member);
    if (across) {
        const int room = most_bits - ceil_log2(dxi_least(slots, coalescing_slots));
        return {int(dxi_least(dxi_least(filling, affordable), room)), true, slots};
    }
    const int64_t coalescing = ceil_log2(dxi_least(loads / loads_to_coalesce, coalescing_members));
    return {int(dxi_clamp(dxi_least(filling, affordable), coalescing, most_bits)), false, slots};
}

int64_t blocks_for(const Teams &teams)
{
    return dxi_divide_up(teams.slots, block_threads >> teams.size_bits);
}

int64_t max_parts(int64_t outputs, int64_t count)
{
    /* Partial results stay within 10 MB, and a small share of the input. */
    return dxi_clamp(dxi_least(count / 256, (int64_t{1} << 18) / outputs), 1, enough_blocks);
}

void copy_loops(const dxi_reduce_job &job, int along, Reduce *arguments)
{
    Loop *next = arguments->loops;
    for (int i = 0; i < job.kept.depth; i++)
        *next++ = device_loop(job.kept.loops[i]);
    *next++ = device_loop({job.reduced.loops[0].size / along, job.reduced.loops[0].input_stride * along, 0});
    for (int i = 1; i < job.reduced.depth; i++)
        *next++ = device_loop(job.reduced.loops[i]);
    arguments->kept_depth = job.kept.depth;
    arguments->reduced_depth = job.reduced.depth;
}

/* Shares the loads out among teams and parts. */
void launch_teams(const dxi_reduce_job &job, const Kernel &kernel, Reduce arguments, Queue *queue)
{
    const int64_t loads = arguments.part_length;
    arguments.teams =
        choose_teams(runs_across(job) && kernel.along == 1, arguments.outputs / kernel.across, loads);
    const int64_t blocks = blocks_for(arguments.teams);
    const int64_t affordable = (loads >> arguments.teams.size_bits) / loads_per_member;
    arguments.parts = dxi_clamp(dxi_least(enough_blocks / blocks, affordable), 1, job.max_parts);
    arguments.part_length = dxi_divide_up(loads, arguments.parts);
    arguments.partials = arguments.parts > 1 ? job.partials : nullptr;
    queue->launch(kernel.function, blocks, arguments.parts, arguments);
    if (arguments.parts > 1) {
        arguments.teams = choose_teams(true, arguments.outputs, arguments.parts);
        queue->launch(merge_kernel, blocks_for(arguments.teams), 1, arguments);
    }
}

dx_status reduce(dxi_reduce_job *job, const dxi_target *target)
{
    const Kernel kernel = choose_kernel(*job);
    Reduce arguments = {};
    arguments.recipe = job->recipe;
    arguments.input = job->input;
    arguments.results = job->outputs;
    arguments.outputs = job->kept.count;
    arguments.count = job->reduced.count;
    arguments.part_length = job->reduced.count / kernel.along;
    copy_loops(*job, kernel.along, &arguments);

    Queue queue(target);
    if (kernel.is_short)
        queue.launch(kernel.function, dxi_divide_up(arguments.outputs, outputs_per_block), 1, arguments);
    else
        launch_teams(*job, kernel, arguments, &queue);
    return queue.finish();
}

} // namespace
#endif
