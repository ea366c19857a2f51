/* Adding to a graph's facts, and the symbols that they speak of. */
#ifndef DXI_GRAPH_PREMISES_H
#define DXI_GRAPH_PREMISES_H

#include "infer/graph/graph_internal.h"

/* Makes the premise a fact. DX_ERR_CONTRADICTION if it cannot be one, as for dx_facts_assume(). */
dx_status dxi_assume_premise(dx_graph *graph, dxi_premise premise);

/* Returns whether a requirement is one to show: the user can do nothing about fresh symbols. */
bool dxi_concerns_users(dx_graph *graph, const dx_expr *condition);

/* Returns a fresh symbol within the bounds that are not NULL. `maker` is the node that decides it, or NULL
 * if it stands for what is unknown of a value that is already there. */
const dx_expr *dxi_fresh_within(dx_graph *graph, const dx_node *maker, const dx_expr *min, const dx_expr *max,
                                bool is_size);

/* Returns a symbol that counts the iterations of the node. It is on record, though it is not fresh. */
const dx_expr *dxi_new_iteration(dx_graph *graph, const dx_node *loop);

/* Returns what is on record of a fresh symbol, or NULL. It is valid until the graph changes. */
const dxi_origin *dxi_origin_of(const dx_graph *graph, const dx_expr *symbol);

/* Returns the type with a fresh size for each unknown dim of a tensor, and for an unknown length. */
const dx_type *dxi_fill_sizes(dx_graph *graph, const dx_type *type);

/* Returns whether each symbol of the formula is in the type of one of the graph's inputs. */
bool dxi_over_inputs(dx_graph *graph, const dx_expr *formula);

/* Returns whether it is a requirement on the data. */
bool dxi_is_on_data(dx_graph *graph, const dxi_premise *premise);

/* Returns whether it is no such requirement, and rests on none. */
bool dxi_holds_for_any_data(dx_graph *graph, const dxi_premise *premise);

/* Restores the order that dxi_origin_of() relies on, once symbols have been replaced. */
void dxi_sort_origins(dx_graph *graph);

#endif
