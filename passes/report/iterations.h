/* The symbols that count the iterations of loops, where the text shows them outside their bodies. */
#ifndef DXI_REPORT_ITERATIONS_H
#define DXI_REPORT_ITERATIONS_H

#include "passes/report/page.h"

/* Writes a table of those in the caveats and in the diagnostics. `all` is as for dxi_write_caveats(). */
void dxi_write_iterations(dxi_page *page, const dx_report *report, bool all);

#endif
