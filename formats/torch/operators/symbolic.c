/* Python's arithmetic on symbolic numbers, where those come from, and what is asserted of them. */
#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/torch/promotion.h"

typedef const dx_expr *on_formulas(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* Integers are unbounded, so formulas take them as they are. Floats round, which the rules of ONNX follow. */
typedef struct arithmetic {
    on_formulas *integers;
    const char *floats;
    bool compares;
} arithmetic;

static bool is_float(const dx_value *value)
{
    return dxi_is_float_dtype(dxi_dtype_of_value(value));
}

static const dx_expr *element_of(dxi_lowering *l, const dx_value *value)
{
    return dxi_lower_elements(l, value).dims[0];
}

static const dx_expr *is_true(dxi_lowering *l, const dx_value *value)
{
    return dx_ne(
        l->ctx,
        element_of(l, dxi_lower_cast(l, value, is_float(value) ? DX_BOOL : dxi_dtype_of_value(value))),
        DXI_N(0));
}

static const dx_value *integer(dxi_lowering *l, const dx_expr *formula)
{
    return dxi_lower_scalar(l, dx_expr_is_condition(formula) ? DX_BOOL : DX_INT64, formula);
}

/* `rule` is NULL if the result is not followed. */
static const dx_value *in_floats(dxi_lowering *l, const char *rule, dx_dtype result)
{
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    return dxi_lower_elementwise(l, &(dxi_rules_by_dtype){rule}, DX_FLOAT64, result,
                                 (const dx_value *[]){a, b}, b ? 2 : 1);
}

static const dx_value *lower_arithmetic(dxi_lowering *l)
{
    const arithmetic *how = dxi_torch_variant(l);
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    if (!how->integers || is_float(a) || is_float(b))
        return in_floats(l, how->floats, how->compares ? DX_BOOL : DX_FLOAT64);
    const dx_expr *left = element_of(l, a), *right = element_of(l, b);
    if (how->integers == dx_floordiv || how->integers == dx_mod)
        dx_require(l->site, dx_ne(l->ctx, right, DXI_N(0)), "cannot divide by 0");
    return integer(l, how->integers(l->ctx, left, right));
}

/* Returns NULL unless the exponent is a small constant. */
static const dx_expr *power_of(dxi_lowering *l, const dx_expr *base, const dx_expr *exponent)
{
    int64_t count = -1;
    dx_shape factors = {0};
    if (!dx_expr_int64(exponent, &count) || count < 0 || count > DX_MAX_RANK)
        return NULL;
    while (factors.rank < (size_t)count)
        factors.dims[factors.rank++] = base;
    return dxi_lower_volume(l, &factors, 0, factors.rank);
}

static const dx_value *lower_power(dxi_lowering *l)
{
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    if (is_float(a) || is_float(b))
        return in_floats(l, "Pow", DX_FLOAT64);
    const dx_expr *base = element_of(l, a);
    return integer(l, power_of(l, base, element_of(l, b)));
}

static const dx_value *lower_shift(dxi_lowering *l)
{
    const arithmetic *how = dxi_torch_variant(l);
    const dx_expr *a = element_of(l, dxi_arg_self(l)),
                  *factor = power_of(l, DXI_N(2), element_of(l, dxi_arg_at(l, 1)));
    return integer(l, factor ? how->integers(l->ctx, a, factor) : NULL);
}

/* Returns the bits of `number` that a constant mask has, run by run; NULL if the mask is anything else. */
static const dx_expr *masked_bits(dxi_lowering *l, const dx_expr *number, const dx_expr *mask)
{
    int64_t bits = -1;
    if (!dx_expr_int64(mask, &bits) || bits < 0 || bits > INT32_MAX)
        return NULL;
    const dx_expr *total = DXI_N(0);
    while (bits) {
        const int64_t low = bits & -bits, high = (bits + low) & ~bits;
        total =
            dx_add(l->ctx, total,
                   dx_sub(l->ctx, dx_mod(l->ctx, number, DXI_N(high)), dx_mod(l->ctx, number, DXI_N(low))));
        bits &= -high;
    }
    return total;
}

static const dx_value *bitwise_junction(dxi_lowering *l, bool is_union, const dx_expr *a, const dx_expr *b)
{
    const dx_expr *common = masked_bits(l, a, b);
    common = common ? common : masked_bits(l, b, a);
    return integer(l, common && is_union ? dx_sub(l->ctx, dx_add(l->ctx, a, b), common) : common);
}

static const dx_value *lower_junction(dxi_lowering *l)
{
    const arithmetic *how = dxi_torch_variant(l);
    const dx_value *a = dxi_arg_self(l), *b = dxi_arg_at(l, 1);
    if (dxi_dtype_of_value(a) != DX_BOOL || dxi_dtype_of_value(b) != DX_BOOL) {
        const dx_expr *left = element_of(l, a);
        return bitwise_junction(l, how->integers == dx_or, left, element_of(l, b));
    }
    const dx_expr *first = is_true(l, a);
    return integer(l, how->integers(l->ctx, first, is_true(l, b)));
}

static const dx_value *lower_not(dxi_lowering *l)
{
    return integer(l, dx_not(l->ctx, is_true(l, dxi_arg_self(l))));
}

static const dx_value *lower_signed(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    if (!is_float(x))
        element_of(l, x);
    return DXI_APPLY(l, dxi_torch_variant(l), dxi_lower_cast(l, x, is_float(x) ? DX_FLOAT64 : DX_INT64));
}

static const dx_value *lower_to_integer(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    return dxi_lower_cast(l, is_float(x) ? DXI_APPLY(l, dxi_torch_variant(l), x) : x, DX_INT64);
}

static const dx_value *lower_choice(dxi_lowering *l)
{
    const dx_value *condition = dxi_arg_self(l), *a = dxi_arg_at(l, 1);
    return dxi_lower_where(l, dxi_dtype_of_value(a), condition, a, dxi_arg_at(l, 2));
}

static const dx_value *lower_total(dxi_lowering *l)
{
    const dxi_torch_node *node = dxi_torch_node_of(l);
    const dx_exprs terms = dxi_arg_long_list(l, node->argument_count ? node->arguments[0].name : "");
    return integer(l, terms.count ? dx_sum(l->ctx, terms.items, terms.count) : DXI_N(0));
}

/* Numbers from tensors. */

static const dx_value *lower_size(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_ranked(l, dxi_arg_self(l), 1, DX_MAX_RANK);
    return integer(l, shape.dims[dxi_arg_axis(l, "dim", 0, shape.rank)]);
}

static const dx_value *lower_element_count(dxi_lowering *l)
{
    return DXI_APPLY(l, "Size", dxi_arg_self(l));
}

/* Strides are not tracked. */
static const dx_value *lower_layout_question(dxi_lowering *l)
{
    return dxi_lower_scalar(l, *(const dx_dtype *)dxi_torch_variant(l), NULL);
}

static const dx_value *lower_item(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_dtype dtype = dxi_dtype_of_value(x);
    const dx_shape shape = dxi_lower_shape(l, x);
    dx_require(l->site, dx_eq(l->ctx, dxi_lower_volume(l, &shape, 0, shape.rank), DXI_N(1)),
               "only a tensor of one element can become a number");
    if (dtype != DX_BOOL && !dxi_is_integer_dtype(dtype))
        return dxi_lower_cast(l, dxi_lower_reshape(l, x, &(dx_shape){0}, false),
                              dxi_promote_dtypes(dtype, DX_FLOAT64));
    const dx_exprs contents = dxi_lower_contents(l, x);
    return dxi_lower_scalar(l, dtype == DX_BOOL ? DX_BOOL : DX_INT64,
                            contents.count ? contents.items[0] : NULL);
}

/* Assertions. */

static const dx_value *lower_assertion(dxi_lowering *l)
{
    const dx_exprs truth = dxi_lower_contents(l, dxi_arg_self(l));
    const char *message = dxi_arg_string(l, "assert_msg", "");
    if (truth.count == 1)
        dx_require(l->site, dx_ne(l->ctx, truth.items[0], DXI_N(0)), "an assertion fails%s%.200s",
                   *message ? ": " : "", message);
    else
        dx_note_unchecked(l->site, "it asserts something of the data");
    return NULL;
}

static const dx_value *lower_range_assertion(dxi_lowering *l)
{
    const dx_expr *size = dxi_required_size(l, "size"), *most = dxi_arg_size(l, "max", NULL);
    const dx_expr *least = dxi_arg_size(l, "min", dxi_torch_variant(l) ? DXI_N(0) : NULL);
    if (least)
        dx_require(l->site, dx_ge(l->ctx, size, least), "a number is below its asserted range");
    if (most)
        dx_require(l->site, dx_le(l->ctx, size, most), "a number is above its asserted range");
    return NULL;
}

static const dx_value *lower_type_assertion(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_dtype actual = dxi_dtype_of_value(x), asserted = dxi_arg_dtype(l, actual);
    if (actual && asserted && actual != asserted)
        dx_reject(l->site, "the tensor is asserted to be %s, not %s", dx_dtype_name(asserted),
                  dx_dtype_name(actual));
    if (dxi_has_arg(l, "size")) {
        const dx_shape shape = dxi_lower_shape(l, x), wanted = dxi_arg_sizes(l, "size");
        dxi_lower_require_shape(l, &shape, &wanted, "the asserted tensor");
    }
    return NULL;
}

#define HOW(...)        \
    &(const arithmetic) \
    {                   \
        __VA_ARGS__     \
    }

static const dxi_torch_operator_row rows[] = {
    {"_operator.add", lower_arithmetic, HOW(dx_add, "Add")},
    {"_operator.sub", lower_arithmetic, HOW(dx_sub, "Sub")},
    {"_operator.mul", lower_arithmetic, HOW(dx_mul, "Mul")},
    {"_operator.floordiv", lower_arithmetic, HOW(dx_floordiv)},
    {"_operator.mod", lower_arithmetic, HOW(dx_mod)},
    {"_operator.truediv", lower_arithmetic, HOW(NULL, "Div")},
    {"torch.sym_max", lower_arithmetic, HOW(dx_max, "Max")},
    {"torch.sym_min", lower_arithmetic, HOW(dx_min, "Min")},
    {"torch.sym_float", lower_arithmetic, HOW(NULL, "Identity")},
    {"torch._sym_sqrt torch.sym_sqrt", lower_arithmetic, HOW(NULL, "Sqrt")},
    {"_operator.eq", lower_arithmetic, HOW(dx_eq, "Equal", true)},
    {"_operator.ne", lower_arithmetic, HOW(dx_ne, NULL, true)},
    {"_operator.lt", lower_arithmetic, HOW(dx_lt, "Less", true)},
    {"_operator.le", lower_arithmetic, HOW(dx_le, "LessOrEqual", true)},
    {"_operator.gt", lower_arithmetic, HOW(dx_gt, "Greater", true)},
    {"_operator.ge", lower_arithmetic, HOW(dx_ge, "GreaterOrEqual", true)},
    {"_operator.pow", lower_power},
    {"_operator.lshift", lower_shift, HOW(dx_mul)},
    {"_operator.rshift", lower_shift, HOW(dx_floordiv)},
    {"_operator.and_", lower_junction, HOW(dx_and)},
    {"_operator.or_", lower_junction, HOW(dx_or)},
    {"torch.sym_not", lower_not},
    {"_operator.neg", lower_signed, "Neg"},
    {"_operator.pos", lower_signed, "Identity"},
    {"_operator.abs", lower_signed, "Abs"},
    {"math.trunc torch.sym_int", lower_to_integer, "Identity"},
    {"math.floor", lower_to_integer, "Floor"},
    {"math.ceil", lower_to_integer, "Ceil"},
    {"torch.sym_ite", lower_choice},
    {"torch.sym_sum", lower_total},
    {"sym_size.int", lower_size},
    {"sym_numel", lower_element_count},
    {"sym_storage_offset sym_stride.int", lower_layout_question, &(const dx_dtype){DX_INT64}},
    {"sym_is_contiguous", lower_layout_question, &(const dx_dtype){DX_BOOL}},
    {"_local_scalar_dense item", lower_item},
    {"_assert_async _assert_scalar", lower_assertion},
    {"sym_constrain_range", lower_range_assertion},
    {"sym_constrain_range_for_size", lower_range_assertion, "never negative"},
    {"_assert_tensor_metadata", lower_type_assertion},
};

const dxi_torch_family dxi_torch_symbolic = {rows, DX_COUNT(rows)};
