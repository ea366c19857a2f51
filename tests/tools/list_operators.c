/* Prints the registry as the Markdown tables that end docs/operators.md. */
#include <dimexpr/rule.h>

#include <inttypes.h>
#include <stdio.h>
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

static size_t print_section(const char *title, const char *prefix, bool capitalised)
{
    printf("\n### %s\n\n| Operator | Since | Signature |\n|---|---|---|\n", title);
    size_t printed = 0;
    int64_t since = 0;
    const char *signature = NULL;
    const char *name = NULL;
    for (size_t i = 0; (name = dx_builtin_operator(i, &since, &signature)); i++) {
        if (!is_in_section(name, prefix, capitalised))
            continue;
        printf("| %s | %" PRId64 " | `", name + strlen(prefix), since);
        print_cell(signature);
        printf("` |\n");
        printed++;
    }
    return printed;
}

int main(void)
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
