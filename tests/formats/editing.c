/* Replacing inputs and writing models back. tests/python/test_annotate.py has onnx judge the files. */
#include "tests/fixture.h"
#include "tests/support/graph_text.h"
#include "tests/support/onnx_text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(editing, .init = open_ctx, .fini = close_ctx);

#define X INPUT("x", FLOATS(NAMED("n") SIZE(4)))
#define RELU MODEL(X NODE("Relu", IN("x") OUT("y")) OUTPUT("y"))

static dx_onnx *model_of(const char *text)
{
    encoded file = encode_protobuf(ctx, text);
    return dx_onnx_read(ctx, file.bytes, file.size);
}

static dx_graph *graph_of(dx_onnx *model)
{
    dx_graph *graph = dx_graph_new(ctx);
    dx_onnx_build(model, graph);
    cr_assert_eq(dx_graph_finish(graph), DX_OK, "%s", dx_ctx_message(ctx));
    return graph;
}

static const char *first_output(dx_onnx *model)
{
    return type_text(ctx, dx_value_type(dx_graph_output(graph_of(model), 0)));
}

Test(editing, a_new_input_type_keeps_what_it_leaves_unknown)
{
    static const char *const cases[][2] = {
        {"[k]", "float32[k]"}, {"float16", "float16[n, 4]"}, {"float64[]", "float64[]"}};
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_onnx *model = model_of(RELU);
        dx_onnx_set_input(model, "x", dx_type_parse(ctx, cases[i][0]));
        cr_expect_str_eq(first_output(model), cases[i][1]);
    }
}

Test(editing, each_unnamed_size_of_a_new_type_is_its_own)
{
    static const char *const cases[][3] = {
        {"[None, 3, -1 , ?, *]", "[k]", "float32[x_0, 3, x_2, x_3, x_4]"},
        {"[None, x_0]", "[k]", "float32[x_0_, x_0]"},
        {"[None, None]", "[x_1 + x_1_]", "float32[x_0, x_1__]"},
        {"[None, None]", NULL, "float32[x_0_, x_1]"},
        {"['None', Nones, -1 + n]", NULL, "float32['None', Nones, n - 1]"},
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_onnx *model =
            model_of(MODEL(X INPUT("z", FLOATS(NAMED("x_0"))) NODE("Relu", IN("x") OUT("y")) OUTPUT("y")));
        dx_onnx_set_input(model, "x", dx_type_parse(ctx, cases[i][0]));
        if (cases[i][1])
            dx_onnx_set_input(model, "z", dx_type_parse(ctx, cases[i][1]));
        cr_expect_str_eq(first_output(model), cases[i][2]);
        cr_expect_str_eq(first_output(model), cases[i][2], "built again");
    }
}

/* A file's names cannot be retyped, so they are read as release 1.0 read them. */
Test(editing, a_stored_formula_needs_no_quotes_around_the_size_of_an_input)
{
    dx_onnx *model =
        model_of(MODEL(INPUT("z", FLOATS(NAMED("n°") NAMED("n° + 1") NAMED("n°−1"))) OUTPUT("z")));
    cr_expect_str_eq(first_output(model), "float32['n°', 'n°' + 1, 'n°−1']");
}

Test(editing, a_new_input_type_sets_declared_sizes_aside)
{
    dx_onnx *model =
        model_of(MODEL(X NODE("Mystery", IN("x") OUT("y")) DECLARE("y", FLOATS(SIZE(4))) OUTPUT("y")));
    dx_onnx_set_input(model, "x", dx_type_parse(ctx, "[k]"));
    cr_expect_str_eq(first_output(model), "float32[u0]");
}

Test(editing, only_an_input_tensor_gets_a_new_type)
{
    static const char *const cases[][3] = {
        {"y", "[k]", "there is no input named 'y'"},
        {"w", "[k]", "there is no input named 'w'"},
        {"x", "list(float32[k])", "only a tensor"},
        {"xs", "[k]", "only a tensor"},
        {NULL, "[k]", "NULL"},
    };
    dx_onnx *model = model_of(
        MODEL(X INPUT("xs", "4{1{" FLOATS("") "}}") INITIALIZER("w", "2:1") NODE("Relu", IN("x") OUT("y"))));
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        dx_onnx_set_input(model, cases[i][0], type_from_text(ctx, cases[i][1]));
        expect_failure(DX_ERR_ARGUMENT, cases[i][2]);
    }
    dx_onnx_set_input(model_of(MODEL("")), "x", dx_type_parse(ctx, "[k]"));
    expect_failure(DX_ERR_ARGUMENT, "there is no input named 'x', nor any other");
}

