#include "tests/infer/script.h"

Test(native_rules, reductions)
{
    static const operator_case cases[] = {
        {"variance", "float32[n, m, 3]", "axes=[-2]", "float32[n, 3]"},
        {"variance", "float32[n, m]", "axes=[]", "float32[]"},
        {"variance", "float32[n, m]", "keepdim=1", "float32[1, 1]"},
        {"variance", "float32", NULL, "float32[]"},
        {"variance", "float32", "axes=[0]", "float32"},
        {"variance", "float32[n]", "correction=1.0", "error: only var, std and var_mean take"},
        {"var", "float64[n, m]", "axes=[1]; keepdim=1; correction=0.5", "float64[n, 1]"},
        {"std", "float16[n]", "unbiased=1", "float16[]"},
        {"std", "float16[n]", "unbiased=1; correction=2.0", "error: attributes `unbiased` and `correction`"},
        {"mean", "int32[n]", NULL, "error: the result must be a float, not int32"},
        {"mean", "int32[n]", "out_dtype=11", "float64[]"},
        {"mean", "float32[n]", "out_dtype=99", "error: attribute `out_dtype` is 99"},
        {"sum", "int8[n]", NULL, "int8[]"},
        {"sum", "bool[n]", NULL, "int64[]"},
        {"sum", "float32[n]", "out_dtype=8", "error: the result cannot be string"},
        {"sum", "complex64[n, m]", "axes=[0]", "complex64[m]"},
        {"mean", "complex64[n]", "out_dtype=15", "complex128[]"},
        {"sum", "complex64[n]", "out_dtype=1", "error: the result for complex numbers must be complex"},
        {"sum", "float32[n]", "out_dtype=14", "error: the result cannot be complex64"},
        {"sum", "float32[]", "axes=[0]", "float32[]"},
        {"max", "float32[]", "axes=[-1]; keepdim=1", "float32[]"},
        {"sum", "float32[]", "axes=[1]", "error: axis 1 does not exist"},
        {"sum", "float32[]", "axes=[0, -1]", "error: axis"},
        {"prod", "float32[0]", NULL, "float32[]"},
        {"all", "float32[n, m]", "axes=[0]", "bool[m]"},
        {"any", "int64[n, m]", "axes=[2]", "error: axis 2 does not exist in a tensor of rank 2"},
        {"max", "float32[n, m]", "axes=[1]", "float32[n] if m >= 1"},
        {"min", "float32[n, 0]", NULL, "error: there is nothing to reduce: axis 1 is empty"},
        /* Contents are not sizes, and do not pass through. */
        {"sum", "int64[2, 3]=10,20,30,40,50,60", "axes=[0]", "int64[3]"},
        {"variance", "float32[]=n", NULL, "float32[]"},
        {"sum", "float32[2, 3]", "axes=[0, -2]", "error: axis 0 is given twice"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(native_rules, broadcast_to)
{
    static const operator_case cases[] = {
        {"broadcast_to", "float32[1, m]", "shape=[k, n, m]", "float32[k, n, m]"},
        {"broadcast_to", "float32[n, 1]", "shape=[-1, 6]", "float32[n, 6]"},
        {"broadcast_to", "float32[n]", "shape=[6]", "float32[6] if n == 6 or n == 1"},
        {"broadcast_to", "float32[1]", "shape=[n - 2]", "float32[n - 2] if n >= 2"},
        {"broadcast_to", "float32[3]", "shape=[6]", "error: cannot broadcast to the target shape: at axis 0"},
        {"broadcast_to", "float32[3]", "shape=[-1, 3]", "error: axis 0 of the target shape cannot be -1"},
        {"broadcast_to", "float32[3]", "shape=[-2]", "error: axis 0 of the target shape cannot be -2"},
        {"broadcast_to", "float32[1, 3]", "shape=[3]",
         "error: cannot broadcast a tensor of rank 2 to rank 1"},
        {"broadcast_to", "float32[3]", NULL, "error: attribute `shape` is missing"},
        {"broadcast_to", "bool[n, 1]; int64[2]=-1,m", NULL, "bool[n, m]"},
        {"broadcast_to", "bool[]; int64[2]", NULL, "bool[v0, v1]"},
        {"broadcast_to", "bool[]; int64[k]", NULL, "bool"},
        {"broadcast_to", "bool[]; int64[0]", "shape=[]", "error: the target shape is given both"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}
