/* Emitted C against the interpreter. Each test compiles all its programs in one run of the compiler, with a
 * trap for undefined behaviour. */
#include "tests/fixture.h"
#include "tests/support/random_formula.h"

#include <dimexpr/program.h>
#include <dimexpr/simplify.h>

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(emit, .init = open_ctx, .fini = close_ctx);

enum { MOST_PROGRAMS = 256, MOST_SLOTS = 4096, MOST_RESULTS = 3, AXES = 3, UNTOUCHED = -77 };

typedef int emitted_function(const int64_t *const *inputs, void *result, const char **why);

typedef struct batch {
    char folder[32];
    FILE *source;
    void *library;
    size_t count;
    dx_program *programs[MOST_PROGRAMS];
    size_t result_counts[MOST_PROGRAMS];
    size_t outcomes[3]; /* By what the function returns. */
} batch;

static const char *path_in(const batch *b, const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", b->folder, name);
    return path;
}

static void open_batch(batch *b)
{
    *b = (batch){.folder = "/tmp/dimexpr_emit_XXXXXX"};
    cr_assert_not_null(mkdtemp(b->folder));
    cr_assert_not_null(b->source = fopen(path_in(b, "programs.c"), "w"));
}

static void add_program(batch *b, dx_program_builder *builder, const dx_expr *const *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t slot = dx_program_add_result(builder, results[i]);
        b->result_counts[b->count] += slot == b->result_counts[b->count];
    }
    char name[16];
    snprintf(name, sizeof name, "p%zu", b->count);
    const char *text = dx_program_emit(builder, &(dx_emit_options){sizeof(dx_emit_options), name});
    cr_assert_not_null(text, "%s", dx_ctx_message(ctx));
    fputs(text, b->source);
    b->programs[b->count] = dx_program_compile(builder);
    cr_assert_leq(dx_program_slot_count(b->programs[b->count++]), MOST_SLOTS);
}

static void compile_batch(batch *b)
{
    cr_assert_eq(fclose(b->source), 0);
    char command[512];
    snprintf(
        command, sizeof command,
        "cd %s && '" C_COMPILER "' -std=c99 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror "
        "-fsanitize=undefined -fsanitize-undefined-trap-on-error -shared -fPIC programs.c -o programs.so",
        b->folder);
    cr_assert_eq(system(command), 0, "%s", command);
    cr_assert_not_null(b->library = dlopen(path_in(b, "programs.so"), RTLD_NOW));
}

static void close_batch(batch *b)
{
    for (size_t i = 0; i < b->count; i++)
        dx_program_free(b->programs[i]);
    dlclose(b->library);
    unlink(path_in(b, "programs.c"));
    unlink(path_in(b, "programs.so"));
    rmdir(b->folder);
}

/* A long message is cut short. */
static bool is_same_message(const char *emitted, const char *interpreted)
{
    const size_t length = strlen(emitted);
    return strcmp(emitted, interpreted) == 0 ||
           (length > 200 && strncmp(emitted, interpreted, length - strlen("...")) == 0);
}

static void compare(batch *b, size_t index, const int64_t *x, const int64_t *y)
{
    char name[24];
    snprintf(name, sizeof name, "p%zu_run", index);
    emitted_function *function = (emitted_function *)dlsym(b->library, name);
    const int64_t *inputs[] = {x, y};
    int64_t slots[MOST_SLOTS], results[MOST_RESULTS] = {UNTOUCHED, UNTOUCHED, UNTOUCHED};
    const char *wanted_why = "", *why = "";
    const dx_status status = dx_program_run(b->programs[index], inputs, slots, &wanted_why);
    const int outcome = function(inputs, results, &why);
    bool agrees = outcome == (status == DX_OK          ? 0
                              : status == DX_ERR_SHAPE ? 1
                                                       : 2) &&
                  is_same_message(why, wanted_why) && function(inputs, results, NULL) == outcome;
    for (size_t i = 0; i < b->result_counts[index]; i++)
        agrees &= results[i] == (status == DX_OK ? slots[i] : UNTOUCHED);
    if (!agrees)
        cr_assert_fail("%s in %s at %" PRId64 ", %" PRId64 ", %" PRId64 ": '%s', not '%s'", name, b->folder,
                       x[0], x[1], x[2], why, wanted_why);
    b->outcomes[outcome]++;
}

