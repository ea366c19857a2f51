/* Counts of bytes as polynomials that are quick to add and to compare. A large graph adds tens of thousands
 * of them, and has only a few distinct terms; so these are vectors of machine integers over a shared basis.
 *
 * Each variable of the basis is a part of a formula less its lower bound, such as `seq - 1`, and so is never
 * negative. One polynomial is then at most another wherever the facts hold, if each of its coefficients is.
 *
 * After a failure the functions return the polynomial 0, and never NULL. */
#ifndef DXI_MEMORY_POLYNOMIAL_H
#define DXI_MEMORY_POLYNOMIAL_H

#include "dimexpr/expr_internal.h"

#include <dimexpr/facts.h>

typedef struct dxi_summand {
    size_t monomial; /* 0 is the constant. */
    int64_t coefficient;
} dxi_summand;

/* Interned. Its summands are in the order of their monomials, and none is 0. */
typedef struct dxi_polynomial {
    size_t count;
    const dx_expr *formula; /* Remembered by dxi_formula_of(). */
    dxi_summand items[];
} dxi_polynomial;

typedef struct dxi_basis {
    dx_ctx *ctx;
    dx_facts *facts;
    dxi_arena *arena;
    dxi_expr_list variables, symbols; /* The symbols are those of the variables. */
    DXI_LIST(const struct dxi_monomial *) monomials;
    dxi_set monomial_set, polynomial_set;
    dxi_map expansions, listed_symbols;
    DXI_LIST(dxi_summand) draft;
    size_t steps_left;
} dxi_basis;

/* Its work may be in proportion to `buffers`. */
dxi_basis dxi_new_basis(dx_facts *facts, size_t buffers, dxi_arena *arena);

/* Counts work against DX_LIMIT_GRAPH_STEPS, and returns whether the context is usable. */
bool dxi_spend(dxi_basis *basis, size_t steps);

/* The formula must not be negative where the facts hold. */
const dxi_polynomial *dxi_polynomial_of(dxi_basis *basis, const dx_expr *formula);
const dxi_polynomial *dxi_constant_polynomial(dxi_basis *basis, int64_t value);

/* Returns a short formula that is equal to it where the facts hold, or NULL on failure. */
const dx_expr *dxi_formula_of(dxi_basis *basis, const dxi_polynomial *polynomial);

static inline bool dxi_is_constant_polynomial(const dxi_polynomial *polynomial)
{
    return polynomial->count == 0 || (polynomial->count == 1 && polynomial->items[0].monomial == 0);
}

static inline int64_t dxi_constant_term(const dxi_polynomial *polynomial)
{
    return polynomial->count > 0 && polynomial->items[0].monomial == 0 ? polynomial->items[0].coefficient : 0;
}

typedef enum dxi_combination { DXI_SUM, DXI_DIFFERENCE, DXI_ENVELOPE } dxi_combination;

/* The envelope has the larger of each pair of coefficients, so it is at least as large as both. */
const dxi_polynomial *dxi_combine(dxi_basis *basis, const dxi_polynomial *a, dxi_combination how,
                                  const dxi_polynomial *b);

bool dxi_is_at_most(const dxi_polynomial *a, const dxi_polynomial *b);

/* Returns whether it is at most some weighted mean of `a` and `b`, and so at most the larger of them. */
bool dxi_is_at_most_a_mean(const dxi_polynomial *polynomial, const dxi_polynomial *a,
                           const dxi_polynomial *b);

/* A formula `a if condition else 0` becomes `a` times a variable that is 1 where the condition holds. */
typedef enum dxi_branches { DXI_TAKEN_BRANCHES, DXI_ALL_BRANCHES } dxi_branches;

/* Returns the value of each monomial where the map gives the symbols theirs, or NULL on failure. These guide
 * choices and draw plots; no result rests on them. */
const double *dxi_monomials_at(dxi_basis *basis, const dxi_map *sizes, dxi_branches branches,
                               dxi_arena *arena);
double dxi_value_at(const dxi_polynomial *polynomial, const double *monomials);

/* Returns an integer as a double, and 0 for any other formula and for NULL. */
double dxi_double_of(const dx_expr *integer);

/* Returns the shortest spelling of a formula that we know of. Accepts NULL. */
const dx_expr *dxi_shortest(dx_ctx *ctx, const dx_expr *formula);

#endif
