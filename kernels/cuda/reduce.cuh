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

template <typename Read> Kernel kernel_for_any_fold()
{
    return {reduce_kernel<any_fold, Read>, Read::along, Read::across, false};
}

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

template <typename Bits> constexpr int pack_along = DXI_PACK_BYTES / sizeof(Bits);
/* More states would not fit in registers. */
template <typename Bits> constexpr int pack_across = std::min(pack_along<Bits>, 4);

template <typename Bits> bool has_rows(const dxi_reduce_job &job)
{
    return job.reduced.loops->input_stride == sizeof(Bits) && job.reduced.loops->size >= pack_along<Bits>;
}

template <typename Bits> bool rows_align(const dxi_reduce_job &job)
{
    return has_rows<Bits>(job) && packs_align(job, job.reduced, job.kept, DXI_PACK_BYTES);
}

/* A row that is one stretch may start and end anywhere. */
template <typename Bits> bool packs_along(const dxi_reduce_job &job)
{
    return rows_align<Bits>(job) || (has_rows<Bits>(job) && job.reduced.depth == 1);
}

template <typename Bits> bool packs_across(const dxi_reduce_job &job)
{
    return runs_across(job) && job.kept.loops->input_stride == sizeof(Bits) &&
           packs_align(job, job.kept, job.reduced, pack_across<Bits> * sizeof(Bits));
}

template <dx_dtype Dtype, typename Bits> Kernel float_kernel(const dxi_reduce_job &job)
{
    using Single = FloatReader<Dtype, Bits, 1, 1>;
    using Along = FloatReader<Dtype, Bits, pack_along<Bits>, 1>;
    using Across = FloatReader<Dtype, Bits, 1, pack_across<Bits>>;
    const dxi_fold fold = job.recipe.fold;
    if (job.reduced.count < batch_bytes / int(sizeof(Bits)))
        return rows_align<Bits>(job) ? short_kernel_reading<Along>(fold) : short_kernel_reading<Single>(fold);
    if (packs_along<Bits>(job))
        return kernel_reading<Along>(fold);
    return packs_across<Bits>(job) ? kernel_reading<Across>(fold) : kernel_reading<Single>(fold);
}

template <typename Bits> Kernel integer_kernel(const dxi_reduce_job &job)
{
    if (packs_along<Bits>(job))
        return kernel_for_any_fold<IntegerReader<Bits, pack_along<Bits>, 1>>();
    if (packs_across<Bits>(job))
        return kernel_for_any_fold<IntegerReader<Bits, 1, pack_across<Bits>>>();
    return kernel_for_any_fold<AnyReader>();
}

Kernel choose_kernel(const dxi_reduce_job &job)
{
    const dxi_recipe &recipe = job.recipe;
    if (recipe.casts && (dxi_is_real(recipe.from) || recipe.to != DX_BOOL))
        return kernel_for_any_fold<AnyReader>();
    switch (recipe.from) {
    case DX_FLOAT32:
        return float_kernel<DX_FLOAT32, uint32_t>(job);
    case DX_FLOAT64:
        return float_kernel<DX_FLOAT64, uint64_t>(job);
    case DX_FLOAT16:
        return float_kernel<DX_FLOAT16, uint16_t>(job);
    case DX_BFLOAT16:
        return float_kernel<DX_BFLOAT16, uint16_t>(job);
    case DX_INT64:
    case DX_UINT64:
        return integer_kernel<uint64_t>(job);
    case DX_INT32:
    case DX_UINT32:
        return integer_kernel<uint32_t>(job);
    case DX_INT16:
    case DX_UINT16:
        return integer_kernel<uint16_t>(job);
    default:
        return integer_kernel<uint8_t>(job);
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
