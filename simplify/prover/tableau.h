/* Linear inequalities over integer unknowns >= 0: the dual simplex method, which finds the
 * lexicographically least rational solution, and Gomory's cuts. Only under a guard. */
#ifndef DXI_TABLEAU_H
#define DXI_TABLEAU_H

#include "dimexpr/integer.h"

/* A conflict set: the case splits that an inequality rests on, as a bit for each decision level. */
typedef uint64_t dxi_reasons;

typedef struct dxi_coefficient {
    size_t unknown;
    int64_t value;
} dxi_coefficient;

/* Starts as {.arena = arena, .steps = steps}. */
typedef struct dxi_tableau {
    dxi_arena *arena;
    size_t *steps; /* Left to spend. */
    size_t unknowns, rows, unknown_room, row_room;
    int64_t *cells;
    size_t *row_of_unknown;
    dxi_reasons *column_reasons;
} dxi_tableau;

typedef enum dxi_feasibility { DXI_GAVE_UP, DXI_FEASIBLE, DXI_INFEASIBLE } dxi_feasibility;

/* Returns a copy that shares nothing. */
dxi_tableau dxi_tableau_copy(const dxi_tableau *tableau);

/* The new unknown is 0, and comes last in the order. */
void dxi_tableau_add_unknown(dxi_tableau *tableau);

/* Adds constant + sum of terms >= 0. Returns false, adding nothing, if that would overflow. */
bool dxi_tableau_add(dxi_tableau *tableau, int64_t constant, const dxi_coefficient *terms, size_t count,
                     dxi_reasons reasons);

/* Stores why, if there is no solution. It gives up on an overflow or when the steps run out, and
 * the tableau is then of no use. */
dxi_feasibility dxi_tableau_solve(dxi_tableau *tableau, dxi_reasons *reasons);

/* Of the solution. */
double dxi_tableau_value(const dxi_tableau *tableau, size_t unknown);
int64_t dxi_tableau_floor(const dxi_tableau *tableau, size_t unknown);
bool dxi_tableau_is_whole(const dxi_tableau *tableau, size_t unknown);

/* Adds an inequality that all integer solutions satisfy and the present one does not, since this
 * unknown is not whole. */
void dxi_tableau_cut(dxi_tableau *tableau, size_t unknown);

static inline void dxi_spend(size_t *steps, size_t cost)
{
    *steps -= cost < *steps ? cost : *steps;
}

#endif
