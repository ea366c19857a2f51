#include "infer/graph/graph_internal.h"
#include "tests/infer/graph_fixture.h"
#include "tests/support/choices.h"
#include "tests/support/graph_script.h"
#include "tests/support/random_graph.h"

#include <dimexpr/fusion.h>

#include <stdio.h>

TestSuite(fusion, .init = open_graph, .fini = close_ctx);

static dx_group *group_of(const dx_value *value)
{
    const dx_node *node = dx_value_producer(value);
    return dx_group_new(graph, &node, 1);
}

static const char *local_text(const dx_group *group, const dx_value *outer)
{
    cr_assert_not_null(group, "%s", dx_ctx_message(ctx));
    return type_text(ctx, dx_value_type(dx_group_value(group, outer)));
}

static bool holds(const dx_group *group, const char *claim)
{
    return dx_facts_decide(dx_graph_facts(dx_group_graph(group)), parsed(claim)) == DX_YES;
}

Test(fusion, a_compound_size_gets_a_symbol_inside_other_formulas_too)
{
    const dx_value *x = add_input(graph, "x", "float32[4, S0 + S1]");
    const dx_value *y = ADD_NODE(graph, "y", "Concat", "axis=1", x, x);
    dx_group *group = group_of(y);
    cr_expect_str_eq(local_text(group, y), "float32[4, 2*g0]");
    cr_assert_eq(dx_group_binding_count(group), 1);
    const dx_binding *binding = dx_group_binding(group, 0);
    cr_expect_str_eq(shown(binding->original), "S0 + S1");
    cr_expect(binding->input == 0 && binding->source == DX_FROM_AXIS && binding->index == 1);
    cr_expect_eq(dx_group_outer_input(group, 0), x);
    cr_expect_str_eq(type_text(ctx, dx_value_type(y)), "float32[4, 2*S0 + 2*S1]");
    dx_group_free(group);
}

Test(fusion, a_formula_in_symbols_that_the_inputs_carry_is_kept)
{
    const dx_value *x = add_input(graph, "x", "float32[a, b, broadcast(a, b), c*d, a*c*d]");
    const dx_value *y = ADD_NODE(graph, "y", "Relu", NULL, x);
    cr_expect_str_eq(local_text(group_of(y), y), "float32[a, b, broadcast(a, b), g0, a*g0]");
}

Test(fusion, a_floor_that_merged_is_still_bound)
{
    const dx_value *x = add_input(graph, "x", "float32[1, 3, h // 2]");
    const dx_value *y = ADD_NODE(graph, "y", "MaxPool", "kernel_shape=[2]; strides=[2]", x);
    cr_expect_str_eq(local_text(group_of(y), y), "float32[1, 3, g0 // 2]");
}

Test(fusion, facts_relate_the_new_symbols)
{
    const dx_value *x = add_input(graph, "x", "float32[seq, past + seq, 2*n + 1]");
    dx_graph_assume(graph, parsed("past + seq <= 1024 and past % 16 == 0"));
    dx_group *group = group_of(ADD_NODE(graph, "y", "Relu", NULL, x));
    cr_expect(holds(group, "seq <= g0 <= 1024 and (g0 - seq) % 16 == 0 and g1 % 2 == 1"));
    cr_expect_not(holds(group, "seq < g0"));
}

Test(fusion, facts_relate_quotients_of_one_size)
{
    const dx_value *x = add_input(graph, "x", "float32[h // 4, h // 2, h // 3]");
    dx_graph_assume(graph, parsed("h % 8 <= 1"));
    dx_group *group = group_of(ADD_NODE(graph, "y", "Relu", NULL, x));
    cr_expect(holds(group, "g0 == g1 // 2 and g1 % 4 == 0"));
    cr_expect_not(holds(group, "g2 == 2*g1 // 3"));
}

