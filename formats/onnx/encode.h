/* Encoding small protobuf messages in a buffer. layout.h is for those that may hold weights. */
#ifndef DXI_ONNX_ENCODE_H
#define DXI_ONNX_ENCODE_H

#include "dimexpr/buffer.h"
#include "formats/onnx/wire.h"

/* A tag and a varint, which is the field's value or its length. */
typedef struct dxi_header {
    uint8_t bytes[16];
    size_t size;
} dxi_header;

dxi_header dxi_encode_header(uint32_t number, pb_wire_type_t wire_type, uint64_t integer);

dxi_span dxi_span_of(const dxi_buffer *buffer);

void dxi_put_bytes(dxi_buffer *out, dxi_span bytes);
void dxi_put_integer(dxi_buffer *out, uint32_t number, uint64_t integer);
void dxi_put_field(dxi_buffer *out, uint32_t number, dxi_span payload);
/* Writes nothing for NULL. */
void dxi_put_text(dxi_buffer *out, uint32_t number, const char *text);

/* Copies the fields of `old` whose numbers are not in the mask `replaced`, and returns the whole message. */
dxi_span dxi_finish_message(dxi_buffer *out, dxi_span old, uint32_t replaced);

#endif
