/* Operators that read a shape, or change it and leave the elements in their order. */
#include "dimexpr/symbols.h"
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/values.h"

#include <inttypes.h>

static void set_reshaped(dx_site *site, const dx_shape *shape)
{
    dx_set_output(site, 0, shape);
    dxi_pass_in_order(site, shape);
}

static size_t clamp_axis(int64_t axis, size_t rank)
{
    if (axis < 0)
        axis += (int64_t)rank;
    return axis < 0 ? 0 : (uint64_t)axis > rank ? rank : (size_t)axis;
}

static void infer_shape(dx_ctx *ctx, dx_site *site)
{
    const int64_t start = dx_attr_int(site, "start", 0), end = dx_attr_int(site, "end", INT64_MAX);
    if (!dxi_input_has_rank(site, 0)) {
        DXI_SET_OUTPUT(site, 0, dx_fresh_size(site, NULL, NULL));
        return;
    }
    const dx_shape x = dx_input_shape(site, 0);
    const size_t from = clamp_axis(start, x.rank), to = clamp_axis(end, x.rank);
    const size_t count = from < to ? to - from : 0;
    DXI_SET_OUTPUT(site, 0, DXI_INT(count));
    dx_set_output_contents(site, 0, x.dims + from, count);
}

static void infer_size(dx_ctx *ctx, dx_site *site)
{
    dx_set_output(site, 0, &(dx_shape){0});
    const dx_shape x = dx_input_shape(site, 0);
    const dx_expr *count = dxi_volume(ctx, &x, 0, x.rank);
    dx_set_output_contents(site, 0, &count, 1);
}

#define VOLUME_DIFFERS "cannot reshape: the number of elements differs"

/* A Reshape while its target is worked into the output's shape. */
typedef struct reshape {
    dx_ctx *ctx;
    dx_site *site;
    bool has_rank; /* Whether `x` is known. */
    bool copies_zero;
    dx_shape x, y;
    size_t inferred;   /* The axis of a constant -1, else the rank. */
    uint64_t doubtful; /* A bit for each other axis that may be -1. */
} reshape;

/* Returns the size for a target that comes from contents, where -1 and 0 are as likely as any. */
static const dx_expr *read_unknown_target(reshape *r, const dx_expr *target)
{
    dx_ctx *ctx = r->ctx;
    const bool is_size = dxi_holds(r->site, dx_ge(ctx, target, DXI_INT(r->copies_zero)));
    return is_size ? target : dx_fresh_size(r->site, NULL, NULL);
}

static const dx_expr *copied_size(reshape *r, size_t axis)
{
    if (!r->has_rank)
        return dx_fresh_size(r->site, NULL, NULL);
    if (axis >= r->x.rank)
        dx_reject(r->site, "cannot reshape: the 0 at axis %zu copies a size that the input lacks", axis);
    return r->x.dims[axis];
}

/* A caller may well pass a 0 or a -1, and mean it. */
static const dx_expr *read_given_target(reshape *r, size_t axis, const dx_expr *target, bool may_be_negative)
{
    dx_ctx *ctx = r->ctx;
    const dx_expr *old = r->x.dims[axis], *is_size = dx_ne(ctx, target, DXI_INT(0));
    if (!r->has_rank)
        return read_unknown_target(r, target);
    r->doubtful |= (uint64_t)may_be_negative << axis;
    if (r->copies_zero && old)
        return dxi_choose(ctx, r->site, is_size, target, old);
    if (r->copies_zero)
        dx_require(r->site, is_size, "cannot reshape: the 0 at axis %zu copies a size that the input lacks",
                   axis);
    return target;
}

