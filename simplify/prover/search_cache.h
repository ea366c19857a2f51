/* Query caching (Cadar, Dunbar and Engler, KLEE, 2008). A model's stores of facts put the same problems to
 * the solver again and again, so the context keeps the outcomes of searches. Only under a guard. */
#ifndef DXI_SEARCH_CACHE_H
#define DXI_SEARCH_CACHE_H

#include "simplify/prover/problem.h"

/* As dxi_search(). An outcome that is recalled takes from `*steps` what it took at first, so the cache
 * changes no answer. */
dxi_outcome dxi_cached_search(dxi_problem *problem, bool tries_all_cases, size_t *steps);

#endif
