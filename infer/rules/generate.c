/* Operators that make a tensor from attributes or a few numbers. */
#include "infer/rules/helpers/numbers.h"
#include "infer/rules/helpers/trust.h"
#include "infer/rules/helpers/values.h"

#include <math.h>

static void set_literal_shape(dx_ctx *ctx, dx_site *site, dx_dtype dtype, bool is_list, size_t count)
{
    dx_set_output_dtype(site, 0, dtype);
    dx_set_output(site, 0, is_list ? &DXI_SHAPE(DXI_INT(count)) : &(dx_shape){0});
}

static void set_integers(dx_ctx *ctx, dx_site *site, dx_ints values, bool is_list)
{
    const int64_t count = (int64_t)values.count;
    dx_set_output_type(site, 0, dx_constant_type(ctx, DX_INT64, &count, is_list ? 1 : 0, values.items));
}

static void set_floats(dx_ctx *ctx, dx_site *site, dx_floats values, bool is_list)
{
    set_literal_shape(ctx, site, DX_FLOAT32, is_list, values.count);
    dxi_contents y;
    if (!dxi_new_contents(site, &DXI_SHAPE(DXI_INT(values.count)), &y))
        return;
    for (size_t i = 0; i < y.count; i++) {
        /* Contents cannot tell -0.0 from 0, and those of a constant may be written again. */
        const float value = (float)values.items[i];
        y.elements[i] = value == 0 && signbit(value) ? NULL : dx_exact_float(ctx, value);
    }
    dxi_write_contents(site, 0, &y);
}

static void infer_constant(dx_ctx *ctx, dx_site *site)
{
    enum { DENSE, SPARSE, INT, INTS, FLOAT, FLOATS, STRING, STRINGS };
    static const char *const names[] = {"value",       "sparse_value", "value_int",    "value_ints",
                                        "value_float", "value_floats", "value_string", "value_strings"};
    size_t form = 0, given = 0;
    for (size_t i = 0; i < DX_COUNT(names); i++) {
        if (dx_has_attr(site, names[i])) {
            form = i;
            given++;
        }
    }
    const char *name = names[form];
    if (given != 1)
        dx_reject(site, "a constant needs exactly one value attribute, not %zu", given);
    else if (form == DENSE || form == SPARSE)
        dx_set_output_type(site, 0, dx_attr_type(site, name));
    else if (form == INT)
        set_integers(ctx, site, (dx_ints){&(int64_t){dx_attr_int(site, name, 0)}, 1}, false);
    else if (form == INTS)
        set_integers(ctx, site, dx_attr_ints(site, name), true);
    else if (form == FLOAT)
        set_floats(ctx, site, (dx_floats){&(double){dx_attr_float(site, name, 0)}, 1}, false);
    else if (form == FLOATS)
        set_floats(ctx, site, dx_attr_floats(site, name), true);
    else
        set_literal_shape(ctx, site, DX_STRING, form == STRINGS,
                          form == STRINGS ? dx_attr_strings(site, name).count : 1);
}

static void infer_constant_of_shape(dx_ctx *ctx, dx_site *site)
{
    const dx_type *fill = dx_attr_type(site, "value");
    const dx_exprs dims = dx_type_dims(fill), contents = dx_type_contents(fill);
    int64_t count = 1;
    if (dims.items && (!dxi_constant_count(dims, &count) || count != 1))
        dx_reject(site, "attribute `value` must hold exactly one element");
    dx_set_output_dtype(site, 0, fill ? dx_type_dtype(fill) : DX_FLOAT32);
    const dx_shape shape = dxi_input_sizes(ctx, site, 0, "shape");
    dx_set_output(site, 0, &shape);
    const dx_expr *value = !fill ? DXI_INT(0) : contents.count == 1 ? contents.items[0] : NULL;
    dxi_set_output_extremes(site, 0, (dxi_extremes){value, value});
}

typedef struct range_operands {
    const dx_expr *start, *limit, *delta;
} range_operands;

