/* Reading a graph: its subgraphs, the uses of its values and the attributes of its nodes. */
#include "dimexpr/buffer.h"
#include "dimexpr/context_internal.h"
#include "tests/infer/graph_fixture.h"
#include "tests/infer/script.h"

#include <dimexpr/import.h>

TestSuite(subgraphs, .init = open_graph, .fini = close_ctx);

static const char *or_none(const dx_expr *formula)
{
    return formula ? shown(formula) : "none";
}

/* Returns "OWNER.NAME if CONDITION x TRIPS: VALUE TYPE, ..." for one subgraph of the finished graph. */
static const char *described(size_t index)
{
    dx_graph_finish(graph);
    const dx_subgraph *subgraph = dx_graph_subgraph(graph, index);
    cr_assert_eq(dx_subgraph_index(subgraph), index);
    dxi_buffer text = {.arena = &ctx->arena};
    dxi_append_format(&text, "%s.%s if %s x %s:", dx_node_name(dx_subgraph_owner(subgraph)),
                      dx_subgraph_name(subgraph), or_none(dx_subgraph_condition(subgraph)),
                      or_none(dx_subgraph_trips(subgraph)));
    for (size_t i = 0; i < dx_subgraph_value_count(subgraph); i++) {
        const dx_value *value = dx_subgraph_value(subgraph, i);
        cr_expect_eq(dx_value_parent(value), subgraph);
        dxi_append_format(&text, "%s %s %s", i ? "," : "", dx_value_name(value),
                          dx_type_print(ctx, dx_value_type(value)));
    }
    return dxi_buffer_text(&text);
}

/* Returns "NODE:INDEX" for each reader, and "SUBGRAPH>INDEX" where the value is an output. */
static const char *uses_of(const dx_value *value)
{
    dxi_buffer text = {.arena = &ctx->arena};
    for (const dx_use *use = dx_value_first_use(value); use; use = dx_use_next(use)) {
        const dx_node *node = dx_use_node(use);
        const size_t index = dx_use_index(use);
        cr_expect_eq(node ? dx_node_input(node, index) : dx_subgraph_output(dx_use_parent(use), index),
                     value);
        dxi_append_format(&text, "%s%s%s%zu", text.length ? " " : "",
                          node ? dx_node_name(node) : dx_subgraph_name(dx_use_parent(use)), node ? ":" : ">",
                          index);
    }
    return dxi_buffer_text(&text);
}

// clang-format off
#define LONG "size := int64[]=n", "four := int64[]=4", "c = Greater(size four)"
#define GROW "trips := int64[]=t", "steps: float32[t]", \
    "y = Loop(trips _ x)", "{ body i go a -> go b", "b = Concat(a x) axis=0", "}"

Test(subgraphs, branches_stay_with_their_conditions)
{
    const dx_node *node = ADD_SCRIPT(graph, "x: float32[n]", LONG, "y = If(c)",
        "{ then_branch -> a", "a = Concat(x x) axis=0", "}", "{ else_branch -> x", "}");
    EXPECT_TEXT(described(1), "y.then_branch if n >= 5 x none: a float32[2*n]");
    EXPECT_TEXT(described(2), "y.else_branch if n <= 4 x none:");
    cr_expect(dx_graph_subgraph_count(graph) == 3 && dx_node_subgraph_count(node) == 2);
    cr_expect(dx_node_subgraph(node, 0) == dx_graph_subgraph(graph, 1) && !dx_node_subgraph(node, 2));
    cr_expect(dx_graph_node_count(graph) == 2 && dx_graph_total_node_count(graph) == 3);
    cr_expect_eq(dx_node_parent(dx_subgraph_node(dx_node_subgraph(node, 0), 0)), dx_node_subgraph(node, 0));
    EXPECT_TEXT(uses_of(dx_graph_input(graph, 0)), "a:0 a:1 else_branch>0");
}

