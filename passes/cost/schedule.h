/* The steps of a run, and which values are held at each. Nodes run in the graph's order. A call is inlined,
 * the branches of a node come one after the other, and the body of a loop stands for all its iterations. */
#ifndef DXI_COST_SCHEDULE_H
#define DXI_COST_SCHEDULE_H

#include "infer/graph/graph_internal.h"
#include "passes/memory/timeline.h"

#define DXI_NO_BUFFER SIZE_MAX

typedef struct dxi_run_step {
    const dx_node *node;     /* NULL in the one step of a graph with no node. */
    const dx_subgraph *part; /* It is taken only if this runs. */
} dxi_run_step;

typedef struct dxi_schedule {
    DXI_LIST(dxi_run_step) steps;
    DXI_LIST(dxi_hold) holds;
    DXI_LIST(const dx_value *) buffers; /* The value that each is made for. */
    size_t *buffer_of;                  /* By a value's id. */
    size_t value_count;
} dxi_schedule;

dxi_schedule dxi_schedule_graph(const dx_graph *graph, dxi_arena *arena);

/* Returns whether the value is there before the run: a constant, the output of a Constant, or a default. */
bool dxi_is_weight(const dx_value *value);

/* Returns whether a body of the node may run though nothing is known of it. */
bool dxi_has_uninferred_body(const dx_node *node);

static inline bool dxi_is_call(const dx_node *node)
{
    return node->last_subgraph && !node->last_subgraph->body;
}

#endif
