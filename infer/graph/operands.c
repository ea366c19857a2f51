#include "infer/graph/operands.h"

#include "infer/type/shapes_internal.h"

#include <string.h>

bool dxi_lists_operator(const char *names, const char *op)
{
    const size_t length = strlen(op);
    for (const char *at = strstr(names + 1, op); at; at = strstr(at + 1, op))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool dxi_is_one_of(const dx_node *node, const char *names)
{
    return dx_node_has_builtin_rule(node) && dxi_lists_operator(names, node->op);
}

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

bool dxi_string_attr_is(const dx_node *node, const char *attribute, const char *value)
{
    const dx_strings given = dx_node_strings(node, attribute);
    return given.count == 1 && strcmp(given.items[0], value) == 0;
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

bool dxi_read_axis(const dx_node *node, size_t input, int64_t fallback, size_t *axis)
{
    const dx_exprs given = dxi_operand_list(node, "axis", input);
    if (dxi_has_list(node, "axis", input) && (given.count != 1 || !dx_expr_int64(given.items[0], &fallback)))
        return false;
    return dxi_axis_from_front(fallback, node->inputs[0]->type->dims.count, axis);
}

bool dxi_read_dft_axis(const dx_node *node, size_t *axis)
{
    enum { AXIS_AS_INPUT_SINCE = 20 };
    return dxi_read_axis(node, 2, node->version >= AXIS_AS_INPUT_SINCE ? -2 : 1, axis);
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
