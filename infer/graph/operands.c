#include "infer/graph/operands.h"

#include "infer/type/shapes_internal.h"

bool dxi_is_view(const dx_node *node)
{
    return node->output_count == 1 && node->input_count > 0 && node->inputs[0] &&
           (dxi_is_builtin(node, "Reshape") || dxi_is_builtin(node, "Unsqueeze") ||
            dxi_is_builtin(node, "Squeeze") || dxi_is_builtin(node, "Flatten"));
}

int64_t dxi_int_attr(const dx_node *node, const char *name, int64_t fallback)
{
    const dxi_attr *attr = dxi_find_attr(node, name);
    return attr && attr->kind == DX_ATTR_INT ? attr->integer : fallback;
}

bool dxi_has_list(const dx_node *node, const char *attribute, size_t input)
{
    return dx_node_input(node, input) || dx_node_ints(node, attribute).items;
}

dx_exprs dxi_operand_list(const dx_node *node, const char *attribute, size_t input)
{
    const dx_ints ints = dx_node_ints(node, attribute);
    if (dx_node_input(node, input) || !ints.items)
        return dx_type_contents(dx_value_type(dx_node_input(node, input)));
    return dx_type_contents(
        dx_constant_type(node->graph->ctx, DX_INT64, &(int64_t){(int64_t)ints.count}, 1, ints.items));
}

bool dxi_find_listed_axis(const dx_node *node, size_t axes_input, size_t axis, size_t *index)
{
    const dx_exprs axes = dxi_operand_list(node, "axes", axes_input);
    if (!axes.items) {
        *index = axis;
        return !dxi_has_list(node, "axes", axes_input);
    }
    *index = SIZE_MAX;
    for (size_t i = 0; i < axes.count; i++) {
        int64_t named = 0;
        size_t from_front = 0;
        if (!dx_expr_int64(axes.items[i], &named) ||
            !dxi_axis_from_front(named, node->inputs[0]->type->dims.count, &from_front))
            return false;
        if (from_front == axis)
            *index = i;
    }
    return true;
}
