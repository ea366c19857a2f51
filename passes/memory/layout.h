/* One arena for all sizes. Buffers are placed as numbers at some sizes, which settles which lies below which.
 * Each offset is then the highest end among those below it, as a formula, so no two meet at any size. */
#ifndef DXI_MEMORY_LAYOUT_H
#define DXI_MEMORY_LAYOUT_H

#include "passes/memory/maximum.h"
#include "passes/memory/timeline.h"

/* Its parts are in the basis' arena. */
typedef struct dxi_layout {
    int64_t alignment;
    dxi_maximum size;
    dxi_maximum *floors;   /* Of each buffer. Its offset is this, rounded down to the alignment. */
    const double *weights; /* Values of the monomials that stand for all sizes together. */
} dxi_layout;

enum { DXI_DEFAULT_ALIGNMENT = 16 };

/* Fails with DX_ERR_ARGUMENT unless the alignment is a power of two, of at most 2**30. Returns false on
 * failure. */
bool dxi_lay_out(dxi_basis *basis, const dxi_timeline *timeline, const dxi_polynomial *const *sizes,
                 int64_t alignment, dxi_layout *layout);

/* Returns NULL on failure. */
const dx_expr *dxi_offset_formula(dxi_basis *basis, const dxi_layout *layout, size_t buffer);

#endif
