/* What the commands on models share. */
#include "cli.h"

#include <dimexpr/formats.h>

static bool set_input(dx_ctx *ctx, void *model, const char *name, const char *type)
{
    dx_model_set_input(model, name, dx_type_parse(ctx, type));
    return true;
}

static bool assume(dx_ctx *ctx, void *report, const char *condition)
{
    (void)ctx;
    dx_report_assume_text(report, condition);
    return true;
}

static bool bind(dx_ctx *ctx, void *report, const char *name, const char *value)
{
    (void)ctx;
    int64_t size = 0;
    if (!parse_value(name, value, &size))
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

dx_report *open_report(dx_ctx *ctx, const arguments *args, const char *path, dx_model **model)
{
    dx_register_program_formats(ctx);
    dx_model *opened = dx_model_open(ctx, path);
    if (model)
        *model = opened;
    if (model && find_option(args, OPTION_OUTPUT))
        dx_model_require_writer(opened);
    if (find_option(args, OPTION_READ_EXTERNAL))
        dx_model_read_external_constants(opened);
    dx_report *report = dx_model_report(opened);
    const bool is_ready = succeeded(ctx, path) && take_pairs(ctx, args, OPTION_INPUT, set_input, opened) &&
                          take_values(ctx, args, OPTION_RUNTIME, set_runtime, report) &&
                          take_values(ctx, args, OPTION_ASSUME, assume, report) &&
                          take_pairs(ctx, args, OPTION_BIND, bind, report);
    return is_ready ? report : NULL;
}

int run_without_errors(dx_ctx *ctx, const arguments *args, dx_report **report)
{
    *report = open_report(ctx, args, args->operands[0], NULL);
    const dx_status status = *report ? dx_report_run(*report) : DX_OK;
    const unsigned flags = DX_REPORT_ERRORS | (wants_color(stderr) ? DX_REPORT_COLOR : 0);
    const char *errors = status == DX_ERR_SHAPE ? dx_report_text(*report, flags) : NULL;
    if (!*report || !succeeded(ctx, args->operands[0]))
        return EXIT_TROUBLE;
    if (errors)
        (void)fputs(errors, stderr);
    return errors ? EXIT_FAULT_FOUND : EXIT_FINE;
}

unsigned text_flags(const arguments *args)
{
    return (find_option(args, OPTION_ALL) ? DX_REPORT_ALL : 0) |
           (find_option(args, OPTION_STRICT) ? DX_REPORT_STRICT : 0) |
           (wants_color(stdout) ? DX_REPORT_COLOR : 0);
}

bool print_text(const dx_ctx *ctx, const char *text)
{
    if (text)
        (void)fputs(text, stdout);
    return succeeded(ctx, NULL);
}
