/* The cost of graphs from the C API. tests/python/test_cost.py runs models in their plans. */
#include "tests/fixture.h"
#include "tests/support/graph_script.h"

#include <dimexpr/cost.h>
#include <dimexpr/rule.h>

TestSuite(cost, .init = open_ctx, .fini = close_ctx);

static dx_cost *cost_of(dx_report *report)
{
    cr_assert_eq(dx_report_run(report), DX_OK, "%s", dx_ctx_message(ctx));
    dx_cost *cost = dx_report_cost(report, NULL);
    cr_assert_not_null(cost, "%s", dx_ctx_message(ctx));
    return cost;
}

static void expect_total(const dx_cost *cost, dx_measure measure, const char *want, bool is_upper_bound)
{
    const dx_expr *total = dx_cost_total(cost, measure);
    cr_expect_eq(dx_facts_prove(dx_graph_facts(dx_cost_graph(cost)), dx_eq(ctx, total, parsed(want)), NULL),
                 DX_PROVED, "%s is not %s", shown(total), want);
    cr_expect_eq(dx_cost_is_upper_bound(cost, measure), is_upper_bound, "%s", want);
}

Test(cost, narrow_dtypes_have_their_true_width)
{
    const dx_cost *cost = cost_of(
        SCRIPT_REPORT(ctx, "x: int4[n, 3]", "w := uint2[9]", "v := float6e2m3[5]", "y = Identity(x)"));
    expect_total(cost, DX_WEIGHT_BYTES, "3 + 4", false);
    expect_total(cost, DX_PEAK_BYTES, "2*((3*n + 1) // 2)", false);
}

Test(cost, only_terms_that_can_be_the_peak_are_listed)
{
    const dx_cost *cost = cost_of(SCRIPT_REPORT(
        ctx, "x: uint8[m, 8]", "t = Transpose(x)", "square = MatMulInteger(x t)",
        "row = ReduceMax(square) keepdims=1", "wide := int64[2]=1000,1", "y = Expand(row wide)"));
    expect_total(cost, DX_PEAK_BYTES, "max(4*m*m + 16*m, 4004)", false);
    cr_assert_eq(dx_cost_peak_count(cost), 2);
    cr_expect_str_eq(dx_node_name(dx_cost_peak(cost, 0)->node), "square");
    cr_expect_eq(dx_cost_peak(cost, 0)->value_count, 3);
    cr_expect_str_eq(dx_value_name(dx_cost_peak(cost, 0)->values[0]), "square");
}

Test(cost, run_time_sizes_are_taken_at_their_bounds)
{
    const char *const lines[] = {"x: float32[n]",      "i = NonZero(x)",  "f = Cast(i) to=1",
                                 "w := float32[5, 1]", "y = MatMul(w f)", NULL};
    const dx_cost *cost = cost_of(script_report(ctx, lines));
    expect_total(cost, DX_MULTIPLY_ADDS, "5*n", true);
    expect_total(cost, DX_PEAK_BYTES, "24*n", true);

    dx_ctx_free(ctx);
    open_ctx();
    dx_report *report = script_report(ctx, lines);
    dx_report_assume_text(report, "u0 <= n // 10");
    expect_total(cost_of(report), DX_MULTIPLY_ADDS, "5*(n // 10)", true);

    dx_ctx_free(ctx);
    open_ctx();
    report = script_report(ctx, lines);
    dx_report_bind(report, "u0", 3);
    expect_total(cost_of(report), DX_MULTIPLY_ADDS, "15", false);
}

Test(cost, what_has_no_count_is_named)
{
    dx_cost *cost =
        cost_of(SCRIPT_REPORT(ctx, "x: float32[n, n]", "words: string[n]", "d = Det(x)", "y = Mystery(x)"));
    const char *text = dx_cost_text(cost, 0);
    cr_expect_eq(dx_cost_omission_count(cost), 4);
    cr_expect(strstr(text, "0 + 2 not counted") && strstr(text, "node y (Mystery)") &&
                  strstr(text, "node d (Det)") && strstr(text, "strings have no fixed width"),
              "%s", text);
    cr_expect_null(dx_cost_offset(cost, dx_graph_input(dx_cost_graph(cost), 1)));
}

