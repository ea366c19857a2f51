/* The one skeleton of every CPU reduction. A task takes a tile of neighbouring outputs through one part
 * of their elements. Tiles and parts follow from sizes and strides alone, so the number of threads
 * cannot change a result. */
#include "kernels/cpu/reader.h"

#include <stdatomic.h>
#include <string.h>

enum {
    ENOUGH_TASKS = 64,
    MOST_PARTIALS = 16 << 10,      /* One thread merges them all. */
    LEAST_BYTES_IN_PARTIAL = 4096, /* Reading fewer takes no longer than merging. */
    LONG_LOOP = 16,                /* A shorter one cannot keep vectors busy. */
    ROW_TILE_BYTES = 256 << 10
};

typedef struct reduction {
    const dxi_reduce_job *job;
    dxi_reader reader;
    int64_t tile_lanes, tiles_per_loop, tiles;
    int64_t parts, part_length;
    bool has_short_rows;       /* For start_from_short_rows(). */
    int64_t joined_rows;       /* So many short rows that touch are read as one. */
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

/* Reads the rows of a few columns as fewer, longer ones, and then merges each column's lanes. Returns how
 * many rows it took, which leaves fewer than it joins. */
static int64_t fill_from_joined_rows(const reduction *work, const dxi_reader *reader, dxi_rows rows,
                                     dxi_tile *tile)
{
    const dxi_fold fold = work->job->recipe.fold;
    const int64_t columns = tile->lanes, joined = work->joined_rows;
    rows = (dxi_rows){rows.data, rows.count / joined, rows.length * joined, rows.stride * joined, rows.step};
    tile->lanes = rows.length;
    reader->loops->start(fold, tile);
    dxi_read_rows(reader, rows, 0, tile);

    dxi_partials low = {tile->value, tile->residual, tile->shift, tile->error, (double)rows.count};
    reader->loops->summarise(fold, tile, low);
    for (; tile->lanes > columns; low.count *= 2) {
        const int64_t half = tile->lanes /= 2;
        const dxi_partials high = {low.value + half, low.residual + half, low.shift + half, low.range + half,
                                   low.count};
        reader->loops->merge(fold, low, high, half);
    }
    for (int64_t lane = 0; lane < columns; lane++)
        tile->flushed[lane] = tile->error[lane] = 0;
    return rows.count * joined;
}

/* Returns a task's elements from `done` on, as far as the innermost reduced loop runs. */
static dxi_rows rows_from(const reduction *work, const task *t, int64_t lanes, int64_t done)
{
    const dxi_reduce_job *job = work->job;
    const int64_t lane_stride = job->kept.loops[0].input_stride, step = job->reduced.loops[0].input_stride;
    const dxi_place place = dxi_locate(&job->reduced, t->part * work->part_length + done);
    const char *data = job->input + t->place.input + place.input;
    const int64_t length = dxi_least(t->count - done, place.left);
    return work->reader.across ? (dxi_rows){data, length, lanes, step, lane_stride}
                               : (dxi_rows){data, lanes, length, lane_stride, step};
}

/* Starts the tile anew, and adds the task's elements. */
static void fill_tile(const reduction *work, const dxi_reader *reader, const task *t, dxi_tile *tile)
{
    if (work->has_short_rows && reader->scale == 1) {
        reader->loops->start_from_short_rows(reader->recipe, work->job->input + t->place.input, t->count,
                                             tile);
        return;
    }
    int64_t done = 0;
    if (work->joined_rows > 1 && t->count >= work->joined_rows)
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
    return dxi_least(work->part_length, work->job->reduced.count - part * work->part_length);
}

/* Returns a part's partials from output `first` on. They take no more room than as many dxi_partial. */
static dxi_partials partials_of(const reduction *work, int64_t part, int64_t first)
{
    const int64_t outputs = work->job->kept.count, all = work->parts * outputs;
    double *value = (double *)work->job->partials + part * outputs + first;
    return (dxi_partials){value, value + all, value + 2 * all, value + 3 * all,
                          (double)part_count(work, part)};
}

static void hand_over_tile(const reduction *work, const task *t, dxi_tile *tile)
{
    const dxi_reduce_job *job = work->job;
    if (work->parts == 1) {
        work->reader.loops->deliver(&job->recipe, tile, job->outputs, t->place.output,
                                    job->kept.loops[0].output_stride);
        return;
    }
    work->reader.loops->summarise(job->recipe.fold, tile, partials_of(work, t->part, t->first));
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
        dxi_partial partial = dxi_summarise(DXI_MOMENTS, dxi_lane_state(tile, lane), (double)t->count);
        partial.range = range;
        if (work->parts > 1)
            dxi_set_partial(DXI_MOMENTS, partials_of(work, t->part, t->first), lane, partial);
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
    t.count = part_count(work, t.part);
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
    const dxi_fold fold = job->recipe.fold;
    dxi_partials merged = partials_of(work, 0, 0);
    for (int64_t part = 1; part < work->parts; part++) {
        work->reader.loops->merge(fold, merged, partials_of(work, part, 0), outputs);
        merged.count += (double)part_count(work, part);
    }
    for (int64_t i = 0; i < outputs; i++)
        dxi_deliver(fold, &job->recipe, dxi_partial_at(fold, merged, i), job->outputs,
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

/* Whether the elements of the innermost kept loop's outputs alternate, with no gaps. */
static bool is_interleaved(const dxi_reduce_job *job)
{
    const dxi_loop *kept = job->kept.loops, *reduced = job->reduced.loops;
    const int64_t bytes = dxi_bytes_of(job->recipe.from);
    return kept->input_stride == bytes && reduced->input_stride == kept->size * bytes &&
           reduced->size >= LONG_LOOP;
}

/* For sums of complex numbers along rows: makes one loop of the halves and the rows, if there is room for
 * that in the output. Its stride is right for the even outputs, with which tiles start. */
static bool join_pairs(dxi_reduce_job *job)
{
    dxi_nest *kept = &job->kept;
    const dxi_loop *halves = kept->loops, *rows = kept->loops + 1;
    if (job->recipe.fold != DXI_SUM || job->recipe.casts || halves->input_stride < (int)sizeof(float) ||
        halves->size != 2 || !is_interleaved(job) || kept->depth == 1 ||
        rows->output_stride != 2 * halves->output_stride)
        return false;
    kept->loops[0] = (dxi_loop){2 * rows->size, rows->input_stride / 2, halves->output_stride};
    kept->depth--;
    memmove(kept->loops + 1, kept->loops + 2, (size_t)(kept->depth - 1) * sizeof *kept->loops);
    return true;
}

static bool has_short_rows(const dxi_reduce_job *job)
{
    const dxi_recipe *recipe = &job->recipe;
    const int64_t bytes = dxi_bytes_of(recipe->from), length = job->reduced.count;
    return dxi_flushes(recipe->fold) && !recipe->casts && bytes >= (int)sizeof(float) && length >= 2 &&
           length <= DXI_LONGEST_SHORT_ROW && job->reduced.depth == 1 &&
           job->reduced.loops[0].input_stride == bytes && job->kept.loops[0].input_stride == length * bytes;
}

/* Returns a power of two that is as large as a tile and the number of rows make worthwhile. */
static int64_t rows_to_join(const dxi_reduce_job *job, int64_t most_lanes)
{
    const int64_t most = dxi_least(most_lanes / job->kept.loops[0].size, job->reduced.count / LONG_LOOP);
    int64_t joined = 1;
    while (2 * joined <= most)
        joined *= 2;
    return joined;
}

/* Picks the two loops that a tile runs, and which way its vectors go. */
static void choose_reader(dxi_reduce_job *job, const dxi_loops *loops, reduction *work)
{
    const dxi_loop *kept = job->kept.loops, *reduced = job->reduced.loops;
    const int bytes = dxi_bytes_of(job->recipe.from);
    lead_with_long_loop(&job->reduced);
    if (join_pairs(job)) {
        work->reader = dxi_make_reader(&job->recipe, loops, false, bytes);
        work->reader.pairs = true;
        return;
    }
    work->reader = dxi_make_reader(&job->recipe, loops, true, bytes);
    if (is_interleaved(job) && job->reduced.depth == 1) {
        const int64_t joined = rows_to_join(job, work->reader.widens ? DXI_STAGED_LANES : DXI_TILE_LANES);
        work->joined_rows = joined * kept->size >= LONG_LOOP ? joined : 1;
        if (work->joined_rows > 1)
            return;
    }
    /* A few outputs whose elements lie among each other stay together, so that their cache lines are read
     * once. */
    if (reduced->size < LONG_LOOP * kept->size || dxi_distance(kept) >= dxi_distance(reduced))
        lead_with_long_loop(&job->kept);
    const bool has_short_loop = kept->size < LONG_LOOP || reduced->size < LONG_LOOP;
    const bool across =
        has_short_loop ? kept->size > reduced->size : dxi_distance(kept) < dxi_distance(reduced);
    work->reader = dxi_make_reader(&job->recipe, loops, across, (across ? kept : reduced)->input_stride);
    work->has_short_rows = has_short_rows(job);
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
    return dxi_clamp(elements / length, 1, DXI_STAGED_LANES) * (work->reader.pairs ? 2 : 1);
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
    _Atomic uint64_t decided = 0;
    reduction work = {job, .decided = &decided};
    choose_reader(job, loops, &work);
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
