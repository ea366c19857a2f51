/* Operators that work element by element. Paddle saves its type promotion as casts, so there is none here. */
#include "formats/paddle/operators.h"

#define RULES(...) (&(const dxi_rules_by_dtype){__VA_ARGS__})

static const dx_value *apply(dxi_lowering *l, const dxi_rules_by_dtype *rules, const dx_value *a,
                             const dx_value *b)
{
    const dx_dtype dtype = dxi_dtype_of_value(a);
    return dxi_lower_elementwise(l, rules, dtype, dtype, DXI_VALUES(a, b));
}

/* One operand. */

static const dx_value *unary(dxi_lowering *l)
{
    return dxi_lower_elementwise(l, dxi_paddle_row_data(l), dxi_paddle_first_dtype(l),
                                 dxi_paddle_first_dtype(l), DXI_VALUES(DXI_OPERAND(0)));
}

/* Integers become float32. */
static const dx_value *to_float(dxi_lowering *l)
{
    const dx_dtype dtype =
        dxi_is_integer_dtype(dxi_paddle_first_dtype(l)) ? DX_FLOAT32 : dxi_paddle_first_dtype(l);
    return dxi_lower_elementwise(l, dxi_paddle_row_data(l), dtype, dtype, DXI_VALUES(DXI_OPERAND(0)));
}

/* Complex numbers become real. */
static const dx_value *to_real(dxi_lowering *l)
{
    const dx_dtype dtype = dxi_paddle_first_dtype(l);
    if (dxi_is_complex_dtype(dtype))
        return dxi_lower_like(l, DXI_OPERAND(0), dtype == DX_COMPLEX64 ? DX_FLOAT32 : DX_FLOAT64);
    return unary(l);
}

static const dx_value *test(dxi_lowering *l)
{
    return dxi_lower_like(l, DXI_OPERAND(0), DX_BOOL);
}

static const dx_value *logical_not(dxi_lowering *l)
{
    return dxi_lower_elementwise(l, RULES(.bools = "Not"), DX_BOOL, DX_BOOL, DXI_VALUES(DXI_OPERAND(0)));
}

static const dx_value *identity(dxi_lowering *l)
{
    return DXI_APPLY(l, "Identity", DXI_OPERAND(0));
}

static const dx_value *cast(dxi_lowering *l)
{
    dxi_lower_shape(l, DXI_OPERAND(0));
    return dxi_lower_cast(l, DXI_OPERAND(0), dxi_paddle_dtype(l, DX_DTYPE_UNKNOWN));
}

/* Paddle 3.0 rounds a half away from 0, and 3.3 to even. */
static const dx_value *round_half(dxi_lowering *l)
{
    if (dxi_paddle_op_of(l)->version < DXI_PADDLE_3_3 || DXI_FLAG("decimals"))
        return dxi_paddle_same_shape(l);
    return unary(l);
}

static const dx_value *truncate(dxi_lowering *l)
{
    const dx_value *x = DXI_OPERAND(0);
    if (!dx_type_contents(dx_value_type(x)).items)
        return dxi_paddle_same_shape(l);
    return dxi_lower_cast(l, dxi_lower_cast(l, x, DX_INT64), dxi_paddle_first_dtype(l));
}

static const dx_value *square(dxi_lowering *l)
{
    return apply(l, RULES("Mul", "Mul"), DXI_OPERAND(0), DXI_OPERAND(0));
}

static const dx_value *dropout(dxi_lowering *l)
{
    dxi_paddle_give(l, 1, dxi_lower_like(l, DXI_OPERAND(0), DX_UINT8));
    return dxi_paddle_same_shape(l);
}

/* One operand, and numbers. Those take its dtype first, so a scale of 0.5 is 0 for integers. */

static const dx_value *number_attribute(dxi_lowering *l, const char *name, double fallback)
{
    return dxi_paddle_scalar(l, dxi_paddle_first_dtype(l), dx_attr_float(l->site, name, fallback));
}

static const dx_value *number_operand(dxi_lowering *l, size_t operand)
{
    const dx_value *number = dxi_lower_reshape(l, DXI_OPERAND(operand), &(dx_shape){0}, false);
    return dxi_lower_cast(l, number, dxi_paddle_first_dtype(l));
}

