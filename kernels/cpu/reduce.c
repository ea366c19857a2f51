/* The one skeleton of every CPU reduction. A task takes a tile of neighbouring outputs through one part
 * of their elements. Tiles and parts follow from sizes and strides alone, so the number of threads
 * cannot change a result. */
#include "kernels/cpu/reader.h"

#include <stdatomic.h>
#include <string.h>

enum {
    ENOUGH_TASKS = 64,
    MOST_PARTIALS = 16 << 10,      /* One thread merges them all. */
    LEAST_BYTES_IN_PARTIAL = 2048, /* Reading fewer takes no longer than merging. */
    LONG_LOOP = 16,                /* A shorter one cannot keep vectors busy. */
    ROW_TILE_BYTES = 128 << 10
};

typedef struct reduction {
    const dxi_reduce_job *job;
    dxi_reader reader;
    int64_t tile_lanes, tiles_per_loop, tiles;
    int64_t parts, part_length;
    _Atomic uint64_t *decided; /* If there are parts: a bit for each tile whose results one has decided. */
} reduction;

typedef struct task {
    int64_t tile, part;
    int64_t first;   /* Of the outputs. */
    dxi_place place; /* Of that output. */
    int64_t count;   /* Of each output's elements. */
} task;

int64_t dxi_cpu_max_parts(int64_t outputs, int64_t count)
{
    /* A part must outweigh its partial results, and many outputs make enough tasks unsplit. */
    const int64_t worthwhile = dxi_least(count / 256, outputs * count >> 17);
    return dxi_clamp(dxi_least(worthwhile, MOST_PARTIALS / outputs), 1, ENOUGH_TASKS);
}

/* Running a task. */

/* Starts the tile anew, and adds the task's elements, a run of the innermost reduced loop at a time. */
static void fill_tile(const reduction *work, const dxi_reader *reader, const task *t, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    const int64_t lane_stride = job->kept.loops[0].input_stride, step = job->reduced.loops[0].input_stride;
    reader->loops->start(job->recipe.fold, tile);
    for (int64_t done = 0; done < t->count && !dxi_is_decided(&job->recipe, tile);) {
        const dxi_place place = dxi_locate(&job->reduced, t->part * work->part_length + done);
        const char *data = job->input + t->place.input + place.input;
        const int64_t length = dxi_least(t->count - done, place.left);
        const dxi_rows rows = reader->across ? (dxi_rows){data, length, tile->lanes, step, lane_stride}
                                             : (dxi_rows){data, tile->lanes, length, lane_stride, step};
        dxi_read_rows(reader, rows, done, tile);
        done += length;
    }
}

static dxi_partial summarise_lane(const reduction *work, const task *t, const dxi_tile *tile, int64_t lane)
{
    return dxi_summarise(work->job->recipe.fold, dxi_lane_state(tile, lane), (double)t->count);
}

static dxi_partial *partials_of(const reduction *work, const task *t)
{
    return work->job->partials + t->part * work->job->kept.count + t->first;
}

static void hand_over_tile(const reduction *work, const task *t, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    if (work->parts == 1) {
        work->reader.loops->deliver(&job->recipe, tile, job->outputs, t->place.output,
                                    job->kept.loops[0].output_stride);
        return;
    }
    for (int64_t lane = 0; lane < tile->lanes; lane++)
        partials_of(work, t)[lane] = summarise_lane(work, t, tile, lane);
    if (dxi_is_decided(&job->recipe, tile))
        atomic_fetch_or_explicit(work->decided, (uint64_t)1 << t->tile, memory_order_relaxed);
}

/* Replaces what was handed over for the lanes whose elements lie in that range. */
static void redo_in_range(const reduction *work, const task *t, dxi_range range, const int8_t *ranges,
                          dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    if (!memchr(ranges, range, (size_t)tile->lanes))
        return;
    const dxi_reader scaled = dxi_scaled_reader(work->reader, dxi_scale_of(range));
    fill_tile(work, &scaled, t, tile);
    for (int64_t lane = 0; lane < tile->lanes; lane++) {
        if (ranges[lane] != range)
            continue;
        dxi_partial partial = summarise_lane(work, t, tile, lane);
        partial.range = range;
        if (work->parts > 1)
            partials_of(work, t)[lane] = partial;
        else
            dxi_deliver(DXI_MOMENTS, &job->recipe, partial, job->outputs,
                        t->place.output + lane * job->kept.loops[0].output_stride);
    }
}

