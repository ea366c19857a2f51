#include "tests/infer/script.h"

TestSuite(control_flow, .init = open_ctx, .fini = close_ctx);

// clang-format off
#define CHOOSE_BY(flag, then_line, else_line) \
    flag, "y = If(c)", "{ then_branch -> a", then_line, "}", "{ else_branch -> b", else_line, "}"
#define LONG "size := int64[]=n", "four := int64[]=4", "c = Greater(size four)"
#define BY_DATA "c: bool[]"

Test(control_flow, facts_decide_a_branch)
{
    EXPECT_SCRIPT("float32[2*n]", "x: float32[n]", "assume n >= 9",
                  CHOOSE_BY(LONG, "a = Concat(x x) axis=0", "b = Transpose(x) perm=[1, 0]"));
    EXPECT_SCRIPT("error: axis 1 does not exist in a tensor of rank 1", "x: float32[n]", "assume n <= 2",
                  CHOOSE_BY(LONG, "a = Relu(x)", "b = sum(x) axes=[1]"));
}

Test(control_flow, sizes_choose_between_branches)
{
    EXPECT_SCRIPT("float32[2*n if n >= 5 else n]", "x: float32[n]",
                  CHOOSE_BY(LONG, "a = Concat(x x) axis=0", "b = Relu(x)"));
    EXPECT_SCRIPT("float32[min(n, 4)]", "x: float32[n]", "w: float32[4]",
                  CHOOSE_BY(LONG, "a = Relu(w)", "b = Relu(x)"));
    EXPECT_SCRIPT("int64[]=max(n, 4)", "x: float32[n]", CHOOSE_BY(LONG, "a = Identity(size)", "b = Identity(four)"));
    EXPECT_SCRIPT("float32[] if n >= 5 else float32[n]", "x: float32[n]", CHOOSE_BY(LONG, "a = sum(x)", "b = Relu(x)"));
}

Test(control_flow, a_requirement_holds_only_under_its_branch)
{
    EXPECT_SCRIPT("float32[] if m >= 1 or n <= 4", "x: float32[n]", "z: float32[m]",
                  CHOOSE_BY(LONG, "a = max(z)", "b = sum(z)"));
    EXPECT_SCRIPT("float32[]", "z: float32[m]", CHOOSE_BY(BY_DATA, "a = max(z)", "b = sum(z)"));
    EXPECT_SCRIPT("float32[] if m >= 1", "z: float32[m]", CHOOSE_BY(BY_DATA, "a = max(z)", "b = min(z)"));
}

Test(control_flow, a_branch_that_cannot_run)
{
    EXPECT_SCRIPT("float32[n] if n <= 4", "x: float32[n]", CHOOSE_BY(LONG, "a = sum(x) axes=[1]", "b = Relu(x)"));
    EXPECT_SCRIPT("float32[n] warning: axis 1 does not exist in a tensor of rank 1", "x: float32[n]",
                  CHOOSE_BY(BY_DATA, "a = Relu(x)", "b = sum(x) axes=[1]"));
    EXPECT_SCRIPT("error: axis 2 does not exist in a tensor of rank 1", "x: float32[n]",
                  CHOOSE_BY(BY_DATA, "a = sum(x) axes=[2]", "b = sum(x) axes=[1]"));
    EXPECT_SCRIPT("error: the branches give output 0 different dtypes: float32 and bool", "x: float32[n]",
                  CHOOSE_BY(BY_DATA, "a = sum(x)", "b = any(x)"));
}

Test(control_flow, data_chooses_a_size_between_those_of_the_branches)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_node *node = ADD_SCRIPT(graph, "x: float32[n, 3]",
                                     CHOOSE_BY(BY_DATA, "a = Concat(x x) axis=0", "b = Relu(x)"));
    EXPECT_TEXT(outcome_text(graph, node), "float32[u0, 3]");
    cr_expect_eq(dx_facts_decide(dx_graph_facts(graph), parsed("n <= u0 and u0 <= 2*n")), DX_YES);
    cr_expect_eq(dx_graph_node_count(graph), 1);
    cr_expect_eq(dx_graph_value_count(graph), 3);
}

#define FOR_T "trips := int64[]=t", "yes := bool[]=1", "steps: float32[t]"

