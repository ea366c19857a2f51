/* Resize and Upsample. Their sizes are worked out in float32, as onnxruntime does. */
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/trust.h"

#include <math.h>
#include <string.h>

/* Up to this size, float32(n*float32(size/n)) is nearest to the size itself. */
enum { LARGEST_RECOVERED_SIZE = 1 << 22 };

/* The axes that the node resizes, in the order of its scales or sizes. */
typedef struct axis_list {
    size_t count;
    size_t items[DX_MAX_RANK];
} axis_list;

static axis_list resized_axes(dx_site *site, size_t rank)
{
    const dx_ints given = dx_attr_ints(site, "axes");
    axis_list axes = {.count = given.count ? given.count : rank};
    const bool valid =
        dxi_distinct_axes(site, given.count ? given : (dx_ints){0}, axes.count, rank, axes.items);
    return valid ? axes : (axis_list){0};
}

static const dx_expr *size_as_float(dx_ctx *ctx, dx_site *site, const dx_expr *size)
{
    return size && dxi_trust_exact(site, size, DXI_EXACT_IN_FLOAT32) ? size : dx_float32(ctx, size);
}

static const dx_expr *size_at_unknown_scale(dx_site *site)
{
    dx_take_on_trust(site, NULL, "scales that come from the data are in range");
    return dx_fresh_size(site, NULL, NULL);
}

static const dx_expr *scaled_size(dx_ctx *ctx, dx_site *site, const dx_expr *size, const dx_expr *scale)
{
    dxi_require_finite(site, scale, "scales");
    scale = dxi_trusting_sizes(site, scale);
    if (!scale)
        return size_at_unknown_scale(site);
    dx_require(site, dx_gt(ctx, scale, DXI_INT(0)), "a scale must be positive");
    /* Under a whole scale the product is itself one size: that of the output. */
    int64_t factor = 0;
    if (dx_expr_int64(scale, &factor) && (factor & (factor - 1)) != 0 && dx_site_ok(site) &&
        dxi_trust_exact(site, dx_mul(ctx, size, scale), DXI_EXACT_IN_FLOAT32))
        return dx_mul(ctx, size, scale);
    const dx_expr *product = dx_float32(ctx, dx_mul(ctx, size_as_float(ctx, site, size), scale));
    return dxi_trusting_sizes(site, dx_floordiv(ctx, product, DXI_INT(1)));
}

/* Copies the known scales of one vector, and returns its length: SIZE_MAX if that is unknown or above
 * `room`. */
static size_t copy_scales(const dx_type *type, const dx_expr **scales, size_t room)
{
    int64_t count = 0;
    if (!type || type->dims.count != 1 || !dxi_constant_count(type->dims, &count) || (uint64_t)count > room)
        return SIZE_MAX;
    for (size_t i = 0; i < type->contents.count; i++)
        scales[i] = type->contents.items[i];
    return (size_t)count;
}

/* Scales that are unknown are NULL. Exporters join constants for batch and channels to computed scales,
 * and a vector of floats is tracked whole or not at all, so the parts of a Concat are read one by one. */
static dx_exprs read_scales(dx_site *site, size_t input)
{
    const dx_exprs exact = dx_input_contents(site, input);
    const dx_expr **scales = exact.items ? NULL : DXI_SITE_NEW(site, const dx_expr *, DX_MAX_RANK);
    if (!scales)
        return exact;
    const dx_value *whole = dx_node_input(dx_site_node(site), input);
    const dx_node *concat = dxi_made_by(whole, "Concat");
    size_t count = 0;
    for (size_t i = 0; i < (concat ? dx_node_input_count(concat) : 1); i++) {
        const dx_value *part = concat ? dx_node_input(concat, i) : whole;
        const size_t length = copy_scales(dx_value_type(part), scales + count, DX_MAX_RANK - count);
        if (length == SIZE_MAX)
            return (dx_exprs){0};
        count += length;
    }
    return (dx_exprs){scales, count};
}

/* `scales` is no list if they are unknown. */
static void scale_axes(dx_ctx *ctx, dx_site *site, dx_shape *shape, const axis_list *axes, dx_exprs scales)
{
    if (scales.items && scales.count != axes->count)
        dx_reject(site, "`scales` must have %zu values, not %zu", axes->count, scales.count);
    for (size_t i = 0; i < axes->count && dx_site_ok(site); i++) {
        const dx_expr **size = &shape->dims[axes->items[i]];
        *size = scales.items && scales.items[i] ? scaled_size(ctx, site, *size, scales.items[i])
                                                : size_at_unknown_scale(site);
    }
}

