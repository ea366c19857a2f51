/* Fails each allocation in turn, from reading a model to writing it back. */
#include "dimexpr/context_internal.h"
#include "tests/support/onnx_text.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_until(void *payload, void *block, size_t size)
{
    long *allowed = payload;
    if (size == 0)
        free(block);
    return size == 0 || (*allowed)-- == 0 ? NULL : realloc(block, size);
}

#define BRANCH(name, op) GRAPH_ATTRIBUTE(name, NODE(op, IN("joined") OUT("t")) OUTPUT("t"))

static const char model_text[] =
    MODEL(INPUT("x", FLOATS(NAMED("n") UNNAMED)) INPUT("c", BOOLEAN) INPUT("z", FLOATS(NAMED("n+1")))
              INITIALIZER("pairs", "1:2 2:7 7:-1 7:4") INITIALIZER("half", "2:1 4~0.5")
                  NODE("If", IN("c") OUT("y") BRANCH("then_branch", "Relu") BRANCH("else_branch", "Neg"))
                      NODE("Join", LOCAL IN("x") OUT("joined")) NODE("Reshape", IN("z") IN("pairs") OUT("r"))
                          NODE("Mystery", IN("half") OUT("m")) DECLARE("m", FLOATS(UNNAMED)) OUTPUT("y"))
        FUNCTION("Join", PARAMETER("a") RESULT("b")
                             STATEMENT("Concat", IN("a") IN("a") OUT("b") INT_ATTRIBUTE("axis", 0)));

static long left; /* Allocations until the one that fails. */

static dx_ctx *new_context(void)
{
    left = -1;
    dx_ctx *ctx = dx_ctx_new_with_allocator(allocate_until, &left);
    ctx->largest_chunk = 0;
    return ctx;
}

static dx_onnx *read_model(dx_ctx *ctx, encoded file)
{
    dx_onnx *model = dx_onnx_read(ctx, file.bytes, file.size);
    dx_onnx_set_input(model, "x", dx_type_parse(ctx, "[n, k]"));
    return model;
}

static dx_report *run_report(dx_ctx *ctx, dx_onnx *model, int64_t size)
{
    dx_report *report = dx_onnx_report(model);
    dx_report_assume(report, dx_parse(ctx, "k >= 1"));
    dx_report_bind(report, "n", size);
    dx_report_run(report);
    return report;
}

static void expect_text_or_no_memory(const dx_ctx *ctx, const char *got, const char *want, long failing)
{
    if (got)
        cr_assert_str_eq(got, want, "allocation %ld:\n%s", failing, got);
    else
        cr_assert_eq(dx_ctx_status(ctx), DX_ERR_NOMEM, "allocation %ld: %s", failing, dx_ctx_message(ctx));
}

/* Every allocation of reading, then a spread of those of inference, whose own tests fail them all. */
static void sweep(int64_t size, const char *verdict)
{
    enum { STRIDE = 61 };
    dx_ctx *reference = dx_ctx_new();
    encoded file = encode_protobuf(reference, model_text);
    const char *want =
        dx_report_text(run_report(reference, read_model(reference, file), size), DX_REPORT_ALL);
    cr_assert(want && strstr(want, verdict), "%s", want ? want : dx_ctx_message(reference));
    long failing = 0;
    do {
        dx_ctx *ctx = new_context();
        left = failing;
        dx_onnx *model = read_model(ctx, file);
        failing += left < 0 ? 1 : STRIDE;
        expect_text_or_no_memory(ctx, dx_report_text(run_report(ctx, model, size), DX_REPORT_ALL), want,
                                 failing);
        dx_ctx_free(ctx);
    } while (left < 0);
    dx_ctx_free(reference);
}

Test(failure, checking_at_sizes_that_work)
{
    sweep(3, "ok: ");
}

Test(failure, checking_at_sizes_that_do_not)
{
    sweep(4, "n=3 and n=7");
}

Test(failure, writing)
{
    dx_ctx *ctx = new_context();
    dx_onnx *model = read_model(ctx, encode_protobuf(ctx, model_text));
    dx_report *report = run_report(ctx, model, 3);
    const char *text = dx_report_text(report, DX_REPORT_ALL), *story = dx_report_explain(report, "y", 0);
    encoded want = annotated_bytes(model, dx_report_graph(report));
    cr_assert_eq(dx_ctx_status(ctx), DX_OK);
    for (long failing = 0; left < 0; failing++) {
        left = failing;
        expect_text_or_no_memory(ctx, dx_report_text(report, DX_REPORT_ALL), text, failing);
        expect_text_or_no_memory(ctx, dx_report_explain(report, "y", 0), story, failing);
        encoded got = annotated_bytes(model, dx_report_graph(report));
        if (dx_ctx_status(ctx) == DX_OK)
            cr_assert(got.size == want.size && memcmp(got.bytes, want.bytes, want.size) == 0);
        dx_ctx_clear(ctx);
    }
    dx_ctx_free(ctx);
}
