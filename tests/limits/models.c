/* Small models that ask for much. */
#include "dimexpr/context_internal.h"
#include "tests/fixture.h"
#include "tests/support/onnx_text.h"
#include "tests/support/scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

TestSuite(models, .init = open_ctx, .fini = close_ctx);

static dx_report *report_on(const char *text)
{
    const encoded model = encode_protobuf(ctx, text);
    return dx_onnx_report(dx_onnx_read(ctx, model.bytes, model.size));
}

/* Runs a model that calls `leaf`, a function from p to q, 2**levels times. */
static dx_report *run_doubling(const char *leaf, int levels)
{
    dxi_buffer text = {.arena = &ctx->arena};
    /* clang-format off */
    dxi_append_format(&text, MODEL(
        INPUT("x", FLOATS(NAMED("k") NAMED("n") SIZE(2) SIZE(3))) NODE("F%d", LOCAL IN("x") OUT("y")) OUTPUT("y"))
        OPSET("local", 1) FUNCTION("F0", PARAMETER("p") RESULT("q") "%s"), levels, leaf);
    for (int level = 1; level <= levels; level++)
        dxi_append_format(&text, FUNCTION("F%d", PARAMETER("p") RESULT("q")
            STATEMENT("F%d", LOCAL IN("p") OUT("t")) STATEMENT("F%d", LOCAL IN("t") OUT("q"))),
            level, level - 1, level - 1);
    /* clang-format on */
    dx_report *report = report_on(dxi_buffer_text(&text));
    dx_report_run(report);
    cr_assert_eq(dx_ctx_status(ctx), DX_OK, "%s", dx_ctx_message(ctx));
    return report;
}

Test(models, work_past_the_budget_gives_a_warning_and_unknown_shapes)
{
    dx_ctx_set_limit(ctx, DX_LIMIT_GRAPH_STEPS, 100000);
    dx_ctx_set_limit(ctx, DX_LIMIT_MEMORY, 12 << 20); /* It takes over 16 MiB with no budget. */
    dx_report *report = run_doubling(STATEMENT("NonZero", IN("p") OUT("t"))
                                         STATEMENT("Cast", IN("t") OUT("q") INT_ATTRIBUTE("to", 1)),
                                     11);
    const char *text = dx_report_text(report, 0);
    cr_expect_not_null(strstr(text, "past the graph-steps limit of 100000"), "%s", text);
    cr_expect_null(dx_type_dims(dx_value_type(dx_graph_output(dx_report_graph(report), 0))).items);
}

Test(models, running_out_of_budget_anywhere_raises_no_false_alarm)
{
    for (size_t allowed = 0; allowed < 20000; allowed += 1 + allowed / 16) {
        close_ctx();
        open_ctx();
        dx_ctx_set_limit(ctx, DX_LIMIT_GRAPH_STEPS, allowed);
        answer got = {""};
        control_flow_scenario(ctx, &got);
        cr_assert_not_null(strstr(got.text, "ok: "), "%zu: %s%s", allowed, got.text, dx_ctx_message(ctx));
        cr_assert(strstr(got.text, "graph-steps") || strstr(got.text, "[n*(n + 1)]") ||
                      strstr(got.text, "[n**2 + n]"),
                  "%zu: %s", allowed, got.text);
    }
}

Test(models, a_fault_in_a_function_is_not_shown_for_every_call)
{
    dx_report *report =
        run_doubling(STATEMENT("MatMul", IN("p") IN("p") OUT("t")) STATEMENT("Relu", IN("p") OUT("q")), 10);
    cr_assert_eq(dx_report_diagnostic_count(report), 33);
    cr_expect_str_eq(dx_report_diagnostic(report, 32)->message, "992 more like these are not shown");
}

Test(models, bound_sizes_give_only_so_many_errors)
{
    enum { SIZES = 20 };
    dxi_buffer graph = {.arena = &ctx->arena}, text = graph;
    /* clang-format off */
    for (int i = 0; i < SIZES; i++)
        dxi_append_format(&graph, INPUT("x%d", FLOATS(NAMED("%c"))) NODE("MatMul", IN("x%d") IN("w") OUT("y%d")),
                          i, 'a' + i, i, i);
    /* clang-format on */
    dxi_append_format(&text, MODEL(INPUT("w", FLOATS(SIZE(3))) "%s"), dxi_buffer_text(&graph));
    dx_report *report = report_on(dxi_buffer_text(&text));
    for (int i = 0; i < SIZES; i++)
        dx_report_bind(report, (char[]){(char)('a' + i), 0}, 4);
    cr_expect_eq(dx_report_run(report), DX_ERR_SHAPE, "%s", dx_ctx_message(ctx));
    cr_expect_eq(dx_report_diagnostic_count(report), 16);
}

Test(models, a_name_that_is_costly_to_multiply_out_stays_a_name)
{
    dx_report *report = report_on(MODEL(INPUT("x", FLOATS(NAMED("a") NAMED("(a+1)**255"))) OUTPUT("x")));
    dx_report_run(report);
    cr_expect_not_null(strstr(dx_report_text(report, 0), "[a, '(a+1)**255']"));
}

Test(models, a_constant_may_not_claim_more_than_a_file_can_hold)
{
    report_on(MODEL(INITIALIZER("w", "1:1152921504606846976 2:1") OUTPUT("w")));
    expect_failure(DX_ERR_FORMAT, "more than 2^48 elements");
}

static void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file);
    cr_assert_eq(fwrite(bytes, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
}

/* The weights are a Reshape's target, so there is a motive to read them. */
Test(models, external_data_is_never_opened)
{
    char folder[] = "/tmp/dimexpr-XXXXXX";
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    /* clang-format off */
    const encoded bytes = encode_protobuf(ctx, MODEL(
        INPUT("x", FLOATS(SIZE(6))) INITIALIZER("target", "1:2 2:7 13{1'location' 2'weights'} 14:1")
        NODE("Reshape", IN("x") IN("target") OUT("y")) OUTPUT("y")));
    /* clang-format on */
    write_file("model.onnx", bytes.bytes, bytes.size);
    write_file("weights", (int64_t[]){2, 3}, 2 * sizeof(int64_t));
    const int watch = inotify_init1(IN_NONBLOCK);
    cr_assert_geq(inotify_add_watch(watch, "weights", IN_OPEN), 0);

    dx_onnx *model = dx_onnx_open(ctx, "model.onnx");
    dx_report *report = dx_onnx_report(model);
    dx_report_run(report);
    dx_report_text(report, DX_REPORT_ALL);
    cr_expect_eq(dx_onnx_save(model, dx_report_graph(report), "model.onnx", NULL), DX_OK);
    struct inotify_event event;
    cr_expect_eq(read(watch, &event, sizeof event), -1, "the weights were opened");
    write_file("weights", "", 0);
    cr_expect_gt(read(watch, &event, sizeof event), 0, "the watch sees nothing");
    cr_expect(!close(watch) && !unlink("weights") && !unlink("model.onnx") && !rmdir(folder));
}
