/* Operators that reorder or repeat a tensor's elements. */
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/values.h"

#include <inttypes.h>

static void set_rearranged(dx_site *site, const dx_shape *shape, const dxi_walk *walks)
{
    dx_set_output(site, 0, shape);
    if (dxi_has_values(site, 0) && !dxi_move_elements(site, 0, shape, walks))
        dxi_pass_all(site);
}

static void infer_transpose(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_ints order = dx_attr_ints(site, "perm");
    const dx_shape x = order.items && !dxi_input_has_rank(site, 0) ? dx_input_of_rank(site, 0, order.count)
                                                                   : dx_input_shape(site, 0);
    if (order.items && order.count != x.rank)
        dx_reject(site, "`perm` has %zu axes, and the input has rank %zu", order.count, x.rank);
    for (size_t i = 0; order.items && i < order.count; i++)
        if (order.items[i] < 0)
            dx_reject(site, "`perm` cannot hold the negative axis %" PRId64, order.items[i]);
    size_t sources[DX_MAX_RANK];
    if (!dxi_distinct_axes(site, order, x.rank, x.rank, sources))
        return;
    dx_shape y = x;
    dxi_walk walks[DX_MAX_RANK];
    for (size_t axis = 0; axis < x.rank; axis++) {
        walks[axis] = (dxi_walk){order.items ? sources[axis] : x.rank - 1 - axis, 0, 1};
        y.dims[axis] = x.dims[walks[axis].source];
    }
    set_rearranged(site, &y, walks);
}

static void infer_expand(dx_ctx *ctx, dx_site *site)
{
    if (dxi_input_dtype(site, 0) == DX_STRING && dxi_input_has_rank(site, 1))
        dxi_require_in_onnxruntime(site, dx_boolean(ctx, dx_input_shape(site, 1).rank == 1),
                                   "`shape` must be a vector to expand strings");
    const dx_shape target = dxi_shape_from(site, dx_input_contents(site, 1), "shape");
    const dx_shape x = dx_input_shape(site, 0);
    const dx_shape y = dx_require_broadcast(site, &x, &target);
    if (!dx_site_ok(site))
        return;
    dxi_walk walks[DX_MAX_RANK];
    for (size_t axis = 0; axis < y.rank; axis++)
        walks[axis] = (dxi_walk){axis + x.rank >= y.rank ? axis + x.rank - y.rank : x.rank, 0, 1};
    if (dxi_has_values(site, 0) && dxi_volume(ctx, &x, 0, x.rank) == dxi_volume(ctx, &y, 0, y.rank)) {
        dx_set_output(site, 0, &y);
        dxi_pass_in_order(site, &y);
    } else {
        set_rearranged(site, &y, walks);
    }
}

static void infer_tile(dx_ctx *ctx, dx_site *site)
{
    const dx_exprs repeats = dxi_input_list(site, 1, "repeats");
    const bool has_rank = dxi_input_has_rank(site, 0);
    dx_shape y =
        repeats.items && !has_rank ? dx_input_of_rank(site, 0, repeats.count) : dx_input_shape(site, 0);
    if (repeats.items && repeats.count != y.rank)
        dx_reject(site, "`repeats` has %zu elements, and the input has rank %zu", repeats.count, y.rank);
    if (!repeats.items)
        dx_note_unchecked(site, "the length of `repeats` is not constant");
    const dx_shape counts =
        repeats.items ? dxi_shape_from(site, repeats, "repeats") : dxi_fresh_shape(site, y.rank);
    for (size_t axis = 0; axis < y.rank && dx_site_ok(site); axis++)
        y.dims[axis] = dx_mul(ctx, y.dims[axis], counts.dims[axis]);
    dxi_walk walks[DX_MAX_RANK];
    dxi_straight_walks(walks, y.rank);
    set_rearranged(site, &y, walks);
}

