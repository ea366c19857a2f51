/* Recurrent layers. Unlike ONNX's, they have several layers in one node, and may project their state. */
#include "formats/lowering/layout.h"
#include "formats/torch/arguments.h"

/* Each element of a matrix of weights is used once for each step of each sample. */
static void count_work(dxi_lowering *l, dxi_lower_values weights, const dx_expr *steps)
{
    const dx_expr *total = DXI_N(0);
    for (size_t i = 0; i < weights.count; i++) {
        const dx_shape shape = dxi_lower_shape(l, weights.items[i]);
        if (shape.rank == 2)
            total = dx_add(l->ctx, total, dxi_lower_volume(l, &shape, 0, 2));
    }
    dx_set_multiply_adds(l->site, dx_mul(l->ctx, total, steps));
}

static void require_features(dxi_lowering *l, const dx_expr *features, const dx_value *weight)
{
    dx_require(l->site, dx_eq(l->ctx, features, dxi_lower_ranked(l, weight, 2, 2).dims[1]),
               "the input's features differ from those that the weight takes");
}

/* Gives the states from the output `first` on. Each has the axes `leading`, and then one of its own. */
static const dx_expr *give_states(dxi_lowering *l, size_t first, const dx_shape *leading)
{
    const dxi_lower_values states = dxi_arg_list(l, "hx");
    for (size_t i = 0; i < states.count; i++) {
        const dx_shape actual = dxi_lower_shape(l, states.items[i]);
        dx_shape wanted = *leading;
        dx_shape_append(l->ctx, &wanted, actual.dims[leading->rank] ? actual.dims[leading->rank] : DXI_N(0));
        dxi_lower_require_shape(l, &actual, &wanted, "the state");
        dxi_give_output(l, first + i, dxi_lower_shaped(l, states.items[i], &wanted));
    }
    return dxi_arg_shape(l, "hx").dims[leading->rank];
}

static const dx_value *lower_layers(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    dx_shape shape = dxi_lower_ranked(l, x, 3, 3);
    const bool is_batch_first = dxi_arg_bool(l, "batch_first", false);
    const dx_expr *directions = DXI_N(1 + dxi_arg_bool(l, "bidirectional", false));
    const dx_expr *layers = dx_mul(l->ctx, dxi_required_size(l, "num_layers"), directions);
    dx_require(l->site, dx_ge(l->ctx, shape.dims[is_batch_first], DXI_N(1)), "the sequence is empty");
    require_features(l, shape.dims[2], dxi_arg(l, "params"));
    count_work(l, dxi_arg_list(l, "params"), dxi_lower_volume(l, &shape, 0, 2));
    shape.dims[2] =
        dx_mul(l->ctx, directions, give_states(l, 1, &DXI_SIZES(layers, shape.dims[!is_batch_first])));
    return dxi_lower_shaped(l, x, &shape);
}

static const dx_value *lower_cell(dxi_lowering *l)
{
    const dx_shape shape = dxi_lower_ranked(l, dxi_arg_self(l), 2, 2);
    const dx_value *weights[] = {dxi_arg(l, "w_ih"), dxi_arg(l, "w_hh")};
    require_features(l, shape.dims[1], weights[0]);
    require_features(l, give_states(l, 0, &DXI_SIZES(shape.dims[0])), weights[1]);
    count_work(l, (dxi_lower_values){weights, DX_COUNT(weights)}, shape.dims[0]);
    return NULL;
}

static const dxi_torch_operator_row rows[] = {
    {"gru.input lstm.input rnn_relu.input rnn_tanh.input", lower_layers},
    {"gru_cell lstm_cell rnn_relu_cell rnn_tanh_cell", lower_cell},
};

const dxi_torch_family dxi_torch_recurrent = {rows, DX_COUNT(rows)};