Test(subgraphs, a_branch_that_is_never_taken_is_there_but_not_inferred)
{
    ADD_SCRIPT(graph, "x: float32[n]", "assume n <= 2", LONG, "y = If(c)",
        "{ then_branch -> a", "w = Mystery(x)", "a = If(c)",
            "{ then_branch -> p", "p = sum(x) axes=[7]", "}", "{ else_branch -> x", "}", "}",
        "{ else_branch -> b", "b = Relu(x)", "}");
    EXPECT_TEXT(described(1), "y.then_branch if False x none: w unknown, a unknown");
    EXPECT_TEXT(described(2), "a.then_branch if none x none: p unknown");
    EXPECT_TEXT(described(4), "y.else_branch if True x none: b float32[n]");
    cr_expect(!dx_subgraph_is_inferred(dx_graph_subgraph(graph, 2)) && dx_subgraph_is_inferred(dx_graph_subgraph(graph, 4)));
    cr_expect_eq(dx_graph_diagnostic_count(graph), 0);
}

Test(subgraphs, so_is_the_body_of_an_operator_with_no_rule)
{
    ADD_SCRIPT(graph, "x: float32[n]", "y = Mystery(x)", "{ step a -> b", "b = Add(a x)", "}");
    EXPECT_TEXT(described(1), "y.step if none x none: a unknown, b unknown");
    EXPECT_TEXT(uses_of(dx_graph_input(graph, 0)), "y:0 b:1");
}

Test(subgraphs, a_branch_that_is_never_taken_does_not_use_up_the_limit_on_nodes)
{
    dx_ctx_set_limit(ctx, DX_LIMIT_NODES, 4);
    ADD_SCRIPT(graph, "x: float32[n]", "no := bool[]=0", "trips: int64[]", "y = Loop(trips _ x)", "{ body i go a -> go b",
        "b = If(no)", "{ then_branch -> r", "p = Neg(a)", "q = Neg(p)", "r = Neg(q)", "}",
            "{ else_branch -> c", "c = Concat(a x) axis=0", "}", "}");
    cr_expect_eq(dx_graph_finish(graph), DX_OK, "%s", dx_ctx_message(ctx));
    cr_expect_eq(dx_graph_total_node_count(graph), 6);
}

Test(subgraphs, a_later_requirement_decides_a_branch)
{
    ADD_SCRIPT(graph, "x: float32[n]", LONG, "y = If(c)",
        "{ then_branch -> a", "a = Relu(x)", "}", "{ else_branch -> b", "b = Neg(x)", "}",
        "three: float32[3]", "z = MatMul(x three)");
    EXPECT_TEXT(described(1), "y.then_branch if False x none: a float32[n]");
    EXPECT_TEXT(described(2), "y.else_branch if True x none: b float32[3]");
}

Test(subgraphs, a_requirement_of_a_branch_simplifies_only_that_branch)
{
    ADD_SCRIPT(graph, "x: float32[n]", "c: bool[]", "three: float32[3]", "y = If(c)",
        "{ then_branch -> a", "a = Relu(x)", "d = MatMul(a three)", "}", "{ else_branch -> b", "b = Neg(x)", "}");
    EXPECT_TEXT(described(1), "y.then_branch if none x none: a float32[3], d float32[]");
    EXPECT_TEXT(described(2), "y.else_branch if none x none: b float32[n]");
    cr_expect_eq(dx_facts_decide(dx_graph_facts(graph), parsed("n == 3")), DX_MAYBE);
    cr_assert(dx_subgraph_requirement_count(dx_graph_subgraph(graph, 1)) == 1 && dx_graph_requirement_count(graph) == 0);
    EXPECT_TEXT(shown(dx_subgraph_requirement(dx_graph_subgraph(graph, 1), 0)->condition), "n == 3");
    cr_expect_null(dx_subgraph_requirement(dx_graph_subgraph(graph, 2), 0));

    dx_graph_assume(graph, parsed("n == 3"));
    dx_graph_finish(graph);
    cr_expect_eq(dx_subgraph_requirement_count(dx_graph_subgraph(graph, 1)), 0);
}

Test(subgraphs, a_size_is_not_respelled_as_one_that_only_a_deeper_body_defines)
{
    ADD_SCRIPT(graph, "x: float32[n]", "z: float32[m]", "c: bool[]", "size := int64[]=n", "outer = If(c)", "{ then_branch -> x",
        "y = Loop(size _ x)", "{ body i go a -> go b", "b = Add(x z)", "}", "}", "{ else_branch -> x", "}");
    dx_graph_finish(graph);
    /* With no trips, the sizes need not broadcast. */
    const dx_expr *size = dx_type_dims(dx_value_type(dx_subgraph_value(dx_graph_subgraph(graph, 1), 0))).items[0];
    EXPECT_TEXT(shown(dx_evaluate(ctx, size, (const dx_expr *[]){parsed("n"), parsed("m")}, (const dx_expr *[]){parsed("0"), parsed("5")}, 2)), "0");
}

