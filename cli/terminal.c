/* Messages on standard error. */
#include "cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool wants_color(FILE *stream)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refused && refused[0]) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        (void)fprintf(stream, byte < ' ' || byte == 0x7f ? "\\x%02x" : "%c", byte);
    }
}

static void write_message(const char *label, int color, const char *text)
{
    if (wants_color(stderr))
        (void)fprintf(stderr, "\033[1;%dm%s:\033[0m ", color, label);
    else
        (void)fprintf(stderr, "%s: ", label);
    write_escaped(stderr, text);
    (void)fputc('\n', stderr);
}

void complain(const char *format, ...)
{
    enum { RED = 31 };
    char text[4096];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(text, sizeof text, format, values);
    va_end(values);
    write_message("error", RED, text);
}

void caution(const char *text)
{
    enum { YELLOW = 33 };
    write_message("warning", YELLOW, text);
}

void remark(const char *text)
{
    enum { CYAN = 36 };
    write_message("note", CYAN, text);
}

bool succeeded(const dx_ctx *ctx, const char *subject)
{
    dx_status status = dx_ctx_status(ctx);
    if (status != DX_OK)
        complain("%s%s%s%s", subject ? subject : "", subject ? ": " : "", dx_ctx_message(ctx),
                 status == DX_ERR_LIMIT ? " (see --limit)" : "");
    return status == DX_OK;
}

bool out_of_memory(void)
{
    complain("%s", dx_status_text(DX_ERR_NOMEM));
    return false;
}
