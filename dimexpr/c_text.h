/* Pieces of C source. Any bytes may go in a comment or a string, and none can end it. */
#ifndef DXI_C_TEXT_H
#define DXI_C_TEXT_H

#include "dimexpr/buffer.h"

/* C99 promises string literals of 4095 bytes. */
enum { DXI_LONGEST_C_STRING = 4000 };

/* Appends a comment of one line, with no newline. */
void dxi_append_c_comment(dxi_buffer *source, const char *format, ...) DX_PRINTF(2, 3);

/* Appends a literal in ASCII. After `most` bytes of the text it ends with "...". */
void dxi_append_c_string(dxi_buffer *source, const char *text, size_t most);

/* Appends code of ours, never a model's text, with `prefix` for each `$`. */
void dxi_append_c_code(dxi_buffer *source, const char *prefix, const char *format, ...) DX_PRINTF(3, 4);

/* Returns whether identifiers may start with it: it is one itself, and not of those that C reserves. */
bool dxi_is_c_prefix(const char *name);

#endif
