/* The rewriting passes, on graphs from no file. tests/python judges their results with onnxruntime. */
#include "dimexpr/buffer.h"
#include "dimexpr/context_internal.h"
#include "tests/fixture.h"
#include "tests/support/graph_script.h"

#include <dimexpr/import.h>
#include <dimexpr/rewrite.h>

TestSuite(rewrite, .init = open_ctx, .fini = close_ctx);

static void append_body(dxi_buffer *text, const dx_subgraph *subgraph);

static void append_operand(dxi_buffer *text, const dx_value *value)
{
    const char *contents =
        dx_value_is_constant(value) ? strchr(type_text(ctx, dx_value_type(value)), '=') : NULL;
    dxi_append(text, contents ? contents + 1 : value ? dx_value_name(value) : "_");
}

static void append_node(dxi_buffer *text, const dx_node *node)
{
    dxi_append_format(text, "%s = %s(", dx_value_name(dx_node_output(node, 0)), dx_node_op(node));
    for (size_t i = 0; i < dx_node_input_count(node); i++) {
        dxi_append(text, i ? " " : "");
        append_operand(text, dx_node_input(node, i));
    }
    dxi_append(text, ")");
    for (size_t i = 0; i < dx_node_subgraph_count(node); i++) {
        dxi_append(text, " {");
        append_body(text, dx_node_subgraph(node, i));
        dxi_append(text, "}");
    }
}

static void append_body(dxi_buffer *text, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < dx_subgraph_node_count(subgraph); i++) {
        dxi_append(text, i ? "; " : "");
        append_node(text, dx_subgraph_node(subgraph, i));
    }
}

/* Returns the new graph's nodes, with a constant written as its elements; or else the rewrite's text. */
static const char *nodes_of(dx_rewrite *rewrite)
{
    if (!dx_rewrite_graph(rewrite))
        return rewrite ? dx_rewrite_text(rewrite, 0) : dx_ctx_message(ctx);
    dxi_buffer text = {.arena = &ctx->arena};
    append_body(&text, dx_graph_subgraph(dx_rewrite_graph(rewrite), 0));
    return dxi_buffer_text(&text);
}

#define EXPECT_REWRITE(want, rewrite)                               \
    do {                                                            \
        const char *got_ = nodes_of(rewrite);                       \
        cr_expect_str_eq(got_, want, "got %s, not %s", got_, want); \
    } while (0)
#define EXPECT_NODES(want, report) EXPECT_REWRITE(want, dx_optimize(report))
#define EXPECT_UNFROZEN(want, ...) EXPECT_REWRITE(want, dx_unfreeze(SCRIPT_REPORT(ctx, __VA_ARGS__), NULL))
#define EXPECT_OPTIMIZED(want, ...) EXPECT_NODES(want, SCRIPT_REPORT(ctx, __VA_ARGS__))

// clang-format off
#define SPLIT_HEADS "x: float32[b, s, 6]", "front = Shape(x) end=2", "heads := int64[2]=2,3", "to = Concat(front heads) axis=0", "y = Reshape(x to)"

Test(rewrite, a_reshape_copies_or_infers_what_it_can)
{
    EXPECT_OPTIMIZED("y = Reshape(x 0,0,2,3)", SPLIT_HEADS);
    EXPECT_OPTIMIZED("y = Reshape(x -1,6)", "x: float32[b, s, 6]", "n = Size(x)", "six := int64[1]=6", "rows = Div(n six)",
                     "to = Concat(rows six) axis=0", "y = Reshape(x to) allowzero=1");
    EXPECT_OPTIMIZED("y = Unsqueeze(x 0)", "x: float32[b, s]", "one := int64[1]=1", "dims = Shape(x)",
                     "to = Concat(one dims) axis=0", "y = Reshape(x to) allowzero=1");
}

Test(rewrite, a_size_that_may_be_zero_is_not_left_to_a_minus_one)
{
#define TRANSPOSED_SIZES "x: float32[a, b, 2]", "z: float32[b, a, 2]", "to = Shape(z)", "y = Reshape(x to) allowzero=1"
    EXPECT_OPTIMIZED("to = Shape(z); y = Reshape(x to)", TRANSPOSED_SIZES);
}

Test(rewrite, each_size_is_computed_once)
{
    EXPECT_OPTIMIZED("s = Shape(x); r = Relu(x); p = ConstantOfShape(s); y = Sum(r p p)", "x: float32[n, m]", "r = Relu(x)",
                     "s = Shape(x)", "t = Shape(r)", "p = ConstantOfShape(s)", "q = ConstantOfShape(t)", "y = Sum(r p q)");
}

Test(rewrite, what_does_nothing_goes)
{
    EXPECT_OPTIMIZED("y = Relu(x)", "x: float32[n, 4]", "dims = Shape(x)", "zeros := int64[2]=0,0", "ones := int64[2]=1,1",
                     "pads := int64[4]=0,0,0,0", "a = Slice(x zeros dims)", "b = Expand(a dims)", "c = Tile(b ones)",
                     "d = Pad(c pads)", "e = Cast(d) to=1", "dead = Neg(e)", "f = Relu(e)", "y = Identity(f)");
    EXPECT_OPTIMIZED("y = Identity(x)", "x: float32[n]", "y = Cast(x) to=1");
}

