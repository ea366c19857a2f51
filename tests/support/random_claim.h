/* Random facts, and the numbers that claims are made about, leaning to the forms that shapes take. */
#ifndef TESTS_RANDOM_CLAIM_H
#define TESTS_RANDOM_CLAIM_H

#include "tests/support/random_formula.h"

/* A bound, a remainder, an equation, a relation, a broadcastable pair or any condition. */
const dx_expr *random_fact(formula_source *source);

/* A formula, or the difference of two that are much alike, which is often nearly constant. */
const dx_expr *random_subject(formula_source *source);

/* An index made of digits, which is mostly below its extent where the facts of its loops hold. */
typedef struct loop_index {
    const dx_expr *value, *extent;
} loop_index;

/* Returns a loop for each symbol but the last, whose extent is made of later symbols. */
void random_loops(formula_source *source, loop_index *loops);

loop_index random_index(formula_source *source, const loop_index *loops, int depth);

const dx_expr *make_pair(dx_ctx *ctx, const dx_expr *a, dx_kind kind, const dx_expr *b);

#endif