Test(fusion, a_multiple_stays_a_multiple)
{
    const dx_value *x = add_input(graph, "x", "float32[4*((h + 3) // 4), 6*a*b + 3*c*d + 1]");
    dx_group *group = group_of(ADD_NODE(graph, "y", "Relu", NULL, x));
    cr_expect(holds(group, "g0 % 4 == 0 and g1 % 3 == 1"));
    cr_expect_not(holds(group, "g0 % 8 == 0"));
}

Test(fusion, sizes_that_agree_outside_agree_inside)
{
    static const char *const inputs[][2] = {{"x: float32[4*a*b]", "y: float32[2*a*b]"},
                                            {"x: float32[a*b + c*d]", "y: float32[(a*b + c*d + 1) // 2]"},
                                            {"x: float32[2*a*a*b - 1]", "y: float32[a*a*b]"},
                                            {"x: float32[max(2*a, 2*b)]", "y: float32[max(a, b)]"}};
    for (size_t i = 0; i < DX_COUNT(inputs); i++) {
        graph = dx_graph_new(ctx);
        ADD_SCRIPT(graph, inputs[i][0], inputs[i][1], "start: int64[1]=0",
                   "end: int64[1]=9223372036854775807", "step: int64[1]=2",
                   "half = Slice(x start end start step)", "z = Add(half y)");
        cr_assert_str_eq(requirements_text(graph), "");
        const dx_node *nodes[] = {dx_graph_node(graph, 0), dx_graph_node(graph, 1)};
        dx_graph *local = dx_group_graph(dx_group_new(graph, nodes, DX_COUNT(nodes)));
        cr_expect_str_eq(requirements_text(local), "", "%s", inputs[i][0]);
        cr_expect_eq(dx_case_count(dx_split_broadcasts(local, 3)), 1, "%s", inputs[i][0]);
    }
}

Test(fusion, a_member_states_its_own_requirement)
{
    const dx_node *add = ADD_SCRIPT(graph, "x: float32[4*a*b]", "y: float32[c*d]", "z = Add(x y)");
    cr_expect_eq(dx_graph_requirement_count(dx_group_graph(dx_group_new(graph, &add, 1))), 1);
    graph = dx_graph_new(ctx);
    const dx_node *halves = ADD_SCRIPT(graph, "x: float32[w]", "t: int64[2]=2,-1", "y = Reshape(x t)");
    cr_expect_str_eq(requirements_text(dx_group_graph(dx_group_new(graph, &halves, 1))), "w % 2 == 0");
}

Test(fusion, a_group_follows_the_runtime_of_its_graph)
{
    dx_graph_set_runtime(graph, DX_RUNTIME_ONNXRUNTIME);
    dx_group *group = group_of(ADD_NODE(graph, "y", "Relu", NULL, add_input(graph, "x", "float32[n]")));
    cr_expect_eq(dx_group_graph(group)->runtime, DX_RUNTIME_ONNXRUNTIME);
}

Test(fusion, an_attribute_is_written_in_what_the_inputs_give)
{
    const dx_value *x = add_input(graph, "x", "float32[(w + 7) // 8]");
    const dx_value *y = ADD_NODE(graph, "y", "broadcast_to", "shape=[(w + 15) // 16, -1]", x);
    cr_expect_str_eq(local_text(group_of(y), y), "float32[(g0 + 1) // 2, g0]");
    cr_expect_null(group_of(ADD_NODE(graph, "z", "broadcast_to", "shape=[w // 16, -1]", x)));
    expect_failure(DX_ERR_SHAPE, "node z needs w // 16");
}

Test(fusion, a_factor_is_divided_out_only_if_it_is_never_zero)
{
    const dx_value *x = add_input(graph, "x", "float32[windows, batch*windows]");
    const dx_value *y = ADD_NODE(graph, "y", "broadcast_to", "shape=[batch, -1, -1]", x);
    cr_expect_null(group_of(y));
    expect_failure(DX_ERR_SHAPE, "node y needs batch");
    dx_graph_assume(graph, parsed("windows >= 1"));
    cr_expect_str_eq(local_text(group_of(y), y), "float32[g1 // windows, windows, g1]");
}

