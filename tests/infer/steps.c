/* A rule that infers its node through other rules. */
#include "tests/infer/graph_fixture.h"
#include "tests/infer/script.h"

#include <dimexpr/cost.h>
#include <dimexpr/rule.h>
#include <dimexpr/sizes.h>

TestSuite(steps, .init = open_graph, .fini = close_ctx);

static const dx_value *input_of(const dx_site *site, size_t index)
{
    return dx_node_input(dx_site_node(site), index);
}

static const dx_value *apply(dx_site *site, const char *op, const dx_value *a, const dx_value *b)
{
    return dx_step_infer(site, dx_step_new(site, op, (const dx_value *[]){a, b}, b ? 2 : 1), 1);
}

/* The payload names the operators of its steps. The first takes the node's inputs, and each other the last
 * result. */
static void infer_chain(dx_ctx *context, dx_site *site)
{
    const char *const *ops = dx_site_payload(site);
    const dx_value *value = apply(site, ops[0], input_of(site, 0), input_of(site, 1));
    while (*++ops)
        value = apply(site, *ops, value, NULL);
    dx_set_multiply_adds(site, dx_integer(context, 0));
    dx_set_output_type(site, 0, dx_value_type(value));
}

#define REGISTER_CHAIN(op, ...) \
    dx_register_rule(ctx, op, "any... -> any", infer_chain, (const char *[]){__VA_ARGS__, NULL})

static const dx_graph *checked(dx_report *report)
{
    dx_report_run(report);
    cr_assert_not_null(dx_report_graph(report), "%s", dx_ctx_message(ctx));
    return dx_report_graph(report);
}

Test(steps, are_hidden_and_their_requirements_are_the_nodes)
{
    REGISTER_CHAIN("my.Dense", "MatMul", "Transpose");
    const dx_graph *dense =
        checked(SCRIPT_REPORT(ctx, "x: float32[n, k]", "w: float32[8, 4]", "y = my.Dense(x w)"));
    EXPECT_TEXT(dx_type_print(ctx, dx_value_type(dx_graph_output(dense, 0))), "float32[4, n]");
    cr_expect_eq(dx_graph_total_node_count(dense), 1);
    cr_expect_eq(dx_graph_value_count(dense), 3);
    cr_expect_null(dx_use_next(dx_value_first_use(dx_graph_input(dense, 0))));
    EXPECT_TEXT(shown(dx_graph_requirement(dense, 0)->condition), "k == 8");
    cr_expect_eq(dx_graph_requirement(dense, 0)->node, dx_graph_node(dense, 0));
}

Test(steps, give_the_node_their_errors)
{
    REGISTER_CHAIN("my.Dense", "MatMul", "Transpose");
    const dx_graph *dense =
        checked(SCRIPT_REPORT(ctx, "x: float32[n, 7]", "w: float32[8, 4]", "y = my.Dense(x w)"));
    cr_assert_eq(dx_graph_diagnostic_count(dense), 1);
    EXPECT_TEXT(dx_graph_diagnostic(dense, 0)->code, "shape-mismatch");
    cr_expect_eq(dx_graph_diagnostic(dense, 0)->node, dx_graph_node(dense, 0));
}

Test(steps, count_their_work_in_the_case_that_takes_them)
{
    REGISTER_CHAIN("my.Dense", "MatMul", "Squeeze");
    REGISTER_CHAIN("my.Outer", "my.Dense", "Relu");
    dx_report *report = SCRIPT_REPORT(ctx, "x: float32[n, 8]", "w: float32[8, 4]", "y = my.Outer(x w)");
    const dx_type *type = dx_value_type(dx_graph_output(checked(report), 0));
    EXPECT_TEXT(shown(dx_type_condition(type)), "n == 1");
    const dx_expr *work = dx_cost_total(dx_report_cost(report, NULL), DX_MULTIPLY_ADDS);
    cr_expect_eq(dx_facts_prove(dx_facts_new(ctx), dx_eq(ctx, work, parsed("32*n")), NULL), DX_PROVED, "%s",
                 shown(work));
}

Test(steps, bound_the_indices_that_they_read)
{
    REGISTER_CHAIN("my.Flip", "Transpose");
    REGISTER_CHAIN("my.Lookup", "Gather", "Relu");
    const dx_graph *lookup = checked(SCRIPT_REPORT(ctx, "ids: int64[n, m]", "table := float32[50, 4]",
                                                   "t = my.Flip(ids)", "y = my.Lookup(table t)"));
    cr_expect_eq(dx_value_index_range(dx_graph_input(lookup, 0)).max, 49);
}

Test(steps, that_stop_or_have_no_rule_leave_the_node_unchecked_once)
{
    REGISTER_CHAIN("my.Lost", "my.Absent");
    REGISTER_CHAIN("my.Flip", "Transpose", "Relu");
    for (const char *const *line = (const char *[]){"y = my.Lost(x)", "y = my.Flip(x)", NULL}; *line;
         line++) {
        const dx_graph *lost = checked(SCRIPT_REPORT(ctx, "x: float32", *line));
        cr_assert_eq(dx_graph_caveat_count(lost), 1, "%s", *line);
        cr_expect_eq(dx_graph_caveat(lost, 0)->kind, DX_CAVEAT_UNCHECKED);
        cr_expect_eq(dx_graph_caveat(lost, 0)->node, dx_graph_node(lost, 0));
    }
}

Test(steps, cannot_recur_for_ever)
{
    REGISTER_CHAIN("my.Again", "my.Again");
    add_script(graph, (const char *[]){"x: float32[n]", "y = my.Again(x)", NULL});
    expect_failure(DX_ERR_LIMIT, "the nesting of steps");
}

static void read_a_stranger(dx_ctx *context, dx_site *site)
{
    (void)context;
    apply(site, "Relu", dx_graph_input(graph, 1), NULL);
}

Test(steps, read_only_what_the_node_does)
{
    dx_register_rule(ctx, "my.Peek", "any -> any", read_a_stranger, NULL);
    add_script(graph, (const char *[]){"x: float32[n]", "other: float32[m]", "y = my.Peek(x)", NULL});
    expect_failure(DX_ERR_ARGUMENT, "only the node's inputs");
}
