/* New nodes that bring the batch to a place in a tensor. */
#include "passes/rewrite/reshape.h"
#include "passes/unfreeze/unfreezer.h"

#include <string.h>

/* Shapes. */

static const dx_expr *one(const dxi_unfreezer *u)
{
    return dx_integer(u->ctx, 1);
}

dx_shape dxi_dims_at(const dxi_unfreezer *u, dx_exprs dims, dxi_place place, const dx_expr *batch)
{
    dx_shape shape = dxi_shape_of(dims);
    if (place.inner)
        shape.dims[place.axis] = dx_mul(u->ctx, dx_div(u->ctx, dims.items[place.axis], u->traced), batch);
    return shape;
}

const dx_type *dxi_new_type(const dxi_unfreezer *u, const dx_value *value, dxi_place place)
{
    if (!place.inner)
        return value->type;
    const dx_shape shape = dxi_dims_at(u, value->type->dims, place, u->batch);
    return dx_tensor_type(u->ctx, value->type->dtype, &shape);
}

static dx_shape with_first(const dxi_unfreezer *u, const dx_expr *first, const dx_shape *rest)
{
    dx_shape shape = {1, {first}};
    for (size_t axis = 0; axis < rest->rank; axis++)
        dx_shape_append(u->ctx, &shape, rest->dims[axis]);
    return shape;
}

dx_shape dxi_stack_dims(const dxi_unfreezer *u, dx_exprs dims, dxi_place place)
{
    const dx_shape sample = dxi_dims_at(u, dims, place, one(u));
    return with_first(u, u->batch, &sample);
}

/* Returns [leading, batch, trailing]. */
static dx_shape around_batch(const dxi_unfreezer *u, dx_exprs dims, dxi_place place, const dx_expr *batch)
{
    const dx_expr *later = dx_product(u->ctx, dims.items + place.axis + 1, dims.count - place.axis - 1);
    return (dx_shape){
        3, {dxi_leading_count(u->ctx, dims, u->traced, place), batch, dx_mul(u->ctx, place.inner, later)}};
}

static bool has_dims(const dxi_draft_value *value, const dx_shape *dims)
{
    const dx_exprs own = value->type->dims;
    return own.count == dims->rank &&
           memcmp((const void *)own.items, (const void *)dims->dims, own.count * sizeof(dx_expr *)) == 0;
}

bool dxi_is_only_open_size(dx_exprs dims, size_t axis)
{
    for (size_t i = 0; i < dims.count; i++)
        if (i != axis && (dims.items[i]->kind != DX_INTEGER || dxi_is_integer(dims.items[i], 0)))
            return false;
    return true;
}

/* Nodes. */

dxi_draft_value *dxi_make_sizes(dxi_unfreezer *u, dx_exprs sizes, bool is_scalar)
{
    const dx_type *type = dxi_may_go_on(u) ? dxi_sizes_type(u->ctx, sizes, is_scalar) : NULL;
    dxi_draft_value *value = type ? dxi_compute_sizes(u->r, type) : NULL;
    if (!value)
        dxi_refuse(u, "it would need sizes that cannot be computed from the shapes before it");
    return value;
}

dxi_draft_value *dxi_make_tensor(dxi_unfreezer *u, dxi_draft_node model, const dx_shape *dims)
{
    if (!dxi_may_go_on(u))
        return NULL;
    return dxi_emit_new(u->r, model, dx_tensor_type(u->ctx, model.inputs[0]->type->dtype, dims));
}

static bool is_new_reshape(const dxi_draft_node *node)
{
    return node && !node->original && strcmp(node->op, "Reshape") == 0;
}