/* Small, or near a power of two, the square root of 2**63 or an end of int64. */
static int64_t random_size(choices *from, bool is_large)
{
    if (!is_large || one_in(from, 3))
        return choose_between(from, 0, one_in(from, 2) ? 3 : 40);
    static const int64_t edges[] = {INT64_MAX - 2, INT64_MAX / 3, 3037000499, INT64_MIN + 2};
    const int64_t middle = one_in(from, 4) ? CHOOSE_FROM(from, edges) : INT64_C(1) << choose(from, 63);
    return one_in(from, 4) ? (int64_t)choose(from, (uint64_t)middle >> 1 | 1)
                           : middle + choose_between(from, -2, 2);
}

static void add_random_program(batch *b, choices *from)
{
    static const char *const first_sizes[] = {"a", "a", "a", "2*a + 1", "a + b", "a*b", "7 - a"};
    formula_source source = formula_source_new(ctx, from, MOST_FORMULA_SYMBOLS);
    source.fractions = one_in(from, 2);
    source.roundings = one_in(from, 2);
    source.huge_integers = one_in(from, 3);
    dx_program_builder *builder = dx_program_builder_new(ctx);
    const dx_expr *x[] = {parsed(CHOOSE_FROM(from, first_sizes)), source.symbols[1], source.symbols[2]};
    const dx_expr *y[] = {source.symbols[3], random_number(&source, 1)};
    dx_program_add_input(builder, "x", x, AXES);
    dx_program_add_input(builder, "y", y, one_in(from, 8) ? 2 : 1);
    if (one_in(from, 3))
        dx_program_add_requirement(builder, random_condition(&source, 2), "node");
    const dx_expr *results[MOST_RESULTS];
    for (size_t i = 0; i < MOST_RESULTS; i++)
        results[i] = one_in(from, 5) ? random_condition(&source, 2) : random_number(&source, 3);
    add_program(b, builder, results, 1 + choose(from, MOST_RESULTS));
}

Test(emit, random_programs)
{
    enum { PROGRAMS = 150, POINTS = 400 };
    choices from = choices_from_seed(1);
    batch b;
    open_batch(&b);
    while (b.count < PROGRAMS)
        add_random_program(&b, &from);
    compile_batch(&b);
    for (size_t run = 0; run < (size_t)PROGRAMS * POINTS; run++) {
        const bool is_large = one_in(&from, 2);
        const int64_t x[] = {random_size(&from, is_large), random_size(&from, is_large),
                             random_size(&from, is_large)};
        const int64_t y[] = {random_size(&from, is_large) / (one_in(&from, 2) ? 1 : -2),
                             random_size(&from, false)};
        compare(&b, run / POINTS, x, y);
    }
    for (size_t i = 0; i < DX_COUNT(b.outcomes); i++)
        cr_expect_gt(b.outcomes[i], (size_t)PROGRAMS * POINTS / 10, "outcome %zu is rare", i);
    close_batch(&b);
}

static dx_program_builder *start_program(const char *name, const dx_expr *first)
{
    dx_program_builder *builder = dx_program_builder_new(ctx);
    dx_program_add_input(builder, name, (const dx_expr *[]){first, parsed("b"), parsed("c")}, AXES);
    return builder;
}

