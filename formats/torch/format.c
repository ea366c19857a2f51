#include "formats/torch/format.h"

#include "formats/torch/archive.h"
#include "formats/torch/program.h"

static bool recognises(void *payload, const void *bytes, size_t size)
{
    (void)payload;
    return size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0;
}

static void *read_program(void *payload, dx_ctx *ctx, const void *bytes, size_t size, const char *path)
{
    (void)payload, (void)path;
    return dxi_read_torch_program(ctx, dxi_unpack_torch_program(ctx, bytes, size));
}

static const char *input(void *state, size_t index, const dx_type **type)
{
    const dxi_torch_program *program = state;
    if (index >= program->input_count)
        return NULL;
    if (type)
        *type = program->inputs[index].exported;
    return program->inputs[index].value->name;
}

static void set_input(void *state, size_t index, const dx_type *type)
{
    dxi_torch_program *program = state;
    program->inputs[index].replacement = type;
    program->has_replaced_inputs = true;
}

static void build(void *state, dx_graph *graph)
{
    dxi_build_torch_program(state, graph);
}

static void release(void *state)
{
    json_decref(((dxi_torch_program *)state)->root);
}

const dx_format dxi_torch_format = {
    .size = sizeof(dx_format),
    .name = "PyTorch",
    .recognises = recognises,
    .read = read_program,
    .input = input,
    .set_input = set_input,
    .build = build,
    .release = release,
};
