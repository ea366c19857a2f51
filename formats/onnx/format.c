#include "formats/onnx/format.h"

#include "formats/onnx/external.h"

#include <dimexpr/onnx.h>

static void *read_model(void *payload, dx_ctx *ctx, const void *bytes, size_t size, const char *path)
{
    (void)payload;
    return dxi_load_onnx(ctx, (dxi_span){bytes, size}, path);
}

static const char *input(void *state, size_t index, const dx_type **type)
{
    dxi_onnx_model *model = state;
    if (index >= model->inputs.count)
        return NULL;
    if (type)
        *type = dxi_input_as_declared(model, model->inputs.items[index]);
    return model->inputs.items[index]->name->text;
}

static void set_input(void *state, size_t index, const dx_type *type)
{
    dxi_onnx_model *model = state;
    dxi_map_put(&model->replaced_inputs, model->inputs.items[index], type);
}

static void build(void *state, dx_graph *graph)
{
    dxi_build_onnx(state, graph);
}

static void annotate(void *state, dx_graph *graph, dx_model_sink *sink, void *payload)
{
    dxi_annotate_onnx(state, graph, sink, payload);
}

static void write_graph(void *state, dx_graph *graph, dx_model_sink *sink, dx_model_file_sink *needs_file,
                        void *payload)
{
    dxi_write_onnx(state, graph, sink, needs_file, payload);
}

static const char *external_file(void *state)
{
    return ((const dxi_onnx_model *)state)->external_file;
}

static void read_external(void *state, dx_model_file_reader *read, void *payload)
{
    dxi_read_small_externals(state, read, payload);
}

static const void *elements(void *state, const dx_value *constant, dx_model_file_reader *read, void *payload)
{
    return dxi_onnx_elements(state, constant, read, payload);
}

const dx_format dxi_onnx_format = {
    .size = sizeof(dx_format),
    .name = "ONNX",
    .read = read_model,
    .input = input,
    .set_input = set_input,
    .build = build,
    .annotate = annotate,
    .external_file = external_file,
    .write = write_graph,
    .elements = elements,
    .read_external = read_external,
};

/* A dx_onnx is a dx_model of this format. */

dx_onnx *dx_onnx_open(dx_ctx *ctx, const char *path)
{
    return (dx_onnx *)dxi_new_model(ctx, &dxi_onnx_format, dxi_map_file(ctx, path), path);
}

dx_onnx *dx_onnx_read(dx_ctx *ctx, const void *bytes, size_t size)
{
    return (dx_onnx *)dxi_new_model(ctx, &dxi_onnx_format, (dxi_span){bytes, size}, NULL);
}

dx_status dx_onnx_set_input(dx_onnx *model, const char *name, const dx_type *type)
{
    return dx_model_set_input((dx_model *)model, name, type);
}

dx_status dx_onnx_build(dx_onnx *model, dx_graph *graph)
{
    return dx_model_build((dx_model *)model, graph);
}

dx_report *dx_onnx_report(dx_onnx *model)
{
    return dx_model_report((dx_model *)model);
}

dx_status dx_onnx_annotate(dx_onnx *model, dx_graph *graph, dx_onnx_sink *sink, void *payload)
{
    return dx_model_annotate((dx_model *)model, graph, sink, payload);
}

dx_status dx_onnx_save(dx_onnx *model, dx_graph *graph, const char *path, const char **warning)
{
    return dx_model_save((dx_model *)model, graph, path, warning);
}
