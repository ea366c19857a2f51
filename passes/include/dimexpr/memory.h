/* One memory plan for all sizes, for buffers and a schedule of your own. <dimexpr/cost.h> makes one for a
 * graph. */
#ifndef DIMEXPR_MEMORY_H
#define DIMEXPR_MEMORY_H

#include <dimexpr/facts.h>

DX_BEGIN_DECLS

typedef struct dx_buffer {
    const dx_expr *bytes; /**< Whole and not negative wherever the facts hold. */
    size_t first, last;   /**< The steps at which it is held, both included. */
} dx_buffer;

/** Places the buffers in one arena, so that wherever the facts hold, no two that are held at one step
 *  overlap. Stores each one's offset, which is a multiple of `alignment`, and returns the arena's size. These
 *  are formulas for a shape program to compute, and the context owns them. Returns NULL on failure.
 *  DX_ERR_ARGUMENT for a buffer that breaks the rules above, and unless `alignment` is a power of two of at
 *  most 2**30. */
DX_API const dx_expr *dx_place_buffers(dx_facts *facts, const dx_buffer *buffers, size_t count,
                                       int64_t alignment, const dx_expr **offsets);

DX_END_DECLS
#endif
