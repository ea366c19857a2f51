#include "formats/onnx/needs.h"

#include "formats/onnx/fields.h"

dxi_needs dxi_no_needs(dxi_onnx_model *model, dxi_arena *arena)
{
    return (dxi_needs){.model = model,
                       .arena = arena,
                       .opsets.by_domain = {.arena = arena},
                       .functions = {.arena = arena},
                       .listed_files = {.arena = arena}};
}

/* Opsets. */

void dxi_need_opset(dxi_needs *needs, const dxi_name *domain, int64_t version)
{
    dxi_onnx_model *model = needs->model;
    if (model->ir_version < FIRST_IR_WITH_OPSETS || version == INT64_MAX)
        return;
    const dxi_opset *opset = dxi_map_get(&model->opsets.by_domain, domain);
    if (!opset)
        opset = dxi_map_get(&needs->opsets.by_domain, domain);
    if (!opset) {
        opset = dxi_copy(needs->arena, &(dxi_opset){domain, version}, 1, sizeof *opset);
        if (opset && dxi_map_put(&needs->opsets.by_domain, domain, opset))
            (void)DXI_PUSH(needs->arena, needs->opsets.list, opset);
    } else if (opset->version != version) {
        dx_ctx_fail(model->ctx, DX_ERR_FORMAT,
                    "the new graph would need both opset %lld and opset %lld of %s",
                    (long long)opset->version, (long long)version,
                    domain->length ? dxi_quoted(model->ctx, domain->text) : "ONNX");
    }
}

/* Files. */

static void need_tensor(dxi_needs *needs, dxi_span tensor)
{
    const dxi_span path = dxi_external_file_of(needs->model->ctx, tensor);
    const dxi_name *file = path.bytes ? dxi_intern_name(needs->model, path) : NULL;
    if (file && dxi_map_add(&needs->listed_files, file))
        (void)DXI_PUSH(needs->arena, needs->files, file);
    if (tensor.bytes)
        dxi_release_pages(needs->model, tensor.bytes + tensor.size);
}

static void need_sparse_tensor(dxi_needs *needs, dxi_span tensor)
{
    need_tensor(needs, dxi_find_field(needs->model->ctx, tensor, SPARSE_VALUES));
    need_tensor(needs, dxi_find_field(needs->model->ctx, tensor, SPARSE_INDICES));
}

void dxi_need_initializer(dxi_needs *needs, const dxi_definition *constant)
{
    const dxi_fields field = dxi_reread_field(needs->model->ctx, constant->field);
    (field.number == GRAPH_INITIALIZER ? need_tensor : need_sparse_tensor)(needs, field.payload);
}

void dxi_need_attribute(dxi_needs *needs, const dxi_onnx_attribute *attribute)
{
    for (dxi_fields field = dxi_fields_of(needs->model->ctx, attribute->message); dxi_next_field(&field);) {
        if (field.number == ATTRIBUTE_TENSOR || field.number == ATTRIBUTE_TENSORS)
            need_tensor(needs, field.payload);
        else if (field.number == ATTRIBUTE_SPARSE_TENSOR || field.number == ATTRIBUTE_SPARSE_TENSORS)
            need_sparse_tensor(needs, field.payload);
    }
}

/* Functions, which are copied whole. A chain of calls that is never inferred has no bound on its length, so
 * they wait on a stack. */

typedef DXI_LIST(const dxi_function *) function_stack;

static void push_function(dxi_needs *needs, const dxi_function *function, function_stack *pending)
{
    if (function && dxi_map_add(&needs->functions, function))
        (void)DXI_PUSH(needs->arena, *pending, function);
}

static void need_scope(dxi_needs *needs, const dxi_onnx_graph *scope, function_stack *pending);

static void need_attributes(dxi_needs *needs, dxi_onnx_attributes attributes, function_stack *pending)
{
    for (size_t i = 0; i < attributes.count; i++) {
        if (attributes.items[i].kind == DXI_ONNX_GRAPH)
            need_scope(needs, attributes.items[i].graph, pending);
        else
            dxi_need_attribute(needs, &attributes.items[i]);
    }
}

static void need_scope(dxi_needs *needs, const dxi_onnx_graph *scope, function_stack *pending)
{
    for (size_t i = 0; i < scope->constants.count; i++)
        dxi_need_initializer(needs, &scope->constants.items[i]);
    for (size_t i = 0; i < scope->nodes.count; i++) {
        push_function(needs, scope->nodes.items[i]->op->function, pending);
        need_attributes(needs, scope->nodes.items[i]->attributes, pending);
    }
}

void dxi_need_function(dxi_needs *needs, const dxi_function *function)
{
    function_stack pending = {0};
    push_function(needs, function, &pending);
    while (pending.count > 0) {
        const dxi_function *next = pending.items[--pending.count];
        need_attributes(needs, next->defaults, &pending);
        need_scope(needs, &next->body, &pending);
    }
}
