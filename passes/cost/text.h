/* Cells that the text of a cost shares with its plot. */
#ifndef DXI_COST_TEXT_H
#define DXI_COST_TEXT_H

#include "passes/report/page.h"

#include <dimexpr/cost.h>

/* Returns the example's sizes as "batch=1, seq=256", but for `except`, which may be NULL. */
const char *dxi_example_cell(dxi_page *page, const dx_cost *cost, const dx_expr *except);

/* Returns a total at those sizes, as "1.50 MiB" or "at most 1.50 MiB + 2 not counted". */
const char *dxi_total_cell(dxi_page *page, const dx_cost *cost, dx_measure measure);

/* Returns "at node fc1 (Gemm)". */
const char *dxi_moment_cell(dxi_page *page, const dx_peak *peak);

#endif
