/* Scopes, which take back what was added to a graph, and the trials that users build on them. */
#ifndef DXI_GRAPH_SCOPE_H
#define DXI_GRAPH_SCOPE_H

#include "infer/graph/graph_internal.h"

/* Each scope that is opened ends with one of the next two calls, or is left open for good. */
dxi_scope dxi_open_scope(dx_graph *graph);
/* Forgets the scope's facts. Its nodes, values and diagnostics stay. */
void dxi_close_scope(dx_graph *graph, const dxi_scope *scope);
/* Forgets all that the scope added. */
void dxi_drop_scope(dx_graph *graph, const dxi_scope *scope);

/* Gives a value a more exact type, until the innermost scope ends. */
void dxi_refine(dx_graph *graph, const dx_value *value, const dx_type *type);

/* Gives a value the size that counts its elements that are not 0, for as long. */
void dxi_set_nonzero_count(dx_graph *graph, const dx_value *value, const dx_expr *count);

#endif
