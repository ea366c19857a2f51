/* Induction-variable analysis of the sizes that a loop carries.
 *
 * Each carried size gets a hypothesis: its closed form in the iteration number i. The hypothesis starts as
 * the initial size, so the base case holds. The inductive step infers the body on it, and proves that the
 * result is the closed form at i + 1. A hypothesis that fails is generalised, in this order:
 *
 *     invariant     s0
 *     affine        s0 + i*(s1 - s0)        a cache that grows by one token
 *     wrap-around   s0 if i == 0 else s1    a prompt, then single tokens
 *     unknown       a fresh size, which may differ in each iteration
 *
 * The body is inferred again until no hypothesis changes. Only that last run stays in the graph. */
#ifndef DXI_RULES_INDUCTION_H
#define DXI_RULES_INDUCTION_H

#include "infer/rules/helpers/body.h"

typedef struct dxi_induction {
    dx_site *site;
    const dxi_body *body;
    const dx_expr *iteration;  /* A symbol that counts from 0. */
    const dx_expr *limit;      /* The iteration stays below it. NULL if there is none. */
    const dx_type **arguments; /* The carried ones are the hypotheses, and start as the initial types. */
    size_t first_carried_argument, first_carried_result, carried_count;

    /* Set by dxi_prove_carried_types(). */
    dxi_run run;
    const dx_expr *continues; /* The first result as a condition, if it is not carried and is tracked. */
} dxi_induction;

/* Returns an induction with room for the body's arguments, or with none if the rule has stopped. */
dxi_induction dxi_new_induction(dx_site *site, const dxi_body *body);

/* Infers the body until the carried arguments describe every iteration. Returns whether the rule goes on. */
bool dxi_prove_carried_types(dxi_induction *loop);

/* Passes on what the body requires of its first iteration and its last. `starts` is as `taken` for
 * dxi_require_where(), and becomes the body's condition. `trips` is their number, or NULL if that is unknown.
 */
void dxi_require_of_iterations(const dxi_induction *loop, const dx_expr *starts, const dx_expr *trips);

/* Notes how often the body runs in all, for those who read the graph. */
void dxi_record_trips(const dxi_induction *loop, const dx_expr *trips);

/* Returns whether the formula holds a fresh symbol of the body, and so has no closed form. */
bool dxi_has_local_symbol(const dxi_induction *loop, const dx_expr *formula);

/* Returns the formula at one iteration, or NULL if it is undefined there. */
const dx_expr *dxi_at_iteration(const dxi_induction *loop, const dx_expr *formula, const dx_expr *iteration);

/* Returns the type that a carried value has when the loop exits after that many iterations. */
const dx_type *dxi_exit_type(const dxi_induction *loop, size_t carried, const dx_expr *trips);

/* Returns the loop-invariant part of a result's type: what is true of it in all iterations. */
const dx_type *dxi_invariant_type(const dxi_induction *loop, size_t result, const dx_expr *trips);

#endif
