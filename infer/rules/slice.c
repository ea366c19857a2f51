#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/values.h"

/* A Slice's cut of one axis. */
typedef struct cut {
    const dx_expr *first, *step;
    const dx_expr *count; /* Zero or less where the cut is empty. */
} cut;

/* An index as given, and the axis that it counts in. */
typedef struct bound {
    const dx_expr *index, *size;
    const dx_expr *from_end; /* The condition that the index is negative. */
    const dx_expr *wrapped;  /* The index plus the size. */
} bound;

/* Exporters write "to the end" as the largest int32 or int64. No axis of unknown size is that long. */
static bool is_far(const dx_expr *index, const dx_expr *size, bool backward)
{
    int64_t value = 0, known = 0;
    const bool is_short =
        dx_expr_kind(size) != DX_INTEGER || (dx_expr_int64(size, &known) && known < INT32_MAX);
    return is_short && dx_expr_int64(index, &value) && (backward ? value <= -INT32_MAX : value >= INT32_MAX);
}

static bound make_bound(dx_ctx *ctx, const dx_expr *index, const dx_expr *size)
{
    if (is_far(index, size, false))
        return (bound){size, size, dx_boolean(ctx, false), size};
    if (is_far(index, size, true))
        return (bound){index, size, dx_boolean(ctx, true), DXI_INT(-1)};
    return (bound){index, size, dx_lt(ctx, index, DXI_INT(0)), dx_add(ctx, index, size)};
}

/* Returns end - start, with the end at most the size and the start at least 0. The other two clamps
 * matter only to an empty cut. Taking the least of the differences keeps x[-k:] as min(size, k). */
static const dx_expr *forward_span(dx_ctx *ctx, dx_site *site, bound start, const dx_expr *end)
{
    return dxi_choose(ctx, site, start.from_end, dx_min(ctx, end, dx_sub(ctx, end, start.wrapped)),
                      dx_sub(ctx, end, start.index));
}

static cut cut_forward(dx_ctx *ctx, dx_site *site, bound start, bound end, const dx_expr *step)
{
    const dx_answer from_end = dx_site_decide(site, end.from_end);
    const dx_expr *behind = from_end == DX_NO ? NULL : forward_span(ctx, site, start, end.wrapped);
    const dx_expr *ahead = from_end == DX_YES ? NULL
                                              : dx_min(ctx, forward_span(ctx, site, start, end.index),
                                                       forward_span(ctx, site, start, end.size));
    const dx_expr *span = behind && ahead ? dx_select(ctx, end.from_end, behind, ahead)
                          : behind        ? behind
                                          : ahead;
    const dx_expr *first =
        dxi_choose(ctx, site, start.from_end, dx_max(ctx, start.wrapped, DXI_INT(0)), start.index);
    return (cut){first, step, dx_ceildiv(ctx, span, step)};
}

static cut cut_backward(dx_ctx *ctx, dx_site *site, bound start, bound end, const dx_expr *step)
{
    const dx_expr *last = dx_sub(ctx, start.size, DXI_INT(1));
    const dx_expr *wanted =
        dxi_choose(ctx, site, start.from_end, dx_max(ctx, start.wrapped, DXI_INT(0)), start.index);
    const dx_expr *first = dxi_is_constant(start.index, -1) ? last : dx_min(ctx, wanted, last);
    const dx_expr *stop =
        dxi_choose(ctx, site, end.from_end, dx_max(ctx, end.wrapped, DXI_INT(-1)), end.index);
    return (cut){first, step, dx_ceildiv(ctx, dx_sub(ctx, first, stop), dx_neg(ctx, step))};
}

/* onnxruntime reads the largest int32 or int64 as the last element in the direction of the step, though its
 * inference does not. */
static bool ends_at_front(dx_site *site, const dx_expr *end)
{
    return dxi_follows_onnxruntime(site) &&
           (dxi_is_constant(end, INT32_MAX) || dxi_is_constant(end, INT64_MAX));
}

/* The lists that say what to cut. `steps` has no items if they are all 1. */
typedef struct slice_lists {
    dx_exprs starts, ends, steps;
} slice_lists;

