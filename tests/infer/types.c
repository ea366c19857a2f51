#include "infer/type/type_internal.h"
#include "tests/infer/script.h"

#include <dimexpr/shapes.h>

#include <math.h>

TestSuite(types, .init = open_ctx, .fini = close_ctx);
TestSuite(shapes, .init = open_ctx, .fini = close_ctx);

static const dx_type *type(const char *text)
{
    return type_from_text(ctx, text);
}

Test(types, print_as_they_parse)
{
    static const char *const texts[] = {"float32[batch, 3, 2*n + 1]", "int64[]", "bool", "[n]",
                                        "uint4[max(a, b), 'a, ] b']"};
    for (size_t i = 0; i < DX_COUNT(texts); i++) {
        EXPECT_TEXT(dx_type_print(ctx, dx_type_parse(ctx, texts[i])), texts[i]);
        cr_expect_eq(dx_type_parse(ctx, texts[i]), dx_type_parse(ctx, texts[i]));
    }
    cr_expect_eq(dx_type_parse(ctx, " float32 [ 2*8 ] "), dx_type_parse(ctx, "float32[16]"));
    EXPECT_TEXT(dx_type_print(ctx, dx_map_type(ctx, DX_STRING, type("float32[]"))), "map(string, float32[])");
}

Test(types, bad_text_and_bad_sizes_are_refused)
{
    static const struct {
        const char *text, *words;
        dx_status status;
    } cases[] = {
        {"", "must look like", DX_ERR_SYNTAX},
        {"1,3,8", "sizes go in brackets", DX_ERR_SYNTAX},
        {"float33[2]", "no dtype `float33`", DX_ERR_SYNTAX},
        {"float32[2", "must end in `]`", DX_ERR_SYNTAX},
        {"float32[2] x", "must look like", DX_ERR_SYNTAX},
        {"float32[2,]", "", DX_ERR_SYNTAX},
        {"float32[-2]", "cannot have the size -2", DX_ERR_ARGUMENT},
        {"float32[1/2]", "cannot have the size 1/2", DX_ERR_ARGUMENT},
        {"float32[n > 1]", "is a condition", DX_ERR_ARGUMENT},
        {"int64[2]=1", "does not hold exactly 1", DX_ERR_ARGUMENT},
        {"int64[n]=1", "does not hold exactly 1", DX_ERR_ARGUMENT},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        cr_expect_null(type(cases[i].text), "%s", cases[i].text);
        expect_failure(cases[i].status, cases[i].words);
    }
}

Test(types, limits)
{
    dx_ctx_set_limit(ctx, DX_LIMIT_CONTENTS, 1);
    cr_expect_eq(type("int64[2]=1,2"), type("int64[2]"));
    dx_ctx_set_limit(ctx, DX_LIMIT_RANK, 2);
    cr_expect_null(type("int64[1, 1, 1]"));
    expect_failure(DX_ERR_LIMIT, "rank");
    const dx_type *nested = type("bool");
    while (nested)
        nested = dx_list_type(ctx, (const dx_type *[]){nested, nested}, 2);
    expect_failure(DX_ERR_LIMIT, "graph-nesting");
}

Test(types, lists_know_their_items_and_what_they_share)
{
    const dx_type *list = type("{float32[n, 2] | float32[m, 2]}");
    cr_expect_eq(dx_type_kind_of(list), DX_TYPE_LIST);
    cr_expect_eq(dx_type_item(list, 1), type("float32[m, 2]"));
    cr_expect_null(dx_type_item(list, 2));
    EXPECT_TEXT(shown(dx_type_length(list)), "2");
    EXPECT_TEXT(dx_type_print(ctx, dx_type_element(list)), "float32[?, 2]");
    EXPECT_TEXT(dx_type_print(ctx, dxi_join_types(ctx, list, type("{}"))), "list(float32[?, 2])");
    EXPECT_TEXT(type_text(ctx, dxi_join_types(ctx, type("int64[1]=n"), type("int64[1]=m"))), "int64[1]");
    cr_expect_eq(dx_type_kind_of(dxi_join_types(ctx, list, type("bool"))), DX_TYPE_UNKNOWN);
}

Test(types, dtypes)
{
    for (int dtype = 1; dtype < DXI_DTYPE_COUNT; dtype++)
        cr_expect_eq(dx_type_dtype(type(dx_dtype_name(dtype))), (dx_dtype)dtype);
    cr_expect_null(dx_dtype_name(DX_DTYPE_UNKNOWN));
    cr_expect_null(dx_dtype_name((dx_dtype)DXI_DTYPE_COUNT));
    cr_expect(dxi_dtype_range(DX_INT4).min == -8 && dxi_dtype_range(DX_UINT32).max == UINT32_MAX);
}

Test(types, floats_become_exact_rationals)
{
    EXPECT_TEXT(shown(dx_exact_float(ctx, -0.375)), "-3/8");
    EXPECT_TEXT(shown(dx_exact_float(ctx, 0.1F)), "13421773/134217728");
    cr_expect_eq(dx_exact_float(ctx, 0x3p130), dx_simplify(ctx, parsed("3*2**130")));
    cr_expect_null(dx_exact_float(ctx, INFINITY));
    cr_expect_eq(dx_ctx_status(ctx), DX_OK);
}

static dx_exprs dims(const char *text)
{
    return dx_type_dims(type(text));
}

static const char *shape_text(const dx_shape *shape)
{
    return dx_type_print(ctx, dx_tensor_type(ctx, DX_DTYPE_UNKNOWN, shape));
}

