/* Cutting the constraints of a graph with many sizes into batches with few, so that simplifying them takes
 * linear work. The sizes that many layers share are a vertex separator: without them the constraints fall
 * apart into connected components, as a rule one for each layer. */
#ifndef DXI_FINISH_BATCHES_H
#define DXI_FINISH_BATCHES_H

#include "infer/finish/constraint.h"

/* It is all in the graph's scratch arena. */
typedef struct dxi_batches {
    /* The first holds all constraints on hubs alone, and as many others as
     * fit, which in most graphs is all. */
    DXI_LIST(dxi_constraint_list) lists;
    dxi_constraint_list too_wide; /* Each has more symbols than a batch may. */
    dxi_map hubs;                 /* The set of shared sizes. */
} dxi_batches;

dxi_batches dxi_split_into_batches(dx_graph *graph, dxi_constraint_list constraints);

/* Returns a hash that is the same for batches which differ only in names, as layers do. */
uint64_t dxi_batch_pattern(dxi_constraint_list batch);

#endif
