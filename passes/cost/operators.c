#include "passes/cost/operators.h"

#include "passes/cost/counters.h"

/* With neither a function nor a reason, the operators count as none. */
struct dxi_counter {
    const char *ops; /* As for dxi_lists_operator(). */
    dxi_count_function *count;
    size_t operand;
    const char *reason;
};

#define ML "ai.onnx.ml."
#define MS "com.microsoft."
#define PREVIEW "ai.onnx.preview."

/* Every built-in operator is listed, so that a new one is not taken to be free. A test checks that. */
static const dxi_counter counters[] = {
    /* Products. */
    {" AffineGrid GroupedMatMul MatMul MatMulInteger QLinearMatMul " ML "LinearRegressor " MS "CDist " MS
     "DynamicQuantizeMatMul " MS "GemmFastGelu " MS "MatMulBnb4 " MS "MatMulIntegerToFloat " MS
     "MatMulNBits " MS "QOrderedMatMul ",
     dxi_count_matmul},
    {" Gemm " MS "FusedGemm " MS "GemmFloat8 " MS "QGemm ", dxi_count_gemm},
    {" " MS "FusedMatMul " MS "FusedMatMulActivation " MS "TransposeMatMul ", dxi_count_fused_matmul},
    {" Einsum ", dxi_count_einsum},
    {" Conv ConvInteger DeformConv " MS "FusedConv " MS "NhwcConv " MS "NhwcFusedConv " MS "nchwc.Conv ",
     dxi_count_conv, .operand = 1},
    {" QLinearConv " MS "QLinearConv ", dxi_count_conv, .operand = 3},
    {" ConvTranspose ", dxi_count_conv_transpose, .operand = 1},
    /* Its gate is a dense layer, in which each element of the input likewise meets one row of the weight. */
    {" " MS "GatedRelativePositionBias ", dxi_count_conv_transpose, .operand = 3},
    {" CausalConvWithState " MS "CausalConvWithState ", dxi_count_causal_conv},
    {" GRU LSTM RNN " MS "DynamicQuantizeLSTM ", dxi_count_recurrent},
    {" " MS "MoE ", dxi_count_experts},
    {" " MS "QMoE ", dxi_count_quantized_experts},
    {" " ML "LinearClassifier ", dxi_count_linear_classifier},
    {" " ML "SVMClassifier " ML "SVMRegressor ", dxi_count_svm},
    {" DFT ", dxi_count_dft},
    {" STFT ", dxi_count_stft},

    /* Attention. */
    {" Attention " PREVIEW "FlexAttention ", dxi_count_attention},
    {" LinearAttention " MS "LinearAttention ", dxi_count_linear_attention},
    {" " MS "Attention " MS "DecoderMaskedSelfAttention ", dxi_count_self_attention},
    {" " MS "QAttention ", dxi_count_quantized_attention},
    {" " MS "QOrderedAttention ", dxi_count_ordered_attention},
    {" " MS "LongformerAttention ", dxi_count_longformer_attention},
    {" " MS "MultiHeadAttention ", dxi_count_multi_head_attention, .operand = 6},
    {" " MS "DecoderMaskedMultiHeadAttention ", dxi_count_multi_head_attention, .operand = 5},
    {" " MS "GroupQueryAttention ", dxi_count_group_query_attention},
    {" " MS "SparseAttention ", dxi_count_sparse_attention},
    {" " MS "PackedAttention ", dxi_count_packed_attention},
    {" " MS "PackedMultiHeadAttention ", dxi_count_packed_multi_head_attention},
    {" " MS "PagedAttention ", dxi_count_paged_attention},

    /* Contractions with no count. */
    {" Det " MS "Inverse ", .reason = "the work of a factorisation depends on its algorithm"},
    {" " MS "BeamSearch " MS "GreedySearch " MS "Sampling " MS "WhisperBeamSearch ",
     .reason = "the bodies of a search are not inferred"},
    {" " PREVIEW "training.Gradient ", .reason = "the backward pass is not in the graph"},

    /* None: the work is in their bodies. */
    {" If Loop Scan SequenceMap "},

    /* None: norms, softmax and losses. */
    {" BatchNormalization GroupNormalization Hardmax InstanceNormalization LRN LayerNormalization "
     "LogSoftmax LpNormalization MeanVarianceNormalization NegativeLogLikelihoodLoss RMSNormalization "
     "SimplifiedLayerNormalization Softmax SoftmaxCrossEntropyLoss " ML "Normalizer " MS "BiasSoftmax " MS
     "EmbedLayerNormalization " MS "GatedRMSNorm " MS "GroupNorm " MS "QEmbedLayerNormalization " MS
     "QLinearSoftmax " MS "QOrderedLayerNormalization " MS "SkipGroupNorm " MS "SkipLayerNormalization " MS
     "SkipSimplifiedLayerNormalization "},

    /* None: reductions, scans and sorting. */
    {" all any max mean min prod std sum var var_mean variance ArgMax ArgMin CumProd CumSum LogCumSumExp "
     "NonMaxSuppression NonZero ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
     "ReduceMin ReduceProd ReduceSum ReduceSumSquare TopK Unique " MS "DynamicTimeWarping " MS
     "QLinearReduceMean "},

    /* None: pools and resampling. */
    {" AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample LpPool MaxPool MaxRoiPool "
     "MaxUnpool Resize RoiAlign Upsample " MS "GridSample " MS "NhwcMaxPool " MS "QLinearAveragePool " MS
     "QLinearGlobalAveragePool " MS "nchwc.AveragePool " MS "nchwc.GlobalAveragePool " MS
     "nchwc.GlobalMaxPool " MS "nchwc.MaxPool " MS "nchwc.Upsample "},

    /* None: text, maps, trees and the preparation of features. */
    {" ImageDecoder RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer " ML
     "ArrayFeatureExtractor " ML "Binarizer " ML "CastMap " ML "CategoryMapper " ML "DictVectorizer " ML
     "FeatureVectorizer " ML "Imputer " ML "LabelEncoder " ML "OneHotEncoder " ML "Scaler " ML
     "TreeEnsemble " ML "TreeEnsembleClassifier " ML "TreeEnsembleRegressor " ML "ZipMap " MS
     "MurmurHash3 " MS "NGramRepeatBlock " MS "Tokenizer "},

    /* None: sources of new tensors. */
    {" Bernoulli BlackmanWindow Constant ConstantOfShape EyeLike HammingWindow HannWindow MelWeightMatrix "
     "Multinomial OneHot RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range Shape Size " MS
     "RelativePositionBias "},

    /* None: moves and containers. */
    {" broadcast_to CenterCropPad Col2Im Compress Concat ConcatFromSequence DepthToSpace Expand Flatten "
     "Gather GatherElements GatherND Identity Optional OptionalGetElement OptionalHasElement Pack Pad "
     "Reshape ReverseSequence Scatter ScatterElements ScatterND SequenceAt SequenceConstruct "
     "SequenceEmpty SequenceErase SequenceInsert SequenceLength Slice SpaceToDepth Split SplitToSequence "
     "Squeeze TensorScatter Tile Transpose Trilu Unpack Unsqueeze " MS "GatherBlockQuantized " MS
     "QLinearConcat " MS "RemovePadding " MS "RestorePadding " MS "UnfoldTensor " MS "nchwc.ReorderInput " MS
     "nchwc.ReorderOutput "},

    /* None: work on single elements. */
    {" Abs Acos Acosh Add And Asin Asinh Atan Atanh BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr "
     "BitwiseXor Cast CastLike Ceil Celu Clip Cos Cosh DequantizeLinear DequantizePacked Div Dropout "
     "DynamicQuantizeLinear Elu Equal Erf Exp Expm1 Floor GeGLU Gelu Greater GreaterOrEqual HardSigmoid "
     "HardSwish IsInf IsNaN LeakyRelu Less LessOrEqual Log Log1p Max Mean Min Mish Mod Mul Neg Not Or "
     "PRelu Pow QuantizeLinear Reciprocal Relu RotaryEmbedding Round Selu Shrink Sigmoid Sign Sin Sinh "
     "Softplus Softsign Sqrt Sub Sum SwiGLU Swish Tan Tanh ThresholdedRelu Where Xor " PREVIEW
     "training.Adagrad " PREVIEW "training.Adam " PREVIEW "training.Momentum " MS "BiasAdd " MS
     "BiasDropout " MS "BiasGelu " MS "BiasSplitGelu " MS "DequantizeLinear " MS "FastGelu " MS "GatedAdd " MS
     "Gelu " MS "GemmaRotaryEmbedding " MS "MRotaryEmbedding " MS "QLinearAdd " MS "QLinearLeakyRelu " MS
     "QLinearMul " MS "QLinearSigmoid " MS "QLinearWhere " MS "QOrderedGelu " MS "QuantizeLinear " MS
     "QuickGelu " MS "RotaryEmbedding " MS "ScaledSiLU " MS "SwiGLU "},
};

