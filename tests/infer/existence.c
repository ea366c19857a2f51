/* What the existence of a value implies, where requirements are not facts. */
#include "infer/graph/existence.h"
#include "tests/infer/script.h"
#include "tests/support/choices.h"

#include <stdio.h>

enum { SIZES = 24, NODES = 120 };

TestSuite(existence, .init = open_ctx, .fini = close_ctx);

/* Returns a cautious graph with one input, and stores a requirement on each of its sizes. */
static dx_graph *graph_with_sizes(const dx_expr **requirements)
{
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_set_cautious(graph);
    dx_shape shape = {0};
    for (size_t i = 0; i < SIZES; i++) {
        char name[8];
        snprintf(name, sizeof name, "n%zu", i);
        dx_shape_append(ctx, &shape, dx_symbol(ctx, name));
        requirements[i] = dx_ge(ctx, shape.dims[i], dx_integer(ctx, 2));
    }
    dx_graph_add_input(graph, "x", dx_tensor_type(ctx, DX_FLOAT32, &shape));
    return graph;
}

static dx_node *add_sum(dx_graph *graph, size_t a, size_t b)
{
    const dx_value *inputs[] = {dx_graph_value(graph, a), dx_graph_value(graph, b)};
    dx_node *node = dx_node_new(graph, "Add", inputs, DX_COUNT(inputs));
    cr_assert_eq(dx_node_infer(node, NULL, 1), DX_OK);
    return node;
}

static void ask_in_a_random_graph(uint64_t seed)
{
    choices source = choices_from_seed(seed);
    const dx_expr *requirements[SIZES];
    dx_graph *graph = graph_with_sizes(requirements);
    uint32_t behind[NODES + 1] = {0}; /* For each value, a bit for each requirement. */
    for (size_t value = 1; value <= NODES; value++) {
        const size_t a = choose(&source, value), b = choose(&source, value), own = choose(&source, SIZES);
        dxi_add_to_existence(add_sum(graph, a, b), requirements[own]);
        behind[value] = behind[a] | behind[b] | 1U << own;
        const size_t asked = 1 + choose(&source, value);
        for (size_t i = 0; i < SIZES; i++)
            cr_assert_eq(dxi_existence_implies(dx_graph_node(graph, asked - 1), requirements[i]),
                         (bool)(behind[asked] >> i & 1), "seed %d, value %zu", (int)seed, asked);
    }
    dx_graph_free(graph);
}

Test(existence, a_node_knows_just_the_requirements_behind_it)
{
    for (uint64_t seed = 0; seed < 10; seed++)
        ask_in_a_random_graph(seed);
}

Test(existence, a_chain_of_nodes_shares_its_facts)
{
    const dx_expr *requirements[SIZES];
    dx_graph *graph = graph_with_sizes(requirements);
    const dxi_owned *newest = NULL;
    for (size_t i = 0; i < SIZES; i++) {
        dx_node *node = add_sum(graph, i, i);
        dxi_add_to_existence(node, requirements[i]);
        cr_expect(dxi_existence_implies(node, requirements[0]));
        newest = newest ? newest : ctx->owned;
    }
    cr_expect_eq(ctx->owned, newest);
}