Test(subgraphs, a_loop_keeps_its_last_run_alone)
{
    ADD_SCRIPT(graph, "x: float32[n]", GROW);
    EXPECT_TEXT(described(1), "y.body if t >= 1 x t: i int64[], go bool[], a float32[i0*n + n], b float32[n*(i0 + 2)]");
    const dx_subgraph *body = dx_graph_subgraph(graph, 1);
    EXPECT_TEXT(shown(dx_subgraph_iteration(body)), "i0");
    cr_expect(dx_graph_subgraph_count(graph) == 2 && dx_subgraph_input_count(body) == 3);
    cr_expect(!dx_value_is_constant(dx_subgraph_input(body, 2)) && dx_value_is_constant(dx_graph_value(graph, 1)));
    EXPECT_TEXT(uses_of(dx_graph_input(graph, 0)), "y:2 b:1");
    EXPECT_TEXT(uses_of(dx_subgraph_input(body, 1)), "body>0");
}

Test(subgraphs, every_kind_of_loop_has_a_trip_count)
{
    ADD_SCRIPT(graph, "x: float32[s, t]", "xs: list(float32[2], k)", "go: bool[]", "lengths: int64[s]",
        "p = Scan(x) num_scan_inputs=1", "{ body a -> a", "}",
        "q = Scan@8(_ x) num_scan_inputs=1", "{ body a -> a", "}",
        "r = SequenceMap(xs)", "{ body a -> a", "}",
        "w = Loop(_ go x)", "{ body i on a -> go a", "}");
    static const char *const trips[] = {"s", "s*t", "k", "u4"};
    for (size_t i = 0; i < DX_COUNT(trips); i++)
        EXPECT_TEXT(shown(dx_subgraph_trips(dx_graph_subgraph(graph, i + 1))), trips[i]);
}

Test(subgraphs, a_rollback_takes_back_subgraphs_and_uses)
{
    const dx_value *x = add_input(graph, "x", "float32[n]"), *flag = add_input(graph, "c", "bool[]");
    ADD_NODE(graph, "kept", "Relu", NULL, x);
    dx_graph_try(graph);
    dx_graph_add_output(graph, x);
    dx_graph_try(graph);
    ADD_NODE(graph, "inner", "Where", NULL, flag, x, x);
    dx_graph_commit(graph);
    ADD_SCRIPT(graph, "x: float32[n]", GROW);
    EXPECT_TEXT(uses_of(x), "kept:0 >0 inner:1 inner:2");
    dx_graph_rollback(graph);
    ADD_NODE(graph, "later", "Neg", NULL, x);
    EXPECT_TEXT(uses_of(x), "kept:0 later:0");
    EXPECT_TEXT(uses_of(flag), "");
    cr_expect_eq(dx_graph_subgraph_count(graph), 1);
}
// clang-format on

Test(subgraphs, a_value_is_seen_only_while_its_subgraph_is_open)
{
    ADD_SCRIPT(graph, "x: float32[n]", GROW);
    const dx_value *inner = dx_subgraph_output(dx_graph_subgraph(graph, 1), 1);
    ADD_NODE(graph, "leak", "Relu", NULL, inner);
    expect_failure(DX_ERR_ARGUMENT, "`b` is of another graph, or of a body that has ended");
    dx_graph_add_output(dx_graph_new(ctx), dx_graph_input(graph, 0));
    expect_failure(DX_ERR_ARGUMENT, "another graph");
    dx_graph_declare(graph, inner, dx_unknown_type(ctx));
    expect_failure(DX_ERR_ARGUMENT, "its own subgraph");
    dx_graph_try(graph);
    dx_graph_declare(graph, dx_graph_input(graph, 0), dx_unknown_type(ctx));
    expect_failure(DX_ERR_ARGUMENT, "and trial");
}

static void divide_by_zero(void *payload, dx_graph *within, const dx_value *const *arguments,
                           const dx_value **results)
{
    (void)payload;
    results[0] = ADD_NODE(within, "before", "Relu", NULL, arguments[0]);
    dx_floordiv(ctx, parsed("n"), parsed("0"));
}

