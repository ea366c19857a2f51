#include "tests/infer/graph_fixture.h"
#include "tests/infer/script.h"

#include <dimexpr/import.h>

TestSuite(graph, .init = open_graph, .fini = close_ctx);

static const char *type_of(const dx_value *value)
{
    return dx_type_print(ctx, dx_value_type(value));
}

Test(graph, lists_what_was_added)
{
    const dx_value *x = add_input(graph, "x", "float32[n, 8]");
    dx_node *node = node_from_text(graph, "Dropout", (const dx_value *[]){x, NULL}, 2, "seed=3; list=[4, 5]");
    cr_assert_eq(dx_node_infer(node, (const char *[]){"y", ""}, 2), DX_OK);
    const dx_value *y = dx_node_output(node, 0);
    dx_graph_add_output(graph, y);
    EXPECT_TEXT(type_of(y), "float32[n, 8]");
    EXPECT_TEXT(dx_value_name(y), "y");
    EXPECT_TEXT(dx_node_op(dx_value_producer(y)), "Dropout");
    cr_expect_eq(dx_graph_value_count(graph), 2);
    cr_expect(dx_graph_input(graph, 0) == x && dx_graph_output(graph, 0) == y &&
              dx_graph_node(graph, 0) == node);
    cr_expect(!dx_graph_value(graph, 2) && !dx_node_input(node, 1) && !dx_value_producer(x));
    cr_expect(dx_node_ints(node, "list").items[1] == 5 && dx_node_ints(node, "seed").count == 1);
    cr_expect(dx_node_float(node, "seed", 0) == 3 && dx_node_float(node, "list", -1) == -1);
    dx_node_infer(node, NULL, 1);
    expect_failure(DX_ERR_ARGUMENT, "only once");
}

Test(graph, calls_after_a_failure_do_nothing)
{
    const dx_value *x = add_input(graph, "x", "float32[");
    dx_node *node = dx_node_new(graph, "Relu", &x, 1);
    dx_node_set_int(node, "axis", 1);
    cr_expect_neq(dx_node_infer(node, NULL, 1), DX_OK);
    cr_expect_eq(dx_graph_finish(graph), DX_ERR_SYNTAX);
    cr_expect_null(dx_graph_program(graph));
    cr_expect_eq(dx_graph_value_count(graph) + dx_graph_node_count(NULL), 0);
}

Test(graph, one_cause_gives_one_diagnostic)
{
    ADD_SCRIPT(graph, "x: float32[2]", "w: float32[3]", "bad = Add(x w)", "after = MatMul(bad w)",
               "also = sum(x) axes=[4]", "a = Mystery(x)", "b = Mystery(a)", "c = Gelu@1(x)", "d = Relu(b)");
    static const char *const nodes[] = {"bad", "also", "a", "c"};
    cr_assert_eq(dx_graph_diagnostic_count(graph), DX_COUNT(nodes));
    for (size_t i = 0; i < DX_COUNT(nodes); i++) {
        EXPECT_TEXT(dx_node_name(dx_graph_diagnostic(graph, i)->node), nodes[i]);
        cr_expect_eq(dx_graph_diagnostic(graph, i)->severity,
                     i < 2 ? DX_SEVERITY_ERROR : DX_SEVERITY_WARNING);
    }
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

Test(graph, a_rollback_drops_all_that_the_trial_added)
{
    const dx_value *x = add_input(graph, "x", "float32[n]"), *w = add_input(graph, "w", "float32[1, 4]");
    const dx_value *target = add_input(graph, "target", "int64[2]");
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(dx_graph_try(graph), DX_OK);
        ADD_NODE(graph, "product", "MatMul", NULL, w, x);
        dx_graph_try(graph);
        EXPECT_TEXT(type_of(ADD_NODE(graph, "y", "Relu", NULL, x)), "float32[4]");
        ADD_NODE(graph, "z", "Mystery", NULL, x);
        ADD_NODE(graph, "wide", "broadcast_to", NULL, x, target);
        dx_graph_commit(graph);
        cr_expect_eq(dx_graph_diagnostic_count(graph), 1);
        dx_graph_finish(graph);
        expect_failure(DX_ERR_ARGUMENT, "in a trial");
        dx_graph_rollback(graph);
        cr_expect_eq(dx_graph_value_count(graph), 3);
        cr_expect_eq(dx_graph_node_count(graph) + dx_graph_requirement_count(graph), 0);
        cr_expect_eq(dx_graph_diagnostic_count(graph), 0);
        cr_expect_null(dx_type_contents(dx_value_type(target)).items);
    }
    EXPECT_TEXT(type_of(ADD_NODE(graph, "y", "Relu", NULL, x)), "float32[n]");
}

Test(graph, a_commit_keeps_it)
{
    dx_graph_try(graph);
    const dx_node *node = ADD_SCRIPT(graph, "x: float32[n]", "y = max(x)");
    dx_graph_commit(graph);
    dx_graph_rollback(graph);
    EXPECT_TEXT(outcome_text(graph, node), "float32[] if n >= 1");
    cr_expect_eq(dx_graph_assume(graph, parsed("n == 0")), DX_ERR_CONTRADICTION);
}

static void expect_conflict(const char *note, const char *other_node)
{
    cr_assert_eq(dx_graph_diagnostic_count(graph), 1);
    EXPECT_TEXT(dx_graph_diagnostic(graph, 0)->note, note);
    EXPECT_TEXT(dx_node_name(dx_graph_diagnostic(graph, 0)->other_node), other_node);
}

