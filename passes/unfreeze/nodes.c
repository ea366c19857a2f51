/* Nodes that take the batch along a parallel axis, and the sizes that some of them are given for it. */
#include "infer/graph/operands.h"
#include "passes/unfreeze/unfreezer.h"

/* The node that is being made. */
typedef struct batching {
    dxi_unfreezer *u;
    const dx_node *node;
    dxi_choice choice;
    dxi_draft_node model;
    dxi_place *places; /* Of its outputs. */
} batching;

static void place_input(batching *b, size_t index)
{
    dxi_unfreezer *u = b->u;
    const dx_value *input = b->node->inputs[index];
    const dxi_link link = dxi_input_link(b->node, &b->choice.axis, index);
    if (!link.from_end || !dxi_reads_elements(b->node, index))
        return;
    const dx_expr *size = dxi_linked_size(u->ctx, input, link), *one = dx_integer(u->ctx, 1);
    if (link.broadcasts && size == one && !dxi_is_batched(u, input))
        return;
    dx_shape dims = {0};
    for (size_t rank = input->type->dims.count; rank < link.from_end; rank++)
        dx_shape_append(u->ctx, &dims, one);
    for (size_t axis = 0; axis < input->type->dims.count; axis++)
        dx_shape_append(u->ctx, &dims, input->type->dims.items[axis]);
    if (!dxi_may_go_on(u))
        return;
    const dxi_place place = {dims.rank - link.from_end, b->choice.inner};
    if (link.broadcasts)
        dims.dims[place.axis] = dxi_extent_of(b->node, &b->choice.axis);
    b->model.inputs[index] = dxi_with_batch_at(u, input, dxi_dims_of(&dims), place);
}

/* Sizes. */

static const dx_expr *at_new_batch(const dxi_unfreezer *u, const dx_expr *size)
{
    return dx_mul(u->ctx, dx_div(u->ctx, size, u->traced), u->batch);
}

static const dx_expr *old_size(const batching *b, const dx_value *value)
{
    return value->type->dims.items[b->places[0].axis];
}

/* Returns the list with one size replaced, unless `index` is past its end. */
static dxi_draft_value *list_with(dxi_unfreezer *u, dx_exprs list, size_t index, const dx_expr *size)
{
    if (!list.items || list.count > DX_MAX_RANK) {
        dxi_refuse(u, "the sizes that it is given are not known");
        return NULL;
    }
    dx_shape sizes = dxi_shape_of(list);
    if (index < list.count)
        sizes.dims[index] = size;
    return dxi_make_sizes(u, dxi_dims_of(&sizes), false);
}

static void replace_size(batching *b, size_t input, size_t index, const dx_expr *size)
{
    const dx_exprs list = b->node->inputs[input]->type->contents;
    if (list.items && (index >= list.count || list.items[index] == size))
        return;
    dxi_note_repair(b->u, "has new sizes");
    b->model.inputs[input] = list_with(b->u, list, index, size);
}

/* Its input has the full batch by now. */
static void repair_expand(batching *b)
{
    const size_t count = b->node->inputs[1]->type->contents.count;
    replace_size(b, 1, count - b->choice.axis.outputs[0].from_end, dx_integer(b->u->ctx, 1));
}

static void repair_resize(batching *b)
{
    enum { SIZES = 3 };
    size_t index = SIZE_MAX;
    if (dxi_operand_list(b->node, "sizes", SIZES).count > 0 &&
        dxi_find_listed_axis(b->node, SIZE_MAX, 0, &index))
        replace_size(b, SIZES, index, at_new_batch(b->u, old_size(b, b->node->outputs)));
}

static void repair_grid(batching *b)
{
    replace_size(b, 1, 0, at_new_batch(b->u, old_size(b, b->node->outputs)));
}

/* Cuts along the axis that holds the batch. */

static void require_cut_at_inputs(const batching *b)
{
    enum { BOUNDS_AS_INPUTS_SINCE = 10 };
    if (b->node->version < BOUNDS_AS_INPUTS_SINCE)
        dxi_refuse(b->u,
                   "it cuts the axis that holds the batch at fixed bounds, and opset %lld has no others",
                   (long long)b->node->version);
}

static bool runs_to_any_end(const dx_node *slice, size_t index)
{
    const dx_exprs ends = dxi_operand_list(slice, "ends", DXI_SLICE_ENDS);
    const dx_exprs starts = dxi_operand_list(slice, "starts", DXI_SLICE_STARTS);
    int64_t end = 0;
    return index < ends.count && dx_expr_int64(ends.items[index], &end) && end >= INT32_MAX &&
           dxi_is_integer(starts.items[index], 0);
}

/* All four lists must have one dtype, so all are made anew. */
static void repair_slice(batching *b)
{
    dxi_unfreezer *u = b->u;
    const dx_node *node = b->node;
    const dx_expr *first = b->choice.axis.first_index;
    size_t index = 0;
    if (!first || !dxi_find_listed_axis(node, DXI_SLICE_AXES, b->places[0].axis, &index) ||
        runs_to_any_end(node, index))
        return;
    require_cut_at_inputs(b);
    const dx_expr *end = dx_add(u->ctx, first, old_size(b, node->outputs));
    const dx_expr *const bounds[] = {[DXI_SLICE_STARTS] = at_new_batch(u, first),
                                     [DXI_SLICE_ENDS] = end == old_size(b, node->inputs[0])
                                                            ? dx_integer(u->ctx, INT64_MAX)
                                                            : at_new_batch(u, end)};
    dxi_note_repair(u, "has new bounds");
    for (size_t i = DXI_SLICE_STARTS; i < node->input_count; i++)
        if (node->inputs[i])
            b->model.inputs[i] = i < DX_COUNT(bounds)
                                     ? list_with(u, node->inputs[i]->type->contents, index, bounds[i])
                                     : list_with(u, node->inputs[i]->type->contents, SIZE_MAX, NULL);
}

