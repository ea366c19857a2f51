#include "dimexpr/buffer.h"

#include "dimexpr/context_internal.h"

#include <stdio.h>
#include <string.h>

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

/* Reads one character and returns its length. As in Python, a stray byte reads as 0xdc00 + byte. */
static size_t read_character(const unsigned char *text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = text[0];
    if (text[0] < 0x80)
        return 1;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    uint32_t value = text[0] & (0xffU >> length);
    size_t read = 1;
    for (; read < length && (text[read] & 0xc0) == 0x80; read++)
        value = value << 6 | (text[read] & 0x3fU);
    bool valid = text[0] >= 0xc0 && read == length && value >= least[length] && value <= 0x10ffff &&
                 (value < 0xd800 || value > 0xdfff);
    *character = valid ? value : (uint32_t)DXI_STRAY_BYTE + text[0];
    return valid ? length : 1;
}

/* Stray bytes, line and paragraph separators, and the marks that reorder text on the screen. */
static bool is_unsafe_wide(uint32_t character)
{
    return (character >= DXI_STRAY_BYTE && character <= DXI_STRAY_BYTE + 0xff) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

void dxi_append_escaped(dxi_buffer *buffer, const char *name, const char *also)
{
    while (name && *name) {
        uint32_t character;
        size_t length = read_character((const unsigned char *)name, &character);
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
