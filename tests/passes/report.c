#include "tests/fixture.h"
#include "tests/support/graph_script.h"
#include "tests/support/onnx_text.h"

TestSuite(report, .init = open_ctx, .fini = close_ctx);

static dx_report *example(const char *path)
{
    return dx_onnx_report(dx_onnx_open(ctx, path));
}

static dx_report *from_text(const char *text)
{
    encoded file = encode_protobuf(ctx, text);
    return dx_onnx_report(dx_onnx_read(ctx, file.bytes, file.size));
}

static void expect_part(const char *text, const char *part)
{
    cr_assert_not_null(text, "%s", dx_ctx_message(ctx));
    cr_expect(strstr(text, part), "want \"%s\" in:\n%s", part, text);
}

static const char *first_output(const dx_report *report)
{
    return type_text(ctx, dx_value_type(dx_graph_output(dx_report_graph(report), 0)));
}

/* A graph that comes from no file. */
static dx_status build_join(void *payload, dx_graph *graph)
{
    (void)payload;
    const dx_value *a = add_input(graph, "a", "float32[n, 2*k]"), *b = add_input(graph, "b", "float32[m, w]");
    return dx_graph_add_output(graph, ADD_NODE(graph, "join", "Concat", "axis=0", a, b));
}

Test(report, lays_out_an_error_at_bound_sizes)
{
    dx_report *report = dx_report_new(ctx, build_join, NULL);
    dx_report_bind(report, "k", 3);
    dx_report_bind(report, "w", 7);
    cr_assert_eq(dx_report_run(report), DX_ERR_SHAPE);
    const char *text = dx_report_text(report, 0);
    expect_part(text, "error: cannot concatenate along axis 0: axis 1 differs\n"
                      "  at node join (Concat)\n"
                      "  a  float32[n, 2*k]  = [n, 6]\n"
                      "  b  float32[m, w]    = [m, 7]\n");
    expect_part(text, ", and k is 3 and w is 7\n  help: the nearest size that works is w=6\n");
    expect_part(text, "\nfailed: 1 node, 1 error\n");
}

Test(report, accepts_exactly_the_sizes_that_work)
{
    for (int height = 0; height <= 33; height++) {
        dx_report *report = example(EXAMPLES "unet.onnx");
        dx_report_bind(report, "height", height);
        bool works = height > 0 && height % 8 == 0;
        cr_expect_eq(dx_report_run(report), works ? DX_OK : DX_ERR_SHAPE, "at %d", height);
        cr_expect_eq(dx_report_diagnostic_count(report), !works, "at %d", height);
    }
}

static const char *first_blamed(dx_report *report)
{
    dx_report_run(report);
    return dx_report_diagnostic_count(report) ? dx_node_name(dx_report_diagnostic(report, 0)->node) : "";
}

Test(report, blames_for_a_bound_size_the_node_that_fails_with_it_as_a_constant)
{
    for (int height = 8; height <= 33; height++) {
        dx_report *bound = example(EXAMPLES "unet.onnx");
        dx_report_bind(bound, "height", height);
        dx_model *model = dx_model_open(ctx, EXAMPLES "unet.onnx");
        const dx_shape shape = {4, {parsed("batch"), parsed("3"), dx_integer(ctx, height), parsed("width")}};
        dx_model_set_input(model, "image", dx_tensor_type(ctx, DX_FLOAT32, &shape));
        cr_expect_str_eq(first_blamed(bound), first_blamed(dx_model_report(model)), "at %d", height);
    }
}

Test(report, gives_one_error_and_the_nearest_sizes_for_each_cause)
{
    dx_report *report = example(EXAMPLES "unet.onnx");
    dx_report_bind(report, "height", 101);
    dx_report_bind(report, "width", 3);
    cr_assert_eq(dx_report_run(report), DX_ERR_SHAPE);
    cr_assert_eq(dx_report_diagnostic_count(report), 2);
    cr_expect_str_eq(dx_report_diagnostic(report, 0)->help, "the nearest size that works is width=8");
    cr_expect_str_eq(dx_report_diagnostic(report, 1)->help,
                     "the nearest sizes that work are height=96 and height=104");
    cr_expect_str_eq(dx_node_name(dx_report_diagnostic(report, 1)->node), "up3/concat");
}