const dxi_counter *dxi_counter_of(const char *op)
{
    for (size_t i = 0; i < DX_COUNT(counters); i++)
        if (dxi_lists_operator(counters[i].ops, op))
            return &counters[i];
    return NULL;
}

bool dxi_counts_none(const dxi_counter *counter)
{
    return !counter->count && !counter->reason;
}

#define HAS_ERROR "the node has an error"
#define NOT_BUILT "the formula could not be built"

static bool has_reported_error(const dx_node *node)
{
    const dx_graph *graph = node->graph;
    for (size_t i = 0; node->is_unchecked && i < graph->diagnostics.count; i++) {
        const dx_diagnostic *diagnostic = &graph->diagnostics.items[i];
        if (diagnostic->node == node && diagnostic->severity == DX_SEVERITY_ERROR)
            return true;
    }
    return false;
}

/* An error in a body is not reported if the body need not run, but it leaves the result with no type. */
static bool was_rejected(const dx_node *node)
{
    return node->is_unchecked && dx_type_kind_of(dx_value_type(dx_node_output(node, 0))) == DX_TYPE_UNKNOWN;
}

dxi_work dxi_count_work(const dxi_counter *counter, const dx_node *node)
{
    dx_ctx *ctx = node->graph->ctx;
    if (!dxi_ok(ctx))
        return (dxi_work){.reason = NOT_BUILT};
    if (dxi_counts_none(counter))
        return (dxi_work){dx_integer(ctx, 0)};
    if (counter->reason || has_reported_error(node))
        return (dxi_work){.reason = counter->reason ? counter->reason : HAS_ERROR};

    dxi_counting counting = {node, counter->operand};
    const dx_expr *count = counter->count(ctx, &counting);
    /* Only a node that cannot run has a count that is defined nowhere, as with no heads to divide by. */
    if (dxi_forgive(ctx, DX_ERR_DOMAIN) || was_rejected(node))
        dxi_no_count(&counting, HAS_ERROR);
    if (counting.reason || !count)
        return (dxi_work){.reason = counting.reason ? counting.reason : NOT_BUILT};
    return (dxi_work){count, counting.is_upper_bound};
}