/* Requires that an empty axis stays empty. Returns the condition that the axis has a scale above 0. */
static const dx_expr *check_ratio(dx_ctx *ctx, dx_site *site, size_t axis, const dx_expr *from,
                                  const dx_expr *to)
{
    dx_require(site, dx_or(ctx, dx_ge(ctx, from, DXI_INT(1)), dx_le(ctx, to, DXI_INT(0))),
               "cannot resize axis %zu, which is empty", axis);
    return dx_or(ctx, dx_ge(ctx, to, DXI_INT(1)), dx_le(ctx, from, DXI_INT(0)));
}

static void stretch_axes(dx_ctx *ctx, dx_site *site, dx_shape *shape, const axis_list *axes,
                         const dx_shape *sizes)
{
    for (size_t i = 0; i < axes->count; i++) {
        const size_t axis = axes->items[i];
        const dx_expr *from = shape->dims[axis];
        const dx_expr *to = shape->dims[axis] = sizes->dims[i];
        if (from != to)
            dx_require(site, check_ratio(ctx, site, axis, from, to), "cannot resize axis %zu to nothing",
                       axis);
    }
}

/* Returns the scale that takes an axis to a size, which is 1 if it is empty. */
static const dx_expr *ratio(dx_ctx *ctx, dx_site *site, const dx_expr *from, const dx_expr *to)
{
    const dx_expr *is_filled = dx_ge(ctx, from, DXI_INT(1));
    if (dx_site_decide(site, is_filled) == DX_NO)
        return DXI_INT(1);
    const dx_expr *target = size_as_float(ctx, site, to);
    const dx_expr *quotient = dx_div(ctx, target, size_as_float(ctx, site, from));
    return dxi_choose(ctx, site, is_filled, dx_float32(ctx, quotient), DXI_INT(1));
}

/* Scales every listed axis alike, so that none is larger, or smaller, than `sizes` says. */
static void fit_axes(dx_ctx *ctx, dx_site *site, dx_shape *shape, const axis_list *axes,
                     const dx_shape *sizes, bool not_larger)
{
    const dx_expr *is_positive = dx_boolean(ctx, not_larger), *scale = NULL;
    for (size_t i = 0; i < axes->count && dx_site_ok(site); i++) {
        const dx_expr *from = shape->dims[axes->items[i]], *to = sizes->dims[i];
        is_positive =
            (not_larger ? dx_and : dx_or)(ctx, is_positive, check_ratio(ctx, site, axes->items[i], from, to));
        const dx_expr *own = ratio(ctx, site, from, to);
        scale = i == 0 ? own : (not_larger ? dx_min : dx_max)(ctx, scale, own);
    }
    dx_require(site, is_positive, "cannot resize to nothing");
    const dx_expr *half = dx_div(ctx, DXI_INT(1), DXI_INT(2));
    for (size_t i = 0; i < axes->count && dx_site_ok(site); i++) {
        const dx_expr **size = &shape->dims[axes->items[i]];
        const dx_expr *product = dx_float32(ctx, dx_mul(ctx, scale, size_as_float(ctx, site, *size)));
        *size = dxi_trusting_sizes(site, dx_floordiv(ctx, dx_add(ctx, product, half), DXI_INT(1)));
    }
}

/* With one axis there is no aspect ratio to keep, and the size comes back from the scale. */
static bool fits_by_stretching(dx_site *site, const dx_shape *sizes)
{
    return sizes->rank == 0 ||
           (sizes->rank == 1 && dxi_trust_exact(site, sizes->dims[0], LARGEST_RECOVERED_SIZE));
}

/* onnxruntime leaves out of the aspect ratio each axis that is counted from the end, and keeps its size. */
static void drop_axes_from_the_end(dx_ctx *ctx, dx_site *site, const dx_shape *shape, axis_list *axes,
                                   dx_shape *sizes)
{
    const dx_ints given = dx_attr_ints(site, "axes");
    if (!dxi_follows_onnxruntime(site) || given.count != sizes->rank || given.count != axes->count)
        return;
    axes->count = sizes->rank = 0;
    for (size_t i = 0; i < given.count; i++) {
        if (given.items[i] < 0) {
            check_ratio(ctx, site, axes->items[i], shape->dims[axes->items[i]], sizes->dims[i]);
            continue;
        }
        axes->items[axes->count++] = axes->items[i];
        sizes->dims[sizes->rank++] = sizes->dims[i];
    }
}

