/* The nodes of a function as each call has them. */
#include "formats/onnx/model.h"

const dxi_instance *dxi_instance_of(dxi_onnx_model *model, const dxi_onnx_node *node,
                                    const dxi_instance *caller)
{
    if (!caller)
        return &node->uncalled;
    dxi_instance *instances = dxi_map_get(&model->called_nodes, caller);
    if (!instances) {
        instances = DXI_NEW(&model->ctx->arena, dxi_instance, caller->node->op->function->node_count);
        if (!instances || !dxi_map_put(&model->called_nodes, caller, instances))
            return NULL;
    }
    instances[node->place] = (dxi_instance){node, caller};
    return &instances[node->place];
}

static const dxi_onnx_attribute *find_attribute(dxi_onnx_attributes attributes, const dxi_name *name)
{
    for (size_t i = 0; i < attributes.count; i++)
        if (attributes.items[i].name == name)
            return &attributes.items[i];
    return NULL;
}

const dxi_onnx_attribute *dxi_follow_reference(const dxi_onnx_attribute *attribute,
                                               const dxi_instance **caller)
{
    if (!attribute || !attribute->reference)
        return attribute;
    const dxi_instance *call = *caller;
    if (!call)
        return NULL;
    *caller = call->caller;
    const dxi_onnx_attribute *given =
        dxi_follow_reference(find_attribute(call->node->attributes, attribute->reference), caller);
    if (given)
        return given;
    *caller = call;
    return find_attribute(call->node->op->function->defaults, attribute->reference);
}
