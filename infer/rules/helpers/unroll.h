/* Following a few iterations one by one, which is exact where induction finds no closed form. The graph lists
 * only the run that induction made, which describes every iteration. */
#ifndef DXI_RULES_UNROLL_H
#define DXI_RULES_UNROLL_H

#include "infer/rules/helpers/induction.h"

#define DXI_STACKED_SHAPES_DIFFER "cannot stack what the iterations give: the shapes differ"

/* For a loop that is sure to start. `*trips` is NULL if it is unknown. Returns the types that dxi_exit_loop()
 * does, and sets `*trips`, if the facts show that the loop ends soon. Otherwise it changes nothing and
 * returns NULL. */
const dx_type **dxi_unroll(const dxi_induction *loop, const dx_expr **trips);

/* Requires, where `starts` holds, what the body asks of the initial types. Induction cannot tell that of a
 * size with no closed form. */
void dxi_require_of_first_iteration(const dxi_induction *loop, const dx_expr *starts);

#endif
