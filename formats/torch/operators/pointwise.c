/* Operators on single elements, which broadcast and promote their operands. */
#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/torch/promotion.h"

#include <string.h>

#define UNARY "self input"
#define BINARY UNARY " other exponent"

enum { MOST_OPERANDS = 4 };

typedef enum result_kind {
    PROMOTED,
    FLOATING,  /* Integers become floats. */
    REAL,      /* A complex number gives its parts' dtype. */
    ANGLE,     /* Both of those. */
    DOUBLE,    /* All is computed in 64 bits. */
    COMPARED,  /* The operands are promoted, and the result is bool. */
    LOGICAL,   /* The operands are made bool. */
    FROM_SELF, /* The other operands do not count. */
} result_kind;

typedef struct pointwise {
    result_kind result;
    const char *operands;
    dxi_rules_by_dtype rules;
} pointwise;

static dx_dtype working_dtype(dxi_lowering *l, const pointwise *how)
{
    const dx_dtype dtype = dxi_result_dtype(l, how->result == FROM_SELF ? UNARY : how->operands);
    if (how->result == DOUBLE)
        return dxi_promote_dtypes(dtype, DX_FLOAT64);
    if (how->result == LOGICAL)
        return DX_BOOL;
    return how->result == FLOATING || how->result == ANGLE ? dxi_floating_dtype(dtype) : dtype;
}

static const dx_value *apply(dxi_lowering *l, const pointwise *how)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    const dx_value *operands[MOST_OPERANDS];
    size_t count = 0;
    for (size_t i = 0; i < node->argument_count && count < MOST_OPERANDS; i++) {
        const char *name = node->arguments[i].name;
        operands[count] = dxi_has_word(how->operands, name, strlen(name)) ? dxi_arg_at(l, i) : NULL;
        count += operands[count] != NULL;
    }
    const dx_dtype dtype = working_dtype(l, how);
    const dx_dtype result = how->result == COMPARED                       ? DX_BOOL
                            : how->result == REAL || how->result == ANGLE ? dxi_real_dtype(dtype)
                                                                          : dtype;
    return dxi_lower_elementwise(l, &how->rules, dtype, result, operands, count);
}

static const dx_value *lower_pointwise(dxi_lowering *l)
{
    return apply(l, dxi_torch_variant(l));
}

static const dx_value *combine(dxi_lowering *l, const dxi_rules_by_dtype *rules, dx_dtype dtype,
                               const dx_value *a, const dx_value *b)
{
    return dxi_lower_elementwise(l, rules, dtype, dtype, DXI_VALUES(a, b));
}

static const pointwise add = {PROMOTED, BINARY, {"Add", "Add", "Or"}},
                       subtract = {PROMOTED, BINARY, {"Sub", "Sub"}},
                       multiply = {PROMOTED, BINARY, {"Mul", "Mul", "And"}},
                       divide = {FLOATING, BINARY, {"Div"}},
                       maximum = {PROMOTED, BINARY, {"Max", "Max", "Or"}},
                       minimum = {PROMOTED, BINARY, {"Min", "Min", "And"}},
                       equal = {COMPARED, BINARY, {"Equal", "Equal", "Equal"}};

static const dx_value *scaled_sum(dxi_lowering *l, const pointwise *how, const char *first,
                                  const char *scaled)
{
    const dx_dtype dtype = working_dtype(l, how);
    const dx_value *a = dxi_arg(l, first), *b = dxi_arg(l, scaled);
    if (dxi_has_arg(l, "alpha"))
        b = combine(l, &multiply.rules, dtype, b, dxi_arg(l, "alpha"));
    return combine(l, &how->rules, dtype, a, b);
}

static const dx_value *lower_sum(dxi_lowering *l)
{
    return scaled_sum(l, dxi_torch_variant(l), "self", "other");
}

static const dx_value *lower_reversed_difference(dxi_lowering *l)
{
    return scaled_sum(l, &subtract, "other", "self");
}

static const dx_value *lower_floor_divide(dxi_lowering *l)
{
    const dx_value *a = dxi_arg_self(l);
    return dxi_lower_floor_divide(l, dxi_result_dtype(l, BINARY), a, dxi_arg(l, "other"));
}

