#include "tests/fixture.h"

#include <dimexpr/program.h>

#include <stdio.h>

TestSuite(program, .init = open_ctx, .fini = close_ctx);

enum { MOST_SLOTS = 128, RANK = 3 };

/* Compiles a program of one input, frees its context, and returns the result or why there is none. */
static const char *run(const char *const dims[RANK], const char *requirement, const char *result,
                       const int64_t *sizes)
{
    static char text[256];
    dx_ctx *own = dx_ctx_new();
    dx_program_builder *builder = dx_program_builder_new(own);
    const dx_expr *shape[] = {dx_parse(own, dims[0]), dx_parse(own, dims[1]), dx_parse(own, dims[2])};
    dx_program_add_input(builder, "x", shape, RANK);
    dx_program_add_requirement(builder, dx_parse(own, requirement), "node add");
    size_t slot = dx_program_add_result(builder, dx_parse(own, result));
    dx_program *program = dx_program_compile(builder);
    snprintf(text, sizeof text, "%s", dx_ctx_message(own));
    dx_ctx_free(own);
    int64_t slots[MOST_SLOTS];
    const char *why = text;
    cr_assert_leq(dx_program_slot_count(program), MOST_SLOTS);
    if (program && dx_program_run(program, &sizes, slots, &why) == DX_OK)
        snprintf(text, sizeof text, "%lld", (long long)slots[slot]);
    else if (program)
        cr_expect(dx_program_explain(program, &sizes, slots, text, sizeof text) == strlen(text) &&
                  strncmp(text, why, strlen(why)) == 0);
    dx_program_free(program);
    return text;
}

Test(program, solves_checks_and_computes)
{
    static const struct {
        const char *dims[RANK], *requirement, *result;
        int64_t sizes[RANK];
        const char *want;
    } cases[] = {
        {{"past + seq", "seq", "4"}, "True", "past", {10, 3, 4}, "7"},
        {{"past + seq", "seq", "4"},
         "True",
         "past",
         {2, 3, 4},
         "axis 0 of input x does not fit past + seq: it is 2, seq is 3"},
        {{"past + seq", "seq", "4"}, "True", "past", {10, 3, 5}, "axis 2 of input x does not fit 4: it is 5"},
        {{"2*n + 1", "n*m", "m*(n + k)"}, "True", "100*n + 10*m + k", {7, 6, 8}, "321"},
        {{"2*n + 1", "1", "1"}, "True", "n", {8, 1, 1}, "axis 0 of input x does not fit 2*n + 1: it is 8"},
        {{"b", "b*s", "s + 1"}, "True", "s", {0, 0, 6}, "5"},
        {{"b", "b*s", "b*s"}, "True", "b*s + 1", {0, 0, 0}, "1"},
        {{"b", "b*s", "1"},
         "True",
         "s",
         {0, 0, 1},
         "s is undefined, not whole or beyond int64: s has no value"},
        {{"b", "b*s", "1"}, "True", "b", {0, 3, 1}, "axis 1 of input x does not fit b*s: it is 3, b is 0"},
        {{"h // 2 + 1", "h // 2", "1"}, "True", "h // 2", {5, 4, 1}, "4"},
        {{"h // 2 + 1", "h // 2", "1"},
         "True",
         "1",
         {9, 4, 1},
         "axis 0 of input x does not fit h // 2 + 1: it is 9, h // 2 is 4"},
        {{"n", "n", "1"}, "True", "n", {2, 3, 1}, "axis 1 of input x does not fit n: it is 3, n is 2"},
        {{"n", "1", "1"}, "True", "n", {-1, 1, 1}, "axis 0 of input x does not fit n: it is -1"},
        {{"h // 2", "h // 2", "1"}, "True", "3*(h // 2)", {4, 4, 1}, "12"},
        {{"h // 2", "1", "1"}, "True", "h", {4, 1, 1}, "h cannot be solved from the sizes of the inputs"},
        {{"n", "1", "1"}, "n <= 512", "n", {513, 1, 1}, "node add requires n <= 512: n is 513"},
        {{"n", "m", "1"}, "m == 0 or n % m == 0", "n // m if m > 0 else -1", {6, 0, 1}, "-1"},
        {{"n", "m", "1"}, "True", "n/m*2", {7, 2, 1}, "7"},
        {{"n", "m", "1"},
         "True",
         "n/m",
         {7, 2, 1},
         "n/m is undefined, not whole or beyond int64: m is 2, n is 7"},
        {{"n", "m", "1"},
         "True",
         "n*m",
         {INT64_MAX / 2, 3, 1},
         "n*m is undefined, not whole or beyond int64: m is 3, n is 4611686018427387903"},
        {{"n", "m", "1"}, "True", "broadcast(n, m)", {0, 1, 1}, "0"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++)
        cr_expect_str_eq(run(cases[i].dims, cases[i].requirement, cases[i].result, cases[i].sizes),
                         cases[i].want);
}

Test(program, equal_formulas_share_a_slot)
{
    dx_program_builder *builder = dx_program_builder_new(ctx);
    size_t first = dx_program_add_result(builder, parsed("2 + 3"));
    cr_expect_neq(dx_program_add_result(builder, parsed("5")), first);
    cr_expect_eq(dx_program_add_result(builder, parsed("2 + 3")), first);
}

Test(program, an_explanation_keeps_to_its_room)
{
    static const char whole[] = "axis 1 of input x does not fit n: it is 3, n is 2";
    dx_program_builder *builder = dx_program_builder_new(ctx);
    dx_program_add_input(builder, "x", (const dx_expr *[]){parsed("n"), parsed("n")}, 2);
    dx_program *program = dx_program_compile(builder);
    const int64_t *refused[] = {(int64_t[]){2, 3}}, *fine[] = {(int64_t[]){2, 2}};
    int64_t slots[MOST_SLOTS];
    char text[sizeof whole + 1];
    for (size_t size = 0; size <= sizeof whole; size++) {
        memset(text, '#', sizeof text);
        cr_expect_eq(dx_program_explain(program, refused, slots, text, size), strlen(whole));
        cr_expect(text[size] == '#' &&
                  (size == 0 || (!text[size - 1] && strncmp(text, whole, size - 1) == 0)));
    }
    cr_expect_eq(dx_program_explain(program, refused, slots, NULL, 9), strlen(whole));
    cr_expect(dx_program_explain(program, fine, slots, text, sizeof text) == 0 && !*text);
    dx_program_explain(NULL, fine, slots, text, sizeof text);
    cr_expect_str_eq(text, "an argument is NULL");
    dx_program_free(program);
}
