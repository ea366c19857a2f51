/* One operator on actual sizes, reduced to loops over bytes. A back end sees nothing else. */
#ifndef DXI_JOB_H
#define DXI_JOB_H

#include "kernels/fold.h"

#include <dimexpr/kernels.h>

DX_BEGIN_DECLS

/* The widest access that needs no more than a workspace's alignment. */
enum { DXI_PACK_BYTES = 16 };

/* A tensor that has been checked: its bytes and its strides fit in int64. */
typedef struct dxi_view {
    char *data;
    int rank;
    int64_t element_bytes, count;
    int64_t sizes[DX_MAX_RANK], strides[DX_MAX_RANK]; /* Strides are in bytes, and 0 if unused. */
} dxi_view;

typedef struct dxi_loop {
    int64_t size, input_stride, output_stride;
} dxi_loop;

/* One loop or more, the innermost first, with neighbours merged where the strides allow. */
typedef struct dxi_nest {
    int depth;
    int64_t count; /* The product of the sizes. */
    dxi_loop loops[DX_MAX_RANK];
} dxi_nest;

typedef struct dxi_reduce_job {
    dxi_recipe recipe;
    const char *input;
    dxi_outputs outputs;
    dxi_nest kept, reduced; /* In the order of the input's memory. Only `reduced` may have a count of 0. */
    int64_t max_parts;      /* How many ways the reduced elements may be split. */
    dxi_partial *partials;  /* Room for that many for each output, if it is more than one. */
} dxi_reduce_job;

/* Writes a compact output in units of 1, 2, 4, 8 or 16 bytes, to which it is aligned. Each unit is
 * made of `read_bytes` aligned bytes of the input, repeated if a unit of 16 is wider. */
typedef struct dxi_broadcast_job {
    const char *input;
    char *output;
    int unit_bytes, read_bytes;
    dxi_nest nest;
} dxi_broadcast_job;

/* Where a job runs. */
typedef struct dxi_target {
    dx_run_options options;
    DLDevice device;  /* Managed only if every tensor is. */
    const char **why; /* Never NULL. */
} dxi_target;

typedef struct dxi_backend {
    /* How many ways to split `count` elements for each of `outputs`, at most. Neither is 0. */
    int64_t (*max_parts)(int64_t outputs, int64_t count);
    /* May reorder the loops of each nest. */
    dx_status (*reduce)(dxi_reduce_job *job, const dxi_target *target);
    dx_status (*broadcast)(const dxi_broadcast_job *job, const dxi_target *target);
} dxi_backend;

const dxi_backend *dxi_cpu_backend(void);
/* Returns NULL in a build without CUDA. */
const dxi_backend *dxi_cuda_backend(void);

/* Fills the input and the nests of a job that has its recipe. Bit i of `axes` says that axis i is reduced.
 * The output, here and below, is not empty. */
void dxi_arrange_reduce(const dxi_view *input, uint64_t axes, const dxi_view *output, dxi_reduce_job *job);
void dxi_arrange_broadcast(const dxi_view *input, const dxi_view *output, dxi_broadcast_job *job);

/* How far apart a loop's items lie in the input. A stride of 0 counts as the farthest, so that its repeats
 * come from the cache. */
int64_t dxi_distance(const dxi_loop *loop);

void dxi_move_loop_inwards(dxi_nest *nest, int from, int to);

/* Returns whether `data` and every input stride from loop `first` outwards are multiples of `bytes`. */
bool dxi_strides_aligned(const void *data, const dxi_nest *nest, int first, int64_t bytes);

DXI_INLINE int64_t dxi_divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

DXI_INLINE int64_t dxi_clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : dxi_least(value, high);
}

DX_END_DECLS
#endif
