/* Operators that add elements at the edges of a tensor, or take them away. */
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/values.h"

typedef enum pad_mode { PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP } pad_mode;

/* What is added before and after each axis. Negative amounts crop. */
typedef struct margins {
    const dx_expr *before[DX_MAX_RANK], *after[DX_MAX_RANK];
} margins;

static margins no_margins(dx_ctx *ctx, size_t rank)
{
    margins pads = {0};
    for (size_t axis = 0; axis < rank; axis++)
        pads.before[axis] = pads.after[axis] = DXI_INT(0);
    return pads;
}

/* `fill` is NULL if it is unknown. */
static void pad_elements(dx_site *site, const dx_shape *shape, const margins *pads, const dx_expr *fill)
{
    dxi_contents x, y;
    int64_t before[DX_MAX_RANK];
    if (!dxi_read_contents(site, 0, &x) || !dxi_new_contents(site, shape, &y))
        return;
    for (size_t axis = 0; axis < y.rank; axis++)
        if (!dx_expr_int64(pads->before[axis], &before[axis]) || before[axis] < -INT32_MAX)
            return;
    for (size_t i = 0; i < y.count; i++) {
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&y, i, at);
        for (size_t axis = 0; axis < y.rank; axis++)
            at[axis] -= before[axis];
        const dx_expr *element = dxi_element(&x, at);
        y.elements[i] = element ? element : fill;
    }
    dxi_write_contents(site, 0, &y);
}

/* The modes that copy from the input need enough of it, unless there is nothing to write. */
static void require_source(dx_ctx *ctx, dx_site *site, pad_mode mode, const dx_shape *x, const dx_shape *y,
                           const margins *pads)
{
    const dx_expr *zero = DXI_INT(0), *one = DXI_INT(1), *is_empty = dxi_is_empty(ctx, x);
    for (size_t axis = 0; axis < x->rank; axis++)
        dx_require(site, dx_or(ctx, dx_ge(ctx, x->dims[axis], one), dx_eq(ctx, y->dims[axis], zero)),
                   "cannot pad axis %zu with its own elements: it is empty", axis);
    for (size_t axis = 0; axis < x->rank; axis++) {
        const dx_expr *before = pads->before[axis], *after = pads->after[axis];
        const dx_expr *kept =
            dx_add(ctx, x->dims[axis], dx_add(ctx, dx_min(ctx, before, zero), dx_min(ctx, after, zero)));
        dx_require(site, dx_or(ctx, dx_ge(ctx, kept, one), is_empty),
                   "cannot pad axis %zu with its own elements: all are cropped", axis);
        if (mode != PAD_REFLECT)
            continue;
        /* As in NumPy, a reflection longer than the axis goes back and forth. */
        const dx_expr *longer = dx_max(ctx, before, after);
        if (!dxi_follows_onnxruntime(site))
            dx_require(site,
                       dx_or(ctx, dx_or(ctx, dx_gt(ctx, kept, one), dx_le(ctx, longer, zero)), is_empty),
                       "cannot pad axis %zu by reflection: it has only one element", axis);
        dxi_require_in_onnxruntime(site, dx_or(ctx, dx_gt(ctx, kept, longer), is_empty),
                                   "cannot pad axis %zu by reflection: it must be longer than the padding",
                                   axis);
    }
    if (mode == PAD_WRAP)
        dxi_require_in_onnxruntime(site, dx_not(ctx, is_empty), "cannot pad an empty tensor by wrapping");
}

/* onnxruntime also takes a matrix of one row, unless it checks the pads as it loads them. */
static void require_list_of_pads(dx_ctx *ctx, dx_site *site)
{
    if (!dxi_input_has_rank(site, 1))
        return;
    const dx_shape pads = dx_input_shape(site, 1);
    const dx_expr *is_list = pads.rank == 2 && !dxi_input_is_stored(site, 1)
                                 ? dx_eq(ctx, pads.dims[0], DXI_INT(1))
                                 : dx_boolean(ctx, pads.rank == 1);
    dxi_require_in_onnxruntime(site, is_list, "`pads` must have rank 1");
}

