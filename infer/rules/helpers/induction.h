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
 * The step may fail for the last iteration, which nothing follows, as where a loop's last chunk is short.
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
    bool heeds_condition; /* The loop ends once its first result is false. */
    bool stacks_results;  /* Each result that is not carried must have one shape in all iterations. */

    /* Set by dxi_prove_carried_types(). */
    const dx_type **initial; /* The arguments as they were. */
    size_t inner_nodes;      /* That one run of the body infers. */
    dxi_run run;
    const dx_expr *continues; /* The first result as a condition, if it is not carried and is tracked. */
    dxi_map ends_differently; /* The results for which the step fails in the last iteration. */
} dxi_induction;

/* Returns an induction with room for the body's arguments, or with none if the rule has stopped. */
dxi_induction dxi_new_induction(dx_site *site, const dxi_body *body);

/* Infers the body until the carried arguments describe every iteration. Returns whether the rule goes on. */
bool dxi_prove_carried_types(dxi_induction *loop);

/* Rejects the node unless those results of the body give each carried value the dtype that it came with. */
void dxi_require_carried_dtypes(const dxi_induction *loop, const dx_type *const *results);

/* Returns whether the formula holds a fresh symbol of the body, and so has no closed form. */
bool dxi_has_local_symbol(const dxi_induction *loop, const dx_expr *formula);

/* Returns the formula at one iteration, or NULL if it is undefined there. */
const dx_expr *dxi_at_iteration(const dxi_induction *loop, const dx_expr *formula, const dx_expr *iteration);

/* Returns the type that a carried value has when the loop exits after that many iterations. */
const dx_type *dxi_exit_type(const dxi_induction *loop, size_t carried, const dx_expr *trips);

#endif
