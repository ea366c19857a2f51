/* Loading a model from its bytes, and telling why they are not a model. */
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

#include <string.h>
#include <sys/mman.h>

/* Touching one byte of a mapping makes its neighbours resident too, up to a huge page of them. So even
 * a walk that skips the weights would fill memory with them, unless it lets go of what lies behind. */
enum { RESIDENT_WINDOW = 4 << 20 };

void dxi_release_pages(dxi_onnx_model *model, const uint8_t *position)
{
    if (!model->is_mapped)
        return;
    if (position < model->resident)
        model->resident = position;
    if (position > model->resident_end)
        model->resident_end = position;
    if (model->resident_end - model->resident < RESIDENT_WINDOW)
        return;
#ifdef MADV_DONTNEED
    const dxi_span file = model->file;
    const size_t start = (size_t)(model->resident - file.bytes) / RESIDENT_WINDOW * RESIDENT_WINDOW;
    const size_t end = ((size_t)(model->resident_end - file.bytes) / RESIDENT_WINDOW + 1) * RESIDENT_WINDOW;
    madvise((void *)(file.bytes + start), (end < file.size ? end : file.size) - start, MADV_DONTNEED);
#endif
    model->resident = model->resident_end = position;
}

static bool starts_with(dxi_span file, const char *prefix)
{
    return file.size >= strlen(prefix) && memcmp(file.bytes, prefix, strlen(prefix)) == 0;
}

static void fail_not_onnx(dx_ctx *ctx, dxi_span file)
{
    const char *cause = "the file is not an ONNX model";
    if (starts_with(file, "version https://git-lfs"))
        cause = "the file is not an ONNX model but a Git LFS pointer to one; run `git lfs pull`";
    else if (starts_with(file, "PK\3\4"))
        cause = "the file is not an ONNX model but a zip archive, such as a PyTorch checkpoint";
    dx_ctx_fail(ctx, DX_ERR_FORMAT, "%s", cause);
}

/* Walks the top level alone. Writers put the IR version first, which tells a model that is cut off
 * from a file of another kind. */
static void find_graph(dxi_onnx_model *model)
{
    dx_ctx *ctx = model->ctx;
    dxi_fields field = dxi_fields_of(ctx, model->file);
    dxi_field_fault fault = DXI_FIELD_OK;
    while (field.unread.size > 0 && (fault = dxi_decode_field(&field)) == DXI_FIELD_OK) {
        if (field.number == MODEL_IR_VERSION && field.wire_type == PB_WT_VARINT) {
            model->ir_version = (int64_t)field.integer;
        } else if (field.number == MODEL_GRAPH && field.payload.bytes) {
            if (model->graph.message.bytes)
                dx_ctx_fail(ctx, DX_ERR_FORMAT, "the file holds more than one model");
            model->graph.message = field.payload;
        }
    }
    if (fault == DXI_FIELD_OK && model->graph.message.bytes)
        return;
    if (model->file.bytes[0] != MODEL_IR_VERSION << 3)
        fail_not_onnx(ctx, model->file);
    else if (fault == DXI_FIELD_CUT_OFF)
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the model is cut off: it ends after %zu bytes, in the middle of %s",
                    model->file.size, field.number == MODEL_GRAPH ? "its graph" : "a field");
    else if (fault == DXI_FIELD_MALFORMED)
        dx_ctx_fail(ctx, DX_ERR_FORMAT,
                    "the file is damaged, or not an ONNX model: it is not valid protobuf");
    else
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the file holds no graph: it is cut off, or not an ONNX model");
}

/* The table of names is on the heap, so that the smaller ones that it outgrows are used again. */
static void release_names(dxi_owned *owned)
{
    dxi_set_free(&((dxi_onnx_model *)owned)->names);
}

dxi_onnx_model *dxi_load_onnx(dx_ctx *ctx, dxi_span file, const char *path)
{
    dxi_arena *arena = &ctx->arena;
    dxi_onnx_model *model = DXI_NEW(arena, dxi_onnx_model, 1);
    if (!model)
        return NULL;
    *model = (dxi_onnx_model){.ctx = ctx,
                              .file = file,
                              .is_mapped = path != NULL,
                              .resident = file.bytes,
                              .resident_end = file.bytes,
                              .names = {.arena = arena, .on_heap = true},
                              .operators = {.arena = arena},
                              .called_nodes = {.arena = arena},
                              .opsets.by_domain = {.arena = arena},
                              .replaced_inputs = {.arena = arena},
                              .small_external_at = {.arena = arena},
                              .input_sizes = {.arena = arena},
                              .elements_at = {.arena = arena},
                              .formulas = {.arena = arena},
                              .declared_types = {.arena = arena}};
    dxi_adopt(ctx, &model->owned, release_names);
    model->empty_name = dxi_intern_name(model, (dxi_span){file.bytes, 0});
    find_graph(model);
    if (dxi_ok(ctx))
        dxi_read_model(model);
    if (dxi_ok(ctx))
        dxi_link_model(model);
    if (dxi_ok(ctx))
        dxi_collect_input_sizes(model);
    return dxi_ok(ctx) ? model : NULL;
}
