#include "dimexpr/lexer.h"

#include "dimexpr/characters.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Not <ctype.h>, whose answers depend on the locale. */
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool is_ascii(char c)
{
    return !(c & 0x80);
}

bool dxi_token_is(dxi_token token, const char *spelling)
{
    return *token.start == *spelling && strncmp(token.start, spelling, token.length) == 0 &&
           spelling[token.length] == '\0';
}

static bool is_any_of(dxi_token token, const char *const *spellings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (dxi_token_is(token, spellings[i]))
            return true;
    return false;
}

static bool is_keyword(dxi_token token)
{
    static const char *const keywords[] = {"and", "or", "not", "if", "else", "True", "False"};
    return is_any_of(token, keywords, DX_COUNT(keywords));
}

bool dxi_is_plain_name(const char *name)
{
    static const char *const reserved[] = {
        "None", "as",       "assert",  "async",  "await", "break",  "class",  "continue", "def", "del",
        "elif", "except",   "finally", "for",    "from",  "global", "import", "in",       "is",  "lambda",
        "pass", "nonlocal", "raise",   "return", "try",   "while",  "with",   "yield",
    };
    dxi_token token = {DXI_TOKEN_NAME, name, strspn(name, LETTERS DIGITS)};
    return name[token.length] == '\0' && !is_digit(*name) && !is_keyword(token) &&
           !is_any_of(token, reserved, DX_COUNT(reserved));
}

void dxi_syntax_error(const dxi_lexer *lexer, const char *where, const char *format, ...)
{
    size_t column = 1;
    for (const char *at = lexer->text; at < where; at++)
        column += (*at & 0xc0) != 0x80;
    dxi_buffer raw = {.arena = &lexer->ctx->scratch}, safe = raw;
    va_list arguments;
    va_start(arguments, format);
    dxi_append_vformat(&raw, format, arguments);
    va_end(arguments);
    dxi_append_escaped(&safe, dxi_buffer_text(&raw), "");
    dxi_raise(lexer->ctx, DX_ERR_SYNTAX, "column %zu: %s", column, dxi_buffer_text(&safe));
}

static size_t quoted_length(const dxi_lexer *lexer, const char *start)
{
    const char *at = start + 1;
    for (; *at != *start; at++) {
        at += *at == '\\';
        if (!*at)
            dxi_syntax_error(lexer, start, "this quote is never closed");
    }
    return (size_t)(at + 1 - start);
}

static size_t sign_length(const dxi_lexer *lexer, const char *start)
{
    if ((strchr("*/", *start) && start[1] == *start) || (strchr("<>=!", *start) && start[1] == '='))
        return 2;
    if (strchr("+-*/%(),<>&|~", *start))
        return 1;
    if (*start == '=')
        dxi_syntax_error(lexer, start, "unexpected '='; write '==' to compare");
    if (*start == '^')
        dxi_syntax_error(lexer, start, "unexpected '^'; write '**' for a power");
    if (*start == '[')
        dxi_syntax_error(lexer, start,
                         "unexpected '['; quote the name of an element, as in \"'pads[0]' == 1\"");
    if (*start == '.')
        dxi_syntax_error(lexer, start,
                         "unexpected '.'; write a fraction as 1/2, and quote a name that ends in a dot");
    dxi_syntax_error(lexer, start, "unexpected '%c'", *start);
}

_Noreturn static void refuse_character(const dxi_lexer *lexer, const char *at)
{
    enum {
        FIRST_FULLWIDTH = 0xff01,
        LAST_FULLWIDTH = 0xff5e
    }; /* ASCII from '!' on, as CJK keyboards type it. */
    uint32_t character = 0;
    const int length = (int)dxi_read_character(at, &character);
    if (dxi_is_stray_byte(character))
        dxi_syntax_error(lexer, at, "the byte 0x%02X is not valid UTF-8 here", (unsigned char)*at);
    if (character >= FIRST_FULLWIDTH && character <= LAST_FULLWIDTH)
        dxi_syntax_error(lexer, at, "unexpected '%.*s' (U+%04X); write '%c'", length, at, character,
                         (char)('!' + character - FIRST_FULLWIDTH));
    const char *hint = dxi_look_alike_hint(character);
    dxi_syntax_error(lexer, at, "unexpected '%.*s' (U+%04X); %s", length, at, character,
                     hint ? hint : "quote a name that is not a letter followed by letters and digits");
}

/* Exporters join the parts of a name with these, as in `p2o.DynamicDimension.1` and `onnx::Add_0`. */
static size_t joint_length(const dxi_lexer *lexer, const char *at)
{
    const size_t length = lexer->names_are_checked ? 0 : strspn(at, ".:");
    return is_letter(at[length]) || is_digit(at[length]) ? length : 0;
}

