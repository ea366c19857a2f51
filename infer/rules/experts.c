/* Mixtures of experts. Each expert is a feed-forward block: the layer fc1, perhaps gated by fc3, and then
 * fc2. Every operand of a layer has the experts on its first axis. */
#include "infer/rules/helpers/checks.h"

#include <string.h>

enum { ROUTER = 1, LAYERS = 3 };
enum { FC1, FC2, FC3 };

/* Where a layer keeps its operands. 0 stands for one that it lacks. */
typedef struct layer_inputs {
    size_t weight, bias, scales, zero_points;
} layer_inputs;

static const layer_inputs plain[LAYERS] = {{2, 3}, {4, 5}, {6, 7}};
static const layer_inputs quantized[LAYERS] = {{2, 4, 3, 11}, {5, 7, 6, 12}, {8, 10, 9, 13}};

typedef struct layer {
    layer_inputs at;
    const dx_expr *experts, *inputs, *outputs;
    int64_t bits; /* Of a weight. Floats count as 8, since they are not packed. */
} layer;

static bool has_activation(dx_site *site, const char *name)
{
    const char *activation = dx_attr_string(site, "activation_type", "relu");
    return activation && strcmp(activation, name) == 0;
}

/* Requires what does not depend on the layout of the weights, and returns the number of experts. */
static const dx_expr *route(dx_ctx *ctx, dx_site *site, const dx_shape *x, const layer_inputs *at)
{
    if (x->rank > 3)
        dx_reject(site, "input 0 must have rank 2 or 3, not %zu", x->rank);
    dx_require(site, dx_ge(ctx, dxi_last_size(x), DXI_INT(1)), "the hidden size is 0");
    const dx_shape routes = dx_input_of_rank(site, ROUTER, 2);
    dxi_require_equal(site, routes.dims[0], dxi_volume(ctx, x, 0, x->rank - 1),
                      "`router_probs` must have a row for each token");
    const dx_expr *experts =
        dxi_require_equal(site, routes.dims[1], dx_input_of_rank(site, at[FC1].weight, 3).dims[0],
                          "`router_probs` must have a column for each expert");
    dx_require(site, dx_le(ctx, DXI_INT(dxi_attr_positive(site, "k", 1)), experts),
               "`k` exceeds the number of experts");
    DXI_REFUSE_IN_ONNXRUNTIME(site, dx_has_input(site, at[FC3].weight), "the layer fc3 is not implemented");
    DXI_REFUSE_IN_ONNXRUNTIME(site,
                              has_activation(site, "swiglu") && dx_attr_int(site, "swiglu_fusion", 0) != 1,
                              "SwiGLU needs `swiglu_fusion` to be 1");
    return experts;
}

/* Whether the weight is [experts, rows, columns], with its columns packed into whole bytes. */
static const dx_expr *holds_matrix(dx_ctx *ctx, dx_site *site, const layer *fc, const dx_expr *rows,
                                   const dx_expr *columns)
{
    dx_shape weight = dx_input_of_rank(site, fc->at.weight, 3);
    weight.dims[2] = dx_mul(ctx, weight.dims[2], DXI_INT(8));
    return dxi_same_shape(ctx, &weight,
                          &DXI_SHAPE(fc->experts, rows, dx_mul(ctx, columns, DXI_INT(fc->bits))));
}

/* Each weight has a row for each output. Older models have all of them the other way round. */
static void require_weights(dx_ctx *ctx, dx_site *site, const layer *layers, size_t count)
{
    const dx_expr *current = dx_boolean(ctx, true), *older = current;
    for (const layer *fc = layers; fc < layers + count; fc++) {
        current = dx_and(ctx, current, holds_matrix(ctx, site, fc, fc->outputs, fc->inputs));
        older = dx_and(ctx, older, holds_matrix(ctx, site, fc, fc->inputs, fc->outputs));
    }
    dx_require(site, dx_or(ctx, current, older),
               "the experts' weights do not match each other and the hidden size");
}

/* There is a scale and a zero point for each output, or for each block of an output's inputs. */
static void require_quantization(dx_ctx *ctx, dx_site *site, const layer *fc, bool is_blocked)
{
    dx_shape scales = DXI_SHAPE(fc->experts, fc->outputs);
    dx_shape zero_points = DXI_SHAPE(fc->experts, dxi_packed_bytes(ctx, fc->outputs, fc->bits));
    if (is_blocked) {
        const dx_expr *blocks = dx_ceildiv(ctx, fc->inputs, DXI_INT(dxi_attr_block_size(site, 0)));
        scales = DXI_SHAPE(fc->experts, fc->outputs, blocks);
        zero_points = DXI_SHAPE(fc->experts, fc->outputs, dxi_packed_bytes(ctx, blocks, fc->bits));
    } else if (dxi_input_has_rank(site, fc->at.scales) && dx_input_shape(site, fc->at.scales).rank == 3) {
        dx_shape_append(ctx, &scales, DXI_INT(1));
    }
    if (!dx_has_input(site, fc->at.scales))
        dx_reject(site, "integer weights need scales");
    dxi_require_shape(site, fc->at.scales, "scales", &scales);
    dxi_require_shape(site, fc->at.zero_points, "zero_points", &zero_points);
}

