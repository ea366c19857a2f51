#include "formats/torch/location.h"

#include <string.h>

enum { LONGEST_PART = 400 };

typedef struct part {
    const char *start;
    int length;
} part;

static part part_until(const char *start, const char *ends)
{
    const size_t length = strcspn(start, ends);
    return (part){start, length < LONGEST_PART ? (int)length : LONGEST_PART};
}

static const char *after_last(const char *text, char separator)
{
    const char *found = strrchr(text, separator);
    return found ? found + 1 : text;
}

/* The stack is "key,path,type;key,path,type", with the innermost module last. The root has no path. */
static const char *module_text(dx_ctx *ctx, const char *stack)
{
    const char *entry = after_last(stack, ';'), *comma = strchr(entry, ',');
    if (!comma || !strchr(comma + 1, ',') || strstr(entry, "_empty_nn_module_stack"))
        return NULL;
    const part path = part_until(comma + 1, ","),
               type = part_until(after_last(after_last(entry, ','), '.'), "");
    return path.length ? dxi_ctx_format(ctx, "%.*s (%.*s)", path.length, path.start, type.length, type.start)
                       : NULL;
}

/* Returns the innermost frame of a Python traceback that is not in PyTorch itself, or else the innermost. */
static const char *line_text(dx_ctx *ctx, const char *trace)
{
    static const char opening[] = "File \"", middle[] = "\", line ", library[] = "/torch/";
    part file = {0}, line = {0};
    bool is_users = false;
    for (const char *at = trace; (at = strstr(at, opening));) {
        const part path = part_until(at += strlen(opening), "\"");
        at += path.length;
        bool in_library = false;
        for (int i = 0; i < path.length; i++)
            in_library |= strncmp(path.start + i, library, strlen(library)) == 0;
        if (strncmp(at, middle, strlen(middle)) != 0 || (is_users && in_library))
            continue;
        file = path;
        line = part_until(at + strlen(middle), ",\n\"");
        is_users = !in_library;
    }
    return file.start ? dxi_ctx_format(ctx, "%.*s:%.*s", file.length, file.start, line.length, line.start)
                      : NULL;
}

const char *dxi_torch_location(dx_ctx *ctx, const json_t *metadata)
{
    const char *stack = json_string_value(json_object_get(metadata, "nn_module_stack"));
    const char *trace = json_string_value(json_object_get(metadata, "stack_trace"));
    const char *module = stack ? module_text(ctx, stack) : NULL, *line = trace ? line_text(ctx, trace) : NULL;
    return module && line ? dxi_ctx_format(ctx, "%s, %s", module, line) : module ? module : line;
}