static const dx_value *lower_divide(dxi_lowering *l)
{
    static const pointwise truncating = {PROMOTED, BINARY, {.integers = "Div"}};
    const char *mode = dxi_arg_string(l, "rounding_mode", NULL);
    return !mode                        ? apply(l, &divide)
           : strcmp(mode, "floor") == 0 ? lower_floor_divide(l)
                                        : apply(l, &truncating);
}

static const dx_value *lower_not_equal(dxi_lowering *l)
{
    return DXI_APPLY(l, "Not", apply(l, &equal));
}

static const dx_value *lower_clamp(dxi_lowering *l)
{
    const dx_dtype dtype = dxi_result_dtype(l, "self min max");
    const dx_value *x = dxi_arg_self(l);
    if (dxi_has_arg(l, "min"))
        x = combine(l, &maximum.rules, dtype, x, dxi_arg(l, "min"));
    return dxi_has_arg(l, "max") ? combine(l, &minimum.rules, dtype, x, dxi_arg(l, "max")) : x;
}

static const dx_value *lower_square(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_dtype dtype = dxi_dtype_of_value(x);
    return combine(l, &multiply.rules, dtype == DX_BOOL ? DX_INT64 : dtype, x, x);
}

static const dx_value *lower_where(dxi_lowering *l)
{
    const dx_value *condition = dxi_arg_self(l), *a = dxi_arg(l, "self");
    return dxi_lower_where(l, dxi_result_dtype(l, BINARY), condition, a, dxi_arg(l, "other"));
}

static const dx_value *lower_masked_fill(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *mask = dxi_arg(l, "mask");
    return dxi_lower_where(l, dxi_dtype_of_value(x), mask, dxi_arg(l, "value"), x);
}

