/* A report as the tuples that _native.pyi calls Findings. */
#ifndef DIMEXPR_PYTHON_REPORT_H
#define DIMEXPR_PYTHON_REPORT_H

#include "native.h"

#include <dimexpr/report.h>

/* Returns a new reference, or NULL on failure. */
PyObject *report_object(dx_ctx *ctx, dx_report *report, bool is_strict);

/* The same for ValueFields, a Number and NodeFields. The last two give None for NULL. */
PyObject *type_object(dx_ctx *ctx, const dx_type *type);
PyObject *number_object(dx_ctx *ctx, const dx_expr *number);
PyObject *node_object(const dx_node *node);

/* A tuple of Numbers, or None for no list. */
PyObject *numbers_object(dx_ctx *ctx, dx_exprs numbers);

/* Tuples of a graph's RequirementFields, CaveatFields and DiagnosticFields, the last each after its severity.
 */
PyObject *requirements_object(dx_ctx *ctx, const dx_graph *graph);
PyObject *caveats_object(dx_ctx *ctx, const dx_graph *graph);
PyObject *diagnostics_object(dx_ctx *ctx, const dx_graph *graph);

#endif