Test(report, finds_a_size_that_works_far_away)
{
    dx_report *report = from_text(MODEL(INPUT("x", FLOATS(NAMED("n"))) INITIALIZER("b", "1:512 2:1")
                                            NODE("MatMul", IN("x") IN("b") OUT("y"))));
    dx_report_bind(report, "n", INT64_MAX);
    cr_assert_eq(dx_report_run(report), DX_ERR_SHAPE);
    cr_expect_str_eq(dx_report_diagnostic(report, 0)->help, "the nearest size that works is n=512");
}

Test(report, binds_some_sizes)
{
    dx_report *report = example(EXAMPLES "unet.onnx");
    dx_report_bind(report, "height", 64);
    cr_assert_eq(dx_report_run(report), DX_OK);
    cr_expect_str_eq(first_output(report), "float32[batch, 2, 64, width]");
    expect_part(dx_report_text(report, 0),
                "  mask  float32[batch, 2, height, width]  = [batch, 2, 64, width]\n");
    cr_expect_null(strstr(requirements_text(dx_report_graph(report)), "height"));
}

Test(report, tells_settled_requirements_from_those_that_remain)
{
    dx_report *report = example(EXAMPLES "unet.onnx");
    dx_report_assume(report, dx_parse(ctx, "height % 16 == 0 and height >= 16"));
    cr_assert_eq(dx_report_run(report), DX_OK);
    cr_assert_gt(dx_report_settled_count(report), 0);
    for (size_t i = 0; i < dx_report_settled_count(report); i++)
        expect_part(dx_print(ctx, dx_report_settled(report, i)->condition), "height");
    const char *remaining = requirements_text(dx_report_graph(report));
    expect_part(remaining, "width");
    cr_expect_null(strstr(remaining, "height"));
}

Test(report, refuses_sizes_that_are_misspelt_or_contradictory)
{
    dx_report *report = example(EXAMPLES "unet.onnx");
    dx_report_assume(report, dx_parse(ctx, "hieght > 1"));
    cr_expect_eq(dx_report_run(report), DX_ERR_ARGUMENT);
    expect_part(dx_ctx_message(ctx), "'hieght'; the input sizes are 'batch', 'height' and 'width'");
    cr_expect_null(dx_report_graph(report));
    dx_ctx_clear(ctx);
    report = example(EXAMPLES "unet.onnx");
    dx_report_assume(report, dx_parse(ctx, "height > 8"));
    dx_report_bind(report, "height", 8);
    cr_expect_eq(dx_report_run(report), DX_ERR_CONTRADICTION);
}

Test(report, shows_which_reshape_has_a_size_baked_in)
{
    dx_onnx *model = dx_onnx_open(ctx, EXAMPLES "fixed.onnx");
    cr_assert_eq(dx_onnx_set_input(model, "image", dx_type_parse(ctx, "[batch, 3, 224, 224]")), DX_OK);
    dx_report *report = dx_onnx_report(model);
    cr_assert_eq(dx_report_run(report), DX_OK);
    expect_part(dx_report_text(report, 0),
                "batch == 1  at node flatten (Reshape), whose target is fixed at [1, 8]");
}

Test(report, says_where_a_made_up_size_comes_from)
{
    dx_report *report =
        from_text(MODEL(INPUT("x", FLOATS(NAMED("n"))) NODE("NonZero", IN("x") OUT("y")) OUTPUT("y")));
    dx_report_run(report);
    expect_part(dx_report_text(report, 0), "  u0  from the node that makes y (NonZero)  ");
}

Test(report, escapes_names_and_colours_only_on_request)
{
    dx_report *report = from_text(MODEL(INPUT("x\033[2J", FLOATS(NAMED("n\r"))) NODE(
        "Odd\a", IN("x\033[2J") OUT("y\n") CALLED("\b")) OUTPUT("y\n")));
    dx_report_run(report);
    const char *text = dx_report_text(report, DX_REPORT_ALL);
    expect_part(text, "x\\x1b[2J");
    expect_part(text, "y\\x0a");
    cr_expect_null(strpbrk(text, "\033\r\a\b"), "%s", text);
    expect_part(dx_report_text(report, DX_REPORT_COLOR), "\033[1;33mwarning: \033[0m");
}

Test(report, names_a_node_that_has_neither_name_nor_output)
{
    dx_report *report = from_text(MODEL(NODE("Mystery", "")));
    dx_report_run(report);
    expect_part(dx_report_text(report, 0), "  at an unnamed node (Mystery)\n");
}

