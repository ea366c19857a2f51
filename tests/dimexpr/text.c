#include "tests/fixture.h"
#include "tests/support/formula_oracle.h"

#include <stdlib.h>

TestSuite(text, .init = open_ctx, .fini = close_ctx);

Test(text, prints_as_written)
{
    static const char *const texts[] = {
        "(height + 31) // 32",
        "past + seq",
        "a - b - 3",
        "a - (b - c)",
        "a + -2*b",
        "-2*b",
        "-(2)",
        "-(a*b)",
        "-a**2",
        "(-a)**2*b",
        "a - (3)",
        "a*b // c",
        "(a // b)*c",
        "(a // b) // c",
        "a % (b*c)",
        "a/b/c",
        "1/b",
        "(1)/b",
        "(1/b)*a",
        "max(a, min(b, 3))",
        "broadcast(a, b, 8)",
        "a if n > 3 else b",
        "(a if p == 1 else b) if q != 0 else c",
        "(a < b and b <= c) or a >= 9",
        "True",
        "123456789012345678901234567890*n",
        "-9223372036854775808",
        "'batch size' + 'if' + 'None' + max",
        "'it\\'s' + 'a\\\\b' + '\\x1b[0m' + '\\udcff' + '\\u202e'",
        "'\xe9\x95\xbf\xe5\xba\xa6'",
    };
    for (size_t i = 0; i < DX_COUNT(texts); i++) {
        cr_expect_str_eq(shown(parsed(texts[i])), texts[i]);
        const char *wrong = check_round_trip(ctx, parsed(texts[i]));
        cr_expect_null(wrong, "%s", wrong);
    }
}

