#include "formats/model/model.h"

#include "dimexpr/buffer.h"
#include "dimexpr/suggest.h"

#include <dimexpr/internal.h>

#include <string.h>

enum { LONGEST_QUOTED = 200 };

const char *dxi_quoted(dx_ctx *ctx, const char *text)
{
    char start[LONGEST_QUOTED + 1] = "";
    size_t length = strnlen(text, LONGEST_QUOTED);
    memcpy(start, text, length);
    dxi_buffer quoted = {.arena = &ctx->arena};
    dxi_append(&quoted, "'");
    dxi_append_escaped(&quoted, start, "'");
    dxi_append(&quoted, text[length] ? "...'" : "'");
    return dxi_buffer_text(&quoted);
}

static void release_state(dxi_owned *owned)
{
    const dx_model *model = (dx_model *)owned;
    model->format->release(model->state);
}

/* A name means what it was first made as, so these come before the user's formulas are parsed. */
static void name_input_values(const dx_model *model)
{
    dx_ctx *ctx = model->ctx;
    dxi_arena scratch = {.ctx = ctx};
    DXI_LIST(const dx_type *) types = {0};
    for (const dx_type *type = NULL; dxi_ok(ctx) && model->format->input(model->state, types.count, &type);)
        (void)DXI_PUSH(&scratch, types, type);
    for (size_t i = 0; i < types.count; i++)
        if (types.items[i])
            dx_type_with_named_contents(ctx, types.items[i], model->format->input(model->state, i, NULL));
    dxi_arena_free(&scratch);
}

dx_model *dxi_new_model(dx_ctx *ctx, const dx_format *format, dxi_span file, const char *path)
{
    if (!dxi_accept(ctx, file.bytes || file.size == 0))
        return NULL;
    if (file.size == 0)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the file is empty");
    dx_model *model = DXI_NEW(&ctx->arena, dx_model, 1);
    path = path ? dxi_copy_text(&ctx->arena, path, strlen(path)) : NULL;
    if (!dxi_ok(ctx))
        return NULL;
    *model = (dx_model){.ctx = ctx, .format = format, .path = path};
    model->state = format->read(format->payload, ctx, file.bytes, file.size, path);
    if (!model->state)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the file could not be read as %s", format->name);
    else if (format->release)
        dxi_adopt(ctx, &model->owned, release_state);
    name_input_values(model);
    return dxi_ok(ctx) ? model : NULL;
}

const char *dx_model_format(const dx_model *model)
{
    return model ? model->format->name : NULL;
}

static bool is_read_only(const dx_model *model)
{
    return !model->format->annotate && !model->format->write;
}

dx_status dxi_fail_unwritable(const dx_model *model)
{
    return dx_ctx_fail(model->ctx, DX_ERR_ARGUMENT,
                       "%s models can be read but not written: dimexpr writes only ONNX",
                       model->format->name);
}

dx_status dx_model_require_writer(const dx_model *model)
{
    if (model && is_read_only(model))
        return dxi_fail_unwritable(model);
    return dx_ctx_status(model ? model->ctx : NULL);
}

/* Inputs. */

/* Stores the index of the input, or fails with a message that lists the real ones. */
static bool find_input(const dx_model *model, const char *name, size_t *index)
{
    dx_ctx *ctx = model->ctx;
    dxi_arena scratch = {.ctx = ctx};
    DXI_LIST(const char *) others = {0};
    const char *next = model->format->input(model->state, 0, NULL);
    while (next && strcmp(next, name) != 0 && DXI_PUSH(&scratch, others, next))
        next = model->format->input(model->state, others.count, NULL);
    if (!next)
        dxi_fail_unknown_name(ctx, "input", name, others.items, others.count);
    *index = others.count;
    dxi_arena_free(&scratch);
    return dxi_ok(ctx);
}

