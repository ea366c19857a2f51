/* Where the specification and onnxruntime differ. tests/python/test_kernel_checks.py runs the real kernels.
 */
#include "tests/support/graph_text.h"

#include <criterion/criterion.h>
#include <stdio.h>

typedef struct difference {
    const char *op, *inputs, *attributes, *specified, *in_onnxruntime;
} difference;

static size_t count_wrong_differences(const difference *differences, size_t count)
{
    size_t wrong = 0;
    for (const difference *d = differences; d < differences + count; d++) {
        char followed[200];
        (void)snprintf(followed, sizeof followed, "runtime=onnxruntime%s%s", d->attributes ? "; " : "",
                       d->attributes ? d->attributes : "");
        const operator_case cases[] = {{d->op, d->inputs, d->attributes, d->specified},
                                       {d->op, d->inputs, followed, d->in_onnxruntime}};
        wrong += count_wrong_cases(cases, DX_COUNT(cases));
    }
    return wrong;
}

Test(runtimes, windows)
{
    static const difference differences[] = {
        {"MaxPool", "float32[1, 3, h]", "kernel_shape=[2]; strides=[2]", "float32[1, 3, h // 2] if h >= 1",
         "float32[1, 3, max(h // 2, 1)] if h >= 1"},
        {"AveragePool", "float32[1, 3, 2]", "kernel_shape=[3]; strides=[3]", "float32[1, 3, 0]",
         "float32[1, 3, 1]"},
        {"MaxPool", "float32[1, 3, 4]", "kernel_shape=[3]; strides=[3]; auto_pad='VALID'; ceil_mode=1",
         "float32[1, 3, 1]", "float32[1, 3, 2]"},
        {"LpPool", "float32[1, 3, 6]", "kernel_shape=[3]; dilations=[2]; auto_pad='SAME_UPPER'",
         "float32[1, 3, 6]", "float32[1, 3, 4]"},
        {"MaxPool", "float32[1, 3, 6]", "kernel_shape=[1]; strides=[3]; auto_pad='SAME_UPPER'",
         "float32[1, 3, 2]", "error: SAME padding is negative"},
        {"Conv", "float32[1, 3, 6]; float32[2, 3, 3]", "dilations=[2]; auto_pad='SAME_UPPER'",
         "float32[1, 2, 6]", "error: SAME padding cannot have dilations"},
        {"ConvTranspose", "float32[1, 3, 4]; float32[3, 2, 1]", "strides=[2]; auto_pad='SAME_UPPER'",
         "float32[1, 2, 8]", "float32[1, 2, 7]"},
        {"Pad", "float32[1, n]; int64[4]=0, 32, 0, 32", "mode='reflect'", "float32[1, n + 64] if n >= 2",
         "float32[1, n + 64] if n >= 33"},
        {"Pad", "float32[b, 4]; int64[4]=0, 1, 0, 1", "mode='wrap'", "float32[b, 6]",
         "float32[b, 6] if b >= 1"},
    };
    cr_expect_eq(count_wrong_differences(differences, DX_COUNT(differences)), 0);
}

/* onnxruntime crashes at the sizes that these exclude. */
Test(runtimes, empty_operands)
{
    static const difference differences[] = {
        {"LSTM", "float32[s, n, 3]; float32[1, 8, 3]; float32[1, 8, 2]", "hidden_size=2",
         "float32[s, 1, n, 2]", "float32[s, 1, n, 2] if n >= 1"},
        {"GRU", "float32[s, 1, 3]; float32[1, 6, 3]; float32[1, 6, 2]", "hidden_size=2",
         "float32[s, 1, 1, 2]", "float32[s, 1, 1, 2] if s >= 1"},
        {"STFT", "float32[1, 9, 1]; int64[]=1; float32[0]", NULL, "float32[1, 10, 1, 2]",
         "error: the frame is empty"},
        {"com.microsoft.MultiHeadAttention", "float32[1, 2, 4]; float32[1, 2, 4]; float32[1, 2, v]",
         "num_heads=1", "float32[1, 2, v]", "float32[1, 2, v] if v >= 1"},
    };
    cr_expect_eq(count_wrong_differences(differences, DX_COUNT(differences)), 0);
}

Test(runtimes, attention_and_quantization)
{
    static const difference differences[] = {
        {"com.microsoft.GroupQueryAttention",
         "float32[n, 3, 64]; _; _; float32[n, 2, 6, 8]; float32[n, 2, 6, 8]; int32[n]; int32[]=9",
         "num_heads=4; kv_num_heads=2", "float32[n, 3, 32]", "float32[1, 3, 32] if n == 1"},
        {"Attention@25", "float32[1, 4, 2, 8]; float32[1, 2, 9, 8]; float32[1, 2, 9, 8]; bool[1, m]", NULL,
         "float32[1, 4, 2, 8] if m <= 9", "float32[1, 4, 2, 8] if m <= 9"},
        {"Attention@24", "float32[1, 4, 2, 8]; float32[1, 2, 9, 8]; float32[1, 2, 9, 8]; bool[2, m]", NULL,
         "float32[1, 4, 2, 8] if m <= 9", "float32[1, 4, 2, 8] if m == 9"},
        {"MatMulInteger", "uint8[2, 8]; uint8[8, 4]; uint8[k]", NULL, "int32[2, 4] if k >= 1; k <= 2",
         "int32[2, 4] if k == 1"},
        {"com.microsoft.MoE",
         "float32[t, 4]; float32[t, 2]; float32[2, 8, 4]; _; float32[2, 4, 8]; _; float32[2, g, 4]",
         "activation_type='silu'", "float32[t, 4] if g == 8", "error: the layer fc3 is not implemented"},
    };
    cr_expect_eq(count_wrong_differences(differences, DX_COUNT(differences)), 0);
}
