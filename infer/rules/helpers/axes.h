/* Reading and checking lists of axes. */
#ifndef DXI_RULES_AXES_H
#define DXI_RULES_AXES_H

#include "infer/rules/helpers/common.h"

/* Axes that come as the attribute `axes`, or as an input in later versions of an operator. */
typedef struct dxi_axes {
    bool given;
    bool counted;   /* Their number is known, even if `values` has no items. */
    dx_ints values; /* No items if they are not constant. */
} dxi_axes;

/* Axes that are not constant make the node unchecked. */
dxi_axes dxi_read_axes(dx_site *site, size_t input);

/* Returns a bit for each axis. One out of range is an error; a repeated one is not. */
uint64_t dxi_axis_mask(dx_site *site, dx_ints axes, size_t rank);

/* Fills `positions` with the axes counted from the front, or with 0, 1, ... if there is no list, and
 * returns whether all is well. There must be `count` of them, each in range and none repeated. */
bool dxi_distinct_axes(dx_site *site, dx_ints axes, size_t count, size_t rank, size_t *positions);

#endif
