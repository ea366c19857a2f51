/* The one skeleton of every CPU reduction. A task takes a tile of neighbouring outputs through one part
 * of their elements. Tiles and parts follow from sizes and strides alone, so the number of threads
 * cannot change a result. */
#include "kernels/cpu/cpu.h"

#include <stdlib.h>

enum {
    ENOUGH_TASKS = 64,
    MOST_PARTIALS = 16 << 10, /* One thread merges them all. */
    STAGED_LANES = 256,
    STAGED_WORDS = STAGED_LANES * DXI_ROWS_AT_ONCE,
    ROW_TILE_BYTES = 128 << 10
};

typedef struct reduction {
    const dxi_reduce_job *job;
    const dxi_loops *loops;
    bool in_place; /* The loops can read the input without staging it. */
    int64_t tile_lanes, tiles_per_loop, tiles;
    int64_t parts, part_length;
} reduction;

int64_t dxi_cpu_max_parts(int64_t outputs, int64_t count)
{
    /* A part must outweigh its partial results, and many outputs make enough tasks unsplit. */
    const int64_t worthwhile = dxi_least(count / 256, outputs * count >> 17);
    return dxi_clamp(dxi_least(worthwhile, MOST_PARTIALS / outputs), 1, ENOUGH_TASKS);
}

/* The next elements of each lane of a tile, which lie in one run of the innermost reduced loop. */
typedef struct stretch {
    const char *data;
    int64_t length, done;
} stretch;

static void add_in_place(const reduction *work, stretch next, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    const bool single = job->recipe.from == DX_FLOAT32;
    if (job->across) {
        const dxi_rows rows = {next.data, next.length, tile->lanes, job->reduced.loops[0].input_stride,
                               single,    next.done};
        work->loops->across(&job->recipe, &rows, tile);
    } else {
        const dxi_rows rows = {next.data, tile->lanes, next.length, job->kept.loops[0].input_stride,
                               single,    next.done};
        work->loops->along(&job->recipe, &rows, tile, 0);
    }
}

static void add_staged_across(const reduction *work, stretch next, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    _Alignas(64) uint64_t words[STAGED_WORDS];
    dxi_rows rows = {(const char *)words, .length = tile->lanes, .stride = STAGED_LANES * sizeof(dxi_word),
                     .done = next.done};
    for (int64_t at = 0; at < next.length; at += rows.count, rows.done += rows.count) {
        rows.count = dxi_least(DXI_ROWS_AT_ONCE, next.length - at);
        for (int64_t i = 0; i < rows.count; i++)
            work->loops->stage(&job->recipe, next.data + (at + i) * job->reduced.loops[0].input_stride,
                               job->kept.loops[0].input_stride, tile->lanes, words + i * STAGED_LANES);
        work->loops->across(&job->recipe, &rows, tile);
    }
}

/* Lanes take turns, so that interleaved ones fetch their shared cache lines once. */
static void add_staged_along(const reduction *work, stretch next, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    const int64_t stride = job->reduced.loops[0].input_stride;
    _Alignas(64) uint64_t words[STAGED_WORDS];
    dxi_rows row = {(const char *)words, .count = 1, .done = next.done};
    for (int64_t at = 0; at < next.length; at += row.length, row.done += row.length) {
        row.length = dxi_least(STAGED_WORDS, next.length - at);
        for (int64_t lane = 0; lane < tile->lanes; lane++) {
            work->loops->stage(&job->recipe, next.data + lane * job->kept.loops[0].input_stride + at * stride,
                               stride, row.length, words);
            work->loops->along(&job->recipe, &row, tile, lane);
        }
    }
}

static void add_part(const reduction *work, const char *data, int64_t begin, int64_t count, dxi_tile *tile)
{
    for (int64_t done = 0; done < count;) {
        const dxi_place place = dxi_locate(&work->job->reduced, begin + done);
        const stretch next = {data + place.input, dxi_least(count - done, place.left), done};
        if (work->in_place)
            add_in_place(work, next, tile);
        else if (work->job->across)
            add_staged_across(work, next, tile);
        else
            add_staged_along(work, next, tile);
        done += next.length;
    }
}

