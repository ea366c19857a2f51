/* Getting at a model's bytes, and telling why they are not a model. */
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Touching one byte of a mapping makes its neighbours resident too, up to a huge page of them. So even
 * a walk that skips the weights would fill memory with them, unless it lets go of what lies behind. */
enum { RESIDENT_WINDOW = 4 << 20 };

typedef struct mapping {
    dxi_owned owned;
    void *address;
    size_t size;
} mapping;

static void unmap(dxi_owned *owned)
{
    mapping *file = (mapping *)owned;
    munmap(file->address, file->size);
}

void dxi_release_pages(dx_onnx *model, const uint8_t *position)
{
    if (position < model->resident)
        model->resident = position;
    if (!model->path || position - model->resident < RESIDENT_WINDOW)
        return;
    size_t start = (size_t)(model->resident - model->file.bytes) / RESIDENT_WINDOW * RESIDENT_WINDOW;
    const uint8_t *first = model->file.bytes + start;
    madvise((void *)first, (size_t)(position - first), MADV_DONTNEED);
    model->resident = position;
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
static void find_graph(dx_onnx *model)
{
    dx_ctx *ctx = model->ctx;
    dxi_fields field = dxi_fields_of(ctx, model->file);
    dxi_field_fault fault = DXI_FIELD_OK;
    while (field.stream.bytes_left > 0 && (fault = dxi_decode_field(&field)) == DXI_FIELD_OK) {
        if (field.number == MODEL_IR_VERSION && field.wire_type == PB_WT_VARINT) {
            model->ir_version = (int64_t)field.integer;
        } else if (field.number == MODEL_GRAPH && field.payload.bytes) {
            if (model->graph_bytes.bytes)
                dx_ctx_fail(ctx, DX_ERR_FORMAT, "the file holds more than one model");
            model->graph_field = field.whole;
            model->graph_bytes = field.payload;
        }
    }
    if (fault == DXI_FIELD_OK && model->graph_bytes.bytes)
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

static dx_onnx *load(dx_ctx *ctx, dxi_span file, const char *path)
{
    if (file.size == 0) {
        dx_ctx_fail(ctx, DX_ERR_FORMAT, "the file is empty");
        return NULL;
    }
    dxi_arena *arena = &ctx->arena;
    dx_onnx *model = DXI_NEW(arena, dx_onnx, 1);
    if (!model)
        return NULL;
    *model = (dx_onnx){.ctx = ctx,
                       .file = file,
                       .path = path ? dxi_copy_text(arena, path, strlen(path)) : NULL,
                       .resident = file.bytes,
                       .names = {.arena = arena},
                       .operators = {.arena = arena},
                       .opsets.by_domain = {.arena = arena},
                       .replaced_inputs = {.arena = arena},
                       .input_sizes = {.arena = arena},
                       .formulas = {.arena = arena}};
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

dx_onnx *dx_onnx_read(dx_ctx *ctx, const void *bytes, size_t size)
{
    return dxi_accept(ctx, bytes || size == 0) ? load(ctx, (dxi_span){bytes, size}, NULL) : NULL;
}

void dxi_fail_io(dx_ctx *ctx, const char *doing, int error)
{
    char reason[128] = "";
    strerror_r(error, reason, sizeof reason);
    dx_ctx_fail(ctx, DX_ERR_IO, "cannot %s the file: %s", doing, reason);
}

static dxi_span map_file(dx_ctx *ctx, int descriptor)
{
    struct stat status = {0};
    if (fstat(descriptor, &status) != 0)
        dxi_fail_io(ctx, "read", errno);
    else if (!S_ISREG(status.st_mode))
        dx_ctx_fail(ctx, DX_ERR_IO, "it is a %s, not a file",
                    S_ISDIR(status.st_mode) ? "folder" : "pipe or device");
    mapping *file = dxi_ok(ctx) && status.st_size > 0 ? DXI_NEW(&ctx->arena, mapping, 1) : NULL;
    if (!file)
        return (dxi_span){0};
    file->size = (size_t)status.st_size;
    file->address = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file->address == MAP_FAILED) {
        dxi_fail_io(ctx, "map", errno);
        return (dxi_span){0};
    }
    dxi_adopt(ctx, &file->owned, unmap);
    return (dxi_span){file->address, file->size};
}

dx_onnx *dx_onnx_open(dx_ctx *ctx, const char *path)
{
    if (!dxi_accept(ctx, path))
        return NULL;
    /* Opening a named pipe would otherwise wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        dxi_fail_io(ctx, "open", errno);
        return NULL;
    }
    dxi_span file = map_file(ctx, descriptor);
    close(descriptor);
    return dxi_ok(ctx) ? load(ctx, file, path) : NULL;
}