Test(control_flow, carried_sizes_stay_grow_or_settle)
{
    EXPECT_SCRIPT("float32[n, 2]; float32[t, n]", FOR_T, "x: float32[n, 2]",
                  "y rows = Loop(trips yes x)", "{ body i go a -> go b c", "b = Relu(a)", "c = sum(a) axes=[1]", "}");
    EXPECT_SCRIPT("float32[k*t + n]", FOR_T, "x: float32[n]", "more: float32[k]",
                  "y = Loop(trips _ x)", "{ body i go a -> go b", "b = Concat(a more) axis=0", "}");
    EXPECT_SCRIPT("float32[1 if t == 0 else 8]", FOR_T, "x: float32[1]", "wide: float32[8]",
                  "y = Loop(trips yes x)", "{ body i go a -> go b", "b = Add(a wide)", "}");
    EXPECT_SCRIPT("int64[]=4*t + 4", FOR_T, "four := int64[]=4",
                  "y = Loop(trips yes four)", "{ body i go a -> go b", "b = Add(a four)", "}");
}

Test(control_flow, what_does_not_grow_steadily_is_unknown)
{
    EXPECT_SCRIPT("float32[u2, 3]", FOR_T, "x: float32[n, 3]",
                  "y = Loop(trips yes x)", "{ body i go a -> go b", "b = Concat(a a) axis=0", "}");
    EXPECT_SCRIPT("float32", FOR_T, "x: float32[n]", "zero := int64[1]=0",
                  "y = Loop(trips yes x)", "{ body i go a -> go b", "b = Unsqueeze(a zero)", "}");
}

Test(control_flow, a_counter_gives_the_trips_of_a_while_loop)
{
#define WHILE_BELOW(limit, step) "x: float32[n]", "zero := int64[]=0", "end := int64[]=n", step, limit, \
    "start = Less(zero end)", "last all = Loop(most start zero)", "{ body i go a -> more b x", "b = Add(a step)", \
    "more = Less(b end)", "}"
    EXPECT_SCRIPT("int64[]=n; float32[n, n]", WHILE_BELOW("most := int64[]=9223372036854775807", "step := int64[]=1"));
    EXPECT_SCRIPT("int64[]=min(n, 5); float32[min(n, 5), n]", WHILE_BELOW("most := int64[]=5", "step := int64[]=1"));
    EXPECT_SCRIPT("int64[]=3*((n + 2) // 3); float32[(n + 2) // 3, n]",
                  WHILE_BELOW("most := int64[]=9223372036854775807", "step := int64[]=3"));
}

Test(control_flow, a_counter_may_count_down_or_never_arrive)
{
#define FROM_N(compare, step) "x: float32[n]", "zero := int64[]=0", "from := int64[]=n", "yes := bool[]=1", step, \
    "last all = Loop(_ yes from)", "{ body i go a -> more b x", "b = Sub(a step)", compare, "}"
    EXPECT_SCRIPT("int64[]=n - max(n, 1); float32[max(n, 1), n]", FROM_N("more = Greater(b zero)", "step := int64[]=1"));
    EXPECT_SCRIPT("int64[]=-1; float32[n + 1, n]", FROM_N("more = GreaterOrEqual(b zero)", "step := int64[]=1"));
    EXPECT_SCRIPT("int64[]=n - u1; float32[u1, n]", FROM_N("more = Equal(b zero)", "step := int64[]=1"));
    EXPECT_SCRIPT("int64[]=n - u1; float32[u1, n]", FROM_N("more = Less(b zero)", "step := int64[]=1"));
}

Test(control_flow, trips_are_unknown_unless_a_counter_decides_them)
{
#define STACK_X(loop, condition) FOR_T, "x: float32[n]", "end := int64[]=n", loop, \
    "{ body i go -> more x", "square = Mul(i i)", condition, "}"
    EXPECT_SCRIPT("float32[u1, n]", STACK_X("all = Loop(_ yes)", "more = Less(square end)"));
    /* With no condition given, the specification and runtimes disagree. */
    EXPECT_SCRIPT("float32[u1, n]", STACK_X("all = Loop(trips _)", "more = Less(i end)"));
}

Test(control_flow, what_is_stacked_must_have_one_shape)
{
    EXPECT_SCRIPT("float32[t, 0] if t <= 1", FOR_T, "zero := int64[1]=0",
                  "y = Loop(trips yes)", "{ body i go -> go row", "size = Unsqueeze(i zero)", "row = ConstantOfShape(size)", "}");
}

