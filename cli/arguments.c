/* The command line. getopt() would take a formula such as `-n + 1` for options. */
#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *short_name;
    const char *example; /* Of its value. NULL for a flag. */
} known[OPTION_COUNT] = {
    [OPTION_ALL] = {"--all"},
    [OPTION_JSON] = {"--json"},
    [OPTION_BIND] = {"--bind", NULL, "batch=2,seq=7"},
    [OPTION_ASSUME] = {"--assume", NULL, "'seq % 8 == 0'"},
    [OPTION_INPUT] = {"--input", NULL, "'x=[batch,3,h,w]'"},
    [OPTION_READ_EXTERNAL] = {"--read-external"},
    [OPTION_RUNTIME] = {"--runtime", NULL, "onnxruntime"},
    [OPTION_STRICT] = {"--strict"},
    [OPTION_OUTPUT] = {"--output", "-o", "annotated.onnx"},
    [OPTION_NAME] = {"--name", NULL, "batch"},
    [OPTION_AXIS] = {"--axis", NULL, "h0=1"},
    [OPTION_PLOT] = {"--plot", NULL, "memory.svg"},
    [OPTION_LARGEST] = {"--largest", NULL, "seq"},
    [OPTION_MEMORY] = {"--memory", NULL, "8GiB"},
    [OPTION_SAMPLE] = {"--sample", NULL, "10"},
    [OPTION_TRTEXEC] = {"--trtexec"},
    [OPTION_SUBST] = {"--subst", NULL, "'S0*S1=T'"},
    [OPTION_BATCH] = {"--batch", NULL, "claims.jsonl"},
    [OPTION_LIMIT] = {"--limit", NULL, "proof-steps=1000000"},
    [OPTION_HELP] = {"--help", "-h"},
};

/* Returns OPTION_COUNT if the word is none of the command's options. */
static option_id identify(const command *cmd, const char *word)
{
    unsigned taken = cmd->options | 1U << OPTION_LIMIT | 1U << OPTION_HELP;
    size_t length = strcspn(word, "=");
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        bool is_long = strlen(known[id].name) == length && strncmp(word, known[id].name, length) == 0;
        if (taken >> id & 1 && (is_long || (known[id].short_name && strcmp(word, known[id].short_name) == 0)))
            return id;
    }
    return OPTION_COUNT;
}

/* A value may start with a minus sign, as `-n < 3` does. `-` alone is standard input. */
static bool looks_like_option(const command *cmd, const char *word)
{
    const bool is_one_word = word[strspn(word, "-abcdefghijklmnopqrstuvwxyz")] == '\0';
    return word[0] == '-' && word[1] && (is_one_word || identify(cmd, word) != OPTION_COUNT);
}

static bool add_option(arguments *args, option_id id, const char *value)
{
    if (!known[id].example && value) {
        complain("%s takes no value", known[id].name);
        return false;
    }
    if (known[id].example && !value) {
        complain("%s needs a value, such as %s", known[id].name, known[id].example);
        return false;
    }
    args->options[args->option_count++] = (option){id, value};
    return true;
}

static bool add_option_with_next(const command *cmd, arguments *args, option_id id, const char *next)
{
    if (!looks_like_option(cmd, next))
        return add_option(args, id, next);
    complain("%s needs a value, such as %s, but is followed by the option %s", known[id].name,
             known[id].example, next);
    return false;
}

static bool add_operand(const command *cmd, arguments *args, const char *word)
{
    if (!cmd->repeats_operand &&
        (args->operand_count == MOST_OPERANDS || !cmd->operands[args->operand_count])) {
        complain("'%s' is one argument too many; see `dimexpr %s --help`", word, cmd->name);
        return false;
    }
    args->operands[args->operand_count++] = word;
    return true;
}

static bool has_operands(const command *cmd, const arguments *args)
{
    const char *missing = args->operand_count < MOST_OPERANDS ? cmd->operands[args->operand_count] : NULL;
    if (!missing || find_option(args, OPTION_HELP) || find_option(args, OPTION_BATCH))
        return true;
    complain("%s is missing; see `dimexpr %s --help`", missing, cmd->name);
    return false;
}

bool parse_arguments(const command *cmd, int count, const char *const *words, arguments *args)
{
    args->options = calloc((size_t)count + 1, sizeof(option));
    args->operands = (const char **)calloc((size_t)count + 1, sizeof(char *));
    if (!args->options || !args->operands)
        return out_of_memory();
    bool ok = true, options_ended = false;
    for (int i = 0; i < count && ok; i++) {
        const char *word = words[i], *equals = strchr(word, '=');
        option_id id = options_ended ? OPTION_COUNT : identify(cmd, word);
        if (id != OPTION_COUNT) {
            bool takes_next = !equals && known[id].example && i + 1 < count;
            ok = takes_next ? add_option_with_next(cmd, args, id, words[++i])
                            : add_option(args, id, equals ? equals + 1 : NULL);
        } else if (options_ended || word[0] != '-' || (cmd->takes_formula && word[1] != '-')) {
            ok = add_operand(cmd, args, word);
        } else if (strcmp(word, "--") != 0) {
            complain("%s has no option %s; see `dimexpr %s --help`", cmd->name, word, cmd->name);
            ok = false;
        } else {
            options_ended = true;
        }
    }
    return ok && has_operands(cmd, args);
}