static cut cut_axis(dx_ctx *ctx, dx_site *site, const slice_lists *lists, size_t i, const dx_expr *size)
{
    const dx_expr *step = lists->steps.items ? lists->steps.items[i] : DXI_INT(1);
    const dx_expr *from = lists->starts.items[i], *to = lists->ends.items[i];
    dx_require(site, dx_ne(ctx, step, DXI_INT(0)), "cannot slice with a step of 0");
    if (!dx_site_ok(site))
        return (cut){0};
    const bound start = make_bound(ctx, from, size), end = make_bound(ctx, to, size);
    const dx_expr *is_forward = dx_gt(ctx, step, DXI_INT(0));
    const dx_answer forward = dx_site_decide(site, is_forward);
    /* An index from contents of unknown sign would give a long formula that tells nothing. */
    const bool vague = (dxi_depends_on_contents(from) && dx_site_decide(site, start.from_end) == DX_MAYBE) ||
                       (dxi_depends_on_contents(to) && dx_site_decide(site, end.from_end) == DX_MAYBE);
    if (vague || (forward == DX_MAYBE && dxi_depends_on_contents(step)))
        return (cut){NULL, step, dx_fresh_size(site, NULL, size)};
    if (forward == DX_YES)
        return cut_forward(ctx, site, start, end, step);
    const bool is_open_ended = ends_at_front(site, to);
    if (is_open_ended)
        dxi_note_misinferred(site);
    const bound back_end = is_open_ended ? make_bound(ctx, DXI_INT(INT64_MIN), size) : end;
    const cut backward = cut_backward(ctx, site, start, back_end, step);
    if (forward == DX_NO)
        return backward;
    return (cut){NULL, step,
                 dx_select(ctx, is_forward, cut_forward(ctx, site, start, end, step).count, backward.count)};
}

static slice_lists read_lists(dx_site *site)
{
    if (dx_input_count(site) == 1)
        return (slice_lists){dx_attr_exprs(site, dx_attr_required(site, "starts")),
                             dx_attr_exprs(site, dx_attr_required(site, "ends"))};
    slice_lists lists = {dxi_input_list(site, 1, "starts")};
    lists.ends = dxi_input_list(site, 2, "ends");
    if (dx_has_input(site, 4))
        lists.steps = dxi_input_list(site, 4, "steps");
    return lists;
}

static bool move_cut_elements(dx_site *site, const dx_shape *y, const size_t *axes, const cut *cuts,
                              size_t count)
{
    dxi_walk walks[DX_MAX_RANK];
    dxi_straight_walks(walks, y->rank);
    for (size_t i = 0; i < count; i++) {
        dxi_walk *walk = &walks[axes[i]];
        if (!cuts[i].first || !dx_expr_int64(dxi_simplified(site, cuts[i].first), &walk->start) ||
            !dx_expr_int64(cuts[i].step, &walk->step))
            return false;
    }
    return dxi_move_elements(site, 0, y, walks);
}

static void cut_values(dx_ctx *ctx, dx_site *site, const dx_shape *y, const size_t *axes, const cut *cuts,
                       size_t count)
{
    if (!dxi_has_values(site, 0) || move_cut_elements(site, y, axes, cuts, count))
        return;
    for (size_t i = 0; i < count; i++) {
        const dxi_progression whole = dxi_input_progression(site, 0, axes[i]);
        if (whole.first && cuts[i].first && dxi_volume(ctx, y, 0, y->rank) == y->dims[axes[i]]) {
            const dxi_progression part = {dx_add(ctx, whole.first, dx_mul(ctx, cuts[i].first, whole.step)),
                                          dx_mul(ctx, cuts[i].step, whole.step)};
            dxi_set_progression(site, y, part, cuts[i].count);
            return;
        }
    }
    dxi_pass_some(site, 0);
}

static void infer_slice(dx_ctx *ctx, dx_site *site)
{
    const slice_lists lists = read_lists(site);
    if (dxi_input_has_rank(site, 3))
        dx_input_of_rank(site, 3, 1);
    const dxi_axes named = dxi_read_axes(site, 3);
    dx_shape y = dx_input_shape(site, 0);
    if (!lists.starts.items || !lists.ends.items || (dx_has_input(site, 4) && !lists.steps.items) ||
        (named.given && !named.values.items)) {
        dx_note_unchecked(site, "the number of axes to slice is not constant");
        for (size_t axis = 0; axis < y.rank; axis++)
            y.dims[axis] = dx_fresh_size(site, NULL, y.dims[axis]);
        dx_set_output(site, 0, &y);
        return;
    }
    const size_t count = lists.starts.count;
    if (lists.ends.count != count || (lists.steps.items && lists.steps.count != count))
        dx_reject(site, "`starts`, `ends` and `steps` must have the same length");
    size_t axes[DX_MAX_RANK];
    cut cuts[DX_MAX_RANK];
    if (!dxi_distinct_axes(site, named.values, count, y.rank, axes))
        return;
    for (size_t i = 0; i < count; i++) {
        cuts[i] = cut_axis(ctx, site, &lists, i, y.dims[axes[i]]);
        if (!dx_site_ok(site))
            return;
        y.dims[axes[i]] = dxi_simplified(site, dx_max(ctx, cuts[i].count, DXI_INT(0)));
    }
    dx_set_output(site, 0, &y);
    cut_values(ctx, site, &y, axes, cuts, count);
}

static const dxi_op_def rows[] = {
    {"Slice", 1, "T -> T", infer_slice, .attributes = "axes ends starts"},
    {"Slice", 10, "T, I:index, I, I?, I? -> T", infer_slice},
};

DXI_DEFINE_FAMILY(slice, rows);
