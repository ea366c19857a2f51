/* The steps of dx_graph_finish(). Each guesses by evaluation and keeps only what the prover confirms. */
#ifndef DXI_FINISH_H
#define DXI_FINISH_H

#include "infer/graph/budget.h"
#include "infer/graph/premises.h"

/* The input sizes for which the graph runs. Its lists are in the graph's scratch arena. */
typedef struct dxi_valid_sizes {
    dx_graph *graph;
    dx_facts *facts;       /* The assumptions and the requirements that users see, and nothing else. */
    dxi_expr_list symbols; /* Those of the facts. */
    dxi_map is_listed;
} dxi_valid_sizes;

/* Adds a condition to the facts, and its symbols to the list. */
void dxi_narrow_domain(dxi_valid_sizes *domain, const dx_expr *condition);

/* A point of the domain. A symbol that is not in `values` is free, and takes a value from `seed`. */
typedef struct dxi_sample {
    dxi_map values;
    uint64_t seed;
} dxi_sample;

/* Looks for a point away from the domain's edges, another for each seed. */
bool dxi_find_sample(dxi_valid_sizes *domain, uint64_t seed, dxi_sample *sample);
dxi_sample dxi_sample_at(dxi_valid_sizes *domain, dx_point point, uint64_t seed);

/* Returns the formula with the sample's values for all symbols but `except`, which may be NULL. Returns
 * NULL, with no failure, if it is undefined there. */
const dx_expr *dxi_at_sample(dxi_valid_sizes *domain, const dxi_sample *sample, const dx_expr *formula,
                             const dx_expr *except);

/* Returns whether the condition compares a symbol with an integer, by anything but `!=`. */
bool dxi_is_bound(const dx_expr *condition);

/* A condition on one symbol, and values that it excludes. The node to blame excludes the first, and
 * the second too if any does. */
typedef struct dxi_guess {
    const dx_expr *condition;
    int64_t excluded, also_excluded;
} dxi_guess;

enum { DXI_MOST_GUESSES = 4 };

/* Describes the values that meet all `conditions`, which hold no other symbol, by a least
 * value, a greatest and the remainders. Returns the number of guesses. */
size_t dxi_guess_solutions(dx_ctx *ctx, const dx_expr *symbol, dx_exprs conditions,
                           dxi_guess guesses[DXI_MOST_GUESSES]);

bool dxi_equates_products(const dx_expr *condition);

/* If an equation of two products holds only where it holds symbol by symbol, appends those equations to
 * `parts` and returns true. Within the domain they say the same as the whole. */
bool dxi_separate_symbols(dxi_valid_sizes *domain, const dx_expr *equation, dxi_expr_list *parts);

/* Replaces the graph's requirements by the simplest equivalent ones that it finds, and fills the domain. */
void dxi_simplify_requirements(dxi_valid_sizes *domain);

/* Gives the graph's values their final types. */
void dxi_respell_types(dxi_valid_sizes *domain);

/* Returns the formula with sums written as products where that is shorter. */
const dx_expr *dxi_shortened(dx_ctx *ctx, const dx_expr *formula);

#endif
