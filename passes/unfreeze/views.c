/* Reshape, Flatten, Squeeze and Unsqueeze. */
#include "infer/graph/operands.h"
#include "infer/type/shapes_internal.h"
#include "passes/unfreeze/unfreezer.h"

static void copy_view(dxi_unfreezer *u, const dx_node *node, dxi_place place)
{
    dxi_replace_node(u, (dxi_draft_node){.inputs = dxi_operands_of(u, node)}, &place);
}

static void replace_by_reshape(dxi_unfreezer *u, const dx_node *node, dxi_place place)
{
    const dx_shape dims = dxi_dims_at(u, node->outputs->type->dims, place, u->batch);
    dxi_note_repair(u, "becomes a Reshape");
    *dxi_tensor_of(u, node->outputs) =
        (dxi_tensor){dxi_reshaped(u, dxi_tensor_of(u, node->inputs[0])->value, &dims), place};
}

/* Returns where a Squeeze or an Unsqueeze leaves an axis, or SIZE_MAX if it may drop it. A Squeeze with no
 * axes would drop the batch whenever that is 1. */
static size_t axis_after(const dx_node *node, size_t axis)
{
    const bool adds = dxi_is_builtin(node, "Unsqueeze");
    const size_t rank = (adds ? node->outputs : node->inputs[0])->type->dims.count;
    const dx_exprs axes = dxi_operand_list(node, "axes", 1);
    bool is_named[DX_MAX_RANK + 1] = {false};
    for (size_t i = 0, from_front = 0; i < axes.count; i++) {
        int64_t named = 0;
        if (!dx_expr_int64(axes.items[i], &named) || !dxi_axis_from_front(named, rank, &from_front))
            return SIZE_MAX;
        is_named[from_front] = true;
    }
    for (size_t wide = 0, narrow = 0; wide < rank && axes.count > 0; narrow += !is_named[wide++])
        if (!is_named[wide] && (adds ? narrow : wide) == axis)
            return adds ? wide : narrow;
    return SIZE_MAX;
}

/* Reshape. */

typedef struct target {
    dx_shape old, repaired;
    bool copies_at_zero;
} target;

static bool copies(const target *t, size_t axis)
{
    return t->copies_at_zero && dxi_is_integer(t->old.dims[axis], 0);
}

/* Returns whether the target changes. A -1 takes up the batch by itself, and so may a 0. */
static bool repair(const dxi_unfreezer *u, const dx_node *node, dxi_place place, target *t)
{
    const dxi_tensor *input = dxi_tensor_of(u, node->inputs[0]);
    const dx_shape dims = dxi_dims_at(u, node->outputs->type->dims, place, u->batch);
    const size_t from = input->place.axis, to = place.axis;
    const bool copies_batch = from < dims.rank && copies(t, from);
    if (copies_batch ? from == to : dxi_is_integer(t->old.dims[to], -1))
        return false;
    if (dxi_is_only_open_size(dxi_dims_of(&dims), to)) {
        t->repaired = dims;
        t->repaired.dims[to] = dx_integer(u->ctx, -1);
        return true;
    }
    if (copies_batch)
        t->repaired.dims[from] = dims.dims[from];
    const bool can_copy =
        t->copies_at_zero && from == to && input->value->type->dims.items[to] == dims.dims[to];
    if (!dxi_is_integer(t->old.dims[to], -1))
        t->repaired.dims[to] = can_copy ? dx_integer(u->ctx, 0) : dims.dims[to];
    return true;
}

static void batch_reshape(dxi_unfreezer *u, const dx_node *node, dxi_place place)
{
    const dx_exprs old = dx_type_contents(dx_value_type(dx_node_input(node, 1)));
    if (old.count != node->outputs->type->dims.count) {
        replace_by_reshape(u, node, place);
        return;
    }
    target t = {dxi_shape_of(old), dxi_shape_of(old), !dxi_int_attr(node, "allowzero", 0)};
    dxi_draft_value **inputs = dxi_operands_of(u, node);
    if (inputs && repair(u, node, place, &t)) {
        dxi_note_repair(u, "has a new target");
        inputs[1] = dxi_make_sizes(u, dxi_dims_of(&t.repaired), false);
    }
    dxi_replace_node(u, (dxi_draft_node){.inputs = inputs}, &place);
}

void dxi_batch_view(dxi_unfreezer *u, const dx_node *node)
{
    const dx_value *input = node->inputs[0];
    const dxi_place own = dxi_tensor_of(u, input)->place;
    if (dxi_is_batched(u, dx_node_input(node, 1))) {
        dxi_refuse(u, "its shape depends on the samples, through `%s`", node->inputs[1]->name);
        return;
    }
    const bool is_reshape = dxi_is_builtin(node, "Reshape"), is_flatten = dxi_is_builtin(node, "Flatten");
    const size_t kept = is_reshape || is_flatten ? SIZE_MAX : axis_after(node, own.axis);
    if (kept != SIZE_MAX) {
        copy_view(u, node, (dxi_place){kept, own.inner});
        return;
    }
    const dxi_place place =
        dxi_choose_place(u, node->outputs, dxi_leading_count(u->ctx, input->type->dims, u->traced, own));
    const int64_t cut = dxi_int_attr(node, "axis", 1);
    const bool is_before_cut = (int64_t)own.axis < (cut < 0 ? cut + (int64_t)input->type->dims.count : cut);
    if (!dxi_may_go_on(u))
        return;
    if (is_reshape)
        batch_reshape(u, node, place);
    else if (is_flatten && is_before_cut == (place.axis == 0))
        copy_view(u, node, place);
    else
        replace_by_reshape(u, node, place);
}
