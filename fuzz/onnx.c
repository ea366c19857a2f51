/* Reads the bytes as a model, reports on it and annotates it. The annotated model must read back with
 * the same answers, and annotating that one must change nothing. */
#include "tests/support/onnx_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct checked {
    dx_ctx *ctx;
    dx_report *report;
    const char *text;
    encoded annotated;
} checked;

static checked check(const void *bytes, size_t size)
{
    checked result = {.ctx = dx_ctx_new()};
    dx_ctx_set_limit(result.ctx, DX_LIMIT_NODES, 2000);
    dx_ctx_set_limit(result.ctx, DX_LIMIT_PROOF_STEPS, 20000);
    dx_onnx *model = dx_onnx_read(result.ctx, bytes, size);
    result.report = dx_onnx_report(model);
    dx_report_run(result.report);
    result.text = dx_report_text(result.report, DX_REPORT_ALL);
    result.annotated = annotated_bytes(model, dx_report_graph(result.report));
    return result;
}

static void require(bool holds, const char *what, const checked *first, const checked *second)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s\n%s\n", what, first->text ? first->text : dx_ctx_message(first->ctx));
    if (second)
        (void)fprintf(stderr, "%s\n", second->text ? second->text : dx_ctx_message(second->ctx));
    abort();
}

/* A model may be refused, but never for a broken contract inside the library. */
static bool was_refused(const checked *result)
{
    dx_status status = dx_ctx_status(result->ctx);
    require(status == DX_OK || status == DX_ERR_FORMAT || status == DX_ERR_LIMIT, "unexpected failure",
            result, NULL);
    return status != DX_OK;
}

static bool has_wrong_declaration(const checked *result)
{
    for (size_t i = 0; i < dx_report_diagnostic_count(result->report); i++)
        if (strcmp(dx_report_diagnostic(result->report, i)->code, "declared-mismatch") == 0)
            return true;
    return false;
}

static void compare_with_annotated(const checked *first)
{
    checked second = check(first->annotated.bytes, first->annotated.size);
    /* Annotating mends wrong declarations, which changes the report. */
    if (dx_ctx_status(second.ctx) != DX_ERR_LIMIT && !has_wrong_declaration(first)) {
        require(second.text && strcmp(first->text, second.text) == 0, "the answers changed", first, &second);
        require(second.annotated.size == first->annotated.size &&
                    memcmp(second.annotated.bytes, first->annotated.bytes, first->annotated.size) == 0,
                "annotating twice changed the model", first, &second);
    }
    dx_ctx_free(second.ctx);
}

static void explain_first_output(const checked *result)
{
    const dx_value *output = dx_graph_output(dx_report_graph(result->report), 0);
    if (output)
        dx_report_explain(result->report, dx_value_name(output), 0);
    was_refused(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    checked first = check(data, size);
    if (!was_refused(&first)) {
        for (const char *c = first.text; *c; c++)
            require(*c == '\n' || (unsigned char)*c >= ' ', "a control character got through", &first, NULL);
        compare_with_annotated(&first);
        explain_first_output(&first);
    }
    dx_ctx_free(first.ctx);
    return 0;
}
