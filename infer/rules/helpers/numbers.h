/* Arithmetic on single elements, as a runtime does it in some dtype. Each function returns NULL, with
 * no failure, where the result could wrap or round in a way that a formula does not tell, and for a
 * NULL operand. Booleans are 0 and 1. A float is undefined where it would be infinite or NaN. trust.h says
 * what is taken on trust. */
#ifndef DXI_RULES_NUMBERS_H
#define DXI_RULES_NUMBERS_H

#include "infer/rules/helpers/common.h"

typedef struct dxi_math {
    dx_ctx *ctx;
    dx_site *site;
    dx_dtype dtype;
    bool exact; /* Gives up on any result that rounds, even a constant. */
} dxi_math;

typedef const dx_expr *dxi_unary(dxi_math *math, const dx_expr *a);
typedef const dx_expr *dxi_binary(dxi_math *math, const dx_expr *a, const dx_expr *b);

dxi_math dxi_math_in(dx_site *site, dx_dtype dtype);

/* Returns what the dtype makes of an exact result. */
const dx_expr *dxi_stored(dxi_math *math, const dx_expr *exact);

bool dxi_is_whole(const dx_expr *number);

/* Between conditions and booleans. Any number but 0 is true. */
const dx_expr *dxi_truth_value(dxi_math *math, const dx_expr *condition);
const dx_expr *dxi_is_true(dx_ctx *ctx, const dx_expr *number);
dxi_unary dxi_to_bool;

/* Returns 1 where `a kind b` holds and 0 elsewhere. */
const dx_expr *dxi_compare_elements(dxi_math *math, dx_kind kind, const dx_expr *a, const dx_expr *b);

/* The whole parts of a float, as floats. */
dxi_unary dxi_round_down, dxi_round_up;
/* The integer that a float is cast to, before it is stored. */
dxi_unary dxi_round_to_zero;

/* The quotient of integers is rounded to zero. An integer divisor that may be 0 gives NULL. */
dxi_binary dxi_math_add, dxi_math_sub, dxi_math_mul, dxi_math_div, dxi_math_max, dxi_math_min;
/* With the sign of the divisor, and of the dividend. */
dxi_binary dxi_math_mod, dxi_math_fmod;

#endif
