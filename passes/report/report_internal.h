/* The inside of a report. run.c fills it, with bind.c; text.c, values.c and explain.c print it. */
#ifndef DXI_REPORT_INTERNAL_H
#define DXI_REPORT_INTERNAL_H

#include "infer/graph/search.h"
#include "passes/advice/advice.h"
#include "passes/report/runtime_sizes.h"

/* Of a name that may be one of inference's, so that it has no symbol until the graph is built. */
typedef struct dxi_late_binding {
    const char *name;
    int64_t value;
} dxi_late_binding;

struct dx_report {
    dx_ctx *ctx;
    dx_report_source *build;
    void *payload;
    dx_runtime runtime;
    unsigned distrusts; /* As for dxi_graph_distrust(). */
    dxi_expr_list assumptions;
    dxi_expr_list bound_sizes; /* In the order given. */
    dxi_map bound_value_of;
    DXI_LIST(dxi_late_binding) late_bindings;
    /* Assumptions on sizes that are known only at run time: as text, and once those have symbols, parsed.
     * They are no facts of any graph, and only take caveats off its list. */
    DXI_LIST(const char *) late_texts;
    dxi_expr_list late_assumptions;

    bool started, finished;
    dx_graph *unassumed; /* Under no assumptions. NULL if there are none. */
    dx_graph *general;   /* Under the assumptions. */
    dx_graph *bound;     /* At the bound sizes too. NULL if there are none, or there is an error. */
    /* From each operand of a node with a requirement, and each value with a fresh symbol, to its type before
     * `general` was finished. Finishing takes every requirement as given, which hides why a node fails at
     * sizes that break one. */
    dxi_map draft_types;
    dxi_diagnostic_list diagnostics;
    size_t first_broken_size; /* The diagnostics from here on are of bound sizes. */
    DXI_LIST(dx_requirement) settled;
    dxi_runtime_size_list general_sizes, runtime_sizes; /* Of `general`, and of dx_report_graph(). */
};

static inline bool dxi_is_narrowed(const dx_report *report)
{
    return report->assumptions.count > 0 || report->late_texts.count > 0 || report->bound_sizes.count > 0;
}

/* Returns whether it has, and its context is usable. If not, the context fails. Accepts NULL. */
bool dxi_report_has_run(const dx_report *report);
/* The same, where the graph must have no error either. */
bool dxi_report_can_run(const dx_report *report);
bool dxi_report_has_error(const dx_report *report);

/* Returns a new graph that has the assumptions and the bound sizes as facts, or NULL on failure. */
dx_graph *dxi_start_bound_graph(const dx_report *report);
/* Adds the report's inputs, nodes and outputs to it. Returns false on failure. */
bool dxi_build_for_report(const dx_report *report, dx_graph *graph);
/* Returns a type with numbers for the bound sizes. */
const dx_type *dxi_type_at_bound_sizes(const dx_report *report, const dx_type *type);

/* Returns the formula at the bound sizes. Where it is undefined a condition is false, and a number
 * is NULL with no failure. */
const dx_expr *dxi_at_bound_sizes(const dx_report *report, const dx_expr *formula);
/* Returns false if no size is bound. */
bool dxi_is_false_at_bound_sizes(const dx_report *report, const dx_expr *condition);

/* Adds an error for each cause for which the bound sizes cannot work. */
void dxi_check_bound_sizes(dx_report *report);

#endif