static const dx_expr *read_target(reshape *r, size_t axis, const dx_expr *target)
{
    dx_ctx *ctx = r->ctx;
    const dx_expr *old = r->x.dims[axis], *zero = DXI_INT(0);
    int64_t value = 0;
    if (dx_expr_int64(target, &value)) {
        if (value < -1)
            dx_reject(r->site, "cannot reshape to the size %" PRId64, value);
        return value == 0 && r->copies_zero ? copied_size(r, axis) : target;
    }
    if (target == old)
        return target;
    const bool may_be_negative = !dxi_holds(r->site, dx_ge(ctx, target, zero));
    if (may_be_negative && dxi_depends_on_contents(target))
        return read_unknown_target(r, target);
    if (dxi_has_input_value(ctx, target))
        return read_given_target(r, axis, target, may_be_negative);
    const dx_expr *agree = dx_ne(ctx, target, zero);
    const bool is_ambiguous =
        r->copies_zero &&
        !dxi_holds_where_computed(r->site, old ? dx_or(ctx, agree, dx_eq(ctx, old, zero)) : agree);
    /* No choice of input sizes keeps such a target from being 0, so both readings must stand. */
    if (is_ambiguous && dxi_depends_on_contents(target) && (old || !r->has_rank))
        return old ? dx_select(ctx, agree, target, old) : dx_fresh_size(r->site, NULL, NULL);
    if (is_ambiguous && dxi_distrusts_requirements(r->site))
        return read_given_target(r, axis, target, may_be_negative);
    if (is_ambiguous)
        dx_require(r->site, dx_ge(ctx, target, DXI_INT(1)),
                   "cannot reshape axis %zu to 0, which would mean the input's size", axis);
    else if (may_be_negative)
        r->doubtful |= UINT64_C(1) << axis;
    return target;
}

/* The numbers of elements before and after, less the sizes that both sides have. */
typedef struct volumes {
    const dx_expr *before, *after;
} volumes;

static volumes uncommon_volumes(const reshape *r, size_t skipped)
{
    dx_shape x = r->x, y = {0};
    for (size_t axis = 0; axis < r->y.rank; axis++) {
        size_t match = 0;
        while (match < x.rank && x.dims[match] != r->y.dims[axis])
            match++;
        if (axis == skipped)
            continue;
        if (match < x.rank && !dxi_is_constant(x.dims[match], 0))
            x.dims[match] = x.dims[--x.rank];
        else
            y.dims[y.rank++] = r->y.dims[axis];
    }
    return (volumes){dxi_volume(r->ctx, &x, 0, x.rank), dxi_volume(r->ctx, &y, 0, y.rank)};
}

/* Returns the size that a -1 at `axis` stands for. Its requirements are waived where `is_size` holds. */
static const dx_expr *missing_size(reshape *r, size_t axis, const dx_expr *is_size)
{
    dx_ctx *ctx = r->ctx;
    for (size_t other = 0; other < r->y.rank; other++)
        if (other != axis)
            dx_require(r->site, dx_or(ctx, is_size, dx_ge(ctx, r->y.dims[other], DXI_INT(1))),
                       "cannot work out the -1 of a reshape: axis %zu is not positive", other);
    if (!r->has_rank || !dx_site_ok(r->site))
        return dx_fresh_size(r->site, NULL, NULL);
    const volumes left = uncommon_volumes(r, axis);
    if (r->doubtful && dxi_holds(r->site, dx_or(ctx, is_size, dx_le(ctx, left.after, DXI_INT(0)))))
        return r->y.dims[axis];
    dx_require(r->site, dx_or(ctx, is_size, dx_divides(ctx, left.after, left.before)),
               "cannot reshape: the number of elements is not a multiple of the sizes beside the -1");
    return dxi_choose(ctx, r->site, is_size, r->y.dims[axis], dx_floordiv(ctx, left.before, left.after));
}