Test(control_flow, a_body_must_fit_its_node)
{
    EXPECT_SCRIPT("error: `body` must give the condition and the 2 values that the loop carries", FOR_T,
                  "y = Loop(trips yes steps steps)", "{ body i go a b -> go a", "}");
    EXPECT_SCRIPT("error: `body` must have 3 outputs, not 2", FOR_T,
                  "y z = Loop(trips yes steps)", "{ body i go a -> go a", "}");
    EXPECT_SCRIPT("error: the body must give a tensor to be stacked, not list(float32[t], 1)", FOR_T,
                  "y = Loop(trips yes)", "{ body i go -> go xs", "xs = SequenceConstruct(steps)", "}");
    EXPECT_SCRIPT("error: attribute `scan_input_axes` must have 1 items, not 2", "x: float32[s]",
                  "y = Scan(x) num_scan_inputs=1; scan_input_axes=[0, 0]", "{ body a -> a", "}");
    EXPECT_SCRIPT("error: axis 1 does not exist in a tensor of rank 1", "x: float32[s]",
                  "y = Scan(x) num_scan_inputs=1; scan_input_axes=[1]", "{ body a -> a", "}");
    EXPECT_SCRIPT("error: `num_scan_inputs` does not fit the inputs and the body's outputs", "x: float32[s]",
                  "y = Scan(x x x) num_scan_inputs=1", "{ body a b c -> a", "}");
}

Test(control_flow, the_first_of_two_counters_stops_a_loop)
{
    EXPECT_SCRIPT("int64[]=min(n, 5)", "x: float32[n]", "zero := int64[]=0", "one := int64[]=1", "five := int64[]=5",
                  "end := int64[]=n", "start = Less(zero end)", "last = Loop(_ start zero)", "{ body i go a -> more b",
                  "b = Add(a one)", "early = Less(b five)", "inside = Less(b end)", "more = And(early inside)", "}");
}

Test(control_flow, data_may_stop_a_loop_early)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_node *node = ADD_SCRIPT(graph, FOR_T, "x: float32[n]", "one: float32[1]", "y = Loop(trips yes x)",
                                     "{ body i go a -> more b", "b = Concat(a one) axis=0", "more = any(b)", "}");
    EXPECT_TEXT(outcome_text(graph, node), "float32[n + u1]");
    cr_expect_eq(dx_facts_decide(dx_graph_facts(graph), parsed("u1 <= t")), DX_YES);
    cr_expect_eq(dx_facts_decide(dx_graph_facts(graph), parsed("u1 == t")), DX_MAYBE);
}

/* At n = 2 and m = 3 the first Add fails. The size that it gives, broadcast(m, n), must not hide that. */
Test(control_flow, a_guess_does_not_assume_what_the_first_iteration_requires)
{
    dx_graph *graph = dx_graph_new(ctx);
    ADD_SCRIPT(graph, "x: float32[n]", "z: float32[m]", "trips := int64[]=n",
               "y = Loop(trips _ x)", "{ body i go a -> go b", "b = Add(a z)", "}");
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "n == 0 or m == n or m == 1 or n == 1");
}

Test(control_flow, a_body_requires_things_of_the_iterations_that_run)
{
    EXPECT_SCRIPT("float32[t, 8] if t <= 512", FOR_T, "table: float32[512, 8]",
                  "y = Loop(trips yes)", "{ body i go -> go row", "row = Gather(table i)", "}");
    EXPECT_SCRIPT("float32[t] if t == 0 or n >= 1", FOR_T, "x: float32[n]",
                  "y = Loop(trips yes)", "{ body i go -> go top", "top = max(x)", "}");
    EXPECT_SCRIPT("float32[n] if t == 0", FOR_T, "x: float32[n]",
                  "y = Loop(trips yes x)", "{ body i go a -> go b", "b = sum(a) axes=[1]", "}");
    EXPECT_SCRIPT("error: axis 1 does not exist in a tensor of rank 1", FOR_T, "assume t >= 1", "x: float32[n]",
                  "y = Loop(trips yes x)", "{ body i go a -> go b", "b = sum(a) axes=[1]", "}");
    EXPECT_SCRIPT("error: `body` must have 3 inputs, not 2", FOR_T,
                  "y = Loop(trips yes steps)", "{ body i go -> go steps", "}");
}

