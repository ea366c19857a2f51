/* Gather, GatherND and ScatterND where the indices pick the sample, as in `x[arange(batch), last]`. They are
 * done on stacks, with a new first column of indices that holds the number of the sample.
 *
 * At a traced batch above 1, one old column must be shown to step from each sample's part of the data to the
 * next. What it holds for the first sample then serves for all. */
#include "infer/graph/operands.h"
#include "passes/unfreeze/unfreezer.h"

enum { DATA, INDICES, UPDATES };

typedef struct indexing {
    dxi_unfreezer *u;
    const dx_node *node;
    bool is_gather;               /* Its indices have no axis for their one column. */
    const dx_value *const *parts; /* Of the indices, side by side. */
    size_t part_count;
    size_t row_rank;                   /* The axes of the indices, but for that of the columns. */
    size_t first_axis;                 /* Of the data, which the first column indexes. */
    dxi_place data_place, index_place; /* None at a traced batch of 1. */
} indexing;

bool dxi_is_indexing(const dx_node *node)
{
    return dx_node_input(node, DATA) && dx_node_input(node, INDICES) &&
           (dxi_is_builtin(node, "Gather") || dxi_is_builtin(node, "GatherND") ||
            dxi_is_builtin(node, "ScatterND"));
}

static void find_parts(indexing *x)
{
    const dx_value *indices = x->node->inputs[INDICES];
    const dx_node *join = indices->producer;
    const int64_t axis = dxi_is_builtin(join, "Concat") ? dxi_int_attr(join, "axis", 0) : INT64_MIN;
    const bool is_joined =
        !x->is_gather && !dxi_is_traced_at_one(x->u) && (axis == -1 || axis == (int64_t)x->row_rank);
    x->parts = is_joined ? join->inputs : x->node->inputs + INDICES;
    x->part_count = is_joined ? join->input_count : 1;
    for (size_t i = 0; i < x->part_count; i++)
        dxi_inherit_refusal(x->u, x->parts[i]);
}

/* Showing that each sample keeps to its own data. */

static int64_t width_of(const indexing *x, const dx_value *part)
{
    int64_t width = x->is_gather;
    if (!x->is_gather)
        dx_expr_int64(part->type->dims.items[x->row_rank], &width);
    return width;
}

/* Returns the place in the data through which the indices step, if just one column does so. */
static dxi_place stepped_place(const indexing *x, dxi_place rows)
{
    dxi_unfreezer *u = x->u;
    const dx_exprs data = x->node->inputs[DATA]->type->dims;
    dxi_place stepped = {0};
    size_t axis = x->first_axis;
    for (const dx_value *const *part = x->parts; part < x->parts + x->part_count; part++) {
        const int64_t width = width_of(x, *part);
        if (width == 0 ||
            (dxi_is_batched(u, *part) && !dxi_is_same_place(dxi_tensor_of(u, *part)->place, rows)))
            return (dxi_place){0};
        for (int64_t column = 0, step = 0; column < width && !dxi_is_batched(u, *part); column++) {
            if (!dxi_find_step(&u->samples, *part, rows, width > 1 ? column : DXI_ALL_COLUMNS, &step) ||
                (step != 0 && (stepped.inner || !dxi_has_no_negatives(&u->samples, *part))))
                return (dxi_place){0};
            if (step != 0)
                stepped = (dxi_place){axis + (size_t)column, dx_integer(u->ctx, step)};
        }
        axis += (size_t)width;
    }
    const bool spans_axis = stepped.inner && stepped.axis < data.count &&
                            data.items[stepped.axis] == dx_mul(u->ctx, u->traced, stepped.inner);
    return spans_axis ? stepped : (dxi_place){0};
}

