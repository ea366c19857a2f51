/* The Gather and Scatter families. In each, input 0 is the data and input 1 the indices. */
#include "infer/rules/helpers/values.h"

/* Requires that indices within these extremes, which are among the elements of `holder`, fit an axis, unless
 * `unused` holds. Of unknown indices it is still known that none fits an empty axis. */
static void require_in_range(dx_ctx *ctx, dx_site *site, const dx_value *holder, dxi_extremes indices,
                             const dx_expr *unused, const dx_shape *data, size_t axis)
{
    const dx_expr *size = data->dims[axis];
    if (indices.min) {
        dx_require(site, dx_or(ctx, dx_lt(ctx, indices.max, size), unused),
                   "an index is past the end of axis %zu", axis);
        dx_require(site, dx_or(ctx, dx_ge(ctx, indices.min, dx_neg(ctx, size)), unused),
                   "a negative index is before the start of axis %zu", axis);
        return;
    }
    dxi_trust_indices_within(site, holder,
                             (dxi_demand){dx_neg(ctx, size), dx_sub(ctx, size, DXI_INT(1)), unused});
    if (!dxi_depends_on_contents(unused) && !dxi_depends_on_contents(size))
        dx_require(site, dx_or(ctx, dx_ge(ctx, size, DXI_INT(1)), unused),
                   "cannot index axis %zu: it is empty", axis);
}

static void require_indices(dx_ctx *ctx, dx_site *site, const dx_shape *data, const dx_shape *indices,
                            size_t axis)
{
    if (!dx_site_ok(site))
        return;
    const dx_expr *unused = dxi_is_empty(ctx, indices);
    const dxi_extremes known = dxi_known_extremes(site, 1);
    require_in_range(ctx, site, known.min ? NULL : dxi_input_value(site, 1), known, unused, data, axis);
}

/* Returns one part of all the tuples, if a Concat has put them together from such columns; else NULL. */
static const dx_value *column_of(const dx_value *tuples, size_t part, size_t length)
{
    const dx_node *concat = dx_value_producer(tuples);
    if (!dxi_made_by(tuples, "Concat") || dx_node_input_count(concat) != length)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        const dx_exprs dims = dx_type_dims(dx_value_type(dx_node_input(concat, i)));
        if (dims.count == 0 || !dxi_is_constant(dims.items[dims.count - 1], 1))
            return NULL;
    }
    return dx_node_input(concat, part);
}

/* The last axis of the indices holds tuples, which index the axes from `first` on. */
static void require_tuples(dx_ctx *ctx, dx_site *site, const dx_shape *data, const dx_expr *unused,
                           size_t first, size_t length)
{
    const dx_exprs contents = dx_type_contents(dx_input_type(site, 1));
    for (size_t part = 0; part < length && dx_site_ok(site); part++) {
        dxi_extremes range = length == 1 ? dxi_known_extremes(site, 1) : (dxi_extremes){0};
        const dx_value *tuples = dxi_input_value(site, 1);
        const dx_value *column = length > 1 && !contents.items ? column_of(tuples, part, length) : NULL;
        if (column)
            range = dxi_extremes_of_sizes(ctx, dx_value_type(column));
        for (size_t i = part; contents.items && i < contents.count && length > 1; i += length) {
            const dx_expr *index = contents.items[i];
            if (dxi_depends_on_contents(index))
                dxi_trust_indices(site, 1);
            else
                range = (dxi_extremes){range.min ? dx_min(ctx, range.min, index) : index,
                                       range.max ? dx_max(ctx, range.max, index) : index};
        }
        require_in_range(ctx, site, column ? column : tuples, range, unused, data, first + part);
    }
}

/* Returns the length of the index tuples. Ranks follow it, so each that it may have is a case. */
static size_t read_tuple_length(dx_ctx *ctx, dx_site *site, const dx_shape *indices, size_t least,
                                size_t most)
{
    const dx_expr *size = dxi_last_size(indices);
    dx_require(site, dx_and(ctx, dx_ge(ctx, size, DXI_INT(least)), dx_le(ctx, size, DXI_INT(most))),
               "the last axis of `indices` must have a size from %zu to %zu", least, most);
    size_t length = least;
    while (length < most && !dx_in_case(site, dx_eq(ctx, size, DXI_INT(length))))
        length++;
    return length;
}

