/* The loops that add elements to a tile. Each is written once, and inlined for every fold and for
 * every width of float. Words count as float64. */
#ifndef DXI_REDUCE_LOOPS_H
#define DXI_REDUCE_LOOPS_H

#include "kernels/cpu/bands.h"
#include "kernels/cpu/vector.h"

enum { UNROLL = 4 }; /* Independent vectors, to hide the latency of an addition. */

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

/* dxi_split_exponent() on vectors. */
DXI_INLINE sums split_exponent(reals value, reals exponent)
{
    const naturals field = (naturals)value & DXI_COARSE_EXPONENT;
    /* The low bits of 2^52 count in ones. */
    const reals taken = (reals)(field >> 52 | dxi_real_word(0x1p52).bits) - (0x1p52 + 1023);
    return (sums){value * (reals)(field ^ (DXI_COARSE_EXPONENT | DXI_LEAST_FACTOR)), exponent + taken};
}

_Static_assert(BANDS <= 6, "the product of more float32 may leave a double's range");

/* A product needs this after six vectors at the latest. */
DXI_INLINE sums keep_in_range(dxi_fold fold, sums sum)
{
    return fold == DXI_PRODUCT ? split_exponent(sum.value, sum.residual) : sum;
}

/* dxi_accumulate() on the vector that starts at element `index` of a row. */
DXI_INLINE sums add_vector(dxi_fold fold, dx_dtype dtype, sums sum, reals shift, const char *row,
                           int64_t index)
{
    const reals elements = load_reals(dtype, row + index * dxi_bytes_of(dtype));
    if (fold == DXI_PRODUCT && dtype == DX_FLOAT64) {
        const sums factor = split_exponent(elements, sum.residual);
        return (sums){sum.value * factor.value, factor.residual};
    }
    if (!dxi_flushes(fold))
        return (sums){combine(fold, sum.value, elements), sum.residual};
    const reals one =
        dxi_bytes_of(dtype) <= (fold == DXI_SUM ? 4 : 2) ? opaque_one() : splat(dxi_real_word(1));
    if (fold == DXI_SUM)
        return (sums){sum.value + elements * one, sum.residual};
    const reals deviations = elements * one - shift;
    return (sums){sum.value + deviations * deviations,
                  sum.residual + (dtype == DX_FLOAT16 ? deviations * one : deviations)};
}

