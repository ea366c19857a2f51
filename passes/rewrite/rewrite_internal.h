/* The inside of a rewrite. optimize.c fills it, and summary.c counts and prints it. */
#ifndef DXI_REWRITE_INTERNAL_H
#define DXI_REWRITE_INTERNAL_H

#include "passes/report/page.h"

#include <dimexpr/rewrite.h>

struct dx_rewrite {
    dx_report *report;
    /* Writes what was done, or why nothing was. It is not called if the report has an error. */
    void (*write)(dxi_page *page, const dx_rewrite *rewrite, unsigned flags);
    dx_graph *graph;      /* NULL if there is none. */
    const char *mismatch; /* Why there is none, as the optimiser puts it. */
    DXI_LIST(dx_operator_change) operators;
    DXI_LIST(const char *) reliances;
};

/* Runs the report as a written model needs it: following onnxruntime, and trusting little. */
dx_status dxi_run_for_rewrite(dx_report *report);

/* Fills the two lists, once there is a new graph. What `trusting` takes on trust is relied on. */
void dxi_summarise_rewrite(dx_rewrite *rewrite, const dx_graph *trusting);

/* Parts of the text. */
void dxi_write_optimized(dxi_page *page, const dx_rewrite *rewrite, unsigned flags);
/* The requirements, under that heading, and the reliances. */
void dxi_write_conditions(dxi_page *page, const dx_rewrite *rewrite, const char *heading);
/* Returns "5 nodes, from 7". */
const char *dxi_nodes_cell(dxi_page *page, const dx_rewrite *rewrite);

#endif
