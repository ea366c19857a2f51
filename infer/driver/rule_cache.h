/* Memoising the built-in rules. Models repeat their layers, so most nodes have the operator, attributes and
 * input types of an earlier one. Under the same facts they get the same answer. */
#ifndef DXI_RULE_CACHE_H
#define DXI_RULE_CACHE_H

#include "infer/driver/registry.h"
#include "infer/graph/graph_internal.h"

/* Counts of all that a rule may add to its graph and that cannot be repeated from a cache. */
typedef struct dxi_side_effects {
    size_t premises, diagnostics, refinements, symbols, existence_requirements;
} dxi_side_effects;

/* One node's way through the cache. */
typedef struct dxi_rule_lookup {
    dxi_key key; /* All that a rule can see of the node. */
    uint64_t facts_version;
    bool is_symbolic, is_generated; /* Of any type in the key. */
    struct dxi_cached_rule *stale;  /* The entry for this key under other facts, or NULL. */
    dxi_side_effects before;
    size_t first_caveat;
} dxi_rule_lookup;

/* Gives the node the answer of an earlier one, or returns false. */
bool dxi_recall_rule(dx_node *node, const dxi_op_def *row, dxi_rule_lookup *lookup);

/* Keeps the answer that the rule has just given, if that rests on the key and the facts alone. */
void dxi_remember_rule(const dx_node *node, const dxi_rule_lookup *lookup);

#endif
