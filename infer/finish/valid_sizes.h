/* The input sizes for which a graph runs, and sample points among them. */
#ifndef DXI_FINISH_VALID_SIZES_H
#define DXI_FINISH_VALID_SIZES_H

#include "infer/graph/budget.h"

/* Its lists are in the graph's scratch arena. */
typedef struct dxi_valid_sizes {
    dx_graph *graph;
    dx_facts *facts;       /* The assumptions and the requirements that users see, and nothing else. */
    dxi_expr_list symbols; /* Those of the facts. */
    dxi_map is_listed;
    const dxi_map *described; /* NULL, or the set of symbols onto which nothing need be projected. */
} dxi_valid_sizes;

/* Returns the same facts with an empty list of symbols, for work on a few of many. */
dxi_valid_sizes dxi_share_facts(const dxi_valid_sizes *valid, const dxi_map *described);

void dxi_list_symbols(dxi_valid_sizes *valid, const dx_expr *condition);

/* Adds a condition to the facts, and its symbols to the list. */
void dxi_restrict_sizes(dxi_valid_sizes *valid, const dx_expr *condition);

/* Returns whether the prover shows that the claim holds at all valid sizes. */
bool dxi_holds_where_valid(const dxi_valid_sizes *valid, const dx_expr *claim);

/* One valid point. A symbol that is not in `values` is unconstrained, and takes a value from `seed`. */
typedef struct dxi_sample {
    dxi_map values;
    uint64_t seed;
} dxi_sample;

/* Returns false if the symbols are so many that a point costs more to find than it is worth. */
bool dxi_can_be_sampled(const dxi_valid_sizes *valid);

/* Looks for a point in general position, another for each seed: away from 0 and 1, where formulas that
 * differ tend to agree. */
bool dxi_find_sample(dxi_valid_sizes *valid, uint64_t seed, dxi_sample *sample);
dxi_sample dxi_sample_at(dxi_valid_sizes *valid, dx_point point, uint64_t seed);

/* Returns the formula with the sample's values for all symbols but `except`, which may be NULL. Returns
 * NULL, with no failure, if it is undefined there. */
const dx_expr *dxi_at_sample(dxi_valid_sizes *valid, const dxi_sample *sample, const dx_expr *formula,
                             const dx_expr *except);

#endif
