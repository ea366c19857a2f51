/* Finding the types that a loop carries, by guessing them as formulas of the iteration and proving the
 * guess by induction. */
#ifndef DXI_RULES_ITERATION_H
#define DXI_RULES_ITERATION_H

#include "infer/rules/helpers/body.h"

typedef struct dxi_induction {
    dx_site *site;
    const dxi_body *body;
    const dx_expr *iteration;  /* A symbol that counts from 0. */
    const dx_expr *limit;      /* The iteration stays below it. NULL if there is none. */
    const dx_type **arguments; /* The carried ones start as the initial types. */
    size_t first_carried_argument, first_carried_result, carried_count;

    /* Set by dxi_iterate(). */
    dxi_run run;
    const dx_expr *goes_on; /* The first result as a condition, if it is not carried and is tracked. */
} dxi_induction;

/* Returns a loop with room for the body's arguments. It has no `arguments` if the rule has stopped. */
dxi_induction dxi_new_loop(dx_site *site, const dxi_body *body);

/* Runs the body until the carried arguments describe every iteration. Returns whether the rule goes on. */
bool dxi_iterate(dxi_induction *loop);

/* Passes on what the body requires of its first iteration and its last. `starts` is as `taken` for
 * dxi_require_where(). `trips` is their number, or NULL if that is unknown. */
void dxi_require_of_iterations(const dxi_induction *loop, const dx_expr *starts, const dx_expr *trips);

/* Returns whether the formula holds a fresh symbol of the body, which may differ in each iteration. */
bool dxi_varies_freely(const dxi_induction *loop, const dx_expr *formula);

/* Returns the formula at one iteration, or NULL if it is undefined there. */
const dx_expr *dxi_at_iteration(const dxi_induction *loop, const dx_expr *formula, const dx_expr *iteration);

/* Returns a carried type after that many iterations. */
const dx_type *dxi_carried_after(const dxi_induction *loop, size_t carried, const dx_expr *trips);

/* Returns what is true of a result in all iterations. */
const dx_type *dxi_each_result(const dxi_induction *loop, size_t result, const dx_expr *trips);

#endif
