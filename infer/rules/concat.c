/* Joining tensors along an axis, and cutting one apart. */
#include "infer/rules/helpers/numbers.h"
#include "infer/rules/helpers/values.h"

static bool join_elements(dx_site *site, const dx_shape *shape, size_t axis)
{
    dxi_contents x, y;
    if (!dxi_new_contents(site, shape, &y))
        return false;
    int64_t start = 0;
    for (size_t input = 0; input < dx_input_count(site) && y.count > 0; input++) {
        if (!dxi_read_contents(site, input, &x))
            return false;
        for (size_t i = 0; i < x.count; i++) {
            int64_t at[DX_MAX_RANK];
            dxi_unravel_offset(&x, i, at);
            at[axis] += start;
            const dx_expr **slot = dxi_element_slot(&y, at);
            if (slot)
                *slot = x.elements[i];
        }
        start += x.dims[axis];
    }
    dxi_write_contents(site, 0, &y);
    return true;
}

/* A part that may be empty may not attain its extremes, so it counts only if all parts are alike. */
static dxi_extremes joined_extremes(dx_ctx *ctx, dx_site *site, size_t axis)
{
    dxi_math math = dxi_math_in(site, dxi_input_dtype(site, 0));
    dxi_extremes all = dxi_input_extremes(site, 0);
    bool are_alike = true, are_filled = true;
    for (size_t input = 0; input < dx_input_count(site) && all.min && all.max; input++) {
        const dxi_extremes part = dxi_input_extremes(site, input);
        are_alike = are_alike && part.min == all.min && part.max == all.max;
        are_filled =
            are_filled && dxi_holds(site, dx_ge(ctx, dx_input_shape(site, input).dims[axis], DXI_INT(1)));
        all = (dxi_extremes){dxi_math_min(&math, all.min, part.min), dxi_math_max(&math, all.max, part.max)};
    }
    return are_alike || are_filled ? all : (dxi_extremes){0};
}

/* Returns whether one of two parts may be empty while the other is not. */
static bool may_be_empty_alone(dx_ctx *ctx, dx_site *site, const dx_shape *a, const dx_shape *b)
{
    for (size_t axis = 0; axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis] &&
            !dxi_holds_where_computed(site,
                                      dx_ge(ctx, dx_min(ctx, a->dims[axis], b->dims[axis]), DXI_INT(1))))
            return true;
    return false;
}

/* Fits a part to `joined`, which has the sizes of the parts before it. onnxruntime checks no empty part, as a
 * cache may be at first, and takes the sizes of the first that is not. */
static void fit_part(dx_ctx *ctx, dx_site *site, dx_shape *joined, const dx_shape *part, size_t axis)
{
    const dx_shape before = *joined;
    for (size_t other = 0; other < before.rank && dx_site_ok(site); other++) {
        const dx_expr *size = before.dims[other], *own = part->dims[other];
        if (other == axis || size == own)
            continue;
        if (dxi_distrusts_requirements(site) && dx_site_decide(site, dx_eq(ctx, size, own)) == DX_MAYBE &&
            may_be_empty_alone(ctx, site, &before, part)) {
            const dx_expr *is_first =
                dx_and(ctx, dxi_is_empty(ctx, &before), dx_not(ctx, dxi_is_empty(ctx, part)));
            joined->dims[other] = dxi_choose(ctx, site, is_first, own, size);
        } else {
            joined->dims[other] = dxi_require_equal(
                site, size, own, "cannot concatenate along axis %zu: axis %zu differs", axis, other);
        }
    }
}

static void infer_concat(dx_ctx *ctx, dx_site *site)
{
    const size_t count = dx_input_count(site);
    const int64_t signed_axis = dx_attr_int(site, dx_attr_required(site, "axis"), 0);
    size_t model = 0;
    while (model + 1 < count && !dxi_input_has_rank(site, model))
        model++;
    dx_shape y = dx_input_shape(site, model);
    const size_t axis = dx_resolve_axis(site, signed_axis, y.rank);
    const dx_expr **lengths = DXI_SITE_NEW(site, const dx_expr *, count);
    bool has_values = true;
    for (size_t input = 0; input < count && dx_site_ok(site); input++) {
        if (!dxi_input_has_rank(site, input)) {
            lengths[input] = dx_fresh_size(site, NULL, NULL);
            has_values = false;
            continue;
        }
        const dx_shape x = dx_input_shape(site, input);
        if (x.rank != y.rank)
            dx_reject(site, "cannot concatenate tensors of rank %zu and %zu", y.rank, x.rank);
        if (input > model && dxi_distrusts_requirements(site))
            y.dims[axis] = dx_sum(ctx, lengths, input);
        fit_part(ctx, site, &y, &x, axis);
        lengths[input] = x.dims[axis];
        has_values = has_values && dxi_has_values(site, input);
    }
    if (!dx_site_ok(site))
        return;
    y.dims[axis] = dx_sum(ctx, lengths, count);
    dx_set_output(site, 0, &y);
    if (has_values && !join_elements(site, &y, axis))
        dxi_set_output_extremes(site, 0, joined_extremes(ctx, site, axis));
}

