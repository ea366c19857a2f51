/* The commands on models: check and explain. */
#include "cli.h"

#define MODEL_OPTIONS (1U << OPTION_BIND | 1U << OPTION_ASSUME | 1U << OPTION_INPUT | 1U << OPTION_RUNTIME)

static bool set_input(dx_ctx *ctx, void *model, const char *name, const char *type)
{
    dx_model_set_input(model, name, dx_type_parse(ctx, type));
    return true;
}

static bool assume(dx_ctx *ctx, void *report, const char *condition)
{
    dx_report_assume(report, dx_parse(ctx, condition));
    return true;
}

static bool bind(dx_ctx *ctx, void *report, const char *name, const char *value)
{
    (void)ctx;
    int64_t size = 0;
    if (!parse_size(name, value, &size))
        return false;
    dx_report_bind(report, name, size);
    return true;
}

static bool set_runtime(dx_ctx *ctx, void *report, const char *name)
{
    dx_runtime runtime = DX_RUNTIME_NONE;
    dx_runtime_named(ctx, name, &runtime);
    dx_report_set_runtime(report, runtime);
    return true;
}

typedef struct checked {
    dx_model *model;
    dx_report *report;
    int exit_status;
} checked;

static checked check_model(dx_ctx *ctx, const arguments *args)
{
    const char *path = args->operands[0];
    checked result = {.model = dx_model_open(ctx, path), .exit_status = EXIT_TROUBLE};
    result.report = dx_model_report(result.model);
    if (!succeeded(ctx, path) || !take_pairs(ctx, args, OPTION_INPUT, set_input, result.model) ||
        !take_values(ctx, args, OPTION_RUNTIME, set_runtime, result.report) ||
        !take_values(ctx, args, OPTION_ASSUME, assume, result.report) ||
        !take_pairs(ctx, args, OPTION_BIND, bind, result.report))
        return result;
    dx_status status = dx_report_run(result.report);
    if (succeeded(ctx, path))
        result.exit_status = status == DX_OK ? EXIT_FINE : EXIT_FAULT_FOUND;
    return result;
}

static unsigned text_flags(const arguments *args)
{
    return (find_option(args, OPTION_ALL) ? DX_REPORT_ALL : 0) | (wants_color(stdout) ? DX_REPORT_COLOR : 0);
}

static bool print_text(const dx_ctx *ctx, const char *text)
{
    if (text)
        (void)fputs(text, stdout);
    return succeeded(ctx, NULL);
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

static int check(dx_ctx *ctx, const arguments *args)
{
    checked result = check_model(ctx, args);
    if (result.exit_status == EXIT_TROUBLE)
        return EXIT_TROUBLE;
    bool printed = find_option(args, OPTION_JSON)
                       ? print_report_as_json(ctx, result.report)
                       : print_text(ctx, dx_report_text(result.report, text_flags(args)));
    const option *output = find_option(args, OPTION_OUTPUT);
    return printed && (!output || save(ctx, &result, output->value)) ? result.exit_status : EXIT_TROUBLE;
}

static int explain(dx_ctx *ctx, const arguments *args)
{
    checked result = check_model(ctx, args);
    if (result.exit_status == EXIT_TROUBLE ||
        !print_text(ctx, dx_report_explain(result.report, args->operands[1], text_flags(args))))
        return EXIT_TROUBLE;
    (void)fflush(stdout);
    if (result.exit_status == EXIT_FAULT_FOUND)
        caution("the model has errors, which `dimexpr check` shows");
    return result.exit_status;
}

#define MODEL_OPTIONS_HELP                                                                         \
    "  --bind NAME=N,...    fix some or all input sizes: --bind batch=2,seq=7\n"                   \
    "  --assume COND        take a condition as given, and may repeat: --assume 'seq % 8 == 0'\n"  \
    "  --input NAME=SHAPE   replace an input's shape, and may repeat: --input 'x=[batch,3,h,w]'\n" \
    "  --runtime NAME       follow onnxruntime where it differs from ONNX: --runtime onnxruntime\n"

const command check_command = {
    .name = "check",
    .operands = {"MODEL"},
    .options = MODEL_OPTIONS | 1U << OPTION_ALL | 1U << OPTION_JSON | 1U << OPTION_OUTPUT,
    .run = check,
    .help =
        "usage: dimexpr check MODEL [OPTION]...\n"
        "\n"
        "Shows the model's shapes as formulas, what it requires of its input sizes, and any node that\n"
        "can never run. MODEL is an ONNX file. Weights are not read, and need not be there.\n"
        "\n"
        "options:\n"
        "  --all                show every tensor, those inside branches, loops and functions too\n"
        "  --json               print one JSON object, with every tensor\n" MODEL_OPTIONS_HELP
        "  -o, --output FILE    save the model with its shapes; FILE may be the model itself\n" COMMON_HELP
        "\n"
        "exit status: 0 no errors; 1 a shape error, or bound sizes that break a requirement;\n"
        "2 bad usage or unreadable input\n"};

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