Test(report, explains_each_size)
{
    dx_report *report = example(EXAMPLES "unet.onnx");
    dx_report_run(report);
    expect_part(dx_report_explain(report, "down2/relu_out", 0),
                "axis 2 is height // 4\n"
                "  height       axis 2 of input image\n"
                "  height // 2  at node down1/pool (MaxPool)\n"
                "  height // 4  at node down2/pool (MaxPool)\n");
    expect_part(dx_report_explain(report, "mask", 0), "axis 1 is 2\n  2  axis 0 of constant head.weight\n");
    cr_expect_null(dx_report_explain(report, "up1/concat", 0));
    expect_part(dx_ctx_message(ctx), "tensors are 'up1/concat_out', ");
}

Test(report, explains_a_size_with_two_sources)
{
    dx_report *report = dx_report_new(ctx, build_join, NULL);
    dx_report_run(report);
    expect_part(dx_report_explain(report, "join", 0), "  n      axis 0 of input a\n"
                                                      "  m      axis 0 of input b\n"
                                                      "  m + n  at node join (Concat)\n");
}

#define SCRIPT(...) SCRIPT_REPORT(ctx, __VA_ARGS__)

/* Runs the report, and returns its text or else its explanation of a tensor. */
static const char *text_of(dx_report *report, const char *tensor)
{
    dx_report_run(report);
    return tensor ? dx_report_explain(report, tensor, 0) : dx_report_text(report, DX_REPORT_ALL);
}

Test(report, explains_where_a_shape_is_lost)
{
    expect_part(text_of(SCRIPT("x: float32[n]", "odd = Mystery(x)", "y = Clip(odd)"), "y"),
                "the shape is lost\n  at node odd (Mystery)\n  because the operator has no rule\n");
    expect_part(text_of(SCRIPT("x: float32[n]", "z: float32", "y = Add(x z)"), "y"),
                "  at input z\n  because the file does not declare its shape\n");
    expect_part(text_of(SCRIPT("x: float32[n]", "to: int64[k]", "y = Reshape(x to)"), "y"),
                "the shape is lost\n  at node y (Reshape)\n");
    expect_part(text_of(SCRIPT("x: float32[n]", "s = Squeeze(x _)", "y = Relu(s)"), "y"),
                "the rank follows a condition\n  float32[] if n == 1 else float32[n]  at node s (Squeeze)\n");
    cr_expect_str_eq(text_of(SCRIPT("x: float32[n]", "y = SequenceConstruct(x)"), "y"),
                     "y  list(float32[n], 1)\n");
}

Test(report, explains_a_size_that_is_an_element_or_has_one_source_twice)
{
    expect_part(text_of(SCRIPT("size := int64[1]=7", "y = ConstantOfShape(size)"), "y"),
                "  7  an element of constant size\n");
    expect_part(text_of(SCRIPT("x: float32[a*b]", "y = Concat(x x) axis=0"), "y"),
                "axis 0 is 2*a*b\n  a*b    axis 0 of input x\n  2*a*b  at node y (Concat)\n");
    expect_part(text_of(SCRIPT("x: float32[a*b, a]", "y = Concat(x x) axis=1"), "y"),
                "axis 1 is 2*a\n  a    axis 1 of input x\n  2*a  at node y (Concat)\n");
    /* The kernel is 3 wide too, by chance. */
    expect_part(text_of(SCRIPT("x: float32[1, 1, 5]", "w := float32[1, 1, 3]", "y = Conv(x w)"), "y"),
                "axis 2 is 3\n  5  axis 2 of input x\n  3  at node y (Conv)\n");
}

Test(report, shortens_a_long_explanation)
{
    const char *lines[23] = {"x: float32[n]", "one: float32[1]"};
    for (size_t i = 2; i + 1 < DX_COUNT(lines); i++)
        lines[i] = i + 2 < DX_COUNT(lines) ? "x = Concat(x one) axis=0" : "y = Concat(x one) axis=0";
    expect_part(text_of(script_report(ctx, lines), "y"), "  n + 7   at node x (Concat)\n  ...\n  n + 13  at");
}

Test(report, lists_the_first_operands_that_are_given)
{
    expect_part(text_of(SCRIPT("x: float32[2]", "z: float32[3]", "y = Sum(x x x x x x x x x z)"), NULL),
                "  x  float32[2]\n  and 2 more inputs\n");
    expect_part(text_of(SCRIPT("x: float32[2]", "top: float32[3]", "y = Clip(x _ top)"), NULL),
                "(Clip)\n  x    float32[2]\n  top  float32[3]\n");
}

