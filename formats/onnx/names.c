/* Interned names and operators, and how messages show them. */
#include "formats/onnx/model.h"

#include <string.h>

static bool name_matches(const void *member, const void *wanted)
{
    const dxi_name *name = member;
    const dxi_span *text = wanted;
    return name->length == text->size && memcmp(name->text, text->bytes, text->size) == 0;
}

dxi_name *dxi_intern_name(dxi_onnx_model *model, dxi_span text)
{
    if (!text.bytes)
        return model->empty_name;
    uint64_t hash = dxi_hash_bytes(text.bytes, text.size);
    dxi_name *name = dxi_set_find(&model->names, hash, name_matches, &text);
    if (name)
        return name;
    if (text.size >= UINT32_MAX || memchr(text.bytes, 0, text.size)) {
        dx_ctx_fail(model->ctx, DX_ERR_FORMAT, "the model is damaged: a name in it is not text");
        return NULL;
    }
    name = dxi_alloc(&model->ctx->arena, 1, offsetof(dxi_name, text) + text.size + 1);
    if (!name)
        return NULL;
    name->definition = NULL;
    name->length = (uint32_t)text.size;
    memcpy(name->text, text.bytes, text.size);
    name->text[text.size] = '\0';
    return dxi_set_add(&model->names, hash, name) ? name : NULL;
}

dxi_name *dxi_find_name(const dxi_onnx_model *model, const char *text)
{
    dxi_span wanted = {(const uint8_t *)text, strlen(text)};
    return dxi_set_find(&model->names, dxi_hash_bytes(text, wanted.size), name_matches, &wanted);
}

const dxi_name *dxi_intern_domain(dxi_onnx_model *model, dxi_span domain)
{
    const dxi_name *name = dxi_intern_name(model, domain);
    return name && strcmp(name->text, "ai.onnx") == 0 ? model->empty_name : name;
}

static bool operator_matches(const void *member, const void *wanted)
{
    const dxi_onnx_op *a = member, *b = wanted;
    return a->domain == b->domain && a->name == b->name && a->overload == b->overload;
}

/* The default domain's operators are capitalised. Any other bare name would reach a native operator,
 * or one of another domain, so it keeps its domain. */
static const char *rule_name(dx_ctx *ctx, const dxi_onnx_op *op)
{
    const char *name = op->name->text;
    if (op->domain->length == 0 && name[0] >= 'A' && name[0] <= 'Z' && !strchr(name, '.'))
        return name;
    dxi_buffer text = {.arena = &ctx->arena};
    dxi_append_format(&text, "%s.%s", op->domain->length ? op->domain->text : "ai.onnx", name);
    return dxi_buffer_text(&text);
}

dxi_onnx_op *dxi_intern_operator(dxi_onnx_model *model, dxi_span domain, dxi_span name, dxi_span overload)
{
    dxi_onnx_op wanted = {.domain = dxi_intern_domain(model, domain)};
    wanted.name = dxi_intern_name(model, name);
    wanted.overload = dxi_intern_name(model, overload);
    if (!dxi_ok(model->ctx) || !wanted.domain || !wanted.name)
        return NULL;
    uint64_t hash = dxi_hash_mix(dxi_hash_mix(0, (uintptr_t)wanted.name), (uintptr_t)wanted.domain);
    hash = dxi_hash_mix(hash, (uintptr_t)wanted.overload);
    dxi_onnx_op *op = dxi_set_find(&model->operators, hash, operator_matches, &wanted);
    if (op)
        return op;
    wanted.rule = rule_name(model->ctx, &wanted);
    op = dxi_copy(&model->ctx->arena, &wanted, 1, sizeof wanted);
    return op && dxi_set_add(&model->operators, hash, op) ? op : NULL;
}

const char *dxi_describe_node(dx_ctx *ctx, const dxi_onnx_node *node)
{
    dxi_buffer words = {.arena = &ctx->arena};
    if (node->name[0])
        dxi_append_format(&words, "node %s (", dxi_quoted(ctx, node->name));
    else if (node->output_count > 0)
        dxi_append_format(&words, "the node that makes %s (", dxi_quoted(ctx, node->outputs[0].name->text));
    else
        dxi_append(&words, "an unnamed node (");
    dxi_append_escaped(&words, node->op->rule, "");
    dxi_append(&words, ")");
    return dxi_buffer_text(&words);
}
