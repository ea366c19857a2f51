/* Operators that make a tensor from sizes, or from another's shape. */
#include "formats/lowering/layout.h"
#include "formats/torch/promotion.h"

typedef enum filling { UNSET, ZEROS, ONES, GIVEN, RANDOM, RANDOM_INTEGERS } filling;

static const dx_value *drawn_at_random(dxi_lowering *l, dx_dtype dtype, const dx_shape *shape)
{
    return dxi_lower_like(l, DXI_APPLY(l, "RandomUniformLike", dxi_lower_tensor(l, DX_FLOAT32, shape)),
                          dtype);
}

/* With a tensor among its arguments, that gives the dtype and the shape unless others do. */
static const dx_value *lower_filled(dxi_lowering *l)
{
    const filling how = *(const filling *)dxi_torch_variant(l);
    const dx_value *model = dxi_arg(l, "self"), *fill = dxi_arg(l, "fill_value value");
    const dx_shape shape =
        model && !dxi_has_arg(l, "size") ? dxi_lower_shape(l, model) : dxi_arg_sizes(l, "size");
    const dx_dtype dtype = dxi_arg_dtype(l, model                    ? dxi_dtype_of_value(model)
                                            : how == GIVEN           ? dxi_result_dtype(l, "fill_value")
                                            : how == RANDOM_INTEGERS ? DX_INT64
                                                                     : DX_FLOAT32);
    if (how == UNSET || !dtype)
        return dxi_lower_tensor(l, dtype, &shape);
    if (how >= RANDOM)
        return drawn_at_random(l, dtype, &shape);
    if (how != GIVEN)
        fill = dxi_lower_scalar(l, DX_INT64, DXI_N(how == ONES));
    return dxi_lower_full(l, &shape, dxi_lower_cast(l, fill, dtype));
}

static const dx_value *lower_scalar_tensor(dxi_lowering *l)
{
    return dxi_lower_cast(l, dxi_arg_self(l), dxi_arg_dtype(l, DX_FLOAT32));
}

static const dx_value *arg_or(dxi_lowering *l, const char *name, int64_t fallback)
{
    return dxi_has_arg(l, name) ? dxi_arg(l, name) : dxi_lower_scalar(l, DX_INT64, DXI_N(fallback));
}

static void require_step_toward_end(dxi_lowering *l, const dx_value *const *operands)
{
    const dx_expr *numbers[3];
    for (size_t i = 0; i < DX_COUNT(numbers); i++) {
        const dx_exprs contents = dxi_lower_contents(l, operands[i]);
        if (contents.count != 1)
            return;
        numbers[i] = contents.items[0];
    }
    dx_require(l->site,
               dx_ge(l->ctx,
                     dx_mul(l->ctx, dx_sub(l->ctx, numbers[1], numbers[0]),
                            dxi_lower_choose(l, dx_gt(l->ctx, numbers[2], DXI_N(0)), DXI_N(1), DXI_N(-1))),
                     DXI_N(0)),
               "the step leads away from the end of the range");
}

static bool is_whole(const dx_value *number)
{
    const dx_exprs contents = dx_type_contents(dx_value_type(number));
    return !dxi_is_float_dtype(dxi_dtype_of_value(number)) ||
           (contents.count == 1 && dx_expr_kind(contents.items[0]) == DX_INTEGER);
}

static const dx_value *lower_arange(dxi_lowering *l)
{
    const dx_dtype dtype =
        dxi_arg_dtype(l, dxi_promote_dtypes(dxi_result_dtype(l, "start end step"), DX_INT64));
    const dx_value *operands[] = {arg_or(l, "start", 0), NULL, NULL};
    operands[1] = dxi_arg(l, "end");
    operands[2] = arg_or(l, "step", 1);
    require_step_toward_end(l, operands);
    for (size_t i = 0; i < DX_COUNT(operands) && dtype == DX_INT64; i++) {
        /* Versions differ on whether fractions are dropped first. */
        if (!is_whole(operands[i]))
            return dxi_lower_tensor(l, dtype, &DXI_SIZES(dx_fresh_size(l->site, NULL, NULL)));
        operands[i] = dxi_lower_cast(l, operands[i], DX_INT64);
    }
    return dxi_lower_range(l, operands[0], operands[1], operands[2], dtype);
}

static const dx_value *lower_vector(dxi_lowering *l)
{
    const dx_dtype dtype =
        dxi_promote_dtypes(dxi_has_arg(l, "end") ? dxi_result_dtype(l, "start end") : DX_BOOL, DX_FLOAT32);
    return dxi_lower_tensor(l, dxi_arg_dtype(l, dxi_is_complex_dtype(dtype) ? DX_COMPLEX64 : DX_FLOAT32),
                            &DXI_SIZES(dxi_required_size(l, "steps window_length")));
}

