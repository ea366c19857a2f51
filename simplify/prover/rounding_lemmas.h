/* What the solver may take for granted of a float32, float64, floor or ceil. Only under a guard. */
#ifndef DXI_ROUNDING_LEMMAS_H
#define DXI_ROUNDING_LEMMAS_H

#include "simplify/facts/state.h"

/* Wherever the atom is defined, `unless` holds or times*atom + rest >= 0. The parts are normal forms that are
 * defined there, and none holds the atom. */
typedef struct dxi_lemma {
    const dx_expr *unless, *times, *rest;
} dxi_lemma;

typedef DXI_LIST(dxi_lemma) dxi_lemmas;

/* Returns lemmas on a whole atom: it is exact on small integers, close to the unrounded value elsewhere, and
 * in the same order to `others` as its operand is to theirs. */
dxi_lemmas dxi_rounding_lemmas(dx_facts *facts, const dx_expr *atom, dx_exprs others);

#endif
