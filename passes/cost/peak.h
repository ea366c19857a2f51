/* The moments of a run at which the most may be held. */
#ifndef DXI_COST_PEAK_H
#define DXI_COST_PEAK_H

#include "passes/cost/plan.h"

/* The sizes at which formulas are ranked and shown as numbers. */
typedef struct dxi_example {
    dxi_expr_list symbols; /* Those of the formulas, the bound ones too. The inputs' come first. */
    int64_t *sizes;
    dxi_map point; /* From the former to the latter. */
    const double *monomials;
} dxi_example;

typedef struct dxi_peaks {
    DXI_LIST(dx_peak) terms;
    size_t first_step; /* That of the first term. */
    const dx_expr *formula;
    bool is_upper_bound; /* There were too many to keep them apart. */
} dxi_peaks;

/* `narrowed` has the bound sizes. The terms and their values are sorted at the `typical` ones. */
dxi_peaks dxi_find_peaks(dxi_memory_plan *plan, const dxi_domain *narrowed, const dxi_example *typical);

/* Returns a key for dxi_sort_by_key() that puts the larger of two numbers first. */
uint64_t dxi_descending_key(double value);

#endif
