/* Joining two runs of which exactly one takes place: the branches of an If, or the cases of a rule. */
#ifndef DXI_DRIVER_JOIN_H
#define DXI_DRIVER_JOIN_H

#include "infer/driver/run.h"

/* Returns `a if condition else b`, without the condition if it can be done. */
const dx_expr *dxi_choose_formula(dx_site *site, const dx_expr *condition, const dx_expr *a,
                                  const dx_expr *b);

/* The first run takes place where `condition` holds; NULL says that contents decide. Both have ended, with
 * `count` results. Requires what they do, and returns the results of whichever it is. */
const dx_type **dxi_join_runs(dx_site *site, const dx_expr *condition, const dxi_run runs[2], size_t count);

/* Rejects the node if the results of its first and its second branch differ in a dtype. */
void dxi_require_same_dtypes(dx_site *site, const dx_type *const *a, const dx_type *const *b, size_t count);

#endif
