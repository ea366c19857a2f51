/* Operators that map each element of one tensor. */
#include "infer/rules/helpers/elementwise.h"
#include "infer/rules/helpers/roots.h"
#include "infer/rules/helpers/trust.h"

static const dx_expr *negate(dxi_math *math, const dx_expr *a)
{
    return dxi_math_sub(math, dx_integer(math->ctx, 0), a);
}

static const dx_expr *absolute(dxi_math *math, const dx_expr *a)
{
    return dxi_stored(math, dx_max(math->ctx, a, dx_neg(math->ctx, a)));
}

static const dx_expr *sign(dxi_math *math, const dx_expr *a)
{
    dx_ctx *ctx = math->ctx;
    return dx_sub(ctx, dxi_truth_value(math, dx_gt(ctx, a, DXI_INT(0))),
                  dxi_truth_value(math, dx_lt(ctx, a, DXI_INT(0))));
}

static const dx_expr *rectify(dxi_math *math, const dx_expr *a)
{
    return dxi_math_max(math, a, dx_integer(math->ctx, 0));
}

static const dx_expr *reciprocal(dxi_math *math, const dx_expr *a)
{
    return dxi_math_div(math, dx_integer(math->ctx, 1), a);
}

static const dx_expr *round_to_even(dxi_math *math, const dx_expr *a)
{
    dx_ctx *ctx = math->ctx;
    if (dxi_is_whole(a))
        return a;
    /* A tie rounds up from just below an even number, and down from just above one. */
    const dx_expr *half = dx_div(ctx, DXI_INT(1), DXI_INT(2));
    const dx_expr *from_below = dxi_round_down(math, dx_mul(ctx, dx_add(ctx, a, half), half));
    const dx_expr *from_above = dxi_round_up(math, dx_mul(ctx, dx_sub(ctx, a, half), half));
    return dx_add(ctx, from_below, from_above);
}

static const dx_expr *logical_not(dxi_math *math, const dx_expr *a)
{
    return dxi_truth_value(math, dx_not(math->ctx, dxi_is_true(math->ctx, a)));
}

static const dx_expr *bitwise_not(dxi_math *math, const dx_expr *a)
{
    return dxi_math_sub(math, dx_integer(math->ctx, -1), a);
}

/* A tracked float is finite wherever it is defined. */
static const dx_expr *never(dxi_math *math, const dx_expr *a)
{
    return dxi_may_be_infinite(a) ? NULL : dx_integer(math->ctx, 0);
}

static const dxi_operation abs_op = {absolute};
static const dxi_operation bitwise_not_op = {bitwise_not, .trends = {DXI_FALLS}, .is_linear = true};
static const dxi_operation ceil_op = {dxi_round_up, .trends = {DXI_RISES}};
static const dxi_operation floor_op = {dxi_round_down, .trends = {DXI_RISES}};
static const dxi_operation neg_op = {negate, .trends = {DXI_FALLS}, .is_linear = true};
static const dxi_operation never_op = {never};
static const dxi_operation not_op = {logical_not, .trends = {DXI_FALLS}};
static const dxi_operation reciprocal_op = {reciprocal};
static const dxi_operation relu_op = {rectify, .trends = {DXI_RISES}};
static const dxi_operation round_op = {round_to_even};
static const dxi_operation sign_op = {sign};
static const dxi_operation sqrt_op = {dxi_square_root};

static void infer_identity(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_type *type = dx_input_type(site, 0);
    dxi_contents x;
    dx_set_output_type(site, 0, type);
    /* Unknown integers must be the same symbols on both sides. */
    if (!dx_type_contents(type).items && dxi_read_contents(site, 0, &x))
        dxi_write_contents(site, 0, &x);
}

static void infer_gelu(dx_ctx *ctx, dx_site *site)
{
    DXI_ATTR_CHOICE(site, "approximate", "none", "tanh");
    dxi_infer_same_shape(ctx, site);
}

