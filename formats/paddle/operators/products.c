/* Products of matrices, and the layers that are made of them: attention and recurrence. */
#include "formats/paddle/operators.h"

static const dx_value *transposed_if(dxi_lowering *l, const dx_value *x, const char *flag)
{
    const size_t rank = dxi_lower_shape(l, x).rank;
    return rank >= 2 && DXI_FLAG(flag) ? dxi_lower_swap_axes(l, x, rank - 2, rank - 1) : x;
}

static const dx_value *of_rank(dxi_lowering *l, size_t operand, size_t rank)
{
    dxi_lower_ranked(l, DXI_OPERAND(operand), rank, rank);
    return DXI_OPERAND(operand);
}

static const dx_value *matmul(dxi_lowering *l)
{
    const dx_value *x = transposed_if(l, DXI_OPERAND(0), "transpose_x");
    return dxi_lower_matmul(l, x, transposed_if(l, DXI_OPERAND(1), "transpose_y"));
}

static const dx_value *as_matrix(dxi_lowering *l, const dx_value *x, int64_t row_axes)
{
    dx_node *step = DXI_STEP(l, "Flatten", x);
    dx_node_set_int(step, "axis", row_axes);
    return dxi_lower_run(l, step);
}

/* The axes that the rows of the first and the columns of the second were made of come back. */
static const dx_value *matmul_with_flatten(dxi_lowering *l)
{
    const int64_t rows = DXI_INTEGER("x_num_col_dims"), inner = DXI_INTEGER("y_num_col_dims");
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0)), y = dxi_lower_shape(l, DXI_OPERAND(1));
    const dx_value *left = as_matrix(l, DXI_OPERAND(0), rows);
    const dx_value *product = dxi_lower_matmul(l, left, as_matrix(l, DXI_OPERAND(1), inner));
    dx_shape shape = {0};
    dxi_lower_append(l, &shape, &x, 0, dx_resolve_axis(l->site, rows, x.rank));
    dxi_lower_append(l, &shape, &y, dx_resolve_axis(l->site, inner, y.rank), y.rank);
    return dxi_lower_shaped(l, product, &shape);
}

/* The operands from `first` on are stacks of matrices, which do not broadcast. */
static const dx_value *multiply_stacks(dxi_lowering *l, size_t first)
{
    const dx_value *x = of_rank(l, first, 3), *y = of_rank(l, first + 1, 3);
    dxi_paddle_require_equal(l, dxi_lower_shape(l, x).dims[0], dxi_lower_shape(l, y).dims[0],
                             "cannot multiply: the batches differ");
    return dxi_lower_matmul(l, x, y);
}

static const dx_value *bmm(dxi_lowering *l)
{
    return multiply_stacks(l, 0);
}

static const dx_value *baddbmm(dxi_lowering *l)
{
    return dxi_lower_add_bias(l, multiply_stacks(l, 1), DXI_OPERAND(0));
}

static const dx_value *addmm(dxi_lowering *l)
{
    return dxi_lower_add_bias(l, dxi_lower_matmul(l, of_rank(l, 1, 2), of_rank(l, 2, 2)), DXI_OPERAND(0));
}

static const dx_value *mv(dxi_lowering *l)
{
    return dxi_lower_matmul(l, of_rank(l, 0, 2), of_rank(l, 1, 1));
}

static const dx_value *dot(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, 2);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &x, "the second input");
    return dxi_lower_einsum(l, "...i,...i->...", DXI_VALUES(DXI_OPERAND(0), DXI_OPERAND(1)));
}

static const dx_value *cross(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 1, DX_MAX_RANK);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &x, "the second input");
    /* An axis past the last stands for the first one of size 3. */
    const int64_t axis = DXI_INTEGER("axis");
    const size_t along = axis < (int64_t)x.rank ? dx_resolve_axis(l->site, axis, x.rank) : x.rank;
    const dx_expr *has_three = dx_boolean(l->ctx, false);
    for (size_t i = 0; i < x.rank; i++)
        if (along == i || along == x.rank)
            has_three = dx_or(l->ctx, has_three, dx_eq(l->ctx, x.dims[i], DXI_N(3)));
    dx_require(l->site, has_three, "a cross product needs an axis of size 3");
    return dxi_paddle_same_shape(l);
}