/* Returns ceil((limit - start)/delta) as floats of that dtype give it. */
static const dx_expr *steps_in(dx_site *site, dx_dtype dtype, range_operands range)
{
    dxi_math math = dxi_math_in(site, dtype);
    const dx_expr *span = dxi_math_sub(&math, range.limit, range.start);
    return dxi_trusting_sizes(site, dxi_round_up(&math, dxi_math_div(&math, span, range.delta)));
}

static const dx_expr *as_operand(dx_site *site, const dx_expr *number)
{
    return dxi_trusting_sizes(site, dxi_trust_finite(site, number));
}

/* Returns whether a float holds a whole number and all that are smaller. */
static bool is_exact_end(dx_site *site, dx_dtype dtype, const dx_expr *end)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    const int64_t limit = INT64_C(1) << dxi_dtype_precision(dtype);
    if (!dxi_is_whole(end))
        return false;
    if (dxi_holds(site, dx_and(ctx, dx_ge(ctx, end, DXI_INT(-limit)), dx_le(ctx, end, DXI_INT(limit)))))
        return true;
    return limit >= DXI_EXACT_IN_FLOAT32 && dxi_is_one_size(site, end) && dxi_trust_exact(site, end, limit);
}

/* onnxruntime counts in float64. It has no Range of shorter floats, so there float32 must agree. */
static const dx_expr *count_float_steps(dx_site *site, dx_dtype dtype, range_operands range)
{
    const dx_expr *count = steps_in(site, DX_FLOAT64, range);
    return dtype == DX_FLOAT32 || dtype == DX_FLOAT64 || count == steps_in(site, DX_FLOAT32, range) ? count
                                                                                                    : NULL;
}

static void infer_range(dx_ctx *ctx, dx_site *site)
{
    range_operands range = {as_operand(site, dxi_input_scalar(ctx, site, 0, "start"))};
    range.limit = as_operand(site, dxi_input_scalar(ctx, site, 1, "limit"));
    range.delta = as_operand(site, dxi_input_scalar(ctx, site, 2, "delta"));
    const dx_expr *is_finite = dxi_is_finite(site, dxi_may_be_infinite(range.delta) ? range.delta : NULL);
    if (range.delta)
        dx_require(site, dx_or(ctx, dx_not(ctx, is_finite), dx_ne(ctx, range.delta, DXI_INT(0))),
                   "`delta` must not be 0");
    const dx_dtype dtype = dxi_output_dtype(site, 0);
    const bool is_known =
        range.start && range.limit && range.delta && dtype != DX_DTYPE_UNKNOWN && dx_site_ok(site);
    const bool is_exact = is_known && (dxi_dtype_is(dtype, DXI_CLASS_INT) ||
                                       (dxi_is_whole(range.delta) && is_exact_end(site, dtype, range.start) &&
                                        is_exact_end(site, dtype, range.limit)));
    const dx_expr *count = NULL;
    if (is_known)
        count = is_exact ? dx_ceildiv(ctx, dx_sub(ctx, range.limit, range.start), range.delta)
                         : count_float_steps(site, dtype, range);
    /* An infinite step leaves the range empty. */
    if (count)
        count = dxi_choose(ctx, site, is_finite, count, DXI_INT(0));
    const dx_shape shape =
        DXI_SHAPE(count ? dx_max(ctx, count, DXI_INT(0)) : dx_fresh_size(site, NULL, NULL));
    dx_set_output(site, 0, &shape);
    if (is_exact)
        dxi_set_progression(site, &shape, (dxi_progression){range.start, range.delta}, count);
}

/* Sets the output's dtype from the attribute `dtype`, which must be of one of the classes. */
static void set_dtype(dx_site *site, dx_dtype fallback, unsigned classes)
{
    const dx_dtype dtype = dx_attr_dtype(site, "dtype", fallback);
    if (dtype != DX_DTYPE_UNKNOWN && !dxi_dtype_is(dtype, classes))
        dx_reject(site, "cannot generate %s; attribute `dtype` must name another", dx_dtype_name(dtype));
    dx_set_output_dtype(site, 0, dtype);
}