Test(report, names_the_other_node_and_the_enclosing_one)
{
    expect_part(text_of(SCRIPT("x: float32[n]", "a: float32[2]", "b: float32[3]", "p = MatMul(x a)",
                               "y = MatMul(x b)"),
                        NULL),
                "  note: that is node p (MatMul)\n");
    expect_part(text_of(SCRIPT("x: float32[n]", "c := bool[]=1", "y = If(c)", "{ then_branch -> a",
                               "a = sum(x) axes=[1]", "}", "{ else_branch -> x", "}"),
                        NULL),
                "  at node a (sum), inside node y (If)\n");
}

Test(report, shows_few_elements_and_counts_unknown_shapes)
{
    const char *text = text_of(
        SCRIPT("x: float32[n]", "many := int64[9]=1,2,3,4,5,6,7,8,9", "size = Size(x)", "y = Mystery(x)"),
        NULL);
    expect_part(text, "  many  int64[9]\n  size  int64[] holding n\n");
    expect_part(text, "1 of 4 shapes unknown");
}

Test(report, describes_each_made_up_size_once)
{
    expect_part(
        text_of(SCRIPT("x: float32[n]", "a = NonZero(x)", "b = Unique(x)", "c = Concat(b x) axis=0",
                       "y = Relu(c)"),
                NULL),
        "sizes known only at run time\n  u0  from node a (NonZero)  u0 <= n\n  u1  from node b (Unique)  ");
    expect_part(text_of(SCRIPT("xs: list(float32[2])", "y = Identity(xs)", "k = SequenceLength(xs)"), NULL),
                "  from input xs\n");
}

Test(report, offers_a_change_to_each_size_within_the_assumptions)
{
    dx_report *report = SCRIPT("x: float32[a + b]", "z: float32[c]", "y = MatMul(x z)");
    dx_report_assume(report, parsed("b <= 2"));
    dx_report_bind(report, "a", 1);
    dx_report_bind(report, "b", 2);
    dx_report_bind(report, "c", 5);
    expect_part(text_of(report, NULL),
                ", and a is 1, b is 2 and c is 5\n  help: the nearest sizes that work are a=3, or c=3\n");
}

Test(report, says_what_a_bound_size_leaves_of_a_requirement)
{
    dx_report *report = SCRIPT("x: float32[a]", "z: float32[b]", "y = MatMul(x z)");
    dx_report_bind(report, "a", 3);
    expect_part(text_of(report, NULL), "  a == b  at node y (MatMul)  leaves b == 3\n");
}

Test(report, has_nothing_to_read_before_it_runs_or_past_the_end)
{
    dx_report *report = dx_report_new(ctx, build_join, NULL);
    cr_expect_eq(dx_report_diagnostic_count(report) + dx_report_settled_count(report), 0);
    cr_expect_eq(dx_report_diagnostic_count(NULL) + dx_report_settled_count(NULL), 0);
    dx_report_bind(report, "n", -1);
    expect_failure(DX_ERR_ARGUMENT, "cannot be negative");
    cr_expect_eq(dx_report_run(report), DX_OK);
    cr_expect_null(dx_report_diagnostic(report, 0));
    cr_expect_null(dx_report_settled(report, 0));
}

Test(report, must_run_exactly_once)
{
    dx_report *report = dx_report_new(ctx, build_join, NULL);
    cr_expect_null(dx_report_text(report, 0));
    dx_ctx_clear(ctx);
    cr_expect_eq(dx_report_run(report), DX_OK);
    cr_expect_eq(dx_report_bind(report, "n", 1), DX_ERR_ARGUMENT);
}

/* Bodies and calls. */

// clang-format off
#define TWICE(name, from, to) NODE("Twice", LOCAL CALLED(name) IN(from) OUT(to))
#define WITH_TWICE(graph) MODEL(INPUT("x", FLOATS(NAMED("n"))) graph) OPSET("local", 1) \
    FUNCTION("Twice", PARAMETER("p") RESULT("q") "9{1'' 2:18}" \
        STATEMENT("Concat", IN("p") IN("p") OUT("q") INT_ATTRIBUTE("axis", 0)))

static const char branching[] = WITH_TWICE(
    INITIALIZER("four", "2:7 7:4") NODE("Size", IN("x") OUT("size")) NODE("Less", IN("size") IN("four") OUT("c"))
    NODE("If", CALLED("pick") IN("c") OUT("y")
        GRAPH_ATTRIBUTE("then_branch", TWICE("a/call", "x", "r") OUTPUT("r"))
        GRAPH_ATTRIBUTE("else_branch", NODE("Unique", IN("x") OUT("r")) OUTPUT("r")))
    OUTPUT("y"));

