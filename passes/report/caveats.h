/* The tables of a report's caveats. */
#ifndef DXI_REPORT_CAVEATS_H
#define DXI_REPORT_CAVEATS_H

#include "passes/report/page.h"

/* Unless `all`, each table has only its first few rows, and says how many more there are. */
void dxi_write_caveats(dxi_page *page, const dx_report *report, bool all);

/* Adds the symbols of the rows that are shown to a set. */
void dxi_collect_shown_caveats(const dx_report *report, bool all, dxi_map *symbols);

#endif
