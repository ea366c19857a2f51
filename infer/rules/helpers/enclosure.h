/* Bounds on elements whose extremes are not known, by interval arithmetic over the nodes that compute them.
 * Unlike extremes they need not be attained, so they can prove that a node runs, but never that it fails. */
#ifndef DXI_RULES_ENCLOSURE_H
#define DXI_RULES_ENCLOSURE_H

#include "infer/rules/helpers/common.h"

/* From `least` to `most`, both included, unless `unused` holds. Each may be NULL. */
typedef struct dxi_demand {
    const dx_expr *least, *most, *unused;
} dxi_demand;

/* Returns whether each element of an integer tensor is shown to meet the demand. */
bool dxi_elements_meet(dx_site *site, const dx_value *value, dxi_demand demand);

#endif
