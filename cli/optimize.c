/* The command that writes a smaller model. */
#include "cli.h"

static dx_rewrite *optimize_report(dx_ctx *ctx, const arguments *args, dx_report *report)
{
    (void)ctx, (void)args;
    return dx_optimize(report);
}

static int optimize(dx_ctx *ctx, const arguments *args)
{
    return write_rewritten(ctx, args, "optimize needs a file to write, as in -o smaller.onnx",
                           optimize_report);
}

const command optimize_command = {
    .name = "optimize",
    .operands = {"MODEL"},
    .options = SIZE_OPTIONS | 1U << OPTION_OUTPUT,
    .run = optimize,
    .help =
        "usage: dimexpr optimize MODEL -o FILE [OPTION]...\n"
        "\n"
        "Writes an ONNX model that computes the same with fewer nodes: each size is worked out once, and\n"
        "what does nothing is gone. With every size bound, it reads no shape at run time.\n"
        "\n"
        "options:\n"
        "  -o, --output FILE    where to write it; FILE may be the model itself\n" SIZE_OPTIONS_HELP
            COMMON_HELP "\n"
        "exit status: 0 written; 1 the model has a shape error, or the result could not be proved to match;\n"
        "2 bad usage, unreadable input or a failed write\n"};
