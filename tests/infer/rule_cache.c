/* The cache of rules, against inference in which every rule runs. */
#include "infer/graph/graph_internal.h"
#include "tests/infer/script.h"
#include "tests/support/random_graph.h"

static const char *formula_text(dx_ctx *own, const dx_expr *formula)
{
    return formula ? dx_print(own, formula) : "none";
}

static void describe_node(dxi_buffer *text, const dx_node *node)
{
    dx_ctx *own = node->graph->ctx;
    dxi_append_format(text, "%s %s %d%d%d%d%d:", node->op, formula_text(own, node->multiply_adds),
                      node->existence, node->has_requirement, node->is_unchecked, node->asked_runtime,
                      node->is_fragile);
    for (size_t i = 0; i < node->output_count; i++)
        dxi_append_format(text, " %s %d", type_text(own, node->outputs[i].type), node->outputs[i].opaque);
    dxi_append(text, "\n");
}

/* Returns all that inference has left in the graph. */
static const char *description(dx_graph *graph)
{
    dxi_buffer text = {.arena = &graph->ctx->arena};
    for (size_t i = 0; i < dx_graph_node_count(graph); i++)
        describe_node(&text, dx_graph_node(graph, i));
    for (size_t i = 0; i < graph->caveats.count; i++) {
        const dx_caveat *caveat = &graph->caveats.items[i];
        dxi_append_format(&text, "caveat %d at %u: %s, %s\n", caveat->kind,
                          caveat->node ? caveat->node->index : 0, formula_text(graph->ctx, caveat->condition),
                          caveat->reason);
    }
    dxi_append_format(&text, "%zu diagnostics; %s", graph->diagnostics.count, requirements_text(graph));
    return dxi_buffer_text(&text);
}

static void repeat_nodes(dx_graph *graph, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const dx_node *node = dx_graph_node(graph, i);
        dx_node *copy = dx_node_new(graph, node->op, node->inputs, node->input_count);
        if (!copy)
            return;
        copy->attrs = node->attrs;
        copy->version = node->version;
        dx_node_infer(copy, NULL, node->output_count);
    }
}

/* Returns a random graph whose nodes come again: under other facts, once those have ended, and cautiously. */
static dx_graph *repetitive_graph(dx_ctx *own, uint64_t seed)
{
    choices source = choices_from_seed(seed);
    dx_graph *graph = random_graph(own, &source, (recipes){0});
    const size_t count = dx_graph_node_count(graph);
    if (!count)
        return graph;
    const dx_expr *size = dx_type_dims(dx_value_type(dx_graph_input(graph, 0))).items[0];
    repeat_nodes(graph, count);
    dx_graph_try(graph);
    dx_graph_assume(graph, dx_eq(own, size, dx_integer(own, 4)));
    repeat_nodes(graph, count);
    (seed % 2 ? dx_graph_rollback : dx_graph_commit)(graph);
    repeat_nodes(graph, count);
    dx_graph_set_cautious(graph);
    repeat_nodes(graph, count);
    repeat_nodes(graph, count);
    return graph;
}

Test(rule_cache, changes_nothing_in_random_graphs)
{
    size_t cached_rules = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        dx_ctx *fast = dx_ctx_new(), *slow = dx_ctx_new();
        slow->largest_table = 0;
        dx_graph *got = repetitive_graph(fast, seed), *want = repetitive_graph(slow, seed);
        cr_expect_eq(dx_ctx_status(fast), dx_ctx_status(slow), "seed %d", (int)seed);
        if (dxi_ok(fast) && dxi_ok(slow)) {
            cr_expect_str_eq(description(got), description(want), "seed %d", (int)seed);
            cached_rules += got->cached_rules.count;
        }
        dx_ctx_free(fast);
        dx_ctx_free(slow);
    }
    cr_expect_gt(cached_rules, 1000);
}

TestSuite(rule_keys, .init = open_ctx, .fini = close_ctx);

Test(rule_keys, attributes_count)
{
    EXPECT_SCRIPT("float32[n, 6]", "x: float32[n, 3]", "a = Concat(x x) axis=0", "b = Concat(x x) axis=1");
    EXPECT_SCRIPT("float32[3, 2, n]", "x: float32[n, 3, 2]", "a = Transpose(x) perm=[1, 0, 2]",
                  "b = Transpose(x) perm=[1, 2, 0]");
    EXPECT_SCRIPT("int64[1]=3", "x: float32[n, 3]", "a = Shape(x) end=1", "b = Shape(x) start=1");
}

Test(rule_keys, a_repeated_node_adds_no_entry)
{
    dx_graph *graph = dx_graph_new(ctx);
    ADD_SCRIPT(graph, "x: float32[n]", "a = Relu(x)", "b = Relu(a)", "c = Relu(b)");
    cr_expect_eq(graph->cached_rules.count, 1);
}

Test(rule_keys, a_rule_that_looks_at_other_nodes_runs_each_time)
{
    dx_graph *graph = dx_graph_new(ctx);
    ADD_SCRIPT(graph, "x: float32[9]", "given: int64[200]", "stored := int64[200]", "a = Gather(x given)",
               "b = Gather(x stored)");
    cr_assert_eq(dx_graph_caveat_count(graph), 2);
    cr_expect_eq(dx_graph_caveat(graph, 0)->kind, DX_CAVEAT_TRUSTED);
    cr_expect_eq(dx_graph_caveat(graph, 1)->kind, DX_CAVEAT_UNCHECKED);
}

Test(rule_keys, limits_count)
{
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *x = add_input(graph, "x", "float32[n, 3]");
    cr_expect_eq(dx_type_contents(dx_value_type(ADD_NODE(graph, "a", "Shape", NULL, x))).count, 2);
    dx_ctx_set_limit(ctx, DX_LIMIT_CONTENTS, 1);
    cr_expect_eq(dx_type_contents(dx_value_type(ADD_NODE(graph, "b", "Shape", NULL, x))).count, 0);
}
