/* Fails each allocation in turn, from reading a model to writing it back. */
#include "dimexpr/context_internal.h"
#include "tests/support/onnx_text.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_until(void *payload, void *block, size_t size)
{
    long *left = payload;
    if (size == 0)
        free(block);
    return size == 0 || (*left)-- == 0 ? NULL : realloc(block, size);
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

/* Returns the report, or NULL after a failure. */
static const char *use_everything(dx_ctx *ctx, encoded file, int64_t size)
{
    dx_onnx *model = dx_onnx_read(ctx, file.bytes, file.size);
    dx_onnx_set_input(model, "x", dx_type_parse(ctx, "[n, k]"));
    dx_report *report = dx_onnx_report(model);
    dx_report_assume(report, dx_parse(ctx, "k >= 1"));
    dx_report_bind(report, "n", size);
    dx_report_run(report);
    dx_report_explain(report, "y", 0);
    annotated_bytes(model, dx_report_graph(report));
    return dx_report_text(report, DX_REPORT_ALL);
}

static void sweep(int64_t size, const char *verdict)
{
    dx_ctx *reference = dx_ctx_new();
    encoded file = encode_protobuf(reference, model_text);
    const char *want = use_everything(reference, file, size);
    cr_assert(want && strstr(want, verdict), "%s", want ? want : dx_ctx_message(reference));
    for (long failing = 0, left = -1; left < 0; failing++) {
        left = failing;
        dx_ctx *ctx = dx_ctx_new_with_allocator(allocate_until, &left);
        if (ctx)
            ctx->largest_chunk = 0;
        const char *got = use_everything(ctx, file, size);
        if (got)
            cr_assert_str_eq(got, want, "allocation %ld:\n%s", failing, got);
        else
            cr_assert_eq(dx_ctx_status(ctx), DX_ERR_NOMEM, "allocation %ld: %s", failing, dx_ctx_message(ctx));
        dx_ctx_free(ctx);
    }
    dx_ctx_free(reference);
}

Test(failure, at_sizes_that_work)
{
    sweep(3, "ok: ");
}

Test(failure, at_sizes_that_do_not)
{
    sweep(4, "n=3 and n=7");
}
