/* What a reduction's kernel is given, and where it delivers. */
#ifndef DXI_REDUCE_INPUT_CUH
#define DXI_REDUCE_INPUT_CUH

#include "kernels/cuda/teams.cuh"

namespace
{

struct Reduce {
    dxi_recipe recipe;
    const char *input;
    dxi_outputs results;
    dxi_partial *partials; /* For each part, those of every output; NULL with a single part. */
    Teams teams;
    int64_t outputs, count;
    int64_t parts, part_length; /* The length counts loads. */
    Step step;                  /* From one load of a member to its next, if the reduced loops can step. */
    int kept_depth, reduced_depth;
    Loop loops[DX_MAX_RANK + 2]; /* The kept ones, then the reduced ones, which count loads. */
};

__device__ __forceinline__ void deliver(dxi_fold fold, const Reduce &job, int64_t output, dxi_partial partial)
{
    dxi_deliver(fold, &job.recipe, partial, job.results, locate(job.loops, job.kept_depth, output).output);
}

} // namespace
#endif