Test(graph, conflicting_bounds_name_both_nodes)
{
    ADD_SCRIPT(graph, "x: float32[n]", "z: float32[m]", "one := int64[]=9", "other = max(z)",
               "first = Gather(x one)", "w: float32[1]", "second = broadcast_to(w) shape=[5 - n]");
    expect_conflict("requires n <= 5, but an earlier node requires n >= 10", "first");
}

Test(graph, a_conflict_is_found_through_sizes_that_became_constant)
{
    ADD_SCRIPT(graph, "x: float32[n]", "three: float32[3]", "eight: float32[8]", "first = MatMul(x three)",
               "twice = Concat(x x) axis=0", "y = Relu(twice)", "second = MatMul(y eight)");
    expect_conflict("requires n == 4, but an earlier node requires n == 3", "first");
}

Test(graph, an_error_that_no_size_avoids_blames_no_other_node)
{
    ADD_SCRIPT(graph, "x: float32[n]", "three: float32[3]", "seven: float32[7]", "first = MatMul(x three)",
               "twice = Concat(x x) axis=0", "second = MatMul(twice seven)");
    expect_conflict("NULL", "NULL");
}

Test(graph, an_assumption_can_be_the_cause)
{
    ADD_SCRIPT(graph, "x: float32[n]", "assume n == 3", "four: float32[4]", "y = MatMul(x four)");
    expect_conflict("requires n == 4, but n == 3 is assumed", "NULL");
}

Test(graph, declarations_are_claims)
{
    const dx_value *x = add_input(graph, "x", "float32[n, 8]");
    const dx_value *y = ADD_NODE(graph, "y", "Relu", NULL, x), *z = ADD_NODE(graph, "z", "Relu", NULL, y);
    dx_graph_declare(graph, y, dx_type_parse(ctx, "float32[1, other]"));
    cr_expect_eq(dx_graph_diagnostic_count(graph), 0);
    dx_graph_declare(graph, y, dx_type_parse(ctx, "float32[n, 9]"));
    dx_graph_declare(graph, z, dx_type_parse(ctx, "float32[n, 9]"));
    cr_assert_eq(dx_graph_diagnostic_count(graph), 1);
    EXPECT_TEXT(dx_graph_diagnostic(graph, 0)->message,
                "`y` is declared as float32[n, 9], but it is float32[n, 8]");
    EXPECT_TEXT(type_of(y), "float32[n, 8]");

    const dx_value *after =
        ADD_NODE(graph, "after", "Relu", NULL, ADD_NODE(graph, "odd", "Mystery", NULL, x));
    dx_graph_declare(graph, after, dx_type_parse(ctx, "float16[n, other]"));
    EXPECT_TEXT(type_of(after), "float16[n, u0]");
}

Test(graph, a_formula_that_keeps_growing_gives_way_to_a_symbol)
{
    const dx_value *x = add_input(graph, "x", "float32[n]");
    for (int i = 0; i < 2000; i++)
        x = ADD_NODE(graph, "x", "Concat", "axis=0", x, x);
    cr_assert_eq(dx_graph_finish(graph), DX_OK, "%s", dx_ctx_message(ctx));
    cr_expect_lt(strlen(type_text(ctx, dx_value_type(x))), 100);
    cr_assert_eq(dx_graph_diagnostic_count(graph), 1);
    EXPECT_TEXT(dx_graph_diagnostic(graph, 0)->code, "formula-too-large");
}

Test(graph, a_symbol_that_stands_in_again_after_a_rollback_warns_again)
{
    dx_ctx_set_limit(ctx, DX_LIMIT_FORMULA_SIZE, 2);
    const dx_value *x = add_input(graph, "x", "float32[n]"), *z = add_input(graph, "z", "float32[m]");
    for (int attempt = 0; attempt < 2; attempt++) {
        dx_graph_try(graph);
        EXPECT_TEXT(type_of(ADD_NODE(graph, "y", "Concat", "axis=0", x, z)), "float32[u0]");
        cr_assert_eq(dx_graph_diagnostic_count(graph), 1, "in attempt %d", attempt);
        EXPECT_TEXT(dx_graph_diagnostic(graph, 0)->code, "formula-too-large");
        dx_graph_rollback(graph);
    }
}

Test(graph, its_program_checks_assumptions_and_requirements)
{
    const dx_node *node = ADD_SCRIPT(graph, "x: float32[2*n + 1]", "z: float32[m]", "free: float32",
                                     "assume n <= 10", "top = max(z)", "y = Concat(x z) axis=0");
    dx_program_builder *builder = dx_graph_program(graph);
    const size_t slot =
        dx_program_add_result(builder, dx_type_dims(dx_value_type(dx_node_output(node, 0))).items[0]);
    dx_program *program = dx_program_compile(builder);
    int64_t slots[64], x = 7, z = 5;
    cr_assert(program && dx_program_slot_count(program) <= DX_COUNT(slots));
    const int64_t *shapes[] = {&x, &z, NULL};
    const char *why = NULL;
    cr_expect(dx_program_run(program, shapes, slots, &why) == DX_OK && slots[slot] == 12);
    z = 0;
    cr_expect(dx_program_run(program, shapes, slots, &why) == DX_ERR_SHAPE && strstr(why, "top"));
    z = 1, x = 23;
    cr_expect(dx_program_run(program, shapes, slots, &why) == DX_ERR_SHAPE && strstr(why, "n <= 10"));
    dx_program_free(program);
}
