/* Attributes that an operator's row does not list. */
#include "tests/infer/graph_fixture.h"
#include "tests/support/graph_text.h"

#include <dimexpr/rule.h>

#include <stdio.h>

TestSuite(attributes, .init = open_graph, .fini = close_ctx);

#define IMAGE "float32[1, 1, 8, 8]; float32[1, 1, 3, 3]"

Test(attributes, an_unknown_one_is_warned_of)
{
    static const struct {
        const char *op, *inputs, *attributes, *name, *help;
    } cases[] = {
        {"Conv", IMAGE, "stride=[2, 2]", "stride", "did you mean `strides`?"},
        {"Conv", IMAGE, "padding=[1, 1, 1, 1]", "padding", "did you mean `pads`?"},
        {"Conv", IMAGE, "groups=1", "groups", "did you mean `group`?"},
        {"Conv", IMAGE, "shape=1", "shape", "did you mean `kernel_shape`?"},
        {"sum", "float32[a, b]", "dim=1", "dim", "did you mean `axis`?"},
        {"sum", "float32[a, b]", "keepdims=1", "keepdims", "did you mean `keepdim`?"},
        {"ReduceSum@12", "float32[a, b]", "axis=1", "axis", "did you mean `axes`?"},
        {"ReduceSum@13", "float32[a, b]", "axes=[1]", "axes", "only versions before 13 have `axes`"},
        {"Dropout@10", "float32[a]", "seed=1", "seed", "only later versions have `seed`"},
        {"Softmax", "float32[a]", "temperature=1.0", "temperature", ""},
        {"Relu", "float32[a]", "consumed_inputs=[0]", "consumed_inputs", ""},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        graph = dx_graph_new(ctx);
        const dx_node *node = add_operator(graph, cases[i].op, cases[i].inputs, cases[i].attributes);
        cr_assert_eq(dx_graph_diagnostic_count(graph), 1, "%s", cases[i].attributes);
        const dx_diagnostic *warning = dx_graph_diagnostic(graph, 0);
        char message[128];
        snprintf(message, sizeof message, "the operator `%s` has no attribute `%s`", dx_node_op(node),
                 cases[i].name);
        cr_expect(warning->severity == DX_SEVERITY_WARNING && warning->node == node);
        cr_expect_str_eq(warning->code, "unknown-attribute");
        cr_expect_str_eq(warning->message, message);
        cr_expect_str_eq(warning->help ? warning->help : "", cases[i].help);
    }
}

Test(attributes, what_is_no_mistake)
{
    static const operator_case cases[] = {
        {"variance", "float32[a, b]", "axis=[-1]", "float32[a]"},
        {"sum", "float32[a, b]", "axis=0; keepdim=1", "float32[1, b]"},
        {"Relu@5", "float32[a]", "consumed_inputs=[0]", "float32[a]"},
        {"Relu", "float32[a]", "__of_a_tool=1", "float32[a]"},
        {"LeakyRelu", "float32[a]", "alpha=0.5", "float32[a]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(attributes, axis_and_axes_exclude_each_other)
{
    cr_expect_str_eq(run_operator(ctx, "sum", "float32[a, b]", "axis=0; axes=[0]"),
                     "error: give `axis` or `axes`, not both");
}

Test(attributes, one_that_its_rule_rejects_gets_no_warning_too)
{
    add_operator(graph, "sum", "float32[a]", "correction=1.0; unbiased=1");
    cr_assert_eq(dx_graph_diagnostic_count(graph), 1);
    cr_expect_eq(dx_graph_diagnostic(graph, 0)->severity, DX_SEVERITY_ERROR);
}

Test(attributes, one_warning_for_a_name_and_every_node_unchecked)
{
    const dx_value *x = add_input(graph, "x", "float32[a, b]");
    dx_graph_try(graph);
    ADD_NODE(graph, "dropped", "sum", "dim=1", x);
    dx_graph_rollback(graph);
    ADD_NODE(graph, "first", "sum", "dim=1", x);
    ADD_NODE(graph, "second", "sum", "dim=0", x);
    ADD_NODE(graph, "third", "sum", "dim=0; dtype=1", x);
    dx_graph_finish(graph);
    cr_assert_eq(dx_graph_diagnostic_count(graph), 2);
    cr_expect_str_eq(dx_graph_diagnostic(graph, 0)->note,
                     "it takes `axes`, `axis`, `keepdim` and `out_dtype`");
    cr_assert_eq(dx_graph_caveat_count(graph), 3);
    cr_expect_eq(dx_graph_caveat(graph, 1)->kind, DX_CAVEAT_UNCHECKED);
    cr_expect_str_eq(dx_graph_caveat(graph, 1)->reason, "the attribute `dim` is unknown");
}

static void leave_as_it_is(dx_ctx *context, dx_site *site)
{
    (void)context;
    dx_set_output_type(site, 0, dx_input_type(site, 0));
}

Test(attributes, a_custom_rule_takes_any)
{
    dx_register_rule(ctx, "Relu", "T -> T", leave_as_it_is, NULL);
    cr_expect_str_eq(run_operator(ctx, "Relu", "float32[a]", "anything=1"), "float32[a]");
}

static void misspell_in_a_step(dx_ctx *context, dx_site *site)
{
    (void)context;
    const dx_value *x = dx_node_input(dx_site_node(site), 0);
    dx_node *step = dx_step_new(site, "sum", &x, 1);
    dx_node_set_int(step, "dim", 0);
    dx_set_output_type(site, 0, dx_value_type(dx_step_infer(site, step, 1)));
}

Test(attributes, a_step_is_checked_too)
{
    dx_register_rule(ctx, "Total", "T -> T", misspell_in_a_step, NULL);
    cr_expect_str_eq(run_operator(ctx, "Total", "float32[a, b]", NULL),
                     "float32[] warning: the operator `sum` has no attribute `dim`");
}