Test(editing, writes_what_is_known)
{
#define MAP(value) "5{1:8 2{" value "}}"
#define SPARSE(dims) "8{1:1 2{" dims "}}"
#define OF(type, op, declared) MODEL(INPUT("x", type) NODE(op, IN("x") OUT("y")) declared)
#define FOUND(size) DECLARE("y", "1{1:7 2{" SIZE(1) size "}}")
#define CASE(type, op, before, after)             \
    {                                             \
        OF(type, op, before), OF(type, op, after) \
    }
    static const char *const cases[][2] = {
        CASE(FLOATS(NAMED("n")), "Relu", DECLARE("y", FLOATS(UNNAMED)), DECLARE("y", FLOATS(NAMED("n")))),
        CASE("1{1:1}", "Relu", "", DECLARE("y", "1{1:1}")),
        CASE("", "Identity", "", ""),
        CASE(FLOATS(NAMED("n")), "NonZero", FOUND(SIZE(3)), FOUND(NAMED("u0"))),
        CASE(FLOATS(NAMED("n")), "NonZero", FOUND(SIZE(-1)), FOUND(NAMED("u0"))),
        CASE(FLOATS(NAMED("n")), "NonZero", FOUND(NAMED("unk__7")), FOUND(NAMED("u0"))),
        CASE(FLOATS(NAMED("n")), "NonZero", FOUND("1{1:3 2'k'}"), FOUND(NAMED("u0"))),
        CASE(FLOATS(SIZE(2)), "Relu", DECLARE("y", SPARSE(UNNAMED) FLOATS(UNNAMED)),
             DECLARE("y", FLOATS(SIZE(2)))),
        CASE(FLOATS(SIZE(2)) FLOATS(SIZE(3)), "Relu", "", DECLARE("y", FLOATS(SIZE(3)))),
        CASE(MAP(FLOATS("")), "Identity", "", DECLARE("y", MAP(FLOATS("")))),
        CASE("4{1{" FLOATS(UNNAMED) "}}", "Identity", "", DECLARE("y", "4{1{" FLOATS(UNNAMED) "}}")),
        CASE(SPARSE(SIZE(2)), "Identity", DECLARE("y", SPARSE(UNNAMED)), DECLARE("y", SPARSE(SIZE(2)))),
    };
    for (size_t i = 0; i < DX_COUNT(cases); i++) {
        close_ctx();
        open_ctx();
        dx_onnx *model = model_of(cases[i][0]);
        encoded got = annotated_bytes(model, graph_of(model)), want = encode_protobuf(ctx, cases[i][1]);
        cr_expect(got.size == want.size && memcmp(got.bytes, want.bytes, want.size) == 0, "case %zu", i);
    }
}

#define Z INPUT("z", FLOATS(NAMED("m") SIZE(4) SIZE(2)))
#define MYSTERY NODE("Mystery", IN("x") OUT("y")) DECLARE("y", FLOATS(NAMED("m") NAMED("n")))

/* Written as the requirement that it leads to has made it, the declaration would lead to none. */
Test(editing, keeps_the_declared_sizes_of_an_operator_with_no_rule)
{
    dx_onnx *model = model_of(MODEL(X Z MYSTERY NODE("MatMul", IN("y") IN("z") OUT("w")) OUTPUT("w")));
    for (int round = 0; round < 2; round++) {
        dx_graph *graph = graph_of(model);
        cr_assert_eq(dx_graph_requirement_count(graph), 1, "round %d", round);
        cr_expect_str_eq(shown(dx_graph_requirement(graph, 0)->condition), "n == 4");
        encoded file = annotated_bytes(model, graph);
        model = dx_onnx_read(ctx, file.bytes, file.size);
    }
}

/* Each context numbers its fresh symbols from 0. */
static void expect_output_when_read_afresh(encoded file, const char *expected)
{
    dx_ctx *reader = dx_ctx_new();
    dx_report *report = dx_onnx_report(dx_onnx_read(reader, file.bytes, file.size));
    cr_assert_eq(dx_report_run(report), DX_OK, "%s", dx_ctx_message(reader));
    cr_expect_str_eq(type_text(reader, dx_value_type(dx_graph_output(dx_report_graph(report), 0))), expected);
    dx_ctx_free(reader);
}

#define READ_BY_GEMM(type)                                                                           \
    MODEL(X INPUT("w", FLOATS(SIZE(4) SIZE(5))) NODE("Mystery", IN("x") OUT("y")) DECLARE("y", type) \
              NODE("Relu", IN("y") OUT("r")) NODE("Gemm", IN("r") IN("w") OUT("z"))                  \
                  NODE("NonZero", IN("z") OUT("found")) OUTPUT("found"))

