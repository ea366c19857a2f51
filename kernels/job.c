/* Orders and merges a tensor's axes into the loops that both back ends run. */
#include "kernels/job.h"

#include <stdlib.h>

static void push_loop(dxi_nest *nest, dxi_loop loop)
{
    if (loop.size != 1)
        nest->loops[nest->depth++] = loop;
}

static bool continues(int64_t inner_stride, int64_t inner_size, int64_t outer_stride)
{
    int64_t span;
    return !__builtin_mul_overflow(inner_stride, inner_size, &span) && span == outer_stride;
}

/* Merges neighbours that walk on from one another, and counts the items. */
static void merge_loops(dxi_nest *nest)
{
    if (nest->depth == 0)
        nest->loops[nest->depth++] = (dxi_loop){.size = 1};
    dxi_loop *inner = nest->loops;
    nest->count = inner->size;
    for (int i = 1; i < nest->depth; i++) {
        const dxi_loop outer = nest->loops[i];
        nest->count *= outer.size;
        if (continues(inner->input_stride, inner->size, outer.input_stride) &&
            continues(inner->output_stride, inner->size, outer.output_stride))
            inner->size *= outer.size;
        else
            *++inner = outer;
    }
    nest->depth = (int)(inner - nest->loops) + 1;
}

int64_t dxi_distance(const dxi_loop *loop)
{
    return loop->input_stride ? llabs(loop->input_stride) : INT64_MAX;
}

void dxi_move_loop_inwards(dxi_nest *nest, int from, int to)
{
    const dxi_loop loop = nest->loops[from];
    for (int i = from; i > to; i--)
        nest->loops[i] = nest->loops[i - 1];
    nest->loops[to] = loop;
}

static void order_loops(dxi_nest *nest)
{
    for (int i = 1; i < nest->depth; i++) {
        int place = i;
        while (place > 0 && dxi_distance(&nest->loops[place - 1]) > dxi_distance(&nest->loops[i]))
            place--;
        dxi_move_loop_inwards(nest, i, place);
    }
    merge_loops(nest);
}

void dxi_arrange_reduce(const dxi_view *input, uint64_t axes, const dxi_view *output, dxi_reduce_job *job)
{
    job->input = input->data;
    job->kept.depth = job->reduced.depth = 0;
    /* The two halves of a complex number are one more axis that is kept. */
    const int64_t from_bytes = job->recipe.from_bytes;
    push_loop(&job->kept,
              (dxi_loop){input->element_bytes / from_bytes, from_bytes, dxi_bytes_of(job->recipe.to)});
    int64_t output_stride = output->element_bytes;
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        const int64_t size = input->sizes[axis];
        const int64_t stride = input->strides[axis];
        if (axes >> axis & 1) {
            /* The order of the elements is free, so walk forwards. */
            if (stride < 0)
                job->input += (size - 1) * stride;
            if (input->count > 0)
                push_loop(&job->reduced, (dxi_loop){size, llabs(stride), 0});
        } else {
            push_loop(&job->kept, (dxi_loop){size, stride, output_stride});
            output_stride *= size;
        }
    }
    if (input->count == 0)
        push_loop(&job->reduced, (dxi_loop){.size = 0});
    order_loops(&job->kept);
    order_loops(&job->reduced);
}

bool dxi_strides_aligned(const void *data, const dxi_nest *nest, int first, int64_t bytes)
{
    uint64_t bits = (uintptr_t)data;
    for (int i = first; i < nest->depth; i++)
        bits |= (uint64_t)nest->loops[i].input_stride;
    return (bits & (uint64_t)(bytes - 1)) == 0;
}

/* Turns the innermost loop into one over wider units, and drops it if one unit holds it all. */
static void group_into_units(dxi_broadcast_job *job, int64_t items_per_unit, int64_t input_stride)
{
    dxi_nest *nest = &job->nest;
    nest->loops[0].size /= items_per_unit;
    nest->loops[0].input_stride = input_stride;
    const int depth = nest->depth;
    nest->depth = 0;
    for (int i = 0; i < depth; i++)
        push_loop(nest, nest->loops[i]);
    merge_loops(nest);
}

static bool output_fits(const dxi_broadcast_job *job, int64_t item_bytes, int64_t unit_bytes)
{
    const uint64_t run_bytes = (uint64_t)(job->nest.loops[0].size * item_bytes);
    return (((uintptr_t)job->output | run_bytes) & (uint64_t)(unit_bytes - 1)) == 0;
}

void dxi_arrange_broadcast(const dxi_view *input, const dxi_view *output, dxi_broadcast_job *job)
{
    job->input = input->data;
    job->output = output->data;
    /* An element is one more loop, over its bytes. Since the output's bytes fit in int64, at most 62
     * loops are longer than 1. */
    dxi_nest *nest = &job->nest;
    nest->depth = 1;
    nest->loops[0] = (dxi_loop){output->element_bytes, 1, 0};
    for (int axis = output->rank - 1; axis >= 0; axis--) {
        const int source = axis - (output->rank - input->rank);
        push_loop(nest, (dxi_loop){output->sizes[axis], source < 0 ? 0 : input->strides[source], 0});
    }
    merge_loops(nest);

    int bytes = DXI_PACK_BYTES;
    while (!output_fits(job, 1, bytes) || !dxi_strides_aligned(job->input, nest, 1, bytes))
        bytes /= 2;
    job->unit_bytes = job->read_bytes = bytes;
    group_into_units(job, bytes, bytes);

    if (nest->loops[0].input_stride == 0 && output_fits(job, bytes, DXI_PACK_BYTES)) {
        job->unit_bytes = DXI_PACK_BYTES;
        group_into_units(job, DXI_PACK_BYTES / bytes, 0);
    }
}
