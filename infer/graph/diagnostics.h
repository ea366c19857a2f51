/* A graph's errors and warnings, and the text that it keeps. */
#ifndef DXI_GRAPH_DIAGNOSTICS_H
#define DXI_GRAPH_DIAGNOSTICS_H

#include "infer/graph/graph_internal.h"

/* Returns a copy that lasts as long as the graph, or `text` itself if the graph borrows text. */
const char *dxi_graph_text(dx_graph *graph, const char *text);
const char *dxi_graph_vformat(dx_graph *graph, const char *format, va_list arguments) DX_PRINTF(2, 0);
const char *dxi_graph_format(dx_graph *graph, const char *format, ...) DX_PRINTF(2, 3);

/* Returns NULL if all are warnings. */
const dx_diagnostic *dxi_first_error(const dx_diagnostic *diagnostics, size_t count);
/* Returns whether one of the diagnostics from `first` on is an error. */
bool dxi_has_error_since(const dx_graph *graph, size_t first);

bool dxi_is_dtype_error(const dx_diagnostic *diagnostic);
/* Takes out every other diagnostic from `first` on. */
void dxi_keep_dtype_errors(dx_graph *graph, size_t first);

/* Returns true unless a diagnostic with this cause stands already. The caller then adds one. */
bool dxi_is_new_cause(dx_graph *graph, const void *cause);

/* Fails with DX_ERR_SHAPE if one of them is an error. Returns whether the context is usable. */
bool dxi_refuse_errors(dx_ctx *ctx, const dx_diagnostic *diagnostics, size_t count);

#endif
