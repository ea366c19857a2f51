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

static inline dxi_span dxi_span_after(dxi_span bytes, size_t count)
{
    return (dxi_span){bytes.bytes + count, bytes.size - count};
}

/* Takes a varint of one or two bytes off the front. */
static inline bool dxi_take_short_varint(dxi_span *bytes, uint32_t *value)
{
    const uint8_t *start = bytes->bytes;
    if (bytes->size >= 1 && start[0] < 0x80) {
        *value = start[0];
        *bytes = dxi_span_after(*bytes, 1);
        return true;
    }
    if (bytes->size < 2 || start[1] >= 0x80)
        return false;
    *value = (start[0] & 0x7fU) | (uint32_t)start[1] << 7;
    *bytes = dxi_span_after(*bytes, 2);
    return true;
}

static inline void dxi_finish_field(dxi_fields *fields, dxi_span rest)
{
    fields->whole = (dxi_span){fields->unread.bytes, fields->unread.size - rest.size};
    fields->unread = rest;
}

/* Nearly all fields are names, small numbers and small messages, for which nanopb makes a call a byte. */
static inline bool dxi_decode_short_field(dxi_fields *fields)
{
    dxi_span rest = fields->unread;
    uint32_t tag = 0, value = 0;
    if (!dxi_take_short_varint(&rest, &tag) || tag >> 3 == 0 || !dxi_take_short_varint(&rest, &value))
        return false;
    const pb_wire_type_t wire_type = (pb_wire_type_t)(tag & 7);
    const bool is_string = wire_type == PB_WT_STRING;
    if (is_string ? value > rest.size : wire_type != PB_WT_VARINT)
        return false;
    fields->number = tag >> 3;
    fields->wire_type = wire_type;
    fields->integer = is_string ? 0 : value;
    fields->payload = is_string ? (dxi_span){rest.bytes, value} : (dxi_span){0};
    dxi_finish_field(fields, dxi_span_after(rest, fields->payload.size));
    return true;
}

/* dxi_next_field() for the others. */
bool dxi_next_field_slowly(dxi_fields *fields);

/* As dxi_decode_field(), but a fault fails the context. Returns false at the end or after a failure. */
static inline bool dxi_next_field(dxi_fields *fields)
{
    return fields->unread.size > 0 && dxi_ok(fields->ctx) &&
           (dxi_decode_short_field(fields) || dxi_next_field_slowly(fields));
}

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
