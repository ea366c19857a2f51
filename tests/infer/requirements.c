#include "tests/infer/script.h"
#include "tests/support/choices.h"

#include <dimexpr/rule.h>

#include <stdio.h>

static void require_condition(dx_ctx *context, dx_site *site)
{
    dx_require(site, dx_simplify(context, dx_parse(context, dx_attr_string(site, "that", ""))), "it must");
}

static void make_shape(dx_ctx *context, dx_site *site)
{
    dx_set_output_type(site, 0, dx_type_parse(context, dx_attr_string(site, "that", "")));
}

static void open_rules(void)
{
    open_ctx();
    dx_register_rule(ctx, "Require", "-> any", require_condition, NULL);
    dx_register_rule(ctx, "Make", "-> any", make_shape, NULL);
}

TestSuite(requirements, .init = open_rules, .fini = close_ctx);

enum { MOST_CONDITIONS = 4 };

static const dx_node *add_stating(dx_graph *graph, const char *op, const char *text)
{
    dx_node *node = dx_node_new(graph, op, NULL, 0);
    dx_node_set_name(node, text);
    dx_node_set_string(node, "that", text);
    dx_node_infer(node, NULL, 1);
    return node;
}

static dx_graph *graph_requiring(const char *const *conditions)
{
    dx_graph *graph = dx_graph_new(ctx);
    add_input(graph, "x", "float32[b, h, w]");
    for (size_t i = 0; i < MOST_CONDITIONS && conditions[i]; i++)
        add_stating(graph, "Require", conditions[i]);
    return graph;
}

Test(requirements, come_in_their_simplest_form)
{
    static const struct {
        const char *stated[MOST_CONDITIONS], *want;
    } cases[] = {
        {{"2*(h // 2) == h", "2*(h // 4) == h // 2", "2*(h // 8) == h // 4"}, "h % 8 == 0"},
        {{"h % 2 == 0", "h % 3 == 0", "h >= 1"}, "h >= 6; h % 6 == 0"},
        {{"h >= 10", "(h - 10) // 5 + 1 >= 3", "((h - 10) // 5 - 2) // 2 + 1 >= 3"}, "h >= 40"},
        {{"h == min(h, 512) or h == 1 or min(h, 512) == 1"}, "h <= 512"},
        {{"h == min(h, 100000) or h == 1"}, "h <= 100000"},
        {{"b == 0 or h + w <= 1024", "b*h >= 1"}, "b >= 1; h >= 1; h + w <= 1024"},
        {{"w <= 7 and b >= 2", "w <= 5"}, "b >= 2; w <= 5"},
        {{"h // 2 == (h + 1) // 2", "((h + 6) // 8) % 2 == 0"}, "h % 2 == 0; h % 16 == 0 or h % 16 >= 10"},
        {{"h >= 4", "w >= 4", "(h // 4)*(w // 4) == 4*((h + 4) // 8)*((w + 4) // 8)"},
         "h >= 8; h % 8 <= 3; w >= 8; w % 8 <= 3"},
        {{"h >= 1", "w >= 1", "b*h*w == 16*b*((h + 3) // 4)*((w + 3) // 4)"},
         "h >= 1; w >= 1; b == 0 or h % 4 == 0; b == 0 or w % 4 == 0"},
        {{"h >= 1", "w >= 1", "h*(w + 1) == (h + 1)*w"}, "h >= 1; h == w"},
        {{"4*(h // 4) == h or h == 1"}, "h % 4 == 0 or h == 1"},
        {{"h + w == 0 or w >= 1"}, "h == 0 or w >= 1"},
        {{"h == w", "w >= 3"}, "w >= 3; h == w"},
        {{"h % 4 == 0", "h <= 90", "h >= 5"}, "h >= 8; h <= 88; h % 4 == 0"},
        {{"h % 5003 == 0", "h % 2 == 0"}, "h % 5003 == 0; h % 2 == 0"}, /* Too long a period to solve. */
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_graph *graph = graph_requiring(cases[i].stated);
        for (int round = 0; round < 2; round++) {
            cr_assert_eq(dx_graph_finish(graph), DX_OK);
            EXPECT_TEXT(requirements_text(graph), cases[i].want);
        }
    }
}

Test(requirements, name_the_node_that_asks_most)
{
    dx_graph *graph =
        graph_requiring((const char *[]){"h % 2 == 0", "h // 16 >= 1", "(h // 2) % 4 == 0", "w <= 3"});
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "h >= 16; h % 8 == 0; w <= 3");
    EXPECT_TEXT(dx_node_name(dx_graph_requirement(graph, 0)->node), "h // 16 >= 1");
    EXPECT_TEXT(dx_node_name(dx_graph_requirement(graph, 1)->node), "(h // 2) % 4 == 0");
    EXPECT_TEXT(dx_graph_requirement(graph, 1)->reason, "it must");
}

