/* Moments have kernels of their own, and the other folds share one. This keeps that sharing cheap. */
#ifndef DXI_REDUCE_FOLDS_CUH
#define DXI_REDUCE_FOLDS_CUH

#include "kernels/cuda/reduce_readers.cuh"

namespace
{

/* As a template argument: the fold is known only at run time. */
constexpr int any_fold = -1;

/* Returns a kernel's fold, and lets the compiler drop the code of those that never reach that kernel. */
template <int Fold, typename Read> __device__ __forceinline__ dxi_fold fold_of(const dxi_recipe &recipe)
{
    const dxi_fold fold = Fold == any_fold ? recipe.fold : dxi_fold(Fold);
#define RULE_OUT(name)  \
    if (fold == (name)) \
        __builtin_unreachable();
    if constexpr (Read::elements == Elements::integers) {
        DXI_REAL_FOLDS(RULE_OUT)
    } else if constexpr (Read::elements == Elements::floats && Fold == any_fold) {
        RULE_OUT(DXI_MOMENTS)
    }
#undef RULE_OUT
    return fold;
}

/* Calls `work` with the fold as a constant, so that it need not branch for each element. */
template <typename Read, typename Work>
__device__ __forceinline__ void branch_on_fold(dxi_fold fold, Work work)
{
#define WORK_IF(name)   \
    if (fold == (name)) \
        work(name);
    if constexpr (Read::elements == Elements::floats) {
        DXI_REAL_FOLDS(WORK_IF)
    } else if constexpr (Read::elements == Elements::integers) {
        DXI_INTEGER_FOLDS(WORK_IF)
    } else {
        work(fold);
    }
#undef WORK_IF
}

} // namespace
#endif
