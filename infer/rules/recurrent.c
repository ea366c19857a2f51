/* RNN, GRU and LSTM. */
#include "infer/rules/helpers/checks.h"

enum { X, W, R, B, SEQUENCE_LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES, W_SCALE };

typedef struct cell_kind {
    int gates;
    bool transposed_weights; /* The gates are on the last axis. */
} cell_kind;

static const cell_kind rnn = {1, false};
static const cell_kind gru = {3, false};
static const cell_kind lstm = {4, false};
static const cell_kind quantized_lstm = {4, true};

/* The weights of a direction are quantised as a whole, or column by column. */
static void require_quantization(dx_site *site, const dx_expr *directions, const dx_expr *gates)
{
    static const char *const names[] = {"W_scale", "W_zero_point", "R_scale", "R_zero_point"};
    for (size_t i = 0; i < DX_COUNT(names); i++)
        dxi_require_either_shape(site, W_SCALE + i, names[i], &DXI_SHAPE(directions),
                                 &DXI_SHAPE(directions, gates));
}

static void require_weights(dx_ctx *ctx, dx_site *site, const dx_expr *directions, const dx_expr *features,
                            const dx_expr *hidden)
{
    const cell_kind *cell = dx_site_payload(site);
    const dx_expr *gates = dx_mul(ctx, DXI_INT(cell->gates), hidden);
    const dx_expr *taken = dx_input_of_rank(site, W, 3).dims[cell->transposed_weights ? 1 : 2];
    dxi_require_equal(site, features, taken, "the input's features differ from those that `W` takes");
    if (cell->transposed_weights) {
        dxi_require_shape(site, W, "W", &DXI_SHAPE(directions, taken, gates));
        dxi_require_shape(site, R, "R", &DXI_SHAPE(directions, hidden, gates));
        require_quantization(site, directions, gates);
    } else {
        dxi_require_shape(site, W, "W", &DXI_SHAPE(directions, gates, taken));
        dxi_require_shape(site, R, "R", &DXI_SHAPE(directions, gates, hidden));
    }
    dxi_require_shape(site, B, "B", &DXI_SHAPE(directions, dx_mul(ctx, DXI_INT(2), gates)));
    dxi_require_shape(site, PEEPHOLES, "P", &DXI_SHAPE(directions, dx_mul(ctx, DXI_INT(3), hidden)));
}

static void require_onnxruntime_kernel(dx_site *site, const dx_expr *steps, const dx_expr *batch,
                                       const dx_expr *features)
{
    const cell_kind *cell = dx_site_payload(site);
    DXI_REFUSE_IN_ONNXRUNTIME(site, !dx_has_attr(site, "hidden_size"), "attribute `hidden_size` is missing");
    DXI_REFUSE_IN_ONNXRUNTIME(site, dx_attr_int(site, "layout", 0), "attribute `layout` must be 0");
    /* At these sizes it aborts the process. */
    if (cell != &rnn)
        dxi_require_filled_in_onnxruntime(site, batch, "the batch");
    if (cell == &gru && !dx_has_input(site, SEQUENCE_LENGTHS))
        dxi_require_filled_in_onnxruntime(site, steps, "the sequence");
    if (cell == &gru)
        dxi_require_filled_in_onnxruntime(site, features, "the axis of features");
}

static void infer_recurrent(dx_ctx *ctx, dx_site *site)
{
    enum { BIDIRECTIONAL = 2 };
    const cell_kind *cell = dx_site_payload(site);
    const size_t direction = DXI_ATTR_CHOICE(site, "direction", "forward", "reverse", "bidirectional");
    const dx_expr *directions = DXI_INT(direction == BIDIRECTIONAL ? 2 : 1);
    const dx_expr *hidden = dx_has_attr(site, "hidden_size")
                                ? DXI_INT(dxi_attr_positive(site, "hidden_size", 1))
                                : dx_input_of_rank(site, R, 3).dims[cell->transposed_weights ? 1 : 2];
    const bool batch_first = dx_attr_int(site, "layout", 0);
    const dx_shape x = dx_input_of_rank(site, X, 3);
    const dx_expr *batch = x.dims[batch_first ? 0 : 1];
    const dx_expr *steps = x.dims[batch_first ? 1 : 0];
    require_weights(ctx, site, directions, x.dims[2], hidden);

    const dx_shape state =
        batch_first ? DXI_SHAPE(batch, directions, hidden) : DXI_SHAPE(directions, batch, hidden);
    dxi_require_shape(site, SEQUENCE_LENGTHS, "sequence_lens", &DXI_SHAPE(batch));
    dx_require(site, dxi_elements_within(site, SEQUENCE_LENGTHS, DXI_INT(0), steps),
               "an element of `sequence_lens` is negative or longer than the sequence");
    dxi_require_shape(site, INITIAL_H, "initial_h", &state);
    dxi_require_shape(site, INITIAL_C, "initial_c", &state);
    require_onnxruntime_kernel(site, steps, batch, x.dims[2]);
    if (batch_first)
        DXI_SET_OUTPUT(site, 0, batch, steps, directions, hidden);
    else
        DXI_SET_OUTPUT(site, 0, steps, directions, batch, hidden);
    dx_set_output(site, 1, &state);
    dx_set_output(site, 2, &state);
}

static const dxi_op_def rows[] = {
    {"GRU", 1, "T:float, T, T, T?, int32?, T? -> T?, T?", infer_recurrent, &gru,
     .attributes = "activation_alpha activation_beta activations clip direction hidden_size layout "
                   "linear_before_reset output_sequence"},
    {"LSTM", 1, "T:float, T, T, T?, int32?, T?, T?, T? -> T?, T?, T?", infer_recurrent, &lstm,
     .attributes = "activation_alpha activation_beta activations clip direction hidden_size input_forget "
                   "layout output_sequence"},
    {"RNN", 1, "T:float, T, T, T?, int32?, T? -> T?, T?", infer_recurrent, &rnn,
     .attributes = "activation_alpha activation_beta activations clip direction hidden_size layout "
                   "output_sequence"},
    {"com.microsoft.DynamicQuantizeLSTM", 1,
     "T:float, Q:int8|uint8, Q, T?, int32?, T?, T?, T?, T, Q, T, Q -> T?, T?, T?", infer_recurrent,
     &quantized_lstm,
     .attributes = "activation_alpha activation_beta activations clip direction hidden_size input_forget"},
};
DXI_DEFINE_FAMILY(recurrent, rows);