static const dx_expr *read_fill(dx_ctx *ctx, dx_site *site)
{
    if (dx_has_input(site, 2))
        return dxi_uniform_value(site, 2);
    return dx_exact_float(ctx, dx_attr_float(site, "value", 0));
}

static void infer_pad(dx_ctx *ctx, dx_site *site)
{
    const pad_mode mode = DXI_ATTR_CHOICE(site, "mode", "constant", "reflect", "edge", "wrap");
    const dx_exprs amounts = dx_has_input(site, 1) ? dx_input_contents(site, 1)
                                                   : dx_attr_exprs(site, dx_attr_required(site, "pads"));
    if (dxi_input_has_rank(site, 3))
        dx_input_of_rank(site, 3, 1);
    const dxi_axes named = dxi_read_axes(site, 3);
    dxi_require_scalar(ctx, site, 2, "constant_value");
    const dx_shape x = dx_input_shape(site, 0);
    DXI_REFUSE_IN_ONNXRUNTIME(site, x.rank == 0, "cannot pad a scalar");
    require_list_of_pads(ctx, site);
    if (!amounts.items || (named.given && !named.values.items)) {
        dx_note_unchecked(site, "the pads or their axes are not known");
        const dx_shape y = dxi_fresh_shape(site, x.rank);
        dx_set_output(site, 0, &y);
        return;
    }
    const size_t count = named.given ? named.values.count : x.rank;
    if (amounts.count != 2 * count)
        dx_reject(site, "`pads` must have two elements for each of %zu axes, not %zu in all", count,
                  amounts.count);
    size_t axes[DX_MAX_RANK];
    if (!dxi_distinct_axes(site, named.values, count, x.rank, axes))
        return;
    dx_shape y = x;
    margins pads = no_margins(ctx, x.rank);
    for (size_t i = 0; i < count; i++) {
        const size_t axis = axes[i];
        pads.before[axis] = amounts.items[i];
        pads.after[axis] = amounts.items[count + i];
        y.dims[axis] = dx_add(ctx, x.dims[axis], dx_add(ctx, pads.before[axis], pads.after[axis]));
        dx_require(site, dx_ge(ctx, y.dims[axis], DXI_INT(0)), "cannot crop more than all of axis %zu", axis);
    }
    if (mode != PAD_CONSTANT)
        require_source(ctx, site, mode, &x, &y, &pads);
    dx_set_output(site, 0, &y);
    if (dxi_has_values(site, 0))
        pad_elements(site, &y, &pads, mode == PAD_CONSTANT ? read_fill(ctx, site) : NULL);
}

static void infer_center_crop_pad(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_ints named = dx_attr_ints(site, "axes");
    const dx_exprs given = dxi_input_list(site, 1, "shape");
    dx_shape y = dx_input_shape(site, 0);
    const size_t count = named.items ? named.count : y.rank;
    if (given.items && given.count != count)
        dx_reject(site, "`shape` has %zu sizes for %zu axes", given.count, count);
    size_t axes[DX_MAX_RANK];
    if (!dxi_distinct_axes(site, named, count, y.rank, axes))
        return;
    const dx_shape sizes = given.items ? dxi_shape_from(site, given, "shape") : dxi_fresh_shape(site, count);
    for (size_t i = 0; i < sizes.rank; i++)
        y.dims[axes[i]] = sizes.dims[i];
    dx_set_output(site, 0, &y);
}

static const dxi_op_def rows[] = {
    {"CenterCropPad", 18, "T, index -> T", infer_center_crop_pad, .attributes = "axes"},
    {"Pad", 2, "T:float -> T", infer_pad, .attributes = "mode pads value"},
    {"Pad", 11, "T:number, int64, T? -> T", infer_pad, .attributes = "mode"},
    {"Pad", 13, "T, int64, T? -> T", infer_pad, .attributes = "mode"},
    {"Pad", 18, "T, int64, T?, index? -> T", infer_pad, .attributes = "mode"},
};

DXI_DEFINE_FAMILY(pad, rows);
