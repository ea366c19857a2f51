/* A choice between two bodies, for If and for custom rules. docs/inference.md has the cases. */
#ifndef DXI_RULES_BRANCHES_H
#define DXI_RULES_BRANCHES_H

#include "infer/rules/helpers/body.h"

/* Infers the first body where `condition` holds and the second elsewhere; NULL says that contents decide.
 * Returns the types of the first `count` results, which both must have. */
dx_types dxi_choose_between(dx_site *site, const dx_expr *condition, const dxi_body *const bodies[2],
                            const dx_type *const *arguments, size_t count);

#endif
