#include "kernels/cpu/tiling.h"

#include <string.h>

enum {
    ENOUGH_TASKS = 64,
    MOST_PARTIALS = 16 << 10,      /* One thread merges them all. */
    LEAST_BYTES_IN_PARTIAL = 4096, /* Reading fewer takes no longer than merging. */
    LONG_LOOP = 16,                /* A shorter one cannot keep vectors busy. */
    ROW_TILE_BYTES = 256 << 10
};

int64_t dxi_cpu_max_parts(int64_t outputs, int64_t count)
{
    /* A part must outweigh its partial results, and many outputs make enough tasks unsplit. */
    const int64_t worthwhile = dxi_least(count / 256, outputs * count >> 17);
    return dxi_clamp(dxi_least(worthwhile, MOST_PARTIALS / outputs), 1, ENOUGH_TASKS);
}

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
    const int64_t bytes = job->recipe.from_bytes;
    return kept->input_stride == bytes && reduced->input_stride == kept->size * bytes &&
           reduced->size >= LONG_LOOP;
}

/* For sums of pairs along rows, as of complex numbers: makes one loop of the halves and the rows, if there is
 * room for that in the output. Its stride is right for the even outputs, with which tiles start. */
static bool join_pairs(dxi_reduce_job *job)
{
    dxi_nest *kept = &job->kept;
    const dxi_loop *halves = kept->loops, *rows = kept->loops + 1;
    if (job->recipe.fold != DXI_SUM || job->recipe.casts || halves->input_stride < (int)sizeof(float) ||
        halves->size != 2 || !is_interleaved(job))
        return false;
    if (kept->depth == 1)
        return true;
    if (rows->output_stride != 2 * halves->output_stride)
        return false;
    kept->loops[0] = (dxi_loop){2 * rows->size, rows->input_stride / 2, halves->output_stride};
    kept->depth--;
    memmove(kept->loops + 1, kept->loops + 2, (size_t)(kept->depth - 1) * sizeof *kept->loops);
    return true;
}

static bool has_short_rows(const dxi_reduce_job *job)
{
    const dxi_recipe *recipe = &job->recipe;
    const int64_t bytes = recipe->from_bytes, length = job->reduced.count;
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
static void choose_reader(dxi_reduce_job *job, const dxi_loops *loops, dxi_tiling *tiling)
{
    const dxi_loop *kept = job->kept.loops, *reduced = job->reduced.loops;
    const int bytes = job->recipe.from_bytes;
    lead_with_long_loop(&job->reduced);
    if (join_pairs(job)) {
        tiling->reader = dxi_make_reader(&job->recipe, loops, false, bytes);
        tiling->reader.pairs = true;
        return;
    }
    tiling->reader = dxi_make_reader(&job->recipe, loops, true, bytes);
    if (is_interleaved(job) && job->reduced.depth == 1) {
        const int64_t joined = rows_to_join(job, tiling->reader.widens ? DXI_STAGED_LANES : DXI_TILE_LANES);
        tiling->joined_rows = joined * kept->size >= LONG_LOOP ? joined : 1;
        if (tiling->joined_rows > 1)
            return;
    }
    /* A few outputs whose elements lie among each other stay together, so that their cache lines are read
     * once. */
    if (reduced->size < LONG_LOOP * kept->size || dxi_distance(kept) >= dxi_distance(reduced))
        lead_with_long_loop(&job->kept);
    const bool has_short_loop = kept->size < LONG_LOOP || reduced->size < LONG_LOOP;
    const bool across =
        has_short_loop ? kept->size > reduced->size : dxi_distance(kept) < dxi_distance(reduced);
    tiling->reader = dxi_make_reader(&job->recipe, loops, across, (across ? kept : reduced)->input_stride);
    tiling->has_short_rows = has_short_rows(job);
}

static int64_t tile_lanes(const dxi_reduce_job *job, const dxi_reader *reader)
{
    const dxi_loop *row = job->reduced.loops;
    if (reader->across)
        return dxi_is_staged(reader) ? DXI_STAGED_LANES : DXI_TILE_LANES;
    if (dxi_distance(job->kept.loops) < dxi_distance(row))
        return DXI_STAGED_LANES;
    const int64_t length = row->size + !row->size;
    const int64_t elements =
        dxi_is_staged(reader) ? DXI_STAGED_ELEMENTS : ROW_TILE_BYTES / job->recipe.from_bytes;
    return dxi_clamp(elements / length, 1, DXI_STAGED_LANES) * (reader->pairs ? 2 : 1);
}

static void choose_parts(const dxi_reduce_job *job, dxi_tiling *tiling)
{
    const int64_t count = job->reduced.count;
    const int64_t worthwhile = count / (LEAST_BYTES_IN_PARTIAL / job->recipe.from_bytes);
    const int64_t parts =
        dxi_least(dxi_least(job->max_parts, worthwhile), dxi_divide_up(ENOUGH_TASKS, tiling->tiles));
    tiling->part_length = parts > 1 ? dxi_divide_up(count, parts) : count;
    tiling->parts = parts > 1 ? dxi_divide_up(count, tiling->part_length) : 1;
}

dxi_tiling dxi_choose_tiling(dxi_reduce_job *job, const dxi_loops *loops)
{
    dxi_tiling tiling = {0};
    choose_reader(job, loops, &tiling);
    tiling.tile_lanes = tile_lanes(job, &tiling.reader);
    tiling.tiles_per_loop = dxi_divide_up(job->kept.loops[0].size, tiling.tile_lanes);
    tiling.tiles = job->kept.count / job->kept.loops[0].size * tiling.tiles_per_loop;
    choose_parts(job, &tiling);
    return tiling;
}