DXI_INLINE sums add_sums(dxi_fold fold, sums a, sums b)
{
    return (sums){combine(fold, a.value, b.value), a.residual + b.residual};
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

/* Takes whole vectors of a row in which `ways` outputs alternate. Returns their sums in the first lanes. */
DXI_INLINE sums add_vectors(dxi_fold fold, dx_dtype dtype, const char *row, int64_t length, reals shift,
                            int ways)
{
    enum { STEP = UNROLL * WIDTH };
    const int64_t bytes = dxi_bytes_of(dtype);
    sums sum[UNROLL];
    for (int u = 0; u < UNROLL; u++)
        sum[u] = (sums){splat(dxi_identity(fold)), {0}};
    int64_t i = 0;
    for (; i + STEP <= length; i += STEP) {
        prefetch_lines(row, i * bytes + PREFETCH_BYTES, bytes * STEP);
#pragma GCC unroll 4
        for (int64_t u = 0; u < UNROLL; u++) {
            if (i / STEP % 4 == 3)
                sum[u] = keep_in_range(fold, sum[u]);
            sum[u] = add_vector(fold, dtype, sum[u], shift, row, i + u * WIDTH);
        }
    }
    prefetch_lines(row, i * bytes + PREFETCH_BYTES, i < length);
    for (int u = 0; u < UNROLL; u++)
        sum[u] = keep_in_range(fold, sum[u]);
    sums all = add_sums(fold, add_sums(fold, sum[0], sum[1]), add_sums(fold, sum[2], sum[3]));
    for (; i < length; i += WIDTH)
        all = add_vector(fold, dtype, all, shift, row, i);
    all = keep_in_range(fold, all);
#pragma GCC unroll 3
    for (int half = DXI_VECTOR_BYTES / 2; half >= ways * (int)sizeof(double); half /= 2)
        all = add_sums(fold, all,
                       (sums){(reals)shift_down((naturals)all.value, half),
                              (reals)shift_down((naturals)all.residual, half)});
    return all;
}

/* Only sums go more than one way. */
DXI_INLINE void add_row(dxi_fold fold, dx_dtype dtype, const char *row, int64_t length, int ways,
                        dxi_state *states)
{
    const int64_t whole = length & -(int64_t)WIDTH;
    const sums all = add_vectors(fold, dtype, row, whole, splat(dxi_real_word(states->shift)), ways);
    for (int way = 0; way < ways; way++) {
        dxi_state *state = &states[way];
        if (dxi_has_residual(fold))
            state->residual += all.residual[way];
        if (fold == DXI_MOMENTS)
            state->value.real += all.value[way];
        else
            dxi_accumulate(fold, state, dxi_real_word(all.value[way]));
#pragma GCC unroll 1
        for (int64_t i = whole + way; i < length; i += ways)
            dxi_accumulate(fold, state, element_at(dtype, row, i));
    }
}

/* `done` counts the elements of all ways together. */
SPECIALISED void add_along(dxi_fold fold, dx_dtype dtype, int ways, bool precise, dxi_rows rows, int64_t done,
                           dxi_tile *tile)
{
    const int64_t bytes = dxi_bytes_of(dtype);
    for (int64_t i = 0; i < rows.count; i++) {
        const char *row = rows.data + i * rows.stride;
        dxi_state states[2];
        for (int way = 0; way < ways; way++)
            states[way] = dxi_lane_state(tile, i * ways + way);
        if (fold == DXI_MOMENTS && done == 0)
            states->shift = dxi_first_shift(element_at(dtype, row, 0));
        for (int64_t at = 0; at < rows.length;) {
            const int64_t room = until_flush(fold, precise, done + at, (int64_t)UNROLL * WIDTH);
            const int64_t length = dxi_least(room, rows.length - at);
            add_row(fold, dtype, row + at * bytes, length, ways, states);
            at += length;
            for (int way = 0; way < ways && length == room; way++)
                dxi_flush_sums(fold, &states[way], (double)(done + at));
        }
        for (int way = 0; way < ways; way++)
            dxi_set_lane_state(tile, i * ways + way, states[way]);
    }
}

/* Adds a few rows to `vectors` vectors of lanes. */
DXI_INLINE void add_columns(dxi_fold fold, dx_dtype dtype, dxi_rows rows, dxi_tile *tile, int64_t lane,
                            int vectors, const bands *split)
{
    const int64_t bytes = dxi_bytes_of(dtype);

    sums sum[UNROLL];
    reals shift[UNROLL];
#pragma GCC unroll 4
    for (int64_t u = 0; u < vectors; u++) {
        sum[u] =
            (sums){load_words(tile->value + lane + u * WIDTH), load_words(tile->residual + lane + u * WIDTH)};
        shift[u] = fold == DXI_MOMENTS ? load_words(tile->shift + lane + u * WIDTH) : (reals){0};
    }
    const int64_t ahead = ahead_in_band(split, lane * bytes);
    /* Unrolled, each band has loads of its own, whose stride the hardware can follow. */
#pragma GCC unroll 6
    for (int64_t i = 0; i < BANDS; i++) {
        if (i > 0 && i >= rows.count)
            break;
        const char *row = rows.data + i * rows.stride;
        prefetch_lines(row, ahead, bytes * vectors * WIDTH);
#pragma GCC unroll 4
        for (int64_t u = 0; u < vectors; u++)
            sum[u] = add_vector(fold, dtype, sum[u], shift[u], row, lane + u * WIDTH);
    }
#pragma GCC unroll 4
    for (int64_t u = 0; u < vectors; u++) {
        sum[u] = keep_in_range(fold, sum[u]);
        store_words(tile->value + lane + u * WIDTH, sum[u].value);
        if (dxi_has_residual(fold))
            store_words(tile->residual + lane + u * WIDTH, sum[u].residual);
    }
}

DXI_INLINE void add_few_rows(dxi_fold fold, dx_dtype dtype, dxi_rows rows, const bands *split, dxi_tile *tile)
{
    int64_t lane = 0;
    for (; lane + (int64_t)UNROLL * WIDTH <= rows.length; lane += (int64_t)UNROLL * WIDTH)
        add_columns(fold, dtype, rows, tile, lane, UNROLL, split);
    for (; lane + WIDTH <= rows.length; lane += WIDTH)
        add_columns(fold, dtype, rows, tile, lane, 1, split);
    for (; lane < rows.length; lane++) {
        dxi_state state = dxi_lane_state(tile, lane);
        for (int64_t i = 0; i < rows.count; i++)
            dxi_accumulate(fold, &state, element_at(dtype, rows.data + i * rows.stride, lane));
        dxi_set_lane_state(tile, lane, state);
    }
}

DXI_INLINE void add_in_bands(dxi_fold fold, dx_dtype dtype, dxi_rows rows, dxi_tile *tile)
{
    const bands split = make_bands(&rows);
    const int64_t left = rows.count % BANDS;
    for (int64_t i = 0; i < split.length + (left > 0); i++) {
        dxi_rows few = rows;
        few.data += (i < split.length ? i : rows.count - left) * rows.stride;
        few.count = i < split.length ? BANDS : left;
        few.stride = i < split.length ? split.stride : rows.stride;
        add_few_rows(fold, dtype, few, &split, tile);
    }
}

SPECIALISED void add_across(dxi_fold fold, dx_dtype dtype, bool precise, dxi_rows rows, int64_t done,
                            dxi_tile *tile)
{
    if (fold == DXI_MOMENTS && done == 0) {
        for (int64_t lane = 0; lane < rows.length; lane++)
            tile->shift[lane] = dxi_first_shift(element_at(dtype, rows.data, lane));
    }
    for (int64_t at = 0; at < rows.count;) {
        const int64_t room = until_flush(fold, precise, done + at, 1);
        dxi_rows block = rows;
        block.data += at * rows.stride;
        block.count = dxi_least(room, rows.count - at);
        add_in_bands(fold, dtype, block, tile);
        at += block.count;
        for (int64_t lane = 0; block.count == room && lane < rows.length; lane++) {
            dxi_state state = dxi_lane_state(tile, lane);
            dxi_flush_sums(fold, &state, (double)(done + at));
            dxi_set_lane_state(tile, lane, state);
        }
    }
}

/* Cases that run BODY with the fold and the dtype as constants. */
#define FLOAT_CASE(name)                     \
    case name:                               \
        if (rows->step == sizeof(dxi_word))  \
            BODY(name, DX_FLOAT64);          \
        else if (recipe->from == DX_FLOAT32) \
            BODY(name, DX_FLOAT32);          \
        else if (recipe->from == DX_FLOAT16) \
            BODY(name, DX_FLOAT16);          \
        else                                 \
            BODY(name, DX_BFLOAT16);         \
        break;
#define WORD_CASE(name)         \
    case name:                  \
        BODY(name, DX_FLOAT64); \
        break;
#define FOLD_CASES          \
    FLOAT_CASE(DXI_MOMENTS) \
    FLOAT_CASE(DXI_SUM)     \
    FLOAT_CASE(DXI_PRODUCT) WORD_CASE(DXI_MAXIMUM) WORD_CASE(DXI_MINIMUM) DXI_INTEGER_FOLDS(WORD_CASE)

static void along(const dxi_recipe *recipe, const dxi_rows *rows, int64_t done, dxi_tile *tile)
{
#define BODY(name, dtype) add_along(name, dtype, 1, recipe->to == DX_FLOAT64, *rows, done, tile)
    switch (recipe->fold) {
        FOLD_CASES
    }
#undef BODY
}

static void along_pairs(const dxi_recipe *recipe, const dxi_rows *rows, int64_t done, dxi_tile *tile)
{
    if (recipe->from == DX_FLOAT32)
        add_along(DXI_SUM, DX_FLOAT32, 2, recipe->to == DX_FLOAT64, *rows, 2 * done, tile);
    else
        add_along(DXI_SUM, DX_FLOAT64, 2, true, *rows, 2 * done, tile);
}

static void across(const dxi_recipe *recipe, const dxi_rows *rows, int64_t done, dxi_tile *tile)
{
#define BODY(name, dtype) add_across(name, dtype, recipe->to == DX_FLOAT64, *rows, done, tile)
    switch (recipe->fold) {
        FOLD_CASES
    }
#undef BODY
}

#endif
