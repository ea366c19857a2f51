/* A question for the solver: its goals and the facts that bear on them. Only under a guard. */
#ifndef DXI_PROBLEM_H
#define DXI_PROBLEM_H

#include "simplify/facts/state.h"

/* Only DXI_UNSAT is a proof. A point satisfies the facts in the slice, and perhaps not others. */
typedef enum dxi_outcome { DXI_UNDECIDED, DXI_UNSAT, DXI_SAT } dxi_outcome;

/* The first two leave out facts about generated symbols unless the goals hold one, so what they find
 * stays true for as long as dxi_version() stays the same. */
typedef enum dxi_effort {
    DXI_QUICK,    /* One of many questions on the way to something else. */
    DXI_THOROUGH, /* More steps. */
    DXI_WIDE,     /* Few steps, on facts of either kind. */
    DXI_PATIENT,  /* As many steps as the next, but on no facts beyond a hub. */
    DXI_WITNESS   /* Most facts and steps, and the search for a point goes on after a proof fails. */
} dxi_effort;

/* Lives in the scratch arena. */
typedef struct dxi_problem {
    dx_facts *facts;
    dxi_expr_list conditions; /* The goals, then the slice of the facts. */
    dxi_expr_list symbols;
    bool is_abstract; /* A wide broadcast is then one of the symbols, and its operands are not. */
    int64_t *point;   /* In step with the symbols. */
} dxi_problem;

/* Takes from the facts only the range and congruence of each symbol. */
dxi_problem dxi_problem_of(dx_facts *facts, const dx_expr *const *goals, size_t count);

/* Also gathers the listed facts that bear on the goals. */
dxi_problem dxi_slice(dx_facts *facts, const dx_expr *const *goals, size_t count, dxi_effort effort);

#endif
