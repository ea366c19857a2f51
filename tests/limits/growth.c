#include "tests/fixture.h"
#include "tests/support/graph_text.h"
#include "tests/support/scenarios.h"

TestSuite(growth, .init = open_ctx, .fini = close_ctx);

#if defined(SANITIZED) || defined(EMULATED)
enum { CHAIN = 4000 };
#else
enum { CHAIN = 100000 };
#endif

/* Each step doubles the length, adds one, and pools by three, which nests one more floor. */
Test(growth, a_formula_that_grows_at_each_of_many_nodes_stays_printable)
{
    dx_ctx_set_limit(ctx, DX_LIMIT_MEMORY, (size_t)320 << 20);
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = add_input(graph, "x", "float32[1, 1, n]"),
                   *y = add_input(graph, "y", "float32[1, 1, m]");
    for (int i = 0; i < CHAIN / 2; i++) {
        x = ADD_NODE(graph, "longer", "Concat", "axis=2", x, x, y);
        x = ADD_NODE(graph, "shorter", "MaxPool", "kernel_shape=[1]; strides=[3]", x);
    }
    cr_assert_eq(dx_graph_finish(graph), DX_OK, "%s", dx_ctx_message(ctx));
    size_t printed = 0;
    for (size_t i = 0; i < dx_graph_value_count(graph); i++)
        printed += strlen(dx_type_print(ctx, dx_value_type(dx_graph_value(graph, i))));
    cr_expect_lt(printed, 2000000 + 100 * CHAIN);
    cr_expect_eq(dx_type_dims(dx_value_type(x)).count, 3);
    cr_assert_eq(dx_graph_diagnostic_count(graph), 1);
    cr_expect_str_eq(dx_graph_diagnostic(graph, 0)->code, "formula-too-large");
    cr_expect_not_null(strstr(dx_graph_diagnostic(graph, 0)->message, "formula-size"));
}

Test(growth, a_bound_that_rises_at_each_node_is_one_requirement)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = add_input(graph, "x", "float32[1, 1, n]");
    for (int i = 0; i < 6000; i++)
        x = ADD_NODE(graph, "shorter", "MaxPool", "kernel_shape=[2]", x);
    cr_expect_str_eq(outcome_text(graph, dx_value_producer(x)), "float32[1, 1, n - 6000] if n >= 6000");
}

Test(growth, a_product_of_sixty_sums_is_not_multiplied_out)
{
    const dx_expr *product = dx_integer(ctx, 1);
    for (int i = 0; i < 60; i++)
        product = dx_mul(ctx, product,
                         dx_add(ctx, dx_fresh_symbol(ctx, "a", false), dx_fresh_symbol(ctx, "b", false)));
    const dx_exprs symbols = dx_expr_symbols(ctx, product);
    cr_assert_eq(symbols.count, 120, "%s", dx_ctx_message(ctx));
    const dx_expr *ones[120];
    for (size_t i = 0; i < DX_COUNT(ones); i++)
        ones[i] = dx_integer(ctx, 1);
    cr_expect_eq(dx_evaluate(ctx, product, symbols.items, ones, 120), dx_integer(ctx, INT64_C(1) << 60));
}

Test(growth, long_names_count_toward_the_size_of_a_formula)
{
    char name[3000] = {0};
    dx_shape shape = {0};
    for (int letter = 'a'; letter <= 'b'; letter++)
        dx_shape_append(ctx, &shape, dx_symbol(ctx, memset(name, letter, sizeof name - 1)));
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = dx_graph_add_input(graph, "x", dx_tensor_type(ctx, DX_FLOAT32, &shape));
    const dx_value *flat = ADD_NODE(graph, "flat", "Flatten", "axis=0", x);
    cr_expect_str_eq(type_text(ctx, dx_value_type(flat)), "float32[1, u0]");
}

/* Whichever step is the last one allowed, there is an answer or a message that names the limit. */
Test(growth, running_out_of_steps_or_memory_is_clean)
{
    static scenario *const scenarios[] = {formula_scenario, prover_scenario, compiler_scenario, onnx_scenario,
                                          control_flow_scenario};
    static const dx_limit limits[] = {DX_LIMIT_STEPS, DX_LIMIT_MEMORY};
    for (size_t i = 0; i < DX_COUNT(scenarios) * DX_COUNT(limits); i++) {
        dx_limit limit = limits[i % DX_COUNT(limits)];
        bool finished = false;
        for (size_t allowed = 0; !finished; allowed += 1 + allowed / 16) {
            close_ctx();
            open_ctx();
            dx_ctx_set_limit(ctx, limit, allowed);
            scenarios[i / DX_COUNT(limits)](ctx, &(answer){""});
            finished = dx_ctx_status(ctx) == DX_OK;
            cr_assert_lt(allowed, 100000000, "%s", dx_ctx_message(ctx));
            if (!finished)
                expect_failure(DX_ERR_LIMIT, dx_limit_name(limit));
        }
    }
}
