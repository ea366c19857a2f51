/* Constant tensors, as types. Only the elements of small ones are read, unless a pass asks for more. */
#include "formats/onnx/external.h"
#include "formats/onnx/fields.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FLOATS = 16,       /* Enough for scales and regions. Biases are longer, and cost nothing. */
    MOST_INDICES = 1 << 20, /* In a tensor whose least and greatest elements are looked for. */
    SCAN_BUDGET = 16 << 20, /* Bytes of such tensors in a whole model. */
    LOCATION_EXTERNAL = 1
};

/* No storage holds so many. */
#define MOST_ELEMENTS (INT64_C(1) << 48)

typedef struct tensor {
    dxi_onnx_model *model;
    dxi_span message, name, raw;
    dx_dtype dtype;
    int64_t *dims; /* Room for DX_MAX_RANK, which lies outside so that it need not be cleared. */
    size_t rank;
    size_t count;       /* Of elements. */
    size_t typed_bytes; /* In the fields that list elements one by one. */
    bool external;
} tensor;

dx_dtype dxi_onnx_dtype(uint64_t number)
{
    return number <= INT8_MAX && dx_dtype_name((dx_dtype)number) ? (dx_dtype)number : DX_DTYPE_UNKNOWN;
}

bool dxi_is_onnx_float(dx_dtype dtype)
{
    return dtype == DX_FLOAT16 || dtype == DX_BFLOAT16 || dtype == DX_FLOAT32 || dtype == DX_FLOAT64;
}

bool dxi_is_onnx_signed(dx_dtype dtype)
{
    return dtype == DX_INT8 || dtype == DX_INT16 || dtype == DX_INT32 || dtype == DX_INT64;
}

bool dxi_is_onnx_unsigned(dx_dtype dtype)
{
    return dtype == DX_BOOL || dtype == DX_UINT8 || dtype == DX_UINT16 || dtype == DX_UINT32 ||
           dtype == DX_UINT64;
}

static const char *describe(const tensor *t)
{
    dx_ctx *ctx = t->model->ctx;
    const dxi_name *name = dxi_intern_name(t->model, t->name);
    if (!name || name->length == 0)
        return "a constant";
    dxi_buffer words = {.arena = &ctx->arena};
    dxi_append_format(&words, "tensor %s", dxi_quoted(ctx, name->text));
    return dxi_buffer_text(&words);
}

static void read_dims(tensor *t, const dxi_fields *field)
{
    dx_ctx *ctx = t->model->ctx;
    uint64_t dim = 0;
    for (dxi_numbers dims = dxi_numbers_of(field, PB_WT_VARINT); dxi_next_number(&dims, &dim);) {
        if (t->rank >= ctx->limits[DX_LIMIT_RANK])
            dxi_fail_limit(ctx, DX_LIMIT_RANK, "the rank of a constant");
        else
            t->dims[t->rank++] = (int64_t)dim;
    }
}

dxi_span dxi_external_entry(dx_ctx *ctx, dxi_span message, const char *key)
{
    dxi_span value = {0};
    bool is_external = false;
    for (dxi_fields field = dxi_fields_of(ctx, message); dxi_next_field(&field);) {
        if (field.number == TENSOR_LOCATION)
            is_external = field.integer == LOCATION_EXTERNAL;
        if (field.number != TENSOR_EXTERNAL_DATA)
            continue;
        const dxi_span found = dxi_find_field(ctx, field.payload, ENTRY_KEY);
        if (found.bytes && found.size == strlen(key) && memcmp(found.bytes, key, found.size) == 0)
            value = dxi_find_field(ctx, field.payload, ENTRY_VALUE);
    }
    return is_external ? value : (dxi_span){0};
}

dxi_span dxi_external_file_of(dx_ctx *ctx, dxi_span message)
{
    return dxi_external_entry(ctx, message, "location");
}

static void note_external_file(dxi_onnx_model *model, dxi_span message)
{
    const dxi_span file = dxi_external_file_of(model->ctx, message);
    if (file.bytes)
        model->external_file = dxi_copy_text(&model->ctx->arena, (const char *)file.bytes, file.size);
}

