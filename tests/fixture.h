/* A fresh context for each test: TestSuite(name, .init = open_ctx, .fini = close_ctx). */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include <criterion/criterion.h>
#include <dimexpr/expr.h>

#include <string.h>

static dx_ctx *ctx;

static inline void open_ctx(void)
{
    ctx = dx_ctx_new();
}

static inline void close_ctx(void)
{
    dx_ctx_free(ctx);
}

static inline const dx_expr *parsed(const char *text)
{
    return dx_parse(ctx, text);
}

/* Returns the formula's text, or the failure's message, which it then clears. */
static inline const char *shown(const dx_expr *expr)
{
    static char message[1024];
    const char *text = dx_print(ctx, expr);
    if (text)
        return text;
    strncpy(message, dx_ctx_message(ctx), sizeof message - 1);
    dx_ctx_clear(ctx);
    return message;
}

/* Expects that the context failed in this way, with `words` in its message, and clears it. */
static inline void expect_failure(dx_status status, const char *words)
{
    cr_expect_eq(dx_ctx_status(ctx), status, "wanted '%s', got '%s'", words, dx_ctx_message(ctx));
    cr_expect_not_null(strstr(dx_ctx_message(ctx), words), "wanted '%s', got '%s'", words,
                       dx_ctx_message(ctx));
    dx_ctx_clear(ctx);
}

#endif
