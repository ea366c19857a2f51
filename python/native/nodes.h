/* Making a node from what _native.pyi calls a NodeSpec, and reading its attributes. */
#ifndef DIMEXPR_PYTHON_NODES_H
#define DIMEXPR_PYTHON_NODES_H

#include "session.h"

/* Returns a node that has yet to be inferred: a step of `site`, or if that is NULL a node of `graph`. */
dx_node *start_node(session *self, dx_graph *graph, dx_site *site, PyObject *spec);

/* Returns a tuple of (name, kind, value). */
PyObject *attributes_object(dx_ctx *ctx, const dx_node *node);

#endif
