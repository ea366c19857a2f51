/* Prints the Markdown that ends a page of docs/: `operators`, `pytorch` or `paddle`. */
#include "formats/paddle/format.h"
#include "formats/torch/format.h"
#include "infer/driver/registry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t domain_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : 0;
}

/* A bar would end the cell. */
static void print_cell(const char *text)
{
    for (; *text; text++)
        printf(*text == '|' ? "\\%c" : "%c", *text);
}

/* ONNX's default domain has no prefix, and capitalises its names. */
static bool is_in_section(const char *name, const char *prefix, bool capitalised)
{
    if (*prefix)
        return strncmp(name, prefix, strlen(prefix)) == 0;
    return domain_length(name) == 0 && capitalised == (*name >= 'A' && *name <= 'Z');
}

static bool has_word(const char *words, const char *word, size_t length)
{
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        if (strcspn(at, " ") == length && strncmp(at, word, length) == 0)
            return true;
        at += strcspn(at, " ");
    }
    return false;
}

/* Those of the newest row, then each that a row has dropped. */
static void print_attributes(const dxi_operator *op)
{
    const dxi_op_def *newest = &op->rows[op->row_count - 1];
    const char *separator = "";
    for (const dxi_op_def *row = newest + 1; row-- > op->rows;) {
        for (const char *at = row->attributes; at && *at; at += strspn(at, " ")) {
            const size_t length = strcspn(at, " ");
            if (row == newest || !has_word(row[1].attributes, at, length)) {
                printf("%s`%.*s`", separator, (int)length, at);
                if (row != newest)
                    printf(" before %" PRId64, row[1].since);
                separator = ", ";
            }
            at += length;
        }
    }
}

static size_t print_section(const char *title, const char *prefix, bool capitalised)
{
    printf("\n### %s\n\n| Operator | Since | Signature | Attributes |\n|---|---|---|---|\n", title);
    dx_ctx *ctx = dx_ctx_new();
    size_t printed = 0;
    int64_t since = 0;
    const char *signature = NULL;
    const char *name = NULL;
    for (size_t i = 0; (name = dx_builtin_operator(i, &since, &signature)); i++) {
        if (!is_in_section(name, prefix, capitalised))
            continue;
        printf("| %s | %" PRId64 " | `", name + strlen(prefix), since);
        print_cell(signature);
        printf("` | ");
        print_attributes(dxi_find_operator(ctx, name));
        printf(" |\n");
        printed++;
    }
    dx_ctx_free(ctx);
    return printed;
}

static int print_registry(void)
{
    size_t printed = print_section("dimexpr's own", "", false);
    printed += print_section("ONNX's default domain", "", true);
    printed += print_section("ai.onnx.ml", "ai.onnx.ml.", true);
    printed += print_section("ai.onnx.preview", "ai.onnx.preview.", true);
    printed += print_section("com.microsoft", "com.microsoft.", true);
    if (dx_builtin_operator(printed, NULL, NULL)) {
        fprintf(stderr, "an operator's domain has no section\n");
        return 1;
    }
    return 0;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A row of a framework's tables may have several names, with spaces between them. */
static int print_framework(const char *(*row)(size_t index))
{
    enum { MOST_NAMES = 4096, LINE_WIDTH = 120 };
    static char *names[MOST_NAMES];
    size_t count = 0;
    for (size_t i = 0; row(i); i++)
        for (const char *at = row(i) + strspn(row(i), " "); *at && count < MOST_NAMES;
             at += strspn(at, " ")) {
            names[count++] = strndup(at, strcspn(at, " "));
            at += strcspn(at, " ");
        }
    qsort((void *)names, count, sizeof *names, by_text);
    int column = printf("\nThese %zu have a rule:", count), repeats = 0;
    for (size_t i = 0; i < count; i++) {
        const bool wraps = column + (int)strlen(names[i]) + 4 > LINE_WIDTH;
        column = (wraps ? 0 : column) +
                 printf("%s`%s`%s", wraps ? "\n" : " ", names[i], i + 1 < count ? "," : ".\n");
        if (i > 0 && strcmp(names[i - 1], names[i]) == 0)
            repeats += fprintf(stderr, "%s has two rows\n", names[i]);
    }
    return repeats > 0;
}

int main(int count, char **words)
{
    const char *page = count > 1 ? words[1] : "";
    if (strcmp(page, "pytorch") == 0)
        return print_framework(dxi_torch_operator);
    return strcmp(page, "paddle") == 0 ? print_framework(dxi_paddle_operator) : print_registry();
}
