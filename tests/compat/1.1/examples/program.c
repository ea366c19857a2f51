/* Checks a model of ONNX, PyTorch or Paddle. Link it with dimexpr_formats. */
#include <dimexpr/formats.h>

#include <stdio.h>

int main(int count, char **words)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_register_program_formats(ctx);
    dx_report *report = dx_model_report(dx_model_open(ctx, count > 1 ? words[1] : "model.pt2"));
    const dx_status verdict = dx_report_run(report);
    const char *text = dx_report_text(report, 0);
    if (text)
        (void)fputs(text, stdout);
    else
        (void)fprintf(stderr, "%s\n", dx_ctx_message(ctx));
    dx_ctx_free(ctx);
    return verdict != DX_OK;
}