dxi_draft_value *dxi_reshaped(dxi_unfreezer *u, dxi_draft_value *value, const dx_shape *dims)
{
    if (!dxi_may_go_on(u))
        return NULL;
    if (!has_dims(value, dims) && is_new_reshape(value->producer))
        value = value->producer->inputs[0];
    if (has_dims(value, dims))
        return value;
    dx_shape target = *dims;
    bool may_have_zero = false;
    for (size_t axis = 0; axis < dims->rank; axis++) {
        if (dims->dims[axis]->kind != DX_INTEGER && dxi_is_only_open_size(dxi_dims_of(dims), axis))
            target.dims[axis] = dx_integer(u->ctx, -1);
        else
            may_have_zero |= dims->dims[axis]->kind != DX_INTEGER || dxi_is_integer(dims->dims[axis], 0);
    }
    if (u->r->roles->version < DXI_ALLOWZERO_SINCE &&
        dx_product(u->ctx, dims->dims, dims->rank) == dx_integer(u->ctx, 0))
        dxi_refuse(u, "it needs an empty tensor reshaped, which takes opset %d", DXI_ALLOWZERO_SINCE);
    dxi_draft_value *inputs[] = {value, dxi_make_sizes(u, dxi_dims_of(&target), false)};
    dxi_draft_node node = {.op = "Reshape", .inputs = inputs, .input_count = 2};
    if (may_have_zero && u->r->roles->version >= DXI_ALLOWZERO_SINCE)
        node.attrs[0] = (dxi_draft_attr){"allowzero", 1};
    return dxi_make_tensor(u, node, dims);
}

dxi_draft_value *dxi_expanded(dxi_unfreezer *u, dxi_draft_value *value, const dx_shape *dims)
{
    if (!dxi_may_go_on(u) || has_dims(value, dims))
        return dxi_may_go_on(u) ? value : NULL;
    dx_shape target = *dims;
    for (size_t axis = 0; axis < dims->rank; axis++)
        if (value->type->dims.items[axis] == dims->dims[axis])
            target.dims[axis] = one(u);
    dxi_draft_value *inputs[] = {value, dxi_make_sizes(u, dxi_dims_of(&target), false)};
    return dxi_make_tensor(u, (dxi_draft_node){.op = "Expand", .inputs = inputs, .input_count = 2}, dims);
}

/* Views the value as `dims`, which has three axes, and swaps the first two. */
static dxi_draft_value *swapped(dxi_unfreezer *u, dxi_draft_value *value, const dx_shape *dims)
{
    static const int64_t order[] = {1, 0, 2};
    if (dims->dims[0] == one(u) || dims->dims[1] == one(u))
        return value;
    value = dxi_reshaped(u, value, dims);
    const dxi_draft_node node = {
        .op = "Transpose", .attrs = {{"perm", .list = {order, 3}}}, .inputs = &value, .input_count = 1};
    return dxi_make_tensor(u, node, &(dx_shape){3, {dims->dims[1], dims->dims[0], dims->dims[2]}});
}

static dxi_draft_value *first_along(dxi_unfreezer *u, dxi_draft_value *value, size_t axis)
{
    if (!dxi_may_go_on(u))
        return NULL;
    dx_shape dims = dxi_shape_of(value->type->dims);
    dims.dims[axis] = one(u);
    dxi_draft_value *inputs[] = {value, dxi_emit_integers(u->r, &(int64_t){0}, 1, false)};
    const dxi_draft_node node = {
        .op = "Gather", .attrs = {{"axis", (int64_t)axis}}, .inputs = inputs, .input_count = 2};
    return dxi_make_tensor(u, node, &dims);
}

/* Stacks. */

dxi_draft_value *dxi_first_sample(dxi_unfreezer *u, const dx_value *value, dxi_place place)
{
    dxi_draft_value *all = dxi_tensor_of(u, value)->value;
    const dx_exprs dims = value->type->dims;
    if (dxi_is_traced_at_one(u) || !dxi_may_go_on(u))
        return all;
    if (dims.items[place.axis] == u->traced)
        return first_along(u, all, place.axis);
    const dx_shape split = around_batch(u, dims, place, u->traced),
                   sample = dxi_dims_at(u, dims, place, one(u));
    return dxi_reshaped(u, first_along(u, dxi_reshaped(u, all, &split), 1), &sample);
}

dxi_draft_value *dxi_stacked(dxi_unfreezer *u, const dx_value *value, dxi_place place)
{
    const dxi_tensor *tensor = dxi_tensor_of(u, value);
    const dx_exprs dims = value->type->dims;
    if (!dxi_may_go_on(u))
        return NULL;
    const dx_shape stack = dxi_stack_dims(u, dims, tensor->place.inner ? tensor->place : place);
    if (tensor->place.inner) {
        const dx_shape split = around_batch(u, dims, tensor->place, u->batch);
        return dxi_reshaped(u, swapped(u, tensor->value, &split), &stack);
    }
    dx_shape single = stack;
    single.dims[0] = one(u);
    return dxi_expanded(u, dxi_reshaped(u, dxi_first_sample(u, value, place), &single), &stack);
}