static void read_header(tensor *t)
{
    for (dxi_fields field = dxi_fields_of(t->model->ctx, t->message); dxi_next_field(&field);) {
        switch (field.number) {
        case TENSOR_DIMS:
            read_dims(t, &field);
            break;
        case TENSOR_DTYPE:
            t->dtype = dxi_onnx_dtype(field.integer);
            break;
        case TENSOR_NAME:
            t->name = field.payload;
            break;
        case TENSOR_RAW:
            t->raw = field.payload;
            break;
        case TENSOR_LOCATION:
            t->external = field.integer == LOCATION_EXTERNAL;
            break;
        case TENSOR_FLOATS:
        case TENSOR_INT32S:
        case TENSOR_STRINGS:
        case TENSOR_INT64S:
        case TENSOR_DOUBLES:
        case TENSOR_UINT64S:
            t->typed_bytes += field.whole.size;
            break;
        default:
            break;
        }
    }
}

static void count_elements(tensor *t)
{
    int64_t count = 1;
    for (size_t axis = 0; axis < t->rank; axis++) {
        if (t->dims[axis] < 0) {
            dx_ctx_fail(t->model->ctx, DX_ERR_FORMAT, "%s has the negative size %lld", describe(t),
                        (long long)t->dims[axis]);
            return;
        }
        if (__builtin_mul_overflow(count, t->dims[axis], &count))
            count = INT64_MAX;
    }
    if (count > MOST_ELEMENTS)
        dx_ctx_fail(t->model->ctx, DX_ERR_FORMAT, "%s claims more than 2^48 elements, which no file can hold",
                    describe(t));
    t->count = (size_t)count;
}

static void fail_short(const tensor *t)
{
    dx_ctx_fail(t->model->ctx, DX_ERR_FORMAT, "%s claims %zu elements, but its data holds fewer", describe(t),
                t->count);
}

/* A tensor with no data at all passes, since people strip the weights from models that they share. */
static bool has_data(const tensor *t)
{
    if (t->external || (t->raw.size == 0 && t->typed_bytes == 0))
        return t->count == 0;
    size_t bits = dx_dtype_bits(t->dtype);
    size_t least_typed_bits = bits < 8 ? bits : 8;
    if (t->raw.size > 0 ? t->raw.size < (t->count * bits + 7) / 8
                        : t->typed_bytes < t->count * least_typed_bits / 8)
        fail_short(t);
    return dxi_ok(t->model->ctx);
}

static void read_raw_elements(const tensor *t, uint64_t *elements)
{
    size_t width = dx_dtype_bits(t->dtype) / 8;
    for (size_t i = 0; i < t->count; i++) {
        elements[i] = 0;
        for (size_t byte = 0; byte < width; byte++)
            elements[i] |= (uint64_t)t->raw.bytes[i * width + byte] << 8 * byte;
    }
}

static void read_typed_elements(const tensor *t, uint64_t *elements)
{
    static const struct typed_field {
        uint32_t number;
        pb_wire_type_t wire_type;
    } fields[] = {[DX_FLOAT32] = {TENSOR_FLOATS, PB_WT_32BIT},
                  [DX_FLOAT64] = {TENSOR_DOUBLES, PB_WT_64BIT},
                  [DX_INT64] = {TENSOR_INT64S, PB_WT_VARINT},
                  [DX_UINT32] = {TENSOR_UINT64S, PB_WT_VARINT},
                  [DX_UINT64] = {TENSOR_UINT64S, PB_WT_VARINT}};
    struct typed_field wanted = t->dtype < DX_COUNT(fields) ? fields[t->dtype] : (struct typed_field){0};
    if (wanted.number == 0)
        wanted = (struct typed_field){TENSOR_INT32S, PB_WT_VARINT};
    size_t count = 0;
    for (dxi_fields field = dxi_fields_of(t->model->ctx, t->message); dxi_next_field(&field);) {
        dxi_numbers numbers = dxi_numbers_of(&field, wanted.wire_type);
        while (field.number == wanted.number && count < t->count &&
               dxi_next_number(&numbers, &elements[count]))
            count++;
    }
    if (count < t->count)
        fail_short(t);
}

