/* Reading constants from the files of a model's external weights. */
#include "dimexpr/buffer.h"
#include "formats/model/replace.h"
#include "formats/model/weights.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *error_text(dx_ctx *ctx, int error)
{
    char reason[128] = "";
    strerror_r(error, reason, sizeof reason);
    return dxi_format(&ctx->arena, "%s", reason);
}

/* Returns why the bytes cannot be read, or NULL. */
static const char *read_part(dx_ctx *ctx, int descriptor, uint64_t offset, void *bytes, size_t size)
{
    struct stat status = {0};
    if (fstat(descriptor, &status) != 0)
        return error_text(ctx, errno);
    const uint64_t length = (uint64_t)status.st_size;
    if (offset > length || size > length - offset)
        return dxi_format(&ctx->arena, "it has %llu bytes, too few for %zu at offset %llu",
                          (unsigned long long)length, size, (unsigned long long)offset);
    const ssize_t count = pread(descriptor, bytes, size, (off_t)offset);
    if (count < 0)
        return error_text(ctx, errno);
    return (size_t)count == size ? NULL : "it ends too soon";
}

static const char *read_file(dx_ctx *ctx, const char *path, uint64_t offset, void *bytes, size_t size)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_text(ctx, errno);
    const char *reason = read_part(ctx, descriptor, offset, bytes, size);
    close(descriptor);
    return reason;
}

static bool read_within_folder(void *payload, const char *name, uint64_t offset, void *bytes, size_t size)
{
    const dx_model *model = payload;
    dx_ctx *ctx = model->ctx;
    if (!dxi_accept(ctx, name && bytes))
        return false;
    const char *reason = dxi_why_unreachable(model, name);
    if (!reason)
        reason = read_file(ctx, dxi_beside(ctx, model->path, name), offset, bytes, size);
    if (reason)
        dx_ctx_fail(ctx, DX_ERR_IO, "the model keeps a constant in %s, which cannot be read: %s",
                    dxi_quoted(ctx, name), reason);
    return dxi_ok(ctx);
}

dx_status dx_model_read_external_constants(dx_model *model)
{
    dx_ctx *ctx = model ? model->ctx : NULL;
    if (!model || !dxi_ok(ctx))
        return dx_ctx_status(ctx);
    if (model->format->read_external)
        model->format->read_external(model->state, read_within_folder, model);
    model->reads_external = dxi_ok(ctx);
    return dx_ctx_status(ctx);
}

const void *dxi_elements_in_model(void *payload, const dx_value *constant)
{
    dx_model *model = payload;
    const void *bytes = model->format->elements(model->state, constant, read_within_folder, model);
    return dxi_forgive(model->ctx, DX_ERR_IO) ? NULL : bytes;
}
