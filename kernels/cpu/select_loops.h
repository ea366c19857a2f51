/* The loops of max, min, any and all, which select one element for each lane and so work in its own width. An
 * element becomes a signed key, and the greatest key wins. */
#ifndef DXI_SELECT_LOOPS_H
#define DXI_SELECT_LOOPS_H

#include "kernels/cpu/bands.h"
#include "kernels/cpu/narrow_vector.h"
#include "kernels/cpu/stage_loops.h"

enum { BYTES_BETWEEN_CHECKS = 8 * DXI_VECTOR_BYTES, BAND_STEP = 2 * DXI_VECTOR_BYTES };

typedef enum key_kind {
    INTEGER_KEY, /* The bits, some inverted. */
    TRUTH_KEY,   /* The same without a float's sign. One key may decide the result. */
    FLOAT_KEY,   /* Sign and magnitude as two's complement, rotated until both signs of NaN are on top. */
    NEGATED_FLOAT_KEY /* The same for min. */
} key_kind;

/* Each field is repeated in every element of a vector. */
typedef struct keying {
    naturals significant, flip, rotation;
    naturals undecided; /* The greatest key that leaves any or all open. */
    naturals neutral;   /* The element that has the least key. */
} keying;

DXI_INLINE naturals to_ordered(int bytes, naturals floats)
{
    return floats ^ (negative_elements(bytes, floats) & repeat(bytes, sign_bit(bytes) - 1));
}

DXI_INLINE naturals to_key(int bytes, key_kind kind, const keying *how, naturals elements)
{
    if (kind == FLOAT_KEY)
        return subtract_elements(bytes, to_ordered(bytes, elements), how->rotation);
    if (kind == NEGATED_FLOAT_KEY)
        return subtract_elements(bytes, ~how->rotation, to_ordered(bytes, elements));
    return (kind == TRUTH_KEY ? elements & how->significant : elements) ^ how->flip;
}

DXI_INLINE naturals from_key(int bytes, key_kind kind, const keying *how, naturals keys)
{
    /* The keys of NaNs wrapped around, and do so again. */
    if (kind == FLOAT_KEY)
        return to_ordered(bytes, ~subtract_elements(bytes, ~keys, how->rotation));
    if (kind == NEGATED_FLOAT_KEY)
        return to_ordered(bytes, subtract_elements(bytes, ~how->rotation, keys));
    return keys ^ how->flip;
}

DXI_INLINE keying keying_for(int bytes, key_kind kind, const dxi_recipe *recipe)
{
    const dx_dtype dtype = recipe->from;
    const bool least = recipe->flip & 1;
    const bool is_signed = kind == INTEGER_KEY && dxi_is_signed(dtype);
    const int fraction_bits = bytes == 8 ? 52 : bytes == 4 ? 23 : dtype == DX_FLOAT16 ? 10 : 7;
    const uint64_t nan_count = ((uint64_t)1 << fraction_bits) - 1;
    keying how = {.significant = repeat(bytes, dxi_is_real(dtype) ? sign_bit(bytes) - 1 : UINT64_MAX),
                  .flip = repeat(bytes, (is_signed ? 0 : sign_bit(bytes)) ^ (least ? UINT64_MAX : 0)),
                  .rotation = repeat(bytes, nan_count),
                  .undecided = repeat(bytes, least ? sign_bit(bytes) - 2 : sign_bit(bytes))};
    how.neutral = from_key(bytes, kind, &how, repeat(bytes, sign_bit(bytes)));
    return how;
}

/* Takes in the vector at `at`, of which only `available` bytes may be elements. */
DXI_INLINE naturals select_from(int bytes, key_kind kind, const keying *how, naturals best, const char *at,
                                int64_t available)
{
    return greater_elements(bytes, best, to_key(bytes, kind, how, load_up_to(at, available, how->neutral)));
}

DXI_INLINE bool decides(int bytes, key_kind kind, const keying *how, naturals best)
{
    return kind == TRUTH_KEY && has_bits(greater_elements(bytes, best, how->undecided) ^ how->undecided);
}

/* Returns keys of which the greatest is the row's, or at least decides as that one does. */
DXI_INLINE naturals select_in_row(int bytes, key_kind kind, const keying *how, const char *row, int64_t size)
{
    naturals best = select_from(bytes, kind, how, repeat(bytes, sign_bit(bytes)), row, size);
    int64_t at = 0;
    for (; at + BYTES_BETWEEN_CHECKS <= size; at += BYTES_BETWEEN_CHECKS) {
        if (decides(bytes, kind, how, best))
            return best;
        prefetch_lines(row, at + PREFETCH_BYTES, BYTES_BETWEEN_CHECKS);
#pragma GCC unroll 8
        for (int64_t i = 0; i < BYTES_BETWEEN_CHECKS; i += DXI_VECTOR_BYTES)
            best = select_from(bytes, kind, how, best, row + at + i, DXI_VECTOR_BYTES);
    }
    prefetch_lines(row, at + PREFETCH_BYTES, size - at);
    for (; at + DXI_VECTOR_BYTES < size; at += DXI_VECTOR_BYTES)
        best = select_from(bytes, kind, how, best, row + at, DXI_VECTOR_BYTES);
    /* Selecting an element twice does no harm. */
    if (at < size && size > DXI_VECTOR_BYTES)
        best = select_from(bytes, kind, how, best, row + size - DXI_VECTOR_BYTES, DXI_VECTOR_BYTES);
    return best;
}

