#include "formats/onnx/wire.h"

#include <string.h>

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
    dxi_finish_field(fields, (dxi_span){stream.state, stream.bytes_left});
    return DXI_FIELD_OK;
}

static bool fail_damaged(dx_ctx *ctx)
{
    dx_ctx_fail(ctx, DX_ERR_FORMAT, "the model is damaged: part of it is not valid protobuf");
    return false;
}

bool dxi_next_field_slowly(dxi_fields *fields)
{
    return dxi_decode_field(fields) == DXI_FIELD_OK || fail_damaged(fields->ctx);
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
