/* The command that writes a smaller model. */
#include "cli.h"

#include <dimexpr/rewrite.h>

static int optimize(dx_ctx *ctx, const arguments *args)
{
    const char *path = args->operands[0], *warning = "nothing was written";
    const option *output = find_option(args, OPTION_OUTPUT);
    if (!output) {
        complain("optimize needs a file to write, as in -o smaller.onnx");
        return EXIT_TROUBLE;
    }
    dx_model *model = NULL;
    dx_report *report = open_report(ctx, args, path, &model);
    dx_rewrite *rewrite = report ? dx_optimize(report) : NULL;
    if (!report || !succeeded(ctx, path))
        return EXIT_TROUBLE;
    if (dx_rewrite_graph(rewrite))
        dx_model_save_rewrite(model, rewrite, output->value, &warning);
    if (!succeeded(ctx, output->value) || !print_text(ctx, dx_rewrite_text(rewrite, text_flags(args))))
        return EXIT_TROUBLE;
    (void)fflush(stdout);
    if (warning)
        caution(warning);
    return dx_rewrite_graph(rewrite) ? EXIT_FINE : EXIT_FAULT_FOUND;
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
