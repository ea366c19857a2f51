#include "dimexpr/c_text.h"

#include <string.h>

/* Two question marks start a trigraph. */
static bool is_second_question_mark(const char *start, const char *at)
{
    return at > start && at[-1] == '?' && *at == '?';
}

static bool ends_comment_mark(const char *start, const char *at)
{
    return at > start && ((at[-1] == '*' && *at == '/') || (at[-1] == '/' && *at == '*'));
}

void dxi_append_c_comment(dxi_buffer *source, const char *format, ...)
{
    dxi_buffer printable = {.arena = source->arena};
    va_list arguments;
    va_start(arguments, format);
    dxi_append_escaped(&printable, dxi_vformat(source->arena, format, arguments), "");
    va_end(arguments);
    const char *text = dxi_buffer_text(&printable);
    dxi_append(source, "/* ");
    for (const char *at = text; *at; at++) {
        if (ends_comment_mark(text, at) || is_second_question_mark(text, at))
            dxi_append(source, "\\");
        dxi_append_bytes(source, at, 1);
    }
    dxi_append(source, " */");
}

void dxi_append_c_string(dxi_buffer *source, const char *text, size_t most)
{
    const char *at = text;
    dxi_append(source, "\"");
    for (; *at && (size_t)(at - text) < most; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (byte < ' ' || byte > '~')
            dxi_append_format(source, "\\%03o", byte); /* A hexadecimal escape would take in what follows. */
        else if (byte == '"' || byte == '\\' || is_second_question_mark(text, at))
            dxi_append_format(source, "\\%c", byte);
        else
            dxi_append_bytes(source, at, 1);
    }
    dxi_append(source, *at ? "...\"" : "\"");
}

void dxi_append_c_code(dxi_buffer *source, const char *prefix, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *code = dxi_vformat(source->arena, format, arguments);
    va_end(arguments);
    for (const char *mark; (mark = strchr(code, '$')); code = mark + 1) {
        dxi_append_bytes(source, code, (size_t)(mark - code));
        dxi_append(source, prefix);
    }
    dxi_append(source, code);
}

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool dxi_is_c_prefix(const char *name)
{
    return strspn(name, LETTERS) > 0 && name[strspn(name, LETTERS "0123456789_")] == '\0';
}