dxi_draft_value *dxi_unstacked(dxi_unfreezer *u, dxi_draft_value *stack, dx_exprs dims, dxi_place place)
{
    if (!dxi_may_go_on(u))
        return NULL;
    const dx_shape split = around_batch(u, dims, place, u->batch),
                   merged = dxi_dims_at(u, dims, place, u->batch);
    return dxi_reshaped(u, swapped(u, stack, &(dx_shape){3, {split.dims[1], split.dims[0], split.dims[2]}}),
                        &merged);
}

/* Places. */

void dxi_require_place(dxi_unfreezer *u, const dx_value *value, dxi_place place)
{
    const dxi_place own = dxi_tensor_of(u, value)->place;
    const dx_exprs dims = value->type->dims;
    if (dxi_inherit_refusal(u, value) || dxi_is_traced_at_one(u) || dxi_is_same_place(own, place))
        return;
    u->samples.unread = NULL;
    if (own.inner || place.axis >= dims.count ||
        !dxi_outer_factor(u->ctx, dims.items[place.axis], u->traced, place.inner))
        dxi_refuse(u, "it would pair the elements of one sample in `%s` with those of another", value->name);
    else if (dxi_is_uniform(&u->samples, value, place))
        return;
    if (u->samples.unread)
        dxi_refuse(u, "the constant `%s` cannot be read, to see whether it is the same for every sample",
                   u->samples.unread->name);
    dxi_refuse(u, "`%s` is made for the traced batch, and is not shown to be the same for every sample",
               value->name);
}

static dxi_draft_value *repeated(dxi_unfreezer *u, const dx_value *value, dxi_place place)
{
    const dx_exprs dims = value->type->dims;
    const dx_shape batched = dxi_dims_at(u, dims, place, u->batch);
    dxi_note_repair(u, "repeats an operand for each sample");
    return dims.items[place.axis] == u->traced ? dxi_expanded(u, dxi_first_sample(u, value, place), &batched)
                                               : dxi_unstacked(u, dxi_stacked(u, value, place), dims, place);
}

/* Returns the value's dims with 1s in front, up to that rank. */
static dx_shape raised(const dxi_unfreezer *u, const dx_value *value, size_t rank)
{
    dx_shape shape = dxi_shape_of(value->type->dims);
    while (shape.rank < rank && dxi_ok(u->ctx))
        shape = with_first(u, one(u), &shape);
    return shape;
}

dxi_draft_value *dxi_with_batch_at(dxi_unfreezer *u, const dx_value *value, dx_exprs dims, dxi_place place)
{
    const dxi_tensor *tensor = dxi_tensor_of(u, value);
    const dx_expr *leading =
        place.axis < dims.count ? dxi_leading_count(u->ctx, dims, u->traced, place) : NULL;
    dxi_require_place(u, value, place);
    if (!leading)
        dxi_refuse(u, "axis %zu of `%s` cannot hold the batch", place.axis, value->name);
    if (!dxi_may_go_on(u))
        return NULL;
    if (!tensor->place.inner)
        return repeated(u, value, place);
    const dx_shape own = raised(u, value, dims.count), wanted = dxi_dims_at(u, dims, place, u->batch);
    if (own.rank == value->type->dims.count && dxi_is_same_place(tensor->place, place) &&
        own.dims[place.axis] == dims.items[place.axis])
        return tensor->value;
    dxi_note_repair(u, "moves the batch in an operand");
    if (own.dims[place.axis] == dims.items[place.axis] &&
        leading == dxi_leading_count(u->ctx, value->type->dims, u->traced, tensor->place))
        return dxi_reshaped(u, tensor->value, &wanted);
    const dx_shape narrow = with_first(u, u->batch, &own), wide = dxi_stack_dims(u, dims, place);
    dxi_draft_value *stack = dxi_reshaped(u, dxi_stacked(u, value, tensor->place), &narrow);
    return dxi_unstacked(u, dxi_expanded(u, stack, &wide), dims, place);
}
