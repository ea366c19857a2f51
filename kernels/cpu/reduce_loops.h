/* The loops that add elements to a tile. Each is written once and inlined for every fold. */
#ifndef DXI_REDUCE_LOOPS_H
#define DXI_REDUCE_LOOPS_H

#include "kernels/cpu/vector.h"

enum {
    UNROLL = 4, /* Independent vectors, to hide the latency of an addition. */
    ALONG_PREFETCH = 1536,
    ACROSS_PREFETCH = 768
};

/* The fields of a state that change with each element. */
typedef struct sums {
    reals value, residual;
} sums;

/* dxi_combine() on vectors. */
DXI_INLINE reals combine(dxi_fold fold, reals a, reals b)
{
    switch (fold) {
    case DXI_PRODUCT:
        return a * b;
    case DXI_MAXIMUM:
        return choose((integers)(b > a) | (integers)(b != b), b, a); // NOLINT(misc-redundant-expression)
    case DXI_MINIMUM:
        return choose((integers)(b < a) | (integers)(b != b), b, a); // NOLINT(misc-redundant-expression)
    case DXI_INTEGER_SUM:
        return (reals)((naturals)a + (naturals)b);
    case DXI_INTEGER_PRODUCT:
        return (reals)((naturals)a * (naturals)b);
    case DXI_INTEGER_MAXIMUM:
        return choose((integers)((integers)b > (integers)a), b, a);
    default:
        return a + b;
    }
}

/* dxi_accumulate() on the vector that starts at element `index` of a row. */
DXI_INLINE sums add_vector(dxi_fold fold, bool single, sums sum, reals shift, const char *row, int64_t index)
{
    const reals elements =
        single ? load_singles((const float *)row + index) : load_words((const dxi_word *)row + index);
    if (fold != DXI_MOMENTS)
        return (sums){combine(fold, sum.value, elements), sum.residual};
    const reals deviations = elements - shift;
    return (sums){sum.value + deviations * deviations, sum.residual + deviations};
}

DXI_INLINE dxi_word element_at(bool single, const char *row, int64_t index)
{
    return dxi_real_word(single ? ((const float *)row)[index] : ((const double *)row)[index]);
}

/* Returns how many more elements a lane that has taken `done` may take before it flushes. `chains` sums
 * share them. Double has 29 bits to spare for a narrower result, and none if the result is `precise`. */
DXI_INLINE int64_t until_flush(dxi_fold fold, bool precise, int64_t done, int64_t chains)
{
    if (!dxi_flushes(fold))
        return INT64_MAX;
    const int64_t block = chains * (precise ? 64 : 2048);
    for (int64_t early = 8; fold == DXI_MOMENTS && precise && early < block; early *= 8) {
        if (done < early)
            return early - done;
    }
    return block - (done & (block - 1));
}

DXI_INLINE void add_row(dxi_fold fold, bool single, const char *row, int64_t length, dxi_state *state)
{
    const int64_t bytes = single ? sizeof(float) : sizeof(dxi_word);
    const reals shift = splat(dxi_real_word(state->shift));
    sums sum[UNROLL];
    for (int u = 0; u < UNROLL; u++)
        sum[u] = (sums){splat(dxi_identity(fold)), {0}};
    int64_t i = 0;
    for (; i + (int64_t)UNROLL * WIDTH <= length; i += (int64_t)UNROLL * WIDTH) {
        prefetch_lines(row, i * bytes + ALONG_PREFETCH, bytes * UNROLL * WIDTH);
#pragma GCC unroll 4
        for (int64_t u = 0; u < UNROLL; u++)
            sum[u] = add_vector(fold, single, sum[u], shift, row, i + u * WIDTH);
    }
    sums all = {
        combine(fold, combine(fold, sum[0].value, sum[1].value), combine(fold, sum[2].value, sum[3].value)),
        (sum[0].residual + sum[1].residual) + (sum[2].residual + sum[3].residual)};
    for (; i + WIDTH <= length; i += WIDTH)
        all = add_vector(fold, single, all, shift, row, i);
    for (int lane = 0; lane < WIDTH; lane++) {
        state->value = dxi_combine(fold, state->value, dxi_real_word(all.value[lane]));
        if (fold == DXI_MOMENTS)
            state->residual += all.residual[lane];
    }
    for (; i < length; i++)
        dxi_accumulate(fold, state, element_at(single, row, i));
}

SPECIALISED void add_along(dxi_fold fold, bool single, bool precise, dxi_rows rows, dxi_tile *tile,
                           int64_t first)
{
    const int64_t bytes = single ? sizeof(float) : sizeof(dxi_word);
    for (int64_t i = 0; i < rows.count; i++) {
        const char *row = rows.data + i * rows.stride;
        dxi_state state = dxi_lane_state(tile, first + i);
        if (fold == DXI_MOMENTS && rows.done == 0)
            state.shift = element_at(single, row, 0).real;
        for (int64_t at = 0; at < rows.length;) {
            const int64_t room = until_flush(fold, precise, rows.done + at, (int64_t)UNROLL * WIDTH);
            const int64_t length = dxi_least(room, rows.length - at);
            add_row(fold, single, row + at * bytes, length, &state);
            at += length;
            if (length == room)
                dxi_flush_sums(fold, &state, (double)(rows.done + at));
        }
        dxi_set_lane_state(tile, first + i, state);
    }
}

