#include "formats/onnx/encode.h"

#include <pb_encode.h>
#include <string.h>

dxi_header dxi_encode_header(uint32_t number, pb_wire_type_t wire_type, uint64_t integer)
{
    /* Nearly all are two bytes, for which nanopb makes six calls. */
    if (number < 16 && integer < 0x80)
        return (dxi_header){{(uint8_t)(number << 3 | wire_type), (uint8_t)integer}, 2};
    dxi_header header = {0};
    pb_ostream_t stream = pb_ostream_from_buffer(header.bytes, sizeof header.bytes);
    pb_encode_tag(&stream, wire_type, number);
    pb_encode_varint(&stream, integer);
    header.size = stream.bytes_written;
    return header;
}

dxi_span dxi_span_of(const dxi_buffer *buffer)
{
    return (dxi_span){(const uint8_t *)dxi_buffer_text(buffer), buffer->length};
}

void dxi_put_bytes(dxi_buffer *out, dxi_span bytes)
{
    if (bytes.size > 0)
        dxi_append_bytes(out, (const char *)bytes.bytes, bytes.size);
}

static void put_header(dxi_buffer *out, dxi_header header)
{
    dxi_put_bytes(out, (dxi_span){header.bytes, header.size});
}

void dxi_put_integer(dxi_buffer *out, uint32_t number, uint64_t integer)
{
    put_header(out, dxi_encode_header(number, PB_WT_VARINT, integer));
}

void dxi_put_field(dxi_buffer *out, uint32_t number, dxi_span payload)
{
    put_header(out, dxi_encode_header(number, PB_WT_STRING, payload.size));
    dxi_put_bytes(out, payload);
}

void dxi_put_text(dxi_buffer *out, uint32_t number, const char *text)
{
    if (text)
        dxi_put_field(out, number, (dxi_span){(const uint8_t *)text, strlen(text)});
}

dxi_span dxi_finish_message(dxi_buffer *out, dxi_span old, uint32_t replaced)
{
    for (dxi_fields field = dxi_fields_of(out->arena->ctx, old); dxi_next_field(&field);)
        if (!dxi_is_among(&field, replaced))
            dxi_put_bytes(out, field.whole);
    return dxi_span_of(out);
}
