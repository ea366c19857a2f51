/* Branch and cut over the linear relaxation. Only under a guard. */
#ifndef DXI_SEARCH_H
#define DXI_SEARCH_H

#include "simplify/prover/problem.h"

/* Takes what it spends from `*steps`. Unless it `tries_all_cases`, it stops at the first case that it
 * cannot decide. */
dxi_outcome dxi_search(dxi_problem *problem, bool tries_all_cases, size_t *steps);

#endif
