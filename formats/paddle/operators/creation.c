/* Operators that make a tensor from sizes and numbers, and those that give sizes. */
#include "formats/paddle/operators.h"

static dx_dtype own_dtype(dxi_lowering *l)
{
    return dxi_paddle_dtype(l, DX_DTYPE_UNKNOWN);
}

static dx_dtype dtype_or_first(dxi_lowering *l)
{
    return dxi_paddle_dtype(l, dxi_paddle_first_dtype(l));
}

/* Sizes. */

static const dx_value *shape64(dxi_lowering *l)
{
    return DXI_APPLY(l, "Shape", DXI_OPERAND(0));
}

static const dx_value *shape32(dxi_lowering *l)
{
    return dxi_lower_cast(l, shape64(l), DX_INT32);
}

static const dx_value *numel(dxi_lowering *l)
{
    return DXI_APPLY(l, "Size", DXI_OPERAND(0));
}

static const dx_value *is_empty(dxi_lowering *l)
{
    return DXI_APPLY(l, "Equal", numel(l), dxi_lower_scalar(l, DX_INT64, DXI_N(0)));
}

/* Constants. */

static const dx_value *full(dxi_lowering *l)
{
    const dx_shape shape = dxi_paddle_ints(l, "shape");
    return dxi_lower_full(l, &shape, dxi_paddle_scalar(l, own_dtype(l), dx_attr_float(l->site, "value", 0)));
}

static const dx_value *full_int_array(dxi_lowering *l)
{
    const dx_ints value = dx_attr_ints(l->site, "value");
    static const int64_t none = 0;
    const int64_t count = (int64_t)value.count;
    const dx_value *list =
        dxi_lower_typed(l, dx_constant_type(l->ctx, DX_INT64, &count, 1, count ? value.items : &none));
    return dxi_lower_cast(l, list, dxi_paddle_dtype(l, DX_INT64));
}

static const dx_value *assign_value(dxi_lowering *l)
{
    return dxi_paddle_listed_values(l, own_dtype(l));
}

static const dx_value *full_with_tensor(dxi_lowering *l)
{
    const dx_shape shape = dxi_paddle_list(l, 1, "shape");
    return dxi_lower_full(l, &shape, dxi_lower_cast(l, DXI_OPERAND(0), own_dtype(l)));
}

static const dx_value *full_like(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_shape(l, DXI_OPERAND(0));
    return dxi_lower_full(l, &shape, dxi_lower_cast(l, DXI_OPERAND(1), dtype_or_first(l)));
}

static const dx_value *of_shape(dxi_lowering *l)
{
    const dx_shape shape = dxi_paddle_list(l, 0, "shape");
    return dxi_lower_tensor(l, own_dtype(l), &shape);
}

static const dx_value *like(dxi_lowering *l)
{
    return dxi_lower_like(l, DXI_OPERAND(0), dtype_or_first(l));
}

static const dx_value *full_batch_size_like(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    dx_shape shape = dxi_paddle_ints(l, "shape");
    const size_t to = dx_resolve_axis(l->site, DXI_INTEGER("output_dim_idx"), shape.rank);
    shape.dims[to] = x.dims[dx_resolve_axis(l->site, DXI_INTEGER("input_dim_idx"), x.rank)];
    return dxi_lower_full(l, &shape, dxi_paddle_scalar(l, own_dtype(l), dx_attr_float(l->site, "value", 0)));
}

/* Progressions and the rest. */

/* Returns NULL if the numbers are not tracked. */
static const dx_expr *count_in_float32(dxi_lowering *l, const dx_value *start, const dx_value *end,
                                       const dx_value *step)
{
    const dx_value *steps = DXI_APPLY(l, "Ceil", DXI_APPLY(l, "Div", DXI_APPLY(l, "Sub", end, start), step));
    const dx_exprs count = dxi_lower_contents(l, dxi_lower_cast(l, steps, DX_INT64));
    return count.count == 1 ? dx_max(l->ctx, count.items[0], DXI_N(0)) : NULL;
}

static bool is_constant_fraction(dxi_lowering *l, const dx_value *number)
{
    const dx_exprs own = dx_type_contents(dx_value_type(number)),
                   truncated = dx_type_contents(dx_value_type(dxi_lower_cast(l, number, DX_INT64)));
    return own.count == 1 && truncated.count == 1 && dx_expr_kind(truncated.items[0]) == DX_INTEGER &&
           truncated.items[0] != own.items[0];
}

