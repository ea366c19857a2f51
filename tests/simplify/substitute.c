#include "tests/fixture.h"

#include <dimexpr/simplify.h>

TestSuite(substitute, .init = open_ctx, .fini = close_ctx);

Test(substitute, whole_and_in_part)
{
    static const struct {
        const char *input, *from[2], *to[2], *want;
    } cases[] = {
        {"S0*S0*S1", {"S0*S1"}, {"T"}, "S0*T"},
        {"S0**2*S1**2", {"S0*S1"}, {"T"}, "T**2"},
        {"S0*S1", {"S0*S0"}, {"T"}, "S0*S1"},
        {"2*S0 + 2*S1 + 1", {"S0 + S1"}, {"T"}, "2*T + 1"},
        {"2*S0 + S1", {"S0 + S1"}, {"T"}, "S0 + T"},
        {"S0 - S1", {"S0 + S1"}, {"T"}, "S0 - S1"},
        {"(S0 + S1)*S2", {"S1 + S0"}, {"T"}, "S2*T"},
        {"4*S0", {"2*S0"}, {"T"}, "2*T"},
        {"S0 + 3", {"S0 + 1"}, {"T"}, "T + 2"},
        {"max(a, b, c)", {"max(a, c)"}, {"T"}, "max(T, b)"},
        {"broadcast(a, b, c) + 1", {"broadcast(a, b)"}, {"T"}, "broadcast(T, c) + 1"},
        {"n // 2 // 2 + a + b", {"n // 2", "a + b"}, {"T", "U"}, "U + T // 2"},
        {"n % 8 + 1", {"n % 8"}, {"T"}, "T + 1"},
        {"a - 2*b", {"a", "b"}, {"b", "a"}, "b - 2*a"},
        {"n", {"n"}, {"n + 1"}, "n + 1"},
        {"a*b*c + a", {"a", "a*b"}, {"U", "T"}, "T*c + U"},
        {"Div(S0, 2)", {"S0"}, {"7"}, "3"},
        {"max(n, 0)", {"n"}, {"-3"}, "0"},
        {"n // m if m > 0 else 0", {"m"}, {"0"}, "0"},
        {"a if n > 3 else b", {"n > 3"}, {"True"}, "a"},
        {"Div(S0, S0)", {"S0"}, {"0"}, "division by zero"},
        {"n", {"2 + 2"}, {"n"}, "cannot substitute for 2 + 2, which is a constant"},
        {"n", {"n", "n + 0"}, {"1", "2"}, "n + 0 has two replacements"},
        {"n", {"n"}, {"n > 1"}, "cannot substitute n > 1 for n: only one is a condition"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        const dx_expr *from[2], *to[2];
        size_t count = cases[i].from[1] ? 2 : 1;
        for (size_t k = 0; k < count; k++) {
            from[k] = parsed(cases[i].from[k]);
            to[k] = parsed(cases[i].to[k]);
        }
        const char *got = shown(dx_substitute(ctx, parsed(cases[i].input), from, to, count));
        cr_expect_str_eq(got, cases[i].want, "%s: got %s, not %s", cases[i].input, got, cases[i].want);
    }
}
