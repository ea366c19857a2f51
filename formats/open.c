/* Choosing the format of a file. */
#include "formats/onnx/format.h"

#include <string.h>

struct dxi_registered_format {
    dx_format format;
    const struct dxi_registered_format *earlier;
};

dx_status dx_register_format(dx_ctx *ctx, const dx_format *format)
{
    if (!dxi_accept(ctx, format))
        return dx_ctx_status(ctx);
    struct dxi_registered_format entry = {.earlier = ctx->formats};
    const dx_format *copy =
        memcpy(&entry.format, format, format->size < sizeof *format ? format->size : sizeof *format);
    if (!copy->name || !copy->recognises || !copy->read || !copy->input || !copy->set_input || !copy->build)
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                           "a format needs size, name, recognises, read, input, set_input and build");
    struct dxi_registered_format *kept = dxi_copy(&ctx->arena, &entry, 1, sizeof entry);
    if (kept)
        ctx->formats = kept;
    return dx_ctx_status(ctx);
}

/* ONNX has no signature to know it by, so it takes what no other format claims. */
static const dx_format *format_of(const dx_ctx *ctx, dxi_span file)
{
    const struct dxi_registered_format *entry = dxi_ok(ctx) && file.bytes && file.size ? ctx->formats : NULL;
    while (entry && !entry->format.recognises(entry->format.payload, file.bytes, file.size))
        entry = entry->earlier;
    return entry ? &entry->format : &dxi_onnx_format;
}

dx_model *dx_model_open(dx_ctx *ctx, const char *path)
{
    const dxi_span file = dxi_map_file(ctx, path);
    return dxi_new_model(ctx, format_of(ctx, file), file, path);
}

dx_model *dx_model_read(dx_ctx *ctx, const void *bytes, size_t size)
{
    const dxi_span file = {bytes, size};
    return dxi_new_model(ctx, format_of(ctx, file), file, NULL);
}