static void find_places(indexing *x)
{
    dxi_unfreezer *u = x->u;
    const dx_value *indices = x->node->inputs[INDICES];
    for (size_t axis = 0; axis < x->row_rank && !x->data_place.inner; axis++) {
        const dx_expr *const inners[] = {
            dxi_whole_quotient(u->ctx, indices->type->dims.items[axis], u->traced), dx_integer(u->ctx, 1)};
        for (size_t i = 0; i < DX_COUNT(inners) && inners[0] && !x->data_place.inner; i++) {
            x->index_place = (dxi_place){axis, inners[i]};
            x->data_place = stepped_place(x, x->index_place);
        }
    }
    if (!x->data_place.inner)
        dxi_refuse(u, "`%s` is not shown to pick each sample's own elements of `%s`", indices->name,
                   x->node->inputs[DATA]->name);
    dxi_require_place(u, x->node->inputs[DATA], x->data_place);
    if (dx_node_input(x->node, UPDATES))
        dxi_require_place(u, x->node->inputs[UPDATES], x->index_place);
}

/* The new nodes. */

/* Returns the column that numbers the samples, for a stack of indices with these dims. */
static dxi_draft_value *sample_numbers(dxi_unfreezer *u, dx_shape dims)
{
    const dx_expr *one = dx_integer(u->ctx, 1);
    dxi_draft_value *bounds[] = {dxi_emit_integers(u->r, &(int64_t){0}, 1, true),
                                 dxi_make_sizes(u, (dx_exprs){&u->batch, 1}, true),
                                 dxi_emit_integers(u->r, &(int64_t){1}, 1, true)};
    dx_shape column = {1, {u->batch}};
    dxi_draft_value *numbers =
        dxi_make_tensor(u, (dxi_draft_node){.op = "Range", .inputs = bounds, .input_count = 3}, &column);
    while (column.rank < dims.rank)
        column.dims[column.rank++] = one;
    dims.dims[dims.rank - 1] = one;
    return dxi_expanded(u, dxi_reshaped(u, numbers, &column), &dims);
}

static dxi_draft_value *as_int64(dxi_unfreezer *u, dxi_draft_value *indices)
{
    if (!dxi_may_go_on(u) || indices->type->dtype == DX_INT64)
        return indices;
    const dx_shape dims = dxi_shape_of(indices->type->dims);
    const dxi_draft_node cast = {
        .op = "Cast", .attrs = {{"to", DX_INT64}}, .inputs = &indices, .input_count = 1};
    return dxi_emit_new(u->r, cast, dx_tensor_type(u->ctx, DX_INT64, &dims));
}

static dxi_draft_value *numbered_indices(const indexing *x)
{
    dxi_unfreezer *u = x->u;
    dx_shape dims = dxi_stack_dims(u, x->node->inputs[INDICES]->type->dims, x->index_place);
    if (x->is_gather)
        dx_shape_append(u->ctx, &dims, dx_integer(u->ctx, 1));
    dxi_draft_value **columns = DXI_NEW(&u->r->scratch, dxi_draft_value *, x->part_count + 1);
    if (!columns || !dxi_may_go_on(u))
        return NULL;
    columns[0] = sample_numbers(u, dims);
    for (size_t i = 0; i < x->part_count; i++)
        columns[i + 1] = as_int64(u, dxi_stacked(u, x->parts[i], x->index_place));
    if (x->is_gather)
        columns[1] = dxi_reshaped(u, columns[1], &dims);
    dims.dims[dims.rank - 1] = dx_add(u->ctx, dims.dims[dims.rank - 1], dx_integer(u->ctx, 1));
    const dxi_draft_node join = {.op = "Concat",
                                 .attrs = {{"axis", (int64_t)dims.rank - 1}},
                                 .inputs = columns,
                                 .input_count = x->part_count + 1};
    return dxi_make_tensor(u, join, &dims);
}

