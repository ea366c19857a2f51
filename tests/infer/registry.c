#include "infer/driver/registry.h"
#include "infer/driver/signature.h"
#include "tests/infer/script.h"

TestSuite(registry, .init = open_ctx, .fini = close_ctx);

Test(registry, rows_are_sorted_and_well_formed)
{
    for (size_t f = 0; dxi_family(f); f++) {
        const dxi_op_family *family = dxi_family(f);
        for (const dxi_op_def *row = family->rows; row < family->rows + family->count; row++) {
            const int order = row == family->rows ? -1 : strcmp(row[-1].name, row->name);
            cr_expect(order < 0 || (order == 0 && row[-1].since < row->since), "%s is out of order",
                      row->name);
            cr_expect_not_null(dxi_parse_signature(ctx, row->signature), "%s: %s", row->name,
                               dx_ctx_message(ctx));
            dx_ctx_clear(ctx);
        }
    }
}

Test(registry, each_operator_is_listed_once)
{
    const char *last = "", *name = NULL, *signature = NULL;
    int64_t since = 0;
    size_t count = 0;
    for (; (name = dx_builtin_operator(count, &since, &signature)); count++, last = name) {
        cr_expect_lt(strcmp(last, name), 0, "%s follows %s", name, last);
        if (strcmp(name, "Scan") == 0)
            cr_expect(since == 8 && strcmp(signature, "any... -> any...") == 0);
    }
    cr_expect_gt(count, 200);
}

static void keep_shape(dx_ctx *context, dx_site *site)
{
    (void)context;
    const dx_shape shape = dx_input_shape(site, 0);
    dx_set_output(site, 0, &shape);
}

Test(registry, signatures)
{
    static const struct {
        const char *signature, *inputs, *want;
    } cases[] = {
        {"T:float, T, T? -> T", "[n]; float16[]", "float16[n]"},
        {"T:float, T, T? -> T", "int8[n]; int8[]", "error: input 0 must be float, not int8"},
        {"T, T:float -> T", "int8[n]; int8[]", "error: input 0 must be float, not int8"},
        {"T, T -> T", "int8[n]", "error: input 1 is missing"},
        {"T -> T", "int8[n]; int8[n]", "error: too many inputs: it takes 1 at most, not 2"},
        {"T -> T", "int8[n]; _", "int8[n]"},
        {"T... -> T", "bool[n]; bool; int8",
         "error: inputs 0 and 2 must have the same dtype, not bool and int8"},
        {"any, any?... -> int64", "bool[n]; _; int8", "int64[n]"},
        {"index | packed -> float", "int4[n]", "[n]"},
        {"index | packed -> float", "int8[n]", "error: input 0 must be index | packed, not int8"},
        {"any -> any", "{bool}", "error: input 0 must be a tensor, not list(bool, 1)"},
        {"value -> value", "{bool}", "unknown"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        cr_assert_eq(dx_register_rule(ctx, "Custom", cases[i].signature, keep_shape, NULL), DX_OK);
        EXPECT_TEXT(run_operator(ctx, "Custom", cases[i].inputs, NULL), cases[i].want);
    }
    static const char *const malformed[] = {"",         "T",      "T ->", "real -> T", "T..., T -> T",
                                            "T -> T T", "T: -> T"};
    for (size_t i = 0; i < DX_COUNT(malformed); i++) {
        dx_register_rule(ctx, "Custom", malformed[i], keep_shape, NULL);
        expect_failure(DX_ERR_SYNTAX, "at column");
    }
}

/* Like any rule, it checks nothing: it goes on with NULLs once it has stopped. */
static void split_heads(dx_ctx *context, dx_site *site)
{
    ++*(int *)dx_site_payload(site);
    dx_shape shape = dx_input_of_rank(site, 0, 2);
    const dx_expr *heads = dx_integer(context, dx_attr_int(site, dx_attr_required(site, "heads"), 1));
    dx_require(site, dx_divides(context, heads, shape.dims[1]), "the heads must share axis %d evenly", 1);
    shape.dims[1] = dx_floordiv(context, shape.dims[1], heads);
    dx_shape_append(context, &shape, heads);
    dx_set_output(site, 0, &shape);
}

Test(registry, a_custom_rule_replaces_a_built_in_one_in_its_context)
{
    int calls = 0;
    dx_register_rule(ctx, "Relu", "T:float -> T", split_heads, &calls);
    static const operator_case cases[] = {
        {"Relu", "float32[n, d]", "heads=4", "float32[n, d // 4, 4] if d % 4 == 0"},
        {"Relu", "float32", "heads=1", "float32[u0, u1, 1]"},
        {"Relu", "float32[n, 6]", "heads=4", "error: the heads must share axis 1 evenly"},
        {"Relu", "float32[n]", "heads=4", "error: input 0 must have rank 2, not 1"},
        {"Relu", "float32[n, d]", NULL, "error: attribute `heads` is missing"},
        {"Relu", "float32[n, d]", "heads='x'", "error: attribute `heads` must be an integer"},
        {"Relu", "float32[n, d]", "heads=0", "error: division by zero"},
        {"Relu", "float32[n, 2]", "heads=-1", "error: axis 1 of output 0 would have the size -2"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        EXPECT_TEXT(run_operator(ctx, cases[i].op, cases[i].inputs, cases[i].attributes), cases[i].want);
    cr_expect_eq(calls, DX_COUNT(cases));
    EXPECT_SCRIPT("float32[n]", "x: float32[n]", "y = Relu(x)");
}
