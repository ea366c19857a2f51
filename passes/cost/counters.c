#include "passes/cost/counters.h"

#include "infer/type/shapes_internal.h"

const dx_expr *dxi_no_count(dxi_counting *c, const char *reason)
{
    if (!c->reason)
        c->reason = reason;
    return dx_integer(c->node->graph->ctx, 1);
}

static const char *why_no_dims(const dx_value *value, bool is_result)
{
    if (!value)
        return is_result ? "the node has no result" : "an input is missing";
    if (dx_type_condition(value->type))
        return is_result ? "the rank of the result depends on sizes"
                         : "the rank of an input depends on sizes";
    return is_result ? "the rank of the result is unknown" : "the rank of an input is unknown";
}

dx_exprs dxi_operand_dims(dxi_counting *c, size_t operand)
{
    const bool is_result = operand == DXI_RESULT;
    const dx_value *value = is_result ? dx_node_output(c->node, 0) : dx_node_input(c->node, operand);
    const dx_exprs dims = dx_type_dims(dx_value_type(value));
    if (!dims.items)
        dxi_no_count(c, why_no_dims(value, is_result));
    return c->reason ? (dx_exprs){0} : dims;
}

#define TOO_FEW_AXES "an operand has too few axes"

const dx_expr *dxi_operand_size(dxi_counting *c, size_t operand, int axis)
{
    const dx_exprs dims = dxi_operand_dims(c, operand);
    size_t from_front = 0;
    if (!dims.items || !dxi_axis_from_front(axis, dims.count, &from_front))
        return dxi_no_count(c, TOO_FEW_AXES);
    return dims.items[from_front];
}

const dx_expr *dxi_operand_volume(dxi_counting *c, size_t operand, size_t from)
{
    const dx_exprs dims = dxi_operand_dims(c, operand);
    if (!dims.items || from > dims.count)
        return dxi_no_count(c, TOO_FEW_AXES);
    return dx_product(c->node->graph->ctx, dims.items + from, dims.count - from);
}

const dx_expr *dxi_operand_scalar(const dxi_counting *c, size_t input)
{
    const dx_exprs contents = dx_type_contents(dx_value_type(dx_node_input(c->node, input)));
    return contents.count == 1 ? contents.items[0] : NULL;
}
