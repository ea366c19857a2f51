#include "formats/onnx/external.h"

#include "formats/onnx/fields.h"

#include <string.h>

/* Stores an entry that is a count of bytes in decimal digits. One that is absent leaves `*count` alone. */
static bool read_count(dx_ctx *ctx, const dxi_small_external *tensor, const char *key, uint64_t *count)
{
    const dxi_span text = dxi_external_entry(ctx, tensor->message, key);
    if (!text.bytes)
        return dxi_ok(ctx);
    bool is_valid = text.size > 0;
    *count = 0;
    for (size_t i = 0; i < text.size && is_valid; i++) {
        const unsigned digit = (unsigned)text.bytes[i] - '0';
        is_valid = digit <= 9 && *count <= (uint64_t)(INT64_MAX - digit) / 10;
        *count = *count * 10 + digit;
    }
    if (!is_valid)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the %s of %s in its external file is not a number of bytes", key,
                    tensor->description);
    return dxi_ok(ctx);
}

static const char *file_of(dx_ctx *ctx, const dxi_small_external *tensor, dxi_arena *arena)
{
    const dxi_span file = dxi_external_file_of(ctx, tensor->message);
    if (file.size > 0 && !memchr(file.bytes, '\0', file.size))
        return dxi_copy_text(arena, (const char *)file.bytes, file.size);
    dx_ctx_fail(ctx, DX_ERR_FORMAT, "%s is external, but names no file", tensor->description);
    return NULL;
}

const uint8_t *dxi_read_external(dxi_arena *arena, const dxi_small_external *tensor,
                                 dx_model_file_reader *read, void *payload)
{
    dx_ctx *ctx = arena->ctx;
    uint64_t offset = 0, length = tensor->size;
    const char *file = file_of(ctx, tensor, arena);
    if (!file || !read_count(ctx, tensor, "offset", &offset) || !read_count(ctx, tensor, "length", &length))
        return NULL;
    if (length != tensor->size)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "%s takes %zu bytes, but its length in %s is given as %llu",
                    tensor->description, tensor->size, dxi_quoted(ctx, file), (unsigned long long)length);
    uint8_t *bytes = dxi_ok(ctx) ? DXI_NEW(arena, uint8_t, tensor->size) : NULL;
    return bytes && read(payload, file, offset, bytes, tensor->size) ? bytes : NULL;
}

void dxi_read_small_externals(dxi_onnx_model *model, dx_model_file_reader *read, void *payload)
{
    dxi_arena scratch = {.ctx = model->ctx};
    const dxi_mark start = dxi_arena_mark(&scratch);
    for (size_t i = 0; i < model->small_externals.count && dxi_ok(model->ctx); i++) {
        dxi_small_external *tensor = model->small_externals.items[i];
        const uint8_t *bytes = dxi_read_external(&scratch, tensor, read, payload);
        if (bytes)
            tensor->type =
                dxi_decode_external_tensor(model, tensor->message, (dxi_span){bytes, tensor->size});
        dxi_arena_rewind(&scratch, start);
    }
    dxi_arena_free(&scratch);
}

static const dxi_small_external *record_of(const dxi_onnx_model *model, dxi_span message)
{
    return message.bytes ? dxi_map_get(&model->small_external_at, message.bytes) : NULL;
}

const dxi_small_external *dxi_external_constant(const dxi_onnx_model *model, const dxi_definition *constant)
{
    if (model->small_externals.count == 0 || !constant->constant)
        return NULL;
    return record_of(model, dxi_reread_field(model->ctx, constant->field).payload);
}

const dxi_small_external *dxi_external_attribute(const dxi_onnx_model *model,
                                                 const dxi_onnx_attribute *attribute)
{
    if (model->small_externals.count == 0 || attribute->kind != DXI_ONNX_TENSOR)
        return NULL;
    return record_of(model, dxi_find_field(model->ctx, attribute->message, ATTRIBUTE_TENSOR));
}
