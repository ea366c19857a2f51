/* The cheapest way to have some sizes at run time: as a constant, from a value that has them already, from
 * the shape of a tensor, or by arithmetic on others. */
#ifndef DXI_REWRITE_SIZES_H
#define DXI_REWRITE_SIZES_H

#include "passes/rewrite/rewriter.h"

/* The cost of sizes that cannot be had. */
enum { DXI_NO_WAY = 1 << 20 };

/* The first version in which Squeeze and Unsqueeze take their axes, and Split its sizes, as an input. */
enum { DXI_LISTS_AS_INPUTS_SINCE = 13 };

/* Notes a value of the draft as a source of sizes, for as long as its body is open. */
void dxi_offer_sizes(dxi_rewriter *r, dxi_draft_value *value);

/* The same for a value of the old graph that is not made yet. */
void dxi_offer_waiting_size(dxi_rewriter *r, const dx_value *value);

/* Returns a value that can be seen and has the type's contents, or NULL. */
dxi_draft_value *dxi_value_of_type(const dxi_rewriter *r, const dx_type *type);

/* `type` has contents, simplified under the facts so far. Only int64 scalars and vectors can be computed. */
size_t dxi_cost_of_sizes(dxi_rewriter *r, const dx_type *type);
/* Returns NULL if there is no way, and on failure. */
dxi_draft_value *dxi_compute_sizes(dxi_rewriter *r, const dx_type *type);

/* Returns a constant int64 vector, or a scalar with the one value. */
dxi_draft_value *dxi_emit_integers(dxi_rewriter *r, const int64_t *values, size_t count, bool is_scalar);

/* Gives a new Squeeze or Unsqueeze its axes, as its version takes them. It must have room for another input.
 */
void dxi_set_axes(dxi_rewriter *r, dxi_draft_node *node, dx_ints axes);

/* Returns whether runtimes have every operator on shapes for tensors of that dtype. */
bool dxi_is_common_dtype(dx_dtype dtype);

#endif
