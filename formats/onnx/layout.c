#include "formats/onnx/layout.h"

#include <string.h>

enum { ENCODED_CHUNK = 16 << 10, SENT_CHUNK = 1 << 20 };

/* Protobuf's readers take no more. */
#define LARGEST_MODEL ((size_t)INT32_MAX)

static bool is_in_file(const dxi_layout *layout, dxi_span bytes)
{
    const dxi_span file = layout->model->file;
    return (uintptr_t)bytes.bytes - (uintptr_t)file.bytes < file.size;
}

/* Copies are packed, so that those in a row become one piece. Returns NULL on failure. */
static uint8_t *take_room(dxi_layout *layout, size_t size)
{
    if (!layout->free || (size_t)(layout->end - layout->free) < size) {
        const size_t chunk = size > ENCODED_CHUNK ? size : ENCODED_CHUNK;
        layout->free = DXI_NEW(layout->arena, uint8_t, chunk);
        if (!layout->free)
            return NULL;
        layout->end = layout->free + chunk;
    }
    layout->free += size;
    return layout->free - size;
}

/* Returns none on failure. */
static dxi_span keep(dxi_layout *layout, dxi_span bytes)
{
    uint8_t *room = take_room(layout, bytes.size);
    return room ? (dxi_span){memcpy(room, bytes.bytes, bytes.size), bytes.size} : (dxi_span){0};
}

static dxi_span keep_length(dxi_layout *layout, uint32_t number, size_t length)
{
    const dxi_header header = dxi_encode_header(number, PB_WT_STRING, length);
    return keep(layout, (dxi_span){header.bytes, header.size});
}

static bool is_followed_by(const dxi_layout *layout, dxi_span first, dxi_span second)
{
    return first.bytes && first.bytes + first.size == second.bytes &&
           is_in_file(layout, first) == is_in_file(layout, second);
}

static void add_piece(dxi_layout *layout, dxi_span piece)
{
    const size_t count = layout->pieces.count;
    if (count > 0 && is_followed_by(layout, layout->pieces.items[count - 1], piece))
        layout->pieces.items[count - 1].size += piece.size;
    else
        (void)DXI_PUSH(layout->arena, layout->pieces, piece);
    layout->size += piece.size;
}

void dxi_lay_bytes(dxi_layout *layout, dxi_span bytes)
{
    if (bytes.size > 0 && dxi_ok(layout->model->ctx))
        add_piece(layout, is_in_file(layout, bytes) ? bytes : keep(layout, bytes));
}

void dxi_lay_field(dxi_layout *layout, uint32_t number, dxi_span payload)
{
    if (dxi_ok(layout->model->ctx))
        add_piece(layout, keep_length(layout, number, payload.size));
    dxi_lay_bytes(layout, payload);
}

void dxi_lay_joined_field(dxi_layout *layout, uint32_t number, const dxi_span *parts, size_t count)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += parts[i].size;
    const dxi_header header = dxi_encode_header(number, PB_WT_STRING, length);
    uint8_t *room = dxi_ok(layout->model->ctx) ? take_room(layout, header.size + length) : NULL;
    if (!room)
        return;
    memcpy(room, header.bytes, header.size);
    for (size_t i = 0, at = header.size; i < count; at += parts[i++].size)
        if (parts[i].size > 0)
            memcpy(room + at, parts[i].bytes, parts[i].size);
    add_piece(layout, (dxi_span){room, header.size + length});
}

void dxi_lay_text(dxi_layout *layout, uint32_t number, const char *text)
{
    dxi_lay_field(layout, number, (dxi_span){(const uint8_t *)text, strlen(text)});
}

void dxi_lay_other_fields(dxi_layout *layout, dxi_span old, uint32_t replaced)
{
    for (dxi_fields field = dxi_fields_of(layout->model->ctx, old); dxi_next_field(&field);) {
        if (!dxi_is_among(&field, replaced))
            dxi_lay_bytes(layout, field.whole);
        if (is_in_file(layout, field.whole))
            dxi_release_pages(layout->model, field.whole.bytes + field.whole.size);
    }
}

dxi_open_field dxi_begin_field(dxi_layout *layout, uint32_t number)
{
    const dxi_open_field field = {number, layout->pieces.count, layout->size};
    (void)DXI_PUSH(layout->arena, layout->pieces, (dxi_span){0});
    return field;
}

void dxi_end_field(dxi_layout *layout, dxi_open_field field)
{
    if (!dxi_ok(layout->model->ctx))
        return;
    layout->pieces.items[field.piece] = keep_length(layout, field.number, layout->size - field.start);
    layout->size += layout->pieces.items[field.piece].size;
}

static void send_piece(const dxi_layout *layout, dxi_span piece, dx_model_sink *sink, void *payload)
{
    dx_ctx *ctx = layout->model->ctx;
    for (size_t done = 0, size = 0; done < piece.size && dxi_ok(ctx); done += size) {
        size = piece.size - done < SENT_CHUNK ? piece.size - done : SENT_CHUNK;
        if (!sink(payload, piece.bytes + done, size))
            dx_ctx_fail(ctx, DX_ERR_IO, "the model could not be written");
        if (is_in_file(layout, piece))
            dxi_release_pages(layout->model, piece.bytes + done + size);
    }
}

void dxi_send_layout(const dxi_layout *layout, dx_model_sink *sink, void *payload)
{
    if (layout->model->file.size <= LARGEST_MODEL && layout->size > LARGEST_MODEL)
        dx_ctx_fail(layout->model->ctx, DX_ERR_FORMAT, "the new model would pass protobuf's limit of 2 GiB");
    for (size_t i = 0; i < layout->pieces.count; i++)
        send_piece(layout, layout->pieces.items[i], sink, payload);
}
