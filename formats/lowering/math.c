#include "formats/lowering/math.h"

#include "formats/lowering/layout.h"

enum { MOST_EXACT_OPERANDS = 3 };

static const char *rule_for(const dxi_rules_by_dtype *rules, dx_dtype dtype)
{
    if (rules && (dtype == DX_FLOAT32 || dtype == DX_FLOAT64))
        return rules->floats;
    if (rules && (dtype == DX_INT32 || dtype == DX_INT64))
        return rules->integers;
    return rules && dtype == DX_BOOL ? rules->bools : NULL;
}

const dx_value *dxi_lower_elementwise(dxi_lowering *l, const dxi_rules_by_dtype *rules, dx_dtype dtype,
                                      dx_dtype result, const dx_value *const *operands, size_t count)
{
    const char *rule = rule_for(rules, dtype);
    if (rule && count <= MOST_EXACT_OPERANDS) {
        const dx_value *alike[MOST_EXACT_OPERANDS];
        for (size_t i = 0; i < count; i++)
            alike[i] = dxi_lower_cast(l, operands[i], dtype);
        return dxi_lower_cast(l, dxi_lower_run(l, dx_step_new(l->site, rule, alike, count)), result);
    }
    dx_shape shape = dxi_lower_shape(l, count ? operands[0] : NULL);
    for (size_t i = 1; i < count; i++) {
        const dx_shape next = dxi_lower_shape(l, operands[i]);
        shape = dx_require_broadcast(l->site, &shape, &next);
    }
    return dxi_lower_typed(l, dx_tensor_type(l->ctx, result, &shape));
}

const dx_value *dxi_lower_floor_divide(dxi_lowering *l, dx_dtype dtype, const dx_value *a, const dx_value *b)
{
    if (dtype != DX_INT32 && dtype != DX_INT64)
        return dxi_lower_elementwise(l, NULL, dtype, dtype, DXI_VALUES(a, b));
    a = dxi_lower_cast(l, a, dtype);
    b = dxi_lower_cast(l, b, dtype);
    const dx_exprs over = dx_type_contents(dx_value_type(a)), under = dx_type_contents(dx_value_type(b));
    if (over.count != 1 || under.count != 1 || !dxi_lower_holds(l, dx_ne(l->ctx, under.items[0], DXI_N(0))))
        /* Div rounds toward 0, which is the same once the remainder is gone. */
        return DXI_APPLY(l, "Div", DXI_APPLY(l, "Sub", a, DXI_APPLY(l, "Mod", a, b)), b);
    const dx_shape shape = dxi_lower_shape(l, dxi_lower_elementwise(l, NULL, dtype, dtype, DXI_VALUES(a, b)));
    return dxi_lower_full(l, &shape,
                          dxi_lower_scalar(l, dtype, dx_floordiv(l->ctx, over.items[0], under.items[0])));
}

const dx_value *dxi_lower_where(dxi_lowering *l, dx_dtype dtype, const dx_value *condition, const dx_value *a,
                                const dx_value *b)
{
    condition = dxi_lower_cast(l, condition, DX_BOOL);
    a = dxi_lower_cast(l, a, dtype);
    return DXI_APPLY(l, "Where", condition, a, dxi_lower_cast(l, b, dtype));
}

