/* Changes of dtype. */
#include "infer/rules/helpers/elementwise.h"

static const dx_expr *to_integer(dxi_math *math, const dx_expr *a)
{
    return dxi_stored(math, dxi_round_to_zero(math, a));
}

static const dxi_operation to_bool_op = {dxi_to_bool};
static const dxi_operation to_float_op = {dxi_stored, .trends = {DXI_RISES}};
static const dxi_operation to_integer_op = {to_integer, .trends = {DXI_RISES}, .is_linear = true};

/* Returns whether `to` holds each value of `from` as it is. */
static bool widens(dx_dtype from, dx_dtype to)
{
    if (from == to)
        return to != DX_DTYPE_UNKNOWN;
    const dx_range source = dxi_dtype_range(from), target = dxi_dtype_range(to);
    return dxi_dtype_is(from, DXI_CLASS_INT | DXI_CLASS_BOOL) && dxi_dtype_is(to, DXI_CLASS_INT) &&
           from != DX_UINT64 && source.min >= target.min && source.max <= target.max;
}

static void cast(dx_site *site, dx_dtype to)
{
    if (dxi_dtype_is(to, DXI_CLASS_COMPLEX))
        dx_reject(site, "cannot cast to %s", dx_dtype_name(to));
    dx_set_output_dtype(site, 0, to);
    const dx_shape shape = dx_input_shape(site, 0);
    dx_set_output(site, 0, &shape);
    if (widens(dxi_input_dtype(site, 0), to))
        dxi_pass_in_order(site, &shape);
    else if (to == DX_BOOL)
        dxi_apply_operation(site, &shape, &to_bool_op);
    else if (dxi_dtype_is(to, DXI_CLASS_INT))
        dxi_apply_operation(site, &shape, &to_integer_op);
    else if (dxi_dtype_is(to, DXI_CLASS_FLOAT))
        dxi_apply_operation(site, &shape, &to_float_op);
}

static void infer_cast(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    cast(site, dx_attr_dtype(site, dx_attr_required(site, "to"), DX_DTYPE_UNKNOWN));
}

static void infer_cast_like(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    cast(site, dxi_input_dtype(site, 1));
}

static void infer_bit_cast(dx_ctx *ctx, dx_site *site)
{
    const dx_dtype from = dxi_input_dtype(site, 0);
    const dx_dtype to = dx_attr_dtype(site, dx_attr_required(site, "to"), DX_DTYPE_UNKNOWN);
    if (to == DX_STRING)
        dx_reject(site, "cannot read bits as a string");
    if (from && to && dx_dtype_bits(from) != dx_dtype_bits(to))
        dx_reject(site, "cannot read the %u bits of %s as %s, which has %u", dx_dtype_bits(from),
                  dx_dtype_name(from), dx_dtype_name(to), dx_dtype_bits(to));
    dx_set_output_dtype(site, 0, to);
    dxi_infer_same_shape(ctx, site);
}

#define CASTABLE "number|bool|float8|packed|string"

static const dxi_op_def rows[] = {
    {"BitCast", 26, "number|bool|float8|packed|complex -> any", infer_bit_cast, .attributes = "to"},
    {"Cast", 6, CASTABLE " -> any", infer_cast, .attributes = "round_mode saturate to"},
    {"CastLike", 15, CASTABLE ", T -> T", infer_cast_like, .attributes = "round_mode saturate"},
};

DXI_DEFINE_FAMILY(cast, rows);
