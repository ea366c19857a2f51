/* What the commands that write a new graph share. */
#include "cli.h"

int write_rewritten(dx_ctx *ctx, const arguments *args, const char *usage, rewriter *rewrite_report)
{
    const char *path = args->operands[0], *warning = "nothing was written";
    const option *output = find_option(args, OPTION_OUTPUT);
    if (!output) {
        complain("%s", usage);
        return EXIT_TROUBLE;
    }
    dx_model *model = NULL;
    dx_report *report = open_report(ctx, args, path, &model);
    dx_rewrite *rewrite = report ? rewrite_report(ctx, args, report) : NULL;
    if (!report || !succeeded(ctx, path) || !rewrite)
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
