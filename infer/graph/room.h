/* Requirements that leave a size no room, such as `height <= 1`, `past == 0` or `past == 0 or seq == 1`. */
#ifndef DXI_GRAPH_ROOM_H
#define DXI_GRAPH_ROOM_H

#include "infer/graph/graph_internal.h"

/* Returns that the condition holds and each of the sizes is at least `least`. */
const dx_expr *dxi_with_all_from(dx_ctx *ctx, const dx_expr *condition, dx_exprs sizes, int64_t least);

/* Returns whether it fails wherever all of its sizes are at least 2. `no_facts` is an empty set of facts. */
bool dxi_leaves_no_room(dx_facts *no_facts, const dx_expr *requirement);

#endif