Test(editing, declares_no_size_that_only_the_readers_of_an_operator_with_no_rule_ask_for)
{
    static const char *const models[] = {READ_BY_GEMM(FLOATS(UNNAMED UNNAMED)), READ_BY_GEMM("1{1:1}")};
    for (size_t i = 0; i < DX_COUNT(models); i++) {
        dx_onnx *model = model_of(models[i]);
        expect_output_when_read_afresh(annotated_bytes(model, graph_of(model)), "int64[2, u2]");
    }
}

#define FOUND_IS_DECLARED(size)                                                      \
    MODEL(X NODE("Relu", IN("x") OUT("y")) DECLARE("y", FLOATS(NAMED(size) SIZE(4))) \
              NODE("NonZero", IN("y") OUT("found")) OUTPUT("found"))

Test(editing, keeps_the_numbers_of_fresh_symbols_whatever_a_declared_size_mentions)
{
    static const char *const models[] = {FOUND_IS_DECLARED("2*u0"), FOUND_IS_DECLARED("n + u0 +"),
                                         FOUND_IS_DECLARED("n + \"u0\"")};
    for (size_t i = 0; i < DX_COUNT(models); i++)
        expect_output_when_read_afresh(encode_protobuf(ctx, models[i]), "int64[2, u0]");
}

Test(editing, writes_bound_sizes_into_the_declaration_of_an_operator_with_no_rule)
{
    dx_onnx *model = model_of(MODEL(X Z MYSTERY NODE("MatMul", IN("y") IN("z") OUT("w")) OUTPUT("w")));
    dx_report *report = dx_onnx_report(model);
    dx_report_bind(report, "m", 3);
    cr_assert_eq(dx_report_run(report), DX_OK, "%s", dx_ctx_message(ctx));
    encoded file = annotated_bytes(model, dx_report_graph(report));
    dx_graph *graph = graph_of(dx_onnx_read(ctx, file.bytes, file.size));
    cr_expect_str_eq(type_text(ctx, dx_value_type(dx_graph_output(graph, 0))), "float32[3, 3, 2]");
    cr_assert_eq(dx_graph_requirement_count(graph), 1);
    cr_expect_str_eq(shown(dx_graph_requirement(graph, 0)->condition), "n == 4");
}

#define INT64S(name, parts) INITIALIZER(name, "2:7 " parts)
#define SQUEEZES_IF_ONE                                                                                      \
    MODEL(X INT64S("zero", "1:1 7:0") INT64S("one", "1:1 7:1") NODE("Neg", IN("x") OUT("part"))              \
              NODE("Shape", IN("part") OUT("rows") INT_ATTRIBUTE("end", 1))                                  \
                  NODE("Equal", IN("rows") IN("one") OUT("is_one"))                                          \
                      NODE("If",                                                                             \
                           IN("is_one") OUT("y") GRAPH_ATTRIBUTE(                                            \
                               "then_branch", NODE("Squeeze", IN("part") IN("zero") OUT("a")) OUTPUT("a"))   \
                               GRAPH_ATTRIBUTE("else_branch", NODE("Neg", IN("part") OUT("b")) OUTPUT("b"))) \
                          OUTPUT("y"))

Test(editing, leaves_a_bound_size_open_where_a_branch_would_fail_to_load)
{
    static const char *const saved_as[] = {[1] = "float32[1, 4]", [2] = "float32[n, 4]"};
    for (int rows = 1; rows <= 2; rows++) {
        dx_onnx *model = model_of(SQUEEZES_IF_ONE);
        dx_report *report = dx_onnx_report(model);
        dx_report_bind(report, "n", rows);
        cr_assert_eq(dx_report_run(report), DX_OK, "%s", dx_ctx_message(ctx));
        encoded file = annotated_bytes(model, dx_report_graph(report));
        cr_expect_eq(dx_graph_diagnostic_count(dx_report_graph(report)), (size_t)rows - 1);
        dx_graph *graph = graph_of(dx_onnx_read(ctx, file.bytes, file.size));
        cr_expect_str_eq(type_text(ctx, dx_value_type(dx_graph_input(graph, 0))), saved_as[rows]);
    }
}

