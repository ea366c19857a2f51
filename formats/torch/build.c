#include "formats/torch/build.h"

#include "formats/torch/aliases.h"
#include "formats/torch/arguments.h"
#include "formats/torch/control.h"
#include "formats/torch/guards.h"
#include "formats/torch/recorded.h"

const char **dxi_torch_names(dx_ctx *ctx, dxi_torch_items list)
{
    const char **names = (const char **)dx_ctx_alloc(ctx, list.count, sizeof(char *));
    for (size_t i = 0; names && i < list.count; i++)
        names[i] = list.items[i].value ? list.items[i].value->name : "";
    return names;
}

const dx_value *dxi_built_item(const dxi_torch_builder *b, const dxi_torch_item *item)
{
    if (item->value || !item->dtype)
        return item->value ? item->value->built : NULL;
    return dx_graph_add_constant(b->graph, "constant", dxi_literal_type(b->program->ctx, item));
}

dx_node *dxi_start_torch_node(const dxi_torch_builder *b, const dxi_torch_node *node, const char *op,
                              const dx_value *const *inputs, size_t count)
{
    dx_node *added = dx_node_new(b->graph, op, inputs, count);
    dx_node_set_name(added, node->name);
    dx_node_set_origin(added, node->op, node->location);
    dx_node_set_source(added, node);
    return added;
}

static const dx_value **inputs_of(dx_ctx *ctx, const dxi_torch_node *node)
{
    const dx_value **inputs = (const dx_value **)dx_ctx_alloc(ctx, node->input_count, sizeof(dx_value *));
    for (size_t i = 0; inputs && i < node->argument_count; i++) {
        const dxi_torch_items list = node->arguments[i].list;
        for (size_t k = 0; k < list.count; k++)
            if (list.items[k].value)
                inputs[list.items[k].input] = list.items[k].value->built;
    }
    return inputs;
}

/* A replaced input may have another dtype, so the records then only stand in for what has no rule. */
static void declare(const dxi_torch_builder *b, const dxi_torch_value *value)
{
    if (b->program->has_replaced_inputs && !dx_value_is_opaque(value->built))
        return;
    const dx_type *recorded =
        dxi_recorded_type(b->program->ctx, value, b->program->has_replaced_inputs ? b->program : NULL);
    if (recorded && value->built)
        dx_graph_declare(b->graph, value->built, recorded);
}

static void build_node(const dxi_torch_builder *b, const dxi_torch_node *node)
{
    dx_ctx *ctx = b->program->ctx;
    const dx_value **inputs = inputs_of(ctx, node);
    const char **names = dxi_torch_names(ctx, node->outputs);
    dx_node *added = names ? dxi_build_torch_control(b, node, inputs, names) : NULL;
    if (!added) {
        added = dxi_start_torch_node(b, node, node->op, inputs, node->input_count);
        dx_node_infer(added, names, node->outputs.count);
    }
    for (size_t i = 0; i < node->outputs.count && dx_ctx_status(ctx) == DX_OK; i++) {
        dxi_torch_value *value = node->outputs.items[i].value;
        if (!value)
            continue;
        value->built = dx_node_output(added, i);
        /* What is recorded of a statistic that nothing reads is not always what the kernel gives. */
        if (i == 0 || value->is_read || dx_value_is_opaque(value->built))
            declare(b, value);
    }
}

void dxi_build_torch_graph(const dxi_torch_builder *b, const dxi_torch_graph *graph)
{
    for (size_t i = 0; i < graph->node_count && dx_ctx_status(b->program->ctx) == DX_OK; i++)
        build_node(b, &graph->nodes[i]);
}

/* Of weights that are tied, the graph lists each and reads one. So those that it does not read are left out.
 */
static void build_inputs(const dxi_torch_builder *b)
{
    const dxi_torch_program *program = b->program;
    for (size_t i = 0, next = 0; i < program->graph.inputs.count; i++) {
        dxi_torch_value *value = program->graph.inputs.items[i].value;
        const dxi_torch_input *input = next < program->input_count ? &program->inputs[next] : NULL;
        if (input && input->value == value) {
            const dx_type *type = input->replacement ? input->replacement : input->exported;
            if (!dxi_must_not_be_tracked(value))
                type = dx_type_with_named_contents(program->ctx, type, value->name);
            value->built = dx_graph_add_input(b->graph, value->name, type);
            next++;
        } else if (value && value->is_read) {
            value->built =
                dx_graph_add_constant(b->graph, value->name, dxi_torch_input_type(program->ctx, value));
        }
    }
}

void dxi_build_torch_program(dxi_torch_program *program, dx_graph *graph)
{
    const dxi_torch_builder b = {program, graph};
    const bool borrowed_text = dx_graph_borrow_text(graph, true);
    build_inputs(&b);
    dxi_build_torch_guards(program, graph);
    dxi_build_torch_graph(&b, &program->graph);
    for (size_t i = 0; i < program->outputs.count; i++)
        dx_graph_add_output(graph, program->outputs.items[i].value->built);
    dx_graph_borrow_text(graph, borrowed_text);
}
