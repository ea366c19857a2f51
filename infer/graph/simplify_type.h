/* Keeping the formulas in a graph's types short. */
#ifndef DXI_GRAPH_SIMPLIFY_TYPE_H
#define DXI_GRAPH_SIMPLIFY_TYPE_H

#include "infer/graph/graph_internal.h"

/* Once a graph is past its quota of formulas, reasoning about its fresh symbols costs much and tells little.
 * Returns whether it has come to that for this formula, or the graph has overspent. */
bool dxi_is_too_costly(const dx_graph *graph, const dx_expr *formula);

/* Returns the formula simplified under the facts, or as it is if that is too costly or it is undefined there.
 * Accepts NULL. */
const dx_expr *dxi_simplify_formula(dx_graph *graph, const dx_expr *formula);

/* The same for a condition, which becomes a boolean if the facts decide it. */
const dx_expr *dxi_simplify_condition(dx_graph *graph, const dx_expr *condition);

/* Returns the type simplified under the facts, with fresh symbols for formulas that are too large. */
const dx_type *dxi_simplify_type(dx_graph *graph, const dx_type *type);

#endif