static void infer_trilu(dx_ctx *ctx, dx_site *site)
{
    const bool upper = dx_attr_int(site, "upper", 1) != 0;
    dxi_require_scalar(ctx, site, 1, "k");
    const dx_shape shape = dxi_input_of_min_rank(site, 0, 2);
    dx_set_output(site, 0, &shape);
    dxi_contents x;
    int64_t diagonal = 0;
    if (!dxi_read_contents(site, 0, &x) ||
        (dx_has_input(site, 1) && !dx_expr_int64(dxi_uniform_value(site, 1), &diagonal)))
        return;
    for (size_t i = 0; i < x.count; i++) {
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&x, i, at);
        const int64_t offset = at[x.rank - 1] - at[x.rank - 2];
        if (upper ? offset < diagonal : offset > diagonal)
            x.elements[i] = DXI_INT(0);
    }
    dxi_write_contents(site, 0, &x);
}

static void infer_reverse_sequence(dx_ctx *ctx, dx_site *site)
{
    const int64_t batch = dx_attr_int(site, "batch_axis", 1), time = dx_attr_int(site, "time_axis", 0);
    if (!(batch == 0 && time == 1) && !(batch == 1 && time == 0)) {
        dx_reject(site, "`batch_axis` and `time_axis` must be 0 and 1, in either order");
        return;
    }
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    if (!dx_site_ok(site))
        return;
    dxi_require_shape(site, 1, "sequence_lens", &DXI_SHAPE(x.dims[batch]));
    const dxi_extremes lengths = dxi_known_extremes(site, 1);
    if (lengths.min)
        dx_require(
            site,
            dx_or(ctx, dx_eq(ctx, x.dims[batch], DXI_INT(0)),
                  dx_and(ctx, dx_ge(ctx, lengths.min, DXI_INT(0)), dx_le(ctx, lengths.max, x.dims[time]))),
            "`sequence_lens` must lie between 0 and the size of the time axis");
    else
        dxi_trust_indices_within(site, dxi_input_value(site, 1), (dxi_demand){DXI_INT(0), x.dims[time]});
    dx_set_output(site, 0, &x);
    dxi_pass_all(site);
}

static const dx_expr *read_block_size(dx_ctx *ctx, dx_site *site)
{
    DXI_ATTR_CHOICE(site, "mode", "DCR", "CRD");
    return DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "blocksize"), 1));
}

static void infer_space_to_depth(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *block = read_block_size(ctx, site);
    const dx_shape x = dx_input_of_rank(site, 0, 4);
    if (!dx_site_ok(site))
        return;
    dx_require(site, dx_divides(ctx, block, x.dims[2]), "the height must be a multiple of `blocksize`");
    dx_require(site, dx_divides(ctx, block, x.dims[3]), "the width must be a multiple of `blocksize`");
    DXI_SET_OUTPUT(site, 0, x.dims[0], dx_mul(ctx, x.dims[1], dx_mul(ctx, block, block)),
                   dx_floordiv(ctx, x.dims[2], block), dx_floordiv(ctx, x.dims[3], block));
    dxi_pass_all(site);
}

static void infer_depth_to_space(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *block = read_block_size(ctx, site), *area = dx_mul(ctx, block, block);
    const dx_shape x = dx_input_of_rank(site, 0, 4);
    if (!dx_site_ok(site))
        return;
    dx_require(site, dx_divides(ctx, area, x.dims[1]), "the depth must be a multiple of `blocksize` squared");
    DXI_SET_OUTPUT(site, 0, x.dims[0], dx_floordiv(ctx, x.dims[1], area), dx_mul(ctx, x.dims[2], block),
                   dx_mul(ctx, x.dims[3], block));
    dxi_pass_all(site);
}

static const dxi_op_def rows[] = {
    {"DepthToSpace", 1, "T -> T", infer_depth_to_space, .attributes = "blocksize mode"},
    {"Expand", 8, "T, int64 -> T", infer_expand},
    {"ReverseSequence", 10, "T, int64 -> T", infer_reverse_sequence, .attributes = "batch_axis time_axis"},
    {"SpaceToDepth", 1, "T -> T", infer_space_to_depth, .attributes = "blocksize mode"},
    {"Tile", 6, "T, int64 -> T", infer_tile},
    {"Transpose", 1, "T -> T", infer_transpose, .attributes = "perm"},
    {"Trilu", 14, "T, int64? -> T", infer_trilu, .attributes = "upper"},
};

DXI_DEFINE_FAMILY(rearrange, rows);
