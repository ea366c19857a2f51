/* The sizes over which a graph's cost is stated. */
#ifndef DXI_COST_DOMAIN_H
#define DXI_COST_DOMAIN_H

#include "passes/report/report_internal.h"

typedef struct dxi_domain {
    dx_graph *graph;
    const dx_report *report;  /* May be NULL. */
    dx_facts *facts;          /* The assumptions, and the requirements on the inputs. */
    dxi_expr_list conditions; /* The same as a list. */
} dxi_domain;

/* With `is_narrowed` the report's bound sizes are facts too. The caller frees the facts. */
dxi_domain dxi_new_domain(dx_graph *graph, const dx_report *report, bool is_narrowed, dxi_arena *arena);

/* Returns the value that the user has given a symbol, or NULL. */
const dx_expr *dxi_bound_value(const dxi_domain *domain, const dx_expr *symbol);

/* Returns the formula at the bound sizes, in a short spelling. Accepts NULL. */
const dx_expr *dxi_narrowed(const dxi_domain *domain, const dx_expr *formula);

/* Returns the symbols in the sizes of the inputs, in the order in which they come. With `values`, those of
 * their elements follow. */
dxi_expr_list dxi_input_symbols(const dx_graph *graph, bool values, dxi_arena *arena);

/* Returns a valid size for each symbol, of the kind that people use: a batch of 1, and 256 for the rest. */
int64_t *dxi_typical_sizes(const dxi_domain *domain, dx_exprs symbols, dxi_arena *arena);

#endif
