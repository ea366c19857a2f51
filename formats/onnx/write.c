/* Writes a model with a rewritten graph in place of its own. */
#include "formats/onnx/fields.h"
#include "formats/onnx/writer.h"

static void write_new_opsets(dxi_writer *w)
{
    for (size_t i = 0; i < w->needs.opsets.list.count; i++) {
        const dxi_opset *opset = w->needs.opsets.list.items[i];
        dxi_buffer out = {.arena = &w->scratch};
        dxi_put_text(&out, OPSET_DOMAIN, opset->domain->text);
        dxi_put_integer(&out, OPSET_VERSION, (uint64_t)opset->version);
        dxi_lay_field(&w->layout, MODEL_OPSET, dxi_span_of(&out));
    }
}

static void write_needed_functions(dxi_writer *w)
{
    for (size_t i = 0; i < w->model->functions.count; i++) {
        const dxi_function *function = w->model->functions.items[i];
        if (dxi_map_get(&w->needs.functions, function))
            dxi_write_function(w, function);
    }
}

static void write_model(dxi_writer *w)
{
    const dxi_onnx_graph *scope = &w->model->graph;
    for (dxi_fields field = dxi_fields_of(w->ctx, w->model->file); dxi_next_field(&field);) {
        if (field.number == MODEL_TRAINING_INFO) {
            dx_ctx_fail(w->ctx, DX_ERR_FORMAT,
                        "the model has training steps, which refer to the values of its old graph");
        } else if (field.payload.bytes == scope->message.bytes) {
            const dxi_open_field graph = dxi_begin_field(&w->layout, MODEL_GRAPH);
            dxi_write_graph(w, dx_graph_subgraph(w->graph, 0), scope);
            dxi_end_field(&w->layout, graph);
        } else if (field.number != MODEL_FUNCTION) {
            dxi_lay_bytes(&w->layout, field.whole);
        }
    }
    write_new_opsets(w);
    write_needed_functions(w);
}

static bool has_inputs_of_model(const dxi_onnx_model *model, const dx_graph *graph)
{
    for (size_t i = 0; i < model->inputs.count; i++)
        if (dx_value_source(dx_graph_input(graph, i)) != model->inputs.items[i])
            return false;
    return dx_graph_input_count(graph) == model->inputs.count;
}

void dxi_write_onnx(dxi_onnx_model *model, dx_graph *graph, dx_model_sink *sink,
                    dx_model_file_sink *needs_file, void *payload)
{
    dx_ctx *ctx = model->ctx;
    if (!has_inputs_of_model(model, graph)) {
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the graph does not have the inputs of this model");
        return;
    }
    if (model->ambiguous_name) {
        dx_ctx_fail(
            ctx, DX_ERR_FORMAT,
            "one body of a node has an initializer %s and another reads the outer value of that name, "
            "which onnxruntime then gives to both; rename one of them",
            dxi_quoted(ctx, model->ambiguous_name->text));
        return;
    }
    dxi_writer w = {model, ctx, graph, .lasting = {.ctx = ctx}, .scratch = {.ctx = ctx}};
    w.layout = (dxi_layout){.model = model, .arena = &w.lasting};
    w.needs = dxi_no_needs(model, &w.lasting);
    w.redeclarer = dxi_new_redeclarer(model, graph, &w.lasting, &w.scratch);
    w.taken_names.arena = &w.lasting;
    dxi_shield_fragile_nodes(&w);
    write_model(&w);
    for (size_t i = 0; i < w.needs.files.count && needs_file && dxi_ok(ctx); i++)
        needs_file(payload, w.needs.files.items[i]->text);
    dxi_send_layout(&w.layout, sink, payload);
    dxi_arena_free(&w.lasting);
    dxi_arena_free(&w.scratch);
}
