/* The axes along which a node works on each index apart from the others, as a matrix product does on its
 * rows. A batch can pass through the node only along one of those. Compilers that split tensors between
 * devices ask the same, and call the answer a sharding rule. */
#ifndef DXI_BATCH_PARALLEL_H
#define DXI_BATCH_PARALLEL_H

#include "passes/batch/place.h"

/* The axis of one operand that follows a parallel axis. */
typedef struct dxi_link {
    uint8_t from_end; /* 1 is the last axis. 0 is none: all indices read the whole operand. */
    bool broadcasts;  /* The axis may have the size 1, or lie in front of the first. */
} dxi_link;

enum { DXI_MOST_LINKS = 12 };

/* The last link of each list stands for all later operands too. */
typedef struct dxi_parallel_axis {
    dxi_link inputs[DXI_MOST_LINKS], outputs[DXI_MOST_LINKS];
    /* Unless NULL, the node joins, repeats or cuts runs of indices, so the sizes of its operands differ. This
     * is the index of the input at which the first run starts. */
    const dx_expr *first_index;
} dxi_parallel_axis;

typedef struct dxi_parallel_axes {
    dxi_parallel_axis items[DX_MAX_RANK];
    size_t count;
    bool has_rule;
} dxi_parallel_axes;

/* There are none for an operator with no rule here, for a view, and where a rank or a list of axes is
 * unknown. */
void dxi_find_parallel_axes(const dx_node *node, dxi_parallel_axes *axes);

/* These give no link for an operand that is omitted. */
dxi_link dxi_input_link(const dx_node *node, const dxi_parallel_axis *axis, size_t input);
dxi_link dxi_output_link(const dx_node *node, const dxi_parallel_axis *axis, size_t output);

/* Returns the size of a linked axis, which is 1 in front of the first. */
const dx_expr *dxi_linked_size(dx_ctx *ctx, const dx_value *value, dxi_link link);
/* Returns that of the first linked output, or NULL if there is none. */
const dx_expr *dxi_extent_of(const dx_node *node, const dxi_parallel_axis *axis);
/* The linked axis must lie within the value's rank. */
dxi_place dxi_linked_place(const dx_value *value, dxi_link link, const dx_expr *inner);
bool dxi_links_axis(const dx_value *value, dxi_link link, size_t axis);

/* Returns whether the sizes of all linked operands can hold the batch there, or are broadcast. */
bool dxi_can_hold_batch(const dx_node *node, const dxi_parallel_axis *axis, const dx_expr *batch,
                        const dx_expr *inner);

/* Returns false if the node reads only the type of that input, as Shape does. */
bool dxi_reads_elements(const dx_node *node, size_t input);

#endif