void free_arguments(arguments *args)
{
    free(args->options);
    free((void *)args->operands);
}

const option *find_option(const arguments *args, option_id id)
{
    for (size_t i = args->option_count; i > 0; i--)
        if (args->options[i - 1].id == id)
            return &args->options[i - 1];
    return NULL;
}

bool take_values(dx_ctx *ctx, const arguments *args, option_id id, value_taker *take, void *state)
{
    for (size_t i = 0; i < args->option_count; i++) {
        const option *given = &args->options[i];
        if (given->id != id)
            continue;
        char subject[128];
        (void)snprintf(subject, sizeof subject, "%s '%.100s'", known[id].name, given->value);
        if (!take(ctx, state, given->value) || !succeeded(ctx, subject))
            return false;
    }
    return true;
}

/* Pairs. */

typedef struct pair_reader {
    option_id id;
    pair_taker *take;
    void *state;
} pair_reader;

static char *trim(char *text)
{
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        text[--length] = '\0';
    return text;
}

/* Returns what follows the closing quote if the text starts with a name in quotes, and otherwise the text. */
static char *skip_quoted(char *text)
{
    char *start = text + strspn(text, " ");
    if (*start != '\'' && *start != '"')
        return text;
    for (char *at = start + 1; *at; at++) {
        if (*at == *start)
            return at + 1;
        at += *at == '\\' && at[1];
    }
    return text;
}

/* A name may be copied from a formula, where it stands in quotes unless it is an identifier. It is parsed in
 * a context of its own, since making a symbol of it would change what the model may call so. */
const char *unquote(char *name)
{
    const size_t length = strlen(name);
    if (length < 2 || !strchr("'\"", name[0]) || name[length - 1] != name[0])
        return name;
    dx_ctx *ctx = dx_ctx_new();
    const char *parsed = dx_expr_name(dx_parse(ctx, name));
    name[length - 1] = '\0';
    if (parsed) /* No escape is shorter than what it stands for. */
        memcpy(name + 1, parsed, strlen(parsed) + 1);
    dx_ctx_free(ctx);
    return name + 1;
}

static char *find_equals(option_id id, char *text)
{
    char *after_name = id == OPTION_SUBST ? text : skip_quoted(text);
    if (after_name != text && after_name[strspn(after_name, " ")] == '=')
        return strchr(after_name, '=');
    return id == OPTION_BIND || id == OPTION_LIMIT ? strchr(text, '=') : strrchr(text, '=');
}

static bool read_pairs(dx_ctx *ctx, const pair_reader *reader, char *text)
{
    bool is_list = reader->id == OPTION_BIND || reader->id == OPTION_LIMIT;
    while (text) {
        char *equals = find_equals(reader->id, text);
        if (!equals) {
            complain("%s needs NAME=VALUE, as in %s, but got '%s'", known[reader->id].name,
                     known[reader->id].example, text);
            return false;
        }
        char *comma = is_list ? strchr(equals, ',') : NULL;
        *equals = '\0';
        if (comma)
            *comma = '\0';
        const char *name = reader->id == OPTION_SUBST ? text : unquote(trim(text));
        if (!reader->take(ctx, reader->state, name, trim(equals + 1)))
            return false;
        text = comma ? comma + 1 : NULL;
    }
    return true;
}

static bool take_pairs_of_value(dx_ctx *ctx, void *reader, const char *value)
{
    char *copy = strdup(value);
    bool ok = copy ? read_pairs(ctx, reader, copy) : out_of_memory();
    free(copy);
    return ok;
}

bool take_pairs(dx_ctx *ctx, const arguments *args, option_id id, pair_taker *take, void *state)
{
    return take_values(ctx, args, id, take_pairs_of_value, &(pair_reader){id, take, state});
}

bool read_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return isdigit((unsigned char)text[text[0] == '-']) && !*end && errno == 0;
}

bool parse_value(const char *name, const char *text, int64_t *value)
{
    *value = strcasecmp(text, "true") == 0;
    if (*value || strcasecmp(text, "false") == 0 || read_integer(text, value))
        return true;
    complain("%s must be a whole number that fits in 64 bits, not '%s'", name, text);
    return false;
}

static bool parse_size(const char *name, const char *text, int64_t *size)
{
    if (read_integer(text, size) && *size >= 0)
        return true;
    complain("%s must be a whole number from 0 to 2**63 - 1, not '%s'", name, text);
    return false;
}

static bool set_limit(dx_ctx *ctx, void *state, const char *name, const char *value)
{
    (void)state;
    char names[512] = "";
    for (dx_limit limit = 0; dx_limit_name(limit); limit++) {
        int64_t size = 0;
        if (strcmp(dx_limit_name(limit), name) == 0) {
            if (!parse_size(name, value, &size))
                return false;
            dx_ctx_set_limit(ctx, limit, (size_t)size);
            return true;
        }
        size_t length = strlen(names);
        (void)snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                       dx_limit_name(limit));
    }
    complain("there is no limit named '%s'; the limits are %s", name, names);
    return false;
}

dx_ctx *new_context(const arguments *args)
{
    dx_ctx *ctx = dx_ctx_new();
    if (succeeded(ctx, NULL) && take_pairs(ctx, args, OPTION_LIMIT, set_limit, NULL))
        return ctx;
    dx_ctx_free(ctx);
    return NULL;
}
