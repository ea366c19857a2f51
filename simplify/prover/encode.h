/* Restates a problem as inequalities between polynomials, joined by "all" and "any". Only under a
 * guard. */
#ifndef DXI_ENCODE_H
#define DXI_ENCODE_H

#include "simplify/prover/form.h"
#include "simplify/prover/problem.h"

typedef enum dxi_constraint_kind { DXI_AT_LEAST_ZERO, DXI_ALL, DXI_ANY } dxi_constraint_kind;

/* Constraints are shared: an atom has one definition, wherever it stands. */
typedef struct dxi_constraint {
    dxi_constraint_kind kind;
    bool is_exclusive; /* No two parts can hold together. */
    bool is_unbounded; /* Made by the search. Parts after the first could be split for ever. */
    bool asserted;
    dxi_form form;
    struct dxi_constraint **parts;
    size_t count;
} dxi_constraint;

/* What a division by a constant leaves. */
typedef struct dxi_remainder {
    dxi_form form, quotient;
    int64_t divisor;
} dxi_remainder;

/* Lives in the facts' problem arena. */
typedef struct dxi_encoding {
    dxi_constraint *root;
    dxi_form *symbols;           /* In step with the problem's. */
    DXI_LIST(int64_t) variables; /* Their primes, in order. */
    DXI_LIST(int64_t) monomials; /* All that the constraints hold, with repeats. */
    DXI_LIST(dxi_remainder) remainders;
} dxi_encoding;

dxi_encoding dxi_encode(const dxi_problem *problem);

#endif
