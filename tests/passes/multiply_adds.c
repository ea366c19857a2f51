/* The multiply-adds of single nodes. */
#include "infer/graph/operands.h"
#include "passes/cost/operators.h"
#include "tests/fixture.h"
#include "tests/support/graph_script.h"

#include <dimexpr/rule.h>

TestSuite(multiply_adds, .init = open_ctx, .fini = close_ctx);

#define ML "ai.onnx.ml."
#define MS "com.microsoft."
#define PREVIEW "ai.onnx.preview."

/* A case wants a formula, perhaps after AT_MOST, or a reason after NO_COUNT. */
#define AT_MOST "<= "
#define NO_COUNT "no count: "

static const operator_case counted[] = {
    /* Products. */
    {"MatMul", "float32[b, 1, m, k]; float32[h, k, n]", NULL, "b*h*m*k*n"},
    {"MatMul", "float32[k]; float32[b, k, n]", NULL, "b*k*n"},
    {"MatMul", "float32[m, k]; float32[k]", NULL, "m*k"},
    {"MatMul", "float32[k]; float32[k]", NULL, "k"},
    {"MatMul", "float32[m, 0]; float32[0, n]", NULL, "0"},
    {"MatMulInteger", "uint8[b, m, k]; int8[k, n]", NULL, "b*m*k*n"},
    {"QLinearMatMul", "uint8[m, k]; float32[]; uint8[]; uint8[k, n]; float32[]; uint8[]; float32[]; uint8[]",
     NULL, "m*k*n"},
    {"Gemm@13", "float32[m, k]; float32[n, k]; float32[n]", "transB=1", "m*k*n"},
    {"Gemm@13", "float32[k, m]; float32[k, n]", "transA=1", "m*k*n"},
    {"Gemm@29", "float32[b, k, m]; float32[k, n]", "transA=1", "b*m*k*n"},
    {"GroupedMatMul", "float32[m, k]; float32[g, k, n]; int64[m, s]", NULL, "m*s*k*n"},
    {"AffineGrid", "float32[b, 2, 3]; int64[4]=b,c,h,w", NULL, "6*b*h*w"},
    {MS "CDist", "float32[m, k]; float32[n, k]", NULL, "m*k*n"},
    {MS "DynamicQuantizeMatMul", "float32[b, m, k]; int8[k, n]; float32[]", NULL, "b*m*k*n"},
    {MS "FusedGemm", "float32[k, m]; float32[k, n]", "transA=1", "m*k*n"},
    {MS "FusedMatMul", "float32[b, k, m]; float32[b, n, k]", "transA=1; transB=1", "b*m*k*n"},
    {MS "FusedMatMul", "float32[m, b, k]; float32[b, k, n]", "transBatchA=1", "b*m*k*n"},
    {MS "FusedMatMul", "float32[k, b, m]; float32[b, k, n]", "transA=1; transBatchA=1", "b*m*k*n"},
    {MS "FusedMatMul", "float32[k]; float32[k, n]", "transA=1", "k*n"},
    {MS "FusedMatMulActivation", "float32[k, m]; float32[k, n]", "transA=1", "m*k*n"},
    {MS "TransposeMatMul", "float32[k, m]; float32[k, n]", "transA=1", "m*k*n"},
    {MS "GemmFastGelu", "float32[b, m, k]; float32[k, n]; float32[n]", NULL, "b*m*k*n"},
    {MS "GemmFloat8", "float32[k, m]; float32[k, n]", "transA=1", "m*k*n"},
    {MS "MatMulBnb4", "float32[m, 32]; uint8[128]; float32[16]", "K=32; N=8; block_size=16", "m*32*8"},
    {MS "MatMulBnb4", "float32[m, 8]; uint8[128]; float32[16]", "K=32; N=8; block_size=16; transB=0",
     "m*8*32"},
    {MS "MatMulIntegerToFloat", "uint8[m, k]; int8[k, n]; float32[]; float32[]", NULL, "m*k*n"},
    {MS "MatMulNBits", "float32[b, m, 40]; uint8[8, 3, 8]; float32[24]", "K=40; N=8; bits=4; block_size=16",
     "b*m*40*8"},
    {MS "QGemm", "uint8[k, m]; float32[]; uint8[]; uint8[k, n]; float32[]; uint8[]", "transA=1", "m*k*n"},
    {MS "QOrderedMatMul", "int8[b, m, k]; float32[]; int8[k, n]; float32[]; float32[]", NULL, "b*m*k*n"},
    {MS "GatedRelativePositionBias",
     "float32[b, s, 12]; float32[12]; float32[1, 3, s, s]; float32[4, 8]; float32[8]; float32[1, 3, 1, 1]",
     "num_heads=3", "b*s*3*4*8"},

    /* Convolutions. */
    {"Conv", "float32[b, 6, h, w]; float32[8, 3, 3, 3]", "group=2; pads=[1, 1, 1, 1]", "b*8*h*w*27"},
    {"Conv", "float32[b, c, 2*w + 1]; float32[m, c, 3]; float32[m]", "strides=[2]", "b*m*w*c*3"},
    {"ConvInteger", "uint8[b, c, h, w]; uint8[m, c, 1, 2]", NULL, "b*m*h*(w - 1)*c*2"},
    {"QLinearConv",
     "uint8[b, c, w]; float32[]; uint8[]; uint8[m, c, 3]; float32[]; uint8[]; float32[]; uint8[]", NULL,
     "b*m*(w - 2)*c*3"},
    {"ConvTranspose", "float32[b, 6, h, w]; float32[6, 4, 3, 3]", "group=2; strides=[2, 2]", "b*6*h*w*36"},
    {"DeformConv", "float32[b, c, h + 1, w + 1]; float32[m, c, 2, 2]; float32[b, 8, h, w]", NULL,
     "b*m*h*w*c*4"},
    {"CausalConvWithState*2", "float32[b, c, s]; float32[c, 1, 4]", NULL, "b*c*s*4"},
    {MS "CausalConvWithState*2", "float32[b, c, s]; float32[c, 1, 4]; _; float32[b, c, 3]", NULL, "b*c*s*4"},
    {MS "CausalConvWithState*2", "float32[b, s, 2, 3]; float32[6, 1, 4]", "channels_last=1", "b*6*s*4"},
    {MS "FusedConv", "float32[b, c, w]; float32[m, c, 3]", NULL, "b*m*(w - 2)*c*3"},
    {MS "NhwcConv", "float32[b, h, w, c]; float32[m, 1, 3, c]", NULL, "b*m*h*(w - 2)*c*3"},
    {MS "NhwcFusedConv", "float32[b, h, w, c]; float32[m, c, 1, 3]", NULL, "b*m*h*(w - 2)*c*3"},
    {MS "QLinearConv",
     "uint8[b, w, c]; float32[]; uint8[]; uint8[m, c, 3]; float32[]; uint8[]; float32[]; uint8[]",
     "channels_last=1", "b*m*(w - 2)*c*3"},
    {MS "nchwc.Conv", "float32[b, 16, h, w]; float32[32, 16, 1, 1]", NULL, "b*32*h*w*16"},

    /* Einsum. */
    {"Einsum", "float32[b, m, k]; float32[b, k, n]", "equation='bik,bkj->bij'", "b*m*k*n"},
    {"Einsum", "float32[m, k]; float32[k, n]", "equation='ik, kj'", "m*k*n"},
    {"Einsum", "float32[b, 1, m, k]; float32[1, h, n, k]", "equation='...ik,...jk->...ij'", "b*h*m*k*n"},
    {"Einsum", "float32[m, k]; float32[k, n]; float32[n, p]", "equation='ik,kj,jl->il'", "m*k*n + m*n*p"},
    {"Einsum", "float32[m, k]; float32[m, k]; float32[k, n]", "equation='ik,ik,kj->ij'", "m*k*n"},
    {"Einsum", "float32[m, k]; float32[n, p]; float32[k, p]", "equation='ik,jl,kl->ij'", "m*k*n*p"},
    {"Einsum", "float32[m, k]; float32[k, n]", "equation='ik,kj->j'", "k*n"},
    {"Einsum", "float32[k, k]; float32[k, n]", "equation='kk,kj->j'", "k*n"},
    {"Einsum", "float32[m]; float32[n]", "equation='i,j->ij'", "0"},
    {"Einsum", "float32[m, n]; float32[m, n]", "equation='ij,ij->ij'", "0"},
    {"Einsum", "float32[m, n]", "equation='ij->i'", "0"},

    /* Recurrent layers and experts. */
    {"RNN", "float32[s, b, k]; float32[1, h, k]; float32[1, h, h]", NULL, "s*b*h*(k + h)"},
    {"GRU", "float32[b, s, k]; float32[2, 15, k]; float32[2, 15, 5]",
     "hidden_size=5; layout=1; direction='bidirectional'", "2*s*b*15*(k + 5)"},
    {"LSTM", "float32[s, b, k]; float32[1, 20, k]; float32[1, 20, 5]; _; int32[b]", "hidden_size=5",
     "<= s*b*20*(k + 5)"},
    {MS "DynamicQuantizeLSTM",
     "float32[s, b, k]; int8[1, k, 20]; int8[1, 5, 20]; _; _; _; _; _; float32[1]; int8[1]; float32[1]; "
     "int8[1]",
     "hidden_size=5", "s*b*20*(k + 5)"},
    {MS "MoE", "float32[b, s, 8]; float32[b*s, 4]; float32[4, 16, 8]; _; float32[4, 8, 16]", "k=2",
     "b*s*2*(2*8*16)"},
    {MS "MoE", "float32[t, 8]; float32[t, 4]; float32[4, 32, 8]; _; float32[4, 8, 16]",
     "activation_type='swiglu'; swiglu_fusion=1", "t*3*8*16"},
    {MS "MoE", "float32[t, 8]; float32[t, 4]; float32[4, 16, 8]; _; float32[4, 8, 16]; _; float32[4, 16, 8]",
     "k=3", "t*3*(3*8*16)"},
    {MS "QMoE",
     "float32[t, 8]; float32[t, 4]; uint8[4, 16, 4]; float32[4, 16]; _; uint8[4, 8, 8]; float32[4, 8]", "k=2",
     "t*2*(2*8*16)"},
    {MS "QMoE",
     "float32[t, 8]; float32[t, 4]; uint8[4, 16, 8]; float32[4, 16]; _; uint8[4, 8, 4]; float32[4, 8]",
     "expert_weight_bits=8; fc2_expert_weight_bits=2", "t*2*8*16"},
    {MS "QMoE", "float32[t, 8]; float32[t, 4]; float8e4m3fn[4, 16, 8]; _; _; float8e4m3fn[4, 8, 16]",
     "quant_type='fp8'", "t*2*8*16"},

    /* Classical models. */
    {ML "LinearRegressor", "float32[n, 2]", "targets=3; coefficients=[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]",
     "n*2*3"},
    {ML "LinearClassifier*2", "float32[n, 3]",
     "classlabels_ints=[0, 1]; coefficients=[1.0, 2.0, 3.0]; intercepts=[0.0]", "n*3"},
    {ML "LinearClassifier*2", "float32[n, 2]", "classlabels_ints=[0, 1]; coefficients=[1.0, 2.0, 3.0, 4.0]",
     "n*2*2"},
    {ML "SVMRegressor", "float32[n, 3]", "coefficients=[1.0, 2.0, 3.0]", "n*3"},
    {ML "SVMRegressor", "float32[n, 2]",
     "n_supports=2; support_vectors=[1.0, 2.0, 3.0, 4.0]; coefficients=[1.0, 2.0]", "n*(2*2 + 2)"},
    {ML "SVMClassifier*2", "float32[n, 1]",
     "classlabels_ints=[0, 1, 2]; vectors_per_class=[1, 1, 1]; support_vectors=[1.0, 2.0, 3.0]; "
     "coefficients=[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]",
     "n*(3 + 3*2)"},

    /* Fourier transforms. */
    {"DFT@17", "float32[b, n, c, 2]", NULL, "<= b*c*(2*n)*(2*n)"},
    {"DFT@20", "float32[b, c, n, 1]", "onesided=1", "<= b*c*n*2*(n // 2 + 1)"},
    {"DFT@20", "float32[n, c, 1]; int64[]=8; int64[]=0", NULL, "<= c*min(n, 8)*16"},
    {"DFT@20", "float32[b, 9, 2]; int64[]=8", "onesided=1; inverse=1", "<= b*10*8"},
    {"STFT", "float32[b, 4*n + 16, 1]; int64[]=4; float32[16]", NULL, "<= b*(n + 1)*16*18"},
    {"STFT", "float32[b, 4*n + 16]; int64[]=4; _; int64[]=16", NULL, "<= b*(n + 1)*16*18"},
    {"STFT", "float32[b, n, 2]; int64[]=4", "onesided=0", "<= b*(2*n)*(2*n)"},

    /* Attention. */
    {"Attention", "float32[b, 6, s, d]; float32[b, 2, t, d]; float32[b, 2, t, e]", "is_causal=1",
     "b*6*s*t*(d + e)"},
    {"Attention*3",
     "float32[b, s, 24]; float32[b, t, 8]; float32[b, t, 10]; _; float32[b, 2, p, 4]; float32[b, 2, p, 5]",
     "q_num_heads=6; kv_num_heads=2", "b*6*s*(p + t)*(4 + 5)"},
    {"Attention", "float32[b, h, s, d]; float32[b, h, t, d]; float32[b, h, t, d]; _; _; _; int64[b]", NULL,
     "<= 2*b*h*s*t*d"},
    {PREVIEW "FlexAttention", "float32[b, 4, s, d]; float32[b, 2, t, d]; float32[b, 2, t, e]", NULL,
     "b*4*s*t*(d + e)"},
    {MS "MultiHeadAttention", "float32[b, s, 8]; float32[b, t, 8]; float32[b, t, 6]", "num_heads=2",
     "b*s*t*(8 + 6)"},
    {MS "MultiHeadAttention", "float32[b, s, 2, 3, d]", "num_heads=2", "b*2*s*s*2*d"},
    {MS "MultiHeadAttention", "float32[b, s, 8]; float32[b, t, 2, 2, 4]", "num_heads=2", "b*s*t*16"},
    {MS "MultiHeadAttention", "float32[b, s, 8]; float32[b, 2, t, 4]; float32[b, 2, t, 4]", "num_heads=2",
     "b*s*t*16"},
    {MS "MultiHeadAttention*3",
     "float32[b, s, 8]; float32[b, t, 8]; float32[b, t, 8]; _; _; _; float32[b, 2, p, 4]; float32[b, 2, p, "
     "4]",
     "num_heads=2", "b*s*(p + t)*16"},
    {MS "MultiHeadAttention*3",
     "float32[b, s, 8]; float32[b, s, 8]; float32[b, s, 8]; _; _; _; float32[b, 2, 64, 4]; float32[b, 2, 64, "
     "4]; int32[1]=p",
     "num_heads=2", "b*s*(p + s)*16"},
    {MS "DecoderMaskedMultiHeadAttention", "float32[b, 1, 8]; float32[b, 2, t, 4]; float32[b, 2, t, 4]",
     "num_heads=2", "b*t*16"},
    {MS "DecoderMaskedMultiHeadAttention*3",
     "float32[b, 1, 24]; _; _; _; _; float32[b, 2, t, 4]; float32[b, 2, t, 4]; int32[1]",
     "num_heads=2; past_present_share_buffer=1", "<= b*t*16"},
    {MS "GroupQueryAttention*3",
     "float32[b, s, 32]; float32[b, s, 16]; float32[b, s, 16]; float32[b, 2, p, 8]; float32[b, 2, p, 8]; "
     "int32[b]; int32[]=p+s",
     "num_heads=4; kv_num_heads=2", "<= b*s*(p + s)*64"},
    {MS "GroupQueryAttention*3",
     "float32[b, s, 64]; _; _; float32[b, 2, 64, 8]; float32[b, 2, 64, 8]; int32[b]; int32[]=t",
     "num_heads=4; kv_num_heads=2", "<= b*s*t*64"},
    {MS "GroupQueryAttention*3",
     "float32[b, s, 64]; _; _; float32[b, 2, p, 8]; float32[b, 2, p, 8]; int32[b]; int32[]",
     "num_heads=4; kv_num_heads=2", "<= b*s*(p + s)*64"},
    {MS "GroupQueryAttention*3",
     "float32[b, 1, 64]; _; _; float32[b, 2, 4, 8]; float32[b, 2, 4, 8]; int32[b]; int32[]=t",
     "num_heads=4; kv_num_heads=2; sliding_window_cache=1; local_window_size=4", "<= b*min(t, 5)*64"},
    {MS "SparseAttention*3",
     "float32[b, s, 64]; _; _; float32[b, 2, 64, 8]; float32[b, 2, 64, 8]; int32[1, 5]; int32[1, 9]; "
     "int32[]=t; int32[b]",
     "num_heads=4; kv_num_heads=2; sparse_block_size=16", "<= b*s*t*64"},
    {MS "SparseAttention*3",
     "float32[b, s, 64]; _; _; float32[b, 2, p, 8]; float32[b, 2, p, 8]; int32[1, 5]; int32[1, 9]; int32[]; "
     "int32[b]",
     "num_heads=4; kv_num_heads=2; sparse_block_size=16", "<= b*s*p*64"},
    {MS "PackedMultiHeadAttention",
     "float32[t, 8]; float32[t, 8]; float32[t, 6]; _; int32[b, s]; int32[b + 1]", "num_heads=2",
     "<= t*s*(8 + 6)"},
    {MS "PackedMultiHeadAttention", "float32[t, 2, 3, 4]; _; _; _; int32[b, s]; int32[b + 1]", "num_heads=2",
     "<= t*s*16"},
    {MS "PagedAttention",
     "float32[t, 64]; _; _; float32[n, 16, 2, 8]; float32[n, 16, 2, 8]; int32[b + 1]; int32[b]; int32[b, m]",
     "num_heads=4; kv_num_heads=2", "<= t*16*m*64"},
    {MS "PagedAttention",
     "float32[t, 32]; float32[t, 8]; _; float32[n, 16, 1, 8]; _; int32[b + 1]; int32[b]; int32[b, m]",
     "num_heads=4; kv_num_heads=1; v_head_size=6", "<= t*16*m*4*(8 + 6)"},

    /* Attention with projections. */
    {MS "Attention", "float32[b, s, k]; float32[k, 24]; float32[24]", "num_heads=2", "b*s*(k*24 + s*16)"},
    {MS "Attention", "float32[b, s, k]; float32[k, 22]", "num_heads=2; qkv_hidden_sizes=[8, 8, 6]",
     "b*s*(k*22 + s*14)"},
    {MS "Attention*2", "float32[b, s, k]; float32[k, 24]; _; _; float32[2, b, 2, p, 4]", "num_heads=2",
     "b*s*(k*24 + (p + s)*16)"},
    {MS "DecoderMaskedSelfAttention*2",
     "float32[b, 1, k]; float32[k, 24]; float32[24]; _; float32[2, b, 2, 64, 4]; _; int32[1]=p",
     "num_heads=2; past_present_share_buffer=1", "b*(k*24 + (p + 1)*16)"},
    {MS "QAttention*2",
     "uint8[b, s, k]; int8[k, 24]; float32[24]; float32[]; float32[]; _; _; _; float32[2, b, 2, p, 4]",
     "num_heads=2", "b*s*(k*24 + (p + s)*16)"},
    {MS "QOrderedAttention",
     "int8[b, s, k]; float32[]; float32[]; float32[]; float32[]; int8[k, 8]; int8[k, 8]; int8[k, 6]",
     "num_heads=2", "b*s*(k*22 + s*14)"},
    {MS "PackedAttention", "float32[t, k]; float32[k, 22]; float32[22]; int32[b, s]; int32[b + 1]",
     "num_heads=2; qkv_hidden_sizes=[8, 8, 6]", "<= t*(k*22 + s*14)"},
    {MS "LongformerAttention",
     "float32[b, 4*n, 8]; float32[8, 24]; float32[24]; float32[b, 4*n]; float32[8, 24]; float32[24]; "
     "int32[b, 4*n]",
     "num_heads=2; window=2", "<= b*4*n*(2*8*24 + 4*n*16)"},

    /* Linear attention. */
    {"LinearAttention*2", "float32[b, s, 24]; float32[b, s, 8]; float32[b, s, 10]",
     "q_num_heads=6; kv_num_heads=2; update_rule='linear'", "b*s*(2 + 6)*4*5"},
    {"LinearAttention*2",
     "float32[b, s, 8]; float32[b, s, 8]; float32[b, s, 30]; _; float32[b, s, 6]; float32[b, s, 6]",
     "q_num_heads=2; kv_num_heads=2; v_num_heads=6", "b*s*(2*6 + 6)*4*5"},
    {MS "LinearAttention*2", "float32[b, s, 24]; float32[b, s, 4]; float32[b, s, 10]; _; float32[b, s, 2]",
     "q_num_heads=6; kv_num_heads=2; update_rule='gated'", "b*s*(2 + 6)*4*5"},
};

