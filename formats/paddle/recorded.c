#include "formats/paddle/recorded.h"

#include "formats/paddle/operators.h"

static bool agrees(const dx_type *recorded, const dx_type *inferred, bool heeds_sizes)
{
    const dx_exprs claimed = dx_type_dims(recorded), dims = dx_type_dims(inferred);
    if (!claimed.items || !dims.items || claimed.count != dims.count ||
        dx_type_dtype(recorded) != dx_type_dtype(inferred))
        return false;
    for (size_t axis = 0; heeds_sizes && axis < dims.count; axis++)
        if (claimed.items[axis] && claimed.items[axis] != dims.items[axis])
            return false;
    return true;
}

void dxi_compare_paddle_record(const dxi_paddle_program *program, const dxi_paddle_tensor *tensor,
                               const dx_value *value)
{
    /* With an input replaced, no recorded size is used. */
    tensor->variable->is_misrecorded =
        !agrees(tensor->recorded, dx_value_type(value), !program->has_replaced_input);
}

static bool reads_misrecorded(const dxi_paddle_op *op)
{
    for (size_t i = 0; i < op->operands.tensors.count; i++)
        if (op->operands.tensors.items[i]->variable->is_misrecorded)
            return true;
    return false;
}

/* Keeps the rank, and the sizes that are at least `least`. */
static const dx_type *claim(dx_ctx *ctx, const dx_type *recorded, dx_dtype dtype, int64_t least)
{
    const dx_exprs dims = dx_type_dims(recorded);
    const dx_expr *kept[DX_MAX_RANK];
    for (size_t axis = 0; axis < dims.count; axis++) {
        int64_t size = 0;
        kept[axis] = dx_expr_int64(dims.items[axis], &size) && size >= least ? dims.items[axis] : NULL;
    }
    return dims.items ? dx_partial_tensor_type(ctx, dtype, (dx_exprs){kept, dims.count}) : recorded;
}

/* For a value that no rule gives. A 0 is what a division makes of -1. */
static const dx_type *stand_in(const dxi_paddle_program *program, const dx_type *recorded, bool is_trusted)
{
    const dx_dtype dtype = dx_type_dtype(recorded);
    if (!is_trusted && dx_type_dims(recorded).items)
        return dx_tensor_type(program->ctx, dtype, NULL);
    return claim(program->ctx, recorded, dtype, program->has_replaced_input ? INT64_MAX : 1);
}

/* A 1 may be the greater of 1 and -1, in a broadcast. A dtype that a formula forgets is float32, or that of
 * the first operand. */
static const dx_type *claim_to_check(dx_ctx *ctx, const dx_type *recorded, const dx_node *node)
{
    const dx_dtype dtype = dx_type_dtype(recorded);
    const bool may_be_default = dtype == DX_FLOAT32 || dtype == dxi_dtype_of_value(dx_node_input(node, 0));
    return claim(ctx, recorded, may_be_default ? DX_DTYPE_UNKNOWN : dtype, 2);
}

void dxi_check_paddle_results(const dxi_paddle_program *program, dx_graph *graph, const dxi_paddle_op *op,
                              const dx_node *node)
{
    const bool starts_wrong = reads_misrecorded(op);
    const bool is_trusted =
        !starts_wrong && op->role == DXI_PADDLE_COMPUTES && !(op->row && op->row->is_misrecorded);
    /* Paddle takes little care over the results after the first. */
    const size_t checked =
        is_trusted && !program->has_replaced_input ? dxi_paddle_port(&op->results, 0).count : 0;
    for (size_t i = 0; i < op->results.tensors.count; i++) {
        const dxi_paddle_tensor *result = op->results.tensors.items[i];
        const dx_value *value = result->is_needed ? dx_node_output(node, i) : NULL;
        if (dx_value_is_opaque(value))
            dx_graph_declare(graph, value, stand_in(program, result->recorded, is_trusted));
        else if (value && i < checked && dx_type_dims(result->recorded).items)
            dx_graph_declare(graph, value, claim_to_check(program->ctx, result->recorded, node));
        dxi_compare_paddle_record(program, result, value);
        /* Paddle also follows sizes as elements, so the shape of a misrecorded tensor misleads its readers.
         */
        result->variable->is_misrecorded |= starts_wrong && dx_type_contents(dx_value_type(value)).items;
    }
}
