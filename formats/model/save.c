/* Puts an annotated model in a file, which is replaced whole or not at all. */
#include "dimexpr/buffer.h"
#include "formats/model/replace.h"

#include <sys/stat.h>

typedef struct annotation {
    dx_model *model;
    dx_graph *graph;
} annotation;

static void annotate(void *state, dx_model_sink *sink, void *payload)
{
    const annotation *a = state;
    dx_model_annotate(a->model, a->graph, sink, payload);
}

static bool in_one_folder(dx_ctx *ctx, const char *first, const char *second)
{
    struct stat a, b;
    return stat(dxi_beside(ctx, first, "."), &a) == 0 && stat(dxi_beside(ctx, second, "."), &b) == 0 &&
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

/* Adds the warnings that saving has given the graph, from the diagnostic `first` on. */
static const char *with_new_warnings(const char *text, const dx_graph *graph, size_t first)
{
    dxi_buffer all = {.arena = &dx_graph_ctx(graph)->arena};
    dxi_append(&all, text ? text : "");
    for (size_t i = first; i < dx_graph_diagnostic_count(graph); i++)
        dxi_append_format(&all, "%s%s", all.length ? "; " : "", dx_graph_diagnostic(graph, i)->message);
    return all.length ? dxi_buffer_text(&all) : NULL;
}

dx_status dx_model_save(dx_model *model, dx_graph *graph, const char *path, const char **warning)
{
    dx_ctx *ctx = model ? model->ctx : dx_graph_ctx(graph);
    if (warning)
        *warning = NULL;
    if (!dxi_accept(ctx, model && graph && path))
        return dx_ctx_status(ctx);
    const char *text = warn_of_external_weights(model, path);
    const size_t diagnostics = dx_graph_diagnostic_count(graph);
    dxi_replace_file(ctx, path, annotate, &(annotation){model, graph});
    text = with_new_warnings(text, graph, diagnostics);
    if (warning && dxi_ok(ctx))
        *warning = text;
    return dx_ctx_status(ctx);
}