static const dx_value *scale(dxi_lowering *l)
{
    const dx_value *x = DXI_OPERAND(0), *factor = number_operand(l, 1);
    if (dx_attr_float(l->site, "bias", 0) == 0)
        return apply(l, RULES("Mul", "Mul"), x, factor);
    const dx_value *bias = number_attribute(l, "bias", 0);
    if (dx_attr_int(l->site, "bias_after_scale", 1))
        return apply(l, RULES("Add", "Add"), apply(l, RULES("Mul", "Mul"), x, factor), bias);
    return apply(l, RULES("Mul", "Mul"), apply(l, RULES("Add", "Add"), x, bias), factor);
}

static const dx_value *increment(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0));
    dxi_paddle_require_equal(l, dxi_lower_volume(l, &x, 0, x.rank), DXI_N(1),
                             "the input must have one element");
    return apply(l, RULES("Add", "Add"), DXI_OPERAND(0), number_attribute(l, "value", 1));
}

static const dx_value *power(dxi_lowering *l)
{
    const double exponent = dx_attr_float(l->site, "y", 1);
    if (dxi_is_integer_dtype(dxi_paddle_first_dtype(l)) &&
        !dx_expr_int64(dx_exact_float(l->ctx, exponent), &(int64_t){0}))
        return dxi_paddle_same_shape(l);
    return apply(l, RULES("Pow", "Pow"), DXI_OPERAND(0), number_attribute(l, "y", 1));
}

static const dx_value *clip(dxi_lowering *l)
{
    const dx_value *raised = apply(l, RULES("Max", "Max"), DXI_OPERAND(0), number_operand(l, 1));
    return apply(l, RULES("Min", "Min"), raised, number_operand(l, 2));
}

/* Two operands or more. */

static dx_dtype common_dtype(dxi_lowering *l)
{
    const dx_dtype a = dxi_paddle_first_dtype(l), b = dxi_dtype_of_value(DXI_OPERAND(1));
    if (a && b && a != b)
        dx_note_unchecked(l->site, "its operands differ in dtype, which not every kernel of Paddle takes");
    return dxi_is_complex_dtype(b) && !dxi_is_complex_dtype(a) ? b : a;
}

static const dx_value *combine_as(dxi_lowering *l, dx_dtype dtype, dx_dtype result)
{
    return dxi_lower_elementwise(l, dxi_paddle_row_data(l), dtype, result,
                                 DXI_VALUES(DXI_OPERAND(0), DXI_OPERAND(1)));
}

static const dx_value *binary(dxi_lowering *l)
{
    const dx_dtype dtype = common_dtype(l);
    return combine_as(l, dtype, dtype);
}

static const dx_value *compare(dxi_lowering *l)
{
    return combine_as(l, common_dtype(l), DX_BOOL);
}

static const dx_value *not_equal(dxi_lowering *l)
{
    return DXI_APPLY(l, "Not", compare(l));
}

static const dx_value *logical(dxi_lowering *l)
{
    return combine_as(l, DX_BOOL, DX_BOOL);
}

static const dx_value *floor_divide(dxi_lowering *l)
{
    return dxi_lower_floor_divide(l, common_dtype(l), DXI_OPERAND(0), DXI_OPERAND(1));
}

static const dx_value *make_complex(dxi_lowering *l)
{
    return combine_as(l, dxi_paddle_first_dtype(l),
                      dxi_paddle_first_dtype(l) == DX_FLOAT64 ? DX_COMPLEX128 : DX_COMPLEX64);
}

static const dx_value *ternary(dxi_lowering *l)
{
    return dxi_lower_elementwise(l, NULL, dxi_paddle_first_dtype(l), dxi_paddle_first_dtype(l),
                                 DXI_VALUES(DXI_OPERAND(0), DXI_OPERAND(1), DXI_OPERAND(2)));
}

static const dx_value *where(dxi_lowering *l)
{
    const dx_value *a = DXI_OPERAND(1);
    return dxi_lower_where(l, dxi_dtype_of_value(a), DXI_OPERAND(0), a, DXI_OPERAND(2));
}

