/* Solving an equation for a symbol, and rewriting by those that stay unsolved. Only under a guard. */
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

/* Of a whole number with reduced atoms: makes it shorter by one of the unsolved equations. */
const dx_expr *dxi_apply_equation(dx_facts *facts, const dx_expr *whole);

/* Says whether the atom is a factor of a term of one of those equations. */
bool dxi_occurs_in_equation(dx_facts *facts, const dx_expr *atom);

/* Of a FloorDiv with reduced operands: divides out, where those equations allow it. */
const dx_expr *dxi_apply_equations_to_quotient(dx_facts *facts, const dx_expr *quotient);

/* Of a FloorDiv: a broadcast is a multiple of each operand, so n*broadcast(a, b) // a is n*(broadcast(a, b)
 * // a). */
const dx_expr *dxi_divide_broadcasts(dx_ctx *ctx, const dx_expr *quotient);

/* Of a comparison: a product of sizes with such a quotient is 1 only if each is, and the quotient is 1 where
 * the broadcast equals its divisor. */
const dx_expr *dxi_restate_unit_quotients(dx_facts *facts, const dx_expr *comparison);

/* A strict term order, so that rewriting by it ends: the user's own symbols first, then the shorter. */
bool dxi_is_simpler(const dx_expr *a, const dx_expr *b);

#endif
