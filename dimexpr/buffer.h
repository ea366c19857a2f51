/* Text that grows in an arena. After a failure, appending does nothing. */
#ifndef DXI_BUFFER_H
#define DXI_BUFFER_H

#include "dimexpr/arena.h"

#include <stdarg.h>

/* Starts as {.arena = arena}. */
typedef struct dxi_buffer {
    dxi_arena *arena;
    char *text;
    size_t length, capacity;
} dxi_buffer;

void dxi_append_bytes(dxi_buffer *buffer, const char *bytes, size_t length);
/* Accepts NULL, so the result of a failed dx_print() can be passed on. */
void dxi_append(dxi_buffer *buffer, const char *text);
void dxi_append_format(dxi_buffer *buffer, const char *format, ...) DX_PRINTF(2, 3);
void dxi_append_vformat(dxi_buffer *buffer, const char *format, va_list arguments) DX_PRINTF(2, 0);

/* Returns text in the arena, as printf() would write it; never NULL. */
const char *dxi_format(dxi_arena *arena, const char *format, ...) DX_PRINTF(2, 3);
const char *dxi_vformat(dxi_arena *arena, const char *format, va_list arguments) DX_PRINTF(2, 0);

/* A byte that is not part of a UTF-8 character is escaped as this code point plus the byte. */
enum { DXI_STRAY_BYTE = 0xdc00 };

static inline bool dxi_is_stray_byte(uint32_t character)
{
    return character >= DXI_STRAY_BYTE + 0x80 && character <= DXI_STRAY_BYTE + 0xff;
}

/* Stores the first character of UTF-8 text, or its stray first byte, and returns how many bytes that is. */
size_t dxi_read_character(const char *text, uint32_t *character);

/* Appends a name as valid UTF-8 that is safe on a terminal. Control characters and stray bytes are
 * escaped as in Python, and so is each character of `also`, with a backslash. */
void dxi_append_escaped(dxi_buffer *buffer, const char *name, const char *also);

/* Returns the text so far, ended by a NUL; never NULL. */
const char *dxi_buffer_text(const dxi_buffer *buffer);

#endif
