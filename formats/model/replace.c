#include "formats/model/replace.h"

#include "dimexpr/buffer.h"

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

void dxi_replace_file(dx_ctx *ctx, const char *path, dxi_contents *contents, void *state)
{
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
