/* Reductions of less than a batch for each output. A thread keeps enough loads in flight by taking several
 * outputs at a time, and so few elements need neither flushing nor merging. */
#ifndef DXI_REDUCE_SHORT_CUH
#define DXI_REDUCE_SHORT_CUH

#include "kernels/cuda/reduce_folds.cuh"
#include "kernels/cuda/reduce_input.cuh"
#include "kernels/cuda/reduce_ranges.cuh"

namespace
{

constexpr int outputs_per_thread = 4;
constexpr int64_t outputs_per_block = int64_t{block_threads} * outputs_per_thread;

/* Adds load number `index` of each of a thread's outputs. */
template <typename Read, bool Rescales>
__device__ __forceinline__ void
add_to_each(dxi_fold fold, const Reduce &job, int index, const int64_t (&offsets)[outputs_per_thread],
            const Ranges<Rescales, outputs_per_thread> &ranges, dxi_state (&states)[outputs_per_thread])
{
    const char *data = job.input + locate(job.loops + job.kept_depth, job.reduced_depth, index).input;
    typename Read::Load loads[outputs_per_thread];
#pragma unroll
    for (int i = 0; i < outputs_per_thread; i++)
        loads[i] = Read::load(job.recipe, data + offsets[i]);
#pragma unroll
    for (int i = 0; i < outputs_per_thread; i++) {
#pragma unroll
        for (int j = 0; j < Read::along; j++) {
            const dxi_word element = ranges.scale(i, Read::decode(job.recipe, Read::element(loads[i], j)));
            if (fold == DXI_MOMENTS && index == 0 && j == 0)
                states[i].shift = dxi_first_shift(element);
            dxi_accumulate(fold, &states[i], element);
        }
    }
}

template <typename Read, bool Rescales>
__device__ __forceinline__ void gather_outputs(dxi_fold fold, const Reduce &job,
                                               const int64_t (&offsets)[outputs_per_thread],
                                               dxi_partial (&wholes)[outputs_per_thread])
{
    Ranges<Rescales, outputs_per_thread> ranges;
#pragma unroll 1
    do {
        dxi_state states[outputs_per_thread];
#pragma unroll
        for (dxi_state &state : states)
            state = dxi_empty_state(fold);
        branch_on_fold<Read>(fold, [&](dxi_fold constant) {
#pragma unroll 1
            for (int index = 0; index < int(job.part_length); index++)
                add_to_each<Read>(constant, job, index, offsets, ranges, states);
        });
#pragma unroll
        for (int i = 0; i < outputs_per_thread; i++)
            wholes[i] = {states[i].value, states[i].residual, states[i].shift, job.recipe.count,
                         DXI_ORDINARY};
    } while (ranges.need_another_pass(job.recipe, wholes));
}

template <int Fold, typename Read>
__global__ void __launch_bounds__(block_threads, Read::resident_blocks)
    short_kernel(const __grid_constant__ Reduce job)
{
    const dxi_fold fold = fold_of<Fold, Read>(job.recipe);
    for (int64_t first = blockIdx.x * outputs_per_block + threadIdx.x; first < job.outputs;
         first += gridDim.x * outputs_per_block) {
        /* Past the end, the last output is read again and not stored. */
        int64_t offsets[outputs_per_thread];
#pragma unroll
        for (int i = 0; i < outputs_per_thread; i++)
            offsets[i] =
                locate(job.loops, job.kept_depth, dxi_least(first + i * block_threads, job.outputs - 1))
                    .input;
        dxi_partial wholes[outputs_per_thread];
        gather_outputs<Read, may_rescale<Fold, Read>>(fold, job, offsets, wholes);
#pragma unroll
        for (int i = 0; i < outputs_per_thread; i++) {
            if (first + i * block_threads < job.outputs)
                deliver(fold, job, first + i * block_threads, wholes[i]);
        }
    }
}

} // namespace
#endif
