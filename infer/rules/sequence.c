/* Sequences, which are lists of tensors, and optionals. */
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "infer/rules/helpers/loop_exit.h"
#include "infer/rules/helpers/values.h"
#include "infer/type/shapes_internal.h"

#include <string.h>

/* Returns a list with a length, if only a fresh one; NULL once the rule has stopped. */
static const dx_type *input_list(dx_site *site, size_t input)
{
    dx_ctx *ctx = site->ctx;
    const dx_type *list = dx_input_type(site, input);
    if (list && list->kind == DX_TYPE_UNKNOWN)
        list = dx_uniform_list_type(ctx, dx_tensor_type(ctx, DX_DTYPE_UNKNOWN, NULL), NULL);
    if (list && list->kind != DX_TYPE_LIST)
        dxi_reject_as(site, "dtype-mismatch", "input %zu must be a sequence, not %s", input,
                      dx_type_print(ctx, list));
    if (dx_site_ok(site) && list && !list->length) {
        list = dxi_fill_sizes(site->graph, list);
        /* What is known at this node need not hold wherever the list is computed. */
        if (!dxi_distrusts_requirements(site))
            dxi_refine(site->graph, dx_node_input(dx_site_node(site), input), list);
    }
    return dx_site_ok(site) ? list : NULL;
}

/* Returns a position among `places`, counted from the front: by default the last. NULL if it is unknown. */
static const dx_expr *input_position(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *length,
                                     const dx_expr *places)
{
    const dx_expr *position = dx_has_input(site, input) ? dxi_input_scalar(ctx, site, input, "position")
                                                        : dx_sub(ctx, places, DXI_INT(1));
    dx_require(site, dx_ge(ctx, places, DXI_INT(1)), "the sequence is empty");
    if (!position || !dx_has_input(site, input))
        return position;
    dx_require(site, dx_lt(ctx, position, places), "the position is past the end of the sequence");
    dx_require(site, dx_ge(ctx, position, dx_neg(ctx, length)),
               "the position is before the start of the sequence");
    return dxi_choose(ctx, site, dx_ge(ctx, position, DXI_INT(0)), position, dx_add(ctx, position, length));
}

/* Stores a position that is constant, in a list whose items are known one by one. */
static bool find_place(const dx_type *list, const dx_expr *position, size_t *place)
{
    int64_t value = 0;
    if (!list->items || !dx_expr_int64(position, &value) || value < 0 || (size_t)value > list->item_count)
        return false;
    *place = (size_t)value;
    return true;
}

/* `element` is for a list with no items. */
static void set_items(dx_ctx *ctx, dx_site *site, const dx_type *const *items, size_t count,
                      const dx_type *element)
{
    enum { MOST_ITEMS = 1024 }; /* Each reader of the list pays for all of them. */
    const dx_type *list =
        count ? dx_list_type(ctx, items, count) : dx_uniform_list_type(ctx, element, DXI_INT(0));
    if (list && count > MOST_ITEMS)
        list = dx_uniform_list_type(ctx, list->element, list->length);
    dx_set_output_type(site, 0, list);
}

/* Returns the list with these sums of its items' sizes. */
static const dx_type *with_totals(dx_ctx *ctx, const dx_type *list, const dx_shape *totals)
{
    if (!list || list->items || totals->rank != list->element->dims.count || totals->rank == 0)
        return list;
    dx_type draft = *list;
    draft.totals = dxi_dims_of(totals);
    return dxi_intern_type(ctx, &draft);
}

/* Building. */

static dx_shape totals_with_item(dx_ctx *ctx, const dx_type *list, const dx_type *item)
{
    dx_shape totals = {item->dims.count};
    for (size_t axis = 0; axis < totals.rank; axis++) {
        const dx_expr *before = dxi_list_total(ctx, list, axis);
        totals.dims[axis] = before ? dx_add(ctx, before, item->dims.items[axis]) : NULL;
    }
    return totals;
}

static void infer_sequence_empty(dx_ctx *ctx, dx_site *site)
{
    set_items(ctx, site, NULL, 0, dx_tensor_type(ctx, dx_attr_dtype(site, "dtype", DX_FLOAT32), NULL));
}

