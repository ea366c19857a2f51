#include "command.h"

#include "cli.h"

#include <errno.h>
#include <string.h>

static const char overview[] =
    "usage: dimexpr COMMAND [ARGUMENT]...\n"
    "\n"
    "Finds the shape of every tensor of a model as a formula, and the input sizes that work.\n"
    "\n"
    "commands:\n"
    "  check MODEL            show shapes, requirements and mistakes\n"
    "  explain MODEL TENSOR   show where each size of one tensor comes from\n"
    "  cost MODEL             show the weights, multiply-adds and memory as formulas\n"
    "  sizes MODEL            find the smallest sizes, the largest that fit, or some for tests\n"
    "  emit MODEL             print C that computes the shapes and the memory plan for any sizes\n"
    "  optimize MODEL -o OUT  write the model with less work on shapes\n"
    "  unfreeze MODEL -o OUT  write the model with a dynamic batch\n"
    "  simplify EXPR          simplify a formula or a condition\n"
    "  prove CLAIM            prove a condition, or find a counterexample\n"
    "\n"
    "options:\n"
    "  -h, --help  show this help or, after a command, its own\n"
    "  --version   show the version\n"
    "\n"
    "exit status: 0 fine or proved; 1 a shape error or a claim not proved; 2 bad usage or unreadable input\n";

static const command *find_command(const char *name)
{
    static const command *const commands[] = {&check_command,    &explain_command,  &cost_command,
                                              &sizes_command,    &emit_command,     &optimize_command,
                                              &unfreeze_command, &simplify_command, &prove_command};
    for (size_t i = 0; i < DX_COUNT(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    complain("there is no command '%s'; the commands are check, explain, cost, sizes, emit, optimize, "
             "unfreeze, simplify and prove",
             name);
    return NULL;
}

static int print_help(const command *cmd)
{
    dx_ctx *ctx = dx_ctx_new();
    printf("%s\nlimits, with their defaults:\n", cmd->help);
    for (dx_limit limit = 0; dx_limit_name(limit); limit++)
        printf("  %-14s %zu\n", dx_limit_name(limit), dx_ctx_limit(ctx, limit));
    dx_ctx_free(ctx);
    return EXIT_FINE;
}

static int run_command(const command *cmd, int count, const char *const *words)
{
    arguments args = {0};
    int status = EXIT_TROUBLE;
    dx_ctx *ctx = parse_arguments(cmd, count, words, &args) ? new_context(&args) : NULL;
    if (ctx)
        status = find_option(&args, OPTION_HELP) ? print_help(cmd) : cmd->run(ctx, &args);
    dx_ctx_free(ctx);
    free_arguments(&args);
    return status;
}

static int dispatch(int count, const char *const *words)
{
    if (count <= 0) {
        (void)fputs(overview, stderr);
        return EXIT_TROUBLE;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("dimexpr %s\n", dx_version());
        return EXIT_FINE;
    }
    bool asks_help =
        strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0;
    if (asks_help && count == 1) {
        printf("%s", overview);
        return EXIT_FINE;
    }
    const command *cmd = find_command(words[asks_help]);
    if (!cmd)
        return EXIT_TROUBLE;
    return asks_help ? print_help(cmd) : run_command(cmd, count - 1, words + 1);
}

int dimexpr_main(int argc, const char *const *argv)
{
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write to standard output: %s", strerror(errno));
    return EXIT_TROUBLE;
}
