#include "dimexpr/buffer.h"

#include "dimexpr/context_internal.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum { FIRST_CAPACITY = 64 };

/* Returns room for `length` more bytes and a NUL, or NULL. */
static char *reserve(dxi_buffer *buffer, size_t length)
{
    if (!dxi_ok(buffer->arena->ctx))
        return NULL;
    if (length >= buffer->capacity - buffer->length) {
        size_t capacity = 2 * buffer->capacity + length + FIRST_CAPACITY;
        char *text = dxi_alloc(buffer->arena, capacity, 1);
        if (!text)
            return NULL;
        memcpy(text, dxi_buffer_text(buffer), buffer->length + 1);
        buffer->text = text;
        buffer->capacity = capacity;
    }
    return buffer->text + buffer->length;
}

void dxi_append_bytes(dxi_buffer *buffer, const char *bytes, size_t length)
{
    char *end = length ? reserve(buffer, length) : NULL;
    if (end) {
        memcpy(end, bytes, length);
        end[length] = '\0';
        buffer->length += length;
    }
}

void dxi_append(dxi_buffer *buffer, const char *text)
{
    if (text)
        dxi_append_bytes(buffer, text, strlen(text));
}

void dxi_append_vformat(dxi_buffer *buffer, const char *format, va_list arguments)
{
    if (!dxi_ok(buffer->arena->ctx))
        return;
    va_list trial;
    va_copy(trial, arguments);
    int length = vsnprintf(NULL, 0, format, trial);
    va_end(trial);
    char *end = length > 0 ? reserve(buffer, (size_t)length) : NULL;
    if (end)
        buffer->length += (size_t)vsnprintf(end, (size_t)length + 1, format, arguments);
}

void dxi_append_format(dxi_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dxi_append_vformat(buffer, format, arguments);
    va_end(arguments);
}

size_t dxi_read_character(const char *text, uint32_t *character)
{
    *character = (unsigned char)*text;
    if (*character < 0x80)
        return 1;
    utf8proc_int32_t decoded = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &decoded);
    *character = length > 0 ? (uint32_t)decoded : DXI_STRAY_BYTE + *character;
    return length > 0 ? (size_t)length : 1;
}

/* Stray bytes, line and paragraph separators, and the marks that reorder text on the screen. */
static bool is_unsafe_wide(uint32_t character)
{
    return dxi_is_stray_byte(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void dxi_append_escaped(dxi_buffer *buffer, const char *name, const char *also)
{
    while (name && *name) {
        uint32_t character;
        size_t length = dxi_read_character(name, &character);
        if (character < 0x20 || (character >= 0x7f && character < 0xa0))
            dxi_append_format(buffer, "\\x%02x", (unsigned)character);
        else if (is_unsafe_wide(character))
            dxi_append_format(buffer, "\\u%04x", (unsigned)character);
        else if (length == 1 && also && strchr(also, *name))
            dxi_append_format(buffer, "\\%c", *name);
        else
            dxi_append_bytes(buffer, name, length);
        name += length;
    }
}

const char *dxi_buffer_text(const dxi_buffer *buffer)
{
    return buffer->length ? buffer->text : "";
}

const char *dxi_vformat(dxi_arena *arena, const char *format, va_list arguments)
{
    dxi_buffer text = {.arena = arena};
    dxi_append_vformat(&text, format, arguments);
    return dxi_buffer_text(&text);
}

const char *dxi_format(dxi_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = dxi_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
