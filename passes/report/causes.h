/* Why a shape was lost, in words. */
#ifndef DXI_REPORT_CAUSES_H
#define DXI_REPORT_CAUSES_H

#include "passes/report/page.h"

/* Returns a clause, for the first value that lacks the rank or has the run-time size. */
const char *dxi_cause_cell(dxi_page *page, const dx_value *value);

/* Returns "constant", "input" or "argument", for a value that no node makes. */
const char *dxi_role_of(const dx_value *value);

#endif
