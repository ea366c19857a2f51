/* Reading a finished node, whichever version of its operator it has. */
#ifndef DXI_GRAPH_OPERANDS_H
#define DXI_GRAPH_OPERANDS_H

#include "infer/graph/graph_internal.h"

enum { DXI_SLICE_STARTS = 1, DXI_SLICE_ENDS, DXI_SLICE_AXES, DXI_SLICE_STEPS };

/* Returns whether `names`, which has a space before and after each name, has that operator. */
bool dxi_lists_operator(const char *names, const char *op);

/* The same for a node with a built-in rule. Accepts NULL. */
bool dxi_is_one_of(const dx_node *node, const char *names);

/* Returns whether the node changes a tensor's shape, and leaves its elements in their order. */
bool dxi_is_view(const dx_node *node);

/* Returns an attribute that is one integer, or else the fallback. */
int64_t dxi_int_attr(const dx_node *node, const char *name, int64_t fallback);

bool dxi_string_attr_is(const dx_node *node, const char *attribute, const char *value);

/* A list of integers may be an attribute in one version, and an input in the next. */
bool dxi_has_list(const dx_node *node, const char *attribute, size_t input);
/* Returns no list if there is none, or its elements are not tracked. */
dx_exprs dxi_operand_list(const dx_node *node, const char *attribute, size_t input);

/* These store an axis of the first input. They return false unless it is a constant and in range. */
bool dxi_read_axis(const dx_node *node, size_t input, int64_t fallback, size_t *axis);
bool dxi_read_dft_axis(const dx_node *node, size_t *axis);

/* A node may list sizes for the `axes` that it names, or else for each axis in turn. Stores where in such a
 * list an axis of its first input is, which is SIZE_MAX if it is not named. Returns false if that is unknown.
 */
bool dxi_find_listed_axis(const dx_node *node, size_t axes_input, size_t axis, size_t *index);

#endif
