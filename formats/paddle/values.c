#include "formats/paddle/values.h"

#include <math.h>
#include <string.h>

const char *dxi_paddle_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool has_tag(const json_t *object, const char *tag)
{
    return strcmp(dxi_paddle_text(object, "#"), tag) == 0;
}

/* Types. */

/* Takes an element's tag, or the text of an attribute. */
static dx_dtype dtype_named(const char *name)
{
    static const struct {
        const char *tag, *text;
        dx_dtype dtype;
    } dtypes[] = {
        {"0.t_f32", "float32", DX_FLOAT32},
        {"0.t_i64", "int64", DX_INT64},
        {"0.t_i32", "int32", DX_INT32},
        {"0.t_bool", "bool", DX_BOOL},
        {"0.t_f16", "float16", DX_FLOAT16},
        {"0.t_bf16", "bfloat16", DX_BFLOAT16},
        {"0.t_f64", "float64", DX_FLOAT64},
        {"0.t_i8", "int8", DX_INT8},
        {"0.t_ui8", "uint8", DX_UINT8},
        {"0.t_i16", "int16", DX_INT16},
        {"0.t_c64", "complex64", DX_COMPLEX64},
        {"0.t_c128", "complex128", DX_COMPLEX128},
        {"0.t_f8e4m3fn", "float8_e4m3fn", DX_FLOAT8E4M3FN},
        {"0.t_f8e5m2", "float8_e5m2", DX_FLOAT8E5M2},
    };
    for (size_t i = 0; name && i < DX_COUNT(dtypes); i++)
        if (strcmp(name, dtypes[i].tag) == 0 || strcmp(name, dtypes[i].text) == 0)
            return dtypes[i].dtype;
    return DX_DTYPE_UNKNOWN;
}

const json_t *dxi_paddle_vector_items(const json_t *type)
{
    return has_tag(type, "0.t_vec") ? json_object_get(type, "D") : NULL;
}

static const dx_type *read_tensor_type(dx_ctx *ctx, dx_dtype dtype, const json_t *dims)
{
    dx_shape shape = {0};
    if (!json_is_array(dims))
        DXI_PADDLE_DAMAGED(ctx, "a tensor's type has no list of sizes");
    if (json_array_size(dims) > dx_ctx_limit(ctx, DX_LIMIT_RANK))
        dx_ctx_fail(ctx, DX_ERR_LIMIT,
                    "a tensor of the Paddle program has %zu axes, which is past the limit `rank`",
                    json_array_size(dims));
    for (; shape.rank < json_array_size(dims) && dx_ctx_status(ctx) == DX_OK; shape.rank++) {
        const json_t *size = json_array_get(dims, shape.rank);
        if (!json_is_integer(size))
            DXI_PADDLE_DAMAGED(ctx, "a tensor's size is not an integer");
        if (json_integer_value(size) >= 0)
            shape.dims[shape.rank] = dx_integer(ctx, json_integer_value(size));
    }
    return dx_partial_tensor_type(ctx, dtype, (dx_exprs){shape.dims, shape.rank});
}

const dx_type *dxi_read_paddle_type(dx_ctx *ctx, const json_t *type)
{
    const json_t *fields = json_object_get(type, "D");
    const dx_dtype dtype = dtype_named(dxi_paddle_text(json_array_get(fields, 0), "#"));
    if (!*dxi_paddle_text(type, "#"))
        DXI_PADDLE_DAMAGED(ctx, "a value has no type");
    if (has_tag(type, "0.t_dtensor"))
        return read_tensor_type(ctx, dtype, json_array_get(fields, 1));
    if (has_tag(type, "1.t_dense_tensor_array"))
        return dx_uniform_list_type(ctx, dx_tensor_type(ctx, dtype, NULL), NULL);
    return dx_unknown_type(ctx);
}

/* Attributes. */

/* Returns the JSON of a single number or string. A scalar is a pair of its dtype and its value. */
static const json_t *payload_of(const json_t *item)
{
    const json_t *data = json_is_object(item) ? json_object_get(item, "D") : item;
    return has_tag(item, "1.a_scalar") ? json_array_get(data, 1) : data;
}

static dx_attr_kind kind_of_item(const json_t *item)
{
    const json_t *data = payload_of(item);
    if (json_is_real(data) || has_tag(item, "0.a_f32") || has_tag(item, "0.a_f64"))
        return DX_ATTR_FLOAT;
    if (json_is_integer(data) || json_is_boolean(data) || has_tag(item, "1.a_dtype"))
        return DX_ATTR_INT;
    return json_is_string(data) ? DX_ATTR_STRING : DX_ATTR_ABSENT;
}

static int64_t int_of(const json_t *item)
{
    const json_t *data = payload_of(item);
    if (json_is_string(data))
        return dtype_named(json_string_value(data));
    return json_is_boolean(data) ? json_is_true(data) : json_integer_value(data);
}

