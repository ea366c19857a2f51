/* Placing buffers whose sizes are numbers. */
#ifndef DXI_MEMORY_PLACEMENT_H
#define DXI_MEMORY_PLACEMENT_H

#include "passes/memory/polynomial.h"
#include "passes/memory/timeline.h"

/* Greedy by size (Pisarchyk and Lee, 2020), where the priorities are the sizes: the buffer of the highest
 * priority first, each at the lowest offset where it meets none that is held with it. It leaves out those of
 * size 0. The sizes' sum must fit an int64, and no priority is negative. Stores the offsets, and returns
 * false on failure. The basis only counts the work. */
bool dxi_place_greedily(dxi_basis *basis, const dxi_timeline *timeline, const int64_t *priorities,
                        const int64_t *sizes, int64_t *offsets);

#endif
