/* What follows from a symbol's remainder. Arguments are reduced. Only under a guard. */
#ifndef DXI_CONGRUENCE_H
#define DXI_CONGRUENCE_H

#include "simplify/facts/state.h"

/* With h % 32 == 0, 32*(h // 32) is h. Takes a whole number with reduced atoms. */
const dx_expr *dxi_apply_congruences(dx_facts *facts, const dx_expr *whole);

/* With h % 32 == 0, (h + 31) // 32 is h // 32. Takes a FloorDiv with reduced operands. */
const dx_expr *dxi_apply_congruences_to_quotient(dx_facts *facts, const dx_expr *quotient);

/* With h % 8 == 0, h // 8 == 4 is h == 32. Takes a comparison. */
const dx_expr *dxi_apply_congruences_to_comparison(dx_facts *facts, const dx_expr *comparison);

typedef struct dxi_congruence {
    const dx_expr *symbol; /* NULL if there is none. */
    int64_t modulus, residue;
} dxi_congruence;

/* Finds a congruence that `whole == 0` implies, and that is stronger than the one known. */
dxi_congruence dxi_implied_congruence(dx_facts *facts, const dx_expr *whole);

#endif
