/* How a reduction is cut into tasks. A task takes a tile of neighbouring outputs through one part of their
 * elements. Tiles and parts follow from sizes and strides alone, so the number of threads cannot change a
 * result. */
#ifndef DXI_TILING_H
#define DXI_TILING_H

#include "kernels/cpu/reader.h"

typedef struct dxi_tiling {
    dxi_reader reader;
    bool has_short_rows; /* For start_from_short_rows(). */
    int64_t joined_rows; /* If more than 1: so many rows of a few columns are read as one. */
    int64_t tile_lanes, tiles_per_loop, tiles;
    int64_t parts, part_length; /* With several parts there are fewer than 64 tiles. */
} dxi_tiling;

/* Moves the two loops that a tile runs to the front of the job's nests. */
dxi_tiling dxi_choose_tiling(dxi_reduce_job *job, const dxi_loops *loops);

#endif
