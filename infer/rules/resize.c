/* Resize and Upsample. Runtimes work out these sizes in float32, so a formula is given only where that
 * arithmetic is exact. */
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/numbers.h"

#include <math.h>

/* A scale with this many significant bits multiplies any size up to 65536 without rounding. */
enum { EXACT_SCALE_BITS = 8 };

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

static bool has_few_bits(double scale)
{
    int exponent = 0;
    const double significand = ldexp(frexp(scale, &exponent), EXACT_SCALE_BITS);
    return significand == floor(significand);
}

static const dx_expr *scaled_size(dx_ctx *ctx, dx_site *site, const dx_expr *size, const dx_expr *scale)
{
    if (dxi_is_constant(scale, 1))
        return size;
    dx_require(site, dx_gt(ctx, scale, DXI_INT(0)), "a scale must be positive");
    const dx_expr *exact = dx_mul(ctx, size, scale);
    double value = 0;
    int64_t constant = 0;
    if (dxi_constant_value(ctx, scale, &value)) {
        if (has_few_bits(value))
            return dx_floordiv(ctx, exact, DXI_INT(1));
        if (dx_expr_int64(size, &constant))
            return dx_exact_float(ctx, floorf((float)constant * (float)value));
    }
    /* The product may be rounded up to the next whole number, but never past it. */
    return dx_fresh_size(site, dx_floordiv(ctx, exact, DXI_INT(1)), dx_ceildiv(ctx, exact, DXI_INT(1)));
}

/* Copies the known scales of one vector, and returns its length: SIZE_MAX if that is unknown or above
 * `room`. Of scales that were computed with rounding, only those of 1 are known. */
static size_t copy_scales(const dx_type *type, const dx_expr **scales, size_t room)
{
    int64_t count = 0;
    if (!type || type->dims.count != 1 || !dxi_constant_count(type->dims, &count) || (uint64_t)count > room)
        return SIZE_MAX;
    for (size_t i = 0; i < type->contents.count; i++)
        if (!type->rounded || dxi_is_constant(type->contents.items[i], 1))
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
                                                : dx_fresh_size(site, NULL, NULL);
    }
}

static void stretch_axes(dx_ctx *ctx, dx_site *site, dx_shape *shape, const axis_list *axes,
                         const dx_shape *sizes)
{
    for (size_t i = 0; i < axes->count; i++) {
        const size_t axis = axes->items[i];
        const dx_expr *from = shape->dims[axis];
        const dx_expr *to = shape->dims[axis] = sizes->dims[i];
        if (from == to)
            continue;
        dx_require(site, dx_or(ctx, dx_ge(ctx, from, DXI_INT(1)), dx_le(ctx, to, DXI_INT(0))),
                   "cannot resize axis %zu, which is empty", axis);
        dx_require(site, dx_or(ctx, dx_ge(ctx, to, DXI_INT(1)), dx_le(ctx, from, DXI_INT(0))),
                   "cannot resize axis %zu to nothing", axis);
    }
}

/* Scales every listed axis alike, so that none is larger, or smaller, than `sizes` says. */
static void fit_axes(dx_ctx *ctx, dx_site *site, dx_shape *shape, const axis_list *axes,
                     const dx_shape *sizes, bool not_larger)
{
    float scale = not_larger ? INFINITY : 0;
    int64_t from[DX_MAX_RANK] = {0};
    bool constant = true;
    for (size_t i = 0; i < axes->count && constant; i++) {
        int64_t to = 0;
        constant = dx_expr_int64(shape->dims[axes->items[i]], &from[i]) && dx_expr_int64(sizes->dims[i], &to);
        const float ratio = from[i] > 0 ? (float)to / (float)from[i] : 1;
        scale = not_larger ? fminf(scale, ratio) : fmaxf(scale, ratio);
    }
    for (size_t i = 0; i < axes->count; i++) {
        const dx_expr **size = &shape->dims[axes->items[i]];
        if (constant)
            *size = dx_exact_float(ctx, round((double)(scale * (float)from[i])));
        else
            *size =
                dx_fresh_size(site, not_larger ? NULL : sizes->dims[i], not_larger ? sizes->dims[i] : NULL);
    }
}

static void resize_to_sizes(dx_ctx *ctx, dx_site *site, dx_shape *shape, const axis_list *axes)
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
    const dx_shape sizes = dxi_input_sizes(ctx, site, SIZES, "sizes");
    if (policy == STRETCH || axes->count == 1)
        stretch_axes(ctx, site, shape, axes, &sizes);
    else
        fit_axes(ctx, site, shape, axes, &sizes, policy == NOT_LARGER);
}

/* Whether `roi` selects less than the whole input. The specification then scales the region, and
 * runtimes the input. */
static bool crops(dx_site *site)
{
    enum { ROI = 1 };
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

static void infer_resize(dx_ctx *ctx, dx_site *site)
{
    enum { SCALES = 2, SIZES };
    dx_shape shape = dx_input_shape(site, 0);
    const axis_list axes = resized_axes(site, shape.rank);
    const dx_answer scales = is_given(ctx, site, SCALES);
    const dx_answer sizes = is_given(ctx, site, SIZES);
    if (scales == sizes && scales != DX_MAYBE)
        dx_reject(site, "exactly one of `scales` and `sizes` must be given");
    if (sizes == DX_YES || scales == DX_NO) {
        resize_to_sizes(ctx, site, &shape, &axes);
    } else {
        if (sizes == DX_NO)
            dxi_require_shape(site, SCALES, "scales", &DXI_SHAPE(DXI_INT(axes.count)));
        scale_axes(ctx, site, &shape, &axes, crops(site) ? (dx_exprs){0} : read_scales(site, SCALES));
    }
    dx_set_output(site, 0, &shape);
}

static void scale_every_axis(dx_ctx *ctx, dx_site *site, dx_exprs scales)
{
    dx_shape shape = dx_input_shape(site, 0);
    const axis_list axes = resized_axes(site, shape.rank);
    dxi_require_shape(site, 1, "scales", &DXI_SHAPE(DXI_INT(shape.rank)));
    scale_axes(ctx, site, &shape, &axes, scales);
    dx_set_output(site, 0, &shape);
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
    scale_every_axis(ctx, site, (dx_exprs){scales, values.count});
}

static const dxi_op_def rows[] = {
    {"Resize", 10, "T, float32 -> T", infer_scales_input},
    {"Resize", 11, "T, float?, float32?, int64? -> T", infer_resize},
    {"Upsample", 7, "T -> T", infer_scales_attr},
    {"Upsample", 9, "T, float32 -> T", infer_scales_input},
    {"com.microsoft.nchwc.Upsample", 1, "T:float -> T", infer_whole_scales_attr},
};
DXI_DEFINE_FAMILY(resize, rows);
