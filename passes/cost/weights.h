/* The bytes of a graph's weights. */
#ifndef DXI_COST_WEIGHTS_H
#define DXI_COST_WEIGHTS_H

#include "passes/cost/domain.h"
#include "passes/cost/total.h"

/* A runtime loads those of every body, run or not, and those of a function once. */
dxi_total dxi_count_weights(const dxi_domain *domain, dxi_arena *arena);

#endif
