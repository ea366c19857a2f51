/* Checks symbolic inference against inference at given sizes. */
#ifndef TESTS_GRAPH_ORACLE_H
#define TESTS_GRAPH_ORACLE_H

#include "tests/support/random_graph.h"

/* What the checks have met, so that a test can tell that they were not idle. */
typedef struct graph_tally {
    size_t runs, refusals; /* Points at which a graph ran, and at which it could not. */
    size_t formulas;       /* Symbolic sizes and elements that were compared. */
} graph_tally;

/* Makes a random graph and finishes it. Then at several sizes it builds the graph again from constants,
 * and checks that shapes and contents agree, and that the requirements hold exactly where that works.
 * Returns NULL if so, else the fault and the graph as text that the context owns. Register custom rules
 * in `ctx` first. The counts are added to `tally`. */
const char *check_random_graph(dx_ctx *ctx, choices *source, recipes custom, graph_tally *tally);

#endif