/* Returns the first of the conditions that is false at that height, or "". */
static const char *first_to_fail(const char *const *conditions, int64_t height)
{
    const dx_expr *h = parsed("h"), *value = dx_integer(ctx, height);
    for (size_t i = 0; i < MOST_CONDITIONS && conditions[i]; i++)
        if (dx_expr_kind(dx_evaluate(ctx, parsed(conditions[i]), &h, &value, 1)) == DX_FALSE)
            return conditions[i];
    return "";
}

static bool stops_a_run_that_breaks(const char *const *conditions, const dx_requirement *requirement)
{
    const dx_expr *h = parsed("h");
    for (int64_t height = 0; height < 300; height++) {
        const dx_expr *value = dx_integer(ctx, height);
        if (dx_expr_kind(dx_evaluate(ctx, requirement->condition, &h, &value, 1)) == DX_FALSE &&
            strcmp(first_to_fail(conditions, height), dx_node_name(requirement->node)) == 0)
            return true;
    }
    return false;
}

Test(requirements, name_a_node_at_which_a_run_stops)
{
    static const char *const pool[] = {
        "h >= 3",       "h // 3 == 1",       "h >= 10",     "(h - 10) // 5 >= 2",
        "h % 2 == 0",   "(h // 2) % 2 == 0", "h % 16 <= 3", "(h + 7) // 8 <= 5",
        "h // 16 == 2", "h % 32 <= 3",       "h // 8 >= 1", "h <= 40"};
    const size_t count = DX_COUNT(pool);
    for (size_t i = 0; i < count * count * count; i++) {
        const char *stated[] = {pool[i % count], pool[i / count % count], pool[i / count / count], NULL};
        dx_graph *graph = graph_requiring(stated);
        dx_graph_finish(graph);
        for (size_t k = 0; !dx_graph_diagnostic_count(graph) && k < dx_graph_requirement_count(graph); k++) {
            const dx_requirement *got = dx_graph_requirement(graph, k);
            cr_expect(stops_a_run_that_breaks(stated, got), "of %s; %s; %s: %s names %s", stated[0],
                      stated[1], stated[2], shown(got->condition), dx_node_name(got->node));
        }
        dx_graph_free(graph);
    }
}

Test(requirements, do_not_name_a_later_node_for_what_an_earlier_one_needs)
{
    dx_graph *graph =
        graph_requiring((const char *[]){"h >= 3", "h // 3 == 1", "w % 16 <= 3", "w % 32 <= 3"});
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "h >= 3; h <= 5; w % 32 <= 3");
    EXPECT_TEXT(dx_node_name(dx_graph_requirement(graph, 0)->node), "h >= 3");
    EXPECT_TEXT(dx_node_name(dx_graph_requirement(graph, 1)->node), "h // 3 == 1");
    EXPECT_TEXT(dx_node_name(dx_graph_requirement(graph, 2)->node), "w % 32 <= 3");
}

Test(requirements, on_a_signed_symbol_merge_once_it_cannot_be_negative)
{
    dx_signed_symbol(ctx, "k");
    dx_graph *graph = graph_requiring((const char *[]){"k >= 1", "k % 2 == 0", "k % 3 == 0", NULL});
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "k >= 6; k % 6 == 0");
}

Test(requirements, an_assumption_settles_some)
{
    dx_graph *graph = graph_requiring((const char *[]){"h % 4 == 0", "w % 4 == 0", NULL});
    dx_graph_assume(graph, parsed("h % 8 == 0"));
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "w % 4 == 0");
}

Test(requirements, those_on_contents_are_facts_and_bound_the_input_sizes)
{
    EXPECT_SCRIPT("int64[1, 500] if n >= 500", "x: float32[n]", "w: int64[500]", "found = NonZero(x)",
                  "y = MatMul(found w)", "z = Identity(found)");
}