Test(shapes, questions_have_three_answers)
{
    dx_facts *facts = dx_facts_new(ctx);
    dx_facts_assume(facts, parsed("m == 2*n"));
    cr_expect_eq(dx_same_shape(facts, dims("[m, 3]"), dims("[n + n, 3]")), DX_YES);
    cr_expect_eq(dx_same_shape(facts, dims("[m]"), dims("[n]")), DX_MAYBE);
    cr_expect_eq(dx_same_shape(facts, dims("[m]"), dims("[m, 1]")), DX_NO);
    cr_expect_eq(dx_same_shape(facts, dims("bool"), dims("bool")), DX_MAYBE);
    cr_expect_eq(dx_same_element_count(facts, dims("[m, 3]"), dims("[6, n]")), DX_YES);
    cr_expect_eq(dx_same_element_count(facts, dims("[m]"), dims("[2*k + 1]")), DX_NO);
    cr_expect_eq(dx_can_broadcast(facts, parsed("n + 2"), parsed("n + 3")), DX_NO);
    cr_expect_eq(dx_can_broadcast(facts, parsed("k"), parsed("1")), DX_YES);
    cr_expect_eq(dx_can_broadcast(NULL, parsed("k"), parsed("1")), DX_MAYBE);
}

Test(shapes, products_of_one_shape_differ_by_their_axes)
{
    dx_facts *facts = dx_facts_new(ctx);
    const int64_t first[] = {0}, second[] = {1}, last_two[] = {-1, -2}, absent[] = {2};
    cr_expect_eq(dx_same_product(facts, dims("[2, 3]"), first, 1, dims("[2, 3]"), second, 1), DX_NO);
    cr_expect_eq(dx_same_product(facts, dims("[a*b]"), first, 1, dims("[c, a, b]"), last_two, 2), DX_YES);
    cr_expect_eq(dx_same_product(facts, dims("[2, 3]"), absent, 1, dims("[2, 3]"), first, 1), DX_MAYBE);
    expect_failure(DX_ERR_ARGUMENT, "axis 2 does not exist");
}

Test(shapes, reduce)
{
    dx_shape shape;
    cr_expect_eq(dx_reduce_shape(ctx, dims("[a, b, c]"), (const int64_t[]){-1, 0}, 2, true, &shape), DX_OK);
    EXPECT_TEXT(shape_text(&shape), "[1, b, 1]");
    cr_expect_eq(dx_reduce_shape(ctx, dims("[a, b]"), NULL, 0, false, &shape), DX_OK);
    EXPECT_TEXT(shape_text(&shape), "[]");
    dx_reduce_shape(ctx, dims("[2, 3]"), (const int64_t[]){0, 0}, 2, false, &shape);
    expect_failure(DX_ERR_SHAPE, "given twice");
    dx_reduce_shape(ctx, dims("[2, 3]"), (const int64_t[]){INT64_MIN}, 1, false, &shape);
    expect_failure(DX_ERR_SHAPE, "does not exist");
}

Test(shapes, broadcast)
{
    dx_shape shape;
    const dx_expr *requirement = NULL;
    cr_expect_eq(dx_broadcast_shape(ctx, dims("[k, n, 1]"), dims("[8, 0]"), &shape, &requirement), DX_OK);
    EXPECT_TEXT(shape_text(&shape), "[k, 8, 0]");
    cr_expect_eq(requirement, dx_simplify(ctx, parsed("n == 1 or n == 8")));
    dx_broadcast_shape(ctx, dims("[n, 2]"), dims("[3]"), &shape, &requirement);
    expect_failure(DX_ERR_SHAPE, "axis 1 differs");
    cr_expect_null(requirement);

    cr_expect_eq(dx_broadcast_to_shape(ctx, dims("[n, m]"), dims("[2, 6, m]"), &shape, &requirement), DX_OK);
    EXPECT_TEXT(shape_text(&shape), "[2, 6, m]");
    cr_expect_eq(requirement, dx_simplify(ctx, parsed("n == 1 or n == 6")));
    dx_broadcast_to_shape(ctx, dims("[3]"), dims("[1]"), &shape, NULL);
    expect_failure(DX_ERR_SHAPE, "neither 1 nor the target's");
}

Test(types, a_dtype_gives_its_width)
{
    cr_expect(dx_dtype_bits(DX_FLOAT16) == 16 && dx_dtype_bits(DX_COMPLEX128) == 128 &&
              dx_dtype_bits(DX_INT4) == 4);
    cr_expect(dx_dtype_bits(DX_BOOL) == 8 && dx_dtype_bits(DX_STRING) == 0 &&
              dx_dtype_bits((dx_dtype)99) == 0);
}

Test(types, a_value_gets_fresh_sizes_for_a_partial_type)
{
    const dx_type *partial =
        dx_partial_tensor_type(ctx, DX_INT8, (dx_exprs){(const dx_expr *[]){NULL, parsed("n")}, 2});
    cr_expect_str_eq(dx_type_print(ctx, partial), "int8[?, n]");
    cr_expect_str_eq(dx_type_print(ctx, dx_value_type(dx_graph_add_input(dx_graph_new(ctx), "x", partial))),
                     "int8[u0, n]");
    dx_type_with_extremes(ctx, partial, 2, 1);
    expect_failure(DX_ERR_ARGUMENT, "the least comes first");
    dx_optional_type(ctx, partial, parsed("n > 1"));
    expect_failure(DX_ERR_ARGUMENT, "not a condition");
}