static void infer_sequence_construct(dx_ctx *ctx, dx_site *site)
{
    const dx_type **items = DXI_SITE_NEW(site, const dx_type *, dx_input_count(site));
    for (size_t i = 0; items && i < dx_input_count(site); i++)
        items[i] = dx_input_type(site, i);
    set_items(ctx, site, items, dx_input_count(site), NULL);
}

static void infer_sequence_insert(dx_ctx *ctx, dx_site *site)
{
    const dx_type *list = input_list(site, 0), *item = dx_input_type(site, 1);
    if (!list || !item)
        return;
    if (item->dtype && list->element->dtype && item->dtype != list->element->dtype)
        dxi_reject_as(site, "dtype-mismatch", "cannot insert %s into a sequence of %s",
                      dx_dtype_name(item->dtype), dx_dtype_name(list->element->dtype));
    const dx_expr *longer = dx_add(ctx, list->length, DXI_INT(1));
    size_t place = 0;
    if (!find_place(list, input_position(ctx, site, 2, list->length, longer), &place) ||
        list->item_count >= ctx->limits[DX_LIMIT_CONTENTS]) {
        const dx_type *element =
            dxi_is_constant(list->length, 0) ? item : dxi_join_types(ctx, list->element, item);
        const dx_shape totals = totals_with_item(ctx, list, item);
        dx_set_output_type(site, 0, with_totals(ctx, dx_uniform_list_type(ctx, element, longer), &totals));
        return;
    }
    const dx_type **items = DXI_SITE_NEW(site, const dx_type *, list->item_count + 1);
    for (size_t i = 0; items && i <= list->item_count; i++)
        items[i] = i == place ? item : list->items[i - (i > place)];
    set_items(ctx, site, items, list->item_count + 1, NULL);
}

static void infer_sequence_erase(dx_ctx *ctx, dx_site *site)
{
    const dx_type *list = input_list(site, 0);
    if (!list)
        return;
    size_t place = 0;
    if (!find_place(list, input_position(ctx, site, 1, list->length, list->length), &place) ||
        list->item_count > ctx->limits[DX_LIMIT_CONTENTS] || !dx_site_ok(site)) {
        dx_set_output_type(site, 0,
                           dx_uniform_list_type(ctx, list->element, dx_sub(ctx, list->length, DXI_INT(1))));
        return;
    }
    const dx_type **items = DXI_SITE_NEW(site, const dx_type *, list->item_count);
    for (size_t i = 0; items && i + 1 < list->item_count; i++)
        items[i] = list->items[i + (i >= place)];
    set_items(ctx, site, items, list->item_count - 1, list->element);
}

/* Splitting and joining. */

static const dx_type *with_size(dx_ctx *ctx, const dx_type *tensor, size_t axis, const dx_expr *size)
{
    dx_shape shape = dxi_shape_of(tensor->dims);
    shape.dims[axis] = size;
    return dxi_intern_type(ctx, &(dx_type){DX_TYPE_TENSOR, tensor->dtype, dxi_dims_of(&shape)});
}

/* Returns the size of the piece at a position, when `total` is cut into pieces of `chunk`. */
static const dx_expr *piece_size(dx_ctx *ctx, const dx_expr *total, const dx_expr *chunk,
                                 const dx_expr *position)
{
    return dx_min(ctx, chunk, dx_sub(ctx, total, dx_mul(ctx, chunk, position)));
}

static void set_pieces(dx_ctx *ctx, dx_site *site, const dx_type *element, const dx_expr *count, size_t axis,
                       const dx_expr *total)
{
    dx_shape totals = {dx_type_dims(element).count};
    totals.dims[axis] = total;
    dx_set_output_type(site, 0, with_totals(ctx, dx_uniform_list_type(ctx, element, count), &totals));
}

static void split_into_chunks(dx_ctx *ctx, dx_site *site, const dx_type *tensor, size_t axis)
{
    const dx_expr *total = tensor->dims.items[axis], *chunk = dxi_input_scalar(ctx, site, 1, "split");
    if (!chunk)
        return;
    dx_require(site, dx_ge(ctx, chunk, DXI_INT(1)), "`split` must be positive");
    const dx_type *element =
        with_size(ctx, tensor, axis, dxi_holds(site, dx_divides(ctx, chunk, total)) ? chunk : NULL);
    const dx_expr *length = dxi_simplified(site, dx_ceildiv(ctx, total, chunk));
    int64_t count = 0;
    if (!dx_expr_int64(length, &count) || (size_t)count > ctx->limits[DX_LIMIT_CONTENTS]) {
        set_pieces(ctx, site, element, length, axis, total);
        return;
    }
    const dx_type **items = DXI_SITE_NEW(site, const dx_type *, (size_t)count + 1);
    for (int64_t i = 0; items && i < count; i++)
        items[i] =
            with_size(ctx, tensor, axis, i + 1 < count ? chunk : piece_size(ctx, total, chunk, DXI_INT(i)));
    set_items(ctx, site, items, (size_t)count, element);
}

