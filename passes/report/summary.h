/* The verdict of a report, and the last line of its text. */
#ifndef DXI_REPORT_SUMMARY_H
#define DXI_REPORT_SUMMARY_H

#include "passes/report/page.h"

void dxi_write_summary(dxi_page *page, const dx_report *report, bool is_strict);

#endif