Test(rewrite, what_only_looks_idle_stays)
{
    EXPECT_OPTIMIZED("y = Slice(x -1 -9223372036854775807 0 -1)", "x: float32[n]", "last := int64[1]=-1", "axis := int64[1]=0",
                     "past := int64[1]=-9223372036854775807", "y = Slice(x last past axis last)");
    EXPECT_OPTIMIZED("y = Pad(x 1,-1)", "x: float32[4]", "pads := int64[2]=1,-1", "y = Pad(x pads)");
    EXPECT_OPTIMIZED("a = RandomUniformLike(x); b = RandomUniformLike(x); y = Sub(a b)", "x: float32[n]",
                     "a = RandomUniformLike(x)", "b = RandomUniformLike(x)", "y = Sub(a b)");
    EXPECT_OPTIMIZED("y = Neg(0)", "zero := float32[]=0", "y = Neg(zero)");
}

Test(rewrite, a_chain_of_views_becomes_one)
{
    EXPECT_OPTIMIZED("y = Unsqueeze(x 0,2)", "x: float32[n, m]", "first := int64[1]=0", "third := int64[1]=2",
                     "a = Unsqueeze(x first)", "y = Unsqueeze(a third)");
    EXPECT_OPTIMIZED("y = Relu(x)", "x: float32[n, m]", "first := int64[1]=0", "a = Unsqueeze(x first)",
                     "b = Squeeze(a first)", "y = Relu(b)");
}

Test(rewrite, the_only_node_that_enforces_a_requirement_stays)
{
#define SAME_SHAPE "x: float32[n]", "three := int64[1]=3", "r = Reshape(x three)"
    EXPECT_OPTIMIZED("r = Reshape(x 3); y = Relu(r)", SAME_SHAPE, "y = Relu(r)");
    EXPECT_OPTIMIZED("r = Reshape(x 3); y = Relu(x)", SAME_SHAPE, "y = Relu(x)");
    EXPECT_OPTIMIZED("y = MatMul(x w)", "w: float32[3]", SAME_SHAPE, "y = MatMul(r w)");
    EXPECT_OPTIMIZED("f = NonZero(x); r = Reshape(f 1,3); y = Relu(x)", "x: float32[n]", "f = NonZero(x)",
                     "to := int64[2]=1,3", "r = Reshape(f to)", "y = Relu(x)");
}

#define BY_FLAG "x: float32[n]", "size = Size(x)", "four := int64[]=4", "c = Greater(size four)", "y = If(c)", \
    "{ then_branch -> a", "t = Neg(x)", "a = Relu(t)", "}", "{ else_branch -> b", "t = Identity(x)", "b = Abs(t)", "}"

Test(rewrite, a_branch_that_the_facts_decide_is_inlined)
{
    dx_report *report = SCRIPT_REPORT(ctx, BY_FLAG);
    dx_report_assume(report, dx_parse(ctx, "n >= 9"));
    EXPECT_NODES("t = Neg(x); y = Relu(t)", report);
}

Test(rewrite, a_body_is_optimised_and_repeats_no_more_than_it_did)
{
    EXPECT_OPTIMIZED("dims = Shape(x); y = Loop(trips 1 x) {p = ConstantOfShape(dims); b = Add(a p)}", "x: float32[n]",
                     "trips: int64[]", "yes := bool[]=1", "dims = Shape(x)", "y = Loop(trips yes x)", "{ body i go a -> go b",
                     "own = Shape(a)", "same = Expand(a own)", "p = ConstantOfShape(dims)", "b = Add(same p)", "}");
}

Test(rewrite, bound_sizes_become_constants_and_inputs)
{
    dx_report *report = SCRIPT_REPORT(ctx, "x: float32[n, m]", "dims = Shape(x)", "p = RandomNormalLike(x)", "y = Tile(p dims)");
    dx_report_bind(report, "n", 2);
    dx_report_bind(report, "m", 5);
    dx_rewrite *rewrite = dx_optimize(report);
    cr_expect_str_eq(type_text(ctx, dx_value_type(dx_graph_input(dx_rewrite_graph(rewrite), 0))), "float32[2, 5]");
    cr_expect_eq(dx_graph_node_count(dx_rewrite_graph(rewrite)), 2);
    cr_expect_eq(dx_rewrite_reliance_count(rewrite), 0);
}

Test(rewrite, says_what_changed_and_on_what_it_relies)
{
    dx_report *report = SCRIPT_REPORT(ctx, "mask: bool[b, s]", SPLIT_HEADS);
    dx_report_assume(report, dx_parse(ctx, "s <= 8"));
    dx_rewrite *rewrite = dx_optimize(report);
    cr_expect_str_eq(dx_rewrite_text(rewrite, 0),
                     "nodes\n  Concat  1 -> 0\n  Shape   1 -> 0\n\nrelies on, and does not check\n  s <= 8, as assumed\n"
                     "  the input sizes named b are equal\n  the input sizes named s are equal\n\nok: 1 node, from 3\n");
    cr_expect_eq(dx_rewrite_operator_count(rewrite), 3);
    cr_expect_eq(dx_rewrite_operator(rewrite, 2)->after, 1);
    cr_expect_null(dx_rewrite_operator(rewrite, 3));
}