/* Says how a position in an operator's output, or in its updates, leads to one in the data:
 * `index_axes` of its axes, from `index_start` on, pick a tuple of `length` indices, and those take the
 * place of `replaced` axes, from `axis` on. */
typedef struct lookup {
    size_t index_start, index_axes;
    size_t length;
    size_t axis, replaced;
} lookup;

static const dx_expr **look_up(const lookup *how, const dxi_contents *data, const dxi_contents *indices,
                               const int64_t *at)
{
    int64_t tuple[DX_MAX_RANK + 1], from[DX_MAX_RANK];
    for (size_t i = 0; i < how->index_axes; i++)
        tuple[i] = at[how->index_start + i];
    for (size_t axis = 0; axis < data->rank; axis++) {
        if (axis < how->axis) {
            from[axis] = at[axis];
        } else if (axis < how->axis + how->length) {
            tuple[how->index_axes] = (int64_t)(axis - how->axis);
            from[axis] = dxi_position(dxi_element(indices, tuple), data->dims[axis]);
        } else {
            from[axis] = at[axis - how->length + how->replaced];
        }
    }
    return dxi_element_slot(data, from);
}

static void gather_elements(dx_site *site, const dx_shape *shape, lookup how)
{
    dxi_contents data, indices, y;
    dx_set_output(site, 0, shape);
    if (!dxi_has_values(site, 0))
        return;
    if (dxi_read_contents(site, 0, &data) && dxi_new_contents(site, shape, &y) &&
        dxi_read_contents(site, 1, &indices)) {
        for (size_t i = 0; i < y.count; i++) {
            int64_t at[DX_MAX_RANK];
            dxi_unravel_offset(&y, i, at);
            const dx_expr **slot = look_up(&how, &data, &indices, at);
            y.elements[i] = slot ? *slot : NULL;
        }
        dxi_write_contents(site, 0, &y);
    }
    dxi_pass_some(site, 0);
}

/* Reads a progression, such as a Range, at tracked indices. */
static void gather_from_progression(dx_ctx *ctx, dx_site *site, const dx_expr *size, size_t axis)
{
    const dxi_progression data = dxi_input_progression(site, 0, axis);
    dxi_contents y;
    if (!data.first || !dxi_read_contents(site, 1, &y))
        return;
    for (size_t i = 0; i < y.count; i++) {
        const dx_expr *index = y.elements[i];
        index = dxi_choose(ctx, site, dx_lt(ctx, index, DXI_INT(0)), dx_add(ctx, index, size), index);
        y.elements[i] = dx_add(ctx, data.first, dx_mul(ctx, index, data.step));
    }
    dxi_write_contents(site, 0, &y);
}

static void infer_gather(dx_ctx *ctx, dx_site *site)
{
    const dx_shape data = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", 0), data.rank);
    const dx_shape indices = dx_input_shape(site, 1);
    require_indices(ctx, site, &data, &indices, axis);
    dx_shape y = {0};
    dxi_append_axes(ctx, &y, &data, 0, axis);
    dxi_append_axes(ctx, &y, &indices, 0, indices.rank);
    dxi_append_axes(ctx, &y, &data, axis + 1, data.rank);
    gather_elements(site, &y, (lookup){axis, indices.rank, 1, axis, indices.rank});
    gather_from_progression(ctx, site, data.dims[axis], axis);
}

/* Checks the indices of GatherElements or ScatterElements, and returns their shape. */
static dx_shape read_element_indices(dx_ctx *ctx, dx_site *site, lookup *how)
{
    const dx_shape data = dxi_input_has_rank(site, 0)
                              ? dx_input_shape(site, 0)
                              : dx_input_of_rank(site, 0, dx_input_shape(site, 1).rank);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", 0), data.rank);
    const dx_shape indices = dx_input_of_rank(site, 1, data.rank);
    for (size_t other = 0; other < data.rank && dx_site_ok(site); other++)
        if (other != axis)
            dx_require(site, dx_le(ctx, indices.dims[other], data.dims[other]),
                       "axis %zu of `indices` is longer than that of `data`", other);
    require_indices(ctx, site, &data, &indices, axis);
    *how = (lookup){0, data.rank, 1, axis, 1};
    return indices;
}

