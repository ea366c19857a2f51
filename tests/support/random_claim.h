/* Random facts, and the numbers that claims are made about, leaning to the forms that shapes take. */
#ifndef TESTS_RANDOM_CLAIM_H
#define TESTS_RANDOM_CLAIM_H

#include "tests/support/random_formula.h"

/* A bound, a remainder, an equation, a relation, a broadcastable pair or any condition. */
const dx_expr *random_fact(formula_source *source);

/* A formula, or the difference of two that are much alike, which is often nearly constant. */
const dx_expr *random_subject(formula_source *source);

const dx_expr *make_pair(dx_ctx *ctx, const dx_expr *a, dx_kind kind, const dx_expr *b);

#endif