Test(control_flow, a_size_is_defined_where_the_loop_does_not_run)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_node *node = ADD_SCRIPT(graph, FOR_T, "x: float32[n]", "z: float32[m]", "y = Loop(trips yes x)",
                                     "{ body i go a -> go b", "w = Add(x z)", "b = Concat(a w) axis=0", "}");
    dx_graph_finish(graph);
    const dx_expr *symbols[] = {parsed("t"), parsed("n"), parsed("m")}, *values[] = {parsed("0"), parsed("2"), parsed("3")};
    const dx_expr *size = dx_type_dims(dx_value_type(dx_node_output(node, 0))).items[0];
    EXPECT_TEXT(shown(dx_evaluate(ctx, size, symbols, values, 3)), "2");
}

Test(control_flow, loops_nest_and_fill_sequences)
{
    EXPECT_SCRIPT("float32[n*t + n]", FOR_T, "x: float32[n]", "size := int64[]=n", "one: float32[1]",
                  "y = Loop(trips yes x)", "{ body i go a -> go b",
                  "  b = Loop(size yes a)", "  { body j on c -> on d", "    d = Concat(c one) axis=0", "  }", "}");
    EXPECT_SCRIPT("float32[n, t] if t >= 1", FOR_T, "x: float32[n]", "none = SequenceEmpty()",
                  "all = Loop(trips yes none)", "{ body i go a -> go b", "b = SequenceInsert(a x)", "}",
                  "y = ConcatFromSequence(all) axis=1; new_axis=1");
}

Test(control_flow, scan)
{
    EXPECT_SCRIPT("float32[n]; float32[n, t]", "start: float32[n]", "x: float32[n, t]",
                  "last all = Scan(start x) num_scan_inputs=1; scan_input_axes=[-1]; scan_output_axes=[1]",
                  "{ body a row -> b b", "b = Add(a row)", "}");
    EXPECT_SCRIPT("float32[b, 2]; float32[b, t, 2]", "start: float32[b, 2]", "x: float32[b, t, 2]",
                  "last all = Scan@8(_ start x) num_scan_inputs=1", "{ body a row -> c c", "c = Add(a row)", "}");
    EXPECT_SCRIPT("float32; float32[u1, 3]", "x: float32", "z: float32[3]",
                  "rows copies = Scan(x) num_scan_inputs=1", "{ body a -> a z", "}");
    /* Shorter sequences are padded. */
    EXPECT_SCRIPT("float32[b, t]", "lengths: int64[b]", "x: float32[b, t]",
                  "y = Scan@8(lengths x) num_scan_inputs=1", "{ body a -> a", "}");
    EXPECT_SCRIPT("float32[s] if s == t", "x: float32[s]", "z: float32[t]",
                  "y = Scan(x z) num_scan_inputs=2", "{ body a b -> c", "c = Add(a b)", "}");
    EXPECT_SCRIPT("error: `num_scan_inputs` does not fit the inputs and the body's outputs", "x: float32[s]",
                  "y = Scan(x) num_scan_inputs=2", "{ body a -> a", "}");
}

Test(control_flow, sequence_map)
{
    EXPECT_SCRIPT("list(float32[?, 4], 2); list(float32[4], 2)", "xs: {float32[n, 4] | float32[m, 4]}", "w: float32[4]",
                  "ys sums = SequenceMap(xs w)", "{ body x b -> y s", "y = Add(x b)", "s = sum(x) axes=[0]", "}");
}
// clang-format on

static void nest_forever(void *payload, dx_graph *graph, const dx_value *const *arguments,
                         const dx_value **results)
{
    (void)arguments;
    const dx_value *flag = payload;
    dx_node *node = dx_node_new(graph, "If", &flag, 1);
    dx_node_set_body(node, "then_branch", 0, 1, nest_forever, payload);
    dx_node_set_body(node, "else_branch", 0, 1, nest_forever, payload);
    dx_node_infer(node, NULL, 1);
    results[0] = dx_node_output(node, 0);
}

Test(control_flow, limits_bound_the_work)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *flag = add_input(graph, "c", "bool[]"), *result = NULL;
    nest_forever((void *)flag, graph, NULL, &result);
    expect_failure(DX_ERR_LIMIT, "graph-nesting");
    dx_ctx_set_limit(ctx, DX_LIMIT_NODES, 10);
    nest_forever((void *)flag, graph, NULL, &result);
    expect_failure(DX_ERR_LIMIT, "nodes");
    cr_expect_eq(dx_graph_finish(graph), DX_OK);
}
