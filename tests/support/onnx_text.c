#include "tests/support/onnx_text.h"

#include "dimexpr/context_internal.h"

#include <stdlib.h>
#include <string.h>

enum { VARINT = 0, LENGTH_DELIMITED = 2, FIXED32 = 5 };

void append_varint(dxi_buffer *out, uint64_t value)
{
    do {
        char byte = (char)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        dxi_append_bytes(out, &byte, 1);
        value >>= 7;
    } while (value > 0);
}

static char *put_fields(dxi_buffer *out, char *text);

/* Each of these takes the text after an opening mark, and returns the text after the field. */
static char *put_payload(dxi_buffer *payload, char mark, char *text)
{
    if (mark == '{')
        return put_fields(payload, text) + 1;
    char *end = strchr(text, mark == '<' ? '>' : '\'');
    if (mark != '<')
        dxi_append_bytes(payload, text, (size_t)(end - text));
    while (mark == '<' && text < end) {
        char byte = (char)strtoul(text, &text, 16);
        dxi_append_bytes(payload, &byte, 1);
    }
    return end + 1;
}

static char *put_field(dxi_buffer *out, uint64_t number, char mark, char *text)
{
    append_varint(out, number << 3 | (mark == ':' ? VARINT : mark == '~' ? FIXED32 : LENGTH_DELIMITED));
    if (mark == ':') {
        append_varint(out, (uint64_t)strtoll(text, &text, 10));
    } else if (mark == '~') {
        float value = strtof(text, &text);
        dxi_append_bytes(out, (const char *)&value, sizeof value);
    } else {
        dxi_buffer payload = {.arena = out->arena};
        text = put_payload(&payload, mark, text);
        append_varint(out, payload.length);
        dxi_append_bytes(out, payload.text, payload.length);
    }
    return text;
}

static char *put_fields(dxi_buffer *out, char *text)
{
    for (text += strspn(text, " "); *text && *text != '}'; text += strspn(text, " ")) {
        uint64_t number = strtoull(text, &text, 10);
        text = put_field(out, number, *text, text + 1);
    }
    return text;
}

encoded encode_protobuf(dx_ctx *ctx, const char *text)
{
    dxi_buffer out = {.arena = &ctx->arena};
    put_fields(&out, (char *)text);
    return (encoded){dxi_buffer_text(&out), out.length};
}

static bool collect(void *buffer, const void *bytes, size_t size)
{
    dxi_append_bytes(buffer, bytes, size);
    return true;
}

encoded annotated_bytes(dx_onnx *model, dx_graph *graph)
{
    if (!graph)
        return (encoded){0};
    dxi_buffer out = {.arena = &dx_graph_ctx(graph)->arena};
    dx_onnx_annotate(model, graph, collect, &out);
    return (encoded){dxi_buffer_text(&out), out.length};
}

encoded rewritten_bytes(dx_model *model, const dx_rewrite *rewrite)
{
    if (!dx_rewrite_graph(rewrite))
        return (encoded){0};
    dxi_buffer out = {.arena = &dx_graph_ctx(dx_rewrite_graph(rewrite))->arena};
    dx_model_write_rewrite(model, rewrite, collect, &out);
    return (encoded){dxi_buffer_text(&out), out.length};
}