/* Stores the bits of each element. */
static bool read_elements(const tensor *t, uint64_t *elements)
{
    if (t->raw.size > 0)
        read_raw_elements(t, elements);
    else
        read_typed_elements(t, elements);
    return dxi_ok(t->model->ctx);
}

static double float16_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    if (exponent == 31)
        return NAN;
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

double dxi_float_value(dx_dtype dtype, uint64_t bits)
{
    if (dtype == DX_FLOAT16)
        return float16_value(bits);
    if (dtype != DX_FLOAT64)
        return dxi_float_from_bits((uint32_t)(dtype == DX_BFLOAT16 ? bits << 16 : bits));
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static const dx_type *with_floats(const tensor *t, const dx_type *bare)
{
    uint64_t bits[MOST_FLOATS] = {0};
    const dx_expr *elements[MOST_FLOATS] = {0};
    if (t->count > MOST_FLOATS || !read_elements(t, bits))
        return bare;
    for (size_t i = 0; i < t->count; i++) {
        const double value = dxi_float_value(t->dtype, bits[i]);
        /* Contents cannot tell -0.0 from 0, and those of a constant may be written again. */
        elements[i] = value == 0 && signbit(value) ? NULL : dx_exact_float(t->model->ctx, value);
        if (!elements[i])
            return bare;
    }
    return dx_type_with_contents(t->model->ctx, bare, elements, t->count);
}

/* Turns bits into values, in place. Returns false if one is beyond int64. */
static bool decode_integers(const tensor *t, int64_t *elements)
{
    unsigned spare = 64 - dx_dtype_bits(t->dtype);
    bool has_sign = dxi_is_onnx_signed(t->dtype);
    for (size_t i = 0; i < t->count; i++) {
        uint64_t high = (uint64_t)elements[i] << spare;
        elements[i] = has_sign ? (int64_t)high >> spare : (int64_t)(high >> spare);
        if (t->dtype == DX_BOOL)
            elements[i] = elements[i] != 0;
        if (!has_sign && elements[i] < 0)
            return false;
    }
    return true;
}

static const dx_type *with_extremes(const tensor *t, const dx_type *bare, const int64_t *elements)
{
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < t->count; i++) {
        min = elements[i] < min ? elements[i] : min;
        max = elements[i] > max ? elements[i] : max;
    }
    return dx_type_with_extremes(t->model->ctx, bare, min, max);
}

/* Tables of indices are worth a scan. Narrower integers are quantised weights. */
static bool may_scan(const tensor *t)
{
    size_t bytes = t->raw.size + t->typed_bytes;
    if ((t->dtype != DX_INT32 && t->dtype != DX_INT64) || t->count > MOST_INDICES ||
        bytes > SCAN_BUDGET - t->model->bytes_scanned)
        return false;
    t->model->bytes_scanned += bytes;
    return true;
}

static const dx_type *with_integers(const tensor *t, const dx_type *bare)
{
    dx_ctx *ctx = t->model->ctx;
    bool tracked = t->count <= ctx->limits[DX_LIMIT_CONTENTS];
    if (!tracked && !may_scan(t))
        return bare;
    const dx_type *type = bare;
    dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    int64_t *elements = DXI_NEW(&ctx->scratch, int64_t, t->count);
    if (elements && read_elements(t, (uint64_t *)elements) && decode_integers(t, elements))
        type = tracked ? dx_constant_type(ctx, t->dtype, t->dims, t->rank, elements)
                       : with_extremes(t, bare, elements);
    dxi_arena_rewind(&ctx->scratch, mark);
    return type;
}

static bool is_integer(dx_dtype dtype)
{
    return dxi_is_onnx_signed(dtype) || dxi_is_onnx_unsigned(dtype);
}

static const dx_type *type_of(const tensor *t)
{
    const dx_type *type = dx_constant_type(t->model->ctx, t->dtype, t->dims, t->rank, NULL);
    if (type && has_data(t)) {
        if (dxi_is_onnx_float(t->dtype))
            type = with_floats(t, type);
        else if (is_integer(t->dtype))
            type = with_integers(t, type);
    }
    return dxi_ok(t->model->ctx) ? type : NULL;
}