/* JSON has no number for an infinity or a NaN, so those are named under another key. */
static double float_of(const json_t *item)
{
    const char *name = dxi_paddle_text(item, "VD");
    if (json_is_number(payload_of(item)))
        return json_number_value(payload_of(item));
    return strcmp(name, "INF") == 0 ? INFINITY : strcmp(name, "-INF") == 0 ? -INFINITY : NAN;
}

static void store_item(dx_ctx *ctx, dxi_paddle_attribute *attribute, size_t index, const json_t *item)
{
    if (attribute->ints)
        attribute->ints[index] = int_of(item);
    else if (attribute->floats)
        attribute->floats[index] = float_of(item);
    else if (attribute->strings)
        attribute->strings[index] = dxi_ctx_format(ctx, "%s", json_string_value(payload_of(item)));
}

static dxi_paddle_attribute read_attribute(dx_ctx *ctx, const char *name, const json_t *value)
{
    const bool is_list = has_tag(value, "0.a_array") || has_tag(value, "1.a_intarray");
    const json_t *items = json_object_get(value, "D");
    const dx_attr_kind kind = kind_of_item(is_list ? json_array_get(items, 0) : value);
    dxi_paddle_attribute attribute = {.count = is_list ? json_array_size(items) : 1};
    if (is_list && !json_is_array(items))
        DXI_PADDLE_DAMAGED(ctx, "attribute %s is not a list", dxi_quoted_name(ctx, name));
    if (kind == DX_ATTR_INT) {
        attribute.kind = is_list ? DX_ATTR_INTS : kind;
        attribute.ints = dx_ctx_alloc(ctx, attribute.count, sizeof(int64_t));
    } else if (kind == DX_ATTR_FLOAT) {
        attribute.kind = is_list ? DX_ATTR_FLOATS : kind;
        attribute.floats = dx_ctx_alloc(ctx, attribute.count, sizeof(double));
    } else if (kind == DX_ATTR_STRING) {
        attribute.kind = is_list ? DX_ATTR_STRINGS : kind;
        attribute.strings = (const char **)dx_ctx_alloc(ctx, attribute.count, sizeof(char *));
    }
    for (size_t i = 0; attribute.kind && i < attribute.count; i++) {
        const json_t *item = is_list ? json_array_get(items, i) : value;
        if (kind_of_item(item) == kind)
            store_item(ctx, &attribute, i, item);
        else
            DXI_PADDLE_DAMAGED(ctx, "the items of attribute %s differ in kind", dxi_quoted_name(ctx, name));
    }
    attribute.name = attribute.kind ? dxi_ctx_format(ctx, "%s", name) : NULL;
    return attribute;
}

/* "/Encoder/Linear_1/" gives "Encoder/Linear_1". */
static const char *module_named(dx_ctx *ctx, const char *path)
{
    enum { LONGEST = 400 };
    path += strspn(path, "/");
    size_t length = strnlen(path, LONGEST);
    while (length && (path[length - 1] == '/' || (path[length] & 0xC0) == 0x80))
        length--;
    return length ? dxi_ctx_format(ctx, "%.*s", (int)length, path) : NULL;
}

void dxi_read_paddle_attributes(dx_ctx *ctx, const json_t *attributes, dxi_paddle_op *op)
{
    op->attributes = dx_ctx_alloc(ctx, json_array_size(attributes) + 1, sizeof(dxi_paddle_attribute));
    for (size_t i = 0; i < json_array_size(attributes) && dx_ctx_status(ctx) == DX_OK; i++) {
        const char *name = dxi_paddle_text(json_array_get(attributes, i), "N");
        const json_t *value = json_object_get(json_array_get(attributes, i), "AT");
        if (!*name || !json_is_object(value))
            DXI_PADDLE_DAMAGED(ctx, "an attribute of %s lacks its name or its value",
                               dxi_quoted_name(ctx, op->type));
        else if (strcmp(name, "struct_name") == 0)
            op->module = module_named(ctx, dxi_paddle_text(value, "D"));
        else if ((op->attributes[op->attribute_count] = read_attribute(ctx, name, value)).kind)
            op->attribute_count += dx_ctx_status(ctx) == DX_OK;
    }
}

static const dxi_paddle_attribute *find_attribute(const dxi_paddle_op *op, const char *name,
                                                  dx_attr_kind kind)
{
    for (size_t i = 0; i < op->attribute_count; i++)
        if (op->attributes[i].kind == kind && strcmp(op->attributes[i].name, name) == 0)
            return &op->attributes[i];
    return NULL;
}

const char *dxi_paddle_string_attribute(const dxi_paddle_op *op, const char *name)
{
    const dxi_paddle_attribute *attribute = find_attribute(op, name, DX_ATTR_STRING);
    return attribute ? attribute->strings[0] : NULL;
}

int64_t dxi_paddle_int_attribute(const dxi_paddle_op *op, const char *name)
{
    const dxi_paddle_attribute *attribute = find_attribute(op, name, DX_ATTR_INT);
    return attribute ? attribute->ints[0] : -1;
}
