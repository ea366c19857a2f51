/* The command that writes a model's shapes as C. */
#include "cli.h"

#include <dimexpr/cost.h>

static bool is_c_path(const char *path)
{
    if (has_suffix(path, ".c") || has_suffix(path, ".h"))
        return true;
    complain("emit writes C, so its file must end in .c or .h, which '%s' does not", path);
    return false;
}

static void caution_of_omissions(const dx_cost *cost)
{
    for (size_t i = 0; i < dx_cost_omission_count(cost); i++) {
        if (dx_cost_omission(cost, i)->measure == DX_PEAK_BYTES) {
            caution("the memory plan is incomplete; the top of the file lists what is not in the arena");
            return;
        }
    }
}

static int emit(dx_ctx *ctx, const arguments *args)
{
    const option *output = find_option(args, OPTION_OUTPUT), *name = find_option(args, OPTION_NAME);
    dx_report *report = NULL;
    const int status =
        !output || is_c_path(output->value) ? run_without_errors(ctx, args, &report) : EXIT_TROUBLE;
    if (status != EXIT_FINE)
        return status;
    dx_cost *cost = dx_report_cost(report, NULL);
    const dx_emit_options options = {.size = sizeof options, .name = name ? name->value : NULL};
    const char *source = dx_cost_emit(cost, &options);
    if (!succeeded(ctx, args->operands[0]))
        return EXIT_TROUBLE;
    if (output)
        dx_save_text(ctx, source, output->value);
    if (!(output ? succeeded(ctx, output->value) : print_text(ctx, source)))
        return EXIT_TROUBLE;
    caution_of_omissions(cost);
    return EXIT_FINE;
}

const command emit_command = {
    .name = "emit",
    .operands = {"MODEL"},
    .options = MODEL_OPTIONS | 1U << OPTION_OUTPUT | 1U << OPTION_NAME,
    .run = emit,
    .help = "usage: dimexpr emit MODEL [OPTION]...\n"
            "\n"
            "Prints a file of C99 that needs no library. Its function takes the sizes of the inputs, checks\n"
            "the requirements and overflow, and gives the sizes of the outputs and the memory plan.\n"
            "\n"
            "options:\n"
            "  -o, --output FILE.c  write it there instead\n"
            "  --name NAME          start each name in the file with NAME_ instead of "
            "shapes_\n" MODEL_OPTIONS_HELP COMMON_HELP "\n"
            "exit status: 0 written; 1 a shape error, or bound sizes that break a requirement; 2 bad usage,\n"
            "unreadable input or a failed write\n"};