static const dx_value *lower_permutation(dxi_lowering *l)
{
    return drawn_at_random(l, dxi_arg_dtype(l, DX_INT64), &DXI_SIZES(dxi_required_size(l, "n")));
}

static const dx_value *lower_eye(dxi_lowering *l)
{
    const dx_expr *rows = dxi_required_size(l, "n");
    return dxi_lower_tensor(l, dxi_arg_dtype(l, DX_FLOAT32), &DXI_SIZES(rows, dxi_arg_size(l, "m", rows)));
}

/* Returns 1 + 2 + ... + n, which is 0 below 1. */
static const dx_expr *triangle(dxi_lowering *l, const dx_expr *n)
{
    n = dx_max(l->ctx, n, DXI_N(0));
    return dx_floordiv(l->ctx, dx_mul(l->ctx, n, dx_add(l->ctx, n, DXI_N(1))), DXI_N(2));
}

/* Counts the places with column - row <= offset: a triangle, less its corners outside the matrix. */
static const dx_expr *places_below(dxi_lowering *l, const dx_expr *rows, const dx_expr *columns,
                                   const dx_expr *offset)
{
    dx_ctx *ctx = l->ctx;
    const dx_expr *side = dx_add(ctx, rows, offset);
    const dx_expr *counted = dx_add(ctx, triangle(l, side), triangle(l, dx_sub(ctx, offset, columns)));
    return dx_sub(ctx, counted, dx_add(ctx, triangle(l, offset), triangle(l, dx_sub(ctx, side, columns))));
}

static const dx_value *lower_triangle_indices(dxi_lowering *l)
{
    const bool is_upper = dxi_torch_variant(l);
    const dx_expr *rows = dxi_required_size(l, "row"), *columns = dxi_required_size(l, "col");
    const dx_expr *offset = dxi_arg_size(l, "offset", DXI_N(0));
    const dx_expr *count = is_upper ? places_below(l, columns, rows, dx_neg(l->ctx, offset))
                                    : places_below(l, rows, columns, offset);
    return dxi_lower_typed(l,
                           dx_tensor_type(l->ctx, dxi_arg_dtype(l, DX_INT64), &DXI_SIZES(DXI_N(2), count)));
}

static const dx_value *lower_normal(dxi_lowering *l)
{
    if (dxi_has_arg(l, "self size"))
        return lower_filled(l);
    const dx_shape mean = dxi_arg_shape(l, "mean"),
                   deviation = dxi_has_arg(l, "std") ? dxi_arg_shape(l, "std") : mean;
    const dx_shape shape = dx_require_broadcast(l->site, &mean, &deviation);
    return drawn_at_random(l, dxi_result_dtype(l, "mean std"), &shape);
}

static const dx_value *lower_multinomial(dxi_lowering *l)
{
    dx_shape shape = dxi_lower_ranked(l, dxi_arg_self(l), 1, 2);
    const dx_expr **last = &shape.dims[shape.rank > 1], *samples = dxi_required_size(l, "num_samples");
    dx_require(l->site, dx_ge(l->ctx, *last, dxi_arg_bool(l, "replacement", false) ? DXI_N(1) : samples),
               "there are too few categories to draw from");
    *last = samples;
    return drawn_at_random(l, DX_INT64, &shape);
}

#define FILLED(how)                \
    lower_filled, &(const filling) \
    {                              \
        how                        \
    }

static const dxi_torch_operator_row rows[] = {
    {"empty empty_like empty_permuted empty_strided new_empty new_empty_strided", FILLED(UNSET)},
    {"new_zeros zero zeros zeros_like", FILLED(ZEROS)},
    {"new_ones ones ones_like", FILLED(ONES)},
    {"fill full full_like new_full", FILLED(GIVEN)},
    {"bernoulli cauchy exponential geometric log_normal normal_functional poisson rand rand_like "
     "randint_like randn "
     "randn_like random uniform",
     FILLED(RANDOM)},
    {"randint", FILLED(RANDOM_INTEGERS)},
    {"normal", lower_normal, &(const filling){RANDOM}},
    {"multinomial", lower_multinomial},
    {"randperm", lower_permutation},
    {"scalar_tensor", lower_scalar_tensor},
    {"arange", lower_arange},
    {"bartlett_window blackman_window hamming_window hann_window kaiser_window linspace logspace",
     lower_vector},
    {"eye", lower_eye},
    {"tril_indices", lower_triangle_indices},
    {"triu_indices", lower_triangle_indices, "upper"},
};

const dxi_torch_family dxi_torch_creation = {rows, DX_COUNT(rows)};
