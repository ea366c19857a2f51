/* The points of a small grid, and a few beyond it, with a plain evaluator of its own. */
#ifndef TESTS_ENUMERATION_H
#define TESTS_ENUMERATION_H

#include "tests/support/random_formula.h"

enum { MOST_POINTS = 512 };

typedef struct point_set {
    int64_t points[MOST_POINTS][MOST_FORMULA_SYMBOLS];
    size_t count;
} point_set;

/* A fraction, or an integer past int64, has its `exact` form; a condition is 0 or 1. */
typedef struct point_value {
    bool defined;
    int64_t integer;
    const dx_expr *exact;
} point_value;

void enumerate_points(formula_source *source, point_set *set);

point_value value_at_point(formula_source *source, const dx_expr *formula, const int64_t *point);

/* Keeps the points at which the condition is defined and true. */
void keep_where(formula_source *source, point_set *set, const dx_expr *condition);

#endif
