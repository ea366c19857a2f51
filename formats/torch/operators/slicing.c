/* Operators that take regular parts of a tensor, or write to them. */
#include "formats/lowering/layout.h"
#include "formats/torch/arguments.h"

/* A tensor, and the axis that `dim` names. */
typedef struct along_axis {
    const dx_value *x;
    dx_shape shape;
    size_t axis;
    const dx_expr *size;
} along_axis;

static along_axis read_along_axis(dxi_lowering *l, int64_t default_axis)
{
    along_axis a = {dxi_arg_self(l)};
    a.shape = dxi_lower_ranked(l, a.x, 1, DX_MAX_RANK);
    a.axis = dxi_arg_axis(l, "dim dimension", default_axis, a.shape.rank);
    a.size = a.shape.dims[a.axis];
    return a;
}

static const dx_value *lower_slice(dxi_lowering *l)
{
    const along_axis a = read_along_axis(l, 0);
    const dx_expr *step = dxi_arg_size(l, "step", DXI_N(1)), *start = dxi_arg_size(l, "start", NULL);
    dx_require(l->site, dx_ge(l->ctx, step, DXI_N(1)), "the step of a slice must be positive");
    return dxi_lower_slice(l, a.x, a.axis, start, dxi_arg_size(l, "end", NULL), step);
}

static const dx_value *lower_narrow(dxi_lowering *l)
{
    dx_ctx *ctx = l->ctx;
    const along_axis a = read_along_axis(l, 0);
    const dx_expr *start = dxi_required_size(l, "start"), *length = dxi_required_size(l, "length");
    start = dxi_lower_choose(l, dx_lt(ctx, start, DXI_N(0)), dx_add(ctx, start, a.size), start);
    dx_require(l->site, dx_ge(ctx, dx_min(ctx, start, length), DXI_N(0)),
               "the part starts before axis %zu, or has a negative length", a.axis);
    dx_require(l->site, dx_le(ctx, dx_add(ctx, start, length), a.size), "the part ends after axis %zu",
               a.axis);
    return dxi_lower_slice(l, a.x, a.axis, start, dx_add(ctx, start, length), NULL);
}

/* The requirement is stated here, since Gather waives it for an empty tensor and trusts an index from the
 * data. */
static const dx_value *lower_select(dxi_lowering *l)
{
    const along_axis a = read_along_axis(l, 0);
    const dx_expr *index = dxi_required_size(l, "index");
    dx_require(l->site, dx_lt(l->ctx, index, a.size), "the index is past the end of axis %zu", a.axis);
    dx_require(l->site, dx_ge(l->ctx, index, dx_neg(l->ctx, a.size)),
               "the index is before the start of axis %zu", a.axis);
    return dxi_lower_select(l, a.x, a.axis, index);
}

static const dx_value *lower_unfold(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_shape(l, x);
    const size_t axis = dxi_arg_axis(l, "dimension", 0, shape.rank);
    const dx_expr *window = dxi_required_size(l, "size"), *step = dxi_required_size(l, "step");
    const dx_expr *slack = dx_sub(l->ctx, shape.rank ? shape.dims[axis] : DXI_N(1), window);
    dx_require(l->site, dx_ge(l->ctx, step, DXI_N(1)), "the step must be positive");
    dx_require(l->site, dx_ge(l->ctx, slack, DXI_N(0)), "the window is longer than axis %zu", axis);
    shape.dims[axis] = dx_add(l->ctx, dx_floordiv(l->ctx, slack, step), DXI_N(1));
    dx_shape_append(l->ctx, &shape, window);
    return dxi_lower_shaped(l, x, &shape);
}

/* Diagonals. */

static const dx_value *diagonal_of(dxi_lowering *l, const dx_value *x)
{
    dx_ctx *ctx = l->ctx;
    const dx_shape shape = dxi_lower_ranked(l, x, 2, DX_MAX_RANK);
    const size_t rows = dxi_arg_axis(l, "dim1", 0, shape.rank),
                 columns = dxi_arg_axis(l, "dim2", 1, shape.rank);
    const dx_expr *offset = dxi_arg_size(l, "offset diagonal", DXI_N(0)), *zero = DXI_N(0);
    if (rows == columns)
        dx_reject(l->site, "the axes of a diagonal must differ");
    dx_shape result = {0};
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (axis != rows && axis != columns)
            dx_shape_append(ctx, &result, shape.dims[axis]);
    const dx_expr *length = dx_min(ctx, dx_add(ctx, shape.dims[rows], dx_min(ctx, offset, zero)),
                                   dx_sub(ctx, shape.dims[columns], dx_max(ctx, offset, zero)));
    dx_shape_append(ctx, &result, dx_max(ctx, length, zero));
    return dxi_lower_shaped(l, x, &result);
}

