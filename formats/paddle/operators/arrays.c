/* Arrays of tensors, which Python's lists become in a loop, and the other operators that serve control flow.
 */
#include "formats/paddle/operators.h"

static const dx_expr *length_of(dxi_lowering *l, const dx_value *array)
{
    return dxi_lower_elements(l, DXI_APPLY(l, "SequenceLength", array)).dims[0];
}

static const dx_value *position(dxi_lowering *l, size_t operand)
{
    return dxi_lower_scalar(l, DX_INT64, dxi_paddle_number(l, operand, "index"));
}

/* An array made from `[]` has no dtype in its attribute, but its type has that of the first write. */
static const dx_value *create_array(dxi_lowering *l)
{
    const dxi_paddle_tensors results = dxi_paddle_op_of(l)->results.tensors;
    const dx_dtype recorded =
        dx_type_dtype(dx_type_element(results.count ? results.items[0]->recorded : NULL));
    const dx_type *element =
        dx_tensor_type(l->ctx, recorded ? recorded : dxi_paddle_dtype(l, DX_DTYPE_UNKNOWN), NULL);
    dx_set_output_type(l->site, 0, dx_uniform_list_type(l->ctx, element, DXI_N(0)));
    return NULL;
}

static const dx_value *array_length(dxi_lowering *l)
{
    return dxi_lower_unsqueeze(l, DXI_APPLY(l, "SequenceLength", DXI_OPERAND(0)), 0);
}

static const dx_value *array_read(dxi_lowering *l)
{
    return DXI_APPLY(l, "SequenceAt", DXI_OPERAND(0), position(l, 1));
}

/* It replaces an item, or makes the array long enough for a new one. */
static const dx_value *array_write(dxi_lowering *l)
{
    const dx_value *array = DXI_OPERAND(0), *item = DXI_OPERAND(1);
    const dx_expr *index = dxi_paddle_number(l, 2, "index"), *length = length_of(l, array);
    if (dxi_lower_holds(l, dx_lt(l->ctx, index, length)))
        return DXI_APPLY(l, "SequenceInsert", DXI_APPLY(l, "SequenceErase", array, position(l, 2)), item,
                         position(l, 2));
    const dx_value *appended = DXI_APPLY(l, "SequenceInsert", array, item);
    if (dxi_lower_holds(l, dx_eq(l->ctx, index, length)))
        return appended;
    if (!dxi_lower_holds(l, dx_le(l->ctx, index, length)))
        dx_note_unchecked(l->site,
                          "it may write past the end of the array, and leave items that have no shape");
    const dx_expr *longer = dx_max(l->ctx, length, dx_add(l->ctx, index, DXI_N(1)));
    dx_set_output_type(l->site, 0,
                       dx_uniform_list_type(l->ctx, dx_type_element(dx_value_type(appended)), longer));
    return NULL;
}

static const dx_value *array_pop(dxi_lowering *l)
{
    const dx_value *index = dxi_lower_scalar(l, DX_INT64, DXI_N(dx_attr_int(l->site, "index", -1)));
    dxi_paddle_give(l, 1, DXI_APPLY(l, "SequenceAt", DXI_OPERAND(0), index));
    return DXI_APPLY(l, "SequenceErase", DXI_OPERAND(0), index);
}

static const dx_value *join_items(dxi_lowering *l, int64_t axis, bool stacks)
{
    dx_node *step = DXI_STEP(l, "ConcatFromSequence", DXI_OPERAND(0));
    dx_node_set_int(step, "axis", axis);
    dx_node_set_int(step, "new_axis", stacks);
    return dxi_lower_run(l, step);
}

/* The items must have one shape, even to be concatenated. The second result has a size for each. */
static const dx_value *array_to_tensor(dxi_lowering *l)
{
    dxi_paddle_give(l, 1, dxi_lower_tensor(l, DX_INT32, &DXI_SIZES(length_of(l, DXI_OPERAND(0)))));
    const dx_value *stacked = join_items(l, DXI_INTEGER("axis"), true);
    return DXI_FLAG("use_stack") ? stacked : join_items(l, DXI_INTEGER("axis"), false);
}

static const dx_value *assign_array(dxi_lowering *l)
{
    return DXI_APPLY(l, "Identity", DXI_OPERAND(0));
}

/* An `if` that was converted from the old format runs each branch apart, and then picks a result. */
static const dx_value *select_input(dxi_lowering *l)
{
    const bool is_first = dx_in_case(l->site, dx_eq(l->ctx, dxi_paddle_number(l, 0, "mask"), DXI_N(0)));
    if (dxi_paddle_op_of(l)->operands.count != 3)
        return dxi_lower_give_up(l, "it picks among more than two inputs");
    return DXI_APPLY(l, "Identity", DXI_OPERAND(is_first ? 1 : 2));
}

static const dx_value *assert_true(dxi_lowering *l)
{
    const dx_shape condition = dxi_lower_elements(l, DXI_OPERAND(0));
    for (size_t i = 0; i < condition.rank; i++)
        dx_require(l->site, dx_ne(l->ctx, condition.dims[i], DXI_N(0)), "the assertion fails");
    return NULL;
}

static const dxi_paddle_row rows[] = {
    {"array_length", array_length},
    {"array_pop", array_pop},
    {"array_read", array_read, .is_misrecorded = true},
    {"array_to_tensor", array_to_tensor, .is_misrecorded = true},
    {"array_write", array_write},
    {"assert", assert_true},
    {"assign_array", assign_array},
    {"create_array", create_array},
    {"select_input", select_input, .is_misrecorded = true},
    {"slice_array_dense", array_read, .is_misrecorded = true},
};

DXI_PADDLE_FAMILY(arrays, rows);
