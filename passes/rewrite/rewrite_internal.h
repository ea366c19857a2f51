/* The inside of a rewrite. optimize.c fills it, and summary.c counts and prints it. */
#ifndef DXI_REWRITE_INTERNAL_H
#define DXI_REWRITE_INTERNAL_H

#include "passes/report/report_internal.h"

#include <dimexpr/rewrite.h>

struct dx_rewrite {
    dx_report *report;
    dx_graph *graph;      /* NULL if there is none. */
    const char *mismatch; /* Why there is none, unless the report has an error. */
    DXI_LIST(dx_operator_count) operators;
    DXI_LIST(const char *) reliances;
};

/* Fills the two lists, once there is a new graph. */
void dxi_summarise_rewrite(dx_rewrite *rewrite);

#endif
