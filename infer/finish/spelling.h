/* One short spelling for each size. Equal sizes are found as SAT sweeping finds equal gates in a circuit:
 * evaluation at a few points sorts them into candidate classes, the prover confirms each pair, and each
 * counterexample joins the points, to tell later candidates apart without a proof. */
#ifndef DXI_FINISH_SPELLING_H
#define DXI_FINISH_SPELLING_H

#include "infer/finish/valid_sizes.h"

/* Gives the graph's values their final types. */
void dxi_respell_types(dxi_valid_sizes *valid);

/* Returns the formula with sums written as products where that is shorter. */
const dx_expr *dxi_shortened(dx_ctx *ctx, const dx_expr *formula);

#endif
