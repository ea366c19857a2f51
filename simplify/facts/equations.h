/* Solving an equation for a symbol. Only under a guard. */
#ifndef DXI_EQUATIONS_H
#define DXI_EQUATIONS_H

#include "simplify/facts/state.h"

typedef struct dxi_solution {
    const dx_expr *symbol; /* NULL if there is none worth replacing. */
    const dx_expr *value;
    const dx_expr *proviso; /* With symbol == value, this says all that the equation does. */
} dxi_solution;

/* Solves a reduced `whole == 0`. The value never holds a generated symbol unless it replaces one. */
dxi_solution dxi_solve_equation(dx_facts *facts, const dx_expr *whole);

#endif