static const dx_value *lower_frexp(dxi_lowering *l)
{
    dxi_give_output(l, 1, dxi_lower_like(l, dxi_arg_self(l), DX_INT32));
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

static const dx_value *lower_prelu(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_shape(l, x), weight = dxi_lower_ranked(l, dxi_arg(l, "weight"), 0, 1);
    const dx_expr *channels = shape.rank > 1 ? shape.dims[1] : DXI_N(1),
                  *count = dxi_lower_volume(l, &weight, 0, 1);
    dx_require(l->site, dx_or(l->ctx, dx_eq(l->ctx, count, DXI_N(1)), dx_eq(l->ctx, count, channels)),
               "the weight must have one element, or one for each channel");
    return dxi_lower_same_type(l, x);
}

/* Its second output, if any, is like the first, in this dtype or else in the input's. */
static const dx_value *lower_noisy(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_dtype *second = dxi_torch_variant(l);
    dxi_give_output(l, 1, dxi_lower_like(l, x, second ? *second : dxi_dtype_of_value(x)));
    return dxi_lower_same_type(l, x);
}

#define HOW(...)                        \
    lower_pointwise, &(const pointwise) \
    {                                   \
        __VA_ARGS__                     \
    }

static const dxi_torch_operator_row rows[] = {
    {"add", lower_sum, &add},
    {"sub subtract", lower_sum, &subtract},
    {"rsub", lower_reversed_difference},
    {"mul multiply", lower_pointwise, &multiply},
    {"div divide true_divide", lower_divide},
    {"floor_divide", lower_floor_divide},
    {"remainder", HOW(PROMOTED, BINARY, {.integers = "Mod"})},
    {"pow", HOW(PROMOTED, BINARY, {"Pow", "Pow"})},
    {"float_power", HOW(DOUBLE, BINARY)},
    {"square", lower_square},
    {"maximum fmax max.other max.out", lower_pointwise, &maximum},
    {"minimum fmin min.other min.out", lower_pointwise, &minimum},
    {"clamp clamp_max clamp_min clip", lower_clamp},
    {"fmod gcd heaviside lcm nextafter", HOW(PROMOTED, BINARY " values")},
    {"addcdiv addcmul", HOW(PROMOTED, "self tensor1 tensor2")},
    {"lerp", HOW(FROM_SELF, "self end weight")},
    {"arctan2 atan2 copysign hypot igamma igammac ldexp logaddexp logaddexp2 special_xlog1py special_xlogy "
     "special_zeta xlogy",
     HOW(FLOATING, BINARY)},

    {"eq", lower_pointwise, &equal},
    {"ne not_equal", lower_not_equal},
    {"lt less", HOW(COMPARED, BINARY, {"Less", "Less"})},
    {"le less_equal", HOW(COMPARED, BINARY, {"LessOrEqual", "LessOrEqual"})},
    {"gt greater", HOW(COMPARED, BINARY, {"Greater", "Greater"})},
    {"ge greater_equal", HOW(COMPARED, BINARY, {"GreaterOrEqual", "GreaterOrEqual"})},
    {"isclose isfinite isinf isnan isneginf isposinf isreal signbit", HOW(COMPARED, BINARY)},

    {"logical_and", HOW(LOGICAL, BINARY, {.bools = "And"})},
    {"logical_or", HOW(LOGICAL, BINARY, {.bools = "Or"})},
    {"logical_xor", HOW(LOGICAL, BINARY, {.bools = "Xor"})},
    {"logical_not", HOW(LOGICAL, UNARY, {.bools = "Not"})},
    {"bitwise_and __and__ __iand__", HOW(PROMOTED, BINARY, {NULL, "BitwiseAnd", "And"})},
    {"bitwise_or __or__ __ior__", HOW(PROMOTED, BINARY, {NULL, "BitwiseOr", "Or"})},
    {"bitwise_xor __xor__ __ixor__", HOW(PROMOTED, BINARY, {NULL, "BitwiseXor", "Xor"})},
    {"bitwise_not", HOW(PROMOTED, UNARY, {NULL, "BitwiseNot", "Not"})},
    {"bitwise_left_shift bitwise_right_shift __lshift__ __rshift__ __ilshift__ __irshift__",
     HOW(PROMOTED, BINARY)},
    {"where.self where.Scalar where.ScalarOther where.ScalarSelf", lower_where},
    {"masked_fill", lower_masked_fill},

    {"abs absolute", HOW(REAL, UNARY, {"Abs", "Abs"})},
    {"neg negative", HOW(PROMOTED, UNARY, {"Neg", "Neg"})},
    {"sign sgn", HOW(PROMOTED, UNARY, {"Sign", "Sign"})},
    {"floor", HOW(PROMOTED, UNARY, {"Floor", "Identity"})},
    {"ceil", HOW(PROMOTED, UNARY, {"Ceil", "Identity"})},
    {"round.default", HOW(PROMOTED, UNARY, {"Round", "Identity"})},
    {"relu", HOW(PROMOTED, UNARY, {"Relu", "Relu"})},
    {"sqrt", HOW(FLOATING, UNARY, {"Sqrt"})},
    {"reciprocal", HOW(FLOATING, UNARY, {"Reciprocal"})},
    {"angle", HOW(ANGLE, UNARY)},
    {"frexp", lower_frexp},
    {"_conj_physical celu conj_physical elu fix frac gelu hardshrink hardsigmoid hardswish hardtanh "
     "leaky_relu "
     "log_sigmoid mish nan_to_num relu6 round rrelu selu silu softplus softshrink threshold trunc",
     HOW(PROMOTED, UNARY)},
    {"acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh cos cosh deg2rad digamma "
     "erf erfc "
     "erfinv exp exp2 expm1 i0 lgamma log log10 log1p log2 logit mvlgamma polygamma rad2deg rsqrt sigmoid "
     "sin sinc "
     "sinh special_digamma special_entr special_erf special_erfc special_erfcx special_erfinv special_expit "
     "special_expm1 special_gammaln special_i0 special_i0e special_i1 special_i1e special_log1p "
     "special_log_ndtr "
     "special_logit special_ndtr special_ndtri tan tanh",
     HOW(FLOATING, UNARY)},
    {"prelu", lower_prelu},
    {"native_dropout", lower_noisy, &(const dx_dtype){DX_BOOL}},
    {"rrelu_with_noise rrelu_with_noise_functional", lower_noisy},
};

const dxi_torch_family dxi_torch_pointwise = {rows, DX_COUNT(rows)};
