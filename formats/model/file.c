/* Getting at a file's bytes. */
#include "formats/model/model.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

void dxi_fail_io(dx_ctx *ctx, const char *doing, int error)
{
    char reason[128] = "";
    strerror_r(error, reason, sizeof reason);
    dx_ctx_fail(ctx, DX_ERR_IO, "cannot %s the file: %s", doing, reason);
}

static dxi_span map_descriptor(dx_ctx *ctx, int descriptor)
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

dxi_span dxi_map_file(dx_ctx *ctx, const char *path)
{
    if (!dxi_accept(ctx, path))
        return (dxi_span){0};
    /* Opening a named pipe would otherwise wait for a writer. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        dxi_fail_io(ctx, "open", errno);
        return (dxi_span){0};
    }
    const dxi_span file = map_descriptor(ctx, descriptor);
    close(descriptor);
    return file;
}
