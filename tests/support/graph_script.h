/* Whole graphs from text, bodies included. Types and attributes are as in graph_text.h.
 *
 *     "x: float32[n, 2]"              an input
 *     "one := int64[]=1"              a constant
 *     "assume n >= 1"
 *     "y z = Loop(m _ x) axis=1"      a node named after its first output; `_` is an omitted input
 *     "{ body i go a -> go b c"       a body of the node above: its name, arguments and results
 *     "}"
 */
#ifndef TESTS_GRAPH_SCRIPT_H
#define TESTS_GRAPH_SCRIPT_H

#include "tests/support/graph_text.h"

#include <dimexpr/report.h>

/* Adds the lines, which end in NULL, to the graph. Returns the last node of the top level. */
const dx_node *add_script(dx_graph *graph, const char *const *lines);
#define ADD_SCRIPT(graph, ...) add_script(graph, (const char *const[]){__VA_ARGS__, NULL})

/* Returns the outcome_text() of that node, in a new graph. */
const char *run_script(dx_ctx *ctx, const char *const *lines);
#define RUN_SCRIPT(ctx, ...) run_script(ctx, (const char *const[]){__VA_ARGS__, NULL})

/* Returns a report on the graph of those lines, whose output is the first of its last node. They must outlast
 * it. */
dx_report *script_report(dx_ctx *ctx, const char *const *lines);
#define SCRIPT_REPORT(ctx, ...) script_report(ctx, (const char *const[]){__VA_ARGS__, NULL})

#endif
