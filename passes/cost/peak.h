/* The moments of a run at which the most may be held. */
#ifndef DXI_COST_PEAK_H
#define DXI_COST_PEAK_H

#include "passes/cost/plan.h"

typedef struct dxi_peaks {
    DXI_LIST(dx_peak) terms;
    dxi_maximum candidates; /* The same as polynomials, with their steps. */
    const dx_expr *formula;
    bool is_upper_bound; /* There were too many to keep them apart. */
} dxi_peaks;

/* `narrowed` has the bound sizes. The terms and their values are sorted where the monomials are `typical`. */
dxi_peaks dxi_find_peaks(dxi_memory_plan *plan, const dxi_domain *narrowed, const double *typical);

/* Returns a key for dxi_sort_by_key() that puts the larger of two numbers first. */
uint64_t dxi_descending_key(double value);

#endif