/* Paddle counts in the result's dtype, where Range does in float64. */
static const dx_value *arange(dxi_lowering *l)
{
    const dx_dtype dtype = own_dtype(l);
    const dx_value *start = dxi_lower_cast(l, DXI_OPERAND(0), dtype),
                   *end = dxi_lower_cast(l, DXI_OPERAND(1), dtype),
                   *step = dxi_lower_cast(l, DXI_OPERAND(2), dtype);
    const bool may_round =
        dtype == DX_FLOAT32 &&
        (is_constant_fraction(l, start) || is_constant_fraction(l, end) || is_constant_fraction(l, step));
    const dx_expr *count = may_round ? count_in_float32(l, start, end, step) : NULL;
    return count ? dxi_lower_tensor(l, dtype, &DXI_SIZES(count))
                 : dxi_lower_range(l, start, end, step, dtype);
}

static const dx_value *evenly_spaced(dxi_lowering *l)
{
    return dxi_lower_tensor(l, own_dtype(l), &DXI_SIZES(dxi_paddle_number(l, 2, "num")));
}

static const dx_value *eye(dxi_lowering *l)
{
    const dx_expr *rows = dxi_paddle_number(l, 0, "num_rows"),
                  *columns = dxi_paddle_number(l, 1, "num_columns");
    return dxi_lower_tensor(l, own_dtype(l), &DXI_SIZES(rows, columns == DXI_N(-1) ? rows : columns));
}

static const dx_value *randperm(dxi_lowering *l)
{
    return dxi_lower_tensor(l, own_dtype(l), &DXI_SIZES(DXI_N(DXI_INTEGER("n"))));
}

static const dx_value *multinomial(dxi_lowering *l)
{
    dx_shape shape = dxi_lower_ranked(l, DXI_OPERAND(0), 1, 2);
    const dx_expr *samples = dxi_paddle_number(l, 1, "num_samples");
    if (!dxi_lowering_ok(l))
        return NULL;
    if (!DXI_FLAG("replacement"))
        dx_require(l->site, dx_le(l->ctx, samples, shape.dims[shape.rank - 1]),
                   "cannot draw more samples than there are classes");
    shape.dims[shape.rank - 1] = samples;
    return dxi_lower_tensor(l, DX_INT64, &shape);
}

static const dx_value *with_last_axis(dxi_lowering *l, const dx_expr *size, dx_dtype dtype)
{
    dx_shape shape = dxi_lower_shape(l, DXI_OPERAND(0));
    dx_shape_append(l->ctx, &shape, size);
    return dxi_lower_tensor(l, dtype, &shape);
}

static const dx_value *one_hot(dxi_lowering *l)
{
    const dx_expr *classes = dxi_paddle_number(l, 1, "num_classes");
    dxi_paddle_require_classes(l, DXI_OPERAND(0), classes);
    return with_last_axis(l, classes, DX_FLOAT32);
}

/* A negative length stands for the greatest element. */
static const dx_value *sequence_mask(dxi_lowering *l)
{
    const dx_expr *length = dxi_paddle_number(l, 1, "max_len");
    if (dxi_lower_holds(l, dx_lt(l->ctx, length, DXI_N(0))))
        length = dx_fresh_size(l->site, NULL, NULL);
    return with_last_axis(l, length, dx_attr_dtype(l->site, "out_dtype", DX_INT64));
}

static const dxi_paddle_row rows[] = {
    {"arange", arange, .is_misrecorded = true},
    {"assign_value", assign_value},
    {"empty", of_shape},
    {"empty_like", like},
    {"eye", eye},
    {"fill", full_like},
    {"full", full, .is_misrecorded = true},
    {"full_batch_size_like", full_batch_size_like},
    {"full_int_array", full_int_array},
    {"full_like", full_like},
    {"full_with_tensor", full_with_tensor},
    {"gaussian", of_shape},
    {"is_empty", is_empty},
    {"linspace", evenly_spaced},
    {"logspace", evenly_spaced},
    {"multinomial", multinomial},
    {"numel", numel},
    {"one_hot", one_hot},
    {"randint", of_shape},
    {"randperm", randperm},
    {"sequence_mask", sequence_mask},
    {"shape", shape32},
    {"shape64", shape64},
    {"truncated_gaussian_random", of_shape},
    {"uniform", of_shape},
};

DXI_PADDLE_FAMILY(creation, rows);
