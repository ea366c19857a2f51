/* A graph's errors and warnings, and the text that it keeps. */
#ifndef DXI_GRAPH_DIAGNOSTICS_H
#define DXI_GRAPH_DIAGNOSTICS_H

#include "infer/graph/graph_internal.h"

/* Returns a copy that lasts as long as the graph, or `text` itself if the graph borrows text. */
const char *dxi_graph_text(dx_graph *graph, const char *text);
const char *dxi_graph_vformat(dx_graph *graph, const char *format, va_list arguments) DX_PRINTF(2, 0);
const char *dxi_graph_format(dx_graph *graph, const char *format, ...) DX_PRINTF(2, 3);

/* Adds a diagnostic. Its code is static; its other texts are copied. */
void dxi_graph_report(dx_graph *graph, dx_diagnostic diagnostic);
/* As dxi_graph_report(), with only a message. `node` may be NULL. */
void dxi_graph_reportf(dx_graph *graph, dx_severity severity, const char *code, const dx_node *node,
                       const char *format, ...) DX_PRINTF(5, 6);

/* Returns true unless a diagnostic with this cause stands already. The caller then adds one. */
bool dxi_is_new_cause(dx_graph *graph, const void *cause);

#endif
