/* Operators whose sizes depend on the values of their inputs. */
#include "infer/rules/helpers/numbers.h"
#include "infer/rules/helpers/values.h"

static bool has_volume(dx_ctx *ctx, dx_site *site, const dx_value *value, const dx_expr *volume)
{
    const dx_exprs dims = dx_type_dims(dx_value_type(value));
    return dims.items && dxi_holds(site, dx_eq(ctx, dx_product(ctx, dims.items, dims.count), volume));
}

/* Returns the value that a node rearranged into this one, or NULL. */
static const dx_value *source_of(const dx_value *value)
{
    static const char *const movers[] = {"Expand",  "Flatten",   "Identity", "Reshape",
                                         "Squeeze", "Transpose", "Unsqueeze"};
    for (size_t i = 0; i < DX_COUNT(movers); i++)
        if (dxi_made_by(value, movers[i]))
            return dx_node_input(dx_value_producer(value), 0);
    return NULL;
}

/* Exporters search a mask anew for each tensor that it indexes, and all must find the same count. */
static const dx_expr *count_unknown(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *most)
{
    enum { MOST_MOVES = 8 };
    const dx_value *mask = dx_node_input(dx_site_node(site), input);
    if (!has_volume(ctx, site, mask, most))
        return dx_fresh_size(site, NULL, most);
    for (size_t moves = 0; moves < MOST_MOVES && has_volume(ctx, site, source_of(mask), most); moves++)
        mask = source_of(mask);
    return dxi_nonzero_count(site, mask, most);
}

/* Returns how many of the first `most` elements of an input are not 0. */
static const dx_expr *count_nonzero(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *most)
{
    dxi_math math = dxi_math_in(site, DX_INT64);
    const dx_expr *value = dxi_uniform_value(site, input);
    if (value)
        return dx_mul(ctx, dxi_to_bool(&math, value), most);
    const dx_exprs elements = dx_type_contents(dx_input_type(site, input));
    int64_t count = 0;
    if (!elements.items || !dx_expr_int64(most, &count))
        return count_unknown(ctx, site, input, most);
    const dx_expr *total = DXI_INT(0);
    for (size_t i = 0; i < elements.count && i < (uint64_t)count; i++)
        total = dx_add(ctx, total, dxi_to_bool(&math, elements.items[i]));
    return total;
}

static bool list_nonzero_positions(dx_ctx *ctx, dx_site *site, const dx_shape *shape)
{
    dxi_contents x, y;
    if (!dxi_new_contents(site, shape, &y) || !dxi_read_contents(site, 0, &x))
        return false;
    int64_t found = 0;
    for (size_t i = 0; i < x.count; i++) {
        if (dx_expr_kind(x.elements[i]) != DX_INTEGER)
            return false;
        if (dxi_is_constant(x.elements[i], 0))
            continue;
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&x, i, at);
        for (size_t axis = 0; axis < x.rank; axis++) {
            const dx_expr **slot = dxi_element_slot(&y, (int64_t[]){(int64_t)axis, found});
            if (slot)
                *slot = DXI_INT(at[axis]);
        }
        found++;
    }
    dxi_write_contents(site, 0, &y);
    return true;
}

static void infer_non_zero(dx_ctx *ctx, dx_site *site)
{
    if (!dxi_input_has_rank(site, 0)) {
        const dx_shape y = dxi_fresh_shape(site, 2);
        dx_set_output(site, 0, &y);
        return;
    }
    const dx_shape x = dx_input_shape(site, 0);
    const dx_expr *volume = dxi_volume(ctx, &x, 0, x.rank), *count = count_nonzero(ctx, site, 0, volume);
    if (x.rank == 0 && dxi_follows_onnxruntime(site)) {
        DXI_SET_OUTPUT(site, 0, DXI_INT(1), count);
        return;
    }
    const dx_shape y = DXI_SHAPE(DXI_INT(x.rank), count);
    dx_set_output(site, 0, &y);
    /* Before Range existed, exporters counted up with NonZero of ones. */
    if (!list_nonzero_positions(ctx, site, &y) && x.rank == 1 && count == volume)
        dxi_set_progression(site, &y, (dxi_progression){DXI_INT(0), DXI_INT(1)}, count);
}

