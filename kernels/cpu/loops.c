/* The build compiles this file once per instruction set, naming the table DXI_LOOPS and giving the
 * width of a vector in DXI_VECTOR_BYTES. */
#include "kernels/cpu/broadcast_loops.h"
#include "kernels/cpu/narrow_sum_loops.h"
#include "kernels/cpu/reduce_loops.h"
#include "kernels/cpu/select_loops.h"
#include "kernels/cpu/short_loops.h"
#include "kernels/cpu/stage_loops.h"
#include "kernels/cpu/tile_loops.h"

const dxi_loops DXI_LOOPS = {
    .gather = gather,
    .widen = widen,
    .select = select_words,
    .sum = sum_words,
    .start = start,
    .start_from_short_rows = start_from_short_rows,
    .along = along,
    .across = across,
    .along_pairs = along_pairs,
    .find_ranges = find_ranges,
    .summarise = summarise,
    .merge = merge,
    .deliver = deliver,
    .broadcast = broadcast,
};
