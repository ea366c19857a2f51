/* The most that a size or a count can be, whatever the data is and whichever iteration runs. */
#ifndef DXI_COST_WORST_CASE_H
#define DXI_COST_WORST_CASE_H

#include "infer/graph/bounds.h"
#include "passes/cost/domain.h"

typedef struct dxi_worst_case {
    dxi_bounder bounder;
    const dxi_domain *domain;
    bool keeps_iterations;
    dxi_map loops;     /* From the symbol of an iteration to its body. */
    dxi_map bounds[2]; /* Those found so far, lower and upper. */
    size_t depth;
    bool has_rounded_up; /* A result may be more than its formula. */
} dxi_worst_case;

dxi_worst_case dxi_new_worst_case(const dxi_domain *domain, bool keeps_iterations, dxi_arena *arena);

/* Returns whether the formula is known before the run: its symbols are the inputs', bound ones, or iterations
 * that are kept. */
bool dxi_is_known_ahead(const dxi_worst_case *worst, const dx_expr *formula);

/* Returns an upper bound of a whole number that is not negative where its node runs, or NULL on failure. A
 * symbol that has no bound stays in it. */
const dx_expr *dxi_at_most(dxi_worst_case *worst, const dx_expr *number);

/* Returns whether the formula holds the symbol of an iteration. */
bool dxi_varies_by_iteration(const dxi_worst_case *worst, const dx_expr *formula);

#endif
