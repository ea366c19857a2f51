/* What is taken on trust of numbers: that one size fits an int32, and is exact in float32.
 *
 * A float is tracked with all its roundings, which trusts nothing. Only where it turns into an integer, a
 * size or a condition are the roundings of single sizes dropped, and listed. So floats that remain data,
 * such as the scale of attention, add nothing to the list. */
#ifndef DXI_RULES_TRUST_H
#define DXI_RULES_TRUST_H

#include "infer/rules/helpers/common.h"

#define DXI_EXACT_IN_FLOAT32 (INT64_C(1) << 24)
#define DXI_EXACT_IN_FLOAT64 (INT64_C(1) << 53)

/* Returns roughly the magnitude of a number where each size is 1: the factor that it puts on sizes. */
double dxi_scale_of(const dx_expr *number);

/* Returns whether a formula holds contents of a tensor that may be negative, and so may use all their bits.
 */
bool dxi_holds_raw_contents(dx_site *site, const dx_expr *formula);

/* Returns whether no term of a whole number outgrows an input size, or the size of a tensor that the node's
 * inputs were computed from. So `past + seq` and `2*(h // 2) + 3` count, and 160*n only if a tensor has it.
 */
bool dxi_is_one_size(dx_site *site, const dx_expr *whole);

/* Takes on trust that a whole number lies in the range, and returns true, unless it is known not to. */
bool dxi_trust_range(dx_site *site, const dx_expr *whole, dx_range range, const char *reason);

/* As dxi_trust_range(), for a magnitude of at most `limit`, which floats of some kind hold exactly. */
bool dxi_trust_exact(dx_site *site, const dx_expr *whole, int64_t limit);

/* Returns whether a number comes from a float that may be infinite or NaN. Its formula is then undefined: it
 * divides by 0, or takes the root of a negative number. These five accept NULL. */
bool dxi_may_be_infinite(const dx_expr *number);

/* Returns the condition that it is neither. */
const dx_expr *dxi_is_finite(dx_site *site, const dx_expr *number);

/* Returns whether a result is undefined wherever its operand is infinite. It is not if the two cancel, as in
 * x - x, which is NaN there. */
bool dxi_shows_infinity(dx_site *site, const dx_expr *result, const dx_expr *operand);

/* Takes on trust that it is finite and returns it, or returns NULL if it never is. */
const dx_expr *dxi_trust_finite(dx_site *site, const dx_expr *number);

/* Requires that it is finite, as part of the input `name`, which gives a size. */
void dxi_require_finite(dx_site *site, const dx_expr *number, const char *name);

/* Returns a number or condition without the roundings that change nothing while each size is exact in
 * float32, and takes that on trust. Unlike the other operations, Pow may be off by one unit in the last
 * place, so a rounding that is left after one is listed too. Accepts NULL. */
const dx_expr *dxi_trusting_sizes(dx_site *site, const dx_expr *formula);

#endif