static void infer_pairs(dx_ctx *context, dx_site *site)
{
    const dx_shape shape = dx_input_shape(site, 0);
    const dx_expr *elements = dx_product(context, shape.dims, shape.rank);
    dx_set_output(site, 0, &shape);
    if (dx_site_payload(site))
        dx_set_multiply_adds(site, dx_mul(context, dx_integer(context, (int64_t)shape.rank),
                                          dx_mul(context, elements, elements)));
}

Test(cost, a_custom_rule_states_its_count_case_by_case)
{
    dx_register_rule(ctx, "pairs", "T -> T", infer_pairs, ctx);
    dx_register_rule(ctx, "Relu", "T -> T", infer_pairs, NULL);
    const dx_cost *cost =
        cost_of(SCRIPT_REPORT(ctx, "x: float32[n, 3]", "s = Squeeze(x)", "p = pairs(s)", "y = Relu(p)"));
    expect_total(cost, DX_MULTIPLY_ADDS, "9 if n == 1 else 18*n*n", false);
    cr_assert_eq(dx_cost_omission_count(cost), 1);
    cr_expect_str_eq(dx_node_op(dx_cost_omission(cost, 0)->node), "Relu");
}

Test(cost, a_shape_program_computes_the_plan)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_node *last = ADD_SCRIPT(graph, "x: float32[2*n + 1]", "a = Relu(x)", "b = Concat(a x) axis=0");
    dx_graph_add_output(graph, dx_node_output(last, 0));
    dx_graph_finish(graph);
    dx_cost *cost = dx_graph_cost(graph, &(dx_cost_options){sizeof(dx_cost_options), 64});
    dx_program_builder *builder = dx_graph_program(graph);
    const size_t arena = dx_program_add_result(builder, dx_cost_total(cost, DX_ARENA_BYTES));
    size_t offsets[3];
    for (size_t i = 0; i < DX_COUNT(offsets); i++)
        offsets[i] = dx_program_add_result(builder, dx_cost_offset(cost, dx_graph_value(graph, i)));
    dx_cost_free(cost);
    dx_program *program = dx_program_compile(builder);
    cr_assert(program && dx_program_slot_count(program) <= 64);
    int64_t slots[64];
    cr_assert_eq(dx_program_run(program, (const int64_t *[]){(int64_t[]){101}}, slots, NULL), DX_OK);
    const int64_t x = slots[offsets[0]], a = slots[offsets[1]], b = slots[offsets[2]];
    cr_expect(b == 0 && x >= 808 && a >= x + 404 && a + 404 <= slots[arena] && (x | a) % 64 == 0);
    dx_program_free(program);
}

Test(cost, bad_arguments)
{
    dx_graph *graph = dx_graph_new(ctx), *other = dx_graph_new(ctx);
    dx_graph_cost(graph, &(dx_cost_options){sizeof(dx_cost_options), 3});
    expect_failure(DX_ERR_ARGUMENT, "a power of two");
    dx_graph_cost(graph, &(dx_cost_options){0});
    expect_failure(DX_ERR_ARGUMENT, "size");
    dx_cost *empty = dx_graph_cost(graph, NULL);
    cr_expect_str_eq(shown(dx_cost_total(empty, DX_ARENA_BYTES)), "0");
    cr_expect_not_null(dx_cost_plot(empty, NULL));
    dx_cost_offset(empty, add_input(other, "x", "float32[2]"));
    expect_failure(DX_ERR_ARGUMENT, "not one of");
    dx_report_cost(SCRIPT_REPORT(ctx, "x: float32[2]", "y = Relu(x)"), NULL);
    expect_failure(DX_ERR_ARGUMENT, "has not run");
    ADD_SCRIPT(graph, "x: float32[2]", "y: float32[3]", "z = Add(x y)");
    dx_graph_cost(graph, NULL);
    expect_failure(DX_ERR_SHAPE, "cannot run");
}

Test(cost, bytes_from_text)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {{"7", 7},         {"8GiB", INT64_C(8) << 30},
                 {"1.5 kB", 1500}, {".5mib", 1 << 19},
                 {"12B", 12},      {"8G", 0},
                 {"", 0},          {"-1", 0},
                 {"1.2.3", 0},     {"0.1", 0},
                 {"8192PiB", 0},   {"GiB", 0},
                 {"1e9", 0}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        cr_expect_eq(dx_parse_bytes(ctx, cases[i].text), cases[i].bytes, "%s", cases[i].text);
        cr_expect_eq(dx_ctx_status(ctx), cases[i].bytes ? DX_OK : DX_ERR_SYNTAX);
        dx_ctx_clear(ctx);
    }
}
