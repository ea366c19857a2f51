/* Moments of float64 may leave a double's range, and then a thread gathers its share again, scaled. */
#ifndef DXI_REDUCE_RANGES_CUH
#define DXI_REDUCE_RANGES_CUH

#include "kernels/cuda/reduce_readers.cuh"

namespace
{

/* dxi_may_rescale(), known when a kernel is compiled. A reader of float64 never casts. */
template <int Fold, typename Read>
constexpr bool may_rescale = (Fold == DXI_MOMENTS) && Read::dtype == DX_FLOAT64;

/* The range of each of a thread's outputs. Unless `Rescales`, it compiles to nothing. */
template <bool Rescales, int Outputs> class Ranges
{
  public:
    __device__ __forceinline__ dxi_word scale(int output, dxi_word element) const
    {
        return Rescales ? dxi_real_word(element.real * dxi_scale_of(ranges[output])) : element;
    }

    /* Asks for a second pass at most, and after that one marks the partials with their ranges. */
    __device__ __forceinline__ bool need_another_pass(const dxi_recipe &recipe,
                                                      dxi_partial (&partials)[Outputs])
    {
        if (!Rescales)
            return false;
        const bool was_scaled = any_scaled();
#pragma unroll
        for (int i = 0; i < Outputs; i++) {
            if (was_scaled)
                partials[i].range = ranges[i];
            else
                ranges[i] = dxi_range_of(&recipe, partials[i]);
        }
        return !was_scaled && any_scaled();
    }

  private:
    dxi_range ranges[Outputs] = {};

    __device__ __forceinline__ bool any_scaled() const
    {
        bool scaled = false;
#pragma unroll
        for (const dxi_range range : ranges)
            scaled |= range != DXI_ORDINARY;
        return scaled;
    }
};

} // namespace
#endif
