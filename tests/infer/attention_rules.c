/* Attention and rotary embeddings. */
#include "tests/support/graph_text.h"

#include <criterion/criterion.h>

Test(attention, onnx)
{
    static const operator_case cases[] = {
        {"Attention*4",
         "float32[n, s, 16]; float32[n, t, 8]; float32[n, t, 12]; _; float32[n, 2, p, 4]; float32[n, 2, p, "
         "6]",
         "q_num_heads=4; kv_num_heads=2",
         "float32[n, s, 24]; float32[n, 2, p + t, 4]; float32[n, 2, p + t, 6]; float32[n, 4, s, p + t]"},
        {"Attention", "float32[n, 4, s, 8]; float32[n, 2, 9, 8]; float32[n, 2, 9, 8]; bool[s, m]", NULL,
         "float32[n, 4, s, 8] if m <= 9"},
        {"Attention@23", "float32[n, 4, s, 8]; float32[n, 2, 9, 8]; float32[n, 2, 9, 8]; bool[s, 8]", NULL,
         "error:"},
        {"Attention", "float32[n, 4, s, 8]; float32[n, 3, t, 8]; float32[n, 3, t, 8]", NULL,
         "error: the queries' heads must be a multiple"},
        {"Attention", "float32[n, 4, s, 8]; float32[n, 0, t, 8]; float32[n, 0, t, 8]", NULL,
         "error: the keys have no heads"},
        {"Attention", "float32[n, 4, s, 8]; float32[n, 4, t, 8]; float32[n, 4, t, 8]; _; float32[n, 4, p, 8]",
         NULL, "error: `past_key` and `past_value` must be given together"},
        {"LinearAttention*3", "float32[n, s, 8]; float32[n, s, 8]; float32[n, s, 18]",
         "q_num_heads=2; kv_num_heads=2; v_num_heads=6; update_rule='linear'",
         "float32[n, s, 18]; float32[n, 6, 4, 3]; float32[n, s, 6, 4, 3]"},
        {"LinearAttention*2", "float32[n, s, 8]; float32[n, s, 8]; float32[n, s, 8]",
         "q_num_heads=2; kv_num_heads=2", "error: this `update_rule` needs `decay`"},
        {"RotaryEmbedding", "float32[n, s, 16]; float32[n, s, k]; float32[n, s, k]", "num_heads=2",
         "float32[n, s, 16] if k == 4"},
        {"RotaryEmbedding", "float32[1, 2, 2, 8]; float32[64, 4]; float32[64, 4]; int64[1, 2]=p, p+1", NULL,
         "float32[1, 2, 2, 8] if p <= 62"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(attention, onnxruntime)
{
    static const operator_case cases[] = {
        {"com.microsoft.Attention*2",
         "float32[n, s, 8]; float32[8, 24]; float32[24]; _; float32[2, n, 2, p, 4]", "num_heads=2",
         "float32[n, s, 8]; float32[2, n, 2, p + s, 4]"},
        {"com.microsoft.Attention", "float32[n, s, 8]; float32[8, 14]",
         "num_heads=2; qkv_hidden_sizes=[4, 4, 6]", "float32[n, s, 6]"},
        {"com.microsoft.Attention", "float32[n, s, 8]; float32[8, 25]", "num_heads=2",
         "error: the columns of `weights`"},
        {"com.microsoft.MultiHeadAttention", "float32[n, s, 2, 3, 4]", "num_heads=2", "float32[n, s, 8]"},
        {"com.microsoft.MultiHeadAttention", "float32[n, s, 8]; float32[n, 2, t, 4]; float32[n, 2, t, 5]",
         "num_heads=2", "float32[n, s, 10]"},
        {"com.microsoft.GroupQueryAttention*2",
         "float32[n, s, 64]; _; _; float32[n, 2, p, 8]; float32[n, 2, p, 8]; int32[n]; int32[]=p+s",
         "num_heads=4; kv_num_heads=2; assume=s >= 1", "float32[n, s, 32]; float32[n, 2, p + s, 8]"},
        {"com.microsoft.GroupQueryAttention*2",
         "float32[n, 1, 64]; _; _; float32[n, 2, 99, 8]; float32[n, 2, 99, 8]; int32[n]; int32[]=7",
         "num_heads=4; kv_num_heads=2", "float32[n, 1, 32]; float32[n, 2, 99, 8]"},
        {"com.microsoft.RotaryEmbedding", "float32[n, s, 16]; int64[1]; float32[64, 4]; float32[64, 4]", NULL,
         "float32[n, s, 16] if s <= 64"},
        {"com.microsoft.SparseAttention*2",
         "float32[n, s, 64]; _; _; float32[n, 2, p, 8]; float32[n, 2, p, 8]; int32; int32; int32; int32",
         "num_heads=4; kv_num_heads=2", "float32[n, s, 32]; float32[n, 2, p, 8]"},
        {"com.microsoft.DecoderMaskedSelfAttention*2",
         "float32[n, 1, 8]; float32[8, 24]; float32[24]; _; float32[2, n, 2, p, 4]; _; int32[1]",
         "num_heads=2; past_present_share_buffer=1", "float32[n, 1, 8]; float32[2, n, 2, p, 4]"},
        {"com.microsoft.QOrderedAttention",
         "int8[n, s, 8]; float32[]; float32[]; float32[]; float32[]; int8[8, 4]; int8[8, 4]; int8[8, 6]",
         "num_heads=2", "int8[n, s, 6]"},
        {"com.microsoft.PagedAttention*2",
         "float16[t, 64]; _; _; float16[b, 16, 2, 8]; _; int32; int32; int32", "num_heads=4; kv_num_heads=2",
         "float16[t, 32]; float16[b, 16, 2, 8]"},
        {"com.microsoft.RemovePadding*4", "float32[n, s, 8]; int32[n]", NULL,
         "float32[u0, 8]; int32[n, s]; int32[n + 1]; int32[1]"},
        {"com.microsoft.PackedMultiHeadAttention", "float32[t, 2, 3, 4]; _; _; _; int32[n, s]; int32[n+1]",
         NULL, "float32[t, 8]"},
        {"com.microsoft.RelativePositionBias", "float32[32, 8]; int64[]=s; int64[]=t", NULL,
         "float32[1, 8, s, t]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}
