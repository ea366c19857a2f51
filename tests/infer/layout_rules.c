#include "tests/support/graph_text.h"

#include <criterion/criterion.h>

#define MAX "9223372036854775807"
#define MIN "-9223372036854775808"

Test(layout_rules, reshape)
{
    static const operator_case cases[] = {
        {"Shape", "float32[n, 3, m]", "start=-2; end=" MAX, "int64[2]=3,m"},
        {"Shape", "float32[n, 3]", "start=1; end=" MIN, "int64[0]"},
        {"Size", "float32[n, 3]", NULL, "int64[]=3*n"},
        {"Reshape", "float32[n, m, 12]; int64[4]=n,m,3,4", NULL, "float32[n, m, 3, 4]"},
        {"Reshape", "float32[n, 12]; int64[3]=0,-1,4", NULL, "float32[n, 3, 4] if n >= 1"},
        {"Reshape", "float32[n]; int64[2]=-1,2", NULL, "float32[n // 2, 2] if n % 2 == 0"},
        {"Reshape", "float32[n*m]; int64[2]=n,m", NULL, "float32[n, m] if m >= 1"},
        {"Reshape", "float32[n*m]; int64[2]=n,m", "allowzero=1", "float32[n, m]"},
        {"Reshape", "float32[n, 6]; int64[1]=12", NULL, "float32[12] if n == 2"},
        {"Reshape", "float32; int64[2]=3,4", NULL, "float32[3, 4]"},
        {"Reshape", "int64[4]=n,1,2,m; int64[2]=-1,2", NULL, "int64[2, 2]=n,1,2,m"},
        {"Reshape", "float32[2*n + 1]; int64[2]=-1,2", NULL, "error: cannot reshape"},
        {"Reshape", "float32[6]; int64[2]=-1,-1", NULL, "error: cannot reshape: only one"},
        {"Reshape", "float32[6]; int64[2]=6,0", NULL, "error: cannot reshape: the 0 at axis 1"},
        {"Reshape", "float32[6]; int64[2]=-2,-3", NULL, "error: cannot reshape to the size -2"},
        {"Reshape", "float32[0]; int64[2]=2**32,2**32", NULL, "error: cannot reshape"},
        {"Flatten", "float32[n, 2, m]", "axis=-1", "float32[2*n, m]"},
        {"Flatten", "float32[n]", "axis=1", "float32[n, 1]"},
        {"Flatten", "float32[n]", "axis=2", "error: axis 2 does not exist in a tensor of rank 1"},
        {"Squeeze", "float32[1, n, 1]; int64[1]=-1", NULL, "float32[1, n]"},
        {"Squeeze", "float32[n, 2]; int64[1]=0", NULL, "float32[2] if n == 1"},
        {"Squeeze", "float32[1, n + 2]", NULL, "float32[n + 2]"},
        {"Squeeze", "float32[1, n]", NULL, "float32[] if n == 1 else float32[n]"},
        {"Unsqueeze@11", "float32[n]", "axes=[-1, 0]", "float32[1, n, 1]"},
        {"Unsqueeze", "float32[n]; int64[2]=0,-3", NULL, "error: cannot unsqueeze"},
        {"Reshape", "float32; int64[2]=0,3", NULL, "float32[u0, 3]"},
        {"Flatten", "float32", "axis=0", "float32[1, u0]"},
        {"Squeeze", "float32[n, 1, 1]; int64[k]", NULL, "float32"},
        {"Squeeze", "float32[n, 1, 1]; int64[2]", NULL, "float32"},
        {"Squeeze", "float32[]; int64[1]", NULL, "error: cannot squeeze an axis of a scalar"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layout_rules, rearrange)
{
    static const operator_case cases[] = {
        {"Transpose", "float32[n, 2, m]", "perm=[1, 2, 0]", "float32[2, m, n]"},
        {"Transpose", "int64[2,2]=n,1,2,m", NULL, "int64[2, 2]=n,2,1,m"},
        {"Transpose", "float32[n, m]", "perm=[0, 0]", "error: axis 0 is given twice"},
        {"Expand", "float32[n, 1]; int64[3]=2,1,m", NULL, "float32[2, n, m]"},
        {"Expand", "int64[2,1]=n,m; int64[1]=2", NULL, "int64[2, 2]=n,n,m,m"},
        {"Expand", "float32[1]; int64[1]=-1", NULL, "error: element 0 of `shape` is negative"},
        {"Tile", "float32[n, 2]; int64[2]=3,m", NULL, "float32[3*n, 2*m]"},
        {"Tile", "int64[2]=n,1; int64[1]=2", NULL, "int64[4]=n,1,n,1"},
        {"Trilu", "int64[2,2]=1,2,3,4", "upper=0", "int64[2, 2]=1,0,3,4"},
        {"ReverseSequence", "float32[n, 2]; int64[2]=3,1", NULL, "float32[n, 2] if n >= 3"},
        {"SpaceToDepth", "float32[1, 3, h, 8]", "blocksize=2", "float32[1, 12, h // 2, 4] if h % 2 == 0"},
        {"DepthToSpace", "float32[1, 8, h, w]", "blocksize=2", "float32[1, 2, 2*h, 2*w]"},
        {"DepthToSpace", "float32[1, 8, h, w]", "blocksize=" MAX, "error: the depth must be"},
        {"Concat", "float32[n, 2]; float32[m, 2]", "axis=0", "float32[m + n, 2]"},
        {"Concat", "int64[2,1]=n,m; int64[2,1]=1,2", "axis=-1", "int64[2, 2]=n,1,m,2"},
        {"Concat", "float32[n, 2]; float32[n, 3]", "axis=0",
         "error: cannot concatenate along axis 0: axis 1"},
        {"Split*2", "float32[n]", NULL, "float32[n // 2]; float32[n // 2] if n % 2 == 0"},
        {"Split*3", "float32[7]", "num_outputs=3", "float32[3]; float32[3]; float32[1]"},
        {"Split*4", "float32[5]", "num_outputs=4", "error: cannot split into 4 parts"},
        {"Split*2", "int64[3]=n,m,1; int64[2]=1,2", NULL, "int64[1]=n; int64[2]=m,1"},
        {"Split@11*2", "float32[5]", "split=[2, 2]", "error: cannot split: the lengths"},
        {"Transpose", "float32", "perm=[1, 0]", "float32[u1, u0]"},
        {"Transpose", "float32[a, b]", "perm=[-1, 0]", "error: `perm` cannot hold the negative axis -1"},
        {"Trilu", "int64[2, 2]=1,2,3,4; int64[]", NULL, "int64[2, 2]"},
        {"ReverseSequence", "float32[n, t]; int64[m]", "batch_axis=0; time_axis=1",
         "float32[m, t] if m == n"},
        {"ReverseSequence", "float32[n, t]; int64[n]", "batch_axis=0; time_axis=0",
         "error: `batch_axis` and `time_axis` must be"},
        {"ReverseSequence", "float32[n, t]; int64[n]", "batch_axis=1; time_axis=1",
         "error: `batch_axis` and `time_axis` must be"},
        {"Split*2", "float32[6]; int64[3]=1,2,3", NULL, "error: `split` has 3 lengths for 2 outputs"},
        {"Split*2", "float32[6]; int64[k]", NULL, "float32[u0]; float32[u1]"},
        {"Split*2", "float32[6]", "num_outputs=3", "error: `num_outputs` is not the number of outputs"},
        {"Split*2", "float32[6]; int64[2]=3,3", "num_outputs=2",
         "error: `split` and `num_outputs` cannot both"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layout_rules, slice_and_pad)
{
    static const operator_case cases[] = {
        {"Slice", "float32[5]; int64[1]=n - 2; int64[1]=" MAX, NULL,
         "float32[max(7 - n if n >= 2 else 2 - n, 0)]"},
        {"Slice", "float32[5]; int64[1]=2; int64[1]=4; _; int64[1]=2*n - 1", NULL,
         "float32[max(-(-2 // (2*n - 1)), 0)]"},
        {"Slice", "float32[n]; int64[1]=0; int64[1]=" MAX, NULL, "float32[n]"},
        {"Slice", "float32[n]; int64[1]=1; int64[1]=" MAX, NULL, "float32[max(n - 1, 0)]"},
        {"Slice", "float32[n]; int64[1]=-3; int64[1]=" MAX, NULL, "float32[min(n, 3)]"},
        {"Slice", "float32[512]; int64[1]=0; int64[1]=n", NULL, "float32[min(n, 512)]"},
        {"Slice", "float32[p + n]; int64[1]=p; int64[1]=p + n", NULL, "float32[n]"},
        {"Slice", "float32[n]; int64[1]=1; int64[1]=" MAX "; _; int64[1]=2", NULL, "float32[n // 2]"},
        {"Slice", "float32[n]; int64[1]=-1; int64[1]=" MIN "; _; int64[1]=-1", NULL, "float32[n]"},
        {"Slice", "int64[3]=n,m,1; int64[1]=" MAX "; int64[1]=" MIN "; _; int64[1]=" MIN, NULL, "int64[1]=1"},
        {"Slice@9", "int64[2,2]=n,1,2,m", "starts=[1]; ends=[2]; axes=[1]", "int64[2, 1]=1,m"},
        {"Slice", "float32[n]; int64[1]; int64[1]=2", NULL, "float32[u1]"},
        {"Slice", "float32[n]; int64[1]=0; int64[1]=2; _; int64[1]=0", NULL,
         "error: cannot slice with a step of 0"},
        {"Pad", "float32[n, m]; int64[4]=1,0,2,-1", NULL, "float32[n + 3, m - 1] if m >= 1"},
        {"Pad", "float32[2, n]; int64[2]=3,1; _; int64[1]=-1", "mode='reflect'",
         "float32[2, n + 4] if n >= 2"},
        {"Pad", "float32[n]; int64[2]=3,1", "mode='edge'", "float32[n + 4] if n >= 1"},
        {"Pad", "int64[2]=n,m; int64[2]=1,-1", NULL, "int64[2]=0,n"},
        {"Pad", "float32[n]; int64[3]=1,1,1", NULL, "error: `pads` must have two elements"},
        {"Pad@2", "float32[n]", "pads=[1, 1]", "float32[n + 2]"},
        {"CenterCropPad", "float32[n, m, 3]; int64[2]=8,k", "axes=[0, 1]", "float32[8, k, 3]"},
        {"Slice", "float32[n, m]; int64[1]=0; int64[2]=1,1", NULL,
         "error: `starts`, `ends` and `steps` must have the same length"},
        {"Slice", "float32[n, m]; int64[1]=0; int64[1]=1; int64[1]=0; int64[2]=1,1", NULL,
         "error: `starts`, `ends` and `steps` must have the same length"},
        {"Slice", "float32[n, m]; int64[1]=0; int64[1]=1; int64[1]", NULL, "float32[u0, u1]"},
        {"Pad", "float32[n, m]; int64[2]=1,1; _; int64[1]", NULL, "float32[u0, u1]"},
        {"CenterCropPad", "float32[n, m]; int64[k]", "axes=[1]", "float32[n, u0]"},
        {"Slice", "float32[n]; int64[1]=0; int64[1]", NULL, "float32[u1]"},
        {"Pad", "int64[1]=5; int64[2]=n,0", NULL, "int64[n + 1]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layout_rules, indexing)
{
    static const operator_case cases[] = {
        {"Gather", "float32[100, 8]; int64[b, s]", NULL, "float32[b, s, 8]"},
        {"Gather", "float32[b, s]; int64[]=-2", "axis=1", "float32[b] if s >= 2"},
        {"Gather", "int64[2,2]=n,1,2,m; int64[2]=-1,0", "axis=1", "int64[2, 2]=1,n,m,2"},
        {"Gather", "int64[2]=n,m; int64[]=2", NULL, "error: an index is past the end of axis 0"},
        {"GatherElements", "int64[2,2]=n,1,2,m; int64[1,2]=1,0", NULL, "int64[1, 2]=2,1"},
        {"GatherElements", "float32[3, 4]; int64[n, 9]", "axis=1", "float32[n, 9] if n <= 3"},
        {"GatherND", "float32[2, 5, 3]; int64[2, n, 1]", "batch_dims=1", "float32[2, n, 3]"},
        {"GatherND", "int64[2,2]=n,1,2,m; int64[2,2]=1,1,0,-2", NULL, "int64[2]=m,n"},
        {"GatherND", "float32[2, 3]; int64[n, k]", NULL,
         "float32[n, 3] if k == 1 else float32[n] if k >= 1; k <= 2"},
        {"GatherND", "float32[2]; int64[n, 2]", NULL, "error: the last axis of `indices`"},
        {"ScatterElements", "int64[3]=1,2,3; int64[1]=-1; int64[1]=n", NULL, "int64[3]=1,2,n"},
        {"ScatterElements", "int64[2]=1,2; int64[2]=0,0; int64[2]=n,m", NULL, "int64[2]"},
        {"ScatterND", "int64[2,2]=1,2,3,4; int64[1,1]=1; int64[1,2]=n,m", NULL, "int64[2, 2]=1,2,n,m"},
        {"ScatterND", "float32[4, 3]; int64[n, 1]; float32[n, 2]", NULL, "error: axis 1 of `updates`"},
        {"TensorScatter", "float32[1, 16, 4]; float32[1, n, 4]; int64[1]=p", "assume=n >= 1",
         "float32[1, 16, 4] if n + p <= 16"},
        {"GatherND", "float32[n, 2]; int64[n, 1]", "batch_dims=-1",
         "error: `batch_dims` must be at least 0 and less than the ranks of `data` and `indices`"},
        {"ScatterND", "int64[2]=1,2; int64[1, 1]=0; int64[1]=7", "reduction='add'", "int64[2]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(layout_rules, search_and_reduce)
{
    static const operator_case cases[] = {
        {"NonZero", "bool[n, 2]", NULL, "int64[2, u0]"},
        {"NonZero", "int64[2,2]=0,5,7,0", NULL, "int64[2, 2]=0,1,1,0"},
        {"Compress", "float32[3, n]; bool[3]=1,0,1", "axis=0", "float32[2, n]"},
        {"Unique*4", "float32[n, 2]", NULL, "float32[u0]; int64[u0]; int64[2*n]; int64[u0]"},
        {"TopK*2", "float32[2, n]; int64[1]=5", NULL, "float32[2, 5]; int64[2, 5] if n >= 5"},
        {"TopK@1*2", "float32[4]", "k=5", "error: `K` is more than"},
        {"OneHot", "int64[n]; float32[]=7/2; float16[2]", "axis=0", "float16[3, n]"},
        {"ReduceMean@13", "float32[n, m, 3]", "axes=[0, -1]", "float32[1, m, 1]"},
        {"ReduceSum", "float32[n, m]; int64[0]", "noop_with_empty_axes=1", "float32[n, m]"},
        {"ReduceSum", "float32", "keepdims=0", "float32[]"},
        {"ReduceSum", "float32[n]; int64[1]=1", NULL, "error: axis 1 does not exist in a tensor of rank 1"},
        {"ReduceProd", "int64[3]=n,m,2", "keepdims=0", "int64[]=2*m*n"},
        {"ReduceMax", "int64[2,2]=1,5,n,n; int64[1]=1", "keepdims=0", "int64[2]=5,n"},
        {"ArgMax", "float32[2, n]", "axis=1; keepdims=0", "int64[2] if n >= 1"},
        {"CumSum", "int64[3]=n,1,2; int64[]=0", "exclusive=1", "int64[3]=0,n,n + 1"},
        {"CumProd", "int64[3]=n,3,2; int64[]=-1", "reverse=1", "int64[3]=6*n,6,2"},
        {"LogCumSumExp", "float32[n]", "axis=1", "error: axis 1 does not exist in a tensor of rank 1"},
        {"ReduceSum", "float32[a, b, c]; int64[1]", "keepdims=0", "float32[u0, u1]"},
        {"ReduceSum", "float32[a, b, c]; int64[2]", "keepdims=0", "float32"},
        {"ReduceSum", "float32[a, b, c]; int64[k]", "keepdims=0", "float32"},
        {"NonZero", "int64[2]=n,1", NULL, "int64[1, (0 if n == 0 else 1) + 1]"},
        {"Compress", "float32[2]; bool[3]=1,0,1", "axis=0", "float32[1]"},
        {"Unique", "float32[n]", "axis=1", "error: axis 1 does not exist"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

typedef struct positions {
    dx_ctx *ctx;
    dx_graph *graph;
    const dx_value *range; /* From 0 up to past + seq. */
} positions;

static positions start_positions(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_graph *graph = dx_graph_new(ctx);
    add_input(graph, "x", "float32[past, seq]");
    dx_graph_assume(graph, dx_parse(ctx, "seq >= 1"));
    return (positions){ctx, graph,
                       ADD_NODE(graph, "range", "Range", NULL, add_input(graph, "start", "int64[]=0"),
                                add_input(graph, "limit", "int64[]=past + seq"),
                                add_input(graph, "delta", "int64[]=1"))};
}

Test(layout_rules, positions_bound_the_table)
{
    const positions p = start_positions();
    dx_graph *g = p.graph;
    const dx_value *at = ADD_NODE(g, "new", "Slice", NULL, p.range, add_input(g, "from", "int64[1]=past"),
                                  add_input(g, "to", "int64[1]=" MAX));
    at = ADD_NODE(g, "row", "Unsqueeze@11", "axes=[0]", at);
    at = ADD_NODE(g, "rows", "Expand", NULL, at, add_input(g, "shape", "int64[2]=4,1"));
    at = ADD_NODE(g, "offset", "Add", NULL, at, add_input(g, "two", "int64[]=2"));
    at = ADD_NODE(g, "narrow", "Cast", "to=6", at);
    const dx_value *y = ADD_NODE(g, "read", "Gather", NULL, add_input(g, "table", "float32[1026, 8]"), at);
    cr_expect_str_eq(outcome_text(g, dx_value_producer(y)), "float32[4, seq, 8] if past + seq <= 1024");
    dx_ctx_free(p.ctx);
}

Test(layout_rules, elements_of_a_range_are_known)
{
    const positions p = start_positions();
    const dx_value *last =
        ADD_NODE(p.graph, "last", "Gather", NULL, p.range, add_input(p.graph, "i", "int64[]=-1"));
    const dx_value *most = ADD_NODE(p.graph, "most", "ReduceMax", "keepdims=0", p.range);
    cr_expect_str_eq(type_text(p.ctx, dx_value_type(last)), "int64[]=past + seq - 1");
    cr_expect_str_eq(type_text(p.ctx, dx_value_type(most)), "int64[]=past + seq - 1");
    dx_ctx_free(p.ctx);
}