/* Returns input 0's shape and the attribute `axis`. Without that, the input is read as flat. */
static dx_shape read_along_axis(dx_ctx *ctx, dx_site *site, size_t *axis)
{
    *axis = 0;
    if (!dx_has_attr(site, "axis") && !dxi_input_has_rank(site, 0))
        return dxi_fresh_shape(site, 1);
    const dx_shape x = dx_input_shape(site, 0);
    if (!dx_has_attr(site, "axis"))
        return DXI_SHAPE(dxi_volume(ctx, &x, 0, x.rank));
    *axis = dx_resolve_axis(site, dx_attr_int(site, "axis", 0), x.rank);
    return x;
}

static void infer_compress(dx_ctx *ctx, dx_site *site)
{
    size_t axis = 0;
    dx_shape y = read_along_axis(ctx, site, &axis);
    if (dxi_input_has_rank(site, 0))
        dxi_input_of_min_rank(site, 0, 1);
    const dx_shape condition = dx_input_of_rank(site, 1, 1);
    if (!dx_site_ok(site))
        return;
    y.dims[axis] = count_nonzero(ctx, site, 1, dx_min(ctx, y.dims[axis], condition.dims[0]));
    dx_set_output(site, 0, &y);
    dxi_pass_some(site, 0);
}

static void infer_unique(dx_ctx *ctx, dx_site *site)
{
    size_t axis = 0;
    dx_shape y = read_along_axis(ctx, site, &axis);
    if (!dx_site_ok(site))
        return;
    const dx_expr *size = y.dims[axis], *least = dx_min(ctx, size, DXI_INT(1));
    y.dims[axis] = least == size ? size : dx_fresh_size(site, least, size);
    dx_set_output(site, 0, &y);
    DXI_SET_OUTPUT(site, 1, y.dims[axis]);
    DXI_SET_OUTPUT(site, 2, size);
    DXI_SET_OUTPUT(site, 3, y.dims[axis]);
}

static void infer_top_k(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *k = NULL;
    if (dx_has_input(site, 1)) {
        dx_input_of_rank(site, 1, 1);
        k = dxi_input_scalar(ctx, site, 1, "K");
    } else {
        k = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "k"), 1));
    }
    dx_shape y = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", -1), y.rank);
    if (!dx_site_ok(site))
        return;
    if (!k)
        k = dx_fresh_size(site, NULL, y.dims[axis]);
    dx_require(site, dx_ge(ctx, k, DXI_INT(0)), "`K` must not be negative");
    dx_require(site, dx_le(ctx, k, y.dims[axis]), "`K` is more than the size of axis %zu", axis);
    y.dims[axis] = k;
    dx_set_output(site, 0, &y);
    dx_set_output(site, 1, &y);
}

static void infer_one_hot(dx_ctx *ctx, dx_site *site)
{
    dxi_math math = dxi_math_in(site, DX_INT64);
    const dx_expr *depth = dxi_round_to_zero(&math, dxi_input_scalar(ctx, site, 1, "depth"));
    if (!depth)
        depth = dx_fresh_size(site, NULL, NULL);
    dx_require(site, dx_ge(ctx, depth, DXI_INT(1)), "`depth` must be positive");
    dxi_require_equal(site, dx_input_of_rank(site, 2, 1).dims[0], DXI_INT(2),
                      "`values` must hold two elements");
    const dx_shape x = dx_input_shape(site, 0);
    dxi_require_in_onnxruntime(site, dx_boolean(ctx, x.rank > 0), "`indices` must not be a scalar");
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", -1), x.rank + 1);
    dx_shape y = {0};
    dxi_append_axes(ctx, &y, &x, 0, axis);
    dx_shape_append(ctx, &y, depth);
    dxi_append_axes(ctx, &y, &x, axis, x.rank);
    dx_set_output(site, 0, &y);
}

static const dxi_op_def rows[] = {
    {"Compress", 9, "T, bool -> T", infer_compress, .attributes = "axis"},
    {"NonZero", 9, "any -> int64", infer_non_zero},
    {"OneHot", 9, "number, number, T -> T", infer_one_hot, .attributes = "axis"},
    {"TopK", 1, "T:float -> T, int64", infer_top_k, .attributes = "axis k"},
    {"TopK", 10, "T:float, int64 -> T, int64", infer_top_k, .attributes = "axis"},
    {"TopK", 11, "T:number, int64 -> T, int64", infer_top_k, .attributes = "axis largest sorted"},
    {"Unique", 11, "T -> T, int64?, int64?, int64?", infer_unique, .attributes = "axis sorted"},
};

DXI_DEFINE_FAMILY(search, rows);
