/* The loop for outputs that have only a few float elements each, all in one run of memory. Moving a state to
 * the tile and back would cost more than adding those, so the compiler vectorises it from start to end. */
#ifndef DXI_SHORT_LOOPS_H
#define DXI_SHORT_LOOPS_H

#include "kernels/cpu/vector.h"

DXI_INLINE dxi_state state_of_short_row(dxi_fold fold, dx_dtype dtype, int length, const char *row)
{
    dxi_state state = dxi_empty_state(fold);
    if (fold == DXI_MOMENTS)
        state.shift = dxi_first_shift(element_at(dtype, row, 0));
#pragma GCC unroll 4
    for (int i = 0; i < length; i++)
        dxi_accumulate(fold, &state, element_at(dtype, row, i));
    return state;
}

SPECIALISED void start_from_rows(dxi_fold fold, dx_dtype dtype, int length, const char *restrict data,
                                 dxi_tile *restrict tile)
{
    enum { CHUNK = 32 };
    const int64_t lanes = tile->lanes, row_bytes = (int64_t)length * dxi_bytes_of(dtype);
    int64_t first = 0;
    for (; first + CHUNK <= lanes; first += CHUNK) {
        prefetch_lines(data, first * row_bytes + PREFETCH_BYTES, CHUNK * row_bytes);
        for (int64_t lane = first; lane < first + CHUNK; lane++)
            dxi_set_lane_state(tile, lane, state_of_short_row(fold, dtype, length, data + lane * row_bytes));
    }
    for (int64_t lane = first; lane < first + CHUNK; lane++) {
        if (lane == lanes)
            break;
        dxi_set_lane_state(tile, lane, state_of_short_row(fold, dtype, length, data + lane * row_bytes));
    }
}

DXI_INLINE void start_from_rows_of(dxi_fold fold, dx_dtype dtype, int64_t length, const char *data,
                                   dxi_tile *tile)
{
    if (length == 2)
        start_from_rows(fold, dtype, 2, data, tile);
    else if (length == 3)
        start_from_rows(fold, dtype, 3, data, tile);
    else
        start_from_rows(fold, dtype, DXI_LONGEST_SHORT_ROW, data, tile);
}

static void start_from_short_rows(const dxi_recipe *recipe, const char *data, int64_t length, dxi_tile *tile)
{
    if (recipe->fold == DXI_MOMENTS && recipe->from == DX_FLOAT32)
        start_from_rows_of(DXI_MOMENTS, DX_FLOAT32, length, data, tile);
    else if (recipe->fold == DXI_MOMENTS)
        start_from_rows_of(DXI_MOMENTS, DX_FLOAT64, length, data, tile);
    else if (recipe->from == DX_FLOAT32)
        start_from_rows_of(DXI_SUM, DX_FLOAT32, length, data, tile);
    else
        start_from_rows_of(DXI_SUM, DX_FLOAT64, length, data, tile);
}

#endif
