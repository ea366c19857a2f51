/* What a rule from outside can do with the public headers alone: lists, versions, branches and loops. */
#include "tests/infer/graph_fixture.h"
#include "tests/infer/script.h"

#include <dimexpr/rule.h>

TestSuite(custom_rules, .init = open_graph, .fini = close_ctx);

static void set_sizes(dx_ctx *context, dx_site *site, int64_t first, int64_t second)
{
    dx_set_output(site, 0, &(dx_shape){2, {dx_integer(context, first), dx_integer(context, second)}});
}

static void count_lists(dx_ctx *context, dx_site *site)
{
    const dx_floats scales = dx_attr_floats(site, "scales");
    const dx_strings names = dx_attr_strings(site, "names");
    if (scales.count && names.count)
        set_sizes(context, site, (int64_t)scales.items[scales.count - 1],
                  (int64_t)strlen(names.items[names.count - 1]));
    dx_set_output_dtype(site, 0, dx_attr_dtype(site, "to", DX_BOOL));
}

Test(custom_rules, read_lists_of_floats_and_strings)
{
    dx_register_rule(ctx, "my.Count", "-> any", count_lists, NULL);
    EXPECT_TEXT(run_operator(ctx, "my.Count", NULL, "scales=[0.5, 4.0]; names=['a', 'abc']; to=7"),
                "int64[4, 3]");
    EXPECT_TEXT(run_operator(ctx, "my.Count", NULL, "names=[1]"),
                "error: attribute `names` must be a list of strings");
}

static void tell_version(dx_ctx *context, dx_site *site)
{
    set_sizes(context, site, *(int *)dx_site_payload(site), dx_site_version(site));
}

Test(custom_rules, are_registered_by_version)
{
    int first = 1, second = 2, third = 3;
    dx_register_rule_since(ctx, "Relu", 20, "T -> T", tell_version, &second);
    dx_register_rule_since(ctx, "Relu", 10, "T -> T", tell_version, &first);
    EXPECT_TEXT(run_operator(ctx, "Relu@9", "float32[n]", NULL), "float32[n]");
    EXPECT_TEXT(run_operator(ctx, "Relu@14", "float32[n]", NULL), "float32[1, 14]");
    EXPECT_TEXT(run_operator(ctx, "Relu@20", "float32[n]", NULL), "float32[2, 20]");
    dx_register_rule_since(ctx, "Relu", 10, "T -> T", tell_version, &third);
    EXPECT_TEXT(run_operator(ctx, "Relu@19", "float32[n]", NULL), "float32[3, 19]");
    dx_register_rule(ctx, "Relu", "T -> T", tell_version, &first);
    EXPECT_TEXT(run_operator(ctx, "Relu@9", "float32[n]", NULL), "float32[1, 9]");
    EXPECT_TEXT(run_operator(ctx, "Relu@21", "float32[n]", NULL), "float32[1, 21]");

    dx_register_rule_since(ctx, "my.New", 2, "T -> T", tell_version, &first);
    EXPECT_TEXT(run_operator(ctx, "my.New@1", "float32[n]", NULL),
                "unknown warning: the operator `my.New` has no shape rule at version 1");
}

/* As torch.cond: each branch takes the operand. A `limit` makes its length decide, and otherwise the data
 * does. */
static void infer_cond(dx_ctx *context, dx_site *site)
{
    const dx_type *x = dx_input_type(site, 0);
    const dx_expr *limit = dx_integer(context, dx_attr_int(site, "limit", 0));
    const dx_expr *is_long =
        dx_has_attr(site, "limit") ? dx_gt(context, dx_input_shape(site, 0).dims[0], limit) : NULL;
    const dx_types results = dx_infer_branches(site, is_long, "yes", "no", &x, 1);
    if (results.count)
        dx_set_output_type(site, 0, results.items[0]);
}