/* Adds a few rows to `vectors` vectors of lanes. */
DXI_INLINE void add_columns(dxi_fold fold, bool single, dxi_rows rows, dxi_tile *tile, int64_t lane,
                            int vectors)
{
    const int64_t bytes = single ? sizeof(float) : sizeof(dxi_word);
    /* Near the end of these rows, fetch the start of the next ones. */
    int64_t ahead = lane * bytes + ACROSS_PREFETCH;
    if (ahead >= rows.length * bytes)
        ahead = (int64_t)((uint64_t)(ahead - rows.length * bytes) + (uint64_t)rows.stride * DXI_ROWS_AT_ONCE);
    sums sum[UNROLL];
    reals shift[UNROLL];
#pragma GCC unroll 4
    for (int64_t u = 0; u < vectors; u++) {
        sum[u] =
            (sums){load_words(tile->value + lane + u * WIDTH), load_words(tile->residual + lane + u * WIDTH)};
        shift[u] = fold == DXI_MOMENTS ? load_words(tile->shift + lane + u * WIDTH) : (reals){0};
    }
#pragma GCC unroll 1
    for (int64_t i = 0; i < rows.count; i++) {
        const char *row = rows.data + i * rows.stride;
        prefetch_lines(row, ahead, bytes * vectors * WIDTH);
#pragma GCC unroll 4
        for (int64_t u = 0; u < vectors; u++)
            sum[u] = add_vector(fold, single, sum[u], shift[u], row, lane + u * WIDTH);
    }
#pragma GCC unroll 4
    for (int64_t u = 0; u < vectors; u++) {
        store_words(tile->value + lane + u * WIDTH, sum[u].value);
        if (fold == DXI_MOMENTS)
            store_words(tile->residual + lane + u * WIDTH, sum[u].residual);
    }
}

DXI_INLINE void add_few_rows(dxi_fold fold, bool single, dxi_rows rows, dxi_tile *tile)
{
    int64_t lane = 0;
    for (; lane + (int64_t)UNROLL * WIDTH <= rows.length; lane += (int64_t)UNROLL * WIDTH)
        add_columns(fold, single, rows, tile, lane, UNROLL);
    for (; lane + WIDTH <= rows.length; lane += WIDTH)
        add_columns(fold, single, rows, tile, lane, 1);
    for (; lane < rows.length; lane++) {
        dxi_state state = dxi_lane_state(tile, lane);
        for (int64_t i = 0; i < rows.count; i++)
            dxi_accumulate(fold, &state, element_at(single, rows.data + i * rows.stride, lane));
        dxi_set_lane_state(tile, lane, state);
    }
}

SPECIALISED void add_across(dxi_fold fold, bool single, bool precise, dxi_rows rows, dxi_tile *tile)
{
    if (fold == DXI_MOMENTS && rows.done == 0) {
        for (int64_t lane = 0; lane < rows.length; lane++)
            tile->shift[lane] = element_at(single, rows.data, lane).real;
    }
    for (int64_t at = 0; at < rows.count;) {
        const int64_t room = until_flush(fold, precise, rows.done + at, 1);
        dxi_rows few = rows;
        few.data += at * rows.stride;
        few.count = dxi_least(dxi_least(DXI_ROWS_AT_ONCE, room), rows.count - at);
        add_few_rows(fold, single, few, tile);
        at += few.count;
        for (int64_t lane = 0; few.count == room && lane < rows.length; lane++) {
            dxi_state state = dxi_lane_state(tile, lane);
            dxi_flush_sums(fold, &state, (double)(rows.done + at));
            dxi_set_lane_state(tile, lane, state);
        }
    }
}

/* Cases that run BODY with the fold and the element type as constants. */
#define REAL_CASE(name)        \
    case name:                 \
        if (rows->single)      \
            BODY(name, true);  \
        else                   \
            BODY(name, false); \
        break;
#define INTEGER_CASE(name) \
    case name:             \
        BODY(name, false); \
        break;

static void along(const dxi_recipe *recipe, const dxi_rows *rows, dxi_tile *tile, int64_t first)
{
#define BODY(name, single) add_along(name, single, recipe->to == DX_FLOAT64, *rows, tile, first)
    switch (recipe->fold) {
        DXI_REAL_FOLDS(REAL_CASE)
        DXI_INTEGER_FOLDS(INTEGER_CASE)
    }
#undef BODY
}

static void across(const dxi_recipe *recipe, const dxi_rows *rows, dxi_tile *tile)
{
#define BODY(name, single) add_across(name, single, recipe->to == DX_FLOAT64, *rows, tile)
    switch (recipe->fold) {
        DXI_REAL_FOLDS(REAL_CASE)
        DXI_INTEGER_FOLDS(INTEGER_CASE)
    }
#undef BODY
}

#endif
