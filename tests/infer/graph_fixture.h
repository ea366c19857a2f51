/* A fresh context and graph for each test: TestSuite(name, .init = open_graph, .fini = close_ctx). */
#ifndef TESTS_INFER_GRAPH_FIXTURE_H
#define TESTS_INFER_GRAPH_FIXTURE_H

#include "tests/fixture.h"

#include <dimexpr/graph.h>

static dx_graph *graph;

static inline void open_graph(void)
{
    open_ctx();
    graph = dx_graph_new(ctx);
}

#endif
