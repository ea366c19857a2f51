/* The multiply-adds of a whole graph. */
#ifndef DXI_COST_WORK_H
#define DXI_COST_WORK_H

#include "passes/cost/domain.h"
#include "passes/cost/total.h"

typedef struct dxi_graph_work {
    dxi_total total;
    /* In the order in which they first come. Where the data picks a branch, each has the larger of its own
     * counts, so they may add up to more than the total. */
    DXI_LIST(dx_operator_work) operators;
} dxi_graph_work;

dxi_graph_work dxi_count_graph_work(const dxi_domain *domain, dxi_arena *arena);

#endif