static void read_lengths(dx_ctx *ctx, dx_site *site, dx_exprs given, const dx_expr *size,
                         const dx_expr **lengths)
{
    const size_t count = dx_output_count(site);
    if (given.items && given.count != count)
        dx_reject(site, "`split` has %zu lengths for %zu outputs", given.count, count);
    if (!given.items)
        dx_note_unchecked(site, "the length of `split` is not constant");
    for (size_t i = 0; i < count && dx_site_ok(site); i++) {
        lengths[i] = given.items ? given.items[i] : dx_fresh_size(site, NULL, size);
        dx_require(site, dx_ge(ctx, lengths[i], DXI_INT(0)), "length %zu of `split` is negative", i);
    }
    if (given.items && dx_site_ok(site))
        dxi_require_equal(site, dx_sum(ctx, lengths, count), size,
                          "cannot split: the lengths do not add up to the size of the axis");
}

static void divide_evenly(dx_ctx *ctx, dx_site *site, const dx_expr *size, const dx_expr **lengths)
{
    const size_t count = dx_output_count(site);
    const dx_expr *parts = DXI_INT(count);
    const bool last_may_be_short = dx_has_attr(site, "num_outputs");
    if (!last_may_be_short)
        dx_require(site, dx_divides(ctx, parts, size), "cannot split the axis into %zu equal parts", count);
    else if (dx_attr_int(site, "num_outputs", 0) != (int64_t)count)
        dx_reject(site, "`num_outputs` is not the number of outputs, which is %zu", count);
    const dx_expr *length = last_may_be_short ? dx_ceildiv(ctx, size, parts) : dx_floordiv(ctx, size, parts);
    for (size_t i = 0; i < count; i++)
        lengths[i] = length;
    if (!last_may_be_short)
        return;
    lengths[count - 1] = dx_sub(ctx, size, dx_mul(ctx, length, DXI_INT(count - 1)));
    dx_require(site, dx_ge(ctx, lengths[count - 1], DXI_INT(0)),
               "cannot split into %zu parts: the axis ends before the last one starts", count);
}

static void infer_split(dx_ctx *ctx, dx_site *site)
{
    const bool has_input = dx_has_input(site, 1);
    const dx_exprs given = has_input ? dxi_input_list(site, 1, "split") : dx_attr_exprs(site, "split");
    const bool has_lengths = given.items ? given.count > 0 : has_input;
    if (has_lengths && dx_has_attr(site, "num_outputs"))
        dx_reject(site, "`split` and `num_outputs` cannot both be given");
    dx_shape y = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", 0), y.rank),
                 count = dx_output_count(site);
    const dx_expr **lengths = DXI_SITE_NEW(site, const dx_expr *, count);
    if (!dx_site_ok(site) || count == 0)
        return;
    if (has_lengths)
        read_lengths(ctx, site, given, y.dims[axis], lengths);
    else
        divide_evenly(ctx, site, y.dims[axis], lengths);
    dxi_walk walks[DX_MAX_RANK];
    dxi_straight_walks(walks, y.rank);
    bool is_tracked = dxi_has_values(site, 0);
    for (size_t i = 0; i < count && dx_site_ok(site); i++) {
        y.dims[axis] = lengths[i];
        dx_set_output(site, i, &y);
        int64_t length = 0;
        is_tracked = is_tracked && dxi_move_elements(site, i, &y, walks) &&
                     dx_expr_int64(lengths[i], &length) &&
                     !__builtin_add_overflow(walks[axis].start, length, &walks[axis].start);
        dxi_pass_some(site, i);
    }
}

static const dxi_op_def rows[] = {
    {"Concat", 4, "T... -> T", infer_concat, .attributes = "axis"},
    {"Split", 2, "T -> T...", infer_split, .attributes = "axis split"},
    {"Split", 13, "T, int64? -> T...", infer_split, .attributes = "axis num_outputs"},
};

DXI_DEFINE_FAMILY(concat, rows);
