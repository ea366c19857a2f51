/* The one skeleton of every CPU reduction: each task fills a tile, and delivers it or leaves partial results,
 * which are merged in the order of their parts. */
#include "kernels/cpu/tiling.h"

#include <stdatomic.h>
#include <string.h>

typedef struct reduction {
    const dxi_reduce_job *job;
    dxi_tiling tiling;
    bool is_trial; /* A tile is handed over only if it is decided. */
    _Atomic uint64_t
        *decided; /* With parts or on trial: a bit for each tile whose results one has decided. */
} reduction;

typedef struct task {
    int64_t tile, part;
    int64_t first;   /* Of the outputs. */
    dxi_place place; /* Of that output. */
    int64_t count;   /* Of each output's elements. */
} task;

/* Reads the rows of a few columns as fewer, longer ones, and then merges each column's lanes. Returns how
 * many rows it took, which leaves fewer than it joins. */
static int64_t fill_from_joined_rows(const reduction *work, const dxi_reader *reader, dxi_rows rows,
                                     dxi_tile *tile)
{
    const dxi_fold fold = work->job->recipe.fold;
    const int64_t columns = tile->lanes, joined = work->tiling.joined_rows;
    rows = (dxi_rows){rows.data, rows.count / joined, rows.length * joined, rows.stride * joined, rows.step};
    tile->lanes = rows.length;
    reader->loops->start(fold, tile);
    dxi_read_rows(reader, rows, 0, tile);

    /* The partials take the place of the states. Their ranges, all ordinary, overwrite the errors. */
    dxi_partials low = {tile->value, tile->residual, tile->shift, tile->error, (double)rows.count};
    reader->loops->summarise(fold, tile, low);
    for (; tile->lanes > columns; low.count *= 2) {
        const int64_t half = tile->lanes /= 2;
        const dxi_partials high = {low.value + half, low.residual + half, low.shift + half, low.range + half,
                                   low.count};
        reader->loops->merge(fold, low, high, half);
    }
    /* Flushed, the total does not round the rows that are left one by one. */
    for (int64_t lane = 0; lane < columns; lane++) {
        dxi_state state = dxi_lane_state(tile, lane);
        state.flushed = state.error = 0;
        dxi_flush_sums(fold, &state, low.count);
        dxi_set_lane_state(tile, lane, state);
    }
    return rows.count * joined;
}

/* Returns a task's elements from `done` on, as far as the innermost reduced loop runs. */
static dxi_rows rows_from(const reduction *work, const task *t, int64_t lanes, int64_t done)
{
    const dxi_reduce_job *job = work->job;
    const int64_t lane_stride = job->kept.loops[0].input_stride, step = job->reduced.loops[0].input_stride;
    const dxi_place place = dxi_locate(&job->reduced, t->part * work->tiling.part_length + done);
    const char *data = job->input + t->place.input + place.input;
    const int64_t length = dxi_least(t->count - done, place.left);
    return work->tiling.reader.across ? (dxi_rows){data, length, lanes, step, lane_stride}
                                      : (dxi_rows){data, lanes, length, lane_stride, step};
}

/* Starts the tile anew, and adds the task's elements. */
static void fill_tile(const reduction *work, const dxi_reader *reader, const task *t, dxi_tile *tile)
{
    if (work->tiling.has_short_rows && reader->scale == 1) {
        reader->loops->start_from_short_rows(reader->recipe, work->job->input + t->place.input, t->count,
                                             tile);
        return;
    }
    int64_t done = 0;
    if (work->tiling.joined_rows > 1 && t->count >= work->tiling.joined_rows)
        done = fill_from_joined_rows(work, reader, rows_from(work, t, tile->lanes, 0), tile);
    else
        reader->loops->start(reader->recipe->fold, tile);
    while (done < t->count && !dxi_is_decided(reader->recipe, tile)) {
        const dxi_rows rows = rows_from(work, t, tile->lanes, done);
        dxi_read_rows(reader, rows, done, tile);
        done += reader->across ? rows.count : rows.length;
    }
}

static int64_t part_count(const reduction *work, int64_t part)
{
    return dxi_least(work->tiling.part_length, work->job->reduced.count - part * work->tiling.part_length);
}

/* Returns a part's partials from output `first` on. They take no more room than as many dxi_partial. */
static dxi_partials partials_of(const reduction *work, int64_t part, int64_t first)
{
    const int64_t outputs = work->job->kept.count, all = work->tiling.parts * outputs;
    double *value = (double *)work->job->partials + part * outputs + first;
    return (dxi_partials){value, value + all, value + 2 * all, value + 3 * all,
                          (double)part_count(work, part)};
}

