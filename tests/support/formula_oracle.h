/* What must hold of any formula. Each check returns what is wrong, or NULL. A formula past a limit
 * passes. The text is valid until the next check. */
#ifndef TESTS_FORMULA_ORACLE_H
#define TESTS_FORMULA_ORACLE_H

#include "tests/support/random_formula.h"

/* It prints and parses back to itself, in our spelling and in Paddle's. */
const char *check_round_trip(dx_ctx *ctx, const dx_expr *formula);

/* Makes a formula and checks the simplifier, substitution, bounds and shape programs on it against
 * exact evaluation. */
const char *check_random_formula(choices *from);

#endif
