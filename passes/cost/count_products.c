/* Matrix products and convolutions, and the layers and models that are a few of them. */
#include "passes/cost/counters.h"

/* Each element of the result is a sum along that axis of the first input. */
static const dx_expr *contract_along(dx_ctx *ctx, dxi_counting *c, int axis)
{
    const dx_expr *terms = dxi_operand_size(c, 0, axis);
    return dx_mul(ctx, dxi_operand_elements(c, DXI_RESULT), terms);
}

const dx_expr *dxi_count_matmul(dx_ctx *ctx, dxi_counting *c)
{
    return contract_along(ctx, c, -1);
}

static bool transposes_first_input(dxi_counting *c)
{
    return dxi_int_attr(c->node, "transA", 0) && dxi_operand_dims(c, 0).count > 1;
}

const dx_expr *dxi_count_gemm(dx_ctx *ctx, dxi_counting *c)
{
    return contract_along(ctx, c, transposes_first_input(c) ? -2 : -1);
}

/* With `transBatchA`, the rows come before the batch. */
const dx_expr *dxi_count_fused_matmul(dx_ctx *ctx, dxi_counting *c)
{
    if (transposes_first_input(c) && dxi_int_attr(c->node, "transBatchA", 0))
        return contract_along(ctx, c, 0);
    return dxi_count_gemm(ctx, c);
}

const dx_expr *dxi_count_conv(dx_ctx *ctx, dxi_counting *c)
{
    const dx_expr *filter = dxi_operand_volume(c, c->operand, 1);
    return dx_mul(ctx, dxi_operand_elements(c, DXI_RESULT), filter);
}

const dx_expr *dxi_count_conv_transpose(dx_ctx *ctx, dxi_counting *c)
{
    const dx_expr *filter = dxi_operand_volume(c, c->operand, 1);
    return dx_mul(ctx, dxi_operand_elements(c, 0), filter);
}

/* The tokens of a first input that has the batch and the sequence in front, in either order. */
static const dx_expr *tokens_of(dx_ctx *ctx, dxi_counting *c)
{
    return dx_mul(ctx, dxi_operand_size(c, 0, 0), dxi_operand_size(c, 0, 1));
}

/* The result's shape is not inferred in every layout. With the channels last, only some may be read. */
const dx_expr *dxi_count_causal_conv(dx_ctx *ctx, dxi_counting *c)
{
    enum { WEIGHT = 1 };
    if (dxi_int_attr(c->node, "channels_last", 0))
        return dx_mul(ctx, tokens_of(ctx, c), dxi_operand_elements(c, WEIGHT));
    return dx_mul(ctx, dxi_operand_elements(c, 0), dxi_operand_volume(c, WEIGHT, 1));
}

/* Each token meets each weight once. The weights hold all gates and directions. */
const dx_expr *dxi_count_recurrent(dx_ctx *ctx, dxi_counting *c)
{
    enum { W = 1, R, SEQUENCE_LENGTHS = 4 };
    c->is_upper_bound = dxi_has_operand(c, SEQUENCE_LENGTHS);
    return dx_mul(ctx, tokens_of(ctx, c),
                  dx_add(ctx, dxi_operand_elements(c, W), dxi_operand_elements(c, R)));
}

/* Mixtures of experts. */

enum { LAYERS = 3, UNPACKED = 8 };

/* A token meets each weight of `k` experts once. A layer's last axis is in bytes if `bits` is below 8. */
static const dx_expr *count_routed(dx_ctx *ctx, dxi_counting *c, const size_t *layers, const int64_t *bits)
{
    enum { ROUTER = 1 };
    const size_t count = dxi_has_operand(c, layers[LAYERS - 1]) ? LAYERS : LAYERS - 1;
    const dx_expr *weights = dx_integer(ctx, 0);
    for (size_t i = 0; i < count; i++) {
        const dx_expr *row = dx_mul(ctx, dxi_operand_size(c, layers[i], 2), dx_integer(ctx, UNPACKED));
        const dx_expr *columns = dx_floordiv(ctx, row, dx_integer(ctx, bits[i]));
        weights = dx_add(ctx, weights, dx_mul(ctx, dxi_operand_size(c, layers[i], 1), columns));
    }
    const dx_expr *k = dx_integer(ctx, dxi_int_attr(c->node, "k", 1));
    return dx_mul(ctx, dx_mul(ctx, dxi_operand_size(c, ROUTER, 0), k), weights);
}

const dx_expr *dxi_count_experts(dx_ctx *ctx, dxi_counting *c)
{
    return count_routed(ctx, c, (size_t[]){2, 4, 6}, (int64_t[]){UNPACKED, UNPACKED, UNPACKED});
}

static int64_t weight_bits(const dx_node *node, const char *of_layer)
{
    if (!dxi_find_attr(node, "quant_type") || dxi_string_attr_is(node, "quant_type", "int"))
        return dxi_int_attr(node, of_layer, dxi_int_attr(node, "expert_weight_bits", 4));
    return dxi_string_attr_is(node, "quant_type", "fp8") ? UNPACKED : 4;
}

const dx_expr *dxi_count_quantized_experts(dx_ctx *ctx, dxi_counting *c)
{
    const int64_t bits[] = {weight_bits(c->node, "fc1_expert_weight_bits"),
                            weight_bits(c->node, "fc2_expert_weight_bits"),
                            weight_bits(c->node, "fc3_expert_weight_bits")};
    return count_routed(ctx, c, (size_t[]){2, 5, 8}, bits);
}

/* Classical models, whose weights are attributes. */

static const dx_expr *length_of(dx_ctx *ctx, const dxi_counting *c, const char *attribute)
{
    return dx_integer(ctx, (int64_t)dx_node_floats(c->node, attribute).count);
}

static const dx_expr *once_per_sample(dx_ctx *ctx, dxi_counting *c, const char *attribute)
{
    return dx_mul(ctx, dxi_operand_size(c, DXI_RESULT, 0), length_of(ctx, c, attribute));
}

/* Each plane has an intercept. onnxruntime leaves out the coefficients for which there are no features. */
const dx_expr *dxi_count_linear_classifier(dx_ctx *ctx, dxi_counting *c)
{
    if (dx_node_floats(c->node, "intercepts").count == 0)
        return once_per_sample(ctx, c, "coefficients");
    return dx_mul(ctx, dxi_operand_elements(c, 0), length_of(ctx, c, "intercepts"));
}

/* A kernel with each support vector, then weighted sums of those. A linear model has only the sums. */
const dx_expr *dxi_count_svm(dx_ctx *ctx, dxi_counting *c)
{
    return dx_add(ctx, once_per_sample(ctx, c, "support_vectors"), once_per_sample(ctx, c, "coefficients"));
}