const dx_value *dxi_lower_reduce(dxi_lowering *l, const dxi_rules_by_dtype *rules, dx_dtype dtype,
                                 const dx_value *x, uint64_t axes, bool keepdim, bool needs_elements)
{
    const dx_shape shape = dxi_lower_shape(l, x);
    dx_shape listed = {0};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        if (axes >> axis & 1)
            dx_shape_append(l->ctx, &listed, DXI_N(axis));
        if (axes >> axis & 1 && needs_elements)
            dx_require(l->site, dx_ge(l->ctx, shape.dims[axis], DXI_N(1)),
                       "there is nothing to reduce: axis %zu is empty", axis);
    }
    const char *rule = rule_for(rules, dtype);
    if (listed.rank == 0)
        return rule ? dxi_lower_cast(l, x, dtype) : dxi_lower_like(l, x, dtype);
    if (rule) {
        x = dxi_lower_cast(l, x, dtype);
        dx_node *step = DXI_STEP(l, rule, x, dxi_lower_vector(l, &listed));
        dx_node_set_int(step, "keepdims", keepdim);
        return dxi_lower_run(l, step);
    }
    dx_node *step = DXI_STEP(l, "any", x); /* For its shape, since it takes any dtype. */
    dxi_lower_set_ints(l, step, "axes", &listed);
    dx_node_set_int(step, "keepdim", keepdim);
    return dxi_lower_like(l, dxi_lower_run(l, step), dtype);
}

const dx_value *dxi_lower_cumsum(dxi_lowering *l, dx_dtype dtype, const dx_value *x, int64_t axis)
{
    static const dxi_rules_by_dtype rules = {"CumSum", "CumSum"};
    const size_t rank = dxi_lower_shape(l, x).rank, along = dxi_lower_axis(l, axis, rank);
    if (rank == 0 || !rule_for(&rules, dtype))
        return dxi_lower_like(l, x, dtype);
    x = dxi_lower_cast(l, x, dtype);
    return DXI_APPLY(l, "CumSum", x, dxi_lower_scalar(l, DX_INT64, DXI_N(along)));
}

const dx_value *dxi_lower_topk(dxi_lowering *l, const dx_value *x, const dx_expr *k, int64_t axis)
{
    const size_t rank = dxi_lower_shape(l, x).rank, along = dxi_lower_axis(l, axis, rank);
    if (rank == 0)
        return x;
    const dx_value *scores = dxi_lower_as_float(l, x);
    dx_node *step = DXI_STEP(l, "TopK", scores, dxi_lower_vector(l, &DXI_SIZES(k)));
    dx_node_set_int(step, "axis", (int64_t)along);
    return dxi_lower_like(l, dx_step_infer(l->site, step, 2), dxi_dtype_of_value(x));
}

/* Products. */

static dx_dtype dtype_for_products(const dx_value *first)
{
    const dx_dtype dtype = dxi_dtype_of_value(first);
    return dxi_is_float_dtype(dtype) || dxi_is_integer_dtype(dtype) ? dtype : DX_FLOAT32;
}

const dx_value *dxi_lower_matmul(dxi_lowering *l, const dx_value *a, const dx_value *b)
{
    const dx_dtype dtype = dtype_for_products(a);
    const dx_value *left = dxi_lower_cast(l, a, dtype);
    return dxi_lower_cast(l, DXI_APPLY(l, "MatMul", left, dxi_lower_cast(l, b, dtype)),
                          dxi_dtype_of_value(a));
}

const dx_value *dxi_lower_einsum(dxi_lowering *l, const char *equation, const dx_value *const *operands,
                                 size_t count)
{
    const dx_value **alike = dxi_lower_value_list(l, count), *first = count ? operands[0] : NULL;
    for (size_t i = 0; alike && i < count; i++)
        alike[i] = dxi_lower_cast(l, operands[i], dtype_for_products(first));
    dx_node *step = dx_step_new(l->site, "Einsum", alike, count);
    dx_node_set_string(step, "equation", equation);
    return dxi_lower_cast(l, dxi_lower_run(l, step), dxi_dtype_of_value(first));
}

const dx_value *dxi_lower_add_bias(dxi_lowering *l, const dx_value *x, const dx_value *bias)
{
    if (!bias)
        return x;
    const dx_shape shape = dxi_lower_shape(l, x);
    DXI_APPLY(l, "broadcast_to", bias, dxi_lower_vector(l, &shape));
    return dxi_lower_like(l, x, dxi_dtype_of_value(x));
}