/* A rounding makes the whole formula wide. The remainders keep what is past int64 in sight. */
Test(emit, each_wide_operator_near_its_limits)
{
    static const char *const formulas[] = {
        "(isqrt(a*a)*b + b*c*2) % 1000003",
        "(isqrt(a*a)*b*c) % 1000003",
        "(isqrt(a*a)*b - b*c) // (c - a) % -1000003",
        "(isqrt(a*b) - c)*a % (c*b - a*a) // 2**64",
        "isqrt(a*b*2 - c)",
        "isqrt(a*a)*b/c",
        "max(isqrt(a*a)*b, c*c) // 2**64 + min(-a*b, -isqrt(c)) // 2**65",
        "broadcast(isqrt(a*a), b, c)",
        "broadcast(float32(a/2), b/2) == c/2",
        "(a if isqrt(a) < b or a*b >= c*c else -b) if a*c != b*b and -a*b <= -c else c",
        "isqrt(a*a) > b - c",
        "floor(float32(a*b/(c - 5))) % 1000003",
        "ceil(float64((a - b)/c)*2**40) % 1000003",
        "float64(a*b*2 + c) // 2**64",
        "float32(a) + float64(b - c)",
        "floor(float32(1/(a*b))*2**100)",
        "floor(float32(float32(7/10)*a))",
        "(isqrt(a) - 2**127 + 1 + b) // 2**70",
        "isqrt(a) - (2**126 + 2**64)//(b + 2**63) + (-2**64) // (c + 4)",
    };
    enum { POINTS = 3000 };
    batch b;
    open_batch(&b);
    for (size_t i = 0; i < DX_COUNT(formulas); i++)
        add_program(&b, start_program("x", parsed("a")), (const dx_expr *[]){parsed(formulas[i])}, 1);
    compile_batch(&b);
    choices from = choices_from_seed(2);
    for (size_t run = 0; run < b.count * POINTS; run++)
        compare(&b, run / POINTS,
                (int64_t[]){random_size(&from, true), random_size(&from, true), random_size(&from, true)},
                NULL);
    close_batch(&b);
}

Test(emit, any_name_stays_in_comments_and_strings)
{
    static char long_name[6000];
    memset(long_name, '?', sizeof long_name - 1);
    static const char right_to_left[] = {'\xe2', '\x80', '\xae', 0};
    const char *const names[] = {"*/ int x; /*", "/*/",       "a?\?/",   "?\?/\n",       "?\?\?=",    "\\",
                                 "*\\\n/",       "a\nb\r\tc", "\"'%s%n", "\xff\xc0\x80", "\303\2511", "$_add",
                                 right_to_left,  "\\u00",     "//",      long_name};
    batch b;
    open_batch(&b);
    for (size_t i = 0; i < DX_COUNT(names); i++) {
        const dx_expr *size = dx_symbol(ctx, names[i]);
        dx_program_builder *builder = start_program(names[i], size);
        dx_program_add_requirement(builder, dx_le(ctx, size, parsed("b")), names[i]);
        add_program(&b, builder, (const dx_expr *[]){dx_floordiv(ctx, size, parsed("c"))}, 1);
    }
    compile_batch(&b);
    static const int64_t points[][AXES] = {{6, 7, 2}, {-1, 1, 1}, {8, 7, 2}, {6, 7, 0}};
    for (size_t i = 0; i < b.count; i++)
        for (size_t k = 0; k < DX_COUNT(points); k++)
            compare(&b, i, points[k], NULL);
    close_batch(&b);
}

Test(emit, programs_that_lack_a_part)
{
    batch b;
    open_batch(&b);
    add_program(&b, dx_program_builder_new(ctx), NULL, 0);
    add_program(&b, dx_program_builder_new(ctx), (const dx_expr *[]){parsed("7")}, 1);
    add_program(&b, dx_program_builder_new(ctx), (const dx_expr *[]){parsed("2**63")}, 1);
    add_program(&b, start_program("x", parsed("h // 2")), NULL, 0);
    add_program(&b, start_program("x", parsed("2**63")), NULL, 0);
    compile_batch(&b);
    for (size_t i = 0; i < b.count; i++)
        compare(&b, i, (int64_t[]){1, 2, 3}, NULL);
    close_batch(&b);
}

Test(emit, refuses_what_it_cannot_write)
{
    static const char *const names[] = {"", "2d", "_x", "a-b", "\xc3\xa9"};
    dx_program_builder *builder = start_program("x", parsed("h // 2"));
    for (size_t i = 0; i < DX_COUNT(names); i++) {
        cr_expect_null(dx_program_emit(builder, &(dx_emit_options){sizeof(dx_emit_options), names[i]}));
        expect_failure(DX_ERR_ARGUMENT, "must start with a letter");
    }
    cr_expect_not_null(strstr(dx_program_emit(builder, NULL), "int shapes_run("));
    dx_program_add_result(builder, parsed("h"));
    cr_expect_null(dx_program_emit(builder, NULL));
    expect_failure(DX_ERR_ARGUMENT, "h cannot be solved");
    cr_expect_null(dx_program_emit(NULL, NULL));
}