Test(fusion, symbols_are_read_from_elements_and_lists)
{
    const dx_value *x = add_input(graph, "x", "float32[1]"),
                   *target = add_input(graph, "t", "int64[2]=3,a*b");
    const dx_value *y = ADD_NODE(graph, "y", "Expand", NULL, x, target);
    dx_group *group = group_of(y);
    cr_expect_str_eq(local_text(group, y), "float32[3, g0]");
    const dx_binding *binding = dx_group_binding(group, 0);
    cr_expect(binding->input == 1 && binding->source == DX_FROM_ELEMENT && binding->index == 1);

    const dx_value *list = add_input(graph, "l", "{float32[2] | float32[c + d]}");
    const dx_value *same = ADD_NODE(graph, "same", "Identity", NULL, list);
    binding = dx_group_binding(group_of(same), 0);
    cr_assert_not_null(binding, "%s", dx_ctx_message(ctx));
    cr_expect(binding->item == 1 && binding->source == DX_FROM_AXIS && binding->index == 0);
}

Test(fusion, a_size_that_nothing_binds_is_refused)
{
    const dx_value *x = add_input(graph, "x", "float32[n]");
    cr_expect_null(group_of(ADD_NODE(graph, "found", "NonZero", NULL, x)));
    expect_failure(DX_ERR_SHAPE, "node found needs u0");
    cr_expect_null(group_of(ADD_NODE(graph, "wide", "broadcast_to", "shape=[m, n]", x)));
    expect_failure(DX_ERR_SHAPE, "node wide needs m");
    dx_graph *other = dx_graph_new(ctx);
    cr_expect_null(group_of(ADD_NODE(other, "stranger", "Relu", NULL, add_input(other, "x", "float32[1]"))));
    expect_failure(DX_ERR_ARGUMENT, "not one of the graph's");
}

