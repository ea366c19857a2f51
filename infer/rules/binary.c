/* Operators that broadcast two or more tensors together. */
#include "infer/rules/helpers/elementwise.h"
#include "infer/rules/helpers/roots.h"

enum { LARGEST_EXPONENT = 62 };

static const dx_expr *equal(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return dxi_compare_elements(math, DX_EQ, a, b);
}

static const dx_expr *less(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return dxi_compare_elements(math, DX_LT, a, b);
}

static const dx_expr *at_most(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return dxi_compare_elements(math, DX_LE, a, b);
}

static const dx_expr *greater(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return less(math, b, a);
}

static const dx_expr *at_least(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return at_most(math, b, a);
}

static const dx_expr *both(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    return dxi_truth_value(math, dx_and(ctx, dxi_is_true(ctx, a), dxi_is_true(ctx, b)));
}

static const dx_expr *either(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    return dxi_truth_value(math, dx_or(ctx, dxi_is_true(ctx, a), dxi_is_true(ctx, b)));
}

static const dx_expr *only_one(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    const dx_expr *p = dxi_is_true(ctx, a), *q = dxi_is_true(ctx, b);
    return dxi_truth_value(math, dx_or(ctx, dx_and(ctx, p, dx_not(ctx, q)), dx_and(ctx, dx_not(ctx, p), q)));
}

static const dx_expr *bitwise_and(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    int64_t x = 0, y = 0;
    return dx_expr_int64(a, &x) && dx_expr_int64(b, &y) ? dx_integer(math->ctx, x & y) : NULL;
}

static const dx_expr *bitwise_or(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    int64_t x = 0, y = 0;
    return dx_expr_int64(a, &x) && dx_expr_int64(b, &y) ? dx_integer(math->ctx, x | y) : NULL;
}

static const dx_expr *bitwise_xor(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    return dxi_math_sub(math, bitwise_or(math, a, b), bitwise_and(math, a, b));
}

static bool is_small_exponent(const dx_expr *number, int64_t *exponent)
{
    return dx_expr_int64(number, exponent) && *exponent >= 0 && *exponent <= LARGEST_EXPONENT;
}

static const dx_expr *shift_left(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    int64_t bits = 0;
    return is_small_exponent(b, &bits) ? dxi_math_mul(math, a, dx_integer(math->ctx, INT64_C(1) << bits))
                                       : NULL;
}

static const dx_expr *shift_right(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    int64_t bits = 0;
    return is_small_exponent(b, &bits) ? dx_floordiv(ctx, a, DXI_INT(INT64_C(1) << bits)) : NULL;
}

/* Libraries do not always give the nearest float, least of all for a square that lies midway between two. So
 * a power is tracked only where it is exact. A root is let through, as its whole part is right either way. */
static const dx_expr *float_power(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    dx_ctx *ctx = math->ctx;
    int64_t exponent = 0;
    if (dxi_is_constant(dx_add(ctx, b, b), 1))
        return dxi_square_root(math, a);
    math->exact = true;
    if (dxi_is_constant(b, -1))
        return dxi_math_div(math, DXI_INT(1), a);
    if (!is_small_exponent(b, &exponent) || (exponent > 3 && dx_expr_kind(a) != DX_INTEGER))
        return NULL;
    const dx_expr *result = DXI_INT(1);
    for (int64_t i = 0; i < exponent; i++)
        result = dx_mul(ctx, result, a);
    return dxi_stored(math, result);
}

/* Runtimes raise integers to a power as doubles. */
static const dx_expr *power(dxi_math *math, const dx_expr *a, const dx_expr *b)
{
    const bool of_integers = dxi_dtype_is(math->dtype, DXI_CLASS_INT);
    dxi_math floats = dxi_math_in(math->site, of_integers ? DX_FLOAT64 : math->dtype);
    const dx_expr *result = float_power(&floats, a, b);
    return of_integers ? dxi_stored(math, dxi_round_to_zero(math, result)) : result;
}

