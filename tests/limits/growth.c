#include "tests/fixture.h"
#include "tests/support/graph_text.h"
#include "tests/support/scenarios.h"

TestSuite(growth, .init = open_ctx, .fini = close_ctx);

/* Each step doubles the length, adds one, and pools by three, which nests one more floor. */
Test(growth, a_formula_that_grows_at_each_of_many_nodes_stays_printable)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = add_input(graph, "x", "float32[1, 1, n]"),
                   *y = add_input(graph, "y", "float32[1, 1, m]");
    for (int i = 0; i < 2000; i++) {
        x = ADD_NODE(graph, "longer", "Concat", "axis=2", x, x, y);
        x = ADD_NODE(graph, "shorter", "MaxPool", "kernel_shape=[1]; strides=[3]", x);
    }
    cr_assert_eq(dx_graph_finish(graph), DX_OK, "%s", dx_ctx_message(ctx));
    for (size_t i = 0; i < dx_graph_value_count(graph); i++)
        cr_assert_lt(strlen(type_text(ctx, dx_value_type(dx_graph_value(graph, i)))), 20000);
    for (size_t i = 0; i < dx_graph_diagnostic_count(graph); i++)
        cr_assert_eq(dx_graph_diagnostic(graph, i)->severity, DX_SEVERITY_WARNING);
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
