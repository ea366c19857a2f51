/* The elements of a constant that is too large to track. */
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

/* Returns the TensorProto of an initializer or a Constant, or none if it is sparse or a list. */
static dxi_span tensor_of(dx_ctx *ctx, const dx_value *constant)
{
    const dxi_definition *definition = dx_value_source(constant);
    if (definition && definition->constant) {
        const dxi_fields field = dxi_reread_field(ctx, definition->field);
        return field.number == GRAPH_INITIALIZER ? field.payload : (dxi_span){0};
    }
    const dxi_instance *source = dx_node_source(dx_value_producer(constant));
    if (!source || source->node->attributes.count != 1)
        return (dxi_span){0};
    const dxi_instance *caller = source->caller;
    const dxi_onnx_attribute *value = dxi_follow_reference(source->node->attributes.items, &caller);
    return value && value->kind == DXI_ONNX_TENSOR ? dxi_find_field(ctx, value->message, ATTRIBUTE_TENSOR)
                                                   : (dxi_span){0};
}

const void *dxi_onnx_elements(dxi_onnx_model *model, const dx_value *constant, dx_model_file_reader *read,
                              void *payload)
{
    const dxi_span tensor = tensor_of(model->ctx, constant);
    const uint8_t *bytes = tensor.bytes ? dxi_map_get(&model->elements_at, tensor.bytes) : NULL;
    if (tensor.bytes && !bytes && (bytes = dxi_tensor_bytes(model, tensor, read, payload)))
        dxi_map_put(&model->elements_at, tensor.bytes, bytes);
    return bytes;
}