static const dx_value *linear(dxi_lowering *l)
{
    const dx_value *weight = transposed_if(l, DXI_OPERAND(1), "transpose_weight");
    return dxi_lower_add_bias(l, dxi_lower_matmul(l, DXI_OPERAND(0), weight), DXI_OPERAND(2));
}

static const dx_value *bilinear(dxi_lowering *l)
{
    const dx_value *x = of_rank(l, 0, 2), *weight = of_rank(l, 2, 3);
    const dx_shape w = dxi_lower_shape(l, weight);
    const dx_expr *batch = dxi_lower_shape(l, x).dims[0];
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &DXI_SIZES(batch, w.dims[2]), "the second input");
    const dx_value *y =
        dxi_lower_einsum(l, "obj,bj->bo", DXI_VALUES(dxi_lower_matmul(l, x, weight), DXI_OPERAND(1)));
    return dxi_lower_add_bias(l, y, DXI_OPERAND(3));
}

static const dx_value *einsum(dxi_lowering *l)
{
    const dxi_lower_values operands = dxi_paddle_vector(l, 0);
    const char *equation = dx_attr_string(l->site, dx_attr_required(l->site, "equation"), "");
    return dxi_lower_einsum(l, equation, operands.items, operands.count);
}

/* Square matrices. */

static dx_shape square_shape(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    if (x.rank)
        dxi_paddle_require_equal(l, x.dims[x.rank - 2], x.dims[x.rank - 1], "the matrices must be square");
    return x;
}

static const dx_value *keeps_square(dxi_lowering *l)
{
    square_shape(l);
    return dxi_paddle_same_shape(l);
}

static const dx_value *det(dxi_lowering *l)
{
    dx_shape batch = square_shape(l);
    batch.rank -= batch.rank ? 2 : 0;
    return dxi_lower_shaped(l, DXI_OPERAND(0), &batch);
}

/* The right-hand side is a vector, or a batch of matrices. */
static const dx_value *solve(dxi_lowering *l)
{
    dx_shape batch = square_shape(l), other_batch = dxi_lower_ranked(l, DXI_OPERAND(1), 1, DX_MAX_RANK);
    if (!dxi_lowering_ok(l))
        return NULL;
    const dx_shape y = other_batch;
    const size_t own_axes = y.rank == 1 ? 1 : 2;
    dxi_paddle_require_equal(l, batch.dims[batch.rank - 1], y.dims[y.rank - own_axes],
                             "the right-hand side must have a row for each of the matrix's");
    batch.rank -= 2;
    other_batch.rank -= own_axes;
    dx_shape solution = dx_require_broadcast(l->site, &batch, &other_batch);
    dxi_lower_append(l, &solution, &y, other_batch.rank, y.rank);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &solution);
}

/* Attention, on [batch, positions, heads, features]. The row has the operand that is the mask. */

static const size_t flash_mask = 4, efficient_mask = 3;

static const dx_value *attention(dxi_lowering *l)
{
    enum { BATCH, POSITIONS, HEADS, FEATURES, RANK };
    const dx_shape q = dxi_lower_ranked(l, DXI_OPERAND(0), RANK, RANK),
                   k = dxi_lower_ranked(l, DXI_OPERAND(1), RANK, RANK);
    const dx_expr *width = dxi_lower_ranked(l, DXI_OPERAND(2), RANK, RANK).dims[FEATURES];
    const dx_expr *batch = q.dims[BATCH], *heads = q.dims[HEADS], *keys = k.dims[POSITIONS];
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &DXI_SIZES(batch, keys, k.dims[HEADS], q.dims[FEATURES]),
                             "the key");
    dxi_paddle_require_shape(l, DXI_OPERAND(2), &DXI_SIZES(batch, keys, k.dims[HEADS], width), "the value");
    dx_require(l->site, dx_divides(l->ctx, k.dims[HEADS], heads),
               "the query's heads must be a multiple of the key's");
    const dx_value *query = dxi_lower_swap_axes(l, DXI_OPERAND(0), POSITIONS, HEADS);
    const dx_value *scores =
        dxi_lower_matmul(l, query, dxi_lower_shaped(l, query, &DXI_SIZES(q.dims[FEATURES], keys)));
    scores = dxi_lower_add_bias(l, scores, DXI_OPERAND(*(const size_t *)dxi_paddle_row_data(l)));
    const dx_value *mixed = dxi_lower_matmul(l, scores, dxi_lower_shaped(l, query, &DXI_SIZES(keys, width)));
    return dxi_lower_swap_axes(l, mixed, POSITIONS, HEADS);
}