static const dx_value *masked_fill(dxi_lowering *l)
{
    return dxi_lower_where(l, dxi_paddle_first_dtype(l), DXI_OPERAND(1), DXI_OPERAND(2), DXI_OPERAND(0));
}

/* These do not broadcast. */

static const dx_value *add_n(dxi_lowering *l)
{
    const dxi_lower_values terms = dxi_paddle_vector(l, 0);
    const dx_value *sum = DXI_OPERAND(0);
    const dx_shape shape = dxi_lower_shape(l, sum);
    for (size_t i = 1; i < terms.count; i++) {
        dxi_paddle_require_shape(l, terms.items[i], &shape, "a term");
        sum = apply(l, RULES("Add", "Add"), sum, terms.items[i]);
    }
    return sum;
}

static const dx_value *arc_tangent(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0)),
                   y = dxi_lower_ranked(l, DXI_OPERAND(1), x.rank, x.rank);
    if (y.rank)
        dx_require(l->site, dx_le(l->ctx, x.dims[0], y.dims[0]),
                   "the second input is shorter than the first");
    for (size_t axis = 0; axis < y.rank; axis++)
        if (!dxi_lower_holds(l, dx_eq(l->ctx, x.dims[axis], y.dims[axis])))
            dx_note_unchecked(l->site, "its operands may differ in shape, which Paddle does not check");
    const dx_dtype dtype = dxi_paddle_first_dtype(l);
    return dxi_lower_tensor(l, dxi_is_integer_dtype(dtype) ? DX_FLOAT64 : dtype, &x);
}

static const dx_value *is_close(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_shape(l, DXI_OPERAND(0));
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &shape, "the second input");
    return test(l);
}

static const dx_value *all_close(dxi_lowering *l)
{
    is_close(l);
    return dxi_lower_scalar(l, DX_BOOL, NULL);
}

static const dx_value *equal_all(dxi_lowering *l)
{
    return dxi_lower_scalar(l, DX_BOOL, NULL);
}