static size_t name_length(const dxi_lexer *lexer, const char *start)
{
    const char *at = start;
    for (;;) {
        while (is_letter(*at) || is_digit(*at) || joint_length(lexer, at))
            at++;
        if (is_ascii(*at))
            return (size_t)(at - start);
        uint32_t character = 0;
        const size_t length = dxi_read_character(at, &character);
        if (!lexer->names_are_checked && !dxi_is_name_character(character, at == start))
            refuse_character(lexer, at);
        at += length;
    }
}

static dxi_token scan(const dxi_lexer *lexer, const char *start)
{
    while (*start == ' ' || (*start >= '\t' && *start <= '\r'))
        start++;
    if (!*start)
        return (dxi_token){DXI_TOKEN_END, start, 0};
    if (is_digit(*start))
        return (dxi_token){DXI_TOKEN_INTEGER, start, strspn(start, DIGITS)};
    if (*start == '\'' || *start == '"')
        return (dxi_token){DXI_TOKEN_QUOTED, start, quoted_length(lexer, start)};
    if (is_ascii(*start) && !is_letter(*start))
        return (dxi_token){DXI_TOKEN_WORD_OR_SIGN, start, sign_length(lexer, start)};
    dxi_token token = {DXI_TOKEN_NAME, start, name_length(lexer, start)};
    if (is_keyword(token))
        token.kind = DXI_TOKEN_WORD_OR_SIGN;
    return token;
}

dxi_lexer dxi_lexer_new(dx_ctx *ctx, const char *text, bool names_are_checked)
{
    size_t limit = ctx->limits[DX_LIMIT_TEXT_LENGTH];
    if (strnlen(text, limit + 1) > limit)
        dxi_raise_limit(ctx, DX_LIMIT_TEXT_LENGTH, "the length of a formula");
    dxi_lexer lexer = {.ctx = ctx, .text = text, .names_are_checked = names_are_checked};
    lexer.token = scan(&lexer, text);
    return lexer;
}

dxi_token dxi_advance(dxi_lexer *lexer)
{
    dxi_token used = lexer->token;
    lexer->token = scan(lexer, used.start + used.length);
    return used;
}

static void append_character(dxi_buffer *name, uint32_t character)
{
    utf8proc_uint8_t bytes[4] = {(utf8proc_uint8_t)character};
    const utf8proc_ssize_t length =
        dxi_is_stray_byte(character) ? 1 : utf8proc_encode_char((utf8proc_int32_t)character, bytes);
    dxi_append_bytes(name, (const char *)bytes, (size_t)length);
}

/* Reads the escape at a backslash and returns its length. */
static size_t read_escape(const dxi_lexer *lexer, const char *at, dxi_buffer *name)
{
    static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
    const char *letter = strchr(letters, at[1]);
    if (letter) {
        dxi_append_bytes(name, &meanings[letter - letters], 1);
        return 2;
    }
    char digits[5] = {0};
    size_t count = at[1] == 'u' ? 4 : 2;
    if (!strchr("xu", at[1]) || strspn(strncpy(digits, at + 2, count), DIGITS "abcdefABCDEF") < count)
        dxi_syntax_error(lexer, at, "unknown escape");
    const uint32_t character = (uint32_t)strtoul(digits, NULL, 16);
    if (character == 0)
        dxi_syntax_error(lexer, at, "a name cannot hold the character 0");
    append_character(name, character);
    return 2 + count;
}

const char *dxi_name_in_quotes(const dxi_lexer *lexer, dxi_token token)
{
    dxi_buffer name = {.arena = &lexer->ctx->scratch};
    const char *end = token.start + token.length - 1;
    for (const char *at = token.start + 1; at < end;) {
        if (*at == '\\')
            at += read_escape(lexer, at, &name);
        else
            dxi_append_bytes(&name, at++, 1);
    }
    if (name.length == 0)
        dxi_syntax_error(lexer, token.start, "a name cannot be empty");
    return dxi_buffer_text(&name);
}

const char *dxi_operator_sign(dx_kind kind)
{
    static const char *const signs[] = {
        [DX_FLOORDIV] = "//", [DX_MOD] = "%", [DX_EQ] = "==", [DX_NE] = "!=",   [DX_LT] = "<",
        [DX_LE] = "<=",       [DX_GT] = ">",  [DX_GE] = ">=", [DX_AND] = "and", [DX_OR] = "or",
    };
    return signs[kind];
}