static void hand_over_tile(const reduction *work, const task *t, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    const dxi_loops *loops = work->tiling.reader.loops;
    const bool is_decided = (work->is_trial || work->tiling.parts > 1) && dxi_is_decided(&job->recipe, tile);
    if (is_decided)
        atomic_fetch_or_explicit(work->decided, (uint64_t)1 << t->tile, memory_order_relaxed);
    if (work->tiling.parts > 1)
        loops->summarise(job->recipe.fold, tile, partials_of(work, t->part, t->first));
    else if (is_decided || !work->is_trial)
        loops->deliver(&job->recipe, tile, job->outputs, t->place.output, job->kept.loops[0].output_stride);
}

/* Replaces what was handed over for the lanes whose elements lie in that range. */
static void redo_in_range(const reduction *work, const task *t, dxi_range range, const int8_t *ranges,
                          dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    if (!memchr(ranges, range, (size_t)tile->lanes))
        return;
    const dxi_reader scaled = dxi_scaled_reader(work->tiling.reader, dxi_scale_of(range));
    fill_tile(work, &scaled, t, tile);
    for (int64_t lane = 0; lane < tile->lanes; lane++) {
        if (ranges[lane] != range)
            continue;
        dxi_partial partial = dxi_summarise(DXI_MOMENTS, dxi_lane_state(tile, lane), (double)t->count);
        partial.range = range;
        if (work->tiling.parts > 1)
            dxi_set_partial(DXI_MOMENTS, partials_of(work, t->part, t->first), lane, partial);
        else
            dxi_deliver(DXI_MOMENTS, &job->recipe, partial, job->outputs,
                        t->place.output + lane * job->kept.loops[0].output_stride);
    }
}

static task task_at(const reduction *work, int64_t index)
{
    const dxi_reduce_job *job = work->job;
    task t = {.tile = index % work->tiling.tiles, .part = index / work->tiling.tiles};
    t.first = t.tile / work->tiling.tiles_per_loop * job->kept.loops[0].size +
              t.tile % work->tiling.tiles_per_loop * work->tiling.tile_lanes;
    t.place = dxi_locate(&job->kept, t.first);
    t.count = part_count(work, t.part);
    if (work->tiling.parts > 1 && atomic_load_explicit(work->decided, memory_order_relaxed) >> t.tile & 1)
        t.count = 0;
    return t;
}

static void reduce_tile(const void *shared, int64_t index)
{
    const reduction *work = shared;
    const task t = task_at(work, index);
    dxi_tile tile;
    tile.lanes = dxi_least(work->tiling.tile_lanes, t.place.left);
    fill_tile(work, &work->tiling.reader, &t, &tile);

    int8_t ranges[DXI_TILE_LANES];
    const bool rescales = t.count > 0 && dxi_may_rescale(&work->job->recipe) &&
                          work->tiling.reader.loops->find_ranges(&work->job->recipe, &tile, ranges);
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
    const dxi_fold fold = job->recipe.fold;
    dxi_partials merged = partials_of(work, 0, 0);
    for (int64_t part = 1; part < work->tiling.parts; part++) {
        work->tiling.reader.loops->merge(fold, merged, partials_of(work, part, 0), outputs);
        merged.count += (double)part_count(work, part);
    }
    for (int64_t i = 0; i < outputs; i++)
        dxi_deliver(fold, &job->recipe, dxi_partial_at(fold, merged, i), job->outputs,
                    dxi_locate(&job->kept, i).output);
}

/* The first elements often decide any or all. Then no thread need wake, and there is nothing to merge. */
static bool deliver_if_decided_early(const reduction *work)
{
    enum { FIRST_ELEMENTS = 256 };
    if (work->job->recipe.to != DX_BOOL || work->tiling.tiles > 1 || work->tiling.parts == 1)
        return false;
    reduction first = *work;
    first.tiling.parts = 1;
    first.tiling.part_length = FIRST_ELEMENTS;
    first.is_trial = true;
    reduce_tile(&first, 0);
    return *work->decided != 0;
}

void dxi_cpu_reduce(dxi_reduce_job *job, const dxi_loops *loops, int threads)
{
    _Atomic uint64_t decided = 0;
    const reduction work = {job, dxi_choose_tiling(job, loops), .decided = &decided};
    if (deliver_if_decided_early(&work))
        return;
    const double bytes = (double)job->kept.count * (double)job->reduced.count * job->recipe.from_bytes;
    dxi_run_tasks(reduce_tile, &work, work.tiling.tiles * work.tiling.parts, bytes, threads);
    if (work.tiling.parts > 1)
        merge_parts(&work);
}