#define SAME dxi_paddle_same_shape
static const dxi_paddle_row rows[] = {
    {"abs", to_real, RULES("Abs", "Abs")},
    {"acos", SAME},
    {"acosh", SAME},
    {"add", binary, RULES("Add", "Add")},
    {"add_n", add_n},
    {"allclose", all_close},
    {"angle", to_real},
    {"asin", SAME},
    {"asinh", SAME},
    {"assign", identity},
    {"assign_out", identity},
    {"atan", SAME},
    {"atan2", arc_tangent},
    {"atanh", SAME},
    {"bernoulli", SAME},
    {"bitwise_and", binary, RULES(.bools = "And")},
    {"bitwise_left_shift", binary},
    {"bitwise_not", unary, RULES(NULL, "BitwiseNot", "Not")},
    {"bitwise_or", binary, RULES(.bools = "Or")},
    {"bitwise_right_shift", binary},
    {"bitwise_xor", binary, RULES(.bools = "Xor")},
    {"cast", cast},
    {"ceil", unary, RULES("Ceil", "Identity")},
    {"celu", SAME},
    {"clip", clip},
    {"clip_by_norm", SAME},
    {"complex", make_complex},
    {"conj", SAME},
    {"copysign", binary},
    {"cos", SAME},
    {"cosh", SAME},
    {"dequantize_linear", SAME},
    {"digamma", SAME},
    {"divide", binary, RULES("Div", "Div")},
    {"dropout", dropout},
    {"elementwise_pow", binary, RULES("Pow", "Pow")},
    {"elu", SAME},
    {"equal", compare, RULES("Equal", "Equal", "Equal")},
    {"equal_all", equal_all},
    {"erf", SAME},
    {"erfinv", SAME},
    {"exp", to_float},
    {"expm1", to_float},
    {"exponential", SAME},
    {"fake_channel_wise_dequantize_max_abs", SAME},
    {"fake_channel_wise_quantize_abs_max", SAME},
    {"fake_channel_wise_quantize_dequantize_abs_max", SAME},
    {"fake_dequantize_max_abs", SAME},
    {"fake_quantize_abs_max", SAME},
    {"fake_quantize_dequantize_abs_max", SAME},
    {"fake_quantize_dequantize_moving_average_abs_max", SAME},
    {"fake_quantize_moving_average_abs_max", SAME},
    {"fake_quantize_range_abs_max", SAME},
    {"fetch", identity},
    {"fill_diagonal", SAME},
    {"floor", unary, RULES("Floor", "Identity")},
    {"floor_divide", floor_divide},
    {"fmax", binary},
    {"fmin", binary},
    {"fused_softmax_mask_upper_triangle", SAME},
    {"gammaln", SAME},
    {"gaussian_inplace", SAME},
    {"gelu", SAME},
    {"greater_equal", compare, RULES("GreaterOrEqual", "GreaterOrEqual")},
    {"greater_than", compare, RULES("Greater", "Greater")},
    {"gumbel_softmax", SAME},
    {"hardshrink", SAME},
    {"hardsigmoid", SAME},
    {"hardswish", SAME},
    {"hardtanh", SAME},
    {"heaviside", binary},
    {"i0", SAME},
    {"i0e", SAME},
    {"i1", SAME},
    {"i1e", SAME},
    {"imag", to_real},
    {"increment", increment},
    {"isclose", is_close},
    {"isfinite", test},
    {"isinf", test},
    {"isnan", test},
    {"label_smooth", SAME},
    {"leaky_relu", SAME},
    {"lerp", ternary},
    {"less_equal", compare, RULES("LessOrEqual", "LessOrEqual")},
    {"less_than", compare, RULES("Less", "Less")},
    {"lgamma", SAME},
    {"log", to_float},
    {"log10", to_float},
    {"log1p", to_float},
    {"log2", to_float},
    {"logical_and", logical, RULES(.bools = "And")},
    {"logical_not", logical_not},
    {"logical_or", logical, RULES(.bools = "Or")},
    {"logical_xor", logical, RULES(.bools = "Xor")},
    {"logit", SAME},
    {"logsigmoid", SAME},
    {"masked_fill", masked_fill},
    {"maximum", binary, RULES("Max", "Max")},
    {"memcpy", identity},
    {"memcpy_d2h", identity},
    {"memcpy_h2d", identity},
    {"minimum", binary, RULES("Min", "Min")},
    {"mish", SAME},
    {"moving_average_abs_max_scale", SAME},
    {"multiply", binary, RULES("Mul", "Mul")},
    {"nextafter", binary},
    {"not_equal", not_equal, RULES("Equal", "Equal", "Equal")},
    {"poisson", SAME},
    {"polygamma", SAME},
    {"pow", power},
    {"print", identity},
    {"quantize_linear", SAME},
    {"real", to_real},
    {"reciprocal", unary, RULES("Reciprocal")},
    {"relu", unary, RULES("Relu", "Relu")},
    {"relu6", SAME},
    {"remainder", binary, RULES(NULL, "Mod")},
    {"renorm", SAME},
    {"rint", SAME},
    {"round", round_half, RULES("Round", "Identity")},
    {"rrelu", SAME},
    {"rsqrt", SAME},
    {"scale", scale},
    {"selu", SAME},
    {"share_data", identity},
    {"sigmoid", SAME},
    {"sign", unary, RULES("Sign", "Sign")},
    {"silu", SAME},
    {"sin", SAME},
    {"sinh", SAME},
    {"softplus", SAME},
    {"softshrink", SAME},
    {"softsign", SAME},
    {"sqrt", unary, RULES("Sqrt")},
    {"square", square},
    {"stanh", SAME},
    {"subtract", binary, RULES("Sub", "Sub")},
    {"swish", SAME},
    {"tan", SAME},
    {"tanh", SAME},
    {"tanh_shrink", SAME},
    {"thresholded_relu", SAME},
    {"trunc", truncate},
    {"trunc_divide", binary, RULES(NULL, "Div")},
    {"uniform_inplace", SAME},
    {"where", where},
};

DXI_PADDLE_FAMILY(elementwise, rows);
