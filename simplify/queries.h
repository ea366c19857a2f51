/* What the layers above need of the normal form, beyond the public API. Each call sets its own guard, so
 * it fails as dx_simplify() does: it records the failure and returns NULL. */
#ifndef DXI_QUERIES_H
#define DXI_QUERIES_H

#include <dimexpr/simplify.h>

struct dx_facts;
struct dx_point;

/* Returns the formula in a form that is shorter but not canonical: `batch*(past + seq)`. */
const dx_expr *dxi_short_form(dx_ctx *ctx, const dx_expr *formula);

/* Returns the condition under which both numbers have a value, or a weaker one. */
const dx_expr *dxi_where_both_defined(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* A size that conditions link with this many others is a hub. */
enum { DXI_LINKS_OF_A_HUB = 6 };

/* Returns whether the claim is proved. It is cheaper than dx_facts_prove(): it builds no counterexample, and
 * leaves out facts that are linked with the claim only through a hub. */
bool dxi_facts_imply(struct dx_facts *facts, const dx_expr *claim);

/* Returns whether the lower of dx_facts_bounds() is 0 or more, and spares the search for them if it can. */
bool dxi_facts_nonnegative(struct dx_facts *facts, const dx_expr *number);

/* Moves each value to the nearest that its symbol's range and congruence allow, and works out the symbols
 * that have a replacement. Returns whether all facts hold there, and then stores the point, as
 * dx_facts_prove() does. It only evaluates. */
bool dxi_facts_allow(struct dx_facts *facts, dx_exprs symbols, const int64_t *values, struct dx_point *point);

/* Returns a number that is never 0, and is the same only while the answers of these facts are: on all
 * formulas, or on those with no generated symbol. */
uint64_t dxi_facts_version(const struct dx_facts *facts, bool of_generated);

/* symbol % modulus == residue. The modulus is 1 if the facts say nothing of that kind. */
typedef struct dxi_residue_class {
    int64_t modulus, residue;
} dxi_residue_class;

dxi_residue_class dxi_facts_congruence(const struct dx_facts *facts, const dx_expr *symbol);

/* Where |whole| <= limit, a formula that rounds to a float equals `exact`, which has one rounding fewer. */
typedef struct dxi_exactness {
    const dx_expr *whole, *exact; /* NULL if there is no such rule. */
    int64_t limit;
} dxi_exactness;

/* Knows the float of a whole number, and the floor or ceiling of a rounded quotient. */
dxi_exactness dxi_exactness_of(dx_ctx *ctx, const dx_expr *formula);

/* A number as a quotient. The parts are whole unless they hold a float that need not be. */
typedef struct dxi_fraction {
    const dx_expr *numerator, *denominator;
} dxi_fraction;

/* Returns what dx_div() does for two integers with no common factor, of which the second is above 1. */
const dx_expr *dxi_irreducible_fraction(dx_ctx *ctx, int64_t numerator, int64_t denominator);

/* Returns the parts of the number's normal form. A whole number has no denominator. */
dxi_fraction dxi_fraction_of(dx_ctx *ctx, const dx_expr *number);

#endif
