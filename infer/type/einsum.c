#include "infer/type/einsum.h"

#include <string.h>

static bool is_label(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

dxi_term dxi_read_term(const char **text)
{
    dxi_term read = {0};
    for (;; ++*text) {
        if (is_label(**text) && read.count < DX_MAX_RANK) {
            read.labels[read.count++] = (unsigned char)**text;
        } else if (!read.has_ellipsis && strncmp(*text, "...", 3) == 0) {
            read.has_ellipsis = true;
            read.ellipsis_at = read.count;
            *text += 2;
        } else if (**text != ' ') {
            return read;
        }
    }
}

dxi_term dxi_implicit_result(const char *equation)
{
    size_t uses[DXI_LABEL_COUNT] = {0};
    for (const char *at = equation; *at; at++)
        if (is_label(*at))
            uses[(unsigned char)*at]++;
    dxi_term result = {.has_ellipsis = true};
    for (size_t label = 0; label < DXI_LABEL_COUNT; label++)
        if (uses[label] == 1)
            result.labels[result.count++] = (unsigned char)label;
    return result;
}

dxi_term dxi_result_term(const char *equation)
{
    const char *arrow = strstr(equation, "->");
    return arrow ? dxi_read_term(&(const char *){arrow + 2}) : dxi_implicit_result(equation);
}

size_t dxi_label_of(const dxi_term *term, size_t rank, size_t axis)
{
    const size_t start = term->has_ellipsis ? term->ellipsis_at : 0, end = start + rank - term->count;
    if (axis >= start && axis < end)
        return DXI_LABEL_COUNT + end - axis;
    return term->labels[axis < start ? axis : axis - (end - start)];
}
