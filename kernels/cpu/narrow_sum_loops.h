/* The loops that sum integers of up to 32 bits. Even and odd elements are parted, which leaves each a field
 * of twice its width to grow in. Signed ones are first biased, to be unsigned. */
#ifndef DXI_NARROW_SUM_LOOPS_H
#define DXI_NARROW_SUM_LOOPS_H

#include "kernels/cpu/bands.h"
#include "kernels/cpu/narrow_vector.h"

typedef struct summing {
    int bytes;
    bool is_bool;
    uint64_t bias;
} summing;

/* So many elements fit in one field. */
DXI_INLINE int64_t field_capacity(int bytes)
{
    return (int64_t)1 << 8 * bytes;
}

DXI_INLINE naturals odd_elements(int bytes, naturals elements)
{
    return upper_halves(2 * bytes, elements);
}

/* Takes the sum of vectors, in which carries have run from each element into the next, and the sum of their
 * odd elements. Returns the sum of the even ones, which so costs nothing for each vector. */
DXI_INLINE naturals sum_of_even(int bytes, naturals all, naturals odd)
{
    return all - (odd << 8 * bytes);
}

DXI_INLINE naturals add_pairs(int bytes, naturals elements)
{
    return (elements & repeat(2 * bytes, all_bits(bytes))) + odd_elements(bytes, elements);
}

/* Adds the vector at `at`, of which only `available` bytes may be elements. */
DXI_INLINE void add_to_fields(summing how, const char *at, int64_t available, naturals *all, naturals *odd)
{
    const naturals bias = repeat(how.bytes, how.bias), elements = load_up_to(at, available, bias);
    const naturals addends = how.is_bool ? bytes_to_bools(elements) : elements ^ bias;
    *all += addends;
    *odd += odd_elements(how.bytes, addends);
}

DXI_INLINE uint64_t sum_of_block(summing how, const char *block, int64_t size)
{
    enum { STEP = 4 * DXI_VECTOR_BYTES };
    naturals all = {0}, odd = {0};
    int64_t at = 0;
    for (; at + STEP <= size; at += STEP) {
        prefetch_lines(block, at + PREFETCH_BYTES, STEP);
#pragma GCC unroll 4
        for (int64_t i = 0; i < STEP; i += DXI_VECTOR_BYTES)
            add_to_fields(how, block + at + i, DXI_VECTOR_BYTES, &all, &odd);
    }
    prefetch_lines(block, at + PREFETCH_BYTES, size - at);
    for (; at < size; at += DXI_VECTOR_BYTES)
        add_to_fields(how, block + at, size - at, &all, &odd);
    naturals sums = sum_of_even(how.bytes, all, odd) + odd;
#pragma GCC unroll 2
    for (int bytes = 2 * how.bytes; bytes < (int)sizeof(uint64_t); bytes *= 2)
        sums = add_pairs(bytes, sums);
#pragma GCC unroll 3
    for (int half = DXI_VECTOR_BYTES / 2; half >= (int)sizeof(uint64_t); half /= 2)
        sums += shift_down(sums, half);
    return sums[0];
}

DXI_INLINE void sum_along(summing how, dxi_rows rows, uint64_t *words)
{
    const int64_t size = rows.length * how.bytes, block = field_capacity(how.bytes) / 2 * DXI_VECTOR_BYTES;
    for (int64_t i = 0; i < rows.count; i++) {
        for (int64_t at = 0; at < size; at += block)
            words[i] += sum_of_block(how, rows.data + i * rows.stride + at, dxi_least(block, size - at));
    }
}

DXI_INLINE void sum_in_column(summing how, const char *row, int64_t at, int64_t available, const bands *split,
                              int count, naturals *all, naturals *odd)
{
    const int64_t ahead = ahead_in_band(split, at);
    const uint64_t index = (uint64_t)at / DXI_VECTOR_BYTES;
    naturals all_here = all[index], odd_here = odd[index];
#pragma GCC unroll 6
    for (int64_t i = 0; i < count; i++) {
        prefetch_lines(row + i * split->stride, ahead, 1);
        add_to_fields(how, row + i * split->stride + at, available, &all_here, &odd_here);
    }
    all[index] = all_here;
    odd[index] = odd_here;
}

DXI_INLINE void sum_in_rows(summing how, const char *row, int64_t size, const bands *split, int count,
                            naturals *all, naturals *odd)
{
    int64_t at = 0;
    for (; at + DXI_VECTOR_BYTES <= size; at += DXI_VECTOR_BYTES)
        sum_in_column(how, row, at, DXI_VECTOR_BYTES, split, count, all, odd);
    if (at < size)
        sum_in_column(how, row, at, size - at, split, count, all, odd);
}

/* Takes no more rows than a field holds. May write one word past the lanes. */
DXI_INLINE void sum_block_across(summing how, dxi_rows rows, uint64_t *restrict words)
{
    naturals all[DXI_TILE_LANES / WIDTH / 2], odd[DXI_TILE_LANES / WIDTH / 2];
    for (int64_t i = 0; i * DXI_VECTOR_BYTES < rows.length * how.bytes; i++)
        all[i] = odd[i] = (naturals){0};
    const bands split = make_bands(&rows);
    for (int64_t i = 0; i < split.length; i++)
        sum_in_rows(how, rows.data + i * rows.stride, rows.length * how.bytes, &split, BANDS, all, odd);
    for (int64_t i = split.length * BANDS; i < rows.count; i++)
        sum_in_rows(how, rows.data + i * rows.stride, rows.length * how.bytes, &split, 1, all, odd);
    for (int64_t i = 0; i * DXI_VECTOR_BYTES < rows.length * how.bytes; i++)
        all[i] = sum_of_even(how.bytes, all[i], odd[i]);
    const int field_bytes = 2 * how.bytes;
    for (int64_t i = 0; i < (rows.length + 1) / 2; i++) {
        words[2 * i] += dxi_load_bits((const char *)all + i * field_bytes, field_bytes);
        words[2 * i + 1] += dxi_load_bits((const char *)odd + i * field_bytes, field_bytes);
    }
}

SPECIALISED void sum_elements(summing how, dxi_rows rows, bool across, uint64_t *words)
{
    const int64_t lanes = across ? rows.length : rows.count, count = across ? rows.count : rows.length;
    for (int64_t lane = 0; lane <= lanes; lane++)
        words[lane] = 0 - how.bias * (uint64_t)count;
    if (!across) {
        sum_along(how, rows, words);
        return;
    }
    for (int64_t at = 0; at < count; at += field_capacity(how.bytes)) {
        dxi_rows block = rows;
        block.data += at * rows.stride;
        block.count = dxi_least(field_capacity(how.bytes), count - at);
        sum_block_across(how, block, words);
    }
}

static void sum_words(const dxi_recipe *recipe, const dxi_rows *rows, bool across, uint64_t *words)
{
    const dx_dtype dtype = recipe->from;
    const uint64_t bias = dxi_is_signed(dtype) ? sign_bit(dxi_bytes_of(dtype)) : 0;
    if (dtype == DX_BOOL)
        sum_elements((summing){1, true, 0}, *rows, across, words);
    else if (rows->step == 1)
        sum_elements((summing){1, false, bias}, *rows, across, words);
    else if (rows->step == 2)
        sum_elements((summing){2, false, bias}, *rows, across, words);
    else
        sum_elements((summing){4, false, bias}, *rows, across, words);
    for (int64_t lane = 0; recipe->fold == DXI_SUM && lane < (across ? rows->length : rows->count); lane++)
        words[lane] = dxi_real_word((double)(int64_t)words[lane]).bits;
}

#endif
