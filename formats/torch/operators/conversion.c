/* Operators that keep the elements, perhaps in another dtype. */
#include "formats/lowering/layout.h"
#include "formats/torch/promotion.h"

static const dx_value *lower_identity(dxi_lowering *l)
{
    return DXI_APPLY(l, "Identity", dxi_arg_self(l));
}

static const dx_value *lower_to(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l), *other = dxi_arg(l, "other");
    return DXI_APPLY(l, "Identity",
                     dxi_lower_cast(l, x, dxi_arg_dtype(l, dxi_dtype_of_value(other ? other : x))));
}

static const dx_value *lower_dropout(dxi_lowering *l)
{
    return dxi_arg_bool(l, "train", true) ? dxi_lower_same_type(l, dxi_arg_self(l)) : lower_identity(l);
}

static const dx_value *lower_copy(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_shape(l, x);
    return dxi_lower_expand(l, dxi_lower_cast(l, dxi_arg(l, "src"), dxi_dtype_of_value(x)), &shape);
}

/* The last axis keeps its number of bytes. */
static const dx_value *lower_view_as_dtype(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_dtype dtype = dxi_arg_dtype(l, DX_DTYPE_UNKNOWN);
    const unsigned from = dx_dtype_bits(dxi_dtype_of_value(x)), to = dx_dtype_bits(dtype);
    if (!from || !to)
        return dxi_lower_give_up(l, "a dtype is unknown");
    dx_shape shape = dxi_lower_ranked(l, x, from != to, DX_MAX_RANK);
    if (from != to && shape.rank) {
        const dx_expr *bits = dx_mul(l->ctx, shape.dims[shape.rank - 1], DXI_N(from));
        dx_require(l->site, dx_divides(l->ctx, DXI_N(to), bits),
                   "the last axis does not hold whole elements of %s", dx_dtype_name(dtype));
        shape.dims[shape.rank - 1] = dx_floordiv(l->ctx, bits, DXI_N(to));
    }
    return dxi_lower_tensor(l, dtype, &shape);
}

/* Complex numbers. */

static const dx_value *lower_part(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    return dxi_lower_like(l, x, dxi_real_dtype(dxi_dtype_of_value(x)));
}

static const dx_value *lower_from_parts(dxi_lowering *l)
{
    const dx_value *first = dxi_arg_self(l);
    const dx_shape a = dxi_lower_shape(l, first), b = dxi_lower_shape(l, dxi_arg_at(l, 1));
    const dx_shape shape = dx_require_broadcast(l->site, &a, &b);
    return dxi_lower_tensor(l, dxi_complex_dtype(dxi_dtype_of_value(first)), &shape);
}

static const dx_value *lower_view_as_real(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_shape(l, x);
    dx_shape_append(l->ctx, &shape, DXI_N(2));
    return dxi_lower_tensor(l, dxi_real_dtype(dxi_dtype_of_value(x)), &shape);
}

static const dx_value *lower_view_as_complex(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, 1, DX_MAX_RANK);
    shape.rank -= shape.rank > 0;
    dx_require(l->site, dx_eq(l->ctx, shape.dims[shape.rank], DXI_N(2)),
               "the last axis must have the size 2");
    return dxi_lower_tensor(l, dxi_complex_dtype(dxi_dtype_of_value(x)), &shape);
}

/* Its result is a dtype, which the program has written into the nodes that use it. */
static const dx_value *lower_nothing(dxi_lowering *l)
{
    (void)l;
    return NULL;
}

static const dxi_torch_operator_row rows[] = {
    {"_conj alias clone conj contiguous detach lift lift_fresh positive resolve_conj resolve_neg",
     lower_identity},
    {"_to_copy to type_as prims.convert_element_type", lower_to},
    {"alpha_dropout dropout feature_alpha_dropout feature_dropout", lower_dropout},
    {"copy", lower_copy},
    {"view.dtype view_copy.dtype", lower_view_as_dtype},
    {"imag real", lower_part},
    {"complex polar", lower_from_parts},
    {"view_as_real", lower_view_as_real},
    {"view_as_complex", lower_view_as_complex},
    {"promote_types", lower_nothing},
};

const dxi_torch_family dxi_torch_conversion = {rows, DX_COUNT(rows), .gives_views = true};