Test(text, reads_other_spellings)
{
    static const struct {
        const char *input, *want;
    } cases[] = {
        {"Add(S0, Mul(S1, 2))", "S0 + S1*2"},
        {"Add(S0, 3, -S1)", "S0 + 3 - S1"},
        {"Mul(S0, 1 / (2))", "S0/2"},
        {"-Add(S0, S1)", "-(S0 + S1)"},
        {"Div(S0, 2)", "S0 // 2"},
        {"Broadcast(S11, Max(S8, 1))", "broadcast(S11, max(S8, 1))"},
        {"floor(h/2)", "h/2 // 1"},
        {"ceiling(h/2)", "-(-(h/2) // 1)"},
        {"Mod(h, 2)", "h % 2"},
        {"ModularIndexing(i, d, t)", "(i // d) % t"},
        {"CleanDiv(a, b) + PythonMod(a, 2)", "a // b + a % 2"},
        {"CeilDiv(a, b)", "-(-a // b)"},
        {"Abs(a - b)", "max(a - b, -(a - b))"},
        {"Pow(a, 2) + PowByNatural(b, Integer(3)) + Pow(c, Integer(-1))", "a**2 + b**3 + 1/c"},
        {"Mul(Rational(1, 2), Symbol('s0', positive=True, integer=True))", "(1/2)*s0"},
        {"Identity(Symbol('s0'))", "s0"},
        {"Eq(a, b) | (a > 2) & (b < 4)", "a == b or (a > 2 and b < 4)"},
        {"~((a > 2) & ~Ne(b, 4))", "a <= 2 or b != 4"},
        {"Not(And(StrictGreaterThan(a, 2), LessThan(b, 4)))", "a <= 2 or b > 4"},
        {"Implies(Ge(a, 2), Unequality(b, 4))", "a < 2 or b != 4"},
        {"ITE(a > 2, b > 2, false)", "(a <= 2 or b > 2) and (a > 2 or False)"},
        {"Where(a > b, a, b)", "a if a > b else b"},
        {"Piecewise((1, a > b), (2, Eq(a, b)), (3, True))", "1 if a > b else 2 if a == b else 3"},
        {"Piecewise(ExprCondPair(true, true > 1), ExprCondPair(b, true))", "true if true > 1 else b"},
        {"FloorToInt(IntTrueDiv(a, b))", "floor(float64(a/b))"},
        {"TruncToInt(float64(a))", "floor(float64(a)) if float64(a) >= 0 else ceil(float64(a))"},
        {"1 <= n < 8", "1 <= n and n < 8"},
        {"not (a < b or c == 1)", "a >= b and c != 1"},
        {"2**70", "1180591620717411303424"},
        {"a**-2", "1/a**2"},
        {"\"two words\"\t+\n\xc3\xa9", "'two words' + '\xc3\xa9'"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_str_eq(shown(parsed(cases[i].input)), cases[i].want);
}

Test(text, letters_of_any_script_make_a_name)
{
    static const char *const names[] = {"höhe", "长度2", "データ", "लंबाई", "δ_t", "n٣"};
    for (size_t i = 0; i < DX_COUNT(names); i++) {
        cr_expect_str_eq(dx_expr_name(parsed(names[i])), names[i]);
        cr_expect_null(check_round_trip(ctx, parsed(names[i])));
    }
    cr_expect_str_eq(dx_expr_name(parsed("'n\u22121'")), "n\u22121");
    cr_expect_str_eq(shown(dx_symbol(ctx, "n\u00b2")), "'n\u00b2'");
}

Test(text, writes_paddles_spelling)
{
    cr_expect_str_eq(dx_print_paddle(ctx, parsed("S0 + S1*2 - S2")), "Add(S0, Mul(S1, 2), -S2)");
    cr_expect_str_eq(dx_print_paddle(ctx, parsed("max(S0/2, S1 // 3)")), "Max(Mul(S0, 1 / (2)), Div(S1, 3))");
}

Test(text, errors_give_the_column)
{
    static const struct {
        const char *input, *message;
    } cases[] = {
        {"", "column 1: expected a number, a name or '(', but the text ends"},
        {"a + * b", "column 5: expected a number, a name or '(', not '*'"},
        {"(a + b", "column 7: expected ')'"},
        {"2n", "column 2: expected an operator, not 'n'"},
        {"\xc3\xa9\xc3\xa9 = 3", "column 4: unexpected '='"},
        {"0.5*n", "column 2: unexpected '.'"},
        {"a + sqrt(b)", "column 5: unknown function 'sqrt'"},
        {"Mod(a)", "column 1: Mod takes two operands"},
        {"ModularIndexing(a, b)", "column 1: ModularIndexing takes three operands"},
        {"a > 2 & b < 4", "column 5: expected a condition, not a number"},
        {"~a", "column 2: expected a condition, not a number"},
        {"Symbol(s0)", "column 8: expected a name in quotes"},
        {"Symbol('s0', positive=True", "expected ')', but the text ends"},
        {"Pow(a, Rational(1, 2))", "column 8: an exponent must be a constant integer"},
        {"Piecewise((a, a > b))", "column 21: expected a last piece, whose condition is True"},
        {"FloorToInt(IntTrueDiv(a, b)*c)", "column 28: expected ')', not '*'"},
        {"a + (b < c)", "column 5: expected a number, not a condition"},
        {"a < b and c", "column 11: expected a condition, not a number"},
        {"a if a > 1", "column 11: expected 'else'"},
        {"2**n", "column 4: an exponent must be a constant integer"},
        {"a + 'b", "column 5: this quote is never closed"},
        {"'a\\q'", "column 3: unknown escape"},
        {"''", "column 1: a name cannot be empty"},
        {"a \x1b", "column 3: unexpected '\\x1b'"},
        {"n\u22121 < n", "column 2: unexpected '\u2212' (U+2212); write '-'"},
        {"2\u00d7n", "column 2: unexpected '\u00d7' (U+00D7); write '*'"},
        {"n\u00b2", "(U+00B2); write '**2'"},
        {"x\u207f", "(U+207F); write '**'"},
        {"n\u00a0+ 1", "(U+00A0); write an ordinary space"},
        {"n \u2264 3", "column 3: unexpected '\u2264' (U+2264); write '<='"},
        {"n\u200b + 1", "(U+200B); it is invisible"},
        {"n\ufe0f", "(U+FE0F); it is invisible"},
        {"max(a\uff0cb)", "(U+FF0C); write ','"},
        {"\u0663 + n", "column 1: unexpected '\u0663' (U+0663); quote a name"},
        {"n\U0001f600", "(U+1F600); quote a name"},
        {"n\xff", "column 2: the byte 0xFF is not valid UTF-8"},
        {"n\xe2\x88", "column 2: the byte 0xE2 is not valid UTF-8"},
        {"\xc0\xaf", "the byte 0xC0 is not valid UTF-8"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        cr_expect_null(parsed(cases[i].input));
        expect_failure(DX_ERR_SYNTAX, cases[i].message);
    }
}

static const dx_expr *parsed_repeat(char c, size_t count)
{
    char *text = calloc(count + 1, 1);
    cr_assert_not_null(text);
    const dx_expr *result = parsed(memset(text, c, count));
    free(text);
    return result;
}

Test(text, limits_are_named)
{
    parsed_repeat('(', 60000);
    expect_failure(DX_ERR_LIMIT, "nesting limit");
    parsed_repeat('-', 60000);
    expect_failure(DX_ERR_LIMIT, "nesting limit");
    parsed_repeat('9', 60000);
    expect_failure(DX_ERR_LIMIT, "integer-bits limit");
    parsed_repeat(' ', 2000000);
    expect_failure(DX_ERR_LIMIT, "text-length limit");
    parsed("9**9**9**9");
    expect_failure(DX_ERR_LIMIT, "integer-bits limit");
    parsed("n**9**9");
    expect_failure(DX_ERR_LIMIT, "steps limit");
}

Test(text, a_shared_formula_too_long_to_write_is_refused)
{
    const dx_expr *doubled = parsed("n");
    for (int i = 0; i < 100; i++)
        doubled = dx_make(ctx, DX_ADD, (const dx_expr *[]){doubled, doubled}, 2);
    cr_expect_eq(dx_expr_symbols(ctx, doubled).count, 1);
    cr_expect_null(dx_print(ctx, doubled));
    expect_failure(DX_ERR_LIMIT, "text-length limit");
}

Test(text, a_symbol_of_sympy_keeps_its_sign)
{
    cr_expect(dx_expr_is_signed_symbol(parsed("Symbol('u0', integer=True)")));
    cr_expect(dx_expr_is_signed_symbol(parsed("Symbol('k', nonpositive=True)")));
    cr_expect_not(dx_expr_is_signed_symbol(parsed("Symbol('s0', positive=True, integer=True)")));
    cr_expect_not(dx_expr_is_signed_symbol(parsed("Symbol('s1', nonnegative=True)")));
    cr_expect_eq(parsed("Symbol('s0')"), parsed("s0"));
}
