/* The tables of a report's values, and of the symbols in them that inference made up. */
#ifndef DXI_REPORT_VALUES_H
#define DXI_REPORT_VALUES_H

#include "passes/report/page.h"

/* Unless `all`, these keep to the inputs and outputs. */
void dxi_write_values(dxi_page *page, const dx_report *report, bool all);
void dxi_write_runtime_sizes(dxi_page *page, const dx_report *report, bool all);

/* Returns "= [1, 64]" if the bound sizes change the type's dims, else NULL. */
const char *dxi_substituted_cell(dxi_page *page, const dx_report *report, const dx_type *type);
/* Returns "holds", "fails" or what is left of the condition at the bound sizes; NULL if they do not change
 * it. */
const char *dxi_outcome_cell(dxi_page *page, const dx_report *report, const dx_expr *condition);

#endif
