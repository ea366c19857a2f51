/* The operators that PT2E quantisation puts into a program. */
#include "formats/torch/arguments.h"

static void require_scales(dxi_lowering *l, const dx_shape *shape)
{
    if (!dxi_has_arg(l, "axis"))
        return;
    const dx_shape scales = dxi_arg_shape(l, "scales");
    dx_require(l->site,
               dx_eq(l->ctx, dxi_lower_volume(l, &scales, 0, scales.rank),
                     shape->dims[dxi_arg_axis(l, "axis", 0, shape->rank)]),
               "there must be a scale for each channel");
}

/* The variant names the argument that gives the dtype, which is float32 without it. */
static const dx_value *lower_conversion(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_shape(l, dxi_arg_self(l));
    require_scales(l, &shape);
    return dxi_lower_tensor(l, dxi_arg_dtype_named(l, dxi_torch_variant(l), DX_FLOAT32), &shape);
}

/* The variant is set if each token has a scale and a zero point of its own. */
static const dx_value *lower_parameters(dxi_lowering *l)
{
    dx_shape shape = dxi_torch_variant(l) ? dxi_lower_shape(l, dxi_arg_self(l)) : (dx_shape){0};
    shape.rank -= shape.rank > 0;
    dx_shape_append(l->ctx, &shape, DXI_N(1));
    dxi_give_statistic(l, 0, &shape);
    dxi_give_statistic(l, 1, &shape);
    return NULL;
}

#define DECOMPOSED " quantized_decomposed."

static const dxi_torch_operator_row rows[] = {
    {DECOMPOSED "quantize_per_tensor" DECOMPOSED "quantize_per_channel" DECOMPOSED
                "quantize_per_channel_group" DECOMPOSED "quantize_per_token",
     lower_conversion, "dtype"},
    {DECOMPOSED "dequantize_per_tensor" DECOMPOSED "dequantize_per_channel" DECOMPOSED
                "dequantize_per_channel_group" DECOMPOSED "dequantize_per_token",
     lower_conversion, "out_dtype output_dtype"},
    {DECOMPOSED "choose_qparams" DECOMPOSED "choose_qparams_symmetric", lower_parameters},
    {DECOMPOSED "choose_qparams_per_token_asymmetric", lower_parameters, "by token"},
};

const dxi_torch_family dxi_torch_quantization = {rows, DX_COUNT(rows)};
