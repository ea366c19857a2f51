/* Puts an annotated model in a file, which is replaced whole or not at all. */
#include "dimexpr/buffer.h"
#include "formats/model/model.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TEMPORARY_NAMES = 100 };

typedef struct output {
    dx_ctx *ctx;
    FILE *stream;
} output;

static bool write_bytes(void *payload, const void *bytes, size_t size)
{
    output *out = payload;
    if (fwrite(bytes, 1, size, out->stream) != size)
        dxi_fail_io(out->ctx, "write", errno);
    return dxi_ok(out->ctx);
}

/* Returns the path of `name` in the folder that holds `path`. */
static const char *beside(dx_ctx *ctx, const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    dxi_buffer joined = {.arena = &ctx->arena};
    dxi_append_bytes(&joined, path, slash ? (size_t)(slash + 1 - path) : 0);
    dxi_append(&joined, name);
    return dxi_buffer_text(&joined);
}

/* Unlike mkstemp(), this gives the permissions that any new file gets. */
static FILE *create_temporary(dx_ctx *ctx, const char *path, const char **temporary)
{
    for (int attempt = 0; attempt < MOST_TEMPORARY_NAMES && dxi_ok(ctx); attempt++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".dimexpr-%ld-%d.tmp", (long)getpid(), attempt);
        *temporary = beside(ctx, path, name);
        FILE *stream = dxi_ok(ctx) ? fopen(*temporary, "wbxe") : NULL;
        if (stream)
            return stream;
        if (errno != EEXIST)
            break;
    }
    dxi_fail_io(ctx, "create", errno);
    return NULL;
}

static void replace_file(dx_model *model, dx_graph *graph, const char *path)
{
    dx_ctx *ctx = model->ctx;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        dx_ctx_fail(ctx, DX_ERR_IO, "cannot replace it, as it is not a file");
        return;
    }
    const char *temporary = NULL;
    output out = {ctx, create_temporary(ctx, path, &temporary)};
    if (!out.stream)
        return;
    if (exists) /* Some file systems have no permissions to keep. */
        (void)fchmod(fileno(out.stream), old.st_mode & ACCESSPERMS);
    if (dx_model_annotate(model, graph, write_bytes, &out) == DX_OK &&
        (fflush(out.stream) != 0 || fsync(fileno(out.stream)) != 0))
        dxi_fail_io(ctx, "write", errno);
    if (fclose(out.stream) != 0)
        dxi_fail_io(ctx, "write", errno);
    if (dxi_ok(ctx) && rename(temporary, path) != 0)
        dxi_fail_io(ctx, "replace", errno);
    if (!dxi_ok(ctx))
        unlink(temporary);
}

static bool in_one_folder(dx_ctx *ctx, const char *first, const char *second)
{
    struct stat a, b;
    return stat(beside(ctx, first, "."), &a) == 0 && stat(beside(ctx, second, "."), &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Only the two folders are compared, since a path from inside a model is never followed. */
static const char *warn_of_external_weights(const dx_model *model, const char *path)
{
    dx_ctx *ctx = model->ctx;
    const char *external_file =
        model->format->external_file ? model->format->external_file(model->state) : NULL;
    if (!external_file || (model->path && in_one_folder(ctx, model->path, path)))
        return NULL;
    dxi_buffer text = {.arena = &ctx->arena};
    dxi_append_format(&text,
                      "the model keeps weights in other files, such as %s, which will not be found from "
                      "the new folder until you copy them there",
                      dxi_quoted(ctx, external_file));
    return dxi_buffer_text(&text);
}

dx_status dx_model_save(dx_model *model, dx_graph *graph, const char *path, const char **warning)
{
    dx_ctx *ctx = model ? model->ctx : dx_graph_ctx(graph);
    if (warning)
        *warning = NULL;
    if (!dxi_accept(ctx, model && graph && path))
        return dx_ctx_status(ctx);
    const char *text = warn_of_external_weights(model, path);
    replace_file(model, graph, path);
    if (warning && dxi_ok(ctx))
        *warning = text;
    return dx_ctx_status(ctx);
}
