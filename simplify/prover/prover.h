/* The one question that the solver answers, satisfiability: is there a point that the facts allow at which
 * some reduced conditions are all defined and true? Only under a guard. */
#ifndef DXI_PROVER_H
#define DXI_PROVER_H

#include "simplify/prover/problem.h"

dxi_outcome dxi_solve(dxi_problem *problem, dxi_effort effort);

/* Returns whether the goals are proved never to hold together. */
bool dxi_is_unsat(dx_facts *facts, const dx_expr *const *goals, size_t count, dxi_effort effort);

static inline bool dxi_never(dx_facts *facts, const dx_expr *condition)
{
    return dxi_is_unsat(facts, &condition, 1, DXI_QUICK);
}

static inline bool dxi_never_both(dx_facts *facts, const dx_expr *a, const dx_expr *b)
{
    return dxi_is_unsat(facts, (const dx_expr *[]){a, b}, 2, DXI_QUICK);
}

#endif
