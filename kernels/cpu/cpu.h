/* The CPU back end: drivers that split the work, over loops that are built once per instruction set. */
#ifndef DXI_CPU_H
#define DXI_CPU_H

#include "kernels/job.h"

enum {
    DXI_LONGEST_SHORT_ROW = 4,
    DXI_TILE_LANES = 1024,
    DXI_TILE_ROOM = DXI_TILE_LANES + 24 /* Keeps the arrays below out of each other's cache sets. */
};

/* The states of neighbouring outputs, field by field so that vectors can run across them. */
typedef struct dxi_tile {
    _Alignas(64) double value[DXI_TILE_ROOM]; /* Words; GCC will not vectorise over an array of unions. */
    double residual[DXI_TILE_ROOM], shift[DXI_TILE_ROOM], flushed[DXI_TILE_ROOM], error[DXI_TILE_ROOM];
    int64_t lanes;
} dxi_tile;

/* The partial results of one part, field by field, so that a fold touches only those that it has. They all
 * have the same count. */
typedef struct dxi_partials {
    double *value, *residual, *shift, *range;
    double count;
} dxi_partials;

/* `count` rows, `stride` bytes apart, of `length` elements, `step` bytes apart. Neither number is 0. Only
 * `gather` takes a step that is not the width of an element. */
typedef struct dxi_rows {
    const char *data;
    int64_t count, length, stride, step;
} dxi_rows;

/* Part of a broadcast's two innermost loops. */
typedef struct dxi_patch {
    const char *input;
    char *output;
    int64_t rows, row_stride, length;
    bool streams; /* The output is too large to be worth caching. */
} dxi_patch;

/* These neither allocate nor fail. */
typedef struct dxi_loops {
    /* Copies the rows' elements, one row after another. */
    void (*gather)(int bytes, const dxi_rows *rows, char *compact);
    /* Likewise, as words that are prepared and then scaled. */
    void (*widen)(const dxi_recipe *recipe, const dxi_rows *rows, double scale, uint64_t *words);
    /* These give a prepared word that stands for each column, if `across`, or each row, and need room for one
     * more. The first serves max, min, any and all, and the second sums of integers of up to 32 bits. */
    void (*select)(const dxi_recipe *recipe, const dxi_rows *rows, bool across, uint64_t *words);
    void (*sum)(const dxi_recipe *recipe, const dxi_rows *rows, bool across, uint64_t *words);
    /* Empties the tile. */
    void (*start)(dxi_fold fold, dxi_tile *tile);
    /* Empties it and adds row i to lane i, for a sum or moments of float32 or float64. The rows touch, and
     * have 2 to DXI_LONGEST_SHORT_ROW elements. */
    void (*start_from_short_rows)(const dxi_recipe *recipe, const char *data, int64_t length, dxi_tile *tile);
    /* These add all of row i, or element i of every row, to lane i, which has taken `done` elements. The rows
     * hold words, or narrower floats of the recipe's dtype. */
    void (*along)(const dxi_recipe *recipe, const dxi_rows *rows, int64_t done, dxi_tile *tile);
    void (*across)(const dxi_recipe *recipe, const dxi_rows *rows, int64_t done, dxi_tile *tile);
    /* Sums the even elements of row i into lane 2i, and the odd ones into the next. They are float32 or
     * float64. */
    void (*along_pairs)(const dxi_recipe *recipe, const dxi_rows *rows, int64_t done, dxi_tile *tile);
    /* Stores dxi_range_of() each lane, none of which is empty. Returns false if all are ordinary. */
    bool (*find_ranges)(const dxi_recipe *recipe, const dxi_tile *tile, int8_t *ranges);
    /* Stores a partial for each lane. */
    void (*summarise)(dxi_fold fold, const dxi_tile *tile, dxi_partials partials);
    void (*merge)(dxi_fold fold, dxi_partials into, dxi_partials others, int64_t length);
    /* Stores the results from `offset` on, and spoils the tile. */
    void (*deliver)(const dxi_recipe *recipe, dxi_tile *tile, dxi_outputs outputs, int64_t offset,
                    int64_t stride);
    void (*broadcast)(const dxi_broadcast_job *job, const dxi_patch *patch);
} dxi_loops;

extern const dxi_loops dxi_portable_loops, dxi_avx2_loops, dxi_avx512_loops;

DXI_INLINE dxi_state dxi_lane_state(const dxi_tile *tile, int64_t lane)
{
    return (dxi_state){dxi_real_word(tile->value[lane]), tile->residual[lane], tile->shift[lane],
                       tile->flushed[lane], tile->error[lane]};
}

DXI_INLINE void dxi_set_lane_state(dxi_tile *tile, int64_t lane, dxi_state state)
{
    tile->value[lane] = state.value.real;
    tile->residual[lane] = state.residual;
    tile->shift[lane] = state.shift;
    tile->flushed[lane] = state.flushed;
    tile->error[lane] = state.error;
}

DXI_INLINE bool dxi_has_residual(dxi_fold fold)
{
    return fold == DXI_MOMENTS || fold == DXI_PRODUCT;
}

DXI_INLINE dxi_partial dxi_partial_at(dxi_fold fold, dxi_partials partials, int64_t i)
{
    const bool has_shift = fold == DXI_MOMENTS;
    return (dxi_partial){dxi_real_word(partials.value[i]), dxi_has_residual(fold) ? partials.residual[i] : 0,
                         has_shift ? partials.shift[i] : 0, partials.count,
                         has_shift ? (dxi_range)(int)partials.range[i] : DXI_ORDINARY};
}

DXI_INLINE void dxi_set_partial(dxi_fold fold, dxi_partials partials, int64_t i, dxi_partial partial)
{
    partials.value[i] = partial.value.real;
    if (dxi_has_residual(fold))
        partials.residual[i] = partial.residual;
    if (fold == DXI_MOMENTS) {
        partials.shift[i] = partial.shift;
        partials.range[i] = partial.range;
    }
}

/* Where an item of a nest lies, and how many items are left in its innermost loop, itself included. */
typedef struct dxi_place {
    int64_t input, output, left;
} dxi_place;

DXI_INLINE dxi_place dxi_locate(const dxi_nest *nest, int64_t index)
{
    dxi_place place = {0};
    for (int i = 0; i < nest->depth; i++) {
        const dxi_loop *loop = &nest->loops[i];
        int64_t position = index;
        if (i + 1 < nest->depth) {
            position = index % loop->size;
            index /= loop->size;
        }
        if (i == 0)
            place.left = loop->size - position;
        place.input += position * loop->input_stride;
        place.output += position * loop->output_stride;
    }
    return place;
}

/* Calls `task` once for each index below `count`, on several threads if `bytes` of work pay for them. */
typedef void dxi_task(const void *work, int64_t index);
void dxi_run_tasks(dxi_task *task, const void *work, int64_t count, double bytes, int threads);

int64_t dxi_cpu_max_parts(int64_t outputs, int64_t count);
void dxi_cpu_reduce(dxi_reduce_job *job, const dxi_loops *loops, int threads);
void dxi_cpu_broadcast(const dxi_broadcast_job *job, const dxi_loops *loops, int threads);

#endif
