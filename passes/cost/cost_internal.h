/* The inside of a cost. cost.c fills it; text.c and plot.c show it. */
#ifndef DXI_COST_INTERNAL_H
#define DXI_COST_INTERNAL_H

#include "passes/cost/peak.h"
#include "passes/cost/work.h"

enum { DXI_MEASURE_COUNT = DX_ARENA_BYTES + 1 };

struct dx_cost {
    dxi_owned owned;
    dx_ctx *ctx;
    dxi_arena arena;
    dxi_domain narrowed; /* Of the plan's graph, with the bound sizes. */
    dxi_memory_plan plan;
    dxi_example example;
    dxi_peaks peaks;
    dxi_graph_work work;
    const dx_expr *totals[DXI_MEASURE_COUNT];
    bool is_upper_bound[DXI_MEASURE_COUNT];
    dxi_omission_list omissions;
    dxi_map narrowed_forms; /* Of bytes and offsets. */
};

/* Returns a formula's value at the example's sizes, or 0 where it has none. */
double dxi_at_example(const dx_cost *cost, const dx_expr *formula);

#endif