static task task_at(const reduction *work, int64_t index)
{
    const dxi_reduce_job *job = work->job;
    task t = {.tile = index % work->tiles, .part = index / work->tiles};
    t.first = t.tile / work->tiles_per_loop * job->kept.loops[0].size +
              t.tile % work->tiles_per_loop * work->tile_lanes;
    t.place = dxi_locate(&job->kept, t.first);
    t.count = dxi_least(work->part_length, job->reduced.count - t.part * work->part_length);
    if (work->parts > 1 && atomic_load_explicit(work->decided, memory_order_relaxed) >> t.tile & 1)
        t.count = 0;
    return t;
}

static void reduce_tile(const void *shared, int64_t index)
{
    const reduction *work = shared;
    const task t = task_at(work, index);
    dxi_tile tile;
    tile.lanes = dxi_least(work->tile_lanes, t.place.left);
    fill_tile(work, &work->reader, &t, &tile);

    int8_t ranges[DXI_TILE_LANES];
    const bool rescales = t.count > 0 && dxi_may_rescale(&work->job->recipe) &&
                          work->reader.loops->find_ranges(&work->job->recipe, &tile, ranges);
    hand_over_tile(work, &t, &tile);
    if (rescales) {
        redo_in_range(work, &t, DXI_TINY, ranges, &tile);
        redo_in_range(work, &t, DXI_HUGE, ranges, &tile);
    }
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
        dxi_deliver(job->recipe.fold, &job->recipe, job->partials[i], job->outputs,
                    dxi_locate(&job->kept, i).output);
}

/* Choosing the tasks. */

/* Leads with the first long loop, or else the longest. */
static void lead_with_long_loop(dxi_nest *nest)
{
    int lead = 0;
    for (int i = 1; i < nest->depth && nest->loops[lead].size < LONG_LOOP; i++) {
        if (nest->loops[i].size > nest->loops[lead].size)
            lead = i;
    }
    dxi_move_loop_inwards(nest, lead, 0);
}

/* Picks the two loops that a tile runs, and returns whether its vectors go across the outputs. */
static bool choose_loops(dxi_reduce_job *job)
{
    const dxi_loop *kept = job->kept.loops, *reduced = job->reduced.loops;
    lead_with_long_loop(&job->reduced);
    /* A few outputs whose elements are interleaved stay together, so that their cache lines are read once. */
    if (reduced->size < LONG_LOOP * kept->size || dxi_distance(kept) >= dxi_distance(reduced))
        lead_with_long_loop(&job->kept);
    if (kept->size < LONG_LOOP || reduced->size < LONG_LOOP)
        return kept->size > reduced->size;
    return dxi_distance(kept) < dxi_distance(reduced);
}

static int64_t tile_lanes(const reduction *work)
{
    const dxi_reduce_job *job = work->job;
    const dxi_loop *row = job->reduced.loops;
    if (work->reader.across)
        return dxi_is_staged(&work->reader) ? DXI_STAGED_LANES : DXI_TILE_LANES;
    if (dxi_distance(job->kept.loops) < dxi_distance(row))
        return DXI_STAGED_LANES;
    const int64_t length = row->size + !row->size;
    const int64_t elements =
        dxi_is_staged(&work->reader) ? DXI_STAGED_ELEMENTS : ROW_TILE_BYTES / dxi_bytes_of(job->recipe.from);
    return dxi_clamp(elements / length, 1, DXI_STAGED_LANES);
}

static void choose_parts(reduction *work)
{
    const dxi_reduce_job *job = work->job;
    const int64_t count = job->reduced.count;
    const int64_t worthwhile = count / (LEAST_BYTES_IN_PARTIAL / dxi_bytes_of(job->recipe.from));
    const int64_t parts =
        dxi_least(dxi_least(job->max_parts, worthwhile), dxi_divide_up(ENOUGH_TASKS, work->tiles));
    work->part_length = parts > 1 ? dxi_divide_up(count, parts) : count;
    work->parts = parts > 1 ? dxi_divide_up(count, work->part_length) : 1;
}

void dxi_cpu_reduce(dxi_reduce_job *job, const dxi_loops *loops, int threads)
{
    const bool across = choose_loops(job);
    const int64_t step = (across ? job->kept.loops : job->reduced.loops)->input_stride;
    _Atomic uint64_t decided = 0;
    reduction work = {job, dxi_make_reader(&job->recipe, loops, across, step), .decided = &decided};
    work.tile_lanes = tile_lanes(&work);
    work.tiles_per_loop = dxi_divide_up(job->kept.loops[0].size, work.tile_lanes);
    work.tiles = job->kept.count / job->kept.loops[0].size * work.tiles_per_loop;
    choose_parts(&work);

    const double bytes =
        (double)job->kept.count * (double)job->reduced.count * dxi_bytes_of(job->recipe.from);
    dxi_run_tasks(reduce_tile, &work, work.tiles * work.parts, bytes, threads);
    if (work.parts > 1)
        merge_parts(&work);
}
