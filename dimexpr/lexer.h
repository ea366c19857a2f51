/* Splits a formula's text into tokens. Only under a guard. */
#ifndef DXI_LEXER_H
#define DXI_LEXER_H

#include "dimexpr/node.h"

typedef enum dxi_token_kind {
    DXI_TOKEN_END,
    DXI_TOKEN_INTEGER,
    DXI_TOKEN_NAME,
    DXI_TOKEN_QUOTED,
    DXI_TOKEN_WORD_OR_SIGN /* A keyword, an operator or a bracket. */
} dxi_token_kind;

typedef struct dxi_token {
    dxi_token_kind kind;
    const char *start;
    size_t length;
} dxi_token;

typedef struct dxi_lexer {
    dx_ctx *ctx;
    const char *text;
    dxi_token token; /* The next one to be used. */
    /* The caller refuses names that it does not know, so any character past ASCII may be part of one. */
    bool names_are_checked;
} dxi_lexer;

dxi_lexer dxi_lexer_new(dx_ctx *ctx, const char *text, bool names_are_checked);

/* Moves on, and returns the token that was current. */
dxi_token dxi_advance(dxi_lexer *lexer);

bool dxi_token_is(dxi_token token, const char *spelling);

/* Returns the sign or word that stands between the operands of a kind, such as "//" or "and". */
const char *dxi_operator_sign(dx_kind kind);

/* Returns the name that a quoted token spells, in the context's scratch arena. */
const char *dxi_name_in_quotes(const dxi_lexer *lexer, dxi_token token);

/* Says whether Python reads the name, with no quotes, as that variable. It must be ASCII, since Python
 * normalises other names. */
bool dxi_is_plain_name(const char *name);

/* Raises DX_ERR_SYNTAX with the column of `where`. */
_Noreturn void dxi_syntax_error(const dxi_lexer *lexer, const char *where, const char *format, ...)
    DX_PRINTF(3, 4);

#endif
