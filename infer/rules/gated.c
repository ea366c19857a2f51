/* Feed-forward blocks: gated activations, and activations fused with a bias. */
#include "infer/rules/helpers/checks.h"

/* The gate and the value do not broadcast. */
static void infer_gated(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape shape = dx_input_shape(site, dxi_input_has_rank(site, 0) ? 0 : 1);
    dxi_require_shape(site, 1, "B", &shape);
    dx_set_output(site, 0, &shape);
}

/* Each row has one gate, or the activations that `gate_weight` projects to one. */
static void infer_gated_add(dx_ctx *ctx, dx_site *site)
{
    enum { GATE = 2, GATE_WEIGHT };
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    dxi_require_shape(site, 1, "Y", &x);
    dx_require(site, dx_ge(ctx, dxi_last_size(&x), DXI_INT(1)), "the last axis is empty");
    DXI_REFUSE_IN_ONNXRUNTIME(site, dx_has_input(site, GATE_WEIGHT) && dxi_input_dtype(site, 0) == DX_FLOAT32,
                              "`gate_weight` must be bfloat16");
    dx_shape gate = {0};
    dxi_append_axes(ctx, &gate, &x, 0, x.rank - 1);
    dx_shape_append(ctx, &gate,
                    dx_has_input(site, GATE_WEIGHT) ? dx_input_of_rank(site, GATE_WEIGHT, 2).dims[0]
                                                    : DXI_INT(1));
    dxi_require_shape(site, GATE, "gate", &gate);
    dx_set_output(site, 0, &x);
}

/* Input 1, if there is one, is a bias along the last axis of input 0. Returns input 0's shape. */
static dx_shape add_bias(dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    dxi_require_shape(site, 1, "bias", &DXI_SHAPE(dxi_last_size(&x)));
    return x;
}

static void infer_biased(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape x = add_bias(site);
    dxi_require_shape(site, 2, "skip", &x);
    dx_set_output(site, 0, &x);
}

static void infer_bias_dropout(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape x = dx_input_shape(site, 0);
    dxi_require_input_broadcasts(site, 1, &x);
    dxi_require_shape(site, 2, "residual", &x);
    dx_set_output(site, 0, &x);
    dx_set_output(site, 1, &x);
}

/* One half of the last axis gates the other. */
static void infer_split_gate(dx_ctx *ctx, dx_site *site)
{
    dx_shape x = add_bias(site);
    dx_require(site, dx_divides(ctx, DXI_INT(2), dxi_last_size(&x)),
               "the last axis must divide into two halves");
    if (x.rank > 0)
        x.dims[x.rank - 1] = dx_floordiv(ctx, dxi_last_size(&x), DXI_INT(2));
    dx_set_output(site, 0, &x);
}

static void infer_microsoft_swiglu(dx_ctx *ctx, dx_site *site)
{
    if (dx_has_input(site, 1))
        infer_gated(ctx, site);
    else
        infer_split_gate(ctx, site);
}

static void infer_scaled_silu(dx_ctx *ctx, dx_site *site)
{
    dxi_require_shape(site, 1, "scale", &(dx_shape){0});
    dxi_infer_same_shape(ctx, site);
}

static const dxi_op_def rows[] = {
    {"GeGLU", 29, "T:float, T -> T", infer_gated, .attributes = "approximate"},
    {"SwiGLU", 28, "T:float, T -> T", infer_gated, .attributes = "alpha"},
    {"com.microsoft.BiasAdd", 1, "T:float, T, T -> T", infer_biased},
    {"com.microsoft.BiasDropout", 1, "T:float, T, T?, float?, bool? -> T, bool?", infer_bias_dropout,
     .attributes = "seed"},
    {"com.microsoft.BiasGelu", 1, "T:float, T -> T", infer_biased},
    {"com.microsoft.BiasSplitGelu", 1, "T:float, T -> T", infer_split_gate},
    {"com.microsoft.FastGelu", 1, "T:float, T? -> T", infer_biased},
    {"com.microsoft.GatedAdd", 1, "T:float, T, T, T? -> T", infer_gated_add},
    {"com.microsoft.Gelu", 1, "T:float -> T", dxi_infer_same_shape},
    {"com.microsoft.QuickGelu", 1, "T:float -> T", dxi_infer_same_shape, .attributes = "alpha"},
    {"com.microsoft.ScaledSiLU", 1, "T:float, float? -> T", infer_scaled_silu, .attributes = "alpha"},
    {"com.microsoft.SwiGLU", 1, "T:float, T? -> T", infer_microsoft_swiglu,
     .attributes = "activation_alpha activation_beta limit round_activation"},
};
DXI_DEFINE_FAMILY(gated, rows);