static void reduce_tile(const void *shared, int64_t task)
{
    const reduction *work = shared;
    const dxi_reduce_job *job = work->job;
    const int64_t part = task / work->tiles;
    const int64_t index = task % work->tiles;
    const int64_t first = index / work->tiles_per_loop * job->kept.loops[0].size +
                          index % work->tiles_per_loop * work->tile_lanes;
    const dxi_place place = dxi_locate(&job->kept, first);
    const int64_t begin = part * work->part_length;
    const int64_t count = dxi_least(work->part_length, job->reduced.count - begin);

    dxi_tile tile;
    tile.lanes = dxi_least(work->tile_lanes, place.left);
    work->loops->start(job->recipe.fold, &tile);
    if (count > 0)
        add_part(work, job->input + place.input, begin, count, &tile);
    if (work->parts == 1) {
        work->loops->deliver(&job->recipe, &tile, job->output + place.output,
                             job->kept.loops[0].output_stride);
        return;
    }
    dxi_partial *partials = job->partials + part * job->kept.count + first;
    for (int64_t lane = 0; lane < tile.lanes; lane++)
        partials[lane] = dxi_summarise(job->recipe.fold, dxi_lane_state(&tile, lane), (double)count);
}

static void merge_parts(const reduction *work)
{
    const dxi_reduce_job *job = work->job;
    const int64_t outputs = job->kept.count;
    for (int64_t part = 1; part < work->parts; part++) {
        for (int64_t i = 0; i < outputs; i++)
            job->partials[i] =
                dxi_merge(job->recipe.fold, job->partials[i], job->partials[part * outputs + i]);
    }
    for (int64_t i = 0; i < outputs; i++)
        dxi_deliver(job->recipe.fold, &job->recipe, job->partials[i],
                    job->output + dxi_locate(&job->kept, i).output);
}

static int64_t tile_lanes(const reduction *work)
{
    const dxi_reduce_job *job = work->job;
    if (job->across)
        return work->in_place ? DXI_TILE_LANES : STAGED_LANES;
    if (llabs(job->kept.loops[0].input_stride) < job->reduced.loops[0].input_stride)
        return STAGED_LANES;
    const int64_t row_bytes = job->reduced.loops[0].size * dxi_bytes_of(job->recipe.from);
    return dxi_clamp(ROW_TILE_BYTES / (row_bytes + !row_bytes), 1, STAGED_LANES);
}

void dxi_cpu_reduce(const dxi_reduce_job *job, const dxi_loops *loops, int threads)
{
    const dxi_recipe *recipe = &job->recipe;
    const int bytes = dxi_bytes_of(recipe->from);
    const dxi_loop *lanes = job->across ? job->kept.loops : job->reduced.loops;
    reduction work = {.job = job, .loops = loops};
    work.in_place = (recipe->from == DX_FLOAT32 || bytes == sizeof(dxi_word)) && !recipe->casts &&
                    !recipe->flip && lanes->input_stride == bytes;

    work.tile_lanes = tile_lanes(&work);
    work.tiles_per_loop = dxi_divide_up(job->kept.loops[0].size, work.tile_lanes);
    work.tiles = job->kept.count / job->kept.loops[0].size * work.tiles_per_loop;
    work.parts = 1;
    work.part_length = job->reduced.count;
    if (job->max_parts > 1 && work.tiles < ENOUGH_TASKS) {
        const int64_t parts = dxi_least(job->max_parts, dxi_divide_up(ENOUGH_TASKS, work.tiles));
        work.part_length = dxi_divide_up(job->reduced.count, parts);
        work.parts = dxi_divide_up(job->reduced.count, work.part_length);
    }

    const double total_bytes = (double)job->kept.count * (double)job->reduced.count * bytes;
    dxi_run_tasks(reduce_tile, &work, work.tiles * work.parts, total_bytes, threads);
    if (work.parts > 1)
        merge_parts(&work);
}
