/* One measure of a graph. */
#ifndef DXI_COST_TOTAL_H
#define DXI_COST_TOTAL_H

#include "dimexpr/arena.h"

#include <dimexpr/cost.h>

typedef DXI_LIST(dx_omission) dxi_omission_list;

typedef struct dxi_total {
    const dx_expr *formula;
    bool is_upper_bound;
    dxi_omission_list omissions;
} dxi_total;

#endif
