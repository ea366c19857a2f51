/* Reductions and broadcast_to on tensors of any size, on the CPU or a CUDA device. A plan is made
 * once from symbolic shapes and then runs for every size that meets its requirements.
 * docs/kernels.md gives the operators' meaning. Link with libdimexpr_kernels. */
#ifndef DIMEXPR_KERNELS_H
#define DIMEXPR_KERNELS_H

#include <dimexpr/graph.h>

#include <dlpack/dlpack.h>

DX_BEGIN_DECLS

/** DLPack's type code for bool (8 bits), which its headers name only from version 0.8. */
#define DX_DL_BOOL 6

/** Immutable, so any number of threads may run it at once. It outlives its graph and context. */
typedef struct dx_plan dx_plan;

/** An instruction set for the CPU loops. */
typedef enum dx_isa { DX_ISA_BEST, DX_ISA_PORTABLE, DX_ISA_AVX2, DX_ISA_AVX512 } dx_isa;

/** Returns whether this build can use `isa` on this CPU. */
DX_API bool dx_isa_available(dx_isa isa);

/** Start from `{.size = sizeof(dx_run_options)}`: 0 is every field's default, and later releases may
 *  add fields at the end. */
typedef struct dx_run_options {
    size_t size;
    void *workspace;       /**< On the tensors' device, aligned to 16 bytes, for one run at a time. */
    size_t workspace_size; /**< At least what dx_plan_measure() gave. */
    void *stream;          /**< A cudaStream_t. The CPU ignores it. */
    int threads;           /**< The most CPU threads to use; 0 leaves it to OpenMP. */
    dx_isa isa;
} dx_run_options;

/* Graphs. */

/** Returns a plan for the caller to free; the context's allocator must outlive it. The plan computes
 *  the graph's outputs from its inputs, each in order. Returns NULL with DX_ERR_SHAPE if the graph has
 *  an error. It gives DX_ERR_ARGUMENT if the graph has no input or no output, or if an output needs a
 *  constant, an operator or dtype that has no kernel, or a size that the inputs do not decide. A node that a
 *  custom rule inferred has no kernel, whatever its name. */
DX_API dx_plan *dx_plan_new(dx_graph *graph);

/** Frees the plan. Accepts NULL. */
DX_API void dx_plan_free(dx_plan *plan);

/** Describes what a run on these inputs needs, without reading their `data`. On entry each output's
 *  `shape` has room for `ndim` sizes; DX_MAX_RANK is always enough. Sets each output's `device`,
 *  `dtype`, `ndim` and sizes, and `*workspace_size`, which depends only on the inputs' shapes and
 *  device. Fails as dx_plan_run() does. */
DX_API DX_NODISCARD dx_status dx_plan_measure(const dx_plan *plan, const DLTensor *inputs, size_t input_count,
                                              DLTensor *outputs, size_t output_count, size_t *workspace_size,
                                              const char **why);

/** Fills the outputs, which are compact and row-major. Inputs may have any strides. A run allocates
 *  nothing, though OpenMP does when it first starts its threads. On a CUDA device a run queues its work on
 *  the stream and does not wait. `options` may be NULL.
 *
 *  Before anything is written it returns DX_ERR_SHAPE for a wrong shape or dtype or a broken
 *  requirement; DX_ERR_DOMAIN for a size beyond int64; DX_ERR_DEVICE for tensors on different devices,
 *  or a device or instruction set that is absent; and DX_ERR_ARGUMENT for the rest, such as a short
 *  workspace or an output that overlaps another tensor. A launch that fails gives DX_ERR_DEVICE.
 *  On failure `*why`, unless `why` is NULL, names the cause; that text lives as long as the plan. */
DX_API DX_NODISCARD dx_status dx_plan_run(const dx_plan *plan, const DLTensor *inputs, size_t input_count,
                                          const DLTensor *outputs, size_t output_count,
                                          const dx_run_options *options, const char **why);

/** Writes why dx_plan_run() would refuse these arguments before it starts, with the actual sizes, or "" if
 *  it would not. With NULL for `outputs` it looks at the inputs alone, as dx_plan_measure() does. It takes
 *  `text` and returns a length as dx_program_explain() does, reads no `data`, allocates nothing and cannot
 *  fail. */
DX_API size_t dx_plan_explain(const dx_plan *plan, const DLTensor *inputs, size_t input_count,
                              const DLTensor *outputs, size_t output_count, const dx_run_options *options,
                              char *text, size_t size);

/* Single operators. */

/** Start from `{.size = sizeof(dx_reduction)}`, as for dx_run_options. */
typedef struct dx_reduction {
    size_t size;
    const char *op;      /**< variance, var, std, var_mean, sum, prod, mean, max, min, all or any. */
    const int64_t *axes; /**< An empty list means every axis. */
    size_t axis_count;
    double correction;  /**< Only for var, std and var_mean. */
    dx_dtype out_dtype; /**< DX_DTYPE_UNKNOWN leaves it to the operator. */
    bool keepdim;
} dx_reduction;

/** These two return a plan of one operator, as dx_plan_new() does, for every input that has the dtype
 *  and rank of `like`. In `shape`, -1 keeps the input's size. The plan of var_mean has two outputs: the
 *  variance, then the mean. */
DX_API dx_plan *dx_plan_reduce(dx_ctx *ctx, const DLTensor *like, const dx_reduction *reduction);
DX_API dx_plan *dx_plan_broadcast_to(dx_ctx *ctx, const DLTensor *like, const int64_t *shape, size_t rank);

/** These two plan, run once and free the plan, and record any failure in the context. On the CPU the
 *  context lends a workspace if `options` has none. To run often, keep a plan instead. So must var_mean,
 *  which has two outputs: here it is DX_ERR_ARGUMENT. */
DX_API dx_status dx_reduce(dx_ctx *ctx, const DLTensor *input, const dx_reduction *reduction,
                           const DLTensor *output, const dx_run_options *options);
/** The target shape is the output's. */
DX_API dx_status dx_broadcast_to(dx_ctx *ctx, const DLTensor *input, const DLTensor *output,
                                 const dx_run_options *options);

DX_END_DECLS
#endif