static void split_by_sizes(dx_ctx *ctx, dx_site *site, const dx_type *tensor, size_t axis)
{
    const dx_shape split = dx_input_of_rank(site, 1, 1);
    const dx_exprs sizes = dx_input_contents(site, 1);
    const dx_type *element = with_size(ctx, tensor, axis, NULL);
    if (!sizes.items) {
        dxi_trust_elements(site, dxi_input_value(site, 1), (dxi_demand){0},
                           "sizes that come from the data fit the tensor",
                           "the sizes in `split` are not known");
        set_pieces(ctx, site, element, split.dims[0], axis, tensor->dims.items[axis]);
        return;
    }
    const dx_type **items = DXI_SITE_NEW(site, const dx_type *, sizes.count + 1);
    for (size_t i = 0; items && i < sizes.count; i++) {
        dx_require(site, dx_ge(ctx, sizes.items[i], DXI_INT(0)), "size %zu in `split` is negative", i);
        items[i] = with_size(ctx, tensor, axis, sizes.items[i]);
    }
    dxi_require_equal(site, dx_sum(ctx, sizes.items, sizes.count), tensor->dims.items[axis],
                      "the sizes in `split` do not add up to that of axis %zu", axis);
    set_items(ctx, site, items, sizes.count, element);
}

/* The specification ignores `keepdims` if `split` is given. onnxruntime heeds it for a scalar, and PyTorch
 * exports unbind() that way. */
static bool drops_axis(const dx_site *site, const dx_node *split)
{
    const dx_ints keepdims = dx_node_ints(split, "keepdims");
    return dxi_follows_onnxruntime(site) && keepdims.count == 1 && keepdims.items[0] == 0;
}

/* Returns how many there are. */
static const dx_expr *count_unit_chunks(dx_ctx *ctx, dx_site *site, const dx_shape *shape, size_t axis)
{
    const dx_expr *chunk = dxi_input_size(ctx, site, 1, "split");
    dx_require(site, dx_ge(ctx, chunk, DXI_INT(1)), "`split` must be positive");
    const dx_expr *longest = dx_min(ctx, chunk, shape->dims[axis]);
    dx_require(site, dx_or(ctx, dx_le(ctx, longest, DXI_INT(1)), dxi_is_empty(ctx, shape)),
               "cannot drop the axis of a piece that is longer than 1");
    return dx_ceildiv(ctx, shape->dims[axis], chunk);
}