static const operator_case uncounted[] = {
    {"MatMul", "float32; float32[k, n]", NULL, "no count: the rank of an input is unknown"},
    {"MatMul", "float32[m, k]; unknown", NULL, "no count: the rank of the result is unknown"},
    {"MatMul", "float32[m, 3]; float32[4, n]", NULL, "no count: the node has an error"},
    {"MatMul", "float32[m, k]", NULL, "no count: the node has an error"},
    {"LSTM", "float32[s, b, 3]; float32[1, 20, 4]; float32[1, 20, 5]", "hidden_size=5",
     "no count: the node has an error"},
    {"Einsum", "float32[m, k]; float32[k]", "equation='ij,jk->ik'", "no count: the node has an error"},
    {"Einsum", "float32[m, k]; float32", "equation='ij,...j->...i'",
     "no count: the rank of an input is unknown"},
    {"DFT@20", "float32[b, n, 2]; _; int64[]", NULL, "no count: the axis is not constant"},
    {MS "PagedAttention", "float32[t, 48]; _; _; float32[n, 16, 1, 8]; _; int32[2]; int32[1]; int32[1, m]",
     "num_heads=4; kv_num_heads=1; v_head_size=6",
     "no count: the layout of stacked operands with `v_head_size` is not specified"},
    {"Det", "float32[n, n]", NULL, "no count: the work of a factorisation depends on its algorithm"},
};

