/* What the public headers promise for NULL, for an index past the end and for calls out of turn. */
#include "tests/infer/graph_fixture.h"
#include "tests/infer/script.h"

#include <dimexpr/rule.h>
#include <dimexpr/shapes.h>

TestSuite(contracts, .init = open_graph, .fini = close_ctx);

#define EXPECT_REFUSED(call)                                            \
    do {                                                                \
        (void)(call);                                                   \
        cr_expect_eq(dx_ctx_status(ctx), DX_ERR_ARGUMENT, "%s", #call); \
        dx_ctx_clear(ctx);                                              \
    } while (0)

Test(contracts, accessors_accept_null_and_an_index_past_the_end)
{
    cr_expect(!dx_graph_facts(NULL) && !dx_graph_input_count(NULL) && !dx_node_op(NULL));
    cr_expect(!dx_graph_input(graph, 0) && !dx_graph_node(graph, 0) && !dx_graph_requirement(graph, 0));
    cr_expect(!dx_value_name(NULL) && !dx_node_ints(NULL, "axes").items);
    cr_expect(dx_node_float(dx_node_new(graph, "Constant", NULL, 0), NULL, 7) == 7);
    cr_expect(dx_type_kind_of(NULL) == DX_TYPE_UNKNOWN && !dx_type_element(NULL) && !dx_type_item(NULL, 0));
    dx_graph_rollback(NULL);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

Test(contracts, building_refuses_null)
{
    dx_node *node = dx_node_new(graph, "Constant", NULL, 0);
    EXPECT_REFUSED(dx_node_new(graph, "Relu", NULL, 1));
    EXPECT_REFUSED(dx_node_set_string(node, NULL, "a"));
    EXPECT_REFUSED(dx_node_set_string(node, "a", NULL));
    EXPECT_REFUSED(dx_node_set_strings(node, NULL, NULL, 0));
    EXPECT_REFUSED(dx_node_set_strings(node, "a", (const char *[]){NULL}, 1));
    EXPECT_REFUSED(dx_node_set_type(node, NULL, dx_type_parse(ctx, "bool")));
    EXPECT_REFUSED(dx_node_set_type(node, "a", NULL));
    EXPECT_REFUSED(dx_graph_add_output(graph, NULL));
    EXPECT_REFUSED(dx_graph_assume(graph, NULL));
    dx_node_set_int(node, "value_int", 7);
    cr_expect_eq(dx_node_infer(node, NULL, 1), DX_OK);
    EXPECT_TEXT(outcome_text(graph, node), "int64[]=7");
}

Test(contracts, a_node_is_closed_once_inferred_and_to_later_trials)
{
    dx_node *node = node_from_text(graph, "Constant", NULL, 0, "value_int=7");
    dx_graph_try(graph);
    EXPECT_REFUSED(dx_node_set_int(node, "value_int", 8));
    dx_graph_rollback(graph);
    dx_node_infer(node, NULL, 1);
    EXPECT_REFUSED(dx_node_set_int(node, "value_int", 9));
    EXPECT_TEXT(outcome_text(graph, node), "int64[]=7");
}

typedef enum overstep { ADD_INPUT, ASSUME, FINISH, LEAVE_TRIAL_OPEN, OVERSTEP_COUNT } overstep;

static void overstepping_body(void *how, dx_graph *inner, const dx_value *const *arguments,
                              const dx_value **results)
{
    results[0] = arguments[0];
    if (*(overstep *)how == ADD_INPUT)
        add_input(inner, "more", "bool[]");
    else if (*(overstep *)how == ASSUME)
        dx_graph_assume(inner, parsed("n >= 1"));
    else if (*(overstep *)how == FINISH)
        dx_graph_finish(inner);
    else
        dx_graph_try(inner);
}

Test(contracts, a_body_only_adds_nodes)
{
    const dx_value *x = add_input(graph, "x", "float32[n]");
    for (overstep how = ADD_INPUT; how < OVERSTEP_COUNT; how++) {
        dx_node *node = node_from_text(graph, "Scan", &x, 1, "num_scan_inputs=1");
        dx_node_set_body(node, "body", 1, 1, overstepping_body, &how);
        EXPECT_REFUSED(dx_node_infer(node, NULL, 1));
    }
    cr_expect_eq(dx_graph_finish(graph), DX_OK);
    cr_expect_eq(dx_graph_input_count(graph), 1);
}

Test(contracts, types_are_made_only_of_what_they_can_hold)
{
    const dx_type *one = dx_type_parse(ctx, "int64[1]");
    const dx_expr *condition = parsed("n > 1"), *missing = NULL;
    EXPECT_REFUSED(dx_tensor_type(ctx, (dx_dtype)99, NULL));
    EXPECT_REFUSED(dx_tensor_type(ctx, DX_BOOL, &(dx_shape){1}));
    EXPECT_REFUSED(dx_type_with_contents(ctx, one, NULL, 1));
    EXPECT_REFUSED(dx_type_with_contents(ctx, one, &missing, 1));
    EXPECT_REFUSED(dx_type_with_contents(ctx, one, &condition, 1));
    EXPECT_REFUSED(dx_list_type(ctx, NULL, 1));
    EXPECT_REFUSED(dx_list_type(ctx, (const dx_type *[]){one, NULL}, 2));
    EXPECT_TEXT(shown(dx_type_length(dx_list_type(ctx, NULL, 0))), "0");
    cr_expect_not_null(dx_type_with_contents(ctx, dx_type_parse(ctx, "int64[2**40, 2**40, 0]"), NULL, 0));
    cr_expect_null(dx_tensor_type(ctx, DX_BOOL, &(dx_shape){DX_MAX_RANK + 1}));
    expect_failure(DX_ERR_LIMIT, "rank");
}

Test(contracts, a_quoted_size_may_hold_any_mark)
{
    cr_expect_eq(dx_type_parse(ctx, "[\"a, ]\"]"), dx_type_parse(ctx, "['a, ]']"));
    cr_expect_eq(dx_type_dims(dx_type_parse(ctx, "['a\\', b', 2]")).count, 2);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
    cr_expect_null(dx_type_parse(ctx, "[a), b]"));
    expect_failure(DX_ERR_SYNTAX, "");
}

Test(contracts, bare_shapes_need_their_ranks)
{
    dx_facts *facts = dx_graph_facts(graph);
    const dx_exprs known = dx_type_dims(dx_type_parse(ctx, "[n, 2]")), unknown = {0};
    const int64_t first[] = {0};
    cr_expect_eq(dx_same_shape(facts, known, unknown), DX_MAYBE);
    cr_expect_eq(dx_same_shape(facts, known, (dx_exprs){known.items, 1}), DX_NO);
    cr_expect_eq(dx_same_element_count(facts, known, unknown), DX_MAYBE);
    cr_expect_eq(dx_same_element_count(facts, unknown, known), DX_MAYBE);
    cr_expect_eq(dx_same_product(facts, known, first, 1, unknown, first, 1), DX_MAYBE);
    cr_expect_eq(dx_same_product(facts, unknown, first, 1, known, first, 1), DX_MAYBE);
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
    dx_shape shape;
    EXPECT_REFUSED(dx_same_product(facts, known, NULL, 1, known, first, 1));
    EXPECT_REFUSED(dx_reduce_shape(ctx, unknown, NULL, 0, false, &shape));
    EXPECT_REFUSED(dx_reduce_shape(ctx, known, NULL, 0, false, NULL));
    EXPECT_REFUSED(dx_broadcast_shape(ctx, unknown, known, &shape, NULL));
    EXPECT_REFUSED(dx_broadcast_shape(ctx, known, unknown, &shape, NULL));
    EXPECT_REFUSED(dx_broadcast_shape(ctx, known, known, NULL, NULL));
    dx_ctx_set_limit(ctx, DX_LIMIT_RANK, 1);
    const dx_exprs vector = {known.items, 1};
    dx_reduce_shape(ctx, known, NULL, 0, true, &shape);
    expect_failure(DX_ERR_LIMIT, "rank");
    dx_broadcast_shape(ctx, known, vector, &shape, NULL);
    expect_failure(DX_ERR_LIMIT, "rank");
    dx_broadcast_shape(ctx, vector, known, &shape, NULL);
    expect_failure(DX_ERR_LIMIT, "rank");
}

/* Passes NULL to the helper that the attribute `slip` picks. */
static void careless_rule(dx_ctx *context, dx_site *site)
{
    (void)context;
    const int64_t slip = dx_attr_int(site, "slip", 0);
    if (slip == 0)
        dx_set_output(site, 0, NULL);
    else if (slip == 1)
        dx_set_output_type(site, 0, NULL);
    else
        dx_require_broadcast(site, slip == 2 ? NULL : &(dx_shape){0}, NULL);
}

Test(contracts, a_rule_cannot_pass_null)
{
    EXPECT_REFUSED(dx_register_rule(ctx, NULL, "-> bool", careless_rule, NULL));
    EXPECT_REFUSED(dx_register_rule(ctx, "Custom", NULL, careless_rule, NULL));
    EXPECT_REFUSED(dx_register_rule(ctx, "Custom", "-> bool", NULL, NULL));
    dx_register_rule(ctx, "Custom", "-> bool", careless_rule, NULL);
    for (int64_t slip = 0; slip < 4; slip++) {
        dx_node *node = dx_node_new(graph, "Custom", NULL, 0);
        dx_node_set_int(node, "slip", slip);
        EXPECT_REFUSED(dx_node_infer(node, NULL, 1));
    }
}
