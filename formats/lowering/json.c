#include "formats/lowering/json.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Jansson's allocator is global, so what a tree will take is estimated from its punctuation. */
static size_t tree_size(const unsigned char *bytes, size_t size)
{
    static const unsigned short cost[256] = {['{'] = 224, ['['] = 128, [':'] = 88, [','] = 56, ['"'] = 16};
    size_t total = size;
    for (size_t i = 0; i < size; i++)
        total += cost[bytes[i]];
    return total;
}

json_t *dxi_parse_json(dx_ctx *ctx, const void *bytes, size_t size, const char *what)
{
    /* A file that is too large by its length alone is not even scanned. */
    if (dx_ctx_count_memory(ctx, size, what) || dx_ctx_count_memory(ctx, tree_size(bytes, size) - size, what))
        return NULL;
    json_error_t error;
    json_t *root = json_loadb(bytes, size, 0, &error);
    if (root)
        return root;
    if (json_error_code(&error) == json_error_out_of_memory)
        dx_ctx_fail(ctx, DX_ERR_NOMEM, "out of memory");
    else if (json_error_code(&error) == json_error_premature_end_of_input)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "%s is cut off: its JSON ends after %zu bytes", what, size);
    else
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "%s is damaged: its JSON is not valid at byte %d: %s", what,
                    error.position, dxi_quoted_name(ctx, error.text));
    return NULL;
}

const char *dxi_ctx_format(dx_ctx *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : dx_ctx_alloc(ctx, (size_t)length + 1, 1);
    if (!text)
        return "";
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

const char *dxi_quoted_name(dx_ctx *ctx, const char *name)
{
    enum { LONGEST = 120 };
    char shown[LONGEST + 1] = "";
    size_t length = 0;
    for (; name && name[length] && length < LONGEST; length++)
        shown[length] = (char)(name[length] >= ' ' && name[length] <= '~' ? name[length] : '?');
    return dxi_ctx_format(ctx, "'%s%s'", shown, name && name[length] ? "..." : "");
}