static void require_same_volume(reshape *r, const dx_expr *waived)
{
    dx_ctx *ctx = r->ctx;
    const volumes left = uncommon_volumes(r, r->y.rank);
    if (!r->has_rank || left.before == left.after)
        return;
    const dx_expr *before = dxi_volume(ctx, &r->x, 0, r->x.rank),
                  *after = dxi_volume(ctx, &r->y, 0, r->y.rank);
    if (waived)
        dx_require(r->site, dx_or(ctx, waived, dx_eq(ctx, before, after)), VOLUME_DIFFERS);
    else
        dxi_require_equal(r->site, before, after, VOLUME_DIFFERS);
}

/* Resolves the targets that are -1 at some sizes only. */
static void resolve_doubtful_sizes(reshape *r)
{
    dx_ctx *ctx = r->ctx;
    dx_shape sizes = r->y;
    const dx_expr *has_missing = dx_boolean(ctx, false);
    for (size_t axis = 0; axis < sizes.rank; axis++) {
        const dx_expr *target = r->y.dims[axis];
        if (!(r->doubtful >> axis & 1))
            continue;
        dx_require(r->site, dx_ge(ctx, target, DXI_INT(-1)), "cannot reshape axis %zu to a negative size",
                   axis);
        sizes.dims[axis] = missing_size(r, axis, dx_ge(ctx, target, DXI_INT(0)));
        has_missing = dx_or(ctx, has_missing, dx_lt(ctx, target, DXI_INT(0)));
    }
    require_same_volume(r, has_missing);
    r->y = sizes;
}

static void infer_reshape(dx_ctx *ctx, dx_site *site)
{
    reshape r = {ctx, site, dxi_input_has_rank(site, 0), dx_attr_int(site, "allowzero", 0) == 0};
    if (r.has_rank)
        r.x = dx_input_shape(site, 0);
    const dx_exprs target = dxi_input_list(site, 1, "shape");
    if (!target.items)
        return;
    for (size_t axis = 0; axis < target.count && dx_site_ok(site); axis++)
        dx_shape_append(ctx, &r.y, target.items[axis]);
    r.inferred = r.y.rank;
    for (size_t axis = 0; axis < r.y.rank && dx_site_ok(site); axis++) {
        if (!dxi_is_constant(r.y.dims[axis], -1))
            r.y.dims[axis] = read_target(&r, axis, r.y.dims[axis]);
        else if (r.inferred == r.y.rank)
            r.inferred = axis;
        else
            dx_reject(site, "cannot reshape: only one size may be -1");
    }
    if (!dx_site_ok(site))
        return;
    if (r.inferred < r.y.rank)
        r.y.dims[r.inferred] = missing_size(&r, r.inferred, dx_boolean(ctx, false));
    else if (r.doubtful)
        resolve_doubtful_sizes(&r);
    else
        require_same_volume(&r, NULL);
    set_reshaped(site, &r.y);
}

static void infer_flatten(dx_ctx *ctx, dx_site *site)
{
    const int64_t axis = dx_attr_int(site, "axis", 1);
    if (!dxi_input_has_rank(site, 0)) {
        DXI_SET_OUTPUT(site, 0, axis == 0 ? DXI_INT(1) : dx_fresh_size(site, NULL, NULL),
                       dx_fresh_size(site, NULL, NULL));
        return;
    }
    const dx_shape x = dx_input_shape(site, 0);
    const size_t split = axis == (int64_t)x.rank ? x.rank : dx_resolve_axis(site, axis, x.rank);
    set_reshaped(site, &DXI_SHAPE(dxi_volume(ctx, &x, 0, split), dxi_volume(ctx, &x, split, x.rank)));
}

/* Returns a bit for each axis of size 1. */
static uint64_t axes_of_size_one(dx_ctx *ctx, dx_site *site, const dx_shape *x)
{
    uint64_t mask = 0;
    for (size_t axis = 0; axis < x->rank; axis++)
        mask |= (uint64_t)dx_in_case(site, dx_eq(ctx, x->dims[axis], DXI_INT(1))) << axis;
    return mask;
}