static void infer_gather_elements(dx_ctx *ctx, dx_site *site)
{
    lookup how;
    const dx_shape indices = read_element_indices(ctx, site, &how);
    gather_elements(site, &indices, how);
}

/* Returns whether the batch axes match. onnxruntime instead deals the tuples out evenly among the batches. */
static bool require_batches(dx_ctx *ctx, dx_site *site, const dx_shape *data, const dx_shape *indices,
                            size_t batch, const dx_expr *unused)
{
    bool match = true;
    for (size_t axis = 0; axis < batch; axis++)
        if (dxi_follows_onnxruntime(site))
            match = match && dxi_holds(site, dx_eq(ctx, data->dims[axis], indices->dims[axis]));
        else
            dxi_require_equal(site, data->dims[axis], indices->dims[axis],
                              "batch axis %zu of `data` and `indices` differs", axis);
    if (match)
        return true;
    const dx_expr *batches = dxi_volume(ctx, data, 0, batch);
    const dx_expr *tuples = dxi_volume(ctx, indices, 0, indices->rank - 1);
    const dx_expr *is_even = dx_divides(ctx, dx_max(ctx, batches, DXI_INT(1)), tuples);
    dx_require(site, dx_or(ctx, unused, dx_and(ctx, dx_ge(ctx, batches, DXI_INT(1)), is_even)),
               "the index tuples cannot be shared evenly among the batches of `data`");
    return false;
}

static void infer_gather_nd(dx_ctx *ctx, dx_site *site)
{
    const int64_t batch_dims = dx_attr_int(site, "batch_dims", 0);
    const dx_shape data = dxi_input_of_min_rank(site, 0, 1), indices = dxi_input_of_min_rank(site, 1, 1);
    if (batch_dims < 0 || (uint64_t)batch_dims >= data.rank || (uint64_t)batch_dims >= indices.rank) {
        dx_reject(site, "`batch_dims` must be at least 0 and less than the ranks of `data` and `indices`");
        return;
    }
    const bool is_lenient = dxi_follows_onnxruntime(site);
    const size_t batch = (size_t)batch_dims,
                 length = read_tuple_length(ctx, site, &indices, is_lenient ? 0 : 1, data.rank - batch);
    dx_shape y = {0};
    dxi_append_axes(ctx, &y, &indices, 0, indices.rank - 1);
    dxi_append_axes(ctx, &y, &data, batch + length, data.rank);
    const dx_expr *unused = dxi_is_empty(ctx, is_lenient ? &y : &indices);
    const bool batches_match = require_batches(ctx, site, &data, &indices, batch, unused);
    require_tuples(ctx, site, &data, unused, batch, length);
    if (batches_match)
        gather_elements(site, &y, (lookup){0, indices.rank - 1, length, batch, indices.rank - 1 - batch});
    else
        dx_set_output(site, 0, &y);
}

static void scatter_elements(dx_site *site, lookup how, bool replaces)
{
    dxi_contents data, indices, updates;
    if (!replaces || !dxi_read_contents(site, 0, &data) || !dxi_read_contents(site, 1, &indices) ||
        !dxi_read_contents(site, 2, &updates))
        return;
    bool *written = DXI_SITE_NEW(site, bool, data.count);
    for (size_t i = 0; i < updates.count && written; i++) {
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&updates, i, at);
        const dx_expr **slot = look_up(&how, &data, &indices, at);
        if (!slot || written[slot - data.elements]) /* Which of two updates wins is not specified. */
            return;
        *slot = updates.elements[i];
        written[slot - data.elements] = true;
    }
    dxi_write_contents(site, 0, &data);
}

/* Sets the output, which is known even if the rest is not. Returns whether updates replace elements. */
static bool start_scatter(dx_ctx *ctx, dx_site *site)
{
    const size_t reduction = DXI_ATTR_CHOICE(site, "reduction", "none", "add", "mul", "max", "min", "mean");
    dxi_infer_same_shape(ctx, site);
    return reduction == 0;
}

