#include "tests/fixture.h"

TestSuite(expr, .init = open_ctx, .fini = close_ctx);

Test(expr, equal_structure_is_one_pointer)
{
    const dx_expr *operands[] = {dx_symbol(ctx, "n"), dx_integer(ctx, 0)};
    const dx_expr *sum = dx_make(ctx, DX_ADD, operands, 2);
    cr_expect_eq(sum, parsed("n + 0"));
    cr_expect_neq(sum, parsed("0 + n"));
    cr_expect_eq(parsed("2**64"), parsed("18446744073709551616"));
    cr_expect_eq(dx_expr_kind(sum), DX_ADD);
    cr_assert_eq(dx_expr_operands(sum).count, 2);
    cr_expect_str_eq(dx_expr_name(dx_expr_operands(sum).items[0]), "n");
}

Test(expr, int64_takes_only_what_fits)
{
    int64_t value = 0;
    cr_expect(dx_expr_int64(parsed("-9223372036854775808"), &value));
    cr_expect_not(dx_expr_int64(parsed("9223372036854775808"), &value));
    cr_expect_not(dx_expr_int64(parsed("n"), &value));
    cr_expect_eq(value, INT64_MIN);
}

Test(expr, operands_must_suit_the_kind)
{
    const dx_expr *operands[] = {parsed("n"), parsed("n > 1")};
    dx_make(ctx, DX_ADD, operands, 2);
    expect_failure(DX_ERR_ARGUMENT, "expected a number");
    dx_make(ctx, DX_FLOORDIV, operands, 1);
    expect_failure(DX_ERR_ARGUMENT, "two operands");
    dx_make(ctx, (dx_kind)99, operands, 1);
    expect_failure(DX_ERR_ARGUMENT, "no operands");
    dx_make(ctx, DX_NEGATIVE, NULL, 1);
    expect_failure(DX_ERR_ARGUMENT, "NULL");
}

Test(expr, the_first_failure_stays)
{
    const dx_expr *bad = parsed("a +");
    cr_expect_null(dx_make(ctx, DX_NEGATIVE, &bad, 1));
    cr_expect_null(dx_integer(ctx, 1));
    expect_failure(DX_ERR_SYNTAX, "column 4");
    cr_expect_not_null(dx_integer(ctx, 1));
    cr_expect_null(dx_parse(NULL, "a"));
    cr_expect_eq(dx_ctx_status(NULL), DX_ERR_NOMEM);
}

Test(expr, symbols_are_listed_once_by_name)
{
    dx_exprs symbols = dx_expr_symbols(ctx, parsed("S8*b + max(S11, b) // S8"));
    cr_assert_eq(symbols.count, 3);
    cr_expect_str_eq(dx_expr_name(symbols.items[0]), "S11");
    cr_expect_str_eq(dx_expr_name(symbols.items[2]), "b");
    cr_expect_not_null(dx_expr_symbols(ctx, parsed("3")).items);
}

Test(expr, a_fresh_symbol_takes_no_name_in_use)
{
    parsed("u0 + u1");
    cr_expect_str_eq(shown(dx_fresh_symbol(ctx, "u", false)), "u2");
}

Test(expr, limits_can_be_set_up_to_their_ceiling)
{
    cr_expect_eq(dx_ctx_set_limit(ctx, DX_LIMIT_NESTING, 2), DX_OK);
    parsed("a + b*c");
    expect_failure(DX_ERR_LIMIT, "nesting limit of 2");
    dx_ctx_set_limit(ctx, DX_LIMIT_RANK, 65);
    expect_failure(DX_ERR_ARGUMENT, "at most 64");
}

/* The expected values are Python's, with fractions.Fraction for `/`. */
Test(expr, evaluates_exactly)
{
    static const struct {
        const char *input, *want;
    } cases[] = {
        {"-n // 2", "-4"},
        {"-n % 4", "1"},
        {"n % -4", "-1"},
        {"n/2", "7/2"},
        {"n/2*2", "7"},
        {"n/-14 % (1/3)", "1/6"},
        {"max(n/2, 10/3)", "7/2"},
        {"n**30", "22539340290692258087863249"},
        {"n**30 // n**29", "7"},
        {"9223372036854775807 + n - n", "9223372036854775807"},
        {"-9223372036854775808 // -1", "9223372036854775808"},
        {"broadcast(0, 1)", "0"},
        {"broadcast(1, n, 7)", "7"},
        {"1 // 0 if n < 7 else 2", "2"},
        {"n == 7 or 1 % 0 == 0", "True"},
    };
    const dx_expr *n = parsed("n"), *seven = parsed("7");
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_str_eq(shown(dx_evaluate(ctx, parsed(cases[i].input), &n, &seven, 1)), cases[i].want);
}

Test(expr, evaluation_says_why_there_is_no_value)
{
    static const char *const undefined[] = {"1 // (n - 7)", "0*(1/0)", "broadcast(2, 3)", "broadcast(0, n)"};
    const dx_expr *n = parsed("n"), *seven = parsed("7"), *negative = parsed("-1");
    for (size_t i = 0; i < DX_COUNT(undefined); i++) {
        dx_evaluate(ctx, parsed(undefined[i]), &n, &seven, 1);
        expect_failure(DX_ERR_DOMAIN, "undefined");
    }
    dx_evaluate(ctx, parsed("n + m"), &n, &seven, 1);
    expect_failure(DX_ERR_ARGUMENT, "m has no value");
    dx_evaluate(ctx, n, &n, &negative, 1);
    expect_failure(DX_ERR_ARGUMENT, "cannot be negative");
}

Test(expr, a_signed_symbol_keeps_its_sign_in_parsed_text)
{
    const dx_expr *v = dx_signed_symbol(ctx, "v"), *negative = parsed("-3");
    cr_expect(dx_expr_is_signed_symbol(parsed("v")));
    cr_expect_not(dx_expr_is_signed_symbol(parsed("v + 1")));
    cr_expect_not(dx_expr_is_signed_symbol(parsed("n")));
    cr_expect_str_eq(shown(dx_evaluate(ctx, parsed("max(v, 0)"), &v, &negative, 1)), "0");
    cr_expect_null(dx_signed_symbol(ctx, "n"));
    expect_failure(DX_ERR_ARGUMENT, "n is a size");
}