/* Runs `step` on its first input and the iteration, once for each row of the second input if there is one. */
static void infer_repeat(dx_ctx *context, dx_site *site)
{
    const dx_expr *i = dx_loop_iteration(site);
    const dx_type *arguments[] = {dx_input_type(site, 0),
                                  dx_type_with_contents(context, dx_type_parse(context, "int64[]"), &i, 1)};
    const dx_expr *trips = dx_has_input(site, 1) ? dx_input_shape(site, 1).dims[0] : NULL;
    const dx_types results = dx_infer_loop(site, "step", trips, arguments, 2, 1);
    for (size_t k = 0; k < results.count; k++)
        dx_set_output_type(site, k, results.items[k]);
}

static const char *outcome_of(const char *const *lines)
{
    static char text[256];
    dx_ctx *own = dx_ctx_new();
    dx_register_rule(own, "Cond", "any -> any", infer_cond, NULL);
    dx_register_rule(own, "Repeat", "any, any? -> any...", infer_repeat, NULL);
    strncpy(text, run_script(own, lines), sizeof text - 1);
    dx_ctx_free(own);
    return text;
}

// clang-format off
#define EXPECT_CUSTOM(want, ...) \
    EXPECT_TEXT(outcome_of((const char *const[]){"x: float32[n]", "z: float32[m]", __VA_ARGS__, NULL}), want)
#define BRANCHES(yes) "{ yes a -> b", yes, "}", "{ no a -> a", "}"

Test(custom_rules, infer_branches)
{
    EXPECT_CUSTOM("float32[2*n if n >= 5 else n]", "y = Cond(x) limit=4", BRANCHES("b = Concat(a a) axis=0"));
    EXPECT_CUSTOM("float32[2*n]", "assume n >= 9", "y = Cond(x) limit=4", BRANCHES("b = Concat(a a) axis=0"));
    EXPECT_CUSTOM("float32[u0]", "y = Cond(x)", BRANCHES("b = Concat(a a) axis=0"));
    EXPECT_CUSTOM("float32[] if n >= 5 else float32[n] if m >= 1 or n <= 4", "y = Cond(x) limit=4", BRANCHES("b = max(z)"));
    EXPECT_CUSTOM("float32[n] if n <= 4", "y = Cond(x) limit=4", BRANCHES("b = sum(a) axes=[1]"));
    EXPECT_CUSTOM("float32[n] warning: axis 1 does not exist in a tensor of rank 1", "y = Cond(x)", BRANCHES("b = sum(a) axes=[1]"));
    EXPECT_CUSTOM("error: axis 1 does not exist in a tensor of rank 1", "assume n >= 9", "y = Cond(x) limit=4", BRANCHES("b = sum(a) axes=[1]"));
    EXPECT_CUSTOM("float32[] if m >= 1", "y = Cond(x)", "{ yes a -> b", "b = max(z)", "}", "{ no a -> b", "b = min(z)", "}");
    EXPECT_CUSTOM("error: `yes` and `no` must have the same number of outputs", "y = Cond(x)", "{ yes a -> a a", "}", "{ no a -> a", "}");
    EXPECT_CUSTOM("error: `yes` must have 1 inputs, not 0", "y = Cond(x)", "{ yes -> x", "}");
    EXPECT_CUSTOM("error: attribute `yes` is missing", "y = Cond(x)");
}

Test(custom_rules, infer_loops)
{
    EXPECT_CUSTOM("float32[m*n + n]; float32[n]; float32[u1]", "y p q = Repeat(x z)", "{ step a i -> b x a", "b = Concat(a x) axis=0", "}");
    EXPECT_CUSTOM("float32[n*u1 + n]", "y = Repeat(x)", "{ step a i -> b", "b = Concat(a x) axis=0", "}");
    EXPECT_CUSTOM("float32[n] if m <= 8", "table: float32[8]", "y = Repeat(x z)", "{ step a i -> a", "row = Gather(table i)", "}");
    EXPECT_CUSTOM("float32[n] if m == 0", "y = Repeat(x z)", "{ step a i -> b", "b = sum(a) axes=[1]", "}");
    EXPECT_CUSTOM("error: `step` must take and give the 1 values that the loop carries", "y = Repeat(x z)", "{ step a i ->", "}");
}
// clang-format on
