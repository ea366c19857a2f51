#include "formats/paddle/format.h"

static bool recognises(void *payload, const void *bytes, size_t size)
{
    (void)payload, (void)bytes, (void)size;
    return false;
}

static void *read_program(void *payload, dx_ctx *ctx, const void *bytes, size_t size, const char *path)
{
    (void)payload, (void)ctx, (void)bytes, (void)size, (void)path;
    return NULL;
}

static const char *input(void *state, size_t index, const dx_type **type)
{
    (void)state, (void)index, (void)type;
    return NULL;
}

static void set_input(void *state, size_t index, const dx_type *type)
{
    (void)state, (void)index, (void)type;
}

static void build(void *state, dx_graph *graph)
{
    (void)state, (void)graph;
}

const dx_format dxi_paddle_format = {sizeof(dx_format), "paddle", NULL,      recognises,
                                     read_program,      input,    set_input, build};