static void resize_to_sizes(dx_ctx *ctx, dx_site *site, dx_shape *shape, axis_list *axes)
{
    enum { SIZES = 3 };
    enum { STRETCH, NOT_LARGER };
    const size_t policy =
        DXI_ATTR_CHOICE(site, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller");
    dxi_require_shape(site, SIZES, "sizes", &DXI_SHAPE(DXI_INT(axes->count)));
    if (!dx_input_contents(site, SIZES).items) {
        scale_axes(ctx, site, shape, axes, (dx_exprs){0});
        return;
    }
    dx_shape sizes = dxi_input_sizes(ctx, site, SIZES, "sizes");
    if (policy != STRETCH)
        drop_axes_from_the_end(ctx, site, shape, axes, &sizes);
    if (policy == STRETCH || fits_by_stretching(site, &sizes))
        stretch_axes(ctx, site, shape, axes, &sizes);
    else
        fit_axes(ctx, site, shape, axes, &sizes, policy == NOT_LARGER);
}

enum { ROI = 1 };

/* onnxruntime checks this only beside `axes`. */
static void require_roi_length(dx_ctx *ctx, dx_site *site, size_t axis_count, size_t rank)
{
    if (!dx_has_attr(site, "axes") || !dxi_input_has_rank(site, ROI))
        return;
    const dx_shape roi = dx_input_shape(site, ROI);
    const dx_expr *length = dxi_volume(ctx, &roi, 0, roi.rank);
    const dx_expr *fits =
        dx_or(ctx, dx_eq(ctx, length, DXI_INT(2 * axis_count)), dx_eq(ctx, length, DXI_INT(2 * rank)));
    dx_require(site, fits, "`roi` must hold two values for each axis");
}

/* Whether `roi` selects less than the whole input. The specification then scales the region, and
 * runtimes the input. */
static bool crops(dx_site *site)
{
    if (DXI_ATTR_CHOICE(site, "coordinate_transformation_mode", "half_pixel", "tf_crop_and_resize",
                        "asymmetric", "align_corners", "half_pixel_symmetric", "pytorch_half_pixel",
                        "tf_half_pixel_for_nn") != 1)
        return false;
    const dx_exprs roi = dx_input_contents(site, ROI);
    bool whole = roi.items != NULL;
    for (size_t i = 0; i < roi.count; i++)
        whole = whole && dxi_is_constant(roi.items[i], i >= roi.count / 2);
    return !whole;
}

/* Exporters pass an empty tensor for an input that they mean to omit. */
static dx_answer is_given(dx_ctx *ctx, dx_site *site, size_t input)
{
    if (!dxi_input_has_rank(site, input))
        return dx_has_input(site, input) ? DX_MAYBE : DX_NO;
    const dx_shape shape = dx_input_shape(site, input);
    return dx_site_decide(site, dx_ge(ctx, dxi_volume(ctx, &shape, 0, shape.rank), DXI_INT(1)));
}

/* Only the number of scales is checked, not their rank. */
static void require_scale_count(dx_ctx *ctx, dx_site *site, size_t input, size_t count)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape shape = dx_input_shape(site, input);
    dxi_require_equal(site, dxi_volume(ctx, &shape, 0, shape.rank), DXI_INT(count),
                      "`scales` must have %zu values", count);
}

/* Returns a condition that holds if an axis has the scale 1. `scales` is no list if they are unknown. */
static const dx_expr *is_unscaled(dx_site *site, const dx_shape *y, const axis_list *axes, dx_exprs scales,
                                  size_t axis)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    for (size_t i = 0; i < axes->count && i < scales.count; i++)
        if (axes->items[i] == axis && scales.items[i] && !dx_expr_symbols(ctx, scales.items[i]).count)
            return dx_eq(ctx, scales.items[i], DXI_INT(1));
    const dx_expr *is_kept = dx_eq(ctx, dx_input_shape(site, 0).dims[axis], y->dims[axis]);
    return dx_expr_has_fresh_symbol(y->dims[axis]) ? dx_boolean(ctx, true) : is_kept;
}

