/* Picks the kernel, the teams and the parts that suit a reduction's shape. */
#ifndef DXI_REDUCE_CUH
#define DXI_REDUCE_CUH

#include "kernels/cuda/reduce_kernels.cuh"
#include "kernels/cuda/reduce_short.cuh"

namespace
{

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

Spread spread_of(const dxi_reduce_job &job, const Kernel &kernel)
{
    const int load_bytes = dxi_bytes_of(job.recipe.from) * kernel.along * kernel.across;
    Spread spread = {job.kept.count / kernel.across, job.reduced.count / kernel.along, load_bytes, 1, 1};
    /* A stretch too short to coalesce by itself does so with those of the outputs beside it. */
    const dxi_loop *next_run = job.reduced.loops;
    const int64_t stretch = next_run->size / kernel.along;
    if (!runs_across(job) && job.reduced.depth > 1 && stretch < threads_to_a_line(load_bytes)) {
        spread.run = stretch;
        next_run++;
    }
    for (int i = 0; i < job.kept.depth && dxi_distance(&job.kept.loops[i]) < dxi_distance(next_run); i++)
        spread.neighbours *= job.kept.loops[i].size;
    spread.neighbours /= kernel.across;
    return spread;
}

void launch_merge(Reduce arguments, Queue *queue)
{
    const int64_t outputs = arguments.outputs;
    arguments.teams = choose_teams({outputs, arguments.parts, sizeof(dxi_partial), 1, outputs});
    queue->launch(merge_kernel, {arguments.teams.blocks(), 1, arguments.teams.threads()}, arguments);
}

/* Shares the loads out among teams and parts. */
void launch_teams(const dxi_reduce_job &job, const Kernel &kernel, Reduce arguments, Queue *queue)
{
    const Spread spread = spread_of(job, kernel);
    const Teams teams = arguments.teams = choose_teams(spread);
    /* A part is a whole number of turns, in which each member loads once, so it starts where a sector does.
     */
    const int64_t turns = std::max<int64_t>(dxi_divide_up(spread.loads, 1 << teams.size_bits), 1);
    const int64_t wanted = dxi_least(enough_blocks / teams.blocks(), turns / loads_per_member);
    const int64_t part_turns = dxi_divide_up(turns, dxi_clamp(wanted, 1, job.max_parts));
    arguments.parts = dxi_divide_up(turns, part_turns);
    arguments.part_length = part_turns << teams.size_bits;
    arguments.partials = arguments.parts > 1 ? job.partials : nullptr;
    const Loop *reduced = arguments.loops + arguments.kept_depth;
    if (can_step(reduced, arguments.reduced_depth))
        arguments.step = step_of(reduced, 1 << teams.size_bits);
    queue->launch(kernel.function, {teams.blocks(), arguments.parts, teams.threads()}, arguments);
    if (arguments.parts > 1)
        launch_merge(arguments, queue);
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
        queue.launch(kernel.function, {dxi_divide_up(arguments.outputs, outputs_per_block)}, arguments);
    else
        launch_teams(*job, kernel, arguments, &queue);
    return queue.finish();
}

} // namespace
#endif
