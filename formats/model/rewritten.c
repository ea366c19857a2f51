/* Writing a model with a rewritten graph. */
#include "formats/model/rewritten.h"

#include "formats/model/replace.h"
#include "formats/model/weights.h"

static dx_ctx *context_of(const dx_model *model, const dx_graph *graph)
{
    return model ? model->ctx : dx_graph_ctx(graph);
}

static bool can_write(const dx_model *model, const dx_graph *graph, bool has_destination)
{
    dx_ctx *ctx = context_of(model, graph);
    if (!dxi_accept(ctx, model && has_destination))
        return false;
    if (dx_graph_ctx(graph) != ctx)
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the rewrite has no graph of this model");
    else if (!model->format->write)
        dxi_fail_unwritable(model);
    return dxi_ok(ctx);
}

dx_status dxi_write_rewritten(dx_model *model, dx_graph *graph, dx_model_sink *sink, void *payload)
{
    if (can_write(model, graph, sink != NULL))
        model->format->write(model->state, graph, sink, NULL, payload);
    return dx_ctx_status(context_of(model, graph));
}

typedef struct saving {
    dx_graph *graph;
    dxi_weights weights;
    dx_model_sink *sink;
    void *payload;
} saving;

static bool pass_bytes(void *payload, const void *bytes, size_t size)
{
    const saving *s = payload;
    return s->sink(s->payload, bytes, size);
}

static void want_file(void *payload, const char *path)
{
    dxi_want_weights(&((saving *)payload)->weights, path);
}

/* The weights are in place before the model that needs them is. */
static void write_with_weights(void *state, dx_model_sink *sink, void *payload)
{
    saving *s = state;
    const dx_model *model = s->weights.model;
    s->sink = sink;
    s->payload = payload;
    model->format->write(model->state, s->graph, pass_bytes, want_file, s);
    dxi_copy_weights(&s->weights);
}

dx_status dxi_save_rewritten(dx_model *model, dx_graph *graph, const char *path, const char **warning)
{
    dx_ctx *ctx = context_of(model, graph);
    saving s = {.graph = graph, .weights = {.model = model, .path = path}};
    if (can_write(model, graph, path != NULL))
        dxi_replace_file(ctx, path, write_with_weights, &s);
    if (!dxi_ok(ctx))
        dxi_remove_weights(&s.weights);
    if (warning)
        *warning = dxi_ok(ctx) ? s.weights.warning : NULL;
    return dx_ctx_status(ctx);
}

dx_status dx_model_write_rewrite(dx_model *model, const dx_rewrite *rewrite, dx_model_sink *sink,
                                 void *payload)
{
    return dxi_write_rewritten(model, dx_rewrite_graph(rewrite), sink, payload);
}

dx_status dx_model_save_rewrite(dx_model *model, const dx_rewrite *rewrite, const char *path,
                                const char **warning)
{
    return dxi_save_rewritten(model, dx_rewrite_graph(rewrite), path, warning);
}
