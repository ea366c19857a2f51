/* What each node of the old graph is there for, which decides what may be done to it. */
#ifndef DXI_REWRITE_ROLES_H
#define DXI_REWRITE_ROLES_H

#include "infer/graph/graph_internal.h"

/* Its tables are in the arena of its maps. */
typedef struct dxi_roles {
    const dx_graph *graph;
    int64_t version; /* Of the operators that a rewrite adds. */
    bool is_frozen;  /* Binding has made every size of every input a number. */
    dxi_map inlined; /* From a node to the subgraph that takes its place. */
    /* The nodes that enforce requirements on the input sizes alone, and are not known to be the only ones
     * that do. They may change or go, since the new graph's requirements are checked. */
    dxi_map expendable;
    dxi_map staying; /* The nodes that stay even if nothing reads them, and the values whose readers do. */
    dxi_map pinned;  /* The nodes that are copied as they are, and the values that they read and make. */
    bool *is_needed; /* By the id of a value: an output needs it, or its contents that are not tracked. */
} dxi_roles;

/* The graph must not be finished. */
dxi_roles dxi_find_roles(const dx_graph *graph, bool is_frozen, dxi_arena *arena);

/* For a rewrite that decides for itself what stays: no node has a role, and every value is needed. */
dxi_roles dxi_plain_roles(const dx_graph *graph, dxi_arena *arena);

/* Has an expendable node stay. Returns whether it was one. Call dxi_update_roles() after the last. */
bool dxi_protect(dxi_roles *roles, const dx_node *node);
void dxi_update_roles(dxi_roles *roles);

/* Returns whether it is a built-in operator of ONNX's default domain. */
bool dxi_is_standard(const dx_node *node);
/* Returns the version of the graph's standard operators. */
int64_t dxi_version_of(const dx_graph *graph);

/* Returns whether the node gives the same outputs whenever it has the same inputs, and does nothing else. */
bool dxi_is_pure(const dx_node *node);

/* Returns whether the node is pure, and the elements of its outputs are formulas. */
bool dxi_computes_formulas(const dx_node *node);

/* Returns whether a subgraph that is not inlined must be left as it is. */
bool dxi_is_verbatim(const dx_subgraph *subgraph);

/* pins.c. The first goes by `inlined`, which must then be found again without the nodes that it has pinned.
 */
void dxi_find_pins(dxi_roles *roles);
/* Accepts NULL. */
bool dxi_is_pinned(const dxi_roles *roles, const void *node_or_value);

/* ranges.c. Pins, and has stay, the readers of a Range that a runtime would otherwise rewrite wrongly. */
void dxi_guard_ranges(dxi_roles *roles);

#endif
