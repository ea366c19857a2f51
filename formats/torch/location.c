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

static bool is_in_pytorch(part path)
{
    static const char folder[] = "torch/";
    for (int i = 0; i < path.length; i++)
        if ((i == 0 || path.start[i - 1] == '/') && dxi_starts_with(path.start + i, folder))
            return true;
    return false;
}

/* Returns the innermost frame of a Python traceback that is not in PyTorch itself. */
static const char *line_text(dx_ctx *ctx, const char *trace)
{
    static const char opening[] = "File \"", middle[] = "\", line ";
    part file = {0}, line = {0};
    for (const char *at = trace; (at = strstr(at, opening));) {
        const part path = part_until(at += strlen(opening), "\"");
        at += path.length;
        if (dxi_starts_with(at, middle) && !is_in_pytorch(path)) {
            file = path;
            line = part_until(at + strlen(middle), ",\n\"");
        }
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
