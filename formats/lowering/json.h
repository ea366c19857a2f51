/* The JSON of a program, and text taken from it. */
#ifndef DXI_LOWERING_JSON_H
#define DXI_LOWERING_JSON_H

#include <dimexpr/context.h>

#include <jansson.h>
#include <string.h>

/* Parses a document, whose tree counts against the memory limit. The caller owns the result. `what` starts a
 * message, as in "the program". Returns NULL with DX_ERR_FORMAT or DX_ERR_LIMIT. */
json_t *dxi_parse_json(dx_ctx *ctx, const void *bytes, size_t size, const char *what);

/* Returns text as printf() would write it, which the context owns; "" on failure. */
const char *dxi_ctx_format(dx_ctx *ctx, const char *format, ...) DX_PRINTF(2, 3);

/* Returns a name from a file in quotes, cut short and safe on a terminal, for a message. Accepts NULL. */
const char *dxi_quoted_name(dx_ctx *ctx, const char *name);

static inline bool dxi_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

#endif
