/* Losses and optimisers. */
#include "infer/rules/helpers/values.h"

/* Scores of [N, C, ...] are compared with targets of [N, ...]. */
static void infer_loss(dx_ctx *ctx, dx_site *site)
{
    enum { NONE = 2 };
    const bool reduces = DXI_ATTR_CHOICE(site, "reduction", "mean", "sum", "none") != NONE;
    if (reduces)
        dx_set_output(site, 0, &(dx_shape){0});
    const dx_shape scores = dxi_input_of_min_rank(site, 0, 2);
    dx_shape targets = DXI_SHAPE(scores.dims[0]);
    dxi_append_axes(ctx, &targets, &scores, 2, scores.rank);
    dxi_require_shape(site, 1, "target", &targets);
    dxi_require_shape(site, 2, "weight", &DXI_SHAPE(scores.dims[1]));
    dxi_trust_indices_within(site, dxi_input_value(site, 1),
                             (dxi_demand){DXI_INT(0), dx_sub(ctx, scores.dims[1], DXI_INT(1))});
    dx_require(site, dx_or(ctx, dx_ge(ctx, scores.dims[1], DXI_INT(1)), dxi_is_empty(ctx, &targets)),
               "there are targets but no classes");
    if (!reduces)
        dx_set_output(site, 0, &targets);
    dx_set_output(site, 1, &scores);
}

/* onnxruntime runs the specification's function, which reshapes the scores to [N, C, -1] and back. */
static void infer_cross_entropy(dx_ctx *ctx, dx_site *site)
{
    infer_loss(ctx, site);
    const dx_shape scores = dx_input_shape(site, 0);
    dxi_require_in_onnxruntime(site, dx_ge(ctx, dxi_volume(ctx, &scores, 0, 2), DXI_INT(1)),
                               "there are no samples or no classes");
    for (size_t axis = 3; axis < scores.rank; axis++)
        dxi_require_in_onnxruntime(site, dx_ge(ctx, scores.dims[axis], DXI_INT(1)), "axis %zu is empty",
                                   axis);
}

static const size_t one_state = 1;
static const size_t two_states = 2;

/* After the rate and the step come all parameters, then all gradients, then all of each state. The
 * outputs are the same, less the gradients. The payload counts a parameter's states. */
static void infer_optimizer(dx_ctx *ctx, dx_site *site)
{
    enum { FIRST = 2 };
    const size_t states = *(const size_t *)dx_site_payload(site);
    const size_t parameters = (dx_input_count(site) - FIRST) / (2 + states);
    if (dx_input_count(site) != FIRST + parameters * (2 + states) ||
        dx_output_count(site) != parameters * (1 + states))
        dx_reject(site, "each parameter must have %zu inputs and %zu outputs", 2 + states, 1 + states);
    dxi_require_scalar(ctx, site, 0, "R");
    dxi_require_scalar(ctx, site, 1, "T");
    for (size_t output = 0; parameters > 0 && output < dx_output_count(site); output++) {
        const size_t input = FIRST + (output < parameters ? output : output + parameters);
        dx_set_output_dtype(site, output, dxi_input_dtype(site, input));
        const dx_shape old = dx_input_shape(site, input);
        const dx_shape gradient = dx_input_shape(site, FIRST + parameters + output % parameters);
        const dx_shape updated = dx_require_broadcast(site, &old, &gradient);
        dx_set_output(site, output, &updated);
    }
}

/* Output i is a gradient with respect to input i. */
static void infer_gradient(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    if (dx_output_count(site) > dx_input_count(site))
        dx_reject(site, "there are more gradients than inputs");
    for (size_t i = 0; i < dx_output_count(site); i++) {
        dx_set_output_dtype(site, i, dxi_input_dtype(site, i));
        if (!dxi_input_has_rank(site, i))
            continue;
        const dx_shape shape = dx_input_shape(site, i);
        dx_set_output(site, i, &shape);
    }
}

#define OPTIMIZER "float, int64, float... -> any..."

static const dxi_op_def rows[] = {
    {"NegativeLogLikelihoodLoss", 12, "T:float, index, T? -> T", infer_loss,
     .attributes = "ignore_index reduction"},
    {"SoftmaxCrossEntropyLoss", 12, "T:float, index, T? -> T, T?", infer_cross_entropy,
     .attributes = "ignore_index reduction"},
    {"ai.onnx.preview.training.Adagrad", 1, OPTIMIZER, infer_optimizer, &one_state,
     .attributes = "decay_factor epsilon norm_coefficient"},
    {"ai.onnx.preview.training.Adam", 1, OPTIMIZER, infer_optimizer, &two_states,
     .attributes = "alpha beta epsilon norm_coefficient norm_coefficient_post"},
    {"ai.onnx.preview.training.Gradient", 1, "any... -> any...", infer_gradient, .attributes = "xs y zs"},
    {"ai.onnx.preview.training.Momentum", 1, OPTIMIZER, infer_optimizer, &one_state,
     .attributes = "alpha beta mode norm_coefficient"},
};
DXI_DEFINE_FAMILY(training, rows);
