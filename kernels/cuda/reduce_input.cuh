/* What a reduction's kernel is given, how it reads its input, and where it delivers. */
#ifndef DXI_REDUCE_INPUT_CUH
#define DXI_REDUCE_INPUT_CUH

#include "kernels/cuda/access.cuh"
#include "kernels/cuda/teams.cuh"

#include <algorithm>

namespace
{

/* As a template argument: the fold is known only at run time. DX_DTYPE_UNKNOWN says so of a dtype. */
constexpr int any_fold = -1;

/* What a thread has in flight: this many bytes, in no more than this many loads. */
constexpr int batch_bytes = 64;
constexpr int most_loads_in_batch = 16;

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

/* Reads `Along` elements of one output at a time, or one element of each of `Across` outputs. */
template <dx_dtype Dtype, typename Storage, int Along, int Across> struct Reader {
    static constexpr dx_dtype dtype = Dtype;
    static constexpr int along = Along;
    static constexpr int across = Across;
    using Bits = Storage;
    using Load = Pack<Bits, Along * Across>;
    static constexpr bool is_float = Dtype != DX_DTYPE_UNKNOWN;
    static constexpr int batch =
        is_float ? std::min<int>(batch_bytes / sizeof(Load), most_loads_in_batch) : 4;
    /* On one multiprocessor, at least. It sets how many registers a thread may have before it spills. */
    static constexpr int resident_blocks = Across == 4 ? 2 : 3;

    static __device__ __forceinline__ Load load(const dxi_recipe &recipe, const char *at)
    {
        if constexpr (Dtype == DX_DTYPE_UNKNOWN)
            return {{load_bits_at(at, dxi_bytes_of(recipe.from))}};
        else
            return load_at<Load>(at);
    }

    static __device__ __forceinline__ dxi_word decode(const dxi_recipe &recipe, Bits bits)
    {
        if constexpr (Dtype == DX_DTYPE_UNKNOWN)
            return dxi_prepare(&recipe, dxi_decode_element(recipe.from, bits));
        else
            return dxi_decode_element(Dtype, bits);
    }
};

} // namespace
#endif
