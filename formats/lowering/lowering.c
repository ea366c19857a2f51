#include "formats/lowering/lowering.h"

#include <string.h>

void dxi_register_lowering(dx_ctx *ctx, const char *op, dx_rule *rule, const void *payload)
{
    dx_register_rule(ctx, op, "value?... -> value...", rule, (void *)payload);
}

dxi_lowering dxi_start_lowering(dx_ctx *ctx, dx_site *site)
{
    if (!dx_node_source(dx_site_node(site)))
        dx_reject(site, "this operator takes its arguments from a file");
    dx_set_multiply_adds(site, dx_integer(ctx, 0));
    return (dxi_lowering){ctx, site};
}

void dxi_end_lowering(dxi_lowering *l)
{
    if (dx_ctx_status(l->ctx) != DX_ERR_ARGUMENT)
        return;
    dx_ctx_clear(l->ctx);
    dxi_lower_give_up(l, "its arguments have a form that the rule does not know");
}

const dx_value *dxi_lower_give_up(dxi_lowering *l, const char *reason)
{
    dx_note_unchecked(l->site, reason);
    dx_site_stop(l->site);
    return NULL;
}

/* Formulas. */

bool dxi_lower_holds(dxi_lowering *l, const dx_expr *condition)
{
    return dx_site_decide(l->site, condition) == DX_YES;
}

const dx_expr *dxi_lower_choose(dxi_lowering *l, const dx_expr *condition, const dx_expr *a, const dx_expr *b)
{
    const dx_answer answer = dx_site_decide(l->site, condition);
    return answer == DX_MAYBE ? dx_select(l->ctx, condition, a, b) : answer == DX_YES ? a : b;
}

const dx_expr *dxi_lower_volume(dxi_lowering *l, const dx_shape *shape, size_t first, size_t end)
{
    return first < end && end <= shape->rank ? dx_product(l->ctx, shape->dims + first, end - first)
                                             : DXI_N(1);
}

void dxi_lower_append(dxi_lowering *l, dx_shape *list, const dx_shape *from, size_t first, size_t end)
{
    for (size_t i = first; i < end && i < from->rank; i++)
        dx_shape_append(l->ctx, list, from->dims[i]);
}

int64_t dxi_lower_constant(dxi_lowering *l, const dx_expr *formula)
{
    int64_t value = 0;
    if (!dx_expr_int64(formula, &value))
        dxi_lower_give_up(l, "an argument that must be constant is not");
    return value;
}

size_t dxi_lower_axis(dxi_lowering *l, int64_t axis, size_t rank)
{
    return dx_resolve_axis(l->site, axis, rank ? rank : 1);
}

uint64_t dxi_lower_axes(dxi_lowering *l, const dx_shape *axes, size_t rank)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < axes->rank; i++) {
        const size_t axis = dxi_lower_axis(l, dxi_lower_constant(l, axes->dims[i]), rank);
        if (mask >> axis & 1)
            dx_reject(l->site, "axis %zu is given twice", axis);
        mask |= UINT64_C(1) << axis;
    }
    return mask & dxi_lower_all_axes(rank);
}

uint64_t dxi_lower_all_axes(size_t rank)
{
    return rank < DX_MAX_RANK ? (UINT64_C(1) << rank) - 1 : UINT64_MAX;
}

