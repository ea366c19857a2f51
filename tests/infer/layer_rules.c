/* Products, normalisations, recurrence, gates and losses. */
#include "tests/support/graph_text.h"

#include <criterion/criterion.h>

Test(layers, matmul)
{
    static const operator_case cases[] = {
        {"MatMul", "float32[n, 1, m, k]; float32[h, k, 4]", NULL, "float32[n, h, m, 4]"},
        {"MatMul", "float32[k]; float32[n, 3, 4]", NULL, "float32[n, 4] if k == 3"},
        {"MatMul", "float32[3]; float32[3]", NULL, "float32[]"},
        {"MatMul", "float32[n, 3]; float32[4, 5]", NULL, "error: cannot multiply the matrices"},
        {"MatMul", "float32[]; float32[3]", NULL, "error: input 0 must have rank 1 or more"},
        {"Gemm", "float32[3, m]; float32[4, 3]; float32[4]", "transA=1; transB=1", "float32[m, 4]"},
        {"Gemm", "float32[n, m, 3]; float32[3, 4]", NULL, "float32[n, m, 4]"},
        {"Gemm@13", "float32[n, m, 3]; float32[3, 4]", NULL, "error: input 0 must have rank 2, not 3"},
        {"Gemm", "float32[m, 3]; float32[3, 4]; float32[5]", NULL,
         "error: cannot broadcast to the target shape: at axis 1 the input's size is neither 1 nor the "
         "target's"},
        {"GroupedMatMul", "float32[m, 3]; float32[8, 5, 3]; int64[m, 2]", "transB=1", "float32[m, 2, 5]"},
        {"Det", "float32[n, 3, k]", NULL, "float32[n] if k == 3"},
        {"com.microsoft.FusedMatMul", "float32[m, n, 3]; float32[n, 5, 3]", "transBatchA=1; transB=1",
         "float32[n, m, 5]"},
        {"com.microsoft.MatMulNBits", "float32[n, s, k]; uint8[3, 1, 8]; float32[3]",
         "K=16; N=3; block_size=16", "float32[n, s, 3] if k == 16"},
        {"com.microsoft.QGemm", "uint8[m, 3]; float32[]; uint8[]; int8[3, 4]; float32[]; int8[]", NULL,
         "float32[m, 4]"},
        {"com.microsoft.GemmFloat8", "float8e4m3fn[m, 3]; float8e4m3fn[4, 3]", "transB=1; dtype=10",
         "float16[m, 4]"},
        {"com.microsoft.CDist", "float32[n, 3]; float32[m, 3]", NULL, "float32[n, m]"},
        {"com.microsoft.DynamicQuantizeMatMul", "float32[n, 2]; uint8[2, 3]; float32[]; _; float32[c]", NULL,
         "float32[n, 3] if c == 3"},
        {"com.microsoft.DynamicQuantizeMatMul", "float32[n, 2]; uint8; float32[]; _; float32[c]", NULL,
         "float32"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layers, einsum)
{
    static const operator_case cases[] = {
        {"Einsum", "float32[n, m, 3]; float32[n, 3, k]", "equation='bij, bjk -> bik'", "float32[n, m, k]"},
        {"Einsum", "float32[n, m, 2, 3]", "equation='...bA'", "float32[n, m, 3, 2]"},
        {"Einsum", "float32[2, n, 3]", "equation='i...j->j...i'", "float32[3, n, 2]"},
        {"Einsum", "float32[n, 3]", "equation='ii->i'", "float32[3] if n == 3"},
        {"Einsum", "float32[1]; float32[n]", "equation='i,i->i'", "float32[n]"},
        {"Einsum", "float32[2]; float32[3]", "equation='i,i'",
         "error: the operands differ in the size of `i`"},
        {"Einsum", "float32[2]", "equation='i,j'", "error: `equation` has 2 operands, but the node has 1"},
        {"Einsum", "float32[2]", "equation='i->j'", "error: the result of `equation` has `j`"},
        {"Einsum", "float32[2]", "equation='i->ii'", "error: the result of `equation` repeats `i`"},
        {"Einsum", "float32[2]", "equation='..i'", "error: operand 0 of `equation` is malformed"},
        {"Einsum", "float32[2]; float32[2]", "equation='i->,i'",
         "error: operand 0 of `equation` is malformed"},
        {"Einsum", "float32[2]", "equation='i->i-'", "error: the result of `equation` is malformed"},
        {"Einsum", "float32[a, b]; float32[a, c, b]", "equation='...i,...i'",
         "error: `...` stands for 1 axes in one operand and 2"},
        {"Einsum", "float32[a, b]", "equation='...i->i'", "error: the result of `equation` lacks"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layers, normalization)
{
    static const operator_case cases[] = {
        {"Softmax", "float32[n]", NULL, "float32[n]"},
        {"Softmax@11", "float32[n]", NULL, "error: axis 1 does not exist in a tensor of rank 1"},
        {"BatchNormalization*3", "float32[n, c, h]; float32[4]; float32[4]; float64[4]; float64[4]", NULL,
         "float32[n, 4, h]; float64[4]; float64[4] if c == 4"},
        {"BatchNormalization@7",
         "float32[n, 2, 3]; float32[2, 3]; float32[2, 3]; float32[2, 3]; float32[2, 3]", "spatial=0",
         "float32[n, 2, 3]"},
        {"InstanceNormalization", "float32[n, 3, h]; float32[4]; float32[4]", NULL,
         "error: axis 0 of `scale`"},
        {"GroupNormalization@18", "float32[n, 6, h]; float32[2]; float32[2]", "num_groups=2",
         "float32[n, 6, h]"},
        {"GroupNormalization", "float32[n, 6, h]; float32[6]; float32[6]", "num_groups=4",
         "error: the channels must be a multiple of `num_groups`"},
        {"LayerNormalization*2", "float16[n, s, 4]; float16[4]", "axis=1",
         "float16[n, s, 4]; float32[n, 1, 1]"},
        {"RMSNormalization", "float32[n, c]; float16[4]", NULL, "float16[n, 4] if c == 4"},
        {"MeanVarianceNormalization", "float32[n, c]", NULL, "float32[n, c]"},
        {"com.microsoft.SkipLayerNormalization*2", "float32[n, s, 4]; float32[1, s, 4]; float32[4]", NULL,
         "float32[n, s, 4]; float32[n, s, 1]"},
        {"com.microsoft.EmbedLayerNormalization*2",
         "int32[n, s]; _; float32[9, 4]; float32[512, 4]; _; float32[4]; float32[4]", NULL,
         "float32[n, s, 4]; int32[n] if s <= 512"},
        {"com.microsoft.SkipGroupNorm*2", "float32[n, h, w, 8]; float32[8]; float32[8]; float32[n, 8]",
         "groups=2", "float32[n, h, w, 8]; float32[n, h, w, 8]"},
        {"MeanVarianceNormalization", "float32[n, c]", "axes=[1]", "float32[n, c]"},
        {"BatchNormalization", "float32[n]; float32[c]; float32[1]; float32[1]; float32[1]", NULL,
         "float32[n] if c == 1"},
        {"com.microsoft.GroupNorm", "float32[n, c, h, w]; float32[8]; float32[8]",
         "groups=4; channels_last=0", "float32[n, 8, h, w] if c == 8"},
        {"com.microsoft.SkipGroupNorm", "float32[n, h, w, 8]; float32[8]; float32[8]; float32[n, 1, 1, 3]",
         "groups=4",
         "error: cannot broadcast to the target shape: at axis 3 the input's size is neither 1 nor the "
         "target's"},
        {"com.microsoft.SkipLayerNormalization", "float32[n, h, w, 8]; float32[w, 8]; float32[8]", NULL,
         "error: input 0 must have rank 2 or 3"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layers, recurrent)
{
    static const operator_case cases[] = {
        {"LSTM*3", "float32[s, n, c]; float32[2, 12, 5]; float32[2, 12, 3]", "direction='bidirectional'",
         "float32[s, 2, n, 3]; float32[2, n, 3]; float32[2, n, 3] if c == 5"},
        {"GRU*2", "float32[n, s, 5]; float32[1, 9, 5]; float32[1, 9, 3]", "layout=1; hidden_size=3",
         "float32[n, s, 1, 3]; float32[n, 1, 3]"},
        {"RNN", "float32[s, n, 5]; float32[1, 3, 5]; float32[1, 3, 3]; _; _; float32[1, 1, 3]", NULL,
         "float32[s, 1, 1, 3] if n == 1"},
        {"RNN", "float32[s, n, 5]; float32[1, 3, 5]; float32[1, 3, 3]", "direction='up'",
         "error: attribute `direction` cannot be `up`"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layers, gated)
{
    static const operator_case cases[] = {
        {"SwiGLU", "float32[n, c]; float32[n, 1]", NULL, "float32[n, 1] if c == 1"},
        {"com.microsoft.BiasGelu", "float32[n, c]; float32[4]", NULL, "float32[n, 4] if c == 4"},
        {"com.microsoft.BiasSplitGelu", "float32[n, s, 8]; float32[8]", NULL, "float32[n, s, 4]"},
        {"com.microsoft.SwiGLU", "float32[n, 7]", NULL, "error: the last axis must divide into two halves"},
        {"com.microsoft.MoE", "float32[2, 3, 4]; float32[t, 8]; float32[8, 6, 4]; _; float32[8, 4, 6]", NULL,
         "float32[2, 3, 4] if t == 6"},
        {"com.microsoft.GatedAdd", "float32[n, 4]; float32[n, 4]; float32[n, g]", NULL,
         "float32[n, 4] if g == 1"},
        {"com.microsoft.GatedAdd", "bfloat16[n, 4]; bfloat16[n, 4]; bfloat16[n, g]; bfloat16[6, 1]", NULL,
         "bfloat16[n, 4] if g == 6"},
        {"com.microsoft.GatedAdd", "float32[]; float32[]; float32[]", NULL,
         "error: input 0 must have rank 1 or more"},
        {"com.microsoft.SwiGLU", "float32[]", NULL, "error: input 0 must have rank 1 or more"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layers, training)
{
    static const operator_case cases[] = {
        {"NegativeLogLikelihoodLoss", "float32[n, c, d]; int64[n, d]", "reduction='none'",
         "float32[n, d] if d == 0 or n == 0 or c >= 1"},
        {"SoftmaxCrossEntropyLoss*2", "float32[n, c]; int32[n]; float32[5]", NULL,
         "float32[]; float32[n, 5] if c == 5"},
        {"ai.onnx.preview.training.Momentum*2", "float32[]; int64[]; float32[n]; float32[n]; float32[n]",
         NULL, "float32[n]; float32[n]"},
        {"ai.onnx.preview.training.Adam*2", "float32[]; int64[]; float32[n]; float32[n]; float32[n]", NULL,
         "error: each parameter must have 4 inputs"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}