Test(fusion, attributes_of_every_kind_come_along)
{
    static const operator_case cases[] = {
        {"Constant", NULL, "value_float=0.5", "float32[]=1/2"},
        {"Constant", NULL, "value_floats=[0.5, 2.0]", "float32[2]=1/2,2"},
        {"Constant", NULL, "value_string='a'", "string[]"},
        {"Constant", NULL, "value_strings=['a', 'b']", "string[2]"},
        {"Constant", NULL, "value=int64[1]=7", "int64[1]=7"},
        {"Constant", NULL, "value_int=1; value_int=2", "int64[]=2"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        const dx_value *y =
            add_node(graph, "y", cases[i].op, cases[i].attributes, (const dx_value *[]){NULL});
        cr_expect_str_eq(local_text(group_of(y), y), cases[i].want, "%s", cases[i].attributes);
    }
}

Test(fusion, omitted_operands_and_repeated_nodes_add_nothing)
{
    const dx_node *clip = ADD_SCRIPT(graph, "x: float32[a + b]", "top: float32[]", "y = Clip(x _ top)");
    dx_group *group = dx_group_new(graph, (const dx_node *[]){clip, clip}, 2);
    cr_expect_str_eq(local_text(group, dx_node_output(clip, 0)), "float32[g0]");
    cr_expect_eq(dx_graph_node_count(dx_group_graph(group)), 1);
    cr_expect_eq(dx_graph_input_count(dx_group_graph(group)), 2);
    cr_expect_null(dx_group_outer_input(group, 2));
    cr_expect_null(dx_group_binding(group, 1));
    cr_expect_eq(dx_group_binding_count(dx_group_new(graph, NULL, 0)), 0);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

Test(fusion, an_element_may_be_negative_and_a_list_has_a_length)
{
    const dx_value *y = ADD_NODE(graph, "y", "Neg", NULL, add_input(graph, "x", "int64[]=a - b"));
    cr_expect_not(holds(group_of(y), "g0 >= 0"));
    const dx_value *list = add_input(graph, "l", "list(float32[c*d], k)");
    dx_group *group = group_of(ADD_NODE(graph, "same", "Identity", NULL, list));
    cr_assert_eq(dx_group_binding_count(group), 2);
    cr_expect(dx_group_binding(group, 0)->source == DX_FROM_LENGTH &&
              dx_group_binding(group, 0)->original == parsed("k"));
    cr_expect(dx_group_binding(group, 1)->source == DX_FROM_AXIS &&
              dx_group_binding(group, 1)->original == parsed("c*d"));
}

Test(fusion, what_is_not_a_plain_node_is_refused)
{
    const dx_node *branch =
        ADD_SCRIPT(graph, "c: bool[]", "y = If(c)", "{ then_branch -> c", "}", "{ else_branch -> c", "}");
    cr_expect_null(dx_group_new(graph, &branch, 1));
    expect_failure(DX_ERR_ARGUMENT, "has a body");
    const dx_node *unfinished = dx_node_new(graph, "Constant", NULL, 0);
    cr_expect_null(dx_group_new(graph, &unfinished, 1));
    expect_failure(DX_ERR_ARGUMENT, "not one of the graph's");
    cr_expect_null(group_of(NULL));
    expect_failure(DX_ERR_ARGUMENT, "NULL");
    cr_expect_null(dx_group_new(graph, NULL, 1));
    expect_failure(DX_ERR_ARGUMENT, "NULL");
}

Test(fusion, cases_know_only_the_values_of_their_time)
{
    add_input(graph, "x", "float32[a]");
    dx_cases *cases = dx_split_broadcasts(graph, 1);
    cr_expect_null(dx_case_condition(cases, 1));
    cr_expect_null(dx_case_type(cases, 0, add_input(graph, "late", "float32[b]")));
    expect_failure(DX_ERR_ARGUMENT, "was not in the graph when it was split");
}

static const char *case_text(const dx_cases *cases, size_t index, const dx_value *value)
{
    static char text[2048];
    snprintf(text, sizeof text, "%s if %s", type_text(ctx, dx_case_type(cases, index, value)),
             shown(dx_case_condition(cases, index)));
    return text;
}

Test(fusion, a_broadcast_splits_three_ways_unless_facts_prune)
{
    const dx_value *y = ADD_NODE(graph, "y", "Add", NULL, add_input(graph, "p", "float32[a]"),
                                 add_input(graph, "q", "float32[b]"));
    dx_cases *cases = dx_split_broadcasts(graph, 3);
    cr_assert_eq(dx_case_count(cases), 3);
    cr_expect_str_eq(case_text(cases, 1, y), "float32[b] if a == 1 and b != 1");
    cr_expect_str_eq(case_text(cases, 2, y), "float32[a] if b == 1 and a != 1");
    cr_expect_null(dx_split_broadcasts(graph, 2));
    expect_failure(DX_ERR_LIMIT, "more than 2 cases");
    dx_graph_assume(graph, parsed("a >= 2"));
    cr_expect_eq(dx_case_count(dx_split_broadcasts(graph, 3)), 2);
}

Test(fusion, a_declared_broadcast_that_is_decided_is_not_split)
{
    const dx_value *x = add_input(graph, "x", "float32[broadcast(a, 8), broadcast(b, 1)]");
    dx_cases *cases = dx_split_broadcasts(graph, 3);
    cr_assert_eq(dx_case_count(cases), 1, "%s", dx_ctx_message(ctx));
    cr_expect_str_eq(case_text(cases, 0, x), "float32[8, b] if True");
}

Test(fusion, cases_cover_the_sizes_at_which_a_broadcast_is_not_evaluated)
{
    const dx_value *x = add_input(graph, "x", "float32[broadcast(n // m, k) if m > 0 else 0]");
    dx_cases *cases = dx_split_broadcasts(graph, 4);
    cr_assert_eq(dx_case_count(cases), 4, "%s", dx_ctx_message(ctx));
    cr_expect_str_eq(case_text(cases, 3, x), "float32[0] if m == 0");
    const dx_expr *m = parsed("m"), *zero = parsed("0");
    cr_expect_eq(dx_substitute(ctx, dx_case_selector(cases), &m, &zero, 1), parsed("3"));

    graph = dx_graph_new(ctx);
    add_input(graph, "x", "float32[broadcast(n // m, k)]");
    cr_expect_eq(dx_case_count(dx_split_broadcasts(graph, 4)), 3);
}

/* The property test: random graphs, random groups of their nodes, and random sizes. */

enum { NODES = 6, SYMBOLS = 3, MOST_BINDINGS = 64, MOST_SLOTS = 8192 };

typedef struct point {
    const dx_expr *symbols[MOST_BINDINGS], *values[MOST_BINDINGS];
    size_t count;
} point;

static const dx_expr *at(const point *p, const dx_expr *formula)
{
    return dx_evaluate(ctx, formula, p->symbols, p->values, p->count);
}

static const dx_value *random_input(choices *from)
{
    static const char *const sizes[] = {"a",      "b", "c",         "a + b", "2*a + 1", "a*b",
                                        "c // 2", "1", "max(a, c)", "b + 2", "c // 4",  "(c + 1) // 2",
                                        "a*b + a"};
    const char *first = CHOOSE_FROM(from, sizes), *second = CHOOSE_FROM(from, sizes);
    char text[64];
    snprintf(text, sizeof text, "float32[%s, 1, %s]", first, second);
    return add_input(graph, "x", text);
}

static const dx_value *random_node(choices *from, const dx_value *a, const dx_value *b)
{
    switch (choose(from, 6)) {
    case 0:
        return ADD_NODE(graph, "y", "Concat", "axis=2", a, a);
    case 1:
        return ADD_NODE(graph, "y", "MaxPool", "kernel_shape=[1]; strides=[2]", a);
    case 2:
        return ADD_NODE(graph, "y", "variance", "axes=[0]; keepdim=1", a);
    case 3:
        return ADD_NODE(graph, "y", "Expand", NULL, a, ADD_NODE(graph, "shape", "Shape", NULL, b));
    default:
        return ADD_NODE(graph, "y", "Add", NULL, a, b);
    }
}

static void build_random_graph(choices *from)
{
    const dx_value *values[3 + NODES];
    size_t count = 0;
    while (count < 3)
        values[count++] = random_input(from);
    for (size_t i = 0; i < NODES; i++) {
        const dx_value *a = values[choose(from, count)], *b = values[choose(from, count)];
        dx_graph_try(graph);
        const dx_value *made = random_node(from, a, b);
        if (dx_graph_diagnostic_count(graph) > 0) {
            dx_graph_rollback(graph);
        } else {
            dx_graph_commit(graph);
            values[count++] = made;
        }
    }
}

static bool runs_at(const point *p)
{
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        if (at(p, dx_graph_requirement(graph, i)->condition) != dx_boolean(ctx, true))
            return false;
    return true;
}

/* Reads each symbol where its binding says, as a kernel would. */
static point read_bindings(const dx_group *group, const point *outer)
{
    point local = {.count = dx_group_binding_count(group)};
    for (size_t i = 0; i < local.count; i++) {
        const dx_binding *binding = dx_group_binding(group, i);
        const dx_type *type = dx_value_type(dx_group_outer_input(group, binding->input));
        dx_exprs source = binding->source == DX_FROM_AXIS ? dx_type_dims(type) : dx_type_contents(type);
        local.symbols[i] = binding->symbol;
        local.values[i] = at(outer, source.items[binding->index]);
        cr_assert_eq(local.values[i], at(outer, binding->original));
    }
    return local;
}

static size_t case_at_run_time(dx_group *group, const dx_cases *cases, const point *local)
{
    int64_t sizes[MOST_BINDINGS], slots[MOST_SLOTS];
    for (size_t i = 0; i < local->count; i++)
        cr_assert(dx_expr_int64(local->values[i], &sizes[i]));
    dx_program_builder *builder = dx_group_program(group);
    size_t slot = dx_program_add_result(builder, dx_case_selector(cases));
    dx_program *program = dx_program_compile(builder);
    const char *why = dx_ctx_message(ctx);
    cr_assert(program && dx_program_slot_count(program) <= MOST_SLOTS, "%s", why);
    cr_assert_eq(dx_program_run(program, (const int64_t *[]){sizes}, slots, &why), DX_OK, "%s", why);
    dx_program_free(program);
    return (size_t)slots[slot];
}

static void expect_agreement(dx_group *group, const dx_cases *cases, const point *outer)
{
    point local = read_bindings(group, outer);
    size_t chosen = case_at_run_time(group, cases, &local);
    for (size_t i = 0; i < dx_case_count(cases); i++)
        cr_assert_eq(at(&local, dx_case_condition(cases, i)), dx_boolean(ctx, i == chosen));
    for (size_t i = 0; i < dx_graph_value_count(graph); i++) {
        const dx_value *value = dx_graph_value(graph, i), *inner = dx_group_value(group, value);
        dx_exprs want = dx_type_dims(dx_value_type(value)), got = dx_type_dims(dx_value_type(inner));
        dx_exprs in_case = dx_type_dims(dx_case_type(cases, chosen, inner));
        for (size_t axis = 0; inner && axis < want.count; axis++) {
            const dx_expr *size = at(outer, want.items[axis]);
            cr_assert(size && at(&local, got.items[axis]) == size && at(&local, in_case.items[axis]) == size);
            cr_assert_null(strstr(shown(in_case.items[axis]), "broadcast"));
        }
    }
}

static size_t check_random_group(choices *from)
{
    build_random_graph(from);
    const dx_node *nodes[2 * NODES];
    size_t count = 0, checked = 0;
    for (size_t i = dx_graph_node_count(graph); i-- > 0;)
        if (one_in(from, 2))
            nodes[count++] = dx_graph_node(graph, i);
    dx_group *group = dx_group_new(graph, nodes, count);
    const dx_cases *cases = dx_split_broadcasts(dx_group_graph(group), 1000);
    cr_assert_not_null(cases, "%s", dx_ctx_message(ctx));
    for (int i = 0; i < 12; i++) {
        point outer = {{parsed("a"), parsed("b"), parsed("c")}, .count = SYMBOLS};
        for (size_t k = 0; k < SYMBOLS; k++)
            outer.values[k] = dx_integer(ctx, choose_between(from, 0, one_in(from, 2) ? 2 : 6));
        if (runs_at(&outer)) {
            expect_agreement(group, cases, &outer);
            checked++;
        }
        dx_ctx_clear(ctx); /* One requirement may be undefined where another fails. */
    }
    return checked;
}

Test(fusion, groups_and_cases_agree_with_the_graph_at_random_sizes)
{
    size_t checked = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        choices from = choices_from_seed(seed);
        checked += check_random_group(&from);
        close_ctx();
        open_graph();
    }
    cr_expect_geq(checked, 300);
}

/* A second property, over every built-in operator: a group requires nothing that its graph does not. */

/* Operands that fit each other only through what renaming hides. */
static const recipe related_sizes[] = {
    {"Concat", "@float32/1; @float32/1", "axis=0"},
    {"Add", "@float32/1; @float32/1"},
    {"Add", "@float32/2; @float32/2"},
    {"Relu", "float32[{2|4|6}*{a*b|a*b*c|(a // 3)|max(a, c)|(a*a + b)}{| + 1| + 2}]"},
    {"Tile", "@float32/1; int64[1]={2|3|a|b + 1}"},
    {"Slice", "@float32/1; int64[1]={0|0|1}; int64[1]={9223372036854775807|a|-1}; _; int64[1]={1|2|3}"},
    {"Split*2", "@float32/1", "num_outputs=2"},
    {"Reshape", "@float32/1; int64[2]={2|3|4},-1"},
    {"Reshape", "@float32/2; int64[1]=-1"},
};

static bool requires_anything(const dx_node *node)
{
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        if (dx_graph_requirement(graph, i)->node == node)
            return true;
    return false;
}

/* Otherwise the listed requirements do not tell at which sizes it runs. */
static bool is_decided_by_sizes(void)
{
    for (size_t i = 0; i < graph->premises.count; i++)
        if (dx_expr_has_fresh_symbol(graph->premises.items[i].condition))
            return false;
    return dx_graph_diagnostic_count(graph) == 0;
}

static bool has_only_input_sizes(const dx_group *group)
{
    for (size_t i = 0; i < dx_group_binding_count(group); i++)
        if (dx_expr_has_fresh_symbol(dx_group_binding(group, i)->original))
            return false;
    return true;
}

static void expect_acceptance(dx_group *group, choices *from, uint64_t seed)
{
    dx_program *program = dx_program_compile(dx_group_program(group));
    cr_assert(program && dx_program_slot_count(program) <= MOST_SLOTS, "%s", dx_ctx_message(ctx));
    for (int i = 0; i < 12; i++) {
        point outer = {{parsed("a"), parsed("b"), parsed("c")}, .count = SYMBOLS};
        for (size_t k = 0; k < SYMBOLS; k++)
            outer.values[k] = dx_integer(ctx, choose_between(from, 0, one_in(from, 2) ? 2 : 9));
        int64_t sizes[MOST_BINDINGS], slots[MOST_SLOTS];
        bool runs = runs_at(&outer);
        for (size_t k = 0; runs && k < dx_group_binding_count(group); k++)
            runs = dx_expr_int64(at(&outer, dx_group_binding(group, k)->original), &sizes[k]);
        char why[256];
        if (runs && dx_program_explain(program, (const int64_t *[]){sizes}, slots, why, sizeof why))
            cr_expect_fail("seed %d: %s", (int)seed, why);
        dx_ctx_clear(ctx);
    }
    dx_program_free(program);
}

/* Returns whether it made a group with a symbol of its own. */
static bool check_requirements_of_a_group(uint64_t seed)
{
    choices from = choices_from_seed(seed);
    graph = random_graph(ctx, &from, (recipes){related_sizes, DX_COUNT(related_sizes)});
    const dx_node *nodes[64];
    size_t count = 0;
    for (size_t i = 0; i < dx_graph_node_count(graph) && count < DX_COUNT(nodes); i++)
        if (one_in(&from, 2))
            nodes[count++] = dx_graph_node(graph, i);
    dx_group *group = is_decided_by_sizes() ? dx_group_new(graph, nodes, count) : NULL;
    if (!group || !has_only_input_sizes(group) || dx_group_binding_count(group) > MOST_BINDINGS)
        return false;
    const dx_graph *local = dx_group_graph(group);
    for (size_t i = 0; i < dx_graph_requirement_count(local); i++) {
        const dx_requirement *requirement = dx_graph_requirement(local, i);
        for (size_t k = 0; k < count; k++)
            cr_expect(dx_graph_node(local, k) != requirement->node || requires_anything(nodes[k]),
                      "seed %d: %s gains %s", (int)seed, dx_node_op(nodes[k]), shown(requirement->condition));
    }
    expect_acceptance(group, &from, seed);
    for (size_t i = 0; i < dx_group_binding_count(group); i++)
        if (dx_group_binding(group, i)->symbol != dx_group_binding(group, i)->original)
            return true;
    return false;
}

Test(fusion, a_group_requires_nothing_that_its_graph_does_not)
{
    enum { SEEDS = 5000 };
    size_t renamed = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        renamed += check_requirements_of_a_group(seed);
        close_ctx();
        open_ctx();
    }
    cr_expect_geq(renamed, SEEDS / 8);
}