static const char five_calls[] = WITH_TWICE(
    TWICE("c1", "x", "a") TWICE("c2", "a", "b") TWICE("c3", "b", "c") TWICE("c4", "c", "d") TWICE("c5", "d", "y")
    OUTPUT("y"));
// clang-format on

Test(report, lists_and_counts_what_is_inside_bodies)
{
    dx_report *report = from_text(branching);
    dx_report_bind(report, "n", 3);
    cr_assert_eq(dx_report_run(report), DX_OK);
    const char *text = dx_report_text(report, DX_REPORT_ALL);
    expect_part(text, "inside then_branch of node pick (If)\n  runs if n <= 3\n  r  float32[2*n]  = [6]\n");
    expect_part(text, "inside node a/call (local.Twice), inside node pick (If)\n  q  float32[2*n]  = [6]\n");
    expect_part(text, "  runs if n >= 4, so not at these sizes\n  r  float32[u0]\n");
    expect_part(text, "ok: 6 nodes, every shape known");
    expect_part(dx_report_explain(report, "else_branch/r", 0), "in a body that never runs");
}

Test(report, gives_each_runtime_size_its_node_and_bounds)
{
    dx_report *report = from_text(branching);
    dx_report_run(report);
    cr_assert_eq(dx_report_runtime_size_count(report), 1);
    const dx_runtime_size *size = dx_report_runtime_size(report, 0);
    cr_expect_str_eq(dx_node_op(size->node), "Unique");
    cr_expect_str_eq(dx_value_name(size->value), "r");
    cr_expect_str_eq(shown(size->min), "min(n, 1)");
    cr_expect_str_eq(shown(size->max), "n");
    cr_expect_null(dx_report_runtime_size(report, 1));
}

Test(report, explains_a_tensor_inside_a_body_by_name_or_path)
{
    dx_report *report = from_text(branching);
    dx_report_run(report);
    expect_part(dx_report_explain(report, "r", 0),
                "r  float32[2*n]\n  inside then_branch of node pick (If)\n");
    expect_part(dx_report_explain(report, "r", 0),
                "r  float32[u0]\n  inside else_branch of node pick (If)\n");
    cr_expect_null(strstr(dx_report_explain(report, "pick/else_branch/r", 0), "then_branch"));
    expect_part(dx_report_explain(report, "then_branch/a/call/q", 0),
                "  2*n  at the node that makes q (Concat), inside node a/call");
    static const char *const wrong[] = {"call/q", "/r", "pick/r", "x/pick/else_branch/r", "else_branchr"};
    for (size_t i = 0; i < DX_COUNT(wrong); i++) {
        cr_expect_null(dx_report_explain(report, wrong[i], 0), "%s", wrong[i]);
        expect_failure(DX_ERR_ARGUMENT, "tensor");
    }
}

Test(report, traces_a_size_through_calls)
{
    dx_report *report = from_text(five_calls);
    dx_report_run(report);
    expect_part(dx_report_explain(report, "y", 0),
                "  8*n   at the node that makes q (Concat), inside node c3 (local.Twice)\n");
    expect_part(dx_report_explain(report, "q", 0), "and 1 more of that name, such as c5/q\n");
    expect_part(dx_report_explain(report, "c5/q", 0), "q  float32[32*n]\n");
}

Test(report, names_the_node_that_made_a_size_and_not_an_earlier_one_that_equals_it)
{
    dx_report *report = SCRIPT("x: bool[n]", "y: bool[m]", "a = NonZero(x)", "b = NonZero(y)",
                               "twice = Concat(b b) axis=1", "all = Concat(a twice) axis=0");
    dx_report_run(report);
    cr_assert_eq(dx_report_runtime_size_count(report), 2); /* The other is in the requirement on the data. */
    cr_expect_str_eq(dx_node_name(dx_report_runtime_size(report, 0)->node), "b");
    cr_expect_str_eq(shown(dx_report_runtime_size(report, 0)->max), "m");
}

Test(report, shows_what_the_types_of_a_branch_rest_on)
{
    dx_report *report = SCRIPT("x: float32[n]", "c: bool[]", "three: float32[3]", "y = If(c)",
                               "{ then_branch -> x", "p = MatMul(x three)", "}", "{ else_branch -> x", "}");
    dx_report_run(report);
    expect_part(dx_report_text(report, DX_REPORT_ALL),
                "  runs if the data says so\n  requires n == 3 at node p (MatMul)\n");
}