Test(editing, writes_the_same_names_however_much_the_context_has_inferred)
{
    dx_onnx *model = model_of(FOUND_IS_DECLARED("n"));
    const encoded first = annotated_bytes(model, graph_of(model)),
                  second = annotated_bytes(model, graph_of(model));
    cr_expect(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
}

static bool give_up(void *payload, const void *bytes, size_t size)
{
    (void)payload, (void)bytes, (void)size;
    return false;
}

Test(editing, refuses_missing_arguments_and_graphs_of_other_contexts)
{
#define EXPECT_STATUS(call, status) \
    cr_expect_eq(call, status);     \
    dx_ctx_clear(ctx)
    dx_ctx *other = dx_ctx_new();
    dx_onnx *model = model_of(RELU);
    dx_graph *graph = graph_of(model), *foreign = dx_graph_new(other);
    EXPECT_STATUS(dx_onnx_build(NULL, graph), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_build(model, NULL), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_build(model, foreign), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_annotate(model, graph, NULL, NULL), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_annotate(model, foreign, give_up, NULL), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_annotate(model, graph, give_up, NULL), DX_ERR_IO);
    EXPECT_STATUS(dx_onnx_save(NULL, graph, "unused", NULL), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_save(model, NULL, "unused", NULL), DX_ERR_ARGUMENT);
    EXPECT_STATUS(dx_onnx_save(model, graph, NULL, NULL), DX_ERR_ARGUMENT);
    cr_expect_null(dx_onnx_open(ctx, NULL));
    expect_failure(DX_ERR_ARGUMENT, "NULL");
    cr_expect_null(dx_onnx_read(ctx, NULL, 0));
    expect_failure(DX_ERR_FORMAT, "empty");
    dx_ctx_free(other);
}

Test(editing, saving_steps_around_a_temporary_file_that_was_left_behind)
{
    char folder[] = "/tmp/dimexpr-test-XXXXXX", left[128], path[128];
    cr_assert_not_null(mkdtemp(folder));
    (void)snprintf(left, sizeof left, "%s/.dimexpr-%ld-0.tmp", folder, (long)getpid());
    (void)snprintf(path, sizeof path, "%s/model.onnx", folder);
    FILE *stale = fopen(left, "w");
    cr_assert(stale && fclose(stale) == 0);
    dx_onnx *model = model_of(MODEL(INITIALIZER("y", "1:2 2:1 13{1'location' 2'w.bin'} 14:1") OUTPUT("y")));
    const char *warning = NULL;
    cr_expect_eq(dx_onnx_save(model, graph_of(model), path, &warning), DX_OK);
    cr_expect(warning && strstr(warning, "'w.bin'")); /* Bytes have no folder, so any is a new one. */
    cr_expect_eq(dx_onnx_save(model, graph_of(model), path, NULL), DX_OK);
    cr_expect_str_eq(first_output(dx_onnx_open(ctx, path)), "float32[2]");
    cr_expect(unlink(left) == 0 && unlink(path) == 0 && rmdir(folder) == 0);
}

static dx_status save_relu(const char *path)
{
    dx_onnx *model = model_of(RELU);
    return dx_onnx_save(model, graph_of(model), path, NULL);
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

Test(editing, saving_writes_through_links)
{
    char folder[] = "/tmp/dimexpr-test-XXXXXX", last[128];
    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("store", 0700) == 0);
    (void)snprintf(last, sizeof last, "%s/store/last", folder);
    cr_assert(!symlink("store/next", "first") && !symlink(last, "store/next") && !symlink("blob", last));
    for (int exists = 0; exists < 2; exists++) {
        cr_expect_eq(save_relu("first"), DX_OK, "%s", dx_ctx_message(ctx));
        cr_expect(is_link("first") && is_link("store/next") && is_link(last));
        cr_expect_str_eq(first_output(dx_onnx_open(ctx, "store/blob")), "float32[n, 4]");
    }
    cr_assert(!unlink("store/blob") && !symlink("../first", "store/blob"));
    save_relu("first");
    expect_failure(DX_ERR_IO, "symbolic links");
    cr_expect(!unlink("first") && !unlink("store/next") && !unlink(last) && !unlink("store/blob") &&
              !rmdir("store") && !rmdir(folder));
}

Test(editing, saving_leaves_a_read_only_file_alone)
{
    char folder[] = "/tmp/dimexpr-test-XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    cr_assert(close(creat("locked", 0444)) == 0 && symlink("locked", "link") == 0);
    static const char *const paths[] = {"locked", "link"};
    for (size_t i = 0; i < DX_COUNT(paths); i++) {
        save_relu(paths[i]);
        expect_failure(DX_ERR_IO, "read-only");
    }
    struct stat status;
    cr_expect(stat("locked", &status) == 0 && status.st_size == 0);
    cr_expect(!unlink("locked") && !unlink("link") && !rmdir(folder));
}
