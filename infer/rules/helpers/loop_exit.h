/* What a loop requires and gives, once induction.h has inferred its body. */
#ifndef DXI_RULES_LOOP_EXIT_H
#define DXI_RULES_LOOP_EXIT_H

#include "infer/rules/helpers/induction.h"

/* `starts` is the condition that the body runs at all, and `trips` how often it does; NULL says that contents
 * decide. Returns a type for each result: after the last iteration if it is carried, and otherwise what is
 * true of it in every iteration. The body's subgraph gets its condition and its trips, which are then never
 * NULL. */
dx_types dxi_exit_loop(const dxi_induction *loop, const dx_expr *starts, const dx_expr *trips);

#endif
