/* The commands on models: check and explain. */
#include "cli.h"

typedef struct checked {
    dx_model *model;
    dx_report *report;
    int exit_status;
} checked;

static checked check_model(dx_ctx *ctx, const arguments *args, const char *path)
{
    checked result = {.exit_status = EXIT_TROUBLE};
    result.report = open_report(ctx, args, path, &result.model);
    if (!result.report)
        return result;
    const bool passes = dx_report_run(result.report) == DX_OK &&
                        (!find_option(args, OPTION_STRICT) || dx_report_passes_strictly(result.report));
    if (succeeded(ctx, path))
        result.exit_status = passes ? EXIT_FINE : EXIT_FAULT_FOUND;
    return result;
}

static bool save(const dx_ctx *ctx, const checked *result, const char *path)
{
    const char *warning = "nothing was written, since the check failed";
    (void)fflush(stdout);
    if (result->exit_status == EXIT_FINE)
        dx_model_save(result->model, dx_report_graph(result->report), path, &warning);
    if (warning)
        caution(warning);
    return succeeded(ctx, path);
}

static bool print_report(dx_ctx *ctx, const arguments *args, dx_report *report, int depth)
{
    return find_option(args, OPTION_JSON) ? print_report_as_json(ctx, report, depth)
                                          : print_text(ctx, dx_report_text(report, text_flags(args)));
}

static int check_one(dx_ctx *ctx, const arguments *args, const char *path)
{
    checked result = check_model(ctx, args, path);
    if (result.exit_status == EXIT_TROUBLE || !print_report(ctx, args, result.report, 0))
        return EXIT_TROUBLE;
    if (find_option(args, OPTION_JSON))
        putchar('\n');
    const option *output = find_option(args, OPTION_OUTPUT);
    return !output || save(ctx, &result, output->value) ? result.exit_status : EXIT_TROUBLE;
}

/* Several models. */

static bool print_heading(const arguments *args, const char *path, bool is_first)
{
    if (!find_option(args, OPTION_JSON)) {
        (void)fputs(is_first ? "== " : "\n== ", stdout);
        write_escaped(stdout, path);
        putchar('\n');
        return true;
    }
    (void)fputs(is_first ? "{\n  " : ",\n  ", stdout);
    const bool printed = print_json(json_text(path));
    (void)fputs(": ", stdout);
    return printed || out_of_memory();
}

/* Each has a context of its own, so that it gets the answer that it would alone. */
static int check_among_others(const arguments *args, const char *path, bool is_first)
{
    const bool has_heading = print_heading(args, path, is_first);
    (void)fflush(stdout);
    dx_ctx *ctx = has_heading ? new_context(args) : NULL;
    checked result = ctx ? check_model(ctx, args, path) : (checked){.exit_status = EXIT_TROUBLE};
    if (result.exit_status == EXIT_TROUBLE)
        (void)fputs(find_option(args, OPTION_JSON) ? "null" : "not checked\n", stdout);
    else if (!print_report(ctx, args, result.report, 1))
        result.exit_status = EXIT_TROUBLE;
    dx_ctx_free(ctx);
    return result.exit_status;
}

static int check_several(const arguments *args, const file_list *files)
{
    if (find_option(args, OPTION_OUTPUT)) {
        complain("--output takes one model, not several or a folder");
        return EXIT_TROUBLE;
    }
    size_t counts[EXIT_TROUBLE + 1] = {0};
    for (size_t i = 0; i < files->count; i++)
        counts[check_among_others(args, files->paths[i], i == 0)]++;
    if (find_option(args, OPTION_JSON))
        puts("\n}");
    else
        printf("\n%zu ok, %zu failed, %zu not checked\n", counts[EXIT_FINE], counts[EXIT_FAULT_FOUND],
               counts[EXIT_TROUBLE]);
    return counts[EXIT_TROUBLE] ? EXIT_TROUBLE : counts[EXIT_FAULT_FOUND] ? EXIT_FAULT_FOUND : EXIT_FINE;
}

/* The commands. */

static int check(dx_ctx *ctx, const arguments *args)
{
    file_list files = {0};
    bool found = true;
    for (size_t i = 0; i < args->operand_count && found; i++)
        found = add_models(&files, args->operands[i]);
    int status = EXIT_TROUBLE;
    if (found)
        status = files.count == 1 && !files.has_folder ? check_one(ctx, args, files.paths[0])
                                                       : check_several(args, &files);
    free_files(&files);
    return status;
}

static int explain(dx_ctx *ctx, const arguments *args)
{
    checked result = check_model(ctx, args, args->operands[0]);
    if (result.exit_status == EXIT_TROUBLE ||
        !print_text(ctx, dx_report_explain(result.report, args->operands[1], text_flags(args))))
        return EXIT_TROUBLE;
    (void)fflush(stdout);
    if (result.exit_status == EXIT_FAULT_FOUND)
        caution("the model has errors, which `dimexpr check` shows");
    return result.exit_status;
}

const command check_command = {
    .name = "check",
    .operands = {"MODEL"},
    .options =
        MODEL_OPTIONS | 1U << OPTION_ALL | 1U << OPTION_JSON | 1U << OPTION_STRICT | 1U << OPTION_OUTPUT,
    .repeats_operand = true,
    .run = check,
    .help =
        "usage: dimexpr check MODEL... [OPTION]...\n"
        "\n"
        "Shows the model's shapes as formulas, what it requires of its input sizes, and any node that\n"
        "is shown never to run. MODEL is an ONNX file, a .pt2 of torch.export, a .json of paddle.jit.save,\n"
        "or a folder of them. Weights are not read, and need not be there.\n"
        "\n"
        "options:\n"
        "  --all                list every tensor and requirement, those inside bodies and functions too\n"
        "  --json               print one JSON object, with every tensor\n"
        "  --strict             fail on a warning, an unknown shape, an unchecked node or a "
        "requirement\n" MODEL_OPTIONS_HELP "  -o, --output FILE    save an ONNX model with its shapes; FILE "
        "may be the model itself\n" COMMON_HELP "\n"
        "exit status: 0 no errors; 1 a shape error, bound sizes that break a requirement, or a failed\n"
        "--strict; 2 bad usage or unreadable input\n"};

const command explain_command = {
    .name = "explain",
    .operands = {"MODEL", "TENSOR"},
    .options = MODEL_OPTIONS,
    .run = explain,
    .help = "usage: dimexpr explain MODEL TENSOR [OPTION]...\n"
            "\n"
            "Shows, for each size of one tensor, the nodes that changed it on its way from the inputs.\n"
            "`dimexpr check --all` lists the tensors. Where several bodies or calls have a tensor of that\n"
            "name, pick one as NODE/BODY/TENSOR or NODE/TENSOR.\n"
            "\n"
            "options:\n" MODEL_OPTIONS_HELP COMMON_HELP "\n"
            "exit status: 0 fine; 1 the model has a shape error; 2 bad usage or unreadable input\n"};
