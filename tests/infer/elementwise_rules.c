#include "tests/support/graph_script.h"

#include <criterion/criterion.h>

#define MAX "9223372036854775807"

Test(elementwise_rules, shapes_and_dtypes)
{
    static const operator_case cases[] = {
        {"Sigmoid", "float16[n, 3]", NULL, "float16[n, 3]"},
        {"Sigmoid", "int64[n]", NULL, "error: input 0 must be float, not int64"},
        {"Relu@13", "int32[n]", NULL, "error: input 0 must be float, not int32"},
        {"Relu@14", "int32[n]", NULL, "int32[n]"},
        {"Add", "float32[n, 1]; float32[3]", NULL, "float32[n, 3]"},
        {"Add", "float32[2]; float32[3]", NULL,
         "error: cannot broadcast the shapes together: axis 0 differs, and neither size is 1"},
        {"Mul", "float32[n]; int64[n]", NULL,
         "error: inputs 0 and 1 must have the same dtype, not float32 and int64"},
        {"Sum", "float32[n, 1, 1]; float32[m, 1]; float32[2]", NULL, "float32[n, m, 2]"},
        {"Sum@6", "float32[1]; float32[3]", NULL, "error: axis 0 of `data` does not match the other inputs"},
        {"Less", "float32[n]; float32[]", NULL, "bool[n]"},
        {"Pow", "float32[n]; int64[]", NULL, "float32[n]"},
        {"Where", "bool[n, 1]; float32[m]; float32[]", NULL, "float32[n, m]"},
        {"PRelu", "float32[n, 3]; float32[3]", NULL, "float32[n, 3]"},
        {"PRelu", "float32[1]; float32[3]", NULL,
         "error: cannot broadcast to the target shape: at axis 0 the input's size is neither 1 nor the "
         "target's"},
        {"Clip", "float32[n]; float32[2]", NULL, "error: `min` must hold exactly one element"},
        {"Dropout*2", "float32[n]", NULL, "float32[n]; bool[n]"},
        {"Dropout@7*2", "float32[n]", NULL, "float32[n]; float32[n]"},
        {"Gelu", "float32[n]", "approximate='fast'", "error: attribute `approximate`"},
        {"Mod@13", "float32[n]; float32[n]", NULL, "error: attribute `fmod` must be 1"},
        {"BitShift", "uint8[n]; uint8[n]", NULL, "error: attribute `direction` is missing"},
        {"Cast", "float32[n]", "to=9", "bool[n]"},
        {"Cast", "float32[n]", "to=99", "error: attribute `to` is 99, which names no dtype"},
        {"CastLike", "float32[n]; int8[3]", NULL, "int8[n]"},
        {"BitCast", "float32[n]", "to=6", "int32[n]"},
        {"BitCast", "float32[n]", "to=7", "error: cannot read the 32 bits"},
        {"Cast", "float32[n]", "to=14", "error: cannot cast to complex64"},
        {"BitCast", "float32[n]", "to=8", "error: cannot read bits as a string"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(elementwise_rules, integer_contents)
{
    static const operator_case cases[] = {
        {"Add", "int64[2,1]=n,1; int64[2]=0,m", NULL, "int64[2, 2]=n,m + n,1,m + 1"},
        {"Add", "int64[]=" MAX "; int64[]=1", NULL, "int64[]"},
        {"Sub", "uint8[]=1; uint8[]=2", NULL, "uint8[]"},
        {"Div", "int64[4]=7,-7,7,-7; int64[4]=2,2,-2,-2", NULL, "int64[4]=3,-3,-3,3"},
        {"Div", "int64[2]=n,-n; int64[]=2", NULL, "int64[2]=n // 2,-(n // 2)"},
        {"Div", "int64[]=n; int64[]=m", NULL, "int64[]=n // m if m >= 1"},
        {"Div", "int64[]=n; int64[]=0", NULL, "error: cannot divide integers by 0"},
        {"Mod", "int64[2]=-7,7; int64[2]=3,-3", NULL, "int64[2]=2,-2"},
        {"Mod", "int64[2]=-7,7; int64[2]=3,-3", "fmod=1", "int64[2]=-1,1"},
        {"Pow", "int64[2]=n,3; int64[]=2", NULL, "int64[2]=n**2,9"},
        {"Pow", "int64[]=3; int64[]=39", NULL, "int64[]"},
        {"Min", "int64[]=n; int64[]=" MAX, NULL, "int64[]=n"},
        {"Clip@6", "float32[]=n", "min=2.0; max=3.4028234663852886e38", "float32[]=max(n, 2)"},
        {"Clip", "int64[2]=n,-1; int64[]=0; int64[]=8", NULL, "int64[2]=min(n, 8),0"},
        {"Abs", "int64[2]=-n,-3", NULL, "int64[2]=n,3"},
        {"BitShift", "uint64[]=n; uint64[]=2", "direction='RIGHT'", "uint64[]=n // 4"},
        {"BitwiseXor", "int32[]=12; int32[]=10", NULL, "int32[]=6"},
        {"Equal", "int64[3]=n,-1,m; int64[]=-1", NULL, "bool[3]=0,1,0"},
        {"Greater", "int64[]=n; int64[]=3", NULL, "bool[]=1 if n >= 4 else 0"},
        {"Xor", "bool[3]=0,1,1; bool[3]=1,1,0", NULL, "bool[3]=1,0,1"},
        {"Where", "bool[2]=1,0; int64[]=1; int64[2]=-1,n", NULL, "int64[2]=1,n"},
        {"Cast", "int64[2]=n,-1", "to=6", "int32[2]=n,-1"},
        {"Cast", "int64[]=200", "to=3", "int8[]"},
        {"Cast", "int64[]=n", "to=2", "uint8[]"},
        {"Cast", "int64[]=n", "to=2; assume=n <= 255", "uint8[]=n"},
        {"Cast", "int64[]=n - 1", "to=13", "uint64[]"},
        {"Max", "int64[]=-9223372036854775808; int64[]=n", NULL, "int64[]=n"},
        {"Max", "int32[]=n; int32[]=-2147483648", NULL, "int32[]=n"},
        {"Min", "int64[]=" MAX "; int64[]=n", NULL, "int64[]=n"},
        {"Max", "int64[]=n; int64[]=2; int64[]=5", NULL, "int64[]=max(n, 5)"},
        {"Add", "uint64[]=n; uint64[]=1", NULL, "uint64[]=n + 1"},
        {"Not", "bool[]=0 if n >= 4 else 1", NULL, "bool[]=1 if n >= 4 else 0"},
        {"Where", "bool[2]=1,0; int64[2]; int64[2]=1,2", NULL, "int64[2]=v0,2"},
        {"Where", "bool[2]=1,0; int64[2]=1,2; int64[2]", NULL, "int64[2]=1,v1"},
        {"Where", "bool[]=1; int64[]=5; int64[2]", NULL, "int64[2]=5,5"},
        {"Where", "bool[]=0; int64[2]; int64[]=n", NULL, "int64[2]=n,n"},
        {"Clip", "int64[]=n; int64[]; int64[]=8", NULL, "int64[]=min(max(n, v0), 8)"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

/* 11744051/16777216 is 0.7 as a float32. */
Test(elementwise_rules, float_contents)
{
    static const operator_case cases[] = {
        {"Cast", "int64[]=n", "to=1", "float32[]=float32(n)"},
        {"Cast", "int64[]=n", "to=1; assume=n <= 4096", "float32[]=n"},
        {"Cast", "float32[]=float32(n)", "to=7", "int64[]=n"},
        {"Cast", "float32[]=float32(160*n)", "to=7", "int64[]=float32(160*n)"},
        {"Cast", "float32[]=float32(float32(n)/7)", "to=7", "int64[]=n // 7"},
        {"Less", "float32[]=float32(n/7); float32[]=3", NULL, "bool[]=0 if n >= 21 else 1"},
        {"IsInf", "float32[]=float32(1/n)", NULL, "bool[]"},
        {"Mul", "float32[]=float32(n); float32[]=2**100", NULL, "float32[]"},
        {"Cast", "int64[]=n", "to=10", "float16[]"},
        {"Cast", "int64[]=16777217", "to=1", "float32[]=16777216"},
        {"Cast", "float32[2]=n/2,-7/2", "to=7", "int64[2]=n // 2,-3"},
        {"Mul", "float32[]=n; float32[]=1/2", NULL, "float32[]=float32(n)/2"},
        {"Mul", "float32[]=n; float32[]=11744051/16777216", NULL, "float32[]=float32(float32(7/10)*n)"},
        {"Mul", "float32[]=10; float32[]=11744051/16777216", NULL, "float32[]=7"},
        {"Div", "float32[]=1; float32[]=3", NULL, "float32[]=11184811/33554432"},
        {"Div", "float32[]=n; float32[]=0", NULL, "float32[]"},
        {"Ceil", "float32[]=n/4", NULL, "float32[]=(n + 3) // 4"},
        {"Round", "float32[3]=1/2,3/2,5/2", NULL, "float32[3]=0,2,2"},
        {"Round", "float32[4]=-1/2,-3/2,-7/4,5/4", NULL, "float32[4]=0,-2,-2,1"},
        {"Round", "float32[]=n/32", NULL, "float32[]=(n + 16) // 64 + (n + 47) // 64"},
        {"Sqrt", "float32[]=196", NULL, "float32[]=14"},
        {"Sqrt", "float32[]=2", NULL, "float32[]=11863283/8388608"},
        {"Round", "float32[2]=n,3", NULL, "float32[2]=n,3"},
        {"Sqrt", "float32[]=-4", NULL, "float32[]"},
        {"Sqrt", "float32[]=n + 1", NULL,
         "float32[]=float32(isqrt(281474976710656*n + 281474976710656)/16777216 + 1/33554432)"},
        {"Mul", "float16[]=256; float16[]=256", NULL, "float16[]"},
        {"Mul", "float16[]=1/4096; float16[]=1/8192", NULL, "float16[]"},
        {"Add", "float16[]=2048; float16[]=1", NULL, "float16[]"},
        {"Div", "float16[]=n; float16[]=3", "assume=n <= 100", "float16[]"},
        {"Clip@6", "float32[]=n", "min=-3.4028234663852886e38; max=6.0", "float32[]=min(n, 6)"},
        {"Sum", "float32[]=16777216; float32[]=1; float32[]=1", NULL,
         "float32[]"}, /* It depends on the order. */
        {"Clip", "float32[]=n; float32[]", NULL, "float32[]"},
        {"Clip", "float32[]=n; _; float32[]", NULL, "float32[]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(elementwise_rules, a_float_keeps_its_rounding_until_it_is_cast)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *seven = add_input(graph, "seven", "float32[]=7");
    const dx_value *quotient = ADD_NODE(graph, "q", "Div", NULL, add_input(graph, "n", "float32[]=n"), seven);
    const dx_value *listed = ADD_NODE(graph, "listed", "Unsqueeze@11", "axes=[0]", quotient);
    cr_expect_str_eq(type_text(ctx, dx_value_type(ADD_NODE(graph, "up", "Ceil", NULL, listed))),
                     "float32[1]=ceil(float32(n/7))");
    cr_expect_str_eq(type_text(ctx, dx_value_type(ADD_NODE(graph, "int", "Cast", "to=7", quotient))),
                     "int64[]=n // 7");
    cr_expect_str_eq(type_text(ctx, dx_value_type(ADD_NODE(graph, "back", "Mul", NULL, quotient, seven))),
                     "float32[]=float32(7*float32(n/7))");
    dx_ctx_free(ctx);
}

Test(elementwise_rules, a_filled_tensor_has_contents_once_the_facts_fix_its_shape)
{
    static const char *const readers[][2] = {
        {"y = ReduceSum(x twos)", "float32[a, b, 1]"},
        {"y = Unsqueeze(x twos)", "float32[a, b, 1, c]"},
        {"y = CumSum(sizes twos)", "error: axis 2 does not exist in a tensor of rank 1"},
    };
    for (size_t i = 0; i < DX_COUNT(readers); i++) {
        dx_ctx *ctx = dx_ctx_new();
        const char *got =
            RUN_SCRIPT(ctx, "x: float32[a, b, c]", "sizes := int64[1]=n",
                       "twos = ConstantOfShape(sizes) value=int64[1]=2", "assume n == 1", readers[i][0]);
        cr_expect_str_eq(got, readers[i][1], "%s: got %s", readers[i][0], got);
        dx_ctx_free(ctx);
    }
}

Test(elementwise_rules, generators)
{
    static const operator_case cases[] = {
        {"Constant", "", "value=int64[2]=1,2", "int64[2]=1,2"},
        {"Constant", "", "value_int=3", "int64[]=3"},
        {"Constant", "", "value_floats=[0.5, 2.0]", "float32[2]=1/2,2"},
        {"Constant", "", "value_strings=['a', 'b']", "string[2]"},
        {"Constant", "", "value_int=3; value_float=0.5", "error: a constant needs exactly one"},
        {"ConstantOfShape", "int64[2]=n,3", NULL, "float32[n, 3]"},
        {"ConstantOfShape", "int64[1]=2", "value=int32[1]=7", "int32[2]=7,7"},
        {"ConstantOfShape", "int64[1]=n - 2", NULL, "float32[n - 2] if n >= 2"},
        {"ConstantOfShape", "int64[2]=2**60,2**60", NULL,
         "float32[1152921504606846976, 1152921504606846976]"},
        {"Range", "int64[]=p; int64[]=p + n; int64[]=1", NULL, "int64[n]"},
        {"Range", "int64[]=n; int64[]=0; int64[]=-2", NULL, "int64[(n + 1) // 2]"},
        {"Range", "int64[]=n; int64[]=n + 2; int64[]=1", NULL, "int64[2]=n,n + 1"},
        {"Range", "int64[]=0; int64[]=2**60; int64[]=1", NULL, "int64[1152921504606846976]"},
        {"Range", "int64[]=0; int64[]=n; int64[]=0", NULL, "error: `delta` must not be 0"},
        {"Range", "float32[]=0; float32[]=n; float32[]=3", NULL, "float32[(n + 2) // 3]"},
        {"Range", "float32[]=0; float32[]=7; float32[]=11744051/16777216", NULL, "float32[11]"},
        {"EyeLike", "float32[2, 2]", "dtype=7; k=1", "int64[2, 2]=0,1,0,0"},
        {"RandomNormal", "", "shape=[2, 3]; dtype=11", "float64[2, 3]"},
        {"RandomUniformLike", "int64[n]", NULL, "error: cannot generate int64"},
        {"Bernoulli", "float32[n]", "dtype=9", "bool[n]"},
        {"Multinomial", "float32[2, 5]", "sample_size=3", "int32[2, 3]"},
        {"Constant", "", "value_ints=[4, -1]", "int64[2]=4,-1"},
        {"Constant", "", "value_float=0.25", "float32[]=1/4"},
        {"Constant", "", "value_string='a'", "string[]"},
        {"Constant", "", "sparse_value=float32[30, 40]", "float32[30, 40]"},
        {"ConstantOfShape", "int64[1]=2", "value=int64[2]=1,2",
         "error: attribute `value` must hold exactly one element"},
        {"ConstantOfShape", "int64[1]=2", "value=int32[1]", "int32[2]"},
        {"Range", "float64[]=0; float64[]=n; float64[]=2", NULL, "float64[(n + 1) // 2]"},
        {"Range", "float32[]=0; float32[]=5/2; float32[]=1", NULL, "float32[3]"},
        {"Range", "float32[]=0; float32[]=n; float32[]=13421773/134217728", NULL,
         "float32[ceil(float64(n/float32(1/10)))]"},
        {"Multinomial", "float32[2, 3]", "dtype=7; sample_size=4", "int64[2, 4]"},
        {"Multinomial", "float32[2, 3]", "dtype=1", "error: attribute `dtype` must be int32 or int64"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}
