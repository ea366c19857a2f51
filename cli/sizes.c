/* The command that finds input sizes that work. */
#include "json.h"

#include <dimexpr/cost.h>
#include <dimexpr/sizes.h>

#include <stdlib.h>
#include <string.h>

static bool choose_goal(const arguments *args, dx_sizes_options *options)
{
    const option *largest = find_option(args, OPTION_LARGEST), *sample = find_option(args, OPTION_SAMPLE);
    const option *profile = find_option(args, OPTION_TRTEXEC);
    if (!!largest + !!sample + !!profile > 1) {
        complain("give only one of --largest, --sample and --trtexec");
        return false;
    }
    int64_t count = 0;
    if (sample && (!read_integer(sample->value, &count) || count < 0)) {
        complain("--sample needs a number of samples, such as 10, not '%s'", sample->value);
        return false;
    }
    options->goal = largest   ? DX_SIZES_LARGEST
                    : sample  ? DX_SIZES_SAMPLE
                    : profile ? DX_SIZES_PROFILE
                              : DX_SIZES_SMALLEST;
    options->count = (size_t)count;
    return true;
}

static bool set_memory(dx_ctx *ctx, void *options, const char *text)
{
    ((dx_sizes_options *)options)->memory = dx_parse_bytes(ctx, text);
    return true;
}

/* Returns the options for trtexec without the end of their line; null if there is no point. */
static json_t *profile_json(const dx_sizes *sizes)
{
    if (!dx_sizes_count(sizes))
        return json_null();
    json_t *line = json_text(dx_sizes_text(sizes));
    const char *text = json_string_value(line);
    json_t *options = text ? json_stringn(text, json_string_length(line) - 1) : NULL;
    json_decref(line);
    return options;
}

static bool print_sizes_as_json(dx_ctx *ctx, const dx_sizes *sizes, bool is_profile)
{
    const dx_exprs symbols = dx_sizes_symbols(sizes);
    json_printer p = start_json(ctx, 0);
    begin_json(&p, "\"sizes\": [");
    for (size_t i = 0; i < dx_sizes_count(sizes); i++) {
        begin_json(&p, "{");
        for (size_t k = 0; k < symbols.count; k++)
            print_member(&p, dx_expr_name(symbols.items[k]), json_integer(dx_sizes_point(sizes, i).items[k]));
        end_json(&p, '}');
    }
    end_json(&p, ']');
    if (is_profile)
        print_member(&p, "trtexec", profile_json(sizes));
    print_member(&p, "problem", json_text(dx_sizes_problem(sizes)));
    begin_json(&p, "\"notes\": [");
    for (size_t i = 0; i < dx_sizes_note_count(sizes); i++)
        print_item(&p, json_text(dx_sizes_note(sizes, i)));
    end_json(&p, ']');
    const bool printed = finish_json(&p);
    putchar('\n');
    return printed;
}

/* Only the sizes go to standard output, so that a script can pass them on. */
static bool print_sizes(dx_ctx *ctx, const dx_sizes *sizes)
{
    const bool printed = print_text(ctx, dx_sizes_text(sizes));
    (void)fflush(stdout);
    if (dx_sizes_problem(sizes))
        complain("%s", dx_sizes_problem(sizes));
    for (size_t i = 0; i < dx_sizes_note_count(sizes); i++)
        remark(dx_sizes_note(sizes, i));
    return printed;
}

static dx_sizes *find_sizes(const arguments *args, dx_report *report, dx_sizes_options options)
{
    const option *largest = find_option(args, OPTION_LARGEST);
    char *name = largest ? strdup(largest->value) : NULL;
    options.name = name ? unquote(name) : NULL;
    dx_sizes *found = name || !largest || out_of_memory() ? dx_find_sizes(report, &options) : NULL;
    free(name);
    return found;
}

static int sizes(dx_ctx *ctx, const arguments *args)
{
    dx_sizes_options options = {sizeof options};
    dx_report *report = NULL;
    const bool is_ready =
        choose_goal(args, &options) && take_values(ctx, args, OPTION_MEMORY, set_memory, &options);
    const int status = is_ready ? run_without_errors(ctx, args, &report) : EXIT_TROUBLE;
    if (status != EXIT_FINE)
        return status;
    const dx_sizes *found = find_sizes(args, report, options);
    if (!succeeded(ctx, args->operands[0]) || !found)
        return EXIT_TROUBLE;
    if (!(find_option(args, OPTION_JSON) ? print_sizes_as_json(ctx, found, options.goal == DX_SIZES_PROFILE)
                                         : print_sizes(ctx, found)))
        return EXIT_TROUBLE;
    return dx_sizes_problem(found) ? EXIT_FAULT_FOUND : EXIT_FINE;
}

const command sizes_command = {
    .name = "sizes",
    .operands = {"MODEL"},
    .options = MODEL_OPTIONS | 1U << OPTION_JSON | 1U << OPTION_LARGEST | 1U << OPTION_MEMORY |
               1U << OPTION_SAMPLE | 1U << OPTION_TRTEXEC,
    .run = sizes,
    .help =
        "usage: dimexpr sizes MODEL [OPTION]...\n"
        "\n"
        "Finds input sizes at which the model runs, and prints them as --bind takes them. By default they\n"
        "are the smallest with no empty tensor. Notes go to standard error.\n"
        "\n"
        "options:\n"
        "  --largest NAME       make that size as large as it can be: --largest seq --memory 8GiB\n"
        "  --memory BYTES       have the weights and the arena of `dimexpr cost` fit in so much\n"
        "  --sample N           give N distinct sizes for tests, edges first, the same on every run\n"
        "  --trtexec            print --minShapes, --optShapes and --maxShapes for trtexec\n"
        "  --json               print one JSON object\n" MODEL_OPTIONS_HELP COMMON_HELP "\n"
        "exit status: 0 found; 1 there are no such sizes, or the model has a shape error; 2 bad usage or\n"
        "unreadable input\n"};