Test(subgraphs, a_body_that_fails_halfway_leaves_nothing_behind)
{
    const dx_value *x = add_input(graph, "x", "float32[n, 2]");
    dx_node *node = node_from_text(graph, "Scan", &x, 1, "num_scan_inputs=1");
    dx_node_set_body(node, "body", 1, 1, divide_by_zero, NULL);
    cr_expect_eq(dx_node_infer(node, NULL, 1), DX_ERR_SHAPE);
    cr_expect(dx_graph_finish(graph) == DX_OK && dx_graph_subgraph_count(graph) == 1 &&
              !dx_node_subgraph(node, 0));
}

static void join(void *axis, dx_graph *within, const dx_value *const *arguments, const dx_value **results)
{
    results[0] = ADD_NODE(within, "joined", "Concat", axis, arguments[0], arguments[0]);
}

Test(subgraphs, a_call_is_inlined_and_stays)
{
    const dx_value *x = add_input(graph, "x", "float32[n]");
    dx_node *call = dx_node_new(graph, "Concat", &x, 1);
    dx_node_set_name(call, "call");
    cr_assert_eq(dx_node_infer_call(call, join, "axis=0", NULL, 2), DX_OK);
    EXPECT_TEXT(described(1), "call. if True x none: joined float32[2*n]");
    EXPECT_TEXT(outcome_text(graph, call), "float32[2*n]; unknown");
    EXPECT_TEXT(uses_of(x), "call:0 joined:0 joined:1");
    cr_expect(!dx_node_has_builtin_rule(call) &&
              dx_node_has_builtin_rule(dx_subgraph_node(dx_node_subgraph(call, 0), 0)));
    cr_expect_eq(dx_node_infer_call(dx_node_new(graph, "f", &x, 1), join, "axis=1", NULL, 1), DX_ERR_SHAPE);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

Test(subgraphs, a_node_lists_its_attributes_and_version)
{
    dx_node *node =
        node_from_text(graph, "Mystery@7", NULL, 0,
                       "a=1; b=[1, 2]; c=0.5; d=[0.5, 2.0]; e='x'; f=['x', 'y']; g=[n, 3]; h=int64[1]=7");
    cr_assert(dx_node_attr_count(node) == 8 && dx_node_version(node) == 7);
    for (size_t i = 0; i < 8; i++) {
        cr_expect_eq(dx_node_attr_name(node, i)[0], "abcdefgh"[i]);
        cr_expect_eq(dx_node_attr_kind(node, dx_node_attr_name(node, i)), DX_ATTR_INT + i);
    }
    cr_expect(!dx_node_attr_name(node, 8) && dx_node_attr_kind(node, "z") == DX_ATTR_ABSENT);
    cr_expect(dx_node_floats(node, "c").items[0] == 0.5 && dx_node_floats(node, "d").items[1] == 2);
    EXPECT_TEXT(dx_node_strings(node, "e").items[0], "x");
    EXPECT_TEXT(dx_node_strings(node, "f").items[1], "y");
    EXPECT_TEXT(shown(dx_node_exprs(node, "g").items[0]), "n");
    EXPECT_TEXT(type_text(ctx, dx_node_type(node, "h")), "int64[1]=7");
    cr_expect(!dx_node_floats(node, "b").items && !dx_node_strings(node, "a").items &&
              !dx_node_exprs(node, "b").items && !dx_node_type(node, "g"));
}

Test(subgraphs, accessors_accept_null)
{
    cr_expect(!dx_graph_subgraph(NULL, 0) && !dx_graph_total_node_count(NULL) &&
              !dx_graph_current_subgraph(NULL));
    cr_expect(!dx_subgraph_name(NULL) && !dx_subgraph_owner(NULL) && !dx_subgraph_is_inferred(NULL) &&
              !dx_subgraph_input(NULL, 0));
    cr_expect(!dx_subgraph_condition(NULL) && !dx_subgraph_trips(NULL) && !dx_subgraph_iteration(NULL) &&
              !dx_subgraph_index(NULL));
    cr_expect(!dx_value_first_use(NULL) && !dx_use_next(NULL) && !dx_use_parent(NULL) && !dx_use_index(NULL));
    cr_expect(!dx_node_subgraph(NULL, 0) && !dx_node_attr_name(NULL, 0) && !dx_node_version(NULL) &&
              !dx_node_parent(NULL));
    cr_expect(!dx_value_parent(NULL) && !dx_value_is_constant(NULL) && !dx_value_type_to_declare(NULL));
}