Test(requirements, give_each_size_one_spelling)
{
    static const struct {
        const char *stated, *shape, *want;
    } cases[] = {
        {"h % 32 <= 3", "[(h + 12) // 16, h // 16, (h + 30) // 32]", "[h // 16, h // 16, (h + 30) // 32]"},
        {"h >= 1",
         "[2*((h + 4*((h + 2*((h + 1) // 2) + 5) // 8) + 2*((h + 1) // 2) - 4*((h + 2*((h + 1) // 2) + 1) // "
         "8) + 25) // 32) + 1]",
         "[2*((h + 15) // 16) + 1]"},
        {"h <= 512", "[broadcast(h, min(h, 512))]", "[h]"},
        {"h >= 0", "[b*h + b*w, h // 2 + (h + 1) // 2, h]", "[b*(h + w), h, h]"},
        {"h <= 1000", "[h, min(h, 999), max(h - 999, 0)]", "[h, min(h, 999), max(h - 999, 0)]"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_graph *graph = graph_requiring((const char *[]){NULL});
        const dx_node *node = add_stating(graph, "Make", cases[i].shape);
        add_stating(graph, "Require", cases[i].stated);
        dx_graph_finish(graph);
        EXPECT_TEXT(dx_type_print(ctx, dx_value_type(dx_node_output(node, 0))), cases[i].want);
    }
}

/* Against enumeration. */

enum { TEXT_SIZE = 256, SIDE = 36 };

static void random_size(choices *from, const char *symbol, char *text)
{
    const int stride = 1 << choose(from, 4), offset = (int)choose(from, (uint64_t)stride + 1);
    if (one_in(from, 6))
        snprintf(text, TEXT_SIZE / 8, "min(%s, %d)", symbol, (int)choose(from, SIDE));
    else
        snprintf(text, TEXT_SIZE / 8, "((%s + %d) // %d)", symbol, offset, stride);
}

static void random_requirement(choices *from, char *text)
{
    const bool swap = choose(from, 2);
    char a[2][TEXT_SIZE / 8], b[2][TEXT_SIZE / 8];
    for (size_t i = 0; i < 2; i++) {
        random_size(from, swap ? "w" : "h", a[i]);
        random_size(from, swap ? "h" : "w", b[i]);
    }
    const int factor = 1 << choose(from, 3);
    switch (choose(from, 6)) {
    case 0:
        snprintf(text, TEXT_SIZE, "%s == %d*%s", a[0], factor, a[1]);
        break;
    case 1:
        snprintf(text, TEXT_SIZE, "%s == %d*%s or %s == 1", a[0], factor, a[1], a[0]);
        break;
    case 2:
        snprintf(text, TEXT_SIZE, "%s*%s == %d*%s*%s", a[0], b[0], factor, a[1], b[1]);
        break;
    case 3:
        snprintf(text, TEXT_SIZE, "%s == 0 or %s %% %d == 0", b[0], a[0], factor + 1);
        break;
    case 4:
        snprintf(text, TEXT_SIZE, "%s + %s <= %d", a[0], b[0], 8 * factor);
        break;
    default:
        snprintf(text, TEXT_SIZE, "%s*%s >= %d", a[0], b[0], factor);
    }
}

static const dx_expr *conjoined(const dx_expr *all, const dx_expr *more)
{
    return dx_make(ctx, DX_AND, (const dx_expr *[]){all, more}, 2);
}

static void expect_equivalent(const dx_graph *graph, const dx_expr *stated)
{
    const dx_expr *symbols[] = {parsed("h"), parsed("w")};
    const dx_expr *listed = dx_boolean(ctx, !dx_graph_diagnostic_count(graph));
    for (size_t i = 0; i < dx_graph_requirement_count(graph); i++)
        listed = conjoined(listed, dx_graph_requirement(graph, i)->condition);
    for (int point = 0; point < SIDE * SIDE; point++) {
        const dx_expr *values[] = {dx_integer(ctx, point / SIDE), dx_integer(ctx, point % SIDE)};
        if (dx_evaluate(ctx, stated, symbols, values, 2) != dx_evaluate(ctx, listed, symbols, values, 2))
            cr_assert_fail("%s became %s", shown(stated), requirements_text(graph));
    }
}

Test(requirements, stay_equivalent_to_those_that_were_stated)
{
    choices from = choices_from_seed(5);
    size_t rewritten = 0;
    for (int round = 0; round < 150; round++) {
        char texts[MOST_CONDITIONS][TEXT_SIZE];
        const char *conditions[MOST_CONDITIONS] = {0};
        const dx_expr *stated = dx_boolean(ctx, true);
        for (size_t i = choose(&from, MOST_CONDITIONS) + 1; i--;) {
            random_requirement(&from, texts[i]);
            stated = conjoined(stated, parsed(conditions[i] = texts[i]));
        }
        dx_graph *graph = graph_requiring(conditions);
        const char *before = requirements_text(graph);
        cr_assert_eq(dx_graph_finish(graph), DX_OK, "%s: %s", shown(stated), dx_ctx_message(ctx));
        rewritten += strcmp(before, requirements_text(graph)) != 0;
        expect_equivalent(graph, stated);
        dx_graph_free(graph);
    }
    cr_expect_gt(rewritten, 30);
}

Test(requirements, stay_equivalent_wherever_finishing_runs_out_of_steps)
{
    static const char *const conditions[MOST_CONDITIONS] = {
        "h >= 4", "w >= 4", "(h // 4)*(w // 4) == 4*((h + 4) // 8)*((w + 4) // 8)",
        "h <= 20 or w >= h or w == 1"};
    const size_t plenty = dx_ctx_limit(ctx, DX_LIMIT_GRAPH_STEPS);
    const dx_expr *stated = dx_boolean(ctx, true);
    for (size_t i = 0; i < MOST_CONDITIONS; i++)
        stated = conjoined(stated, parsed(conditions[i]));
    size_t solved = 0, unsolved = 0;
    for (size_t allowed = 0; allowed < plenty; allowed += 1 + allowed / 2) {
        dx_ctx_set_limit(ctx, DX_LIMIT_GRAPH_STEPS, plenty);
        dx_graph *graph = graph_requiring(conditions);
        add_stating(graph, "Make", "[(h + 4) // 8, h // 8]");
        dx_ctx_set_limit(ctx, DX_LIMIT_GRAPH_STEPS, allowed);
        cr_assert_eq(dx_graph_finish(graph), DX_OK, "%zu: %s", allowed, dx_ctx_message(ctx));
        expect_equivalent(graph, stated);
        *(strstr(requirements_text(graph), "h % 8 <= 3") ? &solved : &unsolved) += 1;
        dx_graph_free(graph);
    }
    cr_expect(solved > 0 && unsolved > 0);
}

Test(requirements, of_a_long_chain_keep_the_tightest_bounds)
{
    dx_graph *graph = graph_requiring((const char *[]){"w % 2 == 0", NULL});
    for (int i = 1; i <= 200; i++) {
        char text[TEXT_SIZE];
        snprintf(text, sizeof text, "h >= %d and h <= %d", i, 1000 - i);
        add_stating(graph, "Require", text);
    }
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "h >= 200; h <= 800; w % 2 == 0");
}

