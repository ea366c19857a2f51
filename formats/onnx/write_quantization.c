/* A quantization_annotation ties a tensor to its scale and zero point, all by name. An entry follows its
 * tensor. No node need read the constants that it names, so those that the rewrite dropped come back. */
#include "formats/onnx/fields.h"
#include "formats/onnx/writer.h"

typedef struct annotated_scope {
    dxi_writer *writer;
    dxi_map new_names;     /* From a name of the file's graph to the text that it has now. */
    dxi_map old_constants; /* From such a name to its definition. */
} annotated_scope;

static void collect_taken_names(dxi_writer *w)
{
    for (size_t i = 0; i < dx_graph_subgraph_count(w->graph); i++) {
        const dx_subgraph *subgraph = dx_graph_subgraph(w->graph, i);
        for (size_t k = 0; k < dx_subgraph_value_count(subgraph); k++) {
            const dxi_name *name = dxi_find_name(w->model, dx_value_name(dx_subgraph_value(subgraph, k)));
            if (name)
                dxi_map_put(&w->taken_names, name, name);
        }
    }
}

/* Returns the new name of the value in a field of `message`, or NULL if it is gone. */
static const char *new_name(annotated_scope *s, dxi_span message, uint32_t number)
{
    dxi_writer *w = s->writer;
    const dxi_name *name = dxi_intern_name(w->model, dxi_find_field(w->ctx, message, number));
    const char *kept = name ? dxi_map_get(&s->new_names, name) : NULL;
    const dxi_definition *constant = name ? dxi_map_get(&s->old_constants, name) : NULL;
    if (kept || number != ENTRY_VALUE || !constant || dxi_map_get(&w->taken_names, name))
        return kept;
    dxi_copy_initializer(w, constant, name->text);
    dxi_map_put(&s->new_names, name, name->text);
    return name->text;
}

static void write_annotation(annotated_scope *s, dxi_span old)
{
    dxi_writer *w = s->writer;
    const char *tensor = new_name(s, old, QUANTIZED_TENSOR);
    if (!tensor)
        return;
    dxi_buffer out = {.arena = &w->scratch};
    dxi_put_text(&out, QUANTIZED_TENSOR, tensor);
    for (dxi_fields field = dxi_fields_of(w->ctx, old); dxi_next_field(&field);) {
        if (field.number != QUANTIZATION_PARAMETER)
            continue;
        const char *parameter = new_name(s, field.payload, ENTRY_VALUE);
        if (!parameter)
            return;
        dxi_buffer entry = {.arena = &w->scratch};
        dxi_finish_message(&entry, field.payload, 1U << ENTRY_VALUE);
        dxi_put_text(&entry, ENTRY_VALUE, parameter);
        dxi_put_field(&out, QUANTIZATION_PARAMETER, dxi_span_of(&entry));
    }
    dxi_lay_field(&w->layout, GRAPH_QUANTIZATION,
                  dxi_finish_message(&out, old, 1U << QUANTIZED_TENSOR | 1U << QUANTIZATION_PARAMETER));
}

void dxi_write_quantization(dxi_writer *w, const dx_subgraph *subgraph, const dxi_onnx_graph *scope)
{
    const dxi_mark mark = dxi_arena_mark(&w->scratch);
    annotated_scope s = {w, .new_names = {.arena = &w->scratch}, .old_constants = {.arena = &w->scratch}};
    if (w->taken_names.count == 0)
        collect_taken_names(w);
    for (size_t i = 0; i < scope->constants.count; i++)
        dxi_map_put(&s.old_constants, scope->constants.items[i].name, &scope->constants.items[i]);
    for (size_t i = 0; i < dx_subgraph_value_count(subgraph); i++) {
        const dx_value *value = dx_subgraph_value(subgraph, i);
        const dxi_definition *source = dx_value_source(value);
        if (source && source->scope == scope)
            dxi_map_put(&s.new_names, source->name, dx_value_name(value));
    }
    for (dxi_fields field = dxi_fields_of(w->ctx, scope->message); dxi_next_field(&field);) {
        if (field.number == GRAPH_QUANTIZATION)
            write_annotation(&s, field.payload);
        dxi_release_pages(w->model, field.whole.bytes + field.whole.size);
    }
    dxi_arena_rewind(&w->scratch, mark);
}
