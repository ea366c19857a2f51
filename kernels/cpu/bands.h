/* Loops across take a few rows at a time. Those come from as many bands of rows, since memory serves several
 * streams that each go straight on far better than neighbouring rows side by side. */
#ifndef DXI_BANDS_H
#define DXI_BANDS_H

#include "kernels/cpu/cpu.h"

enum { BANDS = 6, BAND_PREFETCH = 1536 };

typedef struct bands {
    int64_t length;     /* Rows in each. Fewer rows than bands may be left over. */
    int64_t stride;     /* From one band to the next. */
    int64_t wrap;       /* From this offset in a row on, the prefetch reaches into one row more. */
    uint64_t near, far; /* Its distance before and after that. */
} bands;

DXI_INLINE bands make_bands(const dxi_rows *rows)
{
    const int64_t size = rows->length * rows->step, length = rows->count / BANDS;
    const int rest = BAND_PREFETCH % (int)size;
    const uint64_t near = (uint64_t)(BAND_PREFETCH / (int)size) * (uint64_t)rows->stride + (uint64_t)rest;
    return (bands){length, length * rows->stride, size - rest, near,
                   near - (uint64_t)size + (uint64_t)rows->stride};
}

/* Returns the offset from a row's start at which to prefetch, while reading at `offset`. */
DXI_INLINE int64_t ahead_in_band(const bands *split, int64_t offset)
{
    return (int64_t)((uint64_t)offset + (offset < split->wrap ? split->near : split->far));
}

#endif