static void note_if_small(const tensor *t)
{
    dxi_onnx_model *model = t->model;
    dx_ctx *ctx = model->ctx;
    const size_t most = dxi_is_onnx_float(t->dtype) ? MOST_FLOATS
                        : is_integer(t->dtype)      ? ctx->limits[DX_LIMIT_CONTENTS]
                                                    : 0;
    if (t->count == 0 || t->count > most || !dxi_ok(ctx))
        return;
    const dxi_small_external record = {t->message, describe(t), t->count * dx_dtype_bits(t->dtype) / 8};
    dxi_small_external *kept = dxi_copy(&ctx->arena, &record, 1, sizeof record);
    if (kept && DXI_PUSH(&ctx->arena, model->small_externals, kept))
        dxi_map_put(&model->small_external_at, t->message.bytes, kept);
}

const dx_type *dxi_decode_tensor(dxi_onnx_model *model, dxi_span message, dxi_span *name)
{
    int64_t dims[DX_MAX_RANK];
    tensor t = {.model = model, .message = message, .dims = dims};
    read_header(&t);
    count_elements(&t);
    if (t.external && !model->external_file)
        note_external_file(model, message);
    if (t.external)
        note_if_small(&t);
    *name = t.name;
    return type_of(&t);
}

const dx_type *dxi_decode_external_tensor(dxi_onnx_model *model, dxi_span message, dxi_span data)
{
    int64_t dims[DX_MAX_RANK];
    tensor t = {.model = model, .message = message, .dims = dims};
    read_header(&t);
    count_elements(&t);
    t.external = false;
    t.raw = data;
    return type_of(&t);
}

static const uint8_t *packed_elements(const tensor *t, size_t width)
{
    dx_ctx *ctx = t->model->ctx;
    uint64_t *elements = DXI_NEW_ZEROED(&ctx->arena, uint64_t, t->count + 1);
    if (!elements || !read_elements(t, elements))
        return NULL;
    uint8_t *bytes = (uint8_t *)elements;
    for (size_t i = 0; i < t->count; i++) {
        const uint64_t bits = elements[i];
        for (size_t byte = 0; byte < width; byte++)
            bytes[i * width + byte] = (uint8_t)(bits >> 8 * byte);
    }
    return bytes;
}

const uint8_t *dxi_tensor_bytes(dxi_onnx_model *model, dxi_span message, dx_model_file_reader *read,
                                void *payload)
{
    int64_t dims[DX_MAX_RANK];
    tensor t = {.model = model, .message = message, .dims = dims};
    read_header(&t);
    count_elements(&t);
    const size_t width = dx_dtype_bits(t.dtype) / 8;
    if (!dxi_ok(model->ctx) || width == 0)
        return NULL;
    if (t.external)
        return dxi_read_external(
            &model->ctx->arena, &(dxi_small_external){message, describe(&t), t.count * width}, read, payload);
    if (!has_data(&t) || t.raw.size > 0)
        return dxi_ok(model->ctx) && t.raw.size > 0 ? t.raw.bytes : NULL;
    return dxi_is_onnx_float(t.dtype) || is_integer(t.dtype) ? packed_elements(&t, width) : NULL;
}

const dx_type *dxi_read_sparse_tensor(dxi_onnx_model *model, dxi_span message, dxi_span *name)
{
    int64_t dims[DX_MAX_RANK];
    tensor dense = {.model = model, .dims = dims};
    for (dxi_fields field = dxi_fields_of(model->ctx, message); dxi_next_field(&field);) {
        if (field.number == SPARSE_VALUES)
            dense.dtype = dx_type_dtype(dxi_decode_tensor(model, field.payload, &dense.name));
        else if (field.number == SPARSE_DIMS)
            read_dims(&dense, &field);
    }
    count_elements(&dense);
    *name = dense.name;
    return dx_constant_type(model->ctx, dense.dtype, dense.dims, dense.rank, NULL);
}
