/* Running a branch or a loop body under facts of its own. */
#ifndef DXI_RULES_BODY_H
#define DXI_RULES_BODY_H

#include "infer/driver/run.h"
#include "infer/graph/premises.h"
#include "infer/rules/helpers/common.h"

/* Returns a body, and rejects the node unless it has that many arguments. */
const dxi_body *dxi_body_taking(dx_site *site, const char *name, size_t arguments);
/* The same, and it must give each output, after `extra_results` that are not outputs. */
const dxi_body *dxi_body_of(dx_site *site, const char *name, size_t arguments, size_t extra_results);

/* Calls the body with `given`, unless NULL, as a fact. Its facts hold until dxi_keep_run() or
 * dxi_discard_run(), and for good if neither follows. Returns whether there are results. */
bool dxi_run_body(dx_site *site, const dxi_body *body, const dx_type *const *arguments, const dx_expr *given,
                  dxi_run *run);

/* Ends the run's facts, and leaves it in the graph. */
void dxi_keep_run(dx_site *site, const dxi_run *run);
/* Takes back all that the run added. */
void dxi_discard_run(dx_site *site, const dxi_run *run);

/* A runtime checks the dtypes of all bodies as it loads a model. This does so for one that was not inferred,
 * or not to its end, and rejects the node if one is wrong. Nothing else of the body is looked at or kept.
 * Returns types for the results, of which only the dtypes mean anything, or NULL if there are none. */
const dx_type **dxi_check_dtypes(dx_site *site, const dxi_body *body, const dx_type *const *arguments);

/* Returns the condition that a boolean tensor of one element is true, or NULL if that is not tracked. */
const dx_expr *dxi_truth(dx_ctx *ctx, const dx_type *flag);

#endif
