/* Brings rows of any dtype and stride to a tile, through as few of these steps as they need:
 *
 *   gather    strided elements become neighbours
 *   condense  the rows become one, in their own width, where that is exact
 *   widen     elements become words, cast as the recipe says
 *   add       along or across; it reads floats of any width as they are
 */
#ifndef DXI_READER_H
#define DXI_READER_H

#include "kernels/cpu/cpu.h"

/* Gathering and widening work on blocks that stay in the L1 cache. */
enum { DXI_STAGED_LANES = 256, DXI_STAGED_ELEMENTS = 2048 };

typedef struct dxi_reader {
    const dxi_recipe *recipe;
    const dxi_loops *loops;
    bool across; /* Element i of a row belongs to lane i. Otherwise row i does. */
    /* Rows 2i and 2i + 1 are interleaved, so the stride is right only for the even ones. */
    bool pairs;
    bool gathers, condenses, widens;
    double scale; /* Of each element. */
} dxi_reader;

/* For rows whose elements lie `step` bytes apart. */
dxi_reader dxi_make_reader(const dxi_recipe *recipe, const dxi_loops *loops, bool across, int64_t step);

/* The same, but every element is multiplied by `scale`. */
dxi_reader dxi_scaled_reader(dxi_reader reader, double scale);

static inline bool dxi_is_staged(const dxi_reader *reader)
{
    return reader->gathers || reader->widens;
}

/* Adds the rows to all the tile's lanes, each of which has taken `done` elements. */
void dxi_read_rows(const dxi_reader *reader, dxi_rows rows, int64_t done, dxi_tile *tile);

/* Returns whether no further element could change a lane: all have a true for any, or a false for all. */
bool dxi_is_decided(const dxi_recipe *recipe, const dxi_tile *tile);

#endif
