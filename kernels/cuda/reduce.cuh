/* Picks the kernel, the teams and the parts that suit a reduction's shape. */
#ifndef DXI_REDUCE_CUH
#define DXI_REDUCE_CUH

#include "kernels/cuda/reduce_kernels.cuh"

namespace
{

/* A few waves on the largest devices. It is fixed, so that every device gives the same result. */
constexpr int64_t enough_blocks = 2048;
/* A member should have this many loads to set against the cost of merging. */
constexpr int64_t loads_per_member = 8;

struct Kernel {
    void (*function)(Reduce);
    int along, across;
};

template <typename Read> Kernel kernel_reading(dxi_fold fold)
{
    return {fold == DXI_MOMENTS ? reduce_kernel<DXI_MOMENTS, Read> : reduce_kernel<any_fold, Read>,
            Read::along, Read::across};
}

/* Whether every load of a pack along the nest's innermost loop is aligned. */
bool packs_align(const dxi_reduce_job &job, const dxi_nest &nest, const dxi_nest &other, int64_t pack_bytes)
{
    return nest.loops[0].size * nest.loops[0].input_stride % pack_bytes == 0 &&
           dxi_strides_aligned(job.input, &nest, 1, pack_bytes) &&
           dxi_strides_aligned(job.input, &other, 0, pack_bytes);
}

/* Returns no function if the job cannot be read in packs. */
template <dx_dtype Dtype, typename Bits> Kernel packed_kernel(const dxi_reduce_job &job)
{
    constexpr int64_t bytes = sizeof(Bits);
    constexpr int along = DXI_PACK_BYTES / bytes;
    constexpr int across = along < 4 ? along : 4; /* More states would not fit in registers. */
    /* A row that is one stretch may start and end anywhere. */
    if (job.reduced.loops[0].input_stride == bytes && job.reduced.loops[0].size >= along &&
        (job.reduced.depth == 1 || packs_align(job, job.reduced, job.kept, DXI_PACK_BYTES)))
        return kernel_reading<Reader<Dtype, Bits, along, 1>>(job.recipe.fold);
    if (job.across && job.kept.loops[0].input_stride == bytes &&
        packs_align(job, job.kept, job.reduced, across * bytes))
        return kernel_reading<Reader<Dtype, Bits, 1, across>>(job.recipe.fold);
    return {};
}

Kernel choose_kernel(const dxi_reduce_job &job)
{
    const dx_dtype plain = job.recipe.casts ? DX_DTYPE_UNKNOWN : job.recipe.from;
    const Kernel packed = plain == DX_FLOAT32    ? packed_kernel<DX_FLOAT32, uint32_t>(job)
                          : plain == DX_FLOAT64  ? packed_kernel<DX_FLOAT64, uint64_t>(job)
                          : plain == DX_FLOAT16  ? packed_kernel<DX_FLOAT16, uint16_t>(job)
                          : plain == DX_BFLOAT16 ? packed_kernel<DX_BFLOAT16, uint16_t>(job)
                                                 : Kernel{};
    if (packed.function)
        return packed;
    if (plain == DX_FLOAT32)
        return kernel_reading<Reader<DX_FLOAT32, uint32_t, 1, 1>>(job.recipe.fold);
    return {reduce_kernel<any_fold, Reader<DX_DTYPE_UNKNOWN, uint64_t, 1, 1>>, 1, 1};
}

/* Teams grow until their loads coalesce, and further while there are too few threads to fill a device. */
Teams choose_teams(bool across, int64_t slots, int64_t loads)
{
    const int most_bits = ceil_log2(block_threads);
    const int filling = ceil_log2(enough_blocks * block_threads / slots);
    const int affordable = ceil_log2(loads / loads_per_member);
    if (across) {
        /* Sixteen neighbouring slots, or all that there are, keep loads wide. */
        const int room = most_bits - ceil_log2(dxi_least(slots, 16));
        return {int(dxi_least(dxi_least(filling, affordable), room)), true, slots};
    }
    const int64_t coalescing = dxi_least(ceil_log2(loads / batch), ceil_log2(warp_threads));
    return {int(dxi_clamp(dxi_least(filling, affordable), coalescing, most_bits)), false, slots};
}

int64_t blocks_for(const Teams &teams)
{
    return dxi_divide_up(teams.slots, block_threads >> teams.size_bits);
}

int64_t max_parts(int64_t outputs, int64_t count)
{
    /* Partial results stay within 8 MB, and a small share of the input. */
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

dx_status reduce(const dxi_reduce_job *job, const dxi_target *target)
{
    const Kernel kernel = choose_kernel(*job);
    const int64_t loads = job->reduced.count / kernel.along;
    Reduce arguments = {};
    arguments.recipe = job->recipe;
    arguments.input = job->input;
    arguments.output = job->output;
    arguments.outputs = job->kept.count;
    arguments.count = job->reduced.count;
    arguments.teams =
        choose_teams(job->across && kernel.along == 1, arguments.outputs / kernel.across, loads);
    copy_loops(*job, kernel.along, &arguments);

    const int64_t blocks = blocks_for(arguments.teams);
    const int64_t affordable = (loads >> arguments.teams.size_bits) / loads_per_member;
    arguments.parts = dxi_clamp(dxi_least(enough_blocks / blocks, affordable), 1, job->max_parts);
    arguments.part_length = dxi_divide_up(loads, arguments.parts);
    arguments.partials = arguments.parts > 1 ? job->partials : nullptr;

    Queue queue(target);
    queue.launch(kernel.function, blocks, arguments.parts, arguments);
    if (arguments.parts > 1) {
        arguments.teams = choose_teams(true, arguments.outputs, arguments.parts);
        queue.launch(merge_kernel, blocks_for(arguments.teams), 1, arguments);
    }
    return queue.finish();
}

} // namespace
#endif
