/* A requirement while it is being simplified. */
#ifndef DXI_FINISH_CONSTRAINT_H
#define DXI_FINISH_CONSTRAINT_H

#include "infer/finish/valid_sizes.h"

typedef struct dxi_constraint {
    dx_requirement requirement; /* Its condition is NULL once it is dropped. */
    size_t order;               /* Of the premise that it comes from. */
    bool is_projection;         /* It is written as it should be read, so it is not rewritten. */
    const dx_expr *symbol;      /* Its only one, if so; set for the final sort. */
} dxi_constraint;

typedef DXI_LIST(dxi_constraint) dxi_constraint_list;

#endif