static const dx_value *lower_diagonal(dxi_lowering *l)
{
    return diagonal_of(l, dxi_arg_self(l));
}

static const dx_value *embedded_diagonal(dxi_lowering *l, const dx_value *x)
{
    const dx_shape shape = dxi_lower_ranked(l, x, 1, DX_MAX_RANK - 1);
    const size_t rank = shape.rank + 1, rows = dxi_arg_axis(l, "dim1", -2, rank),
                 columns = dxi_arg_axis(l, "dim2", -1, rank);
    const dx_expr *offset = dxi_arg_size(l, "offset diagonal", DXI_N(0));
    if (rows == columns)
        dx_reject(l->site, "the axes of a diagonal must differ");
    dx_shape result = {rank};
    for (size_t axis = 0, next = 0; axis < rank && dxi_lowering_ok(l); axis++)
        result.dims[axis] =
            axis == rows || axis == columns
                ? dx_add(l->ctx, shape.dims[shape.rank - 1], dx_max(l->ctx, offset, dx_neg(l->ctx, offset)))
                : shape.dims[next++];
    return dxi_lower_shaped(l, x, &result);
}

static const dx_value *lower_diag_embed(dxi_lowering *l)
{
    return embedded_diagonal(l, dxi_arg_self(l));
}

static const dx_value *lower_diagflat(dxi_lowering *l)
{
    return embedded_diagonal(l, dxi_lower_flatten(l, dxi_arg_self(l), 0, -1));
}

static const dx_value *lower_diag(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    return dxi_lower_ranked(l, x, 1, 2).rank == 1 ? embedded_diagonal(l, x) : diagonal_of(l, x);
}

