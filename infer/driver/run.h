/* Inferring something under facts of its own, and what that means for the graph around it: a branch, a loop's
 * body, or one case of a rule. */
#ifndef DXI_DRIVER_RUN_H
#define DXI_DRIVER_RUN_H

#include "infer/driver/site.h"

/* Its lists last until the rule returns. */
typedef struct dxi_run {
    dxi_scope scope;
    dx_subgraph *subgraph;   /* NULL unless it is of a body. */
    const dx_type **results; /* Simplified under the run's facts. */
    DXI_LIST(dx_requirement) requirements;
    dxi_expr_list bounds; /* Of its fresh symbols. */
    size_t first_own_premise, diagnostics_end;
    bool fails;
} dxi_run;

/* Opens a scope with `given`, unless NULL, as a fact. The run's facts hold until that scope ends, and for
 * good if it never does. */
dxi_run dxi_begin_run(dx_site *site, const dx_expr *given);
/* Gathers what the run requires, and whether it fails. */
void dxi_end_run(dx_site *site, dxi_run *run);

/* Returns the opposite condition, as it reads best: `flag == 0` for `flag == 1`. */
const dx_expr *dxi_otherwise(dx_site *site, const dx_expr *condition);

/* Call the rest once the run's facts have ended. `taken` is the condition under which it runs, or NULL if
 * contents decide. */

/* Requires what the run does, where it runs. */
void dxi_require_where(dx_site *site, const dx_expr *taken, dx_requirement requirement);
void dxi_require_all_where(dx_site *site, const dx_expr *taken, const dxi_run *run);

/* Takes over the facts of a run that has turned out to be the only way. */
void dxi_adopt_run(dx_site *site, const dxi_run *run);

/* Deals with a run that fails. If it is sure to run, or has a dtype wrong, its errors stand and the rule
 * stops. If sizes decide, it is required not to run. Otherwise a body's errors become a warning. */
void dxi_avoid_run(dx_site *site, const dx_expr *taken, const dxi_run *run);

/* Takes the run's errors out of the graph, and returns the first. */
dx_diagnostic dxi_withdraw_errors(dx_graph *graph, const dxi_run *run);

#endif