/* Returns `type` with what it leaves unknown taken from `declared`. */
static const dx_type *completed(dx_ctx *ctx, const dx_type *type, const dx_type *declared)
{
    if (dx_type_dtype(type) && dx_type_dims(type).items)
        return type;
    const dx_exprs contents = dx_type_contents(type);
    const dx_type *tensor = dx_partial_tensor_type(ctx, dx_type_dtype(dx_type_dtype(type) ? type : declared),
                                                   dx_type_dims(dx_type_dims(type).items ? type : declared));
    return contents.items ? dx_type_with_contents(ctx, tensor, contents.items, contents.count) : tensor;
}

dx_status dx_model_set_input(dx_model *model, const char *name, const dx_type *type)
{
    dx_ctx *ctx = model ? model->ctx : NULL;
    size_t index = 0;
    if (!dxi_accept(ctx, name && type) || !find_input(model, name, &index))
        return dx_ctx_status(ctx);
    const dx_type *declared = NULL;
    model->format->input(model->state, index, &declared);
    if (dx_type_kind_of(type) != DX_TYPE_TENSOR || dx_type_kind_of(declared) > DX_TYPE_TENSOR)
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT,
                           "only a tensor can be given a new type, and %s would not be one",
                           dxi_quoted(ctx, name));
    const dx_type *replacement = completed(ctx, type, declared);
    dx_type_with_named_contents(ctx, replacement, name);
    while (dxi_ok(ctx) && model->replacements.count <= index)
        (void)DXI_PUSH(&ctx->arena, model->replacements, NULL);
    if (dxi_ok(ctx)) {
        model->replacements.items[index] = replacement;
        model->format->set_input(model->state, index, replacement);
    }
    return dx_ctx_status(ctx);
}

/* Graphs. */

static dx_ctx *context_of(const dx_model *model, const dx_graph *graph)
{
    return model ? model->ctx : dx_graph_ctx(graph);
}

/* A graph has the inputs in the model's order, less those that keep their defaults. */
static void mark_replaced_inputs(const dx_model *model, const dx_graph *graph)
{
    for (size_t i = 0, next = 0; i < model->replacements.count && dxi_ok(model->ctx); i++) {
        const dx_type *replacement = model->replacements.items[i], *declared = NULL;
        const char *name = model->format->input(model->state, i, replacement ? &declared : NULL);
        const dx_value *input = dx_graph_input(graph, next);
        if (!input || strcmp(dx_value_name(input), name) != 0)
            continue;
        next++;
        const bool is_retyped = dx_type_dtype(replacement) != dx_type_dtype(declared);
        if (replacement)
            dxi_value_mark(input, DXI_MARK_RESHAPED | (is_retyped ? DXI_MARK_RETYPED : 0));
    }
}

dx_status dx_model_build(dx_model *model, dx_graph *graph)
{
    dx_ctx *ctx = context_of(model, graph);
    if (dxi_accept(ctx, model && graph && dx_graph_ctx(graph) == ctx))
        dxi_name_replaced_sizes(model);
    if (!dxi_ok(ctx))
        return dx_ctx_status(ctx);
    dxi_graph_set_file(graph, model->path,
                       (model->reads_external ? DXI_FILE_READS_EXTERNAL : 0) |
                           (is_read_only(model) ? DXI_FILE_READ_ONLY : 0));
    dx_graph_set_element_reader(graph, model->format->elements ? dxi_elements_in_model : NULL, model);
    model->format->build(model->state, graph);
    mark_replaced_inputs(model, graph);
    return dx_ctx_status(ctx);
}

static dx_status build_for_report(void *model, dx_graph *graph)
{
    return dx_model_build(model, graph);
}

dx_report *dx_model_report(dx_model *model)
{
    return model ? dx_report_new(model->ctx, build_for_report, model) : NULL;
}

dx_status dx_model_annotate(dx_model *model, dx_graph *graph, dx_model_sink *sink, void *payload)
{
    dx_ctx *ctx = context_of(model, graph);
    if (!dxi_accept(ctx, model && graph && sink && dx_graph_ctx(graph) == ctx))
        return dx_ctx_status(ctx);
    if (!model->format->annotate)
        return dxi_fail_unwritable(model);
    model->format->annotate(model->state, graph, sink, payload);
    return dx_ctx_status(ctx);
}