/* Writes `src` to the part that the variant takes. */
static const dx_value *lower_scatter(dxi_lowering *l)
{
    dxi_torch_lowering *const *part = dxi_torch_variant(l);
    const dx_shape wanted = dxi_lower_shape(l, (*part)(l)), actual = dxi_arg_shape(l, "src");
    dxi_lower_require_shape(l, &actual, &wanted, "`src`");
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

/* Splits. The program has an output for each part, so their number must stay as it was exported. */

static const dx_value *give_parts(dxi_lowering *l, const along_axis *a, dx_exprs sizes)
{
    if (sizes.count != dx_output_count(l->site))
        dx_reject(l->site, "it splits into %zu parts, but has %zu outputs", sizes.count,
                  dx_output_count(l->site));
    const dx_value **parts = dxi_lower_split(l, a->x, a->axis, sizes);
    for (size_t i = 0; parts && i < sizes.count; i++)
        dxi_give_output(l, i, parts[i]);
    return NULL;
}

static const dx_expr **room_for_parts(dxi_lowering *l)
{
    return (const dx_expr **)dx_ctx_alloc(l->ctx, dx_output_count(l->site) + 1, sizeof(dx_expr *));
}

static const dx_value *split_evenly(dxi_lowering *l, const along_axis *a, const dx_expr *length,
                                    bool may_be_empty)
{
    dx_ctx *ctx = l->ctx;
    const size_t count = dx_output_count(l->site);
    const dx_expr **sizes = room_for_parts(l),
                  *last = dx_sub(ctx, a->size, dx_mul(ctx, DXI_N(count - 1), length));
    const dx_expr *fills = dx_and(ctx, dx_ge(ctx, last, DXI_N(1)), dx_le(ctx, last, length));
    dx_require(l->site, may_be_empty ? dx_or(ctx, fills, dx_eq(ctx, a->size, DXI_N(0))) : fills,
               "axis %zu must split into the %zu parts that were exported", a->axis, count);
    for (size_t i = 0; sizes && i < count; i++)
        sizes[i] = i + 1 < count ? length : last;
    return give_parts(l, a, (dx_exprs){sizes, count});
}

static const dx_value *lower_split(dxi_lowering *l)
{
    const along_axis a = read_along_axis(l, 0);
    const dxi_torch_argument *sizes = dxi_find_arg(l, "split_size split_sizes");
    if (sizes && sizes->is_list)
        return give_parts(l, &a, dxi_arg_long_list(l, sizes->name));
    return split_evenly(l, &a, dxi_required_size(l, "split_size"), dx_output_count(l->site) == 1);
}

static const dx_value *lower_chunk(dxi_lowering *l)
{
    const along_axis a = read_along_axis(l, 0);
    const int64_t chunks = dxi_arg_int(l, "chunks", 0);
    return split_evenly(l, &a, dx_ceildiv(l->ctx, a.size, DXI_N(chunks)),
                        (size_t)chunks == dx_output_count(l->site));
}

static const dx_value *lower_unbind(dxi_lowering *l)
{
    const along_axis a = read_along_axis(l, 0);
    const size_t count = dx_output_count(l->site);
    dx_require(l->site, dx_eq(l->ctx, a.size, DXI_N(count)), "axis %zu must have the size that was exported",
               a.axis);
    for (size_t i = 0; i < count && dxi_lowering_ok(l); i++)
        dxi_give_output(l, i, dxi_lower_select(l, a.x, a.axis, DXI_N(i)));
    return NULL;
}

static const dx_value *split_at_indices(dxi_lowering *l, const along_axis *a)
{
    const dx_exprs indices = dxi_arg_long_list(l, "indices");
    for (size_t i = 0; i <= indices.count && dxi_lowering_ok(l); i++)
        dxi_give_output(l, i,
                        dxi_lower_slice(l, a->x, a->axis, i ? indices.items[i - 1] : NULL,
                                        i < indices.count ? indices.items[i] : NULL, NULL));
    return NULL;
}

/* The variant has the axis of hsplit and its kin, whose sections must be equal. */
static const dx_value *lower_tensor_split(dxi_lowering *l)
{
    const int64_t *axis = dxi_torch_variant(l);
    const along_axis a = read_along_axis(l, axis && dxi_lower_shape(l, dxi_arg_self(l)).rank > 1 ? *axis : 0);
    if (dxi_has_arg(l, "indices"))
        return split_at_indices(l, &a);
    const size_t count = dx_output_count(l->site);
    const dx_expr **sizes = room_for_parts(l);
    dx_require(l->site, dx_eq(l->ctx, dxi_required_size(l, "sections"), DXI_N(count)),
               "the number of sections must be the one that was exported");
    if (axis)
        dx_require(l->site, dx_divides(l->ctx, DXI_N(count), a.size),
                   "axis %zu does not split into equal parts", a.axis);
    for (size_t i = 0; sizes && i < count; i++)
        sizes[i] = dx_ceildiv(l->ctx, dx_sub(l->ctx, a.size, DXI_N(i)), DXI_N(count));
    return give_parts(l, &a, (dx_exprs){sizes, count});
}

#define PART(lowering)           \
    &(dxi_torch_lowering *const) \
    {                            \
        lowering                 \
    }

static const dxi_torch_operator_row rows[] = {
    {"slice", lower_slice},
    {"narrow", lower_narrow},
    {"select", lower_select},
    {"unfold", lower_unfold},
    {"diagonal", lower_diagonal},
    {"diag_embed", lower_diag_embed},
    {"diagflat", lower_diagflat},
    {"diag", lower_diag},
    {"slice_scatter", lower_scatter, PART(lower_slice)},
    {"select_scatter", lower_scatter, PART(lower_select)},
    {"diagonal_scatter", lower_scatter, PART(lower_diagonal)},
    {"split split_with_sizes unsafe_split unsafe_split_with_sizes", lower_split},
    {"chunk unsafe_chunk", lower_chunk},
    {"unbind", lower_unbind},
    {"tensor_split.indices tensor_split.sections", lower_tensor_split},
    {"vsplit", lower_tensor_split, &(const int64_t){0}},
    {"hsplit", lower_tensor_split, &(const int64_t){1}},
    {"dsplit", lower_tensor_split, &(const int64_t){2}},
};

const dxi_torch_family dxi_torch_slicing = {rows, DX_COUNT(rows), .gives_views = true};
