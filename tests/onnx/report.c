#include "tests/fixture.h"
#include "tests/support/graph_text.h"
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

Test(report, must_run_exactly_once)
{
    dx_report *report = dx_report_new(ctx, build_join, NULL);
    cr_expect_null(dx_report_text(report, 0));
    dx_ctx_clear(ctx);
    cr_expect_eq(dx_report_run(report), DX_OK);
    cr_expect_eq(dx_report_bind(report, "n", 1), DX_ERR_ARGUMENT);
}