static bool has_equal_parts(const batching *b)
{
    for (size_t i = 1; i < b->node->output_count; i++)
        if (old_size(b, &b->node->outputs[i]) != old_size(b, b->node->outputs))
            return false;
    return true;
}

/* For the versions in which a Split has its sizes as an attribute. */
static void replace_by_slices(batching *b)
{
    dxi_unfreezer *u = b->u;
    require_cut_at_inputs(b);
    const dx_expr *start = dx_integer(u->ctx, 0), *axis = dx_integer(u->ctx, (int64_t)b->places[0].axis);
    for (size_t i = 0; i < b->node->output_count; i++) {
        const dx_value *part = &b->node->outputs[i];
        const dx_shape dims = dxi_dims_at(u, part->type->dims, b->places[i], u->batch);
        const dx_expr *end = dx_add(u->ctx, start, dims.dims[b->places[0].axis]);
        dxi_draft_value *inputs[] = {b->model.inputs[0], dxi_make_sizes(u, (dx_exprs){&start, 1}, false),
                                     dxi_make_sizes(u, (dx_exprs){&end, 1}, false),
                                     dxi_make_sizes(u, (dx_exprs){&axis, 1}, false)};
        const dxi_draft_node slice = {.op = "Slice", .inputs = inputs, .input_count = DX_COUNT(inputs)};
        *dxi_tensor_of(u, part) = (dxi_tensor){dxi_make_tensor(u, slice, &dims), b->places[i]};
        start = end;
    }
}

/* Returns whether the node is still to be added. */
static bool repair_split(batching *b)
{
    dxi_unfreezer *u = b->u;
    const dx_node *node = b->node;
    for (size_t i = 0; i < node->output_count && b->choice.axis.first_index; i++)
        if (node->outputs[i].omitted)
            dxi_refuse(u, "it leaves out a part of the axis that holds the batch");
    if (!dxi_may_go_on(u) || !b->choice.axis.first_index ||
        (!dxi_has_list(node, "split", 1) && has_equal_parts(b)))
        return true;
    dxi_note_repair(u, "has new sizes");
    if (node->version < DXI_LISTS_AS_INPUTS_SINCE) {
        replace_by_slices(b);
        return false;
    }
    const dx_expr **sizes = DXI_NEW(&u->r->scratch, const dx_expr *, node->output_count);
    for (size_t i = 0; sizes && i < node->output_count; i++)
        sizes[i] = at_new_batch(u, old_size(b, &node->outputs[i]));
    b->model = (dxi_draft_node){.op = "Split",
                                .attrs = {{"axis", (int64_t)b->places[0].axis}},
                                .inputs = b->model.inputs,
                                .input_count = 2};
    b->model.inputs[1] = dxi_make_sizes(u, (dx_exprs){sizes, node->output_count}, false);
    return true;
}

/* The node. */

static void repair_sizes(batching *b)
{
    if (dxi_is_builtin(b->node, "Expand"))
        repair_expand(b);
    else if (dxi_is_builtin(b->node, "Resize"))
        repair_resize(b);
    else if (dxi_is_builtin(b->node, "AffineGrid"))
        repair_grid(b);
    else if (dxi_is_builtin(b->node, "Slice"))
        repair_slice(b);
}

/* An output with no link, such as the indices of a MaxPool, may count across the samples. */
static void refuse_unlinked_outputs(dxi_unfreezer *u, const dx_node *node, const dxi_place *places)
{
    for (size_t i = 0; i < node->output_count && dxi_may_go_on(u); i++) {
        if (places[i].inner || node->outputs[i].omitted)
            continue;
        dxi_refuse(u, "its output `%s` is not shown to keep samples apart", node->outputs[i].name);
        *dxi_tensor_of(u, &node->outputs[i]) = (dxi_tensor){.refusal = u->refusal};
        u->refusal = NULL;
    }
}

static void batch_along(batching *b)
{
    dxi_unfreezer *u = b->u;
    const dx_node *node = b->node;
    b->model.inputs = dxi_operands_of(u, node);
    b->places = DXI_NEW_ZEROED(&u->r->scratch, dxi_place, node->output_count);
    if (!b->model.inputs || !b->places)
        return;
    for (size_t i = 0; i < node->output_count; i++) {
        const dxi_link link = dxi_output_link(node, &b->choice.axis, i);
        if (link.from_end)
            b->places[i] = dxi_linked_place(&node->outputs[i], link, b->choice.inner);
    }
    for (size_t i = 0; i < node->input_count; i++)
        place_input(b, i);
    if (dxi_may_go_on(u))
        repair_sizes(b);
    if (!dxi_is_builtin(node, "Split") || repair_split(b))
        dxi_replace_node(u, b->model, b->places);
    refuse_unlinked_outputs(u, node, b->places);
}

void dxi_batch_node(dxi_unfreezer *u, const dx_node *node)
{
    batching b = {u, node};
    const bool has_indices = dxi_is_indexing(node);
    const bool are_refused = has_indices && dxi_tensor_of(u, node->inputs[1])->refusal;
    const bool follows = !are_refused && dxi_follow_operands(u, node, &b.choice);
    if (!follows && has_indices)
        dxi_batch_indexing(u, node);
    else if (follows || dxi_move_operands(u, node, &b.choice))
        batch_along(&b);
}