enum { NUMBER_OR_BOOL = DXI_CLASS_FLOAT | DXI_CLASS_INT | DXI_CLASS_BOOL };

static void infer_eye_like(dx_ctx *ctx, dx_site *site)
{
    set_dtype(site, dxi_input_dtype(site, 0), NUMBER_OR_BOOL);
    const int64_t diagonal = dx_attr_int(site, "k", 0);
    const dx_shape shape = dx_input_of_rank(site, 0, 2);
    dx_set_output(site, 0, &shape);
    dxi_contents y;
    if (!dxi_new_contents(site, &shape, &y))
        return;
    for (size_t i = 0; i < y.count; i++) {
        int64_t at[2] = {0};
        dxi_unravel_offset(&y, i, at);
        y.elements[i] = DXI_INT(at[1] - at[0] == diagonal);
    }
    dxi_write_contents(site, 0, &y);
}

static void infer_random(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    set_dtype(site, DX_FLOAT32, DXI_CLASS_FLOAT);
    const dx_shape shape =
        dxi_shape_from(site, dx_attr_exprs(site, dx_attr_required(site, "shape")), "shape");
    dx_set_output(site, 0, &shape);
}

static void infer_random_like(dx_ctx *ctx, dx_site *site)
{
    set_dtype(site, dxi_input_dtype(site, 0), DXI_CLASS_FLOAT);
    dxi_infer_same_shape(ctx, site);
}

static void infer_bernoulli(dx_ctx *ctx, dx_site *site)
{
    set_dtype(site, dxi_input_dtype(site, 0), NUMBER_OR_BOOL);
    dxi_infer_same_shape(ctx, site);
}

static void infer_multinomial(dx_ctx *ctx, dx_site *site)
{
    const dx_dtype dtype = dx_attr_dtype(site, "dtype", DX_INT32);
    if (dtype != DX_INT32 && dtype != DX_INT64)
        dx_reject(site, "attribute `dtype` must be int32 or int64");
    dx_set_output_dtype(site, 0, dtype);
    const int64_t samples = dxi_attr_positive(site, "sample_size", 1);
    const dx_shape x = dx_input_of_rank(site, 0, 2);
    dx_require(site, dx_ge(ctx, x.dims[0], DXI_INT(1)), "cannot sample from an empty batch");
    dx_require(site, dx_ge(ctx, x.dims[1], DXI_INT(1)), "cannot sample from no classes");
    DXI_SET_OUTPUT(site, 0, x.dims[0], DXI_INT(samples));
}

static const dxi_op_def rows[] = {
    {"Bernoulli", 15, "float -> any", infer_bernoulli, .attributes = "dtype seed"},
    {"Constant", 1, "-> any", infer_constant,
     .attributes = "sparse_value value value_float value_floats value_int value_ints value_string "
                   "value_strings"},
    {"ConstantOfShape", 9, "int64 -> any", infer_constant_of_shape, .attributes = "value"},
    {"EyeLike", 9, "number|bool -> any", infer_eye_like, .attributes = "dtype k"},
    {"Multinomial", 7, "float -> index", infer_multinomial, .attributes = "dtype sample_size seed"},
    {"RandomNormal", 1, "-> float", infer_random, .attributes = "dtype mean scale seed shape"},
    {"RandomNormalLike", 1, "any -> float", infer_random_like, .attributes = "dtype mean scale seed"},
    {"RandomUniform", 1, "-> float", infer_random, .attributes = "dtype high low seed shape"},
    {"RandomUniformLike", 1, "any -> float", infer_random_like, .attributes = "dtype high low seed"},
    {"Range", 11, "T:float32|float64|int16|index, T, T -> T", infer_range},
    {"Range", 27, "T:float|int16|index, T, T -> T", infer_range, .attributes = "stash_type"},
};

DXI_DEFINE_FAMILY(generate, rows);
