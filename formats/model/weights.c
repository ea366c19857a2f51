#include "formats/model/weights.h"

#include "dimexpr/buffer.h"
#include "formats/model/replace.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CHUNK = 1 << 18 };

/* Paths. */

static bool is_one_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool only_descends(const char *name)
{
    for (const char *part = name; *part; part += strspn(part, "/")) {
        const size_t length = strcspn(part, "/");
        if (length == 0 || (length == 2 && part[0] == '.' && part[1] == '.'))
            return false;
        part += length;
    }
    return true;
}

static bool lies_beside(dx_ctx *ctx, const char *file, const char *neighbour)
{
    char real_file[PATH_MAX], folder[PATH_MAX];
    if (!realpath(file, real_file) || !realpath(dxi_beside(ctx, neighbour, "."), folder))
        return false;
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(real_file, folder, length) == 0 && real_file[length] == '/';
}

/* A cache of downloads links a model and its weights into one store, so that counts as the model's folder
 * too. */
static bool is_in_folder_of_model(const dx_model *model, const char *file)
{
    char real_model[PATH_MAX];
    return lies_beside(model->ctx, file, model->path) ||
           (realpath(model->path, real_model) && lies_beside(model->ctx, file, real_model));
}

const char *dxi_why_unreachable(const dx_model *model, const char *name)
{
    if (!model->path)
        return "the model was not read from a file";
    const char *source = dxi_beside(model->ctx, model->path, name);
    if (only_descends(name) && !is_file(source))
        return "there is no such file";
    return only_descends(name) && is_in_folder_of_model(model, source) ? NULL
                                                                       : "it lies outside the model's folder";
}

/* Contents. */

typedef struct source_file {
    dx_ctx *ctx;
    const char *path;
} source_file;

static void send_file(void *state, dx_model_sink *sink, void *payload)
{
    const source_file *source = state;
    dx_ctx *ctx = source->ctx;
    FILE *stream = fopen(source->path, "rbe");
    if (!stream) {
        dxi_fail_io(ctx, "open", errno);
        return;
    }
    void *chunk = dxi_resize(ctx, NULL, 0, CHUNK);
    size_t size = chunk ? fread(chunk, 1, CHUNK, stream) : 0;
    while (size > 0 && sink(payload, chunk, size))
        size = fread(chunk, 1, CHUNK, stream);
    if (ferror(stream))
        dxi_fail_io(ctx, "read", errno);
    if (chunk)
        dxi_release(ctx, chunk, CHUNK);
    (void)fclose(stream);
}

typedef struct comparison {
    FILE *stream;
    bool differs;
} comparison;

static bool compare_bytes(void *payload, const void *bytes, size_t size)
{
    comparison *other = payload;
    char part[BUFSIZ];
    for (size_t done = 0, length = 0; done < size && !other->differs; done += length) {
        length = size - done < sizeof part ? size - done : sizeof part;
        other->differs = fread(part, 1, length, other->stream) != length ||
                         memcmp(part, (const char *)bytes + done, length) != 0;
    }
    return !other->differs;
}

static bool is_copy_of(dx_ctx *ctx, const char *source, const char *target)
{
    comparison other = {.stream = is_file(target) ? fopen(target, "rbe") : NULL};
    if (!other.stream)
        return false;
    send_file(&(source_file){ctx, source}, compare_bytes, &other);
    const bool is_equal = !other.differs && fgetc(other.stream) == EOF;
    (void)fclose(other.stream);
    return is_equal;
}

/* The files of one model. */

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static void warn(dxi_weights *weights, const char *name, const char *reason)
{
    dx_ctx *ctx = weights->model->ctx;
    dxi_buffer text = {.arena = &ctx->arena};
    dxi_append_format(&text, "the model keeps weights in %s, which was not copied to the new folder: %s",
                      dxi_quoted(ctx, name), reason);
    weights->warning = dxi_buffer_text(&text);
}

static void fail_overwriting(dx_ctx *ctx, const char *name)
{
    dx_ctx_fail(ctx, DX_ERR_IO, "the model keeps weights in %s, which it would overwrite",
                dxi_quoted(ctx, name));
}

void dxi_want_weights(dxi_weights *weights, const char *name)
{
    const dx_model *model = weights->model;
    dx_ctx *ctx = model->ctx;
    const char *target = dxi_beside(ctx, weights->path, name);
    const char *source = model->path ? dxi_beside(ctx, model->path, name) : target;
    if (only_descends(name) && (is_one_file(target, weights->path) || is_one_file(source, weights->path)))
        fail_overwriting(ctx, name);
    if (model->path && is_one_file(dxi_beside(ctx, model->path, "."), dxi_beside(ctx, weights->path, ".")))
        return;
    const char *reason = dxi_why_unreachable(model, name);
    if (reason && !weights->warning)
        warn(weights, name, reason);
    else if (!reason && !exists(target))
        (void)DXI_PUSH(&ctx->arena, weights->wanted, dxi_copy_text(&ctx->arena, name, strlen(name)));
    else if (!reason && !is_one_file(source, target) && !is_copy_of(ctx, source, target))
        dx_ctx_fail(ctx, DX_ERR_IO,
                    "the model keeps weights in %s, and the new folder has a different file of that name",
                    dxi_quoted(ctx, name));
}

/* A path is noted before it is made, so that a failure in between leaves nothing behind. */
static bool note_made(dxi_weights *weights, const char *path)
{
    dx_ctx *ctx = weights->model->ctx;
    return dxi_ok(ctx) && !exists(path) && DXI_PUSH(&ctx->arena, weights->made, path);
}

static void make_folders(dxi_weights *weights, const char *name)
{
    dx_ctx *ctx = weights->model->ctx;
    for (const char *slash = strchr(name, '/'); slash && dxi_ok(ctx); slash = strchr(slash + 1, '/')) {
        const char *part = dxi_copy_text(&ctx->arena, name, (size_t)(slash - name));
        const char *folder = part ? dxi_beside(ctx, weights->path, part) : "";
        if (note_made(weights, folder) && mkdir(folder, S_IRWXU | S_IRWXG | S_IRWXO) != 0)
            dxi_fail_io(ctx, "make a folder for", errno);
    }
}

/* The message would otherwise seem to be about the model. */
static void name_file_in_failure(dx_ctx *ctx, const char *name)
{
    char cause[DXI_MESSAGE_SIZE];
    (void)snprintf(cause, sizeof cause, "%s", dx_ctx_message(ctx));
    if (dxi_forgive(ctx, DX_ERR_IO))
        dx_ctx_fail(ctx, DX_ERR_IO, "the weights in %s could not be copied: %s", dxi_quoted(ctx, name),
                    cause);
}

void dxi_copy_weights(dxi_weights *weights)
{
    dx_ctx *ctx = weights->model->ctx;
    for (size_t i = 0; i < weights->wanted.count && dxi_ok(ctx); i++) {
        const char *name = weights->wanted.items[i];
        const char *source = dxi_beside(ctx, weights->model->path, name),
                   *target = dxi_beside(ctx, weights->path, name);
        make_folders(weights, name);
        if (note_made(weights, target))
            dxi_replace_file(ctx, target, send_file, &(source_file){ctx, source});
        name_file_in_failure(ctx, name);
        if (is_one_file(target, weights->path))
            fail_overwriting(ctx, name);
    }
}

void dxi_remove_weights(const dxi_weights *weights)
{
    for (size_t i = weights->made.count; i-- > 0;)
        (void)remove(weights->made.items[i]);
}
