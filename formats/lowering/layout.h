/* Lowerings that move elements or make new tensors, as NumPy does. All follow contents, and take any dtype.
 * An axis of the type size_t is counted from the front, and is in range. */
#ifndef DXI_LOWERING_LAYOUT_H
#define DXI_LOWERING_LAYOUT_H

#include "formats/lowering/lowering.h"

/* One size of the target may be -1. If `copies_zero`, a 0 stands for the input's size. */
const dx_value *dxi_lower_reshape(dxi_lowering *l, const dx_value *x, const dx_shape *target,
                                  bool copies_zero);
/* Joins the axes from `first` to `last`, which may be negative. A scalar becomes a vector. */
const dx_value *dxi_lower_flatten(dxi_lowering *l, const dx_value *x, int64_t first, int64_t last);
/* `axis` is one of the result's, and may be negative. */
const dx_value *dxi_lower_unsqueeze(dxi_lowering *l, const dx_value *x, int64_t axis);
/* Drops each of those axes that has size 1, and keeps the others. */
const dx_value *dxi_lower_squeeze(dxi_lowering *l, const dx_value *x, uint64_t axes);
/* The axes of `order` may be negative. */
const dx_value *dxi_lower_permute(dxi_lowering *l, const dx_value *x, const dx_shape *order);
const dx_value *dxi_lower_move_axis(dxi_lowering *l, const dx_value *x, size_t from, size_t to);
const dx_value *dxi_lower_swap_axes(dxi_lowering *l, const dx_value *x, size_t a, size_t b);
/* Each size must be 1 or the target's, and -1 keeps it. */
const dx_value *dxi_lower_expand(dxi_lowering *l, const dx_value *x, const dx_shape *target);
/* The shorter of the shape and `repeats` gets 1s in front. */
const dx_value *dxi_lower_tile(dxi_lowering *l, const dx_value *x, const dx_shape *repeats);
/* `pads` has the amounts before each axis, and then those after. `mode` is ONNX's. `fill` may be NULL. */
const dx_value *dxi_lower_pad(dxi_lowering *l, const dx_value *x, const dx_shape *pads, const char *mode,
                              const dx_value *fill);

/* As x[start:end:step] along one axis. Each of the three may be NULL. */
const dx_value *dxi_lower_slice(dxi_lowering *l, const dx_value *x, size_t axis, const dx_expr *start,
                                const dx_expr *end, const dx_expr *step);
/* As NumPy's take(): the axis gives way to those of `indices`, which may have any integer dtype. */
const dx_value *dxi_lower_take(dxi_lowering *l, const dx_value *x, size_t axis, const dx_value *indices);
/* The same, but no index may be negative. */
const dx_value *dxi_lower_take_from_front(dxi_lowering *l, const dx_value *x, size_t axis,
                                          const dx_value *indices);
/* Only that requirement, of indices into an axis of that size. */
void dxi_lower_require_from_front(dxi_lowering *l, const dx_value *index, const dx_expr *size);
/* As x[index] along one axis. */
const dx_value *dxi_lower_select(dxi_lowering *l, const dx_value *x, size_t axis, const dx_expr *index);
/* As x[indices], where a NULL index is `:` and one of bool or uint8 is a mask. */
const dx_value *dxi_lower_index(dxi_lowering *l, const dx_value *x, const dx_value *const *indices,
                                size_t count);
/* Returns how many elements are not 0. All nodes that ask of one input get the same size. */
const dx_expr *dxi_lower_count_nonzero(dxi_lowering *l, const dx_value *x);

/* The parts have one dtype. `axis` may be negative. */
const dx_value *dxi_lower_concat(dxi_lowering *l, const dx_value *const *parts, size_t count, int64_t axis);
const dx_value *dxi_lower_stack(dxi_lowering *l, const dx_value *const *parts, size_t count, int64_t axis);
/* Returns a part for each of the sizes, which must add up to the axis's, or NULL once stopped. */
const dx_value **dxi_lower_split(dxi_lowering *l, const dx_value *x, size_t axis, dx_exprs sizes);

/* `fill` has one element, and gives the dtype. */
const dx_value *dxi_lower_full(dxi_lowering *l, const dx_shape *shape, const dx_value *fill);
/* The three have one element each. They are computed in int64 if all are integers, and else in float64. */
const dx_value *dxi_lower_range(dxi_lowering *l, const dx_value *start, const dx_value *end,
                                const dx_value *step, dx_dtype dtype);

/* Returns room for a list of values, which lasts as long as the context, or NULL on failure. */
const dx_value **dxi_lower_value_list(dxi_lowering *l, size_t count);

#endif