bool dxi_is_same_shape(const dx_shape *a, const dx_shape *b)
{
    for (size_t axis = 0; axis < a->rank && a->rank == b->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return a->rank == b->rank;
}

void dxi_lower_require_shape(dxi_lowering *l, const dx_shape *actual, const dx_shape *wanted,
                             const char *what)
{
    if (actual->rank != wanted->rank)
        dx_reject(l->site, "%s must have rank %zu, not %zu", what, wanted->rank, actual->rank);
    for (size_t axis = 0; axis < actual->rank && dxi_lowering_ok(l); axis++)
        if (actual->dims[axis] != wanted->dims[axis])
            dx_require(l->site, dx_eq(l->ctx, actual->dims[axis], wanted->dims[axis]),
                       "%s has the wrong size along axis %zu", what, axis);
}

/* Reading values. */

bool dxi_is_float_dtype(dx_dtype dtype)
{
    return dtype == DX_FLOAT32 || dtype == DX_FLOAT16 || dtype == DX_BFLOAT16 || dtype == DX_FLOAT64;
}

bool dxi_is_complex_dtype(dx_dtype dtype)
{
    return dtype == DX_COMPLEX64 || dtype == DX_COMPLEX128;
}

bool dxi_is_integer_dtype(dx_dtype dtype)
{
    return (dtype >= DX_UINT8 && dtype <= DX_INT64) || dtype == DX_UINT32 || dtype == DX_UINT64;
}

/* Returns the value's place among the node's inputs, or their count if a step made it. */
static size_t place_among_inputs(const dxi_lowering *l, const dx_value *value)
{
    const dx_node *node = dx_site_node(l->site);
    const size_t count = dx_input_count(l->site);
    size_t input = dx_value_first_use(value) ? 0 : count;
    while (input < count && dx_node_input(node, input) != value)
        input++;
    return input;
}

dx_shape dxi_lower_shape(dxi_lowering *l, const dx_value *value)
{
    dx_shape shape = {0};
    if (!value)
        dx_reject(l->site, "a tensor that it needs is missing");
    if (!dxi_lowering_ok(l))
        return shape;
    const size_t input = place_among_inputs(l, value);
    if (input < dx_input_count(l->site))
        return dx_input_shape(l->site, input);
    const dx_exprs dims = dx_type_dims(dx_value_type(value));
    if (!dims.items)
        dx_site_stop(l->site);
    else
        memcpy((void *)shape.dims, (const void *)dims.items, (shape.rank = dims.count) * sizeof(dx_expr *));
    return shape;
}

dx_shape dxi_lower_ranked(dxi_lowering *l, const dx_value *value, size_t least, size_t most)
{
    const dx_shape shape = dxi_lower_shape(l, value);
    if (shape.rank >= least && shape.rank <= most)
        return shape;
    dx_reject(l->site, "an input must have rank %s%zu, not %zu",
              least == most        ? ""
              : shape.rank < least ? "at least "
                                   : "at most ",
              shape.rank < least ? least : most, shape.rank);
    return (dx_shape){0};
}

dx_exprs dxi_lower_contents(dxi_lowering *l, const dx_value *value)
{
    const size_t input = place_among_inputs(l, value);
    if (input < dx_input_count(l->site))
        return dx_input_contents(l->site, input);
    return dxi_lowering_ok(l) ? dx_type_contents(dx_value_type(value)) : (dx_exprs){0};
}

dx_shape dxi_lower_elements(dxi_lowering *l, const dx_value *value)
{
    const dx_exprs contents = dxi_lower_contents(l, value);
    dx_shape list = {0};
    if (!contents.items || contents.count > DX_MAX_RANK)
        dxi_lower_give_up(l, "an input that decides the shape is not known before the model runs");
    for (size_t i = 0; contents.items && i < contents.count && dxi_lowering_ok(l); i++)
        list.dims[list.rank++] = contents.items[i];
    return list;
}

/* Making values. */

const dx_value *dxi_lower_typed(dxi_lowering *l, const dx_type *type)
{
    dx_node *step = dx_step_new(l->site, "Constant", NULL, 0);
    dx_node_set_type(step, "value", type);
    return dxi_lower_run(l, step);
}

const dx_value *dxi_lower_tensor(dxi_lowering *l, dx_dtype dtype, const dx_shape *shape)
{
    for (size_t axis = 0; axis < shape->rank; axis++)
        dx_require(l->site, dx_ge(l->ctx, shape->dims[axis], DXI_N(0)), "axis %zu would have a negative size",
                   axis);
    return dxi_lower_typed(l, dx_tensor_type(l->ctx, dtype, shape));
}

const dx_value *dxi_lower_like(dxi_lowering *l, const dx_value *value, dx_dtype dtype)
{
    const dx_shape shape = dxi_lower_shape(l, value);
    return dxi_lower_typed(l, dx_tensor_type(l->ctx, dtype, &shape));
}

const dx_value *dxi_lower_shaped(dxi_lowering *l, const dx_value *like, const dx_shape *shape)
{
    return dxi_lowering_ok(l) ? dxi_lower_tensor(l, dxi_dtype_of_value(like), shape) : NULL;
}

const dx_value *dxi_lower_same_type(dxi_lowering *l, const dx_value *like)
{
    return dxi_lower_like(l, like, dxi_dtype_of_value(like));
}

const dx_value *dxi_lower_scalar(dxi_lowering *l, dx_dtype dtype, const dx_expr *element)
{
    if (dx_expr_is_condition(element))
        element = dx_select(l->ctx, element, DXI_N(1), DXI_N(0));
    const dx_type *type = dx_tensor_type(l->ctx, dtype, &(dx_shape){0});
    return dxi_lower_typed(l, element ? dx_type_with_contents(l->ctx, type, &element, 1) : type);
}

const dx_value *dxi_lower_vector(dxi_lowering *l, const dx_shape *elements)
{
    const dx_type *type = dx_tensor_type(l->ctx, DX_INT64, &DXI_SIZES(DXI_N(elements->rank)));
    return dxi_lower_typed(l, dx_type_with_contents(l->ctx, type, elements->dims, elements->rank));
}

const dx_value *dxi_lower_cast(dxi_lowering *l, const dx_value *value, dx_dtype dtype)
{
    const dx_dtype from = dxi_dtype_of_value(value);
    if (!value || from == dtype)
        return value;
    if (!from || !dtype || dxi_is_complex_dtype(from) || dxi_is_complex_dtype(dtype))
        return dxi_lower_like(l, value, dtype);
    dx_node *step = DXI_STEP(l, "Cast", value);
    dx_node_set_int(step, "to", dtype);
    return dxi_lower_run(l, step);
}

const dx_value *dxi_lower_as_float(dxi_lowering *l, const dx_value *value)
{
    return dxi_is_float_dtype(dxi_dtype_of_value(value)) ? value : dxi_lower_cast(l, value, DX_FLOAT32);
}

/* Steps. */

void dxi_lower_set_ints(dxi_lowering *l, dx_node *step, const char *name, const dx_shape *values)
{
    int64_t numbers[DX_MAX_RANK];
    for (size_t i = 0; i < values->rank; i++)
        numbers[i] = dxi_lower_constant(l, values->dims[i]);
    dx_node_set_ints(step, name, numbers, values->rank);
}

void dxi_lower_give(dxi_lowering *l, size_t output, const dx_value *value)
{
    if (!value)
        dx_reject(l->site, "a tensor that it needs is missing");
    dx_set_output_type(l->site, output, dx_value_type(value));
}
