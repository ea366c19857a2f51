/* The normal forms of float32, float64, isqrt, floor and ceil, and of the reals that floats bring in.
 * Only under a guard. */
#ifndef DXI_ROUNDING_H
#define DXI_ROUNDING_H

#include "dimexpr/evaluate.h"
#include "simplify/interval.h"

/* rounding.c */

/* As dxi_apply(), for a kind of which dxi_is_rounding() holds. */
const dx_expr *dxi_apply_rounding(dx_ctx *ctx, dx_kind kind, const dx_expr *number);

/* As dxi_exactness_of(), of a normal form. */
dxi_exactness dxi_exactness_of_atom(dx_ctx *ctx, const dx_expr *atom);

/* Returns the atom without its rounding if the bounds show that to change nothing, else the atom. */
const dx_expr *dxi_drop_exact_rounding(dxi_bounder *bounder, const dx_expr *atom);

/* reals.c */

bool dxi_any_real(const dx_expr *const *operands, size_t count);

/* As dxi_apply(), when an operand is a real and the kind is no rounding. */
const dx_expr *dxi_apply_to_reals(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);

/* Between a normal number that holds no symbol and its value. */
dxi_rational dxi_value_of_constant(dx_ctx *ctx, const dx_expr *constant);
const dx_expr *dxi_constant_of_value(dx_ctx *ctx, dxi_rational value);

/* (times*atom + rest)/denominator, where the atom is real and all else is whole. */
typedef struct dxi_affine {
    const dx_expr *atom; /* NULL if the number is not of this form. */
    dxi_int times;
    const dx_expr *rest, *denominator;
} dxi_affine;

dxi_affine dxi_affine_form(dx_ctx *ctx, const dx_expr *real);

/* thresholds.c */

/* Returns whether the kind is a float that holds a whole number and those on both sides of it. */
static inline bool dxi_has_exact_neighbours(dx_kind kind, dxi_int value)
{
    return dxi_is_float_kind(kind) && dxi_int_bits(value) <= (size_t)dxi_precision_of(kind);
}

/* Restates `atom >= bound`, for a whole atom that rounds, on what is rounded: with float32(7/10) for c,
 * `floor(float32(c*h)) >= 7` is `h >= 10`. Returns NULL unless the result is as plain as that. */
const dx_expr *dxi_solve_rounding(dx_ctx *ctx, const dx_expr *atom, dxi_int bound);

/* real_interval.c */

/* Inclusive, and infinite where there is no bound. */
typedef struct dxi_real_range {
    double min, max;
} dxi_real_range;

/* Bounds any normal number. */
dxi_real_range dxi_bound_number(dxi_bounder *bounder, const dx_expr *number);

/* Bounds a whole atom of a kind for which dxi_is_rounding() holds. */
dx_range dxi_bound_rounding(dxi_bounder *bounder, const dx_expr *atom);

#endif
