/* Where a runtime and the specification read one node differently. */
#ifndef DXI_DISPUTE_H
#define DXI_DISPUTE_H

#include "infer/driver/site.h"

/* Replaces each of the site's outputs by what it has in common with the specification's, under the facts that
 * hold now. A size that may differ becomes NULL, unless only where the specification leaves the tensor empty.
 `specified` is NULL if that refuses the node. */
void dxi_keep_what_is_agreed(dx_site *site, const dx_type *const *specified);

#endif