static void infer_dropout(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *ratio = dxi_input_scalar(ctx, site, 1, "ratio");
    if (ratio)
        dxi_require_in_onnxruntime(site,
                                   dx_and(ctx, dx_ge(ctx, ratio, DXI_INT(0)), dx_lt(ctx, ratio, DXI_INT(1))),
                                   "`ratio` must be at least 0 and below 1");
    else if (dx_has_input(site, 1))
        dx_take_on_trust(site, NULL, "a ratio that comes from the data is in range");
    dxi_require_scalar(ctx, site, 2, "training_mode");
    const dx_shape shape = dx_input_shape(site, 0);
    dx_set_output(site, 0, &shape);
    dx_set_output(site, 1, &shape);
}

static void infer_prelu(dx_ctx *ctx, dx_site *site)
{
    if (dxi_follows_onnxruntime(site) && dxi_input_has_rank(site, 1)) {
        dxi_infer_broadcast(ctx, site); /* There the slope may widen the input. */
        return;
    }
    const dx_shape shape = dx_input_shape(site, 0);
    dxi_require_input_broadcasts(site, 1, &shape);
    dx_set_output(site, 0, &shape);
}

/* The bounds of Clip; NULL where there is none. */
typedef struct clip_bounds {
    const dx_expr *low, *high;
} clip_bounds;

static const dx_expr *clip(dxi_math *math, clip_bounds bounds, const dx_expr *a)
{
    if (bounds.low)
        a = dxi_math_max(math, a, bounds.low);
    return bounds.high ? dxi_math_min(math, a, bounds.high) : a;
}

/* Returns whether the bound is absent or known. */
static bool read_bound(dx_ctx *ctx, dx_site *site, size_t input, const char *name, const dx_expr **bound)
{
    if (dx_has_input(site, input))
        *bound = dxi_input_scalar(ctx, site, input, name);
    else if (dx_has_attr(site, name))
        *bound = dx_exact_float(ctx, dx_attr_float(site, name, 0));
    else
        return true;
    return *bound != NULL;
}

static void infer_clip(dx_ctx *ctx, dx_site *site)
{
    dxi_require_scalar(ctx, site, 1, "min");
    dxi_require_scalar(ctx, site, 2, "max");
    dxi_infer_same_shape(ctx, site);
    clip_bounds bounds = {0};
    if (!dxi_has_values(site, 0) || !read_bound(ctx, site, 1, "min", &bounds.low) ||
        !read_bound(ctx, site, 2, "max", &bounds.high))
        return;
    dxi_math math = dxi_math_in(site, dxi_input_dtype(site, 0));
    dxi_contents x;
    if (dxi_read_contents(site, 0, &x)) {
        for (size_t i = 0; i < x.count; i++)
            x.elements[i] = clip(&math, bounds, x.elements[i]);
        dxi_write_contents(site, 0, &x);
        return;
    }
    const dxi_extremes range = dxi_input_extremes(site, 0);
    dxi_set_output_extremes(site, 0,
                            (dxi_extremes){clip(&math, bounds, range.min), clip(&math, bounds, range.max)});
}

#define FLOATS "T:float -> T"