static void infer_split_to_sequence(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_type(site, 0,
                       dx_uniform_list_type(ctx, dx_tensor_type(ctx, dxi_input_dtype(site, 0), NULL), NULL));
    const dx_shape shape = dx_input_shape(site, 0);
    const dx_type *tensor = dx_input_type(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", 0), shape.rank);
    if (!tensor || !dx_site_ok(site))
        return;
    const bool has_chunk = dx_has_input(site, 1) && dx_input_shape(site, 1).rank == 0;
    if (!dx_has_input(site, 1) || (has_chunk && drops_axis(site, dx_site_node(site)))) {
        const dx_expr *length = has_chunk ? count_unit_chunks(ctx, site, &shape, axis) : shape.dims[axis];
        const dx_shape piece =
            dxi_reduced_shape(ctx, tensor->dims, UINT64_C(1) << axis, dx_attr_int(site, "keepdims", 1));
        dx_set_output_type(site, 0,
                           dx_uniform_list_type(ctx, dx_tensor_type(ctx, tensor->dtype, &piece),
                                                dxi_simplified(site, length)));
    } else if (has_chunk) {
        split_into_chunks(ctx, site, tensor, axis);
    } else {
        split_by_sizes(ctx, site, tensor, axis);
    }
}

/* A list's type cannot say that only its last piece is short, so readers ask the node that cut it. */
typedef struct cut {
    const dx_expr *total, *chunk; /* NULL if the list does not come straight from such a cut. */
    size_t axis;
} cut;

static cut cut_of_input(dx_site *site)
{
    const dx_node *split = dxi_made_by(dx_node_input(dx_site_node(site), 0), "SplitToSequence");
    if (!split || drops_axis(site, split))
        return (cut){0};
    const dx_exprs dims = dx_type_dims(dx_value_type(dx_node_input(split, 0)));
    const dx_type *chunk = dx_value_type(dx_node_input(split, 1));
    const dx_ints given = dx_node_ints(split, "axis");
    size_t axis = 0;
    if (!chunk || chunk->dims.count || chunk->contents.count != 1 ||
        !dxi_axis_from_front(given.count ? given.items[0] : 0, dims.count, &axis))
        return (cut){0};
    return (cut){dims.items[axis], chunk->contents.items[0], axis};
}

static void infer_sequence_at(dx_ctx *ctx, dx_site *site)
{
    const dx_type *list = input_list(site, 0);
    const dx_expr *position = list ? input_position(ctx, site, 1, list->length, list->length) : NULL;
    if (!list || !dx_site_ok(site))
        return;
    const dx_type *item = list->element;
    const cut pieces = cut_of_input(site);
    size_t place = 0;
    if (find_place(list, position, &place) && place < list->item_count)
        item = list->items[place];
    else if (pieces.total && position && pieces.axis < item->dims.count && !item->dims.items[pieces.axis])
        item = with_size(ctx, item, pieces.axis, piece_size(ctx, pieces.total, pieces.chunk, position));
    dx_set_output_type(site, 0, item);
}

#define ITEMS_UNKNOWN "the items of a sequence are not known to fit together"

/* Returns the shape that the items share, with the sum of their sizes along `axis`, if they have it. */
static dx_shape joined_items(dx_ctx *ctx, dx_site *site, const dx_type *list, size_t axis)
{
    dx_shape shape = dxi_shape_of(list->items[0]->dims);
    for (size_t i = 1; i < list->item_count; i++) {
        const dx_exprs dims = list->items[i]->dims;
        if (!dims.items)
            dx_site_stop(site);
        if (dims.count != shape.rank)
            dxi_reject_as(site, "rank-mismatch", "cannot join items of rank %zu and %zu", shape.rank,
                          dims.count);
        for (size_t k = 0; dims.items && k < shape.rank && dx_site_ok(site); k++) {
            if (!shape.dims[k] || !dims.items[k])
                shape.dims[k] = NULL;
            else if (k == axis)
                shape.dims[k] = dx_add(ctx, shape.dims[k], dims.items[k]);
            else
                shape.dims[k] = dxi_require_equal(site, shape.dims[k], dims.items[k],
                                                  "cannot join the items: axis %zu differs", k);
        }
    }
    return shape;
}

static void infer_concat_from_sequence(dx_ctx *ctx, dx_site *site)
{
    const dx_type *list = input_list(site, 0);
    if (!list)
        return;
    dx_set_output_dtype(site, 0, list->element->dtype);
    dx_require(site, dx_ge(ctx, list->length, DXI_INT(1)), "the sequence is empty");
    const dx_exprs dims = (list->item_count ? list->items[0] : list->element)->dims;
    const bool stacks = dx_attr_int(site, "new_axis", 0);
    const int64_t given = dx_attr_int(site, dx_attr_required(site, "axis"), 0);
    if (!dims.items) {
        dx_note_unchecked(site, ITEMS_UNKNOWN);
        return;
    }
    const size_t axis = dx_resolve_axis(site, given, dims.count + stacks);
    dx_shape item = dxi_shape_of(dims);
    if (list->item_count)
        item = joined_items(ctx, site, list, stacks ? SIZE_MAX : axis);
    else if (!stacks)
        item.dims[axis] = dxi_list_total(ctx, list, axis);
    for (size_t k = 0; k < item.rank; k++)
        if (!item.dims[k] && (stacks || k != axis))
            dx_note_unchecked(site, ITEMS_UNKNOWN);
    dx_shape shape = {0};
    dxi_append_axes(ctx, &shape, &item, 0, axis);
    if (stacks)
        dx_shape_append(ctx, &shape, list->length);
    dxi_append_axes(ctx, &shape, &item, axis, item.rank);
    dx_set_output(site, 0, &shape);
}

/* Reading. */

static void set_scalar(dx_site *site, const dx_expr *value)
{
    dx_set_output(site, 0, &(dx_shape){0});
    if (value)
        dx_set_output_contents(site, 0, &value, 1);
}

static void infer_sequence_length(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    set_scalar(site, dx_type_length(input_list(site, 0)));
}

static void infer_sequence_map(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *length = dx_type_length(input_list(site, 0));
    dxi_induction loop = dxi_new_induction(site, dxi_body_of(site, "body", dx_input_count(site), 0));
    for (size_t i = 0; loop.arguments && i < dx_input_count(site); i++) {
        const dx_type *type = dx_input_type(site, i);
        if (dx_type_length(type))
            dxi_require_equal(site, length, type->length, "input %zu differs in length from the first", i);
        loop.arguments[i] = dx_type_kind_of(type) == DX_TYPE_LIST ? type->element : type;
    }
    if (!loop.arguments || !dxi_prove_carried_types(&loop))
        return;
    const dx_types results = dxi_exit_loop(&loop, dx_ge(ctx, length, DXI_INT(1)), length);
    for (size_t i = 0; i < dx_output_count(site) && results.items; i++)
        dx_set_output_type(site, i, dx_uniform_list_type(ctx, results.items[i], length));
}

/* Optionals. */

static void infer_optional(dx_ctx *ctx, dx_site *site)
{
    const bool filled = dx_has_input(site, 0);
    const dx_type *element =
        filled ? dx_input_type(site, 0) : dx_attr_type(site, dx_attr_required(site, "type"));
    dx_set_output_type(site, 0, dx_optional_type(ctx, element, DXI_INT(filled)));
}

/* Returns the input's type. An optional has a length of 0 or 1, if only a fresh one. */
static const dx_type *input_optional(dx_ctx *ctx, dx_site *site)
{
    const dx_type *type = dx_input_type(site, 0);
    if (dx_type_kind_of(type) != DX_TYPE_OPTIONAL || type->length)
        return type;
    type = dx_optional_type(ctx, type->element, dxi_fresh_within(site->graph, NULL, NULL, DXI_INT(1), true));
    dxi_refine(site->graph, dx_node_input(dx_site_node(site), 0), type);
    return type;
}

static void infer_optional_has_element(dx_ctx *ctx, dx_site *site)
{
    const dx_type *type = input_optional(ctx, site);
    const bool is_plain = !type || (type->kind != DX_TYPE_OPTIONAL && type->kind != DX_TYPE_UNKNOWN);
    set_scalar(site, is_plain ? DXI_INT(type != NULL) : type->length);
}

static void infer_optional_get_element(dx_ctx *ctx, dx_site *site)
{
    const dx_type *type = input_optional(ctx, site);
    if (dx_type_kind_of(type) == DX_TYPE_OPTIONAL) {
        dx_require(site, dx_ge(ctx, type->length, DXI_INT(1)), "the optional is empty");
        type = type->element;
    }
    dx_set_output_type(site, 0, type);
}

static const dxi_op_def rows[] = {
    {"ConcatFromSequence", 11, "value -> any", infer_concat_from_sequence, .attributes = "axis new_axis"},
    {"Optional", 15, "value? -> value", infer_optional, .attributes = "type"},
    {"OptionalGetElement", 15, "value -> value", infer_optional_get_element},
    {"OptionalHasElement", 15, "value? -> bool", infer_optional_has_element},
    {"SequenceAt", 11, "value, index -> any", infer_sequence_at},
    {"SequenceConstruct", 11, "T... -> value", infer_sequence_construct},
    {"SequenceEmpty", 11, "-> value", infer_sequence_empty, .attributes = "dtype"},
    {"SequenceErase", 11, "value, index? -> value", infer_sequence_erase},
    {"SequenceInsert", 11, "value, any, index? -> value", infer_sequence_insert},
    {"SequenceLength", 11, "value -> int64", infer_sequence_length},
    {"SequenceMap", 17, "value... -> value...", infer_sequence_map, .attributes = "body"},
    {"SplitToSequence", 11, "any, index? -> value", infer_split_to_sequence, .attributes = "axis keepdims"},
};

DXI_DEFINE_FAMILY(sequence, rows);
