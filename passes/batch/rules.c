#include "passes/batch/rules.h"

#include "infer/graph/operands.h"
#include "infer/type/einsum.h"
#include "infer/type/shapes_internal.h"

#include <string.h>

#define LINKER(name)                                                                  \
    static bool name(const dx_node *node, const dxi_parallel_rule *rule, size_t axis, \
                     dxi_parallel_axis *links)

static size_t rank_of(const dx_value *value)
{
    return dx_type_dims(dx_value_type(value)).count;
}

static dxi_link at_axis(const dx_value *value, size_t axis)
{
    return (dxi_link){axis < rank_of(value) ? (uint8_t)(rank_of(value) - axis) : 0};
}

static dxi_link broadcast(dxi_link link)
{
    return (dxi_link){link.from_end, true};
}

static void link_all(dxi_link *links, dxi_link link)
{
    for (size_t i = 0; i < DXI_MOST_LINKS; i++)
        links[i] = link;
}

/* Links one axis of the first input with one of every output. */
static bool link_axes(const dx_node *node, size_t input_axis, size_t output_axis, dxi_parallel_axis *links)
{
    links->inputs[0] = at_axis(node->inputs[0], input_axis);
    link_all(links->outputs, at_axis(node->outputs, output_axis));
    return links->inputs[0].from_end > 0;
}

