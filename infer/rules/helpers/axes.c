#include "infer/rules/helpers/axes.h"

dxi_axes dxi_read_axes(dx_site *site, size_t input)
{
    if (!dx_has_input(site, input)) {
        const dx_ints values = dx_attr_ints(site, "axes");
        return (dxi_axes){values.items != NULL, true, values};
    }
    dxi_axes axes = {true, true, dx_input_ints(site, input)};
    if (!axes.values.items) {
        const dx_exprs dims = dx_type_dims(dx_input_type(site, input));
        int64_t count = 0;
        axes.counted = dims.items && dxi_constant_count(dims, &count);
        axes.values.count = axes.counted ? (size_t)count : 0;
        if (!axes.counted || count > 0)
            dx_note_unchecked(site, "the axes are not constant");
    }
    return axes;
}

uint64_t dxi_axis_mask(dx_site *site, dx_ints axes, size_t rank)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < axes.count && dx_site_ok(site); i++)
        mask |= UINT64_C(1) << dx_resolve_axis(site, axes.items[i], rank);
    return mask;
}

bool dxi_distinct_axes(dx_site *site, dx_ints axes, size_t count, size_t rank, size_t *positions)
{
    if (axes.items && axes.count != count)
        dx_reject(site, "%zu axes are given where %zu are needed", axes.count, count);
    if (count > rank)
        dx_reject(site, "%zu axes are too many for a tensor of rank %zu", count, rank);
    uint64_t seen = 0;
    for (size_t i = 0; i < count && dx_site_ok(site); i++) {
        positions[i] = axes.items ? dx_resolve_axis(site, axes.items[i], rank) : i;
        if (seen >> positions[i] & 1)
            dx_reject(site, "axis %zu is given twice", positions[i]);
        seen |= UINT64_C(1) << positions[i];
    }
    return dx_site_ok(site);
}
