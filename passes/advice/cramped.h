/* Requirements that leave an input size fewer values than its name promises. */
#ifndef DXI_ADVICE_CRAMPED_H
#define DXI_ADVICE_CRAMPED_H

#include "passes/advice/advice.h"

typedef struct dxi_only_value {
    const dx_expr *size; /* NULL if there is none. */
    int64_t value;
    bool may_be_one; /* Too, as a size that is broadcast may. */
} dxi_only_value;

/* Returns a size of the inputs that the condition leaves one value. Empty tensors do not count, so
 * `batch*seq == 6*batch` gives seq. `no_facts` is an empty set of facts. */
dxi_only_value dxi_find_only_value(dx_facts *no_facts, const dx_expr *condition);

/* Adds to a set the sizes that the graph's requirements leave one value in that sense. */
void dxi_collect_frozen_sizes(const dx_graph *graph, dxi_map *sizes);

/* Returns whether the node is a Reshape whose target has a number, other than 0 or -1, in it. */
bool dxi_has_fixed_target(const dx_node *node);

/* Returns whether two sizes that were wrongly given one name could have led to the requirement. */
bool dxi_hints_at_shared_name(dx_facts *no_facts, const dx_requirement *requirement);

/* A size that a shared name cramps stays below this. One that is broadcast with itself at a stride s stays
 * below 2s. */
enum { DXI_ROOMY_SIZE = 257 };

#endif