static const dxi_operation add_op = {NULL, dxi_math_add, {DXI_RISES, DXI_RISES}, .is_linear = true};
static const dxi_operation sub_op = {NULL, dxi_math_sub, {DXI_RISES, DXI_FALLS}, .is_linear = true};
static const dxi_operation mul_op = {NULL, dxi_math_mul, {DXI_SCALES, DXI_SCALES}, .is_linear = true};
static const dxi_operation div_op = {NULL, dxi_math_div, {DXI_SCALES}};
static const dxi_operation modulo_op = {NULL, dxi_math_mod};
static const dxi_operation remainder_op = {NULL, dxi_math_fmod};
static const dxi_operation pow_op = {NULL, power};
static const dxi_operation max_op = {NULL, dxi_math_max, {DXI_RISES, DXI_RISES}};
static const dxi_operation min_op = {NULL, dxi_math_min, {DXI_RISES, DXI_RISES}};
static const dxi_operation equal_op = {NULL, equal};
static const dxi_operation less_op = {NULL, less, {DXI_FALLS, DXI_RISES}};
static const dxi_operation at_most_op = {NULL, at_most, {DXI_FALLS, DXI_RISES}};
static const dxi_operation greater_op = {NULL, greater, {DXI_RISES, DXI_FALLS}};
static const dxi_operation at_least_op = {NULL, at_least, {DXI_RISES, DXI_FALLS}};
static const dxi_operation and_op = {NULL, both};
static const dxi_operation or_op = {NULL, either};
static const dxi_operation xor_op = {NULL, only_one};
static const dxi_operation bitwise_and_op = {NULL, bitwise_and};
static const dxi_operation bitwise_or_op = {NULL, bitwise_or};
static const dxi_operation bitwise_xor_op = {NULL, bitwise_xor};
static const dxi_operation shift_ops[] = {{NULL, shift_left}, {NULL, shift_right}};

/* onnxruntime looks at the divisors even if there is nothing to divide. */
static void require_divisors(dx_ctx *ctx, dx_site *site, const dx_shape *quotient)
{
    const dx_exprs divisors = dx_type_contents(dx_input_type(site, 1));
    const dx_expr *unused = dxi_is_empty(ctx, quotient);
    const dx_expr *least = dxi_known_extremes(site, 1).min;
    if (!divisors.items && !(least && dxi_holds(site, dx_ge(ctx, least, DXI_INT(1)))))
        dxi_trust_elements(site, dxi_input_value(site, 1), (dxi_demand){DXI_INT(1)},
                           "integer divisors that come from the data are not 0",
                           "integer divisors that come from sizes and constants may be 0");
    for (size_t i = 0; divisors.items && i < divisors.count; i++) {
        const dx_expr *divides = dx_ne(ctx, divisors.items[i], DXI_INT(0));
        if (!dxi_follows_onnxruntime(site))
            dx_require(site, dx_or(ctx, divides, unused), "cannot divide integers by 0");
        dxi_require_in_onnxruntime(site, divides, "cannot divide integers by 0");
    }
}

static void divide(dx_ctx *ctx, dx_site *site, const dxi_operation *operation)
{
    const dx_shape shape = dxi_broadcast_inputs(site);
    if (dxi_dtype_is(dxi_input_dtype(site, 1), DXI_CLASS_INT))
        require_divisors(ctx, site, &shape);
    dx_set_output(site, 0, &shape);
    dxi_apply_operation(site, &shape, operation);
}

static void infer_div(dx_ctx *ctx, dx_site *site)
{
    divide(ctx, site, &div_op);
}

static void infer_mod(dx_ctx *ctx, dx_site *site)
{
    const int64_t truncates = dx_attr_int(site, "fmod", 0);
    if (truncates != 0 && truncates != 1)
        dx_reject(site, "attribute `fmod` must be 0 or 1");
    if (!truncates && dx_site_version(site) < 28 && dxi_dtype_is(dxi_input_dtype(site, 0), DXI_CLASS_FLOAT))
        dx_reject(site, "attribute `fmod` must be 1 for floats before opset 28");
    divide(ctx, site, truncates ? &remainder_op : &modulo_op);
}

static void infer_bit_shift(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const size_t direction = DXI_ATTR_CHOICE(site, dx_attr_required(site, "direction"), "LEFT", "RIGHT");
    const dx_shape shape = dxi_broadcast_inputs(site);
    dx_set_output(site, 0, &shape);
    dxi_apply_operation(site, &shape, &shift_ops[direction]);
}

/* Max, Min, Sum and Mean did not broadcast at first. */
static void infer_equal_shapes(dx_ctx *ctx, dx_site *site)
{
    const dx_shape shape = dx_input_shape(site, 0);
    for (size_t input = 1; input < dx_input_count(site); input++)
        dxi_require_shape(site, input, "data", &shape);
    dxi_infer_same_shape(ctx, site);
}

static bool choose_elements(dx_ctx *ctx, dx_site *site, const dx_shape *shape)
{
    dxi_contents mask, a, b, y;
    if (!dxi_read_contents(site, 0, &mask) || !dxi_new_contents(site, shape, &y) ||
        !dxi_read_contents(site, 1, &a) || !dxi_read_contents(site, 2, &b))
        return false;
    for (size_t i = 0; i < y.count; i++) {
        int64_t at[DX_MAX_RANK];
        dxi_unravel_offset(&y, i, at);
        y.elements[i] =
            dxi_choose(ctx, site, dxi_is_true(ctx, dxi_broadcast_element(&mask, at, y.rank)),
                       dxi_broadcast_element(&a, at, y.rank), dxi_broadcast_element(&b, at, y.rank));
    }
    dxi_write_contents(site, 0, &y);
    return true;
}