Test(requirements, that_finishing_finds_are_facts_of_the_graph)
{
    dx_graph *graph = graph_requiring((const char *[]){
        "h >= 4", "w >= 4", "(h // 4)*(w // 4) == 64*((h + 28) // 32)*((w + 28) // 32)", NULL});
    dx_graph_finish(graph);
    EXPECT_TEXT(requirements_text(graph), "h >= 32; h % 32 <= 3; w >= 32; w % 32 <= 3");
    cr_expect_eq(dx_facts_decide(dx_graph_facts(graph), parsed("h % 32 <= 3 and w >= 32")), DX_YES);
}

Test(requirements, equal_products_keep_their_solutions)
{
    static const char *const equations[] = {
        "16*((h + 3) // 4)*((w + 3) // 4) == h*w",
        "16*(h // 4)*((w + 3) // 4) == h*w",
        "16*((h + 3) // 4)*(w // 4) == h*w",
        "8*((h + 3) // 4)*((w + 3) // 4) == h*w",
        "4*((h + w) // 4)*((w + 3) // 4) == h*(w // 2)",
        "4*h*((w + 3) // 4) == w*max(h, 2)",
        "4*(h // 2)*((w + 3) // 4) == w*(h // 2)",
    };
    enum { LEAST = 4 };
    const dx_expr *symbols[] = {parsed("h"), parsed("w")};
    for (size_t i = 0; i < DX_COUNT(equations); i++) {
        dx_graph *graph = graph_requiring((const char *[]){"h >= 4", "w >= 4", equations[i], NULL});
        cr_assert_eq(dx_graph_finish(graph), DX_OK);
        const dx_expr *listed = dx_boolean(ctx, dx_graph_diagnostic_count(graph) == 0);
        for (size_t k = 0; k < dx_graph_requirement_count(graph); k++)
            listed = dx_and(ctx, listed, dx_graph_requirement(graph, k)->condition);
        for (int point = 0; point < SIDE * SIDE; point++) {
            const dx_expr *values[] = {dx_integer(ctx, LEAST + point / SIDE),
                                       dx_integer(ctx, LEAST + point % SIDE)};
            const dx_expr *want = dx_evaluate(ctx, parsed(equations[i]), symbols, values, 2);
            cr_assert(want && dx_evaluate(ctx, listed, symbols, values, 2) == want, "%s at %d", equations[i],
                      point);
        }
    }
}
