/* Walking the fields of a protobuf message, without touching the bytes of those that are skipped. */
#ifndef DXI_ONNX_WIRE_H
#define DXI_ONNX_WIRE_H

#include "formats/model/model.h"

#include <pb_decode.h>

/* A message, and the field of it that was read last. */
typedef struct dxi_fields {
    dx_ctx *ctx;
    dxi_span unread;
    uint32_t number;
    pb_wire_type_t wire_type;
    uint64_t integer; /* Of a varint, or the bits of a fixed-width field; else 0. */
    dxi_span payload; /* Of a length-delimited field; else none. */
    dxi_span whole;   /* From its tag to its end. */
} dxi_fields;

typedef enum dxi_field_fault { DXI_FIELD_OK, DXI_FIELD_CUT_OFF, DXI_FIELD_MALFORMED } dxi_field_fault;

static inline dxi_fields dxi_fields_of(dx_ctx *ctx, dxi_span message)
{
    return (dxi_fields){.ctx = ctx, .unread = message};
}

/* Reads the next field. `number` is set as soon as the tag is read. */
dxi_field_fault dxi_decode_field(dxi_fields *fields);

/* As dxi_decode_field(), but a fault fails the context. Returns false at the end or after a failure. */
bool dxi_next_field(dxi_fields *fields);

/* Reads again a field that was kept `whole`. Its number is 0 if there is none. */
dxi_fields dxi_reread_field(dx_ctx *ctx, dxi_span whole);

/* Returns the payload of the last field with that number, or none. */
dxi_span dxi_find_field(dx_ctx *ctx, dxi_span message, uint32_t number);

/* Returns the last field whose number is in the mask, as protobuf reads a oneof. Its number is 0 if there is
 * none. */
dxi_fields dxi_find_oneof(dx_ctx *ctx, dxi_span message, uint32_t numbers);

static inline bool dxi_is_among(const dxi_fields *field, uint32_t numbers)
{
    return field->number < 32 && numbers >> field->number & 1;
}

/* The numbers in one field of a repeated type, packed or not. Fixed-width ones come as their bits. */
typedef struct dxi_numbers {
    dx_ctx *ctx;
    dxi_span unread;
    pb_wire_type_t wire_type;
    bool has_single;
    uint64_t single;
} dxi_numbers;

dxi_numbers dxi_numbers_of(const dxi_fields *field, pb_wire_type_t wire_type);
bool dxi_next_number(dxi_numbers *numbers, uint64_t *number);

double dxi_float_from_bits(uint32_t bits);

#endif