static dxi_draft_value *gather_stack(const indexing *x, dxi_draft_value *data, const dx_shape *result)
{
    dxi_unfreezer *u = x->u;
    const dx_value *indices = x->node->inputs[INDICES];
    dxi_draft_value *inputs[2] = {data};
    dxi_draft_node gather = {.op = "GatherND", .inputs = inputs, .input_count = 2};
    if (!dxi_is_batched(u, indices)) {
        gather.op = "Gather";
        gather.attrs[0] = (dxi_draft_attr){"axis", (int64_t)x->first_axis + 1};
        inputs[INDICES] = dxi_first_sample(u, indices, x->index_place);
        return dxi_make_tensor(u, gather, result);
    }
    /* GatherND indexes the leading axes, so any in front of the indexed one must go, and come back later. */
    const dx_exprs dims = x->node->inputs[DATA]->type->dims;
    if (dx_product(u->ctx, dims.items, x->first_axis) != dx_integer(u->ctx, 1))
        dxi_refuse(u, "it would pair each sample in `%s` with others in `%s`", indices->name,
                   x->node->inputs[DATA]->name);
    const dx_shape narrowed =
        dxi_stack_dims(u, (dx_exprs){dims.items + x->first_axis, dims.count - x->first_axis}, x->data_place);
    const dx_shape picked = dxi_stack_dims(
        u, (dx_exprs){result->dims + 1 + x->first_axis, result->rank - 1 - x->first_axis}, x->data_place);
    inputs[DATA] = dxi_reshaped(u, data, &narrowed);
    inputs[INDICES] = numbered_indices(x);
    return dxi_reshaped(u, dxi_make_tensor(u, gather, &picked), result);
}

static dxi_draft_value *index_stack(const indexing *x, dxi_draft_value *data, const dx_shape *result)
{
    dxi_unfreezer *u = x->u;
    const dx_value *updates = dx_node_input(x->node, UPDATES);
    const dx_type *type = dx_tensor_type(u->ctx, x->node->outputs->type->dtype, result);
    dxi_draft_value *inputs[] = {data, numbered_indices(x), NULL};
    if (updates)
        inputs[UPDATES] = dxi_stacked(u, updates, x->index_place);
    dxi_draft_node *copy = dxi_replace_node(u, (dxi_draft_node){.inputs = inputs, .types = &type}, NULL);
    return copy ? copy->outputs : NULL;
}

static dxi_place place_of_result(const indexing *x)
{
    if (dxi_is_traced_at_one(x->u))
        return dxi_choose_place(x->u, x->node->outputs, x->u->traced);
    return dx_node_input(x->node, UPDATES)
               ? x->data_place
               : (dxi_place){x->first_axis + x->index_place.axis, x->index_place.inner};
}

void dxi_batch_indexing(dxi_unfreezer *u, const dx_node *node)
{
    const dx_value *data = node->inputs[DATA], *indices = node->inputs[INDICES];
    indexing x = {u, node, dxi_is_builtin(node, "Gather")};
    if (!data->type->dims.items || !indices->type->dims.items || dxi_int_attr(node, "batch_dims", 0) ||
        (node->input_count > UPDATES && !node->inputs[UPDATES]->type->dims.items)) {
        dxi_inherit_refusal(u, indices);
        dxi_refuse(u, "it is not shown to keep the samples apart");
        return;
    }
    const int64_t axis = dxi_int_attr(node, "axis", 0);
    x.first_axis = x.is_gather ? (size_t)(axis < 0 ? axis + (int64_t)data->type->dims.count : axis) : 0;
    x.row_rank = indices->type->dims.count - !x.is_gather;
    find_parts(&x);
    if (dxi_may_go_on(u) && !dxi_is_traced_at_one(u))
        find_places(&x);
    const dxi_place place = place_of_result(&x);
    if (!dxi_may_go_on(u))
        return;
    const dx_exprs dims = node->outputs->type->dims;
    const dx_shape result = dxi_stack_dims(u, dims, place);
    dxi_note_repair(u, "indexes each sample apart");
    dxi_draft_value *stack =
        (x.is_gather ? gather_stack : index_stack)(&x, dxi_stacked(u, data, x.data_place), &result);
    *dxi_tensor_of(u, node->outputs) = (dxi_tensor){dxi_unstacked(u, stack, dims, place), place};
}
