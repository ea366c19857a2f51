/* Random formulas, unsimplified, and random points at which to evaluate them. */
#ifndef TESTS_RANDOM_FORMULA_H
#define TESTS_RANDOM_FORMULA_H

#include "tests/support/choices.h"

#include <dimexpr/expr.h>

enum { MOST_FORMULA_SYMBOLS = 4 };

typedef struct formula_source {
    dx_ctx *ctx;
    choices *from;
    const dx_expr *symbols[MOST_FORMULA_SYMBOLS]; /* a, b, c, and one that may be negative. */
    size_t symbol_count;
    bool fractions;           /* Whether Reciprocal may appear. */
    bool roundings;           /* float32, float64 and isqrt, with floors and ceilings. */
    bool huge_integers;       /* Whether constants near and past 2^63 may. */
    const dx_expr *recent[8]; /* Reused now and then, so that parts can cancel. */
    size_t recent_count;
} formula_source;

/* Starts with no fractions and no huge integers. */
formula_source formula_source_new(dx_ctx *ctx, choices *from, size_t symbol_count);

const dx_expr *random_number(formula_source *source, int depth);
const dx_expr *random_condition(formula_source *source, int depth);

/* Fills a value for each symbol: 0, 1, small or huge. */
void random_point(formula_source *source, const dx_expr **values);

/* Returns the exact value, or NULL where the formula is undefined or past a limit. */
const dx_expr *value_at(formula_source *source, const dx_expr *formula, const dx_expr *const *values);

#endif