Test(rewrite, gives_no_graph_for_a_model_with_an_error_or_a_run_time_size)
{
    cr_expect(strstr(nodes_of(dx_optimize(SCRIPT_REPORT(ctx, "x: float32[2]", "z: float32[3]", "y = Add(x z)"))), "failed: 1 node, 1 error"));
    dx_report *report = SCRIPT_REPORT(ctx, "x: float32[n]", "y = NonZero(x)");
    dx_report_bind(report, "u0", 1);
    cr_expect(strstr(nodes_of(dx_optimize(report)), "u0 is known only at run time"));
    cr_expect_null(dx_optimize(NULL));
}

Test(rewrite, a_very_long_chain_of_sizes_needs_no_deep_stack)
{
    enum { STEPS = 20000 };
    const char **lines = calloc(STEPS + 4, sizeof *lines);
    dxi_buffer line = {.arena = &ctx->arena};
    lines[0] = "x: float32[n]";
    lines[1] = "a0 = Shape(x)";
    for (int i = 1; i <= STEPS; i++, line = (dxi_buffer){.arena = &ctx->arena}) {
        dxi_append_format(&line, "a%d = Cast(a%d) to=%d", i, i - 1, i % 2 ? DX_FLOAT64 : DX_INT64);
        lines[i + 1] = dxi_buffer_text(&line);
    }
    cr_expect_eq(dx_graph_node_count(dx_rewrite_graph(dx_optimize(script_report(ctx, lines)))), 1);
    free((void *)lines);
}
// clang-format on

Test(rewrite, unfreezing_changes_no_more_than_it_must)
{
    EXPECT_UNFROZEN("y = Reshape(x -1,32)", "x: float32[1, 4, 8]", "to := int64[2]=1,32",
                    "y = Reshape(x to)");
    EXPECT_UNFROZEN("y = Reshape(x 0,-1)", "x: float32[2, n, 8]", "to := int64[2]=2,-1", "y = Reshape(x to)");
    EXPECT_UNFROZEN("y = Expand(x 1,3,8)", "x: float32[2, 1, 8]", "to := int64[3]=2,3,8", "y = Expand(x to)");
    EXPECT_UNFROZEN("y = Add(x w)", "x: float32[1, 8]", "w := float32[1, 8]", "y = Add(x w)");
}

Test(rewrite, a_reshape_puts_the_batch_where_its_readers_need_it)
{
    const dx_batch_axis second = {"x", 1};
    dx_report *report =
        SCRIPT_REPORT(ctx, "x: float32[5, 1, 8]", "to := int64[2]=5,8", "w := float32[8, 8]",
                      "back := int64[3]=5,1,8", "r = Reshape(x to)", "g = Gemm(r w)", "y = Reshape(g back)");
    EXPECT_REWRITE("r = Reshape(x -1,8); g = Gemm(r w); y = Reshape(g 5,-1,8)",
                   dx_unfreeze(report, &(dx_unfreeze_options){sizeof(dx_unfreeze_options), .axes = &second,
                                                              .axis_count = 1}));
}

static const void *read_token(void *elements, const dx_value *constant)
{
    cr_expect_str_eq(dx_value_name(constant), "token");
    return elements;
}

static dx_status build_with_token(void *elements, dx_graph *graph)
{
    dx_graph_set_element_reader(graph, read_token, elements);
    const dx_node *last =
        ADD_SCRIPT(graph, "x: int8[2, 3]", "token := int8[2, 2]", "y = Concat(token x) axis=1");
    return dx_graph_add_output(graph, dx_node_output(last, 0));
}

Test(rewrite, a_constant_is_repeated_only_if_its_samples_are_equal)
{
    cr_expect_not_null(dx_rewrite_graph(dx_unfreeze(dx_report_new(ctx, build_with_token, "abab"), NULL)));
    cr_expect(strstr(nodes_of(dx_unfreeze(dx_report_new(ctx, build_with_token, "abac"), NULL)),
                     "the same for every sample"));
    cr_expect(
        strstr(nodes_of(dx_unfreeze(dx_report_new(ctx, build_with_token, NULL), NULL)), "cannot be read"));
}

Test(rewrite, unfreezing_checks_its_arguments)
{
    cr_expect_null(dx_unfreeze(NULL, NULL));
    cr_expect_null(dx_unfreeze(SCRIPT_REPORT(ctx, "x: float32[1]", "y = Neg(x)"), &(dx_unfreeze_options){0}));
    cr_expect_eq(dx_ctx_status(ctx), DX_ERR_ARGUMENT);
    dx_ctx_clear(ctx);
}
