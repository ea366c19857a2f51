/* The nodes of a function as each call has them. */
#include "formats/onnx/model.h"

static bool instance_matches(const void *member, const void *wanted)
{
    const dxi_instance *a = member, *b = wanted;
    return a->node == b->node && a->caller == b->caller;
}

const dxi_instance *dxi_instance_of(dxi_onnx_model *model, const dxi_onnx_node *node,
                                    const dxi_instance *caller)
{
    if (!caller)
        return &node->uncalled;
    const dxi_instance wanted = {node, caller};
    const uint64_t hash = dxi_hash_mix(dxi_hash_mix(0, (uintptr_t)node), (uintptr_t)caller);
    dxi_instance *instance = dxi_set_find(&model->called_nodes, hash, instance_matches, &wanted);
    if (instance)
        return instance;
    instance = dxi_copy(&model->ctx->arena, &wanted, 1, sizeof wanted);
    return instance && dxi_set_add(&model->called_nodes, hash, instance) ? instance : NULL;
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