static const dxi_op_def rows[] = {
    {"Abs", 1, "T:number -> T", dxi_infer_operation, &abs_op},
    {"Acos", 7, FLOATS, dxi_infer_same_shape},
    {"Acosh", 9, FLOATS, dxi_infer_same_shape},
    {"Asin", 7, FLOATS, dxi_infer_same_shape},
    {"Asinh", 9, FLOATS, dxi_infer_same_shape},
    {"Atan", 7, FLOATS, dxi_infer_same_shape},
    {"Atanh", 9, FLOATS, dxi_infer_same_shape},
    {"BitwiseNot", 18, "T:int -> T", dxi_infer_operation, &bitwise_not_op},
    {"Ceil", 1, FLOATS, dxi_infer_operation, &ceil_op},
    {"Celu", 12, FLOATS, dxi_infer_same_shape, .attributes = "alpha"},
    {"Clip", 1, FLOATS, infer_clip, .attributes = "max min"},
    {"Clip", 11, "T:float, T?, T? -> T", infer_clip},
    {"Clip", 12, "T:number, T?, T? -> T", infer_clip},
    {"Cos", 7, FLOATS, dxi_infer_same_shape},
    {"Cosh", 9, FLOATS, dxi_infer_same_shape},
    {"Dropout", 1, "T:float -> T, T?", infer_dropout, .attributes = "is_test ratio"},
    {"Dropout", 10, "T:float -> T, bool?", infer_dropout, .attributes = "ratio"},
    {"Dropout", 12, "T:float|float8, float|float8?, bool? -> T, bool?", infer_dropout, .attributes = "seed"},
    {"Elu", 1, FLOATS, dxi_infer_same_shape, .attributes = "alpha"},
    {"Erf", 9, "T:number -> T", dxi_infer_same_shape},
    {"Erf", 13, FLOATS, dxi_infer_same_shape},
    {"Exp", 1, FLOATS, dxi_infer_same_shape},
    {"Expm1", 29, FLOATS, dxi_infer_same_shape},
    {"Floor", 1, FLOATS, dxi_infer_operation, &floor_op},
    {"Gelu", 20, FLOATS, infer_gelu, .attributes = "approximate"},
    {"HardSigmoid", 1, FLOATS, dxi_infer_same_shape, .attributes = "alpha beta"},
    {"HardSwish", 14, FLOATS, dxi_infer_same_shape},
    {"Identity", 1, "value -> value", infer_identity},
    {"IsInf", 10, "float|float8 -> bool", dxi_infer_operation, &never_op,
     .attributes = "detect_negative detect_positive"},
    {"IsNaN", 9, "float|float8 -> bool", dxi_infer_operation, &never_op},
    {"LeakyRelu", 1, FLOATS, dxi_infer_same_shape, .attributes = "alpha"},
    {"Log", 1, FLOATS, dxi_infer_same_shape},
    {"Log1p", 29, FLOATS, dxi_infer_same_shape},
    {"Mish", 18, FLOATS, dxi_infer_same_shape},
    {"Neg", 1, "T:float|signed -> T", dxi_infer_operation, &neg_op},
    {"Not", 1, "bool -> bool", dxi_infer_operation, &not_op},
    {"PRelu", 7, "T:float, T -> T", infer_prelu},
    {"PRelu", 9, "T:float|index|uint32|uint64, T -> T", infer_prelu},
    {"Reciprocal", 1, FLOATS, dxi_infer_operation, &reciprocal_op},
    {"Relu", 1, FLOATS, dxi_infer_operation, &relu_op},
    {"Relu", 14, "T:float|signed -> T", dxi_infer_operation, &relu_op},
    {"Round", 11, FLOATS, dxi_infer_operation, &round_op},
    {"Selu", 1, FLOATS, dxi_infer_same_shape, .attributes = "alpha gamma"},
    {"Shrink", 9, "T:number -> T", dxi_infer_same_shape, .attributes = "bias lambd"},
    {"Sigmoid", 1, FLOATS, dxi_infer_same_shape},
    {"Sign", 9, "T:number -> T", dxi_infer_operation, &sign_op},
    {"Sin", 7, FLOATS, dxi_infer_same_shape},
    {"Sinh", 9, FLOATS, dxi_infer_same_shape},
    {"Softplus", 1, FLOATS, dxi_infer_same_shape},
    {"Softsign", 1, FLOATS, dxi_infer_same_shape},
    {"Sqrt", 1, FLOATS, dxi_infer_operation, &sqrt_op},
    {"Swish", 24, FLOATS, dxi_infer_same_shape, .attributes = "alpha"},
    {"Tan", 7, FLOATS, dxi_infer_same_shape},
    {"Tanh", 1, FLOATS, dxi_infer_same_shape},
    {"ThresholdedRelu", 10, FLOATS, dxi_infer_same_shape, .attributes = "alpha"},
};

DXI_DEFINE_FAMILY(unary, rows);
