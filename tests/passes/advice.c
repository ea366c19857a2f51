/* The warnings of passes/advice/ on graphs that come from no file, and the text that is made for reading. */
#include "tests/fixture.h"
#include "tests/support/graph_script.h"

#include <stdio.h>

TestSuite(advice, .init = open_ctx, .fini = close_ctx);

enum { MOST_LINES = 10 };

/* Returns "code@node" for each diagnostic. */
static const char *findings(dx_report *report)
{
    static char text[256];
    text[0] = '\0';
    dx_report_run(report);
    cr_assert_eq(dx_ctx_status(ctx), DX_OK, "%s", dx_ctx_message(ctx));
    for (size_t i = 0; i < dx_report_diagnostic_count(report); i++) {
        const dx_diagnostic *diagnostic = dx_report_diagnostic(report, i);
        const size_t length = strlen(text);
        (void)snprintf(text + length, sizeof text - length, "%s%s@%s", i ? " " : "", diagnostic->code,
                       dx_node_name(diagnostic->node));
    }
    return text;
}

static void expect_part(const char *text, const char *part)
{
    cr_expect(text && strstr(text, part), "want \"%s\" in:\n%s", part, text);
}

Test(advice, names_the_cause_and_the_fix)
{
    static const struct {
        const char *want, *help, *lines[MOST_LINES];
    } cases[] = {
        {"frozen-size@y",
         "dimexpr unfreeze model.onnx -o model.dynamic.onnx",
         {"x: float32[batch, 8]", "t := int64[2]=1,8", "y = Reshape(x t)"}},
        {"frozen-size@c",
         "model.dynamic.onnx --bind batch=1 --bind n=1",
         {"x: float32[batch, 4]", "z: float32[n, 4]", "t := int64[2]=1,8", "c = Concat(x z) axis=1",
          "y = Reshape(c t)"}},
        {"frozen-size@y",
         "export the model again",
         {"x: float32[batch, seq]", "t := int64[2]=1,7", "y = Reshape(x t)"}},
        {"frozen-size@y",
         "--bind batch_size=1 --axis x=1",
         {"x: float32[5, batch_size, 8]", "t := int64[2]=5,8", "y = Reshape(x t)"}},
        {"frozen-size@y",
         "--bind seq=6 -o model.fixed.onnx",
         {"x: float32[seq, 8]", "t := int64[3]=6,2,4", "y = Reshape(x t)"}},
        {"frozen-size@y",
         "export the model again",
         {"x: float32[n, seq, 8]", "t := int64[3]=1,6,8", "y = Reshape(x t)"}},
        {"frozen-size@y", "--bind seq=6", {"x: float32[seq, 8]", "t := float32[6, 8]", "y = Add(x t)"}},
        {"frozen-size@y",
         "--input 'state=[batch, 4]'",
         {"x: float32[batch, 8]", "state: float32[1, 4]", "y = Concat(x state) axis=1"}},
        /* It fails at the Concat, but the target is the cause. */
        {"frozen-size@r",
         "unfreeze",
         {"x: float32[batch, 8]", "t := int64[2]=1,-1", "r = Reshape(x t)", "c := float32[1, 8]",
          "y = Concat(r c) axis=0"}},
        /* The name is shared, but that is not the cause. */
        {"frozen-size@y",
         "unfreeze",
         {"x: float32[batch, 8]", "z: float32[batch, 8]", "s = Add(x z)", "t := float32[1, 4]",
          "y = Concat(s t) axis=1"}},
        {"shared-name@y",
         "--input 'mask=[batch, mask_1]'",
         {"x: float32[batch, seq]", "past: float32[batch, past]", "mask: float32[batch, seq]",
          "all = Concat(past x) axis=1", "y = Concat(all mask) axis=0"}},
        {"shared-name@y",
         "--input 'mask=[mask_0]'",
         {"x: float32[seq]", "past: float32[past]", "mask: float32[seq]", "all = Concat(past x) axis=0",
          "y = Mul(all mask)"}},
        {"shared-name@y",
         "--input 'state=[1, 1, state_2]'",
         {"x: float32[1, 1, n]", "state: float32[1, 1, n]", "p = MaxPool(x) kernel_shape=[1]; strides=[16]",
          "y = Add(p state)"}},
        {"conflicting-requirements@y",
         "--input 'state=[1, 1, state_2]'",
         {"x: float32[1, 1, n]", "state: float32[1, 1, n]", "wide = MaxPool(x) kernel_shape=[3]",
          "p = MaxPool(x) kernel_shape=[1]; strides=[2]", "y = Concat(p state) axis=1"}},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_report *report = script_report(ctx, cases[i].lines);
        const char *got = findings(report);
        cr_assert_str_eq(got, cases[i].want, "case %zu: %s", i, dx_report_text(report, 0));
        expect_part(dx_report_diagnostic(report, 0)->help, cases[i].help);
    }
}