static void infer_scatter_elements(dx_ctx *ctx, dx_site *site)
{
    const bool replaces = start_scatter(ctx, site);
    lookup how;
    const dx_shape indices = read_element_indices(ctx, site, &how);
    dxi_require_shape(site, 2, "updates", &indices);
    scatter_elements(site, how, replaces);
}

static void infer_scatter_nd(dx_ctx *ctx, dx_site *site)
{
    const bool replaces = start_scatter(ctx, site);
    const dx_shape data = dxi_input_of_min_rank(site, 0, 1), indices = dxi_input_of_min_rank(site, 1, 1);
    const size_t length = read_tuple_length(ctx, site, &indices, 0, data.rank);
    if (!dx_site_ok(site))
        return;
    dx_shape updates = {0};
    dxi_append_axes(ctx, &updates, &indices, 0, indices.rank - 1);
    dxi_append_axes(ctx, &updates, &data, length, data.rank);
    dxi_require_shape(site, 2, "updates", &updates);
    require_tuples(ctx, site, &data, dxi_is_empty(ctx, &indices), 0, length);
    scatter_elements(site, (lookup){0, indices.rank - 1, length, 0, indices.rank - 1}, replaces);
}

/* onnxruntime checks the indices even if there is nothing to write. */
static void require_write_indices(dx_ctx *ctx, dx_site *site, const dx_shape *cache, const dx_shape *update,
                                  size_t axis, bool is_linear)
{
    const dxi_extremes starts = dxi_known_extremes(site, 2);
    if (!starts.min || !starts.max) {
        dxi_trust_indices(site, 2);
        return;
    }
    const dx_expr *no_batch = dx_eq(ctx, cache->dims[0], DXI_INT(0));
    dx_require(site, dx_or(ctx, dx_ge(ctx, starts.min, DXI_INT(0)), no_batch), "a write index is negative");
    if (!is_linear)
        return;
    const dx_expr *fits = dx_le(ctx, dx_add(ctx, starts.max, update->dims[axis]), cache->dims[axis]);
    dx_require(site, dx_or(ctx, fits, dxi_follows_onnxruntime(site) ? no_batch : dxi_is_empty(ctx, update)),
               "the update runs past the end of the cache");
}

static void infer_tensor_scatter(dx_ctx *ctx, dx_site *site)
{
    const bool is_linear = DXI_ATTR_CHOICE(site, "mode", "linear", "circular") == 0;
    const dx_shape cache = dxi_input_of_min_rank(site, 0, 2), update = dx_input_of_rank(site, 1, cache.rank);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", -2), cache.rank);
    if (axis == 0)
        dx_reject(site, "`axis` cannot be the batch axis");
    if (!dx_site_ok(site))
        return;
    dx_shape wanted = cache;
    wanted.dims[axis] = update.dims[axis];
    dxi_require_shape(site, 1, "update", &wanted);
    dxi_require_shape(site, 2, "write_indices", &DXI_SHAPE(cache.dims[0]));
    dx_require(site, dx_le(ctx, update.dims[axis], cache.dims[axis]), "the update is longer than the cache");
    if (dx_has_input(site, 2))
        require_write_indices(ctx, site, &cache, &update, axis, is_linear);
    dx_set_output(site, 0, &cache);
}

static const dxi_op_def rows[] = {
    {"Gather", 1, "T, index -> T", infer_gather, .attributes = "axis"},
    {"GatherElements", 11, "T, index -> T", infer_gather_elements, .attributes = "axis"},
    {"GatherND", 11, "T, int64 -> T", infer_gather_nd, .attributes = "batch_dims"},
    {"GatherND", 29, "T, index -> T", infer_gather_nd, .attributes = "batch_dims"},
    {"Scatter", 9, "T, index, T -> T", infer_scatter_elements, .attributes = "axis"},
    {"ScatterElements", 11, "T, index, T -> T", infer_scatter_elements, .attributes = "axis reduction"},
    {"ScatterND", 11, "T, int64, T -> T", infer_scatter_nd, .attributes = "reduction"},
    {"ScatterND", 29, "T, index, T -> T", infer_scatter_nd, .attributes = "reduction"},
    {"TensorScatter", 24, "T, T, int64? -> T", infer_tensor_scatter, .attributes = "axis mode"},
};

DXI_DEFINE_FAMILY(indexing, rows);
