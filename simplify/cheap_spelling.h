/* The spelling that takes the fewest operations to compute. Only under a guard. */
#ifndef DXI_CHEAP_SPELLING_H
#define DXI_CHEAP_SPELLING_H

#include "simplify/normal.h"

/* Lives in the scratch arena. */
typedef struct dxi_cheap_speller {
    dx_ctx *ctx;
    dxi_map costs, spellings;
    size_t wide_searches; /* Sums for which every common factor may still be tried. */
} dxi_cheap_speller;

dxi_cheap_speller dxi_cheap_speller_new(dx_ctx *ctx);

/* Takes a normal form or a digit form. */
const dx_expr *dxi_spell_cheaply(dxi_cheap_speller *speller, const dx_expr *form);

/* Returns `other` if it is printed with fewer operations, else `usual`. */
const dx_expr *dxi_cheaper(dxi_cheap_speller *speller, const dx_expr *usual, const dx_expr *other);

#endif
