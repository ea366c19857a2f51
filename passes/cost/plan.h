/* The memory of a graph's run: the size of each buffer, what is held when, and where each lies. */
#ifndef DXI_COST_PLAN_H
#define DXI_COST_PLAN_H

#include "passes/cost/domain.h"
#include "passes/cost/schedule.h"
#include "passes/cost/total.h"
#include "passes/memory/layout.h"

/* Its formulas leave the bound sizes open, so that all sizes get the same plan. */
typedef struct dxi_memory_plan {
    dxi_domain domain;
    dxi_basis basis;
    dxi_schedule schedule;
    const dxi_polynomial **sizes; /* Of each buffer. 0 for an omission. */
    bool *is_omitted;
    const dx_expr **conditions; /* For each subgraph, one that holds wherever it runs. */
    bool is_upper_bound;
    dxi_omission_list omissions;
    dxi_timeline timeline; /* These two are set by dxi_place_values(). */
    dxi_layout layout;
} dxi_memory_plan;

/* The caller frees the domain's facts. */
void dxi_measure_values(dxi_memory_plan *plan, dx_graph *graph, const dx_report *report, dxi_arena *arena);

void dxi_place_values(dxi_memory_plan *plan, int64_t alignment);

#endif