static void infer_where(dx_ctx *ctx, dx_site *site)
{
    const dx_shape shape = dxi_broadcast_inputs(site);
    dx_set_output(site, 0, &shape);
    int64_t chosen = 0;
    if (choose_elements(ctx, site, &shape) || !dx_expr_int64(dxi_uniform_value(site, 0), &chosen))
        return;
    const dxi_extremes extremes = dxi_input_extremes(site, chosen ? 1 : 2);
    dxi_set_output_extremes(site, 0, (dxi_extremes){extremes.min, extremes.max});
}

#define WIDE "T:float|index|uint32|uint64, T -> T"
#define NUMBERS "T:number, T -> T"
#define COMPARISON "T:number, T -> bool"
#define LOGIC "bool, bool -> bool"
#define BITS "T:int, T -> T"
#define SOME_FLOATS "T:float... -> T"

static const dxi_op_def rows[] = {
    {"Add", 7, WIDE, dxi_infer_operation, &add_op},
    {"Add", 14, NUMBERS, dxi_infer_operation, &add_op},
    {"And", 7, LOGIC, dxi_infer_operation, &and_op},
    {"BitShift", 11, "T:unsigned, T -> T", infer_bit_shift, .attributes = "direction"},
    {"BitShift", 28, BITS, infer_bit_shift, .attributes = "direction"},
    {"BitwiseAnd", 18, BITS, dxi_infer_operation, &bitwise_and_op},
    {"BitwiseOr", 18, BITS, dxi_infer_operation, &bitwise_or_op},
    {"BitwiseXor", 18, BITS, dxi_infer_operation, &bitwise_xor_op},
    {"Div", 7, WIDE, infer_div},
    {"Div", 14, NUMBERS, infer_div},
    {"Equal", 7, "T:bool|index, T -> bool", dxi_infer_operation, &equal_op},
    {"Equal", 11, "T:bool|number, T -> bool", dxi_infer_operation, &equal_op},
    {"Equal", 19, "T:bool|number|string, T -> bool", dxi_infer_operation, &equal_op},
    {"Greater", 7, "T:float, T -> bool", dxi_infer_operation, &greater_op},
    {"Greater", 9, COMPARISON, dxi_infer_operation, &greater_op},
    {"GreaterOrEqual", 12, COMPARISON, dxi_infer_operation, &at_least_op},
    {"Less", 7, "T:float, T -> bool", dxi_infer_operation, &less_op},
    {"Less", 9, COMPARISON, dxi_infer_operation, &less_op},
    {"LessOrEqual", 12, COMPARISON, dxi_infer_operation, &at_most_op},
    {"Max", 1, SOME_FLOATS, infer_equal_shapes},
    {"Max", 8, SOME_FLOATS, dxi_infer_operation, &max_op},
    {"Max", 12, "T:number... -> T", dxi_infer_operation, &max_op},
    {"Mean", 1, SOME_FLOATS, infer_equal_shapes},
    {"Mean", 8, SOME_FLOATS, dxi_infer_broadcast},
    {"Min", 1, SOME_FLOATS, infer_equal_shapes},
    {"Min", 8, SOME_FLOATS, dxi_infer_operation, &min_op},
    {"Min", 12, "T:number... -> T", dxi_infer_operation, &min_op},
    {"Mod", 10, NUMBERS, infer_mod, .attributes = "fmod"},
    {"Mul", 7, WIDE, dxi_infer_operation, &mul_op},
    {"Mul", 14, NUMBERS, dxi_infer_operation, &mul_op},
    {"Or", 7, LOGIC, dxi_infer_operation, &or_op},
    {"Pow", 7, "T:float, T -> T", dxi_infer_operation, &pow_op},
    {"Pow", 12, "T:float|index, number -> T", dxi_infer_operation, &pow_op},
    {"Sub", 7, WIDE, dxi_infer_operation, &sub_op},
    {"Sub", 14, NUMBERS, dxi_infer_operation, &sub_op},
    {"Sum", 1, SOME_FLOATS, infer_equal_shapes},
    {"Sum", 8, SOME_FLOATS, dxi_infer_operation, &add_op},
    {"Where", 9, "bool, T, T -> T", infer_where},
    {"Xor", 7, LOGIC, dxi_infer_operation, &xor_op},
};

DXI_DEFINE_FAMILY(binary, rows);
