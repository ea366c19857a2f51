/* prove --batch: a claim on each line, and an answer on each line. */
#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static json_t *error_json(const char *subject, const char *cause)
{
    char message[2048];
    (void)snprintf(message, sizeof message, "%.200s: %s", subject, cause);
    return json_pack("{ssso}", "verdict", "error", "error", json_text(message));
}

/* Returns the condition, or NULL with the answer to give in `*error`. */
static const dx_expr *read_condition(dx_ctx *ctx, const char *key, const json_t *text, json_t **error)
{
    const dx_expr *condition = json_is_string(text) ? dx_parse(ctx, json_string_value(text)) : NULL;
    if (dx_expr_is_condition(condition))
        return condition;
    *error =
        error_json(key, dx_ctx_status(ctx) != DX_OK ? dx_ctx_message(ctx)
                                                    : "needs a condition in a string, such as \"n >= 1\"");
    return NULL;
}

/* Written piece by piece, since a value may be past the int64 that Jansson holds. */
static bool print_refutation(dx_ctx *ctx, dx_point point)
{
    (void)fputs("{\"verdict\": \"refuted\", \"counterexample\": {", stdout);
    for (size_t i = 0; i < point.symbols.count; i++) {
        const char *value = dx_print(ctx, point.values.items[i]);
        (void)fputs(i > 0 ? ", " : "", stdout);
        if (!value || !print_json(json_text(dx_expr_name(point.symbols.items[i]))))
            return false;
        (void)printf(": %s", value);
    }
    (void)fputs("}}", stdout);
    return true;
}

static bool has_most_letters_of(const char *key, const char *known)
{
    size_t shared = 0;
    for (const char *letter = known; *letter; letter++)
        shared += strchr(key, *letter) || strchr(key, toupper(*letter));
    return 3 * shared > 2 * strlen(known);
}

/* Returns NULL if there is none. Passing over a misspelt "assume" would refute a claim that holds. */
static const char *unknown_key(json_t *question)
{
    for (void *at = json_object_iter(question); at; at = json_object_iter_next(question, at))
        if (strcmp(json_object_iter_key(at), "claim") != 0 && strcmp(json_object_iter_key(at), "assume") != 0)
            return json_object_iter_key(at);
    return NULL;
}

static json_t *unknown_key_error(const char *key)
{
    if (has_most_letters_of(key, "assume"))
        return error_json(key, "there is no such key; the nearest is 'assume'");
    if (has_most_letters_of(key, "claim"))
        return error_json(key, "there is no such key; the nearest is 'claim'");
    return error_json(key, "there is no such key; the keys are 'assume' and 'claim'");
}

static bool answer_question(dx_ctx *ctx, json_t *question)
{
    const char *unknown = unknown_key(question);
    if (unknown)
        return print_json(unknown_key_error(unknown));
    const json_t *assumptions = json_object_get(question, "assume");
    if (assumptions && !json_is_array(assumptions) && !json_is_null(assumptions))
        return print_json(error_json("assume", "needs a list of conditions, such as [\"n >= 1\"]"));
    json_t *error = NULL;
    const dx_expr *claim = read_condition(ctx, "claim", json_object_get(question, "claim"), &error);
    if (!claim)
        return print_json(error);
    dx_facts *facts = dx_facts_new(ctx);
    bool contradictory = false;
    for (size_t i = 0; i < json_array_size(assumptions); i++) {
        const dx_expr *condition = read_condition(ctx, "assume", json_array_get(assumptions, i), &error);
        if (!condition)
            return print_json(error);
        contradictory |= dx_facts_assume(facts, condition) == DX_ERR_CONTRADICTION;
    }
    dx_point point = {0};
    dx_verdict verdict = contradictory ? DX_PROVED : dx_facts_prove(facts, claim, &point);
    if (dx_ctx_status(ctx) != DX_OK)
        return print_json(error_json("claim", dx_ctx_message(ctx)));
    if (contradictory)
        return print_json(
            json_pack("{ssss}", "verdict", "proved", "note", "the assumptions cannot hold together"));
    if (verdict == DX_REFUTED)
        return print_refutation(ctx, point);
    return print_json(json_pack("{ss}", "verdict", verdict == DX_PROVED ? "proved" : "unknown"));
}

/* Each line has a context of its own, so that no answer depends on the lines before it. */
static bool answer_line(const arguments *args, const char *line, size_t length)
{
    dx_ctx *ctx = new_context(args);
    if (!ctx)
        return false;
    json_error_t error;
    json_t *question = json_loadb(line, length, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    bool printed = question ? answer_question(ctx, question) : print_json(error_json("not JSON", error.text));
    (void)putchar('\n');
    json_decref(question);
    dx_ctx_free(ctx);
    return printed || out_of_memory();
}

static bool answer_lines(const arguments *args, FILE *input)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    /* A program at the other end of a pipe may wait for each answer before it asks again. */
    struct stat status;
    bool conversing = fstat(fileno(input), &status) != 0 || !S_ISREG(status.st_mode);
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length = 0; ok && (length = getline(&line, &capacity, input)) >= 0;) {
        size_t start =
            strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
        if (start + strspn(line + start, " \t\r\n") < (size_t)length)
            ok = answer_line(args, line + start, (size_t)length - start) &&
                 (!conversing || fflush(stdout) == 0);
    }
    free(line);
    return ok;
}

int prove_batch(const arguments *args, const char *path)
{
    FILE *input = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    bool answered = input && answer_lines(args, input);
    if (!input || (answered && !feof(input))) {
        complain("%s: cannot read the file: %s", path, strerror(errno));
        answered = false;
    }
    if (input && input != stdin)
        (void)fclose(input);
    return answered ? EXIT_FINE : EXIT_TROUBLE;
}