/* Inference has checked that it is in range. */
static size_t from_front(int64_t axis, size_t rank)
{
    return (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
}

static size_t axis_attr(const dx_node *node, int64_t fallback)
{
    return from_front(dxi_int_attr(node, "axis", fallback), rank_of(node->inputs[0]));
}

static bool is_one_element(const dx_value *value)
{
    int64_t count = 0;
    return !value || (dxi_constant_count(value->type->dims, &count) && count == 1);
}

static bool is_integer_at(dx_exprs list, size_t index, int64_t value)
{
    return index < list.count && dxi_is_integer(list.items[index], value);
}

/* Operators with one place for the batch. */

static const char *link_layout(const char *layout, const dx_node *node, bool is_input, dxi_link *links)
{
    enum { RANK_OF_SCORES = 4 };
    for (size_t i = 0; *layout && *layout != '>'; i++, layout++) {
        const dx_value *value = is_input ? dx_node_input(node, i) : dx_node_output(node, i);
        if (*layout == '*')
            links[i] = (dxi_link){RANK_OF_SCORES, true};
        else if (*layout != '-')
            links[i] = at_axis(value, (size_t)(*layout - '0'));
    }
    return layout;
}

/* The only axis of a vector is never meant for a batch: it holds the features of one sample. */
static bool link_as(const char *layout, const dx_node *node, dxi_parallel_axis *links)
{
    link_layout(link_layout(layout, node, true, links->inputs) + 1, node, false, links->outputs);
    return rank_of(node->inputs[0]) > 1;
}

LINKER(by_layout)
{
    (void)axis;
    return link_as(rule->layout, node, links);
}

LINKER(batch_normalization)
{
    return node->output_count == 1 && !dxi_int_attr(node, "training_mode", 0) &&
           by_layout(node, rule, axis, links);
}

LINKER(recurrent)
{
    (void)axis;
    return link_as(dxi_int_attr(node, "layout", 0) ? "0---000>000" : rule->layout, node, links);
}

LINKER(reverse_sequence)
{
    (void)axis;
    return link_as(dxi_int_attr(node, "batch_axis", 1) ? rule->layout : "00>0", node, links);
}

/* With positions, the caches are tables. Without, they have a row for each token. */
LINKER(rotary_embedding)
{
    (void)axis;
    return link_as(dx_node_input(node, 3) ? rule->layout : "000>0", node, links);
}

/* A `skip` of lower rank has no axis for the batch. */
LINKER(skip_normalization)
{
    (void)axis;
    return link_as(rank_of(node->inputs[1]) == rank_of(node->inputs[0]) ? rule->layout : "0>0000", node,
                   links);
}

/* Elementwise operators. */

LINKER(unary)
{
    (void)rule;
    return link_axes(node, axis, axis, links);
}

LINKER(broadcasting)
{
    (void)rule;
    link_all(links->inputs, broadcast(at_axis(node->outputs, axis)));
    link_all(links->outputs, at_axis(node->outputs, axis));
    return node->version >= 7 || !dxi_int_attr(node, "broadcast", 0) || strchr(node->op, '.');
}

LINKER(expand)
{
    (void)rule;
    links->outputs[0] = at_axis(node->outputs, axis);
    links->inputs[0] = broadcast(links->outputs[0]);
    return true;
}

LINKER(quantized_binary)
{
    links->inputs[rule->second] = broadcast(at_axis(node->outputs, axis));
    return expand(node, rule, axis, links);
}

LINKER(quantize)
{
    const dx_value *scale = dx_node_input(node, 1);
    return (is_one_element(scale) || (rank_of(scale) == 1 && rank_of(node->inputs[0]) > 1 &&
                                      !dxi_int_attr(node, "block_size", 0) && axis != axis_attr(node, 1))) &&
           unary(node, rule, axis, links);
}

/* Operators that work along some axes. */

LINKER(but_the_last)
{
    return axis + 1 < rank_of(node->inputs[0]) && unary(node, rule, axis, links);
}

LINKER(but_the_last_two)
{
    return axis + 2 < rank_of(node->inputs[0]) && unary(node, rule, axis, links);
}

LINKER(but_one_axis)
{
    return axis != axis_attr(node, -1) && unary(node, rule, axis, links);
}

LINKER(softmax)
{
    enum { ONE_AXIS_SINCE = 13 };
    return node->version >= ONE_AXIS_SINCE ? but_one_axis(node, rule, axis, links)
                                           : axis < axis_attr(node, 1) && unary(node, rule, axis, links);
}

LINKER(layer_normalization)
{
    links->inputs[1] = links->inputs[2] = broadcast(at_axis(node->outputs, axis));
    return axis < axis_attr(node, -1) && unary(node, rule, axis, links);
}

LINKER(cumulative)
{
    size_t along = 0;
    return dxi_read_axis(node, 1, 0, &along) && axis != along && unary(node, rule, axis, links);
}

LINKER(fourier_transform)
{
    size_t along = 0;
    return dxi_read_dft_axis(node, &along) && axis != along && but_the_last(node, rule, axis, links);
}

LINKER(reduction)
{
    (void)rule;
    const bool keeps_dims = rank_of(node->outputs) == rank_of(node->inputs[0]);
    const dx_exprs axes = dxi_operand_list(node, "axes", 1);
    if (axes.items ? axes.count == 0 : !dxi_has_list(node, "axes", 1))
        return dxi_int_attr(node, "noop_with_empty_axes", 0) && link_axes(node, axis, axis, links);
    for (size_t from = 0, to = 0, index = 0; from < rank_of(node->inputs[0]); from++) {
        if (!dxi_find_listed_axis(node, 1, from, &index))
            return false;
        if (index == SIZE_MAX && to == axis)
            return link_axes(node, from, to, links);
        to += keeps_dims || index == SIZE_MAX;
    }
    return false;
}

LINKER(arg_reduction)
{
    (void)rule;
    const size_t along = axis_attr(node, 0);
    const size_t from = axis + (axis >= along && rank_of(node->outputs) < rank_of(node->inputs[0]));
    return from != along && link_axes(node, from, axis, links);
}

LINKER(one_hot)
{
    (void)rule;
    const size_t added = from_front(dxi_int_attr(node, "axis", -1), rank_of(node->outputs));
    return axis != added && link_axes(node, axis - (axis > added), axis, links);
}

LINKER(pad)
{
    const dx_exprs pads = dxi_operand_list(node, "pads", 1);
    size_t index = 0;
    return dxi_find_listed_axis(node, rule->second, axis, &index) && unary(node, rule, axis, links) &&
           (index == SIZE_MAX ||
            (is_integer_at(pads, index, 0) && is_integer_at(pads, index + pads.count / 2, 0)));
}

/* Runtimes interpolate only along some axes, and all of them can leave the first alone. */
LINKER(resize)
{
    enum { REGION_SINCE = 11, SIZES = 3 };
    size_t index = 0;
    if (axis != 0 || !dxi_find_listed_axis(node, SIZE_MAX, axis, &index) || !unary(node, rule, axis, links))
        return false;
    if (index == SIZE_MAX)
        return true;
    if (dxi_string_attr_is(node, "coordinate_transformation_mode", "tf_crop_and_resize") ||
        dxi_string_attr_is(node, "coordinate_transformation_mode", "tf_half_pixel_for_nn"))
        return false;
    if (dxi_operand_list(node, "sizes", SIZES).count > 0)
        return !dxi_string_attr_is(node, "keep_aspect_ratio_policy", "not_larger") &&
               !dxi_string_attr_is(node, "keep_aspect_ratio_policy", "not_smaller");
    const dx_floats fixed = dx_node_floats(node, "scales");
    const size_t scales = dxi_is_builtin(node, "Resize") && node->version >= REGION_SINCE ? 2 : 1;
    return fixed.count > 0 ? fixed.items[0] == 1
                           : is_integer_at(dxi_operand_list(node, "scales", scales), index, 1);
}

/* Operators that move elements. */

LINKER(transpose)
{
    (void)rule;
    const dx_ints order = dx_node_ints(node, "perm");
    const size_t rank = rank_of(node->outputs);
    return link_axes(node, axis < order.count ? from_front(order.items[axis], rank) : rank - 1 - axis, axis,
                     links);
}

static bool in_runs(const dx_node *node, bool has_runs, dxi_parallel_axis *links)
{
    links->first_index = has_runs ? dx_integer(node->graph->ctx, 0) : NULL;
    return true;
}

LINKER(concat)
{
    (void)rule;
    link_all(links->inputs, at_axis(node->outputs, axis));
    links->outputs[0] = at_axis(node->outputs, axis);
    return in_runs(node, axis == axis_attr(node, 0), links);
}

LINKER(split)
{
    return unary(node, rule, axis, links) && in_runs(node, axis == axis_attr(node, 0), links);
}

LINKER(tile)
{
    return unary(node, rule, axis, links) && in_runs(node, true, links);
}

LINKER(slice)
{
    dx_ctx *ctx = node->graph->ctx;
    const dx_exprs starts = dxi_operand_list(node, "starts", DXI_SLICE_STARTS);
    size_t index = 0;
    int64_t start = 0;
    if (!starts.items || !dxi_find_listed_axis(node, DXI_SLICE_AXES, axis, &index) ||
        !unary(node, rule, axis, links))
        return false;
    if (index >= starts.count)
        return true;
    if (!dx_expr_int64(starts.items[index], &start) ||
        (dx_node_input(node, DXI_SLICE_STEPS) &&
         !is_integer_at(dxi_operand_list(node, "steps", DXI_SLICE_STEPS), index, 1)))
        return false;
    const dx_expr *size = node->inputs[0]->type->dims.items[axis], *given = starts.items[index];
    links->first_index =
        start < 0 ? dx_max(ctx, dx_add(ctx, size, given), dx_integer(ctx, 0)) : dx_min(ctx, given, size);
    return links->first_index != NULL;
}

/* Products. */

/* The other inputs are scales, zero points and biases. A vector of them follows the rows of the first operand
 * if it stands before the second, or else the columns of the second. */
static bool has_parameters_along(const dx_node *node, size_t second, bool is_columns)
{
    for (size_t i = 1; i < node->input_count; i++) {
        const bool may_be_of_rows = i < second || (i == 2 && dxi_is_builtin(node, "MatMulInteger"));
        if (i != second && !is_one_element(node->inputs[i]) &&
            (is_columns || may_be_of_rows || rank_of(node->inputs[i]) > 1))
            return true;
    }
    return false;
}

LINKER(matmul)
{
    const bool has_rows = rank_of(node->inputs[0]) > 1, has_columns = rank_of(node->inputs[rule->second]) > 1;
    const size_t from_end = rank_of(node->outputs) - axis, matrix_rank = (size_t)has_rows + has_columns;
    const bool is_columns = from_end == 1 && has_columns;
    links->outputs[0] = at_axis(node->outputs, axis);
    if (from_end > matrix_rank) {
        const dxi_link stacked = {(uint8_t)(from_end - matrix_rank + 2), true};
        links->inputs[0] = has_rows ? stacked : (dxi_link){0};
        links->inputs[rule->second] = has_columns ? stacked : (dxi_link){0};
    } else {
        links->inputs[is_columns ? rule->second : 0] = (dxi_link){is_columns ? 1 : 2};
    }
    return !has_parameters_along(node, rule->second, is_columns);
}

LINKER(gemm)
{
    const bool is_transposed = dxi_int_attr(node, axis ? "transB" : "transA", 0);
    links->inputs[axis * rule->second] = at_axis(node->outputs, axis != is_transposed);
    links->outputs[0] = at_axis(node->outputs, axis);
    links->inputs[2 * rule->second] = broadcast(links->outputs[0]);
    return rule->second == 1 || axis == 0;
}

LINKER(einsum)
{
    (void)rule;
    const dx_strings equation = dx_node_strings(node, "equation");
    if (equation.count != 1 || node->input_count >= DXI_MOST_LINKS)
        return false;
    const char *text = equation.items[0];
    const dxi_term result = dxi_result_term(text);
    const size_t label = dxi_label_of(&result, rank_of(node->outputs), axis);
    for (size_t i = 0; i < node->input_count; i++, text += *text == ',') {
        const dxi_term term = dxi_read_term(&text);
        for (size_t k = 0; k < rank_of(node->inputs[i]); k++) {
            if (dxi_label_of(&term, rank_of(node->inputs[i]), k) != label)
                continue;
            if (links->inputs[i].from_end)
                return false;
            links->inputs[i] = broadcast(at_axis(node->inputs[i], k));
        }
    }
    links->outputs[0] = at_axis(node->outputs, axis);
    return true;
}

/* Indexing. */

LINKER(gather)
{
    (void)rule;
    const size_t along = axis_attr(node, 0), added = rank_of(node->inputs[1]);
    if (axis < along || axis >= along + added)
        return link_axes(node, axis < along ? axis : axis + 1 - added, axis, links);
    links->inputs[1] = at_axis(node->inputs[1], axis - along);
    links->outputs[0] = at_axis(node->outputs, axis);
    return true;
}

LINKER(gather_elements)
{
    (void)rule;
    links->inputs[1] = links->outputs[0] = at_axis(node->outputs, axis);
    if (axis != axis_attr(node, 0))
        links->inputs[0] = links->outputs[0];
    return true;
}

LINKER(scatter_elements)
{
    (void)rule;
    links->outputs[0] = at_axis(node->outputs, axis);
    link_all(links->inputs, links->outputs[0]);
    return axis != axis_attr(node, 0);
}

LINKER(gather_nd)
{
    (void)rule;
    links->outputs[0] = at_axis(node->outputs, axis);
    if (axis + 1 >= rank_of(node->inputs[1]))
        links->inputs[0] = links->outputs[0];
    else
        links->inputs[1] = at_axis(node->inputs[1], axis);
    if ((int64_t)axis < dxi_int_attr(node, "batch_dims", 0))
        links->inputs[0] = at_axis(node->inputs[0], axis);
    return true;
}

LINKER(scatter_nd)
{
    (void)rule;
    const dx_exprs indices = node->inputs[1]->type->dims;
    int64_t indexed = 0;
    links->inputs[0] = links->inputs[2] = links->outputs[0] = at_axis(node->outputs, axis);
    return indices.count > 0 && dx_expr_int64(indices.items[indices.count - 1], &indexed) &&
           (int64_t)axis >= indexed;
}

#define MS "com.microsoft."
#define ML "ai.onnx.ml."

static const dxi_parallel_rule rules[] = {
    {" Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less LessOrEqual "
     "Max "
     "Mean Min Mod Mul Or PRelu Pow Sub Sum Where Xor ",
     broadcasting},
    {" Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli BitwiseNot Cast CastLike Ceil Celu Clip Cos Cosh "
     "Dropout "
     "Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not "
     "RandomNormalLike RandomUniformLike Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus "
     "Softsign Sqrt Swish Tan Tanh ThresholdedRelu " MS "Gelu " MS "QLinearLeakyRelu " MS "QLinearSigmoid " MS
     "QuickGelu ",
     unary},
    {" MatMul MatMulInteger ", matmul, .second = 1},
    {" Transpose ", transpose},
    {" AveragePool Col2Im Conv ConvInteger ConvTranspose DepthToSpace GlobalAveragePool GlobalLpPool "
     "GlobalMaxPool GroupNormalization InstanceNormalization LRN LpPool MaxPool QLinearConv STFT "
     "SpaceToDepth " MS "QLinearAveragePool " MS "QLinearGlobalAveragePool " ML "LinearRegressor " ML
     "Normalizer " ML "Scaler " ML "TreeEnsembleRegressor ",
     by_layout, "0>0"},
    {" Concat ", concat},
    {" Slice ", slice},
    {" Split ", split},
    {" Tile ", tile},
    {" Expand ", expand},
    {" Gather ", gather},
    {" Gemm " MS "FusedGemm ", gemm, .second = 1},
    {" " MS "QGemm ", gemm, .second = 3},
    {" Hardmax LogSoftmax Softmax ", softmax},
    {" LayerNormalization RMSNormalization SimplifiedLayerNormalization ", layer_normalization},
    {" ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare ",
     reduction},
    {" ArgMax ArgMin ", arg_reduction},
    {" BatchNormalization ", batch_normalization, "0>0"},
    {" Resize Upsample ", resize},
    {" Pad ", pad, .second = 3},
    {" CumProd CumSum ", cumulative},
    {" DFT ", fourier_transform},
    {" LpNormalization TopK ", but_one_axis},
    {" " MS "BiasGelu " MS "FastGelu " MS "MatMulNBits ", but_the_last},
    {" Det Trilu ", but_the_last_two},
    {" OneHot ", one_hot},
    {" Einsum ", einsum},
    {" GatherElements ", gather_elements},
    {" GatherND ", gather_nd},
    {" Scatter ScatterElements ", scatter_elements},
    {" ScatterND ", scatter_nd},
    {" DequantizeLinear QuantizeLinear " MS "DequantizeLinear " MS "QuantizeLinear ", quantize},
    {" QLinearMatMul ", matmul, .second = 3},
    {" " MS "QLinearAdd " MS "QLinearMul ", quantized_binary, .second = 3},
    {" GRU LSTM RNN ", recurrent, "1---011>211"},
    {" ReverseSequence ", reverse_sequence, "10>1"},
    {" RotaryEmbedding ", rotary_embedding, "0--0>0"},
    {" Attention ", by_layout, "000*000>0000"},
    {" AffineGrid ", by_layout, "0>0"},
    {" GridSample " MS "GridSample ", by_layout, "00>0"},
    {" DeformConv ", by_layout, "0-0-0>0"},
    {" " MS "FusedConv ", by_layout, "0--0>0"},
    {" " MS "Attention ", by_layout, "0--01*>01"},
    {" " MS "MultiHeadAttention ", by_layout, "000-0*00>000"},
    {" " MS "EmbedLayerNormalization ", by_layout, "00-----00>000"},
    {" " MS "SkipLayerNormalization " MS "SkipSimplifiedLayerNormalization ", skip_normalization, "00>0000"},
    {" " ML "LinearClassifier " ML "TreeEnsembleClassifier ", by_layout, "0>00"},
};

const dxi_parallel_rule *dxi_parallel_rule_of(const dx_node *node)
{
    for (size_t i = 0; i < DX_COUNT(rules) && node->has_builtin_rule; i++)
        if (dxi_lists_operator(rules[i].ops, node->op))
            return &rules[i];
    return NULL;
}