/* Fills in the sizes of the layers, which fc2's weight gives, and returns how many layers there are. */
static size_t require_layers(dx_ctx *ctx, dx_site *site, layer *layers, const dx_expr *hidden)
{
    const dx_shape last = dx_input_of_rank(site, layers[FC2].at.weight, 3);
    const dx_expr *columns =
        dx_floordiv(ctx, dx_mul(ctx, last.dims[2], DXI_INT(8)), DXI_INT(layers[FC2].bits));
    const dx_expr *inner = dxi_choose(ctx, site, dx_eq(ctx, last.dims[1], hidden), columns, last.dims[1]);
    dx_require(site, dx_ge(ctx, inner, DXI_INT(1)), "the experts' weights are empty");
    const size_t count = dx_has_input(site, layers[FC3].at.weight) ? LAYERS : LAYERS - 1;
    /* Without fc3, fc1 gives the gate as well. */
    const bool is_fused = count < LAYERS && (has_activation(site, "swiglu") || has_activation(site, "geglu"));
    layers[FC1].inputs = layers[FC3].inputs = layers[FC2].outputs = hidden;
    layers[FC2].inputs = layers[FC3].outputs = inner;
    layers[FC1].outputs = dx_mul(ctx, inner, DXI_INT(is_fused ? 2 : 1));
    require_weights(ctx, site, layers, count);
    for (const layer *fc = layers; fc < layers + count; fc++)
        dxi_require_shape(site, fc->at.bias, "experts_bias", &DXI_SHAPE(fc->experts, fc->outputs));
    if (count < LAYERS && dx_has_input(site, layers[FC3].at.bias))
        dx_reject(site, "the layer fc3 has a bias but no weight");
    return count;
}

static void infer_experts(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    const dx_expr *experts = route(ctx, site, &x, plain);
    layer layers[LAYERS];
    for (size_t i = 0; i < LAYERS; i++)
        layers[i] = (layer){plain[i], experts, .bits = 8};
    require_layers(ctx, site, layers, dxi_last_size(&x));
    dx_set_output(site, 0, &x);
}

static int64_t weight_bits(dx_site *site, size_t layer_index)
{
    static const char *const names[LAYERS] = {"fc1_expert_weight_bits", "fc2_expert_weight_bits",
                                              "fc3_expert_weight_bits"};
    const int64_t bits = dx_attr_int(site, names[layer_index], dx_attr_int(site, "expert_weight_bits", 4));
    if (bits == 2 || bits == 3 || bits == 4 || bits == 8)
        return bits;
    dx_reject(site, "the experts' weights must have 2, 3, 4 or 8 bits");
    return 4;
}

static void require_integer_experts(dx_ctx *ctx, dx_site *site, const dx_expr *experts, const dx_expr *hidden)
{
    layer layers[LAYERS];
    for (size_t i = 0; i < LAYERS; i++)
        layers[i] = (layer){quantized[i], experts, .bits = weight_bits(site, i)};
    const size_t count = require_layers(ctx, site, layers, hidden);
    const size_t scales = quantized[FC1].scales;
    const bool is_blocked = dx_attr_int(site, "block_size", 0) > 0 && dxi_attr_block_size(site, 0) &&
                            dx_has_input(site, scales) && dx_input_shape(site, scales).rank == 3;
    for (size_t i = 0; i < count; i++)
        require_quantization(ctx, site, &layers[i], is_blocked);
}

static void infer_quantized_experts(dx_ctx *ctx, dx_site *site)
{
    enum { ROUTER_WEIGHTS = 14 };
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    const dx_expr *experts = route(ctx, site, &x, quantized);
    dxi_require_shape(site, ROUTER_WEIGHTS, "router_weights",
                      &DXI_SHAPE(dxi_volume(ctx, &x, 0, x.rank - 1), experts));
    dx_set_output(site, 0, &x);
    const char *kind = dx_attr_string(site, "quant_type", "int");
    if (kind && strcmp(kind, "int") == 0)
        require_integer_experts(ctx, site, experts, dxi_last_size(&x));
    else
        dx_note_unchecked(site, "the shapes of experts that are quantised to floats are not checked");
}

static const dxi_op_def rows[] = {
    {"com.microsoft.MoE", 1, "T:float, T, T, T?, T, T?, T?, T? -> T", infer_experts,
     .attributes = "activation_alpha activation_beta activation_type k normalize_routing_weights "
                   "swiglu_fusion swiglu_limit swiglu_limit_after_activation use_sparse_mixer"},
    {"com.microsoft.QMoE", 1, "T:float, T, W:uint8|float8, any?, T?, W, any?... -> T",
     infer_quantized_experts,
     .attributes = "accuracy_level activation_alpha activation_beta activation_type block_size "
                   "expert_weight_bits fc1_expert_weight_bits fc2_expert_weight_bits "
                   "fc3_expert_weight_bits k normalize_routing_weights quant_type swiglu_fusion "
                   "swiglu_limit swiglu_limit_after_activation use_sparse_mixer weights_prepacked"},
};
DXI_DEFINE_FAMILY(experts, rows);
