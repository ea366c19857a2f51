#include "formats/onnx/wire.h"

#include <string.h>

static dxi_span after(dxi_span bytes, size_t count)
{
    return (dxi_span){bytes.bytes + count, bytes.size - count};
}

static bool decode_number(pb_istream_t *stream, pb_wire_type_t wire_type, uint64_t *number)
{
    if (wire_type == PB_WT_64BIT)
        return pb_decode_fixed64(stream, number);
    if (wire_type != PB_WT_32BIT)
        return pb_decode_varint(stream, number);
    uint32_t bits = 0;
    bool decoded = pb_decode_fixed32(stream, &bits);
    *number = bits;
    return decoded;
}

/* Takes a varint of one or two bytes off the front. */
static inline bool take_short_varint(dxi_span *bytes, uint32_t *value)
{
    const uint8_t *start = bytes->bytes;
    if (bytes->size >= 1 && start[0] < 0x80) {
        *value = start[0];
        *bytes = after(*bytes, 1);
        return true;
    }
    if (bytes->size < 2 || start[1] >= 0x80)
        return false;
    *value = (start[0] & 0x7fU) | (uint32_t)start[1] << 7;
    *bytes = after(*bytes, 2);
    return true;
}

static inline void end_field(dxi_fields *fields, dxi_span rest)
{
    fields->whole = (dxi_span){fields->unread.bytes, fields->unread.size - rest.size};
    fields->unread = rest;
}

/* Nearly all fields are names, small numbers and small messages, for which nanopb makes a call a byte. */
static inline bool decode_short_field(dxi_fields *fields)
{
    dxi_span rest = fields->unread;
    uint32_t tag = 0, value = 0;
    if (!take_short_varint(&rest, &tag) || tag >> 3 == 0 || !take_short_varint(&rest, &value))
        return false;
    const pb_wire_type_t wire_type = (pb_wire_type_t)(tag & 7);
    const bool is_string = wire_type == PB_WT_STRING;
    if (is_string ? value > rest.size : wire_type != PB_WT_VARINT)
        return false;
    fields->number = tag >> 3;
    fields->wire_type = wire_type;
    fields->integer = is_string ? 0 : value;
    fields->payload = is_string ? (dxi_span){rest.bytes, value} : (dxi_span){0};
    end_field(fields, after(rest, fields->payload.size));
    return true;
}

dxi_field_fault dxi_decode_field(dxi_fields *fields)
{
    pb_istream_t stream = pb_istream_from_buffer(fields->unread.bytes, fields->unread.size);
    bool at_end = false;
    if (!pb_decode_tag(&stream, &fields->wire_type, &fields->number, &at_end))
        return stream.bytes_left == 0 ? DXI_FIELD_CUT_OFF : DXI_FIELD_MALFORMED;
    pb_wire_type_t type = fields->wire_type;
    if (fields->number == 0 || (type > PB_WT_STRING && type != PB_WT_32BIT))
        return DXI_FIELD_MALFORMED;
    if (!decode_number(&stream, type, &fields->integer))
        return stream.bytes_left == 0 ? DXI_FIELD_CUT_OFF : DXI_FIELD_MALFORMED;
    fields->payload = (dxi_span){0};
    if (type == PB_WT_STRING) {
        fields->payload = (dxi_span){stream.state, fields->integer};
        fields->integer = 0;
        if (!pb_read(&stream, NULL, fields->payload.size))
            return DXI_FIELD_CUT_OFF;
    }
    end_field(fields, (dxi_span){stream.state, stream.bytes_left});
    return DXI_FIELD_OK;
}

static bool fail_damaged(dx_ctx *ctx)
{
    dx_ctx_fail(ctx, DX_ERR_FORMAT, "the model is damaged: part of it is not valid protobuf");
    return false;
}

bool dxi_next_field(dxi_fields *fields)
{
    if (fields->unread.size == 0 || !dxi_ok(fields->ctx))
        return false;
    return decode_short_field(fields) || dxi_decode_field(fields) == DXI_FIELD_OK ||
           fail_damaged(fields->ctx);
}

dxi_fields dxi_reread_field(dx_ctx *ctx, dxi_span whole)
{
    dxi_fields field = dxi_fields_of(ctx, whole);
    dxi_next_field(&field);
    return field;
}

dxi_span dxi_find_field(dx_ctx *ctx, dxi_span message, uint32_t number)
{
    dxi_span found = {0};
    for (dxi_fields field = dxi_fields_of(ctx, message); dxi_next_field(&field);)
        if (field.number == number)
            found = field.payload;
    return found;
}

dxi_fields dxi_find_oneof(dx_ctx *ctx, dxi_span message, uint32_t numbers)
{
    dxi_fields found = {0};
    for (dxi_fields field = dxi_fields_of(ctx, message); dxi_next_field(&field);)
        if (dxi_is_among(&field, numbers))
            found = field;
    return found;
}

dxi_numbers dxi_numbers_of(const dxi_fields *field, pb_wire_type_t wire_type)
{
    return (dxi_numbers){.ctx = field->ctx,
                         .unread = field->payload,
                         .wire_type = wire_type,
                         .has_single = field->wire_type == wire_type,
                         .single = field->integer};
}

bool dxi_next_number(dxi_numbers *numbers, uint64_t *number)
{
    if (numbers->has_single) {
        numbers->has_single = false;
        *number = numbers->single;
        return true;
    }
    if (numbers->unread.size == 0 || !dxi_ok(numbers->ctx))
        return false;
    pb_istream_t stream = pb_istream_from_buffer(numbers->unread.bytes, numbers->unread.size);
    const bool is_decoded = decode_number(&stream, numbers->wire_type, number);
    numbers->unread = (dxi_span){stream.state, stream.bytes_left};
    return is_decoded || fail_damaged(numbers->ctx);
}

double dxi_float_from_bits(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}
