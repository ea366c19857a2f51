/* The multiply-adds of one node. Only contractions count: sums of products along an axis, as in a matrix
 * product or a convolution. Work on single elements, reductions, norms, pools and moves count as none. */
#ifndef DXI_COST_OPERATORS_H
#define DXI_COST_OPERATORS_H

#include "infer/graph/graph_internal.h"

typedef struct dxi_work {
    const dx_expr *count; /* A canonical formula in the symbols of the node's types. NULL if there is none. */
    bool is_upper_bound;  /* The data decides and may need fewer, or a fast Fourier transform does. */
    const char *reason; /* Why there is no count, as static text such as "the rank of an input is unknown". */
} dxi_work;

typedef struct dxi_counter dxi_counter;

/* Returns how a built-in operator is counted, which is static, or NULL if it has no entry. It searches by
 * name, so remember the answer. */
const dxi_counter *dxi_counter_of(const char *op);

/* Returns whether the operator does no contraction, whatever its operands. */
bool dxi_counts_none(const dxi_counter *counter);

/* Counts one run of a node of a finished graph that has a built-in rule, without its bodies. */
dxi_work dxi_count_work(const dxi_counter *counter, const dx_node *node);

#endif
