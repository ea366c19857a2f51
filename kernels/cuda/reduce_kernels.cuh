/* The skeleton of every CUDA reduction but the shortest.
 *
 * A team takes one part of one slot. Its members merge in a fixed tree, and a second kernel merges the
 * parts, so results never vary from run to run. */
#ifndef DXI_REDUCE_KERNELS_CUH
#define DXI_REDUCE_KERNELS_CUH

#include "kernels/cuda/reduce_folds.cuh"
#include "kernels/cuda/reduce_input.cuh"
#include "kernels/cuda/reduce_ranges.cuh"

namespace
{

/* The most batches between two flushes. */
constexpr int flush_period = 16;

/* Returns the partial result of the thread `distance` further on. The whole block calls this together. */
template <bool Rescales>
__device__ __forceinline__ dxi_partial exchange(dxi_fold fold, dxi_partial mine, int distance,
                                                bool within_warp)
{
    if (within_warp) {
        mine.value.bits = __shfl_down_sync(~0U, mine.value.bits, distance);
        mine.count = __shfl_down_sync(~0U, mine.count, distance);
        if (fold == DXI_MOMENTS || fold == DXI_PRODUCT)
            mine.residual = __shfl_down_sync(~0U, mine.residual, distance);
        if (fold == DXI_MOMENTS)
            mine.shift = __shfl_down_sync(~0U, mine.shift, distance);
        if (Rescales)
            mine.range = dxi_range(__shfl_down_sync(~0U, int(mine.range), distance));
        return mine;
    }
    __shared__ dxi_partial posted[block_threads];
    __syncthreads();
    posted[threadIdx.x] = mine;
    __syncthreads();
    dxi_partial other = posted[(threadIdx.x + distance) % block_threads];
    if (!Rescales)
        other.range = DXI_ORDINARY; /* As it was, but now the compiler knows. */
    return other;
}

/* Leaves each team's results with its first member. Earlier members hold no fewer elements. */
template <bool Rescales, int Lanes>
__device__ __forceinline__ void merge_team(dxi_fold fold, const Teams &teams, const Member &me,
                                           dxi_partial (&partials)[Lanes])
{
#pragma unroll 1
    for (int half = (1 << teams.size_bits) / 2; half > 0; half /= 2) {
        const int distance = teams.distance(half);
#pragma unroll
        for (int lane = 0; lane < Lanes; lane++) {
            const dxi_partial other =
                exchange<Rescales>(fold, partials[lane], distance, teams.stays_in_warp(distance));
            if (me.rank < half)
                partials[lane] = dxi_merge(fold, partials[lane], other);
        }
    }
}

/* What one thread has gathered for its slot. */
template <typename Read, bool Rescales> struct Gatherer {
    using Bits = typename Read::Bits;
    using Load = typename Read::Load;
    static constexpr int batch = Read::batch;
    const dxi_fold fold;
    const Reduce &job;
    const Ranges<Rescales, Read::across> ranges;
    dxi_state states[Read::across];
    int64_t count = 0;

    __device__ __forceinline__ Gatherer(dxi_fold what, const Reduce &arguments,
                                        Ranges<Rescales, Read::across> scaling)
        : fold(what), job(arguments), ranges(scaling)
    {
#pragma unroll
        for (int lane = 0; lane < Read::across; lane++)
            states[lane] = dxi_empty_state(fold);
    }

    __device__ __forceinline__ dxi_word decode(int lane, Bits bits) const
    {
        return ranges.scale(lane, Read::decode(job.recipe, bits));
    }

    __device__ __forceinline__ void add_load(dxi_fold constant, const Load &load)
    {
#pragma unroll
        for (int j = 0; j < Read::along * Read::across; j++)
            dxi_accumulate(constant, &states[j % Read::across],
                           decode(j % Read::across, Read::element(load, j)));
    }

    __device__ __forceinline__ void add_loads(dxi_fold constant, const Load (&loads)[batch], int filled)
    {
#pragma unroll
        for (int i = 0; i < batch; i++) {
            if (i < filled)
                add_load(constant, loads[i]);
        }
    }

    __device__ __forceinline__ void load_batch(Load (&loads)[batch], int filled, const char *data,
                                               int64_t index, int step)
    {
        const Loop *loops = job.loops + job.kept_depth;
        if (job.reduced_depth == 1) {
            int64_t offset = index * loops->input_stride;
#pragma unroll
            for (int i = 0; i < batch; i++, offset += step * loops->input_stride) {
                if (i < filled)
                    loads[i] = Read::load(job.recipe, data + offset);
            }
        } else if (can_step(loops, job.reduced_depth)) {
            Cursor cursor(loops, index);
#pragma unroll
            for (int i = 0; i < batch; i++, cursor.advance(loops, job.step)) {
                if (i < filled)
                    loads[i] = Read::load(job.recipe, data + cursor.offset);
            }
        } else {
#pragma unroll
            for (int i = 0; i < batch; i++) {
                if (i < filled)
                    loads[i] = Read::load(job.recipe,
                                          data + locate(loops, job.reduced_depth, index + i * step).input);
            }
        }
    }

    /* Flushes each time that the count has doubled, and later at a fixed period. */
    __device__ __forceinline__ void prepare_for_batch(unsigned number, const Load &first)
    {
        const bool due = (number & (number - 1)) == 0 || number % flush_period == 0;
#pragma unroll
        for (int lane = 0; lane < Read::across; lane++) {
            if (count == 0 && fold == DXI_MOMENTS)
                states[lane].shift = dxi_first_shift(decode(lane, Read::element(first, lane)));
            else if (count > 0 && due)
                dxi_flush_sums(fold, &states[lane], double(count));
        }
    }

    /* Takes a member's share of the loads from `begin` up to `end`. */
    __device__ __forceinline__ void gather(const Member &me, const char *data, int64_t begin, int64_t end)
    {
        const int team_size = 1 << job.teams.size_bits;
        int64_t index = begin + me.rank;
        int64_t left = (end - index + team_size - 1) >> job.teams.size_bits;
#pragma unroll 1
        for (unsigned number = 0; left > 0; number++, left -= batch, index += batch * team_size) {
            const int filled = int(dxi_least(left, batch));
            Load loads[batch] = {};
            load_batch(loads, filled, data, index, team_size);
            prepare_for_batch(number, loads[0]);
            branch_on_fold<Read>(fold, [&](dxi_fold constant) { add_loads(constant, loads, filled); });
            count += filled * Read::along;
        }
    }

    /* Takes the few elements of a row that lie outside its aligned packs. */
    __device__ __forceinline__ void gather_edges(const Bits *row, int head, int edges)
    {
#pragma unroll 1
        for (int i = 0; i < edges; i++, count++) {
            const dxi_word element = decode(0, load_at<Bits>(row + (i < head ? i : job.count - edges + i)));
            if (fold == DXI_MOMENTS && count == 0)
                states[0].shift = dxi_first_shift(element);
            dxi_accumulate(fold, &states[0], element);
        }
    }

    __device__ __forceinline__ void gather_slot(const Member &me, int64_t slot)
    {
        const char *data = job.input + locate(job.loops, job.kept_depth, slot * Read::across).input;
        const int64_t begin = blockIdx.y * job.part_length;
        if constexpr (Read::along == 1) {
            gather(me, data, begin, dxi_least(begin + job.part_length, job.count));
        } else {
            const int head = int((0 - uintptr_t(data)) % sizeof(Load) / sizeof(Bits));
            const int64_t packs = int64_t(uint64_t(job.count - head) / Read::along);
            gather(me, data + head * sizeof(Bits), begin, dxi_least(begin + job.part_length, packs));
            if (begin + me.rank == 0)
                gather_edges(reinterpret_cast<const Bits *>(data), head,
                             int(job.count - packs * Read::along));
        }
    }
};

/* Gives a thread's share of each output of its slot, which is empty past the last slot. */
template <typename Read, bool Rescales>
__device__ __forceinline__ void gather_share(dxi_fold fold, const Reduce &job, const Member &me, int64_t slot,
                                             dxi_partial (&partials)[Read::across])
{
    Ranges<Rescales, Read::across> ranges;
#pragma unroll 1
    do {
        Gatherer<Read, Rescales> gatherer(fold, job, ranges);
        if (slot < job.teams.slots && job.count > 0)
            gatherer.gather_slot(me, slot);
#pragma unroll
        for (int lane = 0; lane < Read::across; lane++)
            partials[lane] = dxi_summarise(fold, gatherer.states[lane], double(gatherer.count));
    } while (ranges.need_another_pass(job.recipe, partials));
}

template <int Fold, typename Read>
__global__ void __launch_bounds__(block_threads, Read::resident_blocks)
    reduce_kernel(const __grid_constant__ Reduce job)
{
    const dxi_fold fold = fold_of<Fold, Read>(job.recipe);
    const Member me(job.teams);
    for (int64_t first = int64_t{blockIdx.x} * job.teams.per_block; first < job.teams.slots;
         first += int64_t{gridDim.x} * job.teams.per_block) {
        const int64_t slot = me.slot(job.teams, first);
        dxi_partial partials[Read::across];
        gather_share<Read, may_rescale<Fold, Read>>(fold, job, me, slot, partials);
        merge_team<may_rescale<Fold, Read>>(fold, job.teams, me, partials);
        if (me.rank > 0 || slot >= job.teams.slots)
            continue;
#pragma unroll
        for (int lane = 0; lane < Read::across; lane++) {
            const int64_t output = slot * Read::across + lane;
            if (job.partials)
                job.partials[blockIdx.y * job.outputs + output] = partials[lane];
            else
                deliver(fold, job, output, partials[lane]);
        }
    }
}

/* Merges a member's share of one output's parts, with several of them in flight. */
__device__ __forceinline__ dxi_partial merge_parts(const Reduce &job, const Member &me, int64_t output)
{
    constexpr int batch = 4;
    const int team_size = 1 << job.teams.size_bits;
    dxi_partial merged = {};
    for (int64_t first = me.rank; first < job.parts; first += batch * team_size) {
        dxi_partial parts[batch] = {};
#pragma unroll
        for (int i = 0; i < batch; i++) {
            if (first + i * team_size < job.parts)
                parts[i] = job.partials[(first + i * team_size) * job.outputs + output];
        }
#pragma unroll
        for (const dxi_partial &part : parts)
            merged = dxi_merge(job.recipe.fold, merged, part);
    }
    return merged;
}

__global__ void __launch_bounds__(block_threads, 2) merge_kernel(const __grid_constant__ Reduce job)
{
    const dxi_fold fold = job.recipe.fold;
    const Member me(job.teams);
    for (int64_t first = int64_t{blockIdx.x} * job.teams.per_block; first < job.outputs;
         first += int64_t{gridDim.x} * job.teams.per_block) {
        const int64_t output = me.slot(job.teams, first);
        dxi_partial partials[1] = {output < job.outputs ? merge_parts(job, me, output) : dxi_partial{}};
        merge_team</*Rescales=*/true>(fold, job.teams, me, partials);
        if (me.rank == 0 && output < job.outputs)
            deliver(fold, job, output, partials[0]);
    }
}

} // namespace
#endif