/* Recurrence, on [steps, batch, features]. */

enum { RNN_STATES = 1, RNN_WEIGHTS, RNN_LENGTHS };

static const dx_value *for_each_direction(dxi_lowering *l, const dx_value *weight, size_t directions)
{
    const dx_shape own = dxi_lower_ranked(l, weight, 2, 2);
    return dxi_lower_shaped(l, weight, &DXI_SIZES(DXI_N(directions), own.dims[0], own.dims[1]));
}

/* `weights` has the input's and the state's matrix for each direction. */
static const dx_value *recurrent_layer(dxi_lowering *l, const dx_value *x, const dx_value *const *weights,
                                       size_t directions)
{
    const char *rule = dxi_paddle_attribute_is(l, "mode", "LSTM")  ? "LSTM"
                       : dxi_paddle_attribute_is(l, "mode", "GRU") ? "GRU"
                                                                   : "RNN";
    const dx_value *input_weight = for_each_direction(l, weights[0], directions);
    dx_node *step = DXI_STEP(l, rule, x, input_weight, for_each_direction(l, weights[1], directions));
    dx_node_set_string(step, "direction", directions == 2 ? "bidirectional" : "forward");
    dx_node_set_int(step, "hidden_size", DXI_INTEGER("hidden_size"));
    return dxi_lower_flatten(l, dxi_lower_swap_axes(l, dxi_lower_run(l, step), 1, 2), 2, 3);
}

static const dx_value *rnn(dxi_lowering *l)
{
    const dx_value *x = DXI_OPERAND(0);
    const dx_expr *batch = dxi_lower_ranked(l, x, 3, 3).dims[1];
    const dxi_lower_values weights = dxi_paddle_vector(l, RNN_WEIGHTS),
                           states = dxi_paddle_vector(l, RNN_STATES);
    const size_t directions = DXI_FLAG("is_bidirec") ? 2 : 1;
    const size_t layers = (size_t)dxi_lower_constant(l, dxi_paddle_positive(l, "num_layers"));
    if (layers > weights.count / (2 * directions))
        dx_reject(l->site, "there are too few weights for %zu layers", layers);
    for (size_t layer = 0; layer < layers && dxi_lowering_ok(l); layer++)
        x = recurrent_layer(l, x, weights.items + 2 * directions * layer, directions);
    dxi_paddle_require_shape(l, DXI_OPERAND(RNN_LENGTHS), &DXI_SIZES(batch), "the tensor of lengths");
    const dx_shape state =
        DXI_SIZES(DXI_N(layers * directions), batch, dxi_paddle_positive(l, "hidden_size"));
    for (size_t i = 0; i < states.count; i++) {
        dxi_paddle_require_shape(l, states.items[i], &state, "the first state");
        dxi_paddle_give_item(l, 2, i, dxi_lower_shaped(l, x, &state));
    }
    return x;
}

static const dxi_paddle_row rows[] = {
    {"addmm", addmm},
    {"baddbmm", baddbmm},
    {"bilinear", bilinear},
    {"bmm", bmm},
    {"cholesky", keeps_square},
    {"cross", cross},
    {"det", det},
    {"dot", dot},
    {"einsum", einsum},
    {"flash_attn", attention, &flash_mask},
    {"inverse", keeps_square},
    {"linear_v2", linear},
    {"matmul", matmul},
    {"matmul_with_flatten", matmul_with_flatten},
    {"matrix_power", keeps_square},
    {"memory_efficient_attention", attention, &efficient_mask},
    {"mv", mv},
    {"rnn", rnn},
    {"solve", solve, .is_misrecorded = true},
};

DXI_PADDLE_FAMILY(products, rows);