/* Before version 11, onnxruntime runs a negative axis, but its inference ignores one. */
static void note_early_negative_axes(dx_site *site, dx_ints axes)
{
    for (size_t i = 0; axes.items && i < axes.count; i++)
        if (axes.items[i] < 0 && dx_site_version(site) < 11)
            dxi_note_misinferred(site);
}

static void infer_squeeze(dx_ctx *ctx, dx_site *site)
{
    const dxi_axes axes = dxi_read_axes(site, 1);
    note_early_negative_axes(site, axes.values);
    /* onnxruntime runs an empty list as no list, but infers that nothing is squeezed. */
    if (axes.given && axes.counted && axes.values.count == 0)
        dxi_note_misinferred(site);
    if (dxi_input_has_rank(site, 1))
        dx_input_of_rank(site, 1, 1);
    const dx_shape x = dx_input_shape(site, 0);
    if (!axes.counted || (!axes.values.items && axes.values.count > 1))
        return; /* Unknown axes may repeat, so even the rank is unknown. */
    if (!axes.values.items && axes.values.count == 1) {
        if (x.rank == 0)
            dx_reject(site, "cannot squeeze an axis of a scalar");
        const dx_shape y = dxi_fresh_shape(site, x.rank - 1);
        set_reshaped(site, &y);
        return;
    }
    const uint64_t mask =
        axes.values.count ? dxi_axis_mask(site, axes.values, x.rank) : axes_of_size_one(ctx, site, &x);
    for (size_t axis = 0; axis < x.rank; axis++)
        if (mask >> axis & 1)
            dxi_require_equal(site, x.dims[axis], DXI_INT(1), "cannot squeeze axis %zu: its size is not 1",
                              axis);
    const dx_shape y = dxi_reduced_shape(ctx, dxi_dims_of(&x), mask, false);
    set_reshaped(site, &y);
}

static void infer_unsqueeze(dx_ctx *ctx, dx_site *site)
{
    const dxi_axes axes = dxi_read_axes(site, 1);
    if (!axes.given)
        dx_attr_required(site, "axes");
    note_early_negative_axes(site, axes.values);
    if (dxi_input_has_rank(site, 1) && dx_input_shape(site, 1).rank > 1)
        dx_reject(site, "`axes` must be a scalar or a vector");
    const dx_shape x = dx_input_shape(site, 0);
    if (!axes.counted)
        return;
    if (!axes.values.items) {
        const dx_shape y = dxi_fresh_shape(site, x.rank + axes.values.count);
        set_reshaped(site, &y);
        return;
    }
    dx_shape y = x;
    for (size_t i = 0; i < axes.values.count && dx_site_ok(site); i++)
        dx_shape_append(ctx, &y, DXI_INT(1));
    const uint64_t mask = dxi_axis_mask(site, axes.values, y.rank);
    if ((size_t)__builtin_popcountll(mask) != axes.values.count)
        dx_reject(site, "cannot unsqueeze: an axis is given twice");
    for (size_t axis = 0, kept = 0; axis < y.rank && dx_site_ok(site); axis++)
        y.dims[axis] = mask >> axis & 1 ? DXI_INT(1) : x.dims[kept++];
    set_reshaped(site, &y);
}

static const dxi_op_def rows[] = {
    {"Flatten", 1, "T -> T", infer_flatten, .attributes = "axis"},
    {"Reshape", 5, "T, int64 -> T", infer_reshape, .attributes = "allowzero"},
    {"Shape", 1, "any -> int64", infer_shape, .attributes = "end start"},
    {"Size", 1, "any -> int64", infer_size},
    {"Squeeze", 1, "T -> T", infer_squeeze, .attributes = "axes"},
    {"Squeeze", 13, "T, int64? -> T", infer_squeeze},
    {"Unsqueeze", 1, "T -> T", infer_unsqueeze, .attributes = "axes"},
    {"Unsqueeze", 13, "T, int64 -> T", infer_unsqueeze},
};

DXI_DEFINE_FAMILY(reshape, rows);