Test(advice, is_silent_on_a_healthy_graph)
{
    static const char *const cases[][MOST_LINES] = {
        {"x: float32[batch, 4, 8]", "merge := int64[2]=-1,8", "split := int64[3]=-1,4,8",
         "heads = Reshape(x merge)", "y = Reshape(heads split)"},
        {"x: float32[n]", "pairs := int64[2]=-1,2", "y = Reshape(x pairs)"},
        {"a: float32[n, 3]", "b: float32[n, 3]", "y = Concat(a b) axis=0"},
        {"x: float32[n, n]", "y = MatMul(x x)"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_str_eq(findings(script_report(ctx, cases[i])), "", "case %zu", i);
}

Test(advice, leaves_out_what_the_user_has_said)
{
    static const char *const lines[] = {"x: float32[seq, n]", "t := float32[6, 3]", "y = Concat(x t) axis=1",
                                        NULL};
    static const struct {
        const char *assumption, *bound, *want;
    } cases[] = {{"seq == 6", NULL, ""},
                 {NULL, "seq", ""},
                 {"seq >= 2", NULL, "frozen-size@y"},
                 {"n == 6", NULL, "frozen-size@y"},
                 {NULL, "n", "frozen-size@y"}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_report *report = script_report(ctx, lines);
        if (cases[i].assumption)
            dx_report_assume_text(report, cases[i].assumption);
        if (cases[i].bound)
            dx_report_bind(report, cases[i].bound, 6);
        cr_expect_str_eq(findings(report), cases[i].want, "case %zu", i);
    }
}

static dx_status count_builds(void *count, dx_graph *graph)
{
    ++*(int *)count;
    return dx_graph_add_output(
        graph, dx_node_output(ADD_SCRIPT(graph, "x: float32[batch, seq]", "mask: float32[batch, seq]",
                                         "s = Mul(x mask)", "pairs := int64[2]=-1,2", "y = Reshape(s pairs)"),
                              0));
}

Test(advice, infers_a_healthy_graph_once)
{
    int count = 0;
    cr_expect_str_eq(findings(dx_report_new(ctx, count_builds, &count)), "");
    cr_expect_eq(count, 1);
}

Test(advice, groups_like_rows_unless_all_are_asked_for)
{
    dx_report *report = SCRIPT_REPORT(
        ctx, "k8: float32[n8]", "v8: int64[n]", "k9: float32[n9]", "v9: int64[n]", "k10: float32[n10]",
        "v10: int64[n]", "k11: float32[n11]", "v11: int64[m]", "k13: float32[n13]", "y = Relu(k8)");
    dx_report_run(report);
    expect_part(dx_report_text(report, 0), "inputs\n"
                                           "  k{8..11}  float32[n{8..11}]\n"
                                           "  v8        int64[n]\n"
                                           "  v9        int64[n]\n"
                                           "  v10       int64[n]\n"
                                           "  v11       int64[m]\n"
                                           "  k13       float32[n13]\n");
    expect_part(dx_report_text(report, DX_REPORT_ALL), "  k10  float32[n10]\n");
}

Test(advice, explains_why_a_shape_is_lost)
{
    static const struct {
        const char *want, *lines[MOST_LINES];
    } cases[] = {
        {"u0  from node z (NonZero): it counts what the node finds in x",
         {"x: float32[n]", "z = NonZero(x)", "y = Neg(z)"}},
        {"it follows the elements of t, and they come from the data in input x",
         {"x: float32[2]", "t = Cast(x) to=7", "y = ConstantOfShape(t)"}},
        {"it follows the elements of t, and those of constant t are absent",
         {"x: float32[n]", "t := int64[2]", "y = Reshape(x t)"}},
        {"they are not tracked from s on, at node s (Sin)",
         {"x: float32[n]", "c := float32[1]=1", "s = Sin(c)", "t = Cast(s) to=7", "y = Tile(x t)"}},
        {"because the node has an error: cannot broadcast",
         {"a: float32[2]", "b: float32[3]", "s = Add(a b)", "y = Relu(s)"}},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_report *report = script_report(ctx, cases[i].lines);
        dx_report_run(report);
        expect_part(dx_report_explain(report, "y", 0), cases[i].want);
    }
}
