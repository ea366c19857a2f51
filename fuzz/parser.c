/* What parses prints and parses back to the same expression. What does not has a clear error. */
#include "fuzz/verdict.h"
#include "tests/support/formula_oracle.h"

#include <string.h>

static const char *check_refusal(const dx_ctx *ctx)
{
    dx_status status = dx_ctx_status(ctx);
    bool clear =
        status == DX_ERR_LIMIT || (status == DX_ERR_SYNTAX && strstr(dx_ctx_message(ctx), "column "));
    return clear ? NULL : "the text was refused with no column and no limit";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    dx_ctx *ctx = dx_ctx_new();
    dx_ctx_set_limit(ctx, DX_LIMIT_STEPS, 50000); /* Keeps n**999999 from taking the fuzzer's time. */
    const dx_expr *formula = dx_parse(ctx, text);
    abort_if_wrong(formula ? check_round_trip(ctx, formula) : check_refusal(ctx));
    dx_ctx_free(ctx);
    free(text);
    return 0;
}