DXI_INLINE void select_along(int bytes, key_kind kind, const keying *how, dxi_rows rows, naturals *keys)
{
    keys[(rows.count - 1) * bytes / DXI_VECTOR_BYTES] = (naturals){0};
    for (int64_t i = 0; i < rows.count; i++) {
        naturals best = select_in_row(bytes, kind, how, rows.data + i * rows.stride, rows.length * bytes);
#pragma GCC unroll 6
        for (int half = DXI_VECTOR_BYTES / 2; half >= bytes; half /= 2)
            best = greater_elements(bytes, best, shift_down(best, half));
        dxi_store_bits((char *)keys + i * bytes, bytes, best[0]);
    }
}

/* Takes a step at `at`, or `size` bytes of one vector, from `count` rows, one from each band. */
DXI_INLINE void select_in_column(int bytes, key_kind kind, const keying *how, const char *row, int64_t at,
                                 int64_t size, const bands *split, int count, naturals *keys)
{
    const int64_t ahead = ahead_in_band(split, at);
    const int vectors = size == BAND_STEP ? BAND_STEP / DXI_VECTOR_BYTES : 1;
    naturals best[BAND_STEP / DXI_VECTOR_BYTES];
    keys += (uint64_t)at / DXI_VECTOR_BYTES;
    for (int v = 0; v < vectors; v++)
        best[v] = keys[v];
#pragma GCC unroll 6
    for (int64_t i = 0; i < count; i++) {
        prefetch_lines(row + i * split->stride, ahead, (int64_t)vectors * DXI_VECTOR_BYTES);
        for (int64_t v = 0; v < vectors; v++)
            best[v] = select_from(bytes, kind, how, best[v],
                                  row + i * split->stride + at + v * DXI_VECTOR_BYTES, size);
    }
    for (int v = 0; v < vectors; v++)
        keys[v] = best[v];
}

DXI_INLINE void select_in_rows(int bytes, key_kind kind, const keying *how, const char *row, int64_t size,
                               const bands *split, int count, naturals *keys)
{
    int64_t at = 0;
    for (; at + BAND_STEP <= size; at += BAND_STEP)
        select_in_column(bytes, kind, how, row, at, BAND_STEP, split, count, keys);
    for (; at < size; at += DXI_VECTOR_BYTES)
        select_in_column(bytes, kind, how, row, at, dxi_least(size - at, DXI_VECTOR_BYTES), split, count,
                         keys);
}

DXI_INLINE bool decides_every_lane(int bytes, const keying *how, const naturals *keys, int64_t lanes)
{
    naturals open = {0};
    for (int64_t at = 0; at < lanes * bytes && !has_bits(open); at += DXI_VECTOR_BYTES) {
        const naturals best =
            load_up_to((const char *)keys + at, lanes * bytes - at, repeat(bytes, sign_bit(bytes) - 1));
        open = ~above_elements(bytes, best, how->undecided);
    }
    return !has_bits(open);
}

DXI_INLINE void select_across(int bytes, key_kind kind, const keying *how, dxi_rows rows, naturals *keys)
{
    for (int64_t i = 0; i * DXI_VECTOR_BYTES < rows.length * bytes; i++)
        keys[i] = repeat(bytes, sign_bit(bytes));
    const bands split = make_bands(&rows);
    for (int64_t i = 0; i < split.length; i++) {
        select_in_rows(bytes, kind, how, rows.data + i * rows.stride, rows.length * bytes, &split, BANDS,
                       keys);
        if (kind == TRUTH_KEY && decides_every_lane(bytes, how, keys, rows.length))
            return;
    }
    for (int64_t i = split.length * BANDS; i < rows.count; i++)
        select_in_rows(bytes, kind, how, rows.data + i * rows.stride, rows.length * bytes, &split, 1, keys);
}

SPECIALISED void select_elements(int bytes, key_kind kind, const dxi_recipe *recipe, dxi_rows rows,
                                 bool across, naturals *selected)
{
    const keying how = keying_for(bytes, kind, recipe);
    if (across)
        select_across(bytes, kind, &how, rows, selected);
    else
        select_along(bytes, kind, &how, rows, selected);
    for (int64_t i = 0; i * DXI_VECTOR_BYTES < (across ? rows.length : rows.count) * bytes; i++)
        selected[i] = from_key(bytes, kind, &how, selected[i]);
}

static void select_words(const dxi_recipe *recipe, const dxi_rows *rows, bool across, uint64_t *words)
{
    naturals selected[DXI_TILE_LANES / WIDTH];
#define BODY(bytes)                                                                 \
    if (recipe->to == DX_BOOL)                                                      \
        select_elements(bytes, TRUTH_KEY, recipe, *rows, across, selected);         \
    else if ((bytes) > 1 && recipe->fold == DXI_MINIMUM)                            \
        select_elements(bytes, NEGATED_FLOAT_KEY, recipe, *rows, across, selected); \
    else if ((bytes) > 1 && recipe->fold == DXI_MAXIMUM)                            \
        select_elements(bytes, FLOAT_KEY, recipe, *rows, across, selected);         \
    else                                                                            \
        select_elements(bytes, INTEGER_KEY, recipe, *rows, across, selected)
    FOR_WIDTH(rows->step);
#undef BODY
    const int64_t lanes = across ? rows->length : rows->count;
    widen_run(recipe, (const char *)selected, lanes, words);
}

#endif
