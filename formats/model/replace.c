#include "formats/model/replace.h"

#include "dimexpr/buffer.h"

#include <dimexpr/model.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TEMPORARY_NAMES = 100, MOST_LINKS = 40 };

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

const char *dxi_beside(dx_ctx *ctx, const char *path, const char *name)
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
        *temporary = dxi_beside(ctx, path, name);
        FILE *stream = dxi_ok(ctx) ? fopen(*temporary, "wbxe") : NULL;
        if (stream)
            return stream;
        if (errno != EEXIST)
            break;
    }
    dxi_fail_io(ctx, "create", errno);
    return NULL;
}

/* Returns the file that a chain of symbolic links leads to. Unlike with realpath(), it need not exist. */
static const char *follow_links(dx_ctx *ctx, const char *path)
{
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char target[PATH_MAX + 1] = "";
        if (readlink(path, target, PATH_MAX) < 0)
            return path;
        path = dxi_beside(ctx, target[0] == '/' ? "" : path, target);
    }
    dxi_fail_io(ctx, "open", ELOOP);
    return path;
}

/* A rename asks only the folder for leave, and root may write any file, so both are checked here. */
static void check_replaceable(dx_ctx *ctx, const char *path, const struct stat *old)
{
    if (!S_ISREG(old->st_mode))
        dx_ctx_fail(ctx, DX_ERR_IO, "cannot replace it, as it is not a file");
    else if (!(old->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        dx_ctx_fail(ctx, DX_ERR_IO, "cannot replace the file, as it is read-only");
    else if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        dxi_fail_io(ctx, "replace", errno);
}

void dxi_replace_file(dx_ctx *ctx, const char *path, dxi_contents *contents, void *state)
{
    path = follow_links(ctx, path);
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists)
        check_replaceable(ctx, path, &old);
    const char *temporary = NULL;
    output out = {ctx, dxi_ok(ctx) ? create_temporary(ctx, path, &temporary) : NULL};
    if (!out.stream)
        return;
    if (exists) /* Some file systems have no permissions to keep. */
        (void)fchmod(fileno(out.stream), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    contents(state, write_bytes, &out);
    if (dxi_ok(ctx) && (fflush(out.stream) != 0 || fsync(fileno(out.stream)) != 0))
        dxi_fail_io(ctx, "write", errno);
    if (fclose(out.stream) != 0)
        dxi_fail_io(ctx, "write", errno);
    if (dxi_ok(ctx) && rename(temporary, path) != 0)
        dxi_fail_io(ctx, "replace", errno);
    if (!dxi_ok(ctx))
        unlink(temporary);
}

static void send_text(void *text, dx_model_sink *sink, void *payload)
{
    sink(payload, text, strlen(text));
}

dx_status dx_save_text(dx_ctx *ctx, const char *text, const char *path)
{
    if (dxi_accept(ctx, text && path))
        dxi_replace_file(ctx, path, send_text, (void *)text);
    return dx_ctx_status(ctx);
}