static bool skip_prefix(const char **text, const char *prefix)
{
    const bool has_prefix = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

static dxi_work work_of(const dx_node *node)
{
    cr_assert(node && dx_graph_finish(node->graph) == DX_OK, "%s", dx_ctx_message(ctx));
    const dxi_work work = dxi_count_work(dxi_counter_of(node->op), node);
    cr_assert_eq(dx_ctx_status(ctx), DX_OK, "%s: %s", node->op, dx_ctx_message(ctx));
    cr_assert_neq(work.count == NULL, work.reason == NULL, "%s", node->op);
    return work;
}

static void expect_work(const dx_node *node, const char *want)
{
    const dxi_work work = work_of(node);
    const char *rest = want;
    const bool is_upper_bound = skip_prefix(&rest, AT_MOST);
    const bool is_right = skip_prefix(&rest, NO_COUNT) ? work.reason && strcmp(work.reason, rest) == 0
                                                       : work.count == dx_simplify(ctx, parsed(rest));
    cr_expect(is_right && work.is_upper_bound == is_upper_bound, "%s: got %s%s, not %s", node->op,
              work.is_upper_bound ? AT_MOST : "", work.count ? shown(work.count) : work.reason, want);
}

static void expect_cases(const operator_case *cases, size_t count)
{
    for (const operator_case *c = cases; c < cases + count; c++)
        expect_work(add_operator(dx_graph_new(ctx), c->op, c->inputs, c->attributes), c->want);
}

Test(multiply_adds, a_contraction_has_a_formula)
{
    expect_cases(counted, DX_COUNT(counted));
}

Test(multiply_adds, what_has_no_count_has_a_reason)
{
    expect_cases(uncounted, DX_COUNT(uncounted));
}

Test(multiply_adds, other_work_counts_as_none)
{
    cr_expect(dxi_counts_none(dxi_counter_of("Softmax")));
    cr_expect(dxi_counts_none(dxi_counter_of("Loop")));
    cr_expect_not(dxi_counts_none(dxi_counter_of("Det")));
    expect_work(add_operator(dx_graph_new(ctx), "Mul", "float32[n]; unknown", NULL), "0");
}

Test(multiply_adds, a_rank_that_depends_on_sizes_is_not_guessed)
{
    expect_work(ADD_SCRIPT(dx_graph_new(ctx), "x: float32[n, 4]", "w: float32[4, 5]", "rows = Squeeze(x)",
                           "y = MatMul(rows w)"),
                NO_COUNT "the rank of an input depends on sizes");
}

Test(multiply_adds, a_node_that_fails_in_a_branch_has_no_count)
{
    const dx_node *branch = ADD_SCRIPT(
        dx_graph_new(ctx), "go: bool[]", "x: float32[s, b, 3]", "w: float32[1, 5, 4]", "r: float32[1, 5, 5]",
        "y = If(go)", "{ then_branch -> a", "a = RNN(x w r)", "}", "{ else_branch -> x", "}");
    expect_work(dx_subgraph_node(dx_node_subgraph(branch, 0), 0), NO_COUNT "the node has an error");
}

static bool has_counted_case(const char *op)
{
    for (size_t i = 0; i < DX_COUNT(counted); i++)
        if (strcspn(counted[i].op, "@*") == strlen(op) && strncmp(counted[i].op, op, strlen(op)) == 0)
            return true;
    return false;
}

Test(multiply_adds, every_operator_has_an_entry_and_every_counter_a_case)
{
    static const char without_count[] = " Det " MS "BeamSearch " MS "GreedySearch " MS "Inverse " MS
                                        "Sampling " MS "WhisperBeamSearch " PREVIEW "training.Gradient ";
    const char *op = NULL;
    for (size_t i = 0; (op = dx_builtin_operator(i, NULL, NULL)); i++) {
        const dxi_counter *counter = dxi_counter_of(op);
        cr_assert_not_null(counter, "add %s to passes/cost/operators.c", op);
        cr_expect(dxi_counts_none(counter) || has_counted_case(op) || dxi_lists_operator(without_count, op),
                  "%s has no case", op);
    }
    cr_expect_null(dxi_counter_of("Mat"));
    cr_expect_null(dxi_counter_of("example.MatMul"));
}

/* Runs a case with one input replaced. The node is then counted, or has a reason, and the context is intact.
 */
static void count_with_input(const operator_case *c, const dx_node *valid, size_t input, const char *type)
{
    dxi_buffer inputs = {.arena = &ctx->arena};
    for (size_t i = 0; i < valid->input_count; i++) {
        const char *kept = valid->inputs[i] ? type_text(ctx, valid->inputs[i]->type) : "_";
        dxi_append_format(&inputs, "%s%s", i ? "; " : "", i == input ? type : kept);
    }
    dx_graph *graph = dx_graph_new(ctx);
    work_of(add_operator(graph, c->op, dxi_buffer_text(&inputs), c->attributes));
    dx_graph_free(graph);
}

Test(multiply_adds, a_bad_operand_or_attribute_does_no_harm)
{
    static const char *const types[] = {"_",         "unknown",    "float32",
                                        "float32[]", "float32[0]", "list(float32[n])"};
    for (const operator_case *c = counted; c < counted + DX_COUNT(counted); c++) {
        work_of(add_operator(dx_graph_new(ctx), c->op, c->inputs, NULL));
        const dx_node *valid = add_operator(dx_graph_new(ctx), c->op, c->inputs, c->attributes);
        for (size_t input = 0; input < valid->input_count; input++)
            for (size_t i = 0; i < DX_COUNT(types); i++)
                count_with_input(c, valid, input, types[i]);
    }
}
