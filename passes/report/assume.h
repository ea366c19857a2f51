/* Assumptions on sizes that are known only at run time. Such a size has no symbol until the graph is built,
 * and making one of its name before that would have inference pick another. */
#ifndef DXI_REPORT_ASSUME_H
#define DXI_REPORT_ASSUME_H

#include "passes/report/report_internal.h"

/* Returns whether inference may yet give this name to a size. */
bool dxi_may_be_made_by_inference(dx_ctx *ctx, const char *name);

/* Assumes the conjuncts of a condition that have no such name, and keeps the others as text. */
void dxi_take_assumption(dx_report *report, const char *text);

/* Once the general graph is built, parses those texts. */
void dxi_parse_late_assumptions(dx_report *report);

/* Takes what they imply off the caveats of the report's graphs. Fails with DX_ERR_CONTRADICTION if they
 * cannot hold. */
void dxi_apply_late_assumptions(dx_report *report);

#endif
