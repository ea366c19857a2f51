#include "formats/onnx/encode_type.h"

#include "formats/onnx/fields.h"

dxi_span dxi_encode_dim(dxi_arena *arena, const dx_expr *dim, dxi_span old)
{
    dxi_buffer out = {.arena = arena};
    int64_t size = 0;
    if (dx_expr_int64(dim, &size))
        dxi_put_integer(&out, DIM_VALUE, (uint64_t)size);
    else if (dim)
        dxi_put_text(&out, DIM_PARAM, dx_expr_name(dim) ? dx_expr_name(dim) : dx_print(arena->ctx, dim));
    return dxi_finish_message(&out, old, DIM_KINDS);
}

static dxi_span encode_shape(const dxi_type_encoder *e, dx_exprs dims, dxi_span old)
{
    dxi_span old_dims[DX_MAX_RANK];
    size_t old_rank = 0;
    for (dxi_fields field = dxi_fields_of(e->arena->ctx, old); dxi_next_field(&field);)
        if (field.number == SHAPE_DIM && old_rank++ < DX_MAX_RANK)
            old_dims[old_rank - 1] = field.payload;
    dxi_buffer out = {.arena = e->arena};
    for (size_t axis = 0; axis < dims.count; axis++) {
        dxi_span old_dim = old_rank == dims.count ? old_dims[axis] : (dxi_span){0};
        dxi_put_field(&out, SHAPE_DIM, e->encode_dim(e, dims.items[axis], old_dim));
    }
    return dxi_finish_message(&out, old, 1U << SHAPE_DIM);
}

static dxi_span encode_tensor(const dxi_type_encoder *e, const dx_type *type, dxi_span old)
{
    dxi_buffer out = {.arena = e->arena};
    dxi_put_integer(&out, TENSOR_TYPE_DTYPE, dx_type_dtype(type));
    dxi_span old_shape = dxi_find_field(e->arena->ctx, old, TENSOR_TYPE_SHAPE);
    if (dx_type_dims(type).items)
        dxi_put_field(&out, TENSOR_TYPE_SHAPE, encode_shape(e, dx_type_dims(type), old_shape));
    return dxi_finish_message(&out, old, 1U << TENSOR_TYPE_DTYPE | 1U << TENSOR_TYPE_SHAPE);
}

static dxi_span encode_container(const dxi_type_encoder *e, const dx_type *type, dxi_span old)
{
    dxi_buffer out = {.arena = e->arena};
    uint32_t element = dx_type_kind_of(type) == DX_TYPE_MAP ? MAP_VALUE : CONTAINER_ELEMENT;
    if (dx_type_kind_of(type) == DX_TYPE_MAP)
        dxi_put_integer(&out, MAP_KEY, dx_type_dtype(type));
    dxi_put_field(&out, element,
                  dxi_encode_type(e, dx_type_element(type), dxi_find_field(e->arena->ctx, old, element)));
    return dxi_finish_message(&out, old, 1U << MAP_KEY | 1U << element);
}

dxi_span dxi_encode_type(const dxi_type_encoder *e, const dx_type *type, dxi_span old)
{
    static const uint32_t numbers[] = {[DX_TYPE_TENSOR] = TYPE_TENSOR,
                                       [DX_TYPE_LIST] = TYPE_SEQUENCE,
                                       [DX_TYPE_OPTIONAL] = TYPE_OPTIONAL,
                                       [DX_TYPE_MAP] = TYPE_MAP};
    const dxi_fields declared = dxi_find_oneof(e->arena->ctx, old, TYPE_KINDS);
    const bool is_tensor = dx_type_kind_of(type) == DX_TYPE_TENSOR;
    const bool is_sparse = is_tensor && declared.number == TYPE_SPARSE_TENSOR;
    const uint32_t number = is_sparse ? TYPE_SPARSE_TENSOR : numbers[dx_type_kind_of(type)];
    const dxi_span inner = declared.number == number ? declared.payload : (dxi_span){0};
    dxi_buffer out = {.arena = e->arena};
    dxi_put_field(&out, number, is_tensor ? encode_tensor(e, type, inner) : encode_container(e, type, inner));
    return dxi_finish_message(&out, old, TYPE_KINDS);
}

bool dxi_can_encode_type(const dx_type *type)
{
    while (dx_type_kind_of(type) > DX_TYPE_TENSOR)
        type = dx_type_element(type);
    return dx_type_dtype(type) != DX_DTYPE_UNKNOWN;
}

dxi_span dxi_encode_value_info(const dxi_type_encoder *encoder, const char *name, const dx_type *type,
                               dxi_span old)
{
    dxi_buffer out = {.arena = encoder->arena};
    dxi_put_text(&out, VALUE_NAME, name);
    dxi_put_field(&out, VALUE_TYPE,
                  dxi_encode_type(encoder, type, dxi_find_field(encoder->arena->ctx, old, VALUE_TYPE)));
    return dxi_finish_message(&out, old, 1U << VALUE_NAME | 1U << VALUE_TYPE);
}