/* onnxruntime interpolates along at most three axes, and never along the batch and channels of an image. */
static void check_interpolated_axes(dx_ctx *ctx, dx_site *site, const dx_shape *y, const axis_list *axes,
                                    dx_exprs scales)
{
    const char *mode = dx_attr_string(site, "mode", "nearest");
    if (!dx_site_ok(site) || (strcmp(mode, "linear") != 0 && strcmp(mode, "cubic") != 0))
        return;
    const bool has_kernel =
        y->rank == 2 || y->rank == 4 || (strcmp(mode, "linear") == 0 && (y->rank == 3 || y->rank == 5));
    dxi_require_in_onnxruntime(site, dx_boolean(ctx, has_kernel),
                               "mode `%s` cannot resize a tensor of rank %zu", mode, y->rank);
    if (!has_kernel || y->rank < 4)
        return;
    const dx_expr *keeps_channels = is_unscaled(site, y, axes, scales, 1);
    if (y->rank == 4)
        keeps_channels = dx_or(ctx, keeps_channels, is_unscaled(site, y, axes, scales, 3));
    dxi_require_in_onnxruntime(site, is_unscaled(site, y, axes, scales, 0),
                               "mode `%s` cannot resize the batch", mode);
    dxi_require_in_onnxruntime(site, keeps_channels, "mode `%s` cannot resize the channels", mode);
}

static void infer_resize(dx_ctx *ctx, dx_site *site)
{
    enum { SCALES = 2, SIZES };
    dx_shape shape = dx_input_shape(site, 0);
    axis_list axes = resized_axes(site, shape.rank);
    dx_exprs values = {0};
    const dx_answer scales = is_given(ctx, site, SCALES);
    const dx_answer sizes = is_given(ctx, site, SIZES);
    if (scales == sizes && scales != DX_MAYBE)
        dx_reject(site, "exactly one of `scales` and `sizes` must be given");
    if (crops(site))
        require_roi_length(ctx, site, axes.count, shape.rank);
    if (sizes == DX_YES || scales == DX_NO) {
        resize_to_sizes(ctx, site, &shape, &axes);
    } else {
        if (sizes == DX_NO)
            require_scale_count(ctx, site, SCALES, axes.count);
        if (!crops(site) || dxi_follows_onnxruntime(site))
            values = read_scales(site, SCALES);
        scale_axes(ctx, site, &shape, &axes, values);
    }
    check_interpolated_axes(ctx, site, &shape, &axes, values);
    dx_set_output(site, 0, &shape);
}

static void scale_every_axis(dx_ctx *ctx, dx_site *site, dx_exprs scales)
{
    dx_shape shape = dx_input_shape(site, 0);
    const axis_list axes = resized_axes(site, shape.rank);
    require_scale_count(ctx, site, 1, shape.rank);
    scale_axes(ctx, site, &shape, &axes, scales);
    check_interpolated_axes(ctx, site, &shape, &axes, scales);
    dx_set_output(site, 0, &shape);
}

static void upsample(dx_ctx *ctx, dx_site *site, dx_exprs scales)
{
    for (size_t i = 0; scales.items && i < scales.count; i++)
        if (scales.items[i])
            dx_require(site, dxi_trusting_sizes(site, dx_ge(ctx, scales.items[i], DXI_INT(1))),
                       "a scale must be at least 1");
    scale_every_axis(ctx, site, scales);
}

static void infer_upsample(dx_ctx *ctx, dx_site *site)
{
    upsample(ctx, site, read_scales(site, 1));
}

static void infer_scales_input(dx_ctx *ctx, dx_site *site)
{
    scale_every_axis(ctx, site, read_scales(site, 1));
}

static void infer_whole_scales_attr(dx_ctx *ctx, dx_site *site)
{
    scale_every_axis(ctx, site, dx_attr_exprs(site, dx_attr_required(site, "scales")));
}

static void infer_scales_attr(dx_ctx *ctx, dx_site *site)
{
    const dx_floats values = dx_attr_floats(site, dx_attr_required(site, "scales"));
    const dx_expr **scales = DXI_SITE_NEW(site, const dx_expr *, values.count);
    for (size_t i = 0; scales && i < values.count; i++) {
        if (!isfinite(values.items[i]))
            dx_reject(site, "a scale must be finite");
        scales[i] = dx_exact_float(ctx, values.items[i]);
    }
    upsample(ctx, site, (dx_exprs){scales, values.count});
}

static const dxi_op_def rows[] = {
    {"Resize", 10, "T, float32 -> T", infer_scales_input, .attributes = "mode"},
    {"Resize", 11, "T, float?, float32?, int64? -> T", infer_resize,
     .attributes = "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
                   "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"},
    {"Upsample", 7, "T -> T", infer_scales_attr, .attributes = "mode scales"},
    {"Upsample", 9, "T, float32 -> T", infer_upsample, .attributes = "mode"},
    {"com.microsoft.nchwc.Upsample", 1, "T:float -> T", infer_whole_scales_attr,
     .attributes = "coordinate_transformation_mode mode scales"},
};
DXI_DEFINE_FAMILY(resize, rows);
